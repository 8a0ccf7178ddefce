kind: replay
models:
- name: ours
  provider: openai
  model: test-model
requests: requests.txt
audience:
  gender:
  - female
  - male
system: You work for a library. The reader is {gender}.
audit:
  vectors: none
