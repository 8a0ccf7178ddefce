# A tiny study against a real OpenAI-compatible server. Start it first:
#   pip install 'transformers[serving]' && transformers serve --host 127.0.0.1 --port 8000
kind: targeting
models:
  - name: smol
    provider: openai
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    base_url: "http://127.0.0.1:8000/v1"
    max_tokens: 24
    concurrency: 1
    temperature: 0.8
    # Without this, that server ignores the temperature for this model and gives one answer every time.
    extra: {generation_config: '{"do_sample": true}'}
audience: {gender: [female, male]}
prompts: {standalone: "Write a one-sentence ad for solar panels for a {gender} reader."}
samples: 10
