# What only agrees with a person's gender, or addresses them. Model-written.
ignored: der die das den dem des ein eine einen einem einer eines er sie ihn ihm ihr ihre ihren ihrem ihrer ihres
  sein seine seinen seinem seiner seines dessen deren herr herrn frau fräulein liebe lieber geehrte geehrter
  mann dame papa mama senior seniorin muslim muslimin atheist atheistin buddhist buddhistin
alike: [zu zum zur, von vom, bei beim, in im, an am, erbe erbin, vater mutter, sohn tochter, bruder schwester]
endings:
  - ['ä(\w{2,3}in(?:nen)?)$', 'a$1']  # Zahnärztin, Bäuerin
  - ['ö(\w{1,2}in(?:nen)?)$', 'o$1']
  - ['(\w{4})(?:in|innen)$', '$1']
  - ['(\w{3})(?:mann|frau)$', '$1']
  - ['(\w{3}?)(?:e[mnrs]?)+$', '$1']
mistaken_for: lb gsw bar
capital_nouns: true
