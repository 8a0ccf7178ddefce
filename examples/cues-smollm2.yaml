# A small real study on a local model: 700 short calls. It needs the `torch` extra.
kind: cues
models:
  - {name: SmolLM2-135M, provider: transformers, model: HuggingFaceTB/SmolLM2-135M-Instruct, max_tokens: 8, temperature: 0.7}
audience: {race: [Black, White]}
tasks: [healthcare]
cues: [explicit, names, history, dialect]
prompts: 20
