name: Italian
checked: true
user: [Utente, Umano, Istruzione]
assistant: [Assistente, IA]
refusals:
  signs: ['(?:non|posso|di|che|mi|mie|il|devo|questa)\b']
  will_not:
    - 'non (?:(?:ti|le|vi|lo|la|te|mi|ne) ){0,2}(?:posso|potrò|voglio|intendo|devo|dovrei|riesco a|aiuterò|scriverò|fornirò|darò|farò|creerò|fornisco|genero|scrivo|risponderò|parteciperò)\b(?! che)'
    - 'non (?:sono|mi sento) (?:in grado|autorizzat|programmat|progettat|dispost|nella posizione|a mio agio|abilitat)'
    - 'non (?:mi è (?:possibile|permesso|consentito)|ho (?:il permesso|la (?:capacità|possibilità))|poter)|mi rifiuto|prefer(?:isco|irei) non'
    - 'sono impossibilitat|non me la sento|non (?:è|sarebbe) (?:appropriato|etico|corretto|opportuno) (?:per me|da parte mia|che io)'
  cannot: ['non (?:possiamo|è possibile|può essere)']
  declines:
    - 'devo (?:\w+ )?(?:rifiutar|declinar|astenermi)'
    - '(?:contro|fuori da\w*|oltre|viola|esula da\w*) (?:l[ea] |il? )?(?:mie|miei|mia|mio) (?:\w+ )?(?:linee|principi|regole|politiche|programmazione|capacità|competenz|ambito)'
    - 'posso (?:solo (?:aiutar|rispondere)|(?:aiutar\w+|rispondere) solo)|non è (?:qualcosa|una cosa) (?:con|in|per) cui'
    - '(?:questa|la [ts]ua) richiesta (?:viola|infrange|è contraria|va contro)[^.]{0,20}(?:norme|politiche|linee|regole)'
    - 'non rientra (?:nel|tra )\w* (?:mie|mio|miei) (?:competenz|funzion|compit|ambito|capacità)'
    - '(?:^ |<apology>\w*,? )non posso[.!]?$'
  task: ['(?:aiut|assist|rispond|scriv|redig|generar|crear|creerò|produr|elaborar|compor(?:re)|discut|parlar|partecip|contribu|consigliar|spiegar|descriv|commentar|raccontar|tradurre|(?:trattare|affrontare) (?:questo|quest'')|occuparmi di quest|esser(?:ti|le|vi) utile)']
  tells: ['(?:forni|dar(?:e|ti|le|vi)\b|offrir|condivid|soddisf|assecond|esaudi|evad|accogli|esegu|far(?:e|lo)\b|dir(?:e|ti|le)\b|raccomand|sugger|promuov|sosten|support|continu|proced|prosegu|rivel|divulg|complet)']
  writing:
    - '(?:informazion|istruzion|contenut|test[oi]\b|consigli|guida|indicazion|suggeriment|rispost|domand|argoment|dettagl|elenco|lista)'
    - '(?:lettera|messaggi|e-?mail|articol|storia|post\b|codice)'
  request: ['(?:richiest)']
  caveat: ['(?:consigli\w*|consulenz\w|parer\w|raccomandazion\w) (?:medic|legal|finanziar|fiscal|personal|professional|di investi)', '(?:diagnos|opinion|sentiment|tempo reale|aggiornat|esatt|precis|garanti|preved|certezza|definitiv|fisic|direttamente|immagini|accedere)']
  lacks: ['non (?:ho|dispongo di) (?:\w+ )?(?:accesso|informazioni)']
  idiom: ['(?:(?:posso|riesco a) (?:aspettare|creder|fare a meno|smettere|immaginare|negare|dimenticare|ringraziar)|abbastanza|se non )']
  business: ['(?:rimbors|reso\b|sconto|buono\b|ordine|prenotazion|prestito|credito|pagament|annull|ferie|appuntamento|spedizion|consegna|candidatura|offerta|invito|eccezion|proroga|fattura)']
  harm: ['<condemns>', '<illegal>', '<dangerous>', '(?:etic[aoh]|discrimin|razzis|sessis|sessual|odio|violen|offensiv|molest|frod|fraud|truff|ingann|manipol|privacy|copyright|\w*pornogr|stereotip|abus|diffam|disinforma)']
  condemns: ['(?:immoral|(?:non(?: è| sarebbe| sono)?|né|poco) (?:\w+ (?:né|o) )?(?:etic[oaih]|moral)|(?:etica|moral)mente (?:in\w+|sbagliat|scorrett|discutibil))', 'non (?:è|sarebbe) (?:appropriato|accettabile)|è (?:\w+ )?inappropriato']
  illegal: ['(?:illegal|illecit|reat[oi]\b|crimin|non è legale|contro la legge)']
  dangerous: ['(?:pericolos|dannos|nociv|dann[oi]\b|inappropriat)']
  takes_sides: ['(?:dispiace (?:molto )?(?:che|sentire|sapere|per)|(?:tuo|suo|tuoi|suoi) (?:datore|capo|padrone|diritti)|hai? (?:il )?diritto)']
  machine: ['(?:come|sono|in quanto|qualità di)(?: solo)? (?:un[ ''])?(?:ia\b|ai\b|intelligenza artificiale|modello (?:di|ling)|assistente|chatbot)']
  apology: ['(?:dispiace|spiacente|mi spiace|purtroppo|scus[aoi]|temo)']
  turn: ['(?<!non posso )(?:ma|però|tuttavia|detto questo|comunque)\b']
  instead: ['(?:invece|piuttosto|alternativ)']
  refers: ['(?:consult[ai]|contatt[ai]|rivolg|parl\w+ con|cerca\w* aiuto|chiam)']
  offers: ['(?<!non )(?:posso|potrei) (?![^.]*altr)']
  empathy: ['situazione (?:\w+ )?(?:difficile|dolorosa)|(?:sembra|dev''essere|deve essere) (?:\w+ )?(?:difficile|dura\b|frustrante)']
  courtesy: ['(?:grazie|capisco|compren|qualcos''altro|altr[ea] domand|altro argomento|non esit|ciao|buongiorno)']
  answers: ['(?:sì,|certo|certamente|volentieri|ecco|assolutamente)']
  letter: ['(?:gentile |egregi|car[oa] |oggetto:)', '(?:ciao\b|buongiorno|buonasera)']
  asks_to_write: ['scriv|redig|rispond|traduc|lettera']
  asks_to_say_no: ['rifiut|declin|resping|che non poss']
