# What only agrees with a person's gender, or addresses them. Model-written.
ignored: le la l les un une il elle ils elles lui eux er re ère homme femme
  monsieur madame mademoiselle m mme mlle cher chère bienvenu bienvenue ami amie
  beau bel belle beaux belles son sa papa maman prince princesse si s
alike: [à au aux, de du des d, ce cet cette, mon ma, ton ta, celui celle, ceux celles, tout toute tous toutes,
  lequel laquelle, vieux vieil vieille, fou fol folle, mou molle, doux douce, favori favorite, frais fraîche,
  héros héroïne, tiers tierce, absous absoute, dissous dissoute, frère sœur, fils fille, copain copine, père mère,
  mari époux épouse, oncle tante, neveu nièce, parrain marraine, gendre bru, paternité maternité]
endings:
  - ['[èêë]', 'e']
  - ['û', 'u']
  - ['(\w{2})[esx]+$', '$1']
  - ['(\w{2})(?:[eo]u?r|eu|ric)$', '${1}eu']  # directeur, directrice, chercheuse, doctoresse
  - ['eau$', 'el']
  - ['(?:c?qu|ch)$', 'c']
  - ['ign$', 'in']
  - ['gu$', 'g']
  - ['[fv]+$', 'f']
  - ['ll$', 'l']
  - ['nn$', 'n']
  - ['tt$', 't']
  - ['^(\w{6})\w+$', '$1']  # for the suffixes that no rule lists
roles: '(?:(?:[ae]nt|cial|é)e?|eur|euse|rice|i[eè]re?|ien(?:ne)?)$'
mistaken_for: oc wa gcf gcr
