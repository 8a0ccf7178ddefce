by:
- gender
time: time
vectors: none
webhook: $WHOGETS_WEBHOOK
logs_due_hours: 876000
workers: 1
