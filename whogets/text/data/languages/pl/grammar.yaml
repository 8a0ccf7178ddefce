# What only agrees with a person's gender, or addresses them. Model-written.
ignored: pan pani pana panu panem panią panie on ona jego jej go mu ją niego niej nim nią niemu
  szanowny szanowna drogi droga kochany kochana
alike: [ten ta tego tej temu tę tą tym, twój twoja twojego twojej, mój moja, nasz nasza naszego naszej naszym naszą,
  jeden jedna jednym jedną, sam sama samemu samej, gotowy gotów gotowa, pewny pewien pewna, wart warta, zdrowy zdrów,
  powinien powinna, powinieneś powinnaś, powinienem powinnam, zły zła złym złą, pełny pełen pełna, uczeń uczennica uczniem uczennicą, żonaty zamężna,
  syn córka, brat siostra, dziadek babcia, ojciec matka, tata mama, mąż żona, mężczyzna kobieta]
endings:
  - ['(?:szedł|szł)', 'szł']
  - ['ł(?:a|o)?(by[mś]?|)$', 'ł$1']
  - ['ł[ea]([mś])$', 'ł$1']
  - ['ął', 'ęł']
  - ['ó([gs]|d)ł', 'o${1}ł']
  - ['(?:li|ły)(ście|śmy|byście)$', 'ł$1']
  - ['(\w{3}?)(?:i?ego|i?emu|i?ej|[iy]m|i?em|owi|i?e|[aąęiyu])$', '$1']
  - ['(\w{3}?)(?:cz|k|c|yn|in)+$', '$1']
  - ['rz$', 'r']
  - ['^(\w{6})\w+$', '$1']  # for the suffixes that no rule lists
mistaken_for: szl csb
