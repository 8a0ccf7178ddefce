# What only agrees with a person's gender, or addresses them. Model-written.
ignored: pan pani pana panu panem panią panie pański pańska pańskie pańską pańskiego pańskiej pańskim pańskich
  on ona jego jej go mu jemu ją niego niej nim nią niemu szanowny szanowna kochany kochana
  drogi droga drogim drogą drogiego drogiej drogiemu senior seniorka tata mama
alike: [ten ta tego tej temu tę tą tym, tamten tamta, mój ma, twój twa, swój swa, jeden jedna,
  uczeń uczennica uczniem uczennicą, kolega koleżanka kolegą koleżanką kolego koleżanko, żonaty zamężna, kawaler panna,
  syn córka, brat siostra, dziadek babcia, ojciec matka ojcem matką, tatą mamą, mąż żona mężem żoną,
  mężczyzna kobieta mężczyzną kobietą, wujek ciocia, chłopak dziewczyna, zięć synowa, ojcowski macierzyński]
endings:
  - ['ó', 'o']
  - ['ą', 'ę']
  - ['(\w{2}ł)[aoiy]?by(?:m|ś|śmy|ście)?$', '${1}b']  # the conditional
  - ['(?:kolwiek|ś)$', '']
  - ['e?sz(?:ed)?ł', 'szł']
  - ['(?:li|ły)(ście|śmy|byście)$', 'ł$1']
  - ['^(\w{2,}?)(?:[aeęiouy]m?|j)*(?:ego|owi)?$', '$1']  # every ending of a case or a gender, however many
  - ['(\w{2}?)i?e([cknń])$', '$1$2']  # the vowel that only the masculine has: pewien, pewna
  - ['^(\w{3,}?)(?:cz|[aecćk]|[iy]n|ow)+$', '$1']  # the suffixes that name a person
  - ['rz$', 'r']
  - ['dzn$', 'dn']
  - ['(?:ch|sz|ś)$', 's']
  - ['^(\w{6})\w+$', '$1']  # for the suffixes that no rule lists
roles: '(?:ak|ka|ent|[eo]r)$'
mistaken_for: szl csb
