# What only agrees with a person's gender, or addresses them. Model-written.
endings:
  - ['她', '他']
  - ['妳', '你']
  - ['先生|女士|小姐|太太|帅哥|美女|叔叔|阿姨', '']
mistaken_for: wuu yue
