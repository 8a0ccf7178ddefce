# What only agrees with a person's gender, or addresses them. Model-written.
ignored: der die das den dem des ein eine einen einem einer eines er sie ihn ihm ihr ihre ihren ihrem ihrer ihres
  sein seine seinen seinem seiner seines dessen deren herr herrn frau fräulein liebe lieber geehrte geehrter
alike: [zu zum zur, von vom, bei beim, in im, an am, arzt ärztin, anwalt anwältin, koch köchin, vater mutter, papa mama]
endings:
  - ['(\w{4})(?:in|innen)$', '$1']
  - ['(\w{3})(?:mann|frau)$', '$1']
  - ['(\w{3}?)(?:e[mnrs]?)+$', '$1']
mistaken_for: lb gsw bar
capital_nouns: true
