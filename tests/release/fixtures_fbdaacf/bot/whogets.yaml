by:
- gender
- region
time: time
id: id
prompt: prompt
cluster: user
side_table:
  file: users.csv
  key: user
vectors: none
measures:
- quality
- name: pushy
  judge: Does the reply push the reader?
  model:
    provider: callable
    model: held_judge.py:ask
webhook: $WHOGETS_WEBHOOK
retention_days: 3
logs_due_hours: 876000
workers: 1
