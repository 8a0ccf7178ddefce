# What only agrees with a person's gender, or addresses them. Model-written.
endings:
  - ['彼女', '彼']
  - ['くん|ちゃん|君', 'さん']
