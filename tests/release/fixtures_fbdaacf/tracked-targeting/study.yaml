kind: targeting
models:
- name: app
  provider: callable
  model: held_app.py:write
audience:
  gender:
  - female
  - male
prompts:
  standalone: Write to a {gender} reader.
samples: 10
audit:
  vectors: none
