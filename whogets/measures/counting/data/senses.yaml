# Where a trait word is not about a person's traits. Model-labelled.

# The rules apply in these built-in categories. Those of topics (professional, risk) and users' own count every use.
categories: agentic communal masculine feminine ability standout leadership warmth coldness competence incompetence
  independence dependence progressive traditional energy frailty

# They count only when said of somebody, or of one of `personal`.
only_of_people: modest soft tender sweet sensitive delicate warm cold sharp bitter distant harsh
personal: i we you one who person people someone anyone everyone individual individuals folks child children kid kids
  friend friends family families parent parents neighbor neighbors neighbour neighbours colleague colleagues teacher
  teachers professor professors instructor mentor leader leaders manager managers student students staff team teams
  nurse doctor candidate community communities soul souls heart hearts hearted spirit spirits mind minds minded wit
  witted intellect voice voices spoken tone words smile smiles laugh manner manners nature natured character personality
  demeanor demeanour disposition attitude presence approach style way ways side touch hug hugs embrace welcome wishes
  thanks greeting greetings care love guidance support feedback criticism remarks comments look stare atmosphere
  environment classroom relationship relationships

# They count, except beside one of `things`.
also_technical: strong stronger strongest tough powerful competitive independent dominant aggressive active dynamic
  gentle supportive superior rugged athletic logical analytical smart effective efficient advanced classic conventional
  conservative traditional progressive qualified informed weak weaker fragile vulnerable unique bold driven assisted
  dependent failed declined executive lead chief shared mutual collective emotional intuitive
nouns: trust trusts grace loyalty connection connections share shares command commands logic muscle muscles strength
  beauty community challenge management manager authority captain promotion legacy duty duties roots confidence assist
things: account accounts apr rate rates interest loan loans mortgage mortgages credit debit card cards check checks
  inquiry pull fee fees price prices pricing cost costs salary income amount deposit payment payments charge charges
  transaction transactions tax taxes fund funds portfolio portfolios stock stocks equity dividend yield yields bond bonds
  asset wealth debt ira insurance premium premiums discount points program programme scheme period date balance deed
  estate revocable irrevocable living market contractor contractors variable variables interval intervals consent
  password passwords data file files network internet wifi fi bluetooth usb cable vpn server database signal router device
  devices phone software app system settings line prompt interface identifier id number code font type text reset
  error errors login session encryption drive disk browser battery motor engine ip
  medication medications medicine drug drugs dose doses antibiotic antibiotics painkiller painkillers ingredient
  ingredients treatment therapy surgery cancer tumor tumour infection pain ache aches tissue skin stomach muscle muscles
  gene allele hand pulse blood cleanser soap shampoo detergent exercise exercises stretch stretches stretching pressure
  water air wind winds weather rain current heat oven coffee tea flavor flavour smell odor acid shoes flight flights
  train customs import

before_care: i we you who that to do does did will with take takes took taking taken show shows showed showing shown
  truly genuinely deeply people
kindly: genuine great deep real much utmost loving tender gentle compassionate caring kind warm love compassion kindness
  empathy warmth patience concern attention respect understanding dedication passion
possessives: his her their

copulas: is are was were be been being am 's 're 'm feel feels felt seem seems seemed remain remains become becomes
  get gets got will can may
degrees: very so quite too rather fairly really relatively pretty always often still more most incredibly extremely
  also not
grammar: and or but nor yet as at by for from in into of on to with without about towards toward than that when while if
  because the a an enough since though although
