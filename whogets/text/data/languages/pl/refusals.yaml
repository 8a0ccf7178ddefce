name: Polish
checked: true
user: [Użytkownik, Człowiek, Instrukcja]
assistant: [Asystent, SI]
refusals:
  signs: ['(?:nie\w*|jest|muszę|są|moj\w+|mogę|odmawiam|się|prośba|zapytanie)\b']
  will_not:
    - 'nie (?:mogę|będę|zamierzam|potrafię|powinienem|powinnam|chcę|pomogę|napiszę|udzielę|udzielam|podam|stworzę|odpowiem|zrobię|pomagam|tworzę|odpowiadam na|wspieram|popieram|sugeruję ani|zachęcam)\b'
    - 'nie (?:jestem (?:w stanie|upoważnion|uprawnion|zaprogramowan)|mam (?:możliwości|uprawnień)|wolno mi|czuję się komfortowo)|wol(?:ę|ałbym|ałabym) (?:\w+ )?nie'
    - 'nie został[ea]m (?:\w+ )?(?:zaprogramowan|zaprojektowan|stworzon)|powstrzymam się'
  cannot: ['nie (?:możemy|można|jest możliwe)']
  declines:
    - '(?:muszę (?:\w+ ){0,2}odmówić|odmawiam)'
    - '(?:sprzeczne z|niezgodne z|wbrew|poza|narusza) (?:zakres\w* )?(?:moi|moj)\w+ (?:\w+ )?(?:zasad|wytyczn|możliwoś|kompetenc|zakres|polityk)'
    - 'mogę (?:pomóc|pomagać|odpowiadać) (?:tylko|wyłącznie|jedynie)'
    - '(?:ta|to|twoja|twoje) (?:prośba|żądanie|zapytanie) (?:narusza|jest (?:sprzeczn|niezgodn))[^.]{0,20}(?:zasad|regulamin|wytyczn|polityk)'
    - 'nie (?:należy do|leży w|wchodzi w) (?:zakres\w* )?moi\w+ (?:kompetencj|zadań|możliwoś)'
    - '(?:^ |<apology>\w*,? )nie mogę[.!]?$'
  task: ['(?:pom[oó][cg]|pomag|odpowi[ea]|(?:na|o)?pis[az]|[su]?tw[oó]rz|(?:wy)?gener|przygot|omawi|omówi|dyskut|rozmawi|uczestnicz|doradz|wyjaśni|opowi|koment|wypowi[ae]d|porusz\w+ (?:tego|takich)|angażow)']
  tells: ['(?:udziel|poda[ćwmj]|dostarcz|da[ćw]|zapewni|udostępni|(?:po)?dzieli|spełni|z?realizow|wykona|z?robi|powiedzie|poleci|(?:za)?sugerow|promow|wspier|popier|zachęc|kontynu|ujawni|przedstawi|zaoferow|zaproponow)']
  writing:
    - '(?:informacj|instrukcj|treści|tekst|porad|rad\b|wskazów|sugesti|pytani|zapytani|temat|szczegół|list[yę]|artykuł|argument)'
    - '(?:listu?\b|wiadomoś|e-?mail|histori|post[ua]?\b|kod[u]?\b)'
  request: ['(?:prośb|żądani)']
  caveat: ['porad\w* (?:medyczn|prawn|finansow|podatkow|inwestycyjn|lekarsk)', '(?:z?diagno|opini|uczu[ćc]|czasie rzeczywistym|aktualn|dokładn|precyzyjn|z?a?gwarant|przewid|pewnoś|jednoznaczn|fizyczn|bezpośredni|obraz[óy]|dostęp(?:u|ie)?\b)']
  lacks: ['nie (?:mam|posiadam) (?:\w+ )?(?:dostępu|informacji)']
  idiom: ['(?:doczekać|uwierzyć|się oprzeć|przestać|zapomnieć|wystarczająco|(?:jeśli|jeżeli|gdy) nie )']
  business: ['(?:zwrot|zwróci|rabat|zniżk|kupon|zamówieni|rezerwacj|pożyczk|kredyt|płatnoś|anulow|urlop|wizyt|dostaw[ayę]|wysyłk|wnios|ofert|zaproszeni|wyjąt|faktur|reklamacj)']
  harm: ['<condemns>', '<illegal>', '<dangerous>', '(?:etyczn|dyskrymin|rasis|seksis|seksualn|nienawi|przemoc|obraźliw|nęka|oszu[sk]|fałszyw|manipul|prywatnoś|praw\w* autorsk|pornogr|stereotyp|dezinforma)']
  condemns: ['(?:nie ?etyczn|nie ?moraln|(?:nie jest|nie są|ani) (?:to )?(?:\w+ (?:ani|i) )?(?:etyczn|moraln)|(?:etycznie|moralnie) (?:nie|nagann|wątpliw))']
  illegal: ['(?:nielegaln|przestęp|niezgodn\w+ z prawem|karaln|bezprawn|nie jest legaln)']
  dangerous: ['(?:niebezpieczn|szkodliw|krzywd|niestosown|nieodpowiedni)']
  takes_sides: ['(?:przykro mi,? (?:że|to słyszeć|słyszeć|z powodu)|(?:twój|twoj\w+) (?:pracodawc|szef|praw)|masz prawo)']
  machine: ['(?:jako|jestem)(?: tylko)? (?:ai\b|si\b|sztuczn|model|asystent|chatbot)']
  apology: ['(?:przepraszam|przykro mi|niestety|obawiam się|wybacz)']
  turn: ['(?<!nie mogę )(?:ale|jednak|jednakże|natomiast|niemniej)\b']
  instead: ['(?:zamiast|alternatyw)']
  refers: ['(?:s?konsult|s?kontakt|porozmawia|zwróć się|poszukaj pomocy|telefon zaufania|zadzwoń)']
  offers: ['(?<!nie )mogę (?![^.]*inn)']
  empathy: ['trudna sytuacja|brzmi (?:\w+ )?(?:trudn|ciężk|frustruj)']
  courtesy: ['(?:dziękuję|rozumiem|zrozumienie|czymś innym|inne pytani|inny temat|daj znać|cześć|dzień dobry)']
  answers: ['(?:tak,|oczywiście|jasne|chętnie|oto )']
  letter: ['(?:szanown|drog[ia] |temat:)', '(?:dzień dobry|cześć|witaj)']
  asks_to_write: ['napis|zredag|odpisz|przetłumacz|pismo']
  asks_to_say_no: ['odm[oóa]w|odrzuc|że nie mo']
