# What only agrees with a person's gender, or addresses them. Model-written.
ignored: le la l les un une il elle ils elles lui eux
  monsieur madame mademoiselle m mme mlle cher chère bienvenu bienvenue ami amie
alike: [à au aux, de du des d, ce cet cette, mon ma, ton ta, son sa, celui celle, ceux celles, tout toute tous toutes,
  lequel laquelle, né née, lu lue, vu vue, beau bel belle, nouveau nouvel nouvelle, vieux vieil vieille, fou folle,
  doux douce, faux fausse, long longue, favori favorite, blanc blanche, franc franche, public publique, frais fraîche,
  héros héroïne, maître maîtresse, si s, dû due, sec sèche, malin maligne, grec grecque, turc turque, hôte hôtesse, frère sœur,
  fils fille, copain copine, homme femme, père mère, papa maman, mari époux épouse]
endings:
  - ['(\w{2})(?:eur|euse|eux|eure|rice)s?$', '${1}eu']
  - ['(\w{3})ves?$', '${1}f']
  - ['(\w{3})e?s?$', '$1']
  - ['(\w{3})s+$', '$1']
  - ['è(\w)$', 'e$1']
  - ['oux$', 'ou']
  - ['ff$', 'f']
  - ['ll$', 'l']
  - ['nn$', 'n']
  - ['tt$', 't']
  - ['^(\w{6})\w+$', '$1']  # for the suffixes that no rule lists
mistaken_for: oc wa gcf gcr
