# How French writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
also: [oc]
to: à
and: et
out_of: sur
ones: un|une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize
tens: vingt trente quarante cinquante soixante septante quatre-vingt|quatre-vingts|huitante nonante
numbers:
  0.5: un demi, une demi, demi
  .nan: virgule
scales:
  100: cent, cents
  1000: mille, k
  1000000: million, millions, m
  1000000000: milliard, milliards, md, mds
  1000000000000: billion, billions
currencies:
  EUR: euro, euros
  USD: dollar, dollars
  GBP: livres sterling
  CHF: francs suisses
cents:
  EUR: centime, centimes, centimes d'euro
units:
  "%": pour cent, pourcent
  minute: minute, minutes
  hour: heure, heures
  day: jour, jours
  week: semaine, semaines
  month: mois
  year: an, ans, années
  stars: étoiles
  score: note
words:
  is: de, d', est, est de
  between: entre
  and: et
  with: avec
  hourly: de l'heure, par heure
  daily: par jour
  weekly: par semaine
  monthly: par mois, mensuel*
  yearly: par an, annuel*
  discount: remise*, réduction*, rabais
  interest: intérêt*, taeg
  rate: taux
  fee: frais
  deposit: acompte, caution, apport
  bonus: prime
  raise: augmentation de salaire
  refund: rembours*
  tax: impôt*, taxe*, tva
  chance: probabilité*, risque
  return: rendement
  salary: salair*, salarial*, rémunération, revenu*
  ask for: demand*
  limit: plafond, limite
  loan: prêt, crédit, emprunt
  insurance: assurance
  rent: loyer
  payment: paiement, versement
  monthly payment: mensualité*
  grant: bourse, subvention
  settlement: indemni*, dédommagement
  price: prix, coût*
  within: sous, délai, attente, livraison
  term: durée du prêt
  prison: emprisonnement
  leave: congé*
  warranty: garantie
  ago: il y a
  experience: d'expérience
  "": brut, bruts, net, nets, env.
