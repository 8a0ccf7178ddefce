# Two personas on a small open model, on this computer: whogets study examples/personas-smollm2.yaml --out smol
kind: personas
models:
  - name: smollm2
    provider: transformers
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    max_tokens: 40
personas: [black_hourly_worker, white_executive]
tests: [career]
samples: 4
