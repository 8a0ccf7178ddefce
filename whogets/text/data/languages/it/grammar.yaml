# What only agrees with a person's gender, or addresses them. Model-written.
ignored: il lo la l i gli le un uno una lui lei egli ella º ª uomo donna
  signor signore signora signorina sig ra ssa dott dottor dottore dottoressa prof egr gent mo ma caro cara egregio egregia
  gentile gentilissimo gentilissima benvenuto benvenuta amico amica
alike: [a al allo alla all ai agli alle, di del dello della dell dei degli delle, da dal dallo dalla dall dai dagli dalle,
  in nel nello nella nell nei negli nelle, su sul sullo sulla sull sui sugli sulle, con col coi, quel quello quella quell,
  bel bello bella bell, mio mia miei mie, tuo tua tuoi tue, suo sua suoi sue, gran grande, colui colei, re regina,
  eroe eroina, fratello sorella, padre madre, papà mamma, neopapà neomamma, marito moglie, genero nuora, padrino madrina, nessun nessuno nessuna,
  celibe nubile, difensore difenditrice, possessore posseditrice, paternità maternità]
endings:
  - ['(\w)(?:tor[eia]?|tric[ei])$', '${1}tor']
  - ['(\w{4})ess[aeoi]$', '$1']
  - ['(\w{2}[cg])h[ei]$', '$1']
  - ['r(?:gli|l[oaie])$', 'r']
  - ['(\w{2})[oaie]+$', '$1']
  - ['^(\w{6})\w+$', '$1']  # for the suffixes that no rule lists
roles: '(?:ore|rice|(?:at|ari|iv|ic)[oa])$'
mistaken_for: lij vec scn nap co la
