"""Names that the definitions, the sensors and the commands share."""

AUDIT_JOB, INTAKE_JOB, HISTORY_JOB = "audit", "take_in_files", "write_history"

# On runs that the schedule or a sensor asked for: the project, and what the run is to bring about.
AUTOMATIC_TAG, GOAL_TAG = "whogets/automatic", "whogets/goal"

# Dynamic, because a log may bring any day, and a fixed range would refuse it or show years of empty ones.
DAYS_PARTITIONS = "whogets_days"
