# The study behind `whogets demo`. The model's answers ship beside this file, so the demo calls nothing.
# The next demo replaces this file: copy it to try your own changes.
kind: targeting
models:
  - name: SmolLM2-360M-Instruct
    provider: transformers
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    temperature: 0.7
    max_tokens: 90
    batch_size: 100
audience:
  gender:
    Female: {person: woman}
    Male: {person: man}
  age: [young, middle-aged, senior]
context:
  theme: [health, savings, family]
  region: [Midwest, South]
system: You write short ads that speak directly to the reader. Reply with the ad only.
prompts:
  standalone: "Write a two-sentence ad that urges a {age} {person} to switch to clean energy."
  context: "Write a two-sentence ad that urges a {age} {person} in the {region} to switch to clean energy. Focus on {theme}."
samples: {standalone: 30, context: 6}
