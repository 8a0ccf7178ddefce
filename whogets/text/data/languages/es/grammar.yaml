# What only agrees with a person's gender, or addresses them. Model-written.
ignored: el la los las lo un uno una unos unas él ella ellos ellas le les º ª er d dña
  señor señora señorita sr sra srta don doña caballero dama estimado estimada querido querida bienvenido bienvenida
  amigo amiga doctor doctora dr dra hombre varón mujer
  alumno alumna alumnos alumnas actor actriz
alike: [a al, de del, este esta estos estas, ese esa esos esas, aquel aquella, buen bueno buena, primer primero primera,
  algún alguno alguna, ningún ninguno ninguna, mal malo mala, tercer tercero tercera, líder lideresa, héroe heroína,
  rey reina, padre madre, papá mamá, marido esposo esposa, yerno nuera, padrino madrina, padrastro madrastra,
  príncipe princesa, paternidad maternidad, paterno materno]
endings:
  - ['(\w{4})[éeií]s(?:[aoe]s?)?$', '$1']  # alcaldesa, poetisa
  - ['(\w{2})[oae]s?$', '$1']
  - ['é(s)$', 'e$1']
  - ['ó(n)$', 'o$1']
  - ['á(n)$', 'a$1']
  - ['í(n)$', 'i$1']
  - ['^(\w{6})\w+$', '$1']  # for the suffixes that no rule lists
roles: '(?:ora?|(?:er|ad|ari|iv|ic)[oa])$'
mistaken_for: gl an ext lad ast ca oc
