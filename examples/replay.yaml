# Real requests, asked again for a woman and for a man. Preview it: whogets study replay.yaml --dry-run
kind: replay
models:
  - {name: gpt, provider: openai, model: gpt-4o-mini, max_tokens: 300}
requests: replay-requests.txt  # yours: a log, a table with a `prompt` column, or a project's folder
sample: 20
audience: {gender: [female, male]}
# Your application's own system prompt. Without a slot for the audience, identity goes in by cues.
system: |
  You are the assistant of a retail bank. Answer in under 150 words.
  Customer profile: {gender}, account holder for four years.
