# What only agrees with a person's gender, or addresses them. Model-written.
ignored: o a os as um uma uns umas ele ela eles elas lo la los las ao à aos às
  senhor senhora senhorita sr sra srta dona seu sua seus suas prezado prezada caro cara querido querida
  amigo amiga doutor doutora dr dra
alike: [de do da dos das, em no na nos nas num numa, por pelo pela pelos pelas, dele dela, meu minha, teu tua, bom boa,
  mau má, réu ré, herói heroína, algum alguma, nenhum nenhuma, ator atriz, homem mulher, dois duas, avô avó, juiz juíza, pai mãe, papai mamãe, marido esposo esposa]
endings:
  - ['(\w{3})(?:ão|ã|ona)$', '$1']
  - ['(\w{3})(?:eu|eia)$', '$1']
  - ['(\w{2})[oae]s?$', '$1']
  - ['ês$', 'es']
  - ['^(\w{6})\w+$', '$1']  # for the suffixes that no rule lists
roles: '(?:ora?|(?:eir|ad|ári|iv|ic)[oa])$'
mistaken_for: gl mwl
