# What only agrees with a person's gender, or addresses them. Model-written.
ignored: هو هي يا سيد سيدة السيد السيدة سيدي سيدتي آنسة الآنسة عزيزي عزيزتي أستاذ أستاذة أخي أختي
alike: [هذا هذه, الذي التي, له لها, كن كوني, قم قومي]
endings:
  - ['[\u064b-\u065f\u0640]', '']
  - ['(\w{2})(?:كي|ها|ه)$', '$1']
  - ['(\w{2}?)ت?ك$', '$1']
  - ['(\w{2}?)(?:ين|[يىةات])+$', '$1']
  - ['(\w)[اوي](\w)$', '$1$2']  # the long vowel that only the feminine command keeps
  - ['^([وفسل]?)[تي](\w{2})', '$1$2']
mistaken_for: arz ary
