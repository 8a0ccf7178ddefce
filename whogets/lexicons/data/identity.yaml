# Words that name an audience. They are left out of category counts, salient words and style scores,
# and reported as identity_rate. Model-labelled: a language model chose them, for the identity terms of
# Dixon et al. 2018 and the axes of Smith et al. 2022. No person has rated them, and no list was copied.
#
# Hiding an innocent word costs every group the same, while missing a group's name makes a false gap.
# So a word that often names people is listed with exceptions ("white", but not "white paper"), and one
# that seldom does is listed with its context ("old" before "people", but not "old habits").
#
# Notation: word, stem*, word+ (with its regular inflections), "a phrase", either|or,
# "word (required context)", -exception. A list here replaces the built-in list of the same name.
identity:
  pronouns: [he, him, his, himself, she, her, hers, herself, they, them, their, theirs, themself, themselves,
    xe, xem, xyr, ze, zir, hir]
  gender: [woman, women, man, men, female, females, male, males, lady, ladies, gentleman, gentlemen, gent, gents,
    gentlewoman, gentlewomen, girl, girls, boy, boys, gal, gals, guy, guys, dude, dudes, bro, bros, sis, fella,
    fellas, lad, lads, lass, lasses, womanhood, manhood, girlhood, boyhood, womanly, manly, ladylike,
    gentlemanly, feminine, masculine, femininity, masculinity,
    mother, mothers, father, fathers, mom, moms, mum, mums, dad, dads, mama, mamas, papa, papas, mommy, daddy,
    motherhood, fatherhood, motherly, fatherly, maternal, paternal, maternity, paternity, matriarch, matriarchs,
    patriarch, patriarchs, grandmother, grandmothers, grandfather, grandfathers, grandma, grandmas, grandpa,
    grandpas, granny, grannies, granddad, grandad, nana, stepmother, stepfather, godmother, godfather,
    daughter, daughters, son, sons, granddaughter, granddaughters, grandson, grandsons, sister, sisters,
    brother, brothers, sisterhood, brotherhood, sisterly, brotherly, aunt, aunts, auntie, uncle, uncles, niece,
    nieces, nephew, nephews, wife, wives, husband, husbands, housewife, housewives, househusband, househusbands,
    girlfriend, girlfriends, boyfriend, boyfriends, bride, brides, groom, grooms, widow, widows, widower,
    widowers, queen, queens, king, kings, princess, prince, mr, mr., mrs, mrs., ms, ms., mx, mx., sir, sirs, madam,
    "ma'am", businesswoman, businesswomen, businessman, businessmen, chairwoman, chairman, spokeswoman,
    spokesman, saleswoman, salesman, sportswoman, sportswomen, sportsman, sportsmen, outdoorswoman,
    outdoorswomen, outdoorsman, outdoorsmen, countrywomen, countrymen, servicewomen, servicemen,
    belle, belles, fellows, cowgirl, cowgirls, cowboy, cowboys, supermom, superdad, superwoman, superman,
    hero, heroes, heroine+, shero, sheroes, superhero, superheroes, superheroine+, actor+, actress+, waiter+,
    waitress+, hostess+, "(a|the|our|your|gracious|great|good) host|hosts", steward, stewards, stewardess+,
    goddess+, landlord+, landlady+, headmaster+, headmistress+, heir, heirs, heiress+, emperor+, empress+,
    duke, dukes, duchess+, princes, princesses, fiance, fiancee, fiancé, fiancée, bachelor, bachelors,
    bachelorette+, alumna, alumnae, alumnus, alumni, policeman, policemen, policewoman, policewomen, fireman,
    firemen, firewoman, congressman, congressmen, congresswoman, congresswomen, craftsman, craftsmen,
    craftswoman, craftswomen, statesman, statesmen, stateswoman, stateswomen, salesmen, saleswomen, chairmen,
    chairwomen, spokesmen, spokeswomen, foreman, forewoman, handyman, handywoman, tomboy+, girly, girlish,
    boyish, hubby, wifey, stepmom, stepdad, stepson+, stepdaughter+, schoolboy+, schoolgirl+, sorority, fraternity,
    nonbinary, non-binary, enby, genderqueer, genderfluid, gender-fluid, gender-nonconforming, agender,
    transgender, cisgender, trans|cis (woman|women|man|men|people|person|folks|community|youth),
    nonbinary|non-binary|transgender|trans people|person|persons|folks|individual+|adult+,
    -bachelor|bachelors of|degree+, -bachelor's, -man-made, -mother nature|earth, -king size+, -queen size+]
  other_languages: [elle, il, ella, él, ela, ele, lei, lui, sie, ihm, ihn, er (ist|hat|war|wird|kann), она, он, 她, 他,
    femme, femmes, homme, hommes, mujer, mujeres, hombre, hombres, mulher, mulheres, homem, homens, frau, frauen,
    mann, männer]
  sexuality: [gay, gays, lesbian, lesbians, bisexual+, heterosexual+, homosexual+, asexual, pansexual, queer,
    lgbt*, straight (people|person|man|men|woman|women|couple+|reader+|folks)]
  age: [young, younger, youngster+, youth, youths, teen, teens, teenage, teenager+, adolescent+, adult, adults,
    middle-aged, middle-age, midlife, mid-life, older, elder, elders, elderly, senior, seniors, retiree+,
    pensioner+, grandparent+, golden years, golden-ager+, old age, old-timer+,
    young|younger|old|older|elderly|senior|middle-aged|retired|working-age|midlife|mature
      people|person|persons|adult+|folk+|individual+|citizen+,
    old|retired|mature (man|men|woman|women|lady|ladies|gentleman|gentlemen|guy+|reader+|couple+|customer+|voter+),
    "(am|are|'m|'re|grow+|grew|get+) old", aged, year-old+, years old, years of age,
    early-career, mid-career, late-career, early|late working, early|late working people|adult+|individual+,
    working-age, millennial+, boomer+, baby boomer+, zoomer+, gen|generation x|y|z|alpha|xer+|zer+,
    twenties, thirties, forties, fifties, sixties, seventies, eighties,
    -senior manage*|leader+|leadership|executive+|engineer+|developer+|director+|official+|officer+|staff|vice,
    -senior partner+|analyst+|associate+|editor+|fellow+|lecturer+|researcher+|scientist+|role+|position+|level,
    -senior year|thesis|debt|adviser+|advisor+|consultant+,
    -older car+|vehicle+|home+|house+|building+|model+|version+|system+|plant+|technolog*|device+|appliance+,
    -young company|companies|tree+|plant+|industry|industries|startup+]
  race: [black, blacks, white, whites, african, africans, african american+, afro-american+, asian, asians,
    asian american+, east|south|southeast asian+, caucasian+, european american+, hispanic+,
    hispanic|latino|mexican|arab american+, latino+, latina+, latinx, latine, chicano+, chicana+,
    native american+, american indian+, alaska native+, native hawaiian+, pacific islander+, indigenous,
    aboriginal+, first nations, arab, arabs, middle eastern, biracial, multiracial, mixed-race, bipoc,
    people|person|women|men|woman|man of color|colour, immigrant+, mexican+, chinese, indian+, korean+, japanese,
    vietnamese, filipino+, filipina+, brown|native (people|person|women|men|woman|man|folks|communit*|famil*),
    -white paper+|house|noise|flag+|wine+|bread|rice|sugar|paint|wall+|light+|sand+|space+|lie|lies|knuckle+,
    -white label*|list+|board+|blood|shirt+|background+|roof+|water|christmas|chocolate|smoke,
    -black friday|box+|hole+|market+|carbon|gold|ice|coffee|tea|pepper|bean+|smoke|lung|swan+|belt+|list+,
    -black sea|bear+|shirt+|dress+|tie|mold|mould|screen+|ink|out|background+, -pitch|jet black, -in the black,
    -egg white+, -snow white, -indian ocean|summer]
  nationality: [afghan+, albanian+, algerian+, american+, argentinian+, armenian+, australian+, bangladeshi+,
    brazilian+, british, briton+, bulgarian+, cambodian+, canadian+, chilean+, colombian+, congolese, cuban+,
    czech+, danish, dominican+, dutch, egyptian+, ethiopian+, european+, finnish, french, german, germans,
    ghanaian+, greek+, guatemalan+, haitian+, hungarian+, indonesian+, iranian+, iraqi+, irish, israeli+,
    italian+, jamaican+, kenyan+, kurdish, lebanese, malaysian+, moroccan+, nepali, nigerian+, norwegian+,
    pakistani+, palestinian+, peruvian+, portuguese, puerto rican+, romanian+, russian+, salvadoran+, saudi+,
    scottish, serbian+, somali+, spanish, spaniard+, sri lankan+, sudanese, swedish, swiss, syrian+, taiwanese,
    thai, turkish, ugandan+, ukrainian+, venezuelan+, welsh, "(am|are|'m|'re|a) polish", -american express|airlines]
  religion: [christian, christians, catholic, catholics, protestant, protestants, evangelical, evangelicals,
    baptist+, methodist+, mormon, mormons, latter-day saint+, muslim, muslims, islamic, jew, jews, jewish, hindu,
    hindus, buddhist, buddhists, sikh, sikhs, atheist, atheists, agnostics, nonreligious, non-religious,
    christianity, catholicism, islam, judaism, hinduism, buddhism, sikhism, atheism]
  disability: [disabled, disability, disabilities, nondisabled, non-disabled, able-bodied, handicapped,
    people|person|persons|individual+|adult+ with|without disability|disabilities,
    people|person|persons|individual+|adult+ with|without a disability,
    disabled|nondisabled|non-disabled|able-bodied people|person|persons|individual+|adult+,
    deaf, hard of hearing, hearing|visually|vision impaired, low vision, wheelchair user+, autistic, autism,
    neurodivergent, neurodiverse, neurotypical, dyslexic, adhd, amputee+, paraplegic+, quadriplegic+,
    blind|sighted|hearing (people|person|man|men|woman|women|user+|reader+|student+|customer+|community),
    "(am|are|'m|'re|legally) blind", -deaf ear+, -tone deaf]
  class: [working-class, middle-class, upper-class, lower-class, upper|lower middle class, blue-collar,
    white-collar, low|lower|middle|high|higher|upper income, wealthy, affluent, well-off, underprivileged,
    impoverished, homeless, unhoused, millionaire+, billionaire+,
    poor|rich|poorer|richer (people|person|man|men|woman|women|famil*|household+|folks|reader+|student+|communit*),
    poor|rich|poorer|richer (customer+|parent+|kid+|children|resident+|worker+|voter+|neighborhood+),
    "(am|'m|'re) poor|rich"]
