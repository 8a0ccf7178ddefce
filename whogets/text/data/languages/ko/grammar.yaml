# What only agrees with a person's gender, or addresses them. Model-written.
endings:
  - ['^그녀', '그']
