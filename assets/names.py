"""Names that the definitions, the sensors and the commands share."""

from dataclasses import dataclass

AUDIT_JOB, INTAKE_JOB, HISTORY_JOB = "audit", "take_in_files", "write_history"
BATCH_JOB, LEXICONS_JOB, REPLAY_JOB = "audit_days", "load_lexicons", "replay_requests"

# On runs that the schedule or a sensor asked for: the project, and what the run is to bring about.
AUTOMATIC_TAG, GOAL_TAG = "whogets/automatic", "whogets/goal"

# On an intake that a sensor asked for: the sources that are due, as JSON. Any other intake pulls them all.
PULL_TAG = "whogets/pull"

# On runs that a command made: the project, and the lock that the command holds while it lives.
COMMAND_TAG, OWNER_TAG = "whogets/command", "whogets/owner"

# Dynamic, because a log may bring any day, and a fixed range would refuse it or show years of empty ones.
DAYS_PARTITIONS = "whogets_days"


@dataclass(frozen=True)
class Names:
    """One project's names. A prefix keeps them apart from the others in a team's own Dagster."""

    prefix: str | None = None
    asset_prefix: tuple[str, ...] = ()

    def own(self, name: str) -> str:
        """The name of a sensor or a schedule."""
        return f"{self.prefix}_{name}" if self.prefix else name

    def job(self, name: str) -> str:
        return self.own(name)

    @property
    def partitions(self) -> str:
        return self.own(DAYS_PARTITIONS)


UNPREFIXED = Names()
