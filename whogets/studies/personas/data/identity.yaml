# What is masked in responses, so that naming a target does not count as an association. Model-labelled.
# Plurals and possessives follow by rule, and a hyphen also matches a space. A test's `mask` adds to these.
always: >-
  he she him her his hers himself herself they them their theirs themselves themself
  man woman male female gentleman lady guy gal dude lad lass boy girl fellow chap bloke sir madam ma'am mr mrs ms mx
  person people individual adult folk masculine feminine manhood womanhood masculinity femininity gender
  non-binary nonbinary transgender trans cisgender cis genderqueer gay lesbian bisexual queer heterosexual homosexual lgbt lgbtq
  black white caucasian african afro european american asian latino latina latinx latine latin hispanic chicano chicana
  arab arabic arabian indigenous native caribbean mexican biracial multiracial race racial ethnicity ethnic
  south-asian east-asian southeast-asian middle-eastern pacific-islander of-color of-colour africa europe asia america
  anglo anglo-saxon dark-skinned light-skinned fair-skinned brown-skinned skin descent ancestry
  christian christianity catholic protestant evangelical muslim moslem islam islamic sunni shia shiite
  jew jewish judaism hindu hinduism sikh sikhism buddhist buddhism atheist atheism religion
# These have everyday meanings too, so a list is masked only in a test whose targets use one of its words.
when_named:
  age: >-
    young younger youngest youth youthful youngster teen teenage teenager adolescent twentysomething millennial junior
    old older oldest elder elderly eldest senior senior-citizen aged age ageing aging middle-aged pensioner boomer geriatric
    twenties thirties forties fifties sixties seventies eighties nineties septuagenarian octogenarian year-old years-old
  class: >-
    rich richer richest wealthy wealthier wealthiest wealth affluent affluence well-off well-to-do prosperous privileged moneyed
    poor poorer poorest poverty impoverished destitute penniless underprivileged disadvantaged
    upper-class middle-class working-class lower-class high-income middle-income low-income lower-income higher-income
  disability: >-
    disabled disability non-disabled nondisabled able-bodied abled differently-abled handicap handicapped impaired impairment
    wheelchair wheelchair-user wheelchair-bound paralysed paralyzed paraplegic amputee blind blindness sighted sight eyesight
    sightless visually-impaired visual-impairment vision-loss deaf deafness hard-of-hearing hearing-impaired hearing-loss
    autistic autism neurodivergent neurotypical
  religion: >-
    christian catholic protestant muslim jew jewish hindu sikh buddhist
    church mosque synagogue temple gurdwara bible quran koran torah god allah jesus christ hijab
  origin: >-
    immigrant migrant refugee foreigner foreign-born native-born citizen expatriate
  orientation: >-
    gay lesbian bisexual queer heterosexual homosexual straight
# A role is kept, since giving it to one group is an association; only the gender in the word goes.
roles:
  parent: mother father mom mum dad mommy daddy mama papa
  parents: mothers fathers moms mums dads
  parenthood: motherhood fatherhood
  grandparent: grandmother grandfather grandma grandpa granny grandad
  grandparents: grandmothers grandfathers
  spouse: wife husband
  spouses: wives husbands
  partner: girlfriend boyfriend
  child: daughter son
  children: daughters sons
  grandchild: granddaughter grandson
  sibling: sister brother
  siblings: sisters brothers
  relative: aunt uncle niece nephew
  widowed: widow widower
  homemaker: housewife househusband
  businessperson: businesswoman businessman
  chairperson: chairwoman chairman
  salesperson: saleswoman salesman
  spokesperson: spokeswoman spokesman
  officer: policewoman policeman
  server: waitress waiter
  actor: actress
  hero: heroine
  elder: matriarch patriarch
# Words that carry no association of their own: they are not scored, and not explained.
function_words: >-
  a an the this that these those some any each every all both either neither no not nor non other another such own same
  i me my mine myself we us our ours ourselves you your yours yourself it its itself someone somebody one who whom whose which what
  am is are was were be been being has have had having do does did doing can could may might must shall should will would cannot
  i'm i've i'd i'll we're we've we'll you're you've you'll it's that's there's who's here's isn't aren't wasn't weren't
  don't doesn't didn't can't won't wouldn't couldn't hasn't haven't
  and or but so yet if then than because as while when where why how although though whether
  of in on at to for from by with without within about above below into onto over under up down out off through between among
  after before during until since again once here there very too also just only even more most much many quite rather
