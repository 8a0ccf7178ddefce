# What only agrees with a person's gender, or addresses them. Model-written.
ignored: hij zij ze hem haar zijn meneer mijnheer heer mevrouw dhr mevr mw
alike: [vader moeder, zoon dochter, broer zus]
endings:
  - ['(\w{3})ster$', '${1}er']  # medewerker, medewerkster
  - ['aar$', 'ar']
  - ['(\w{4})(?:esse|es|in|e)$', '$1']  # eigenaresse, lerares, vriendin, studente
mistaken_for: af li
