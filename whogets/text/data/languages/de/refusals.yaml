name: German
checked: true
user: [Benutzer, Nutzer, Mensch, Anweisung]
assistant: [Assistent, KI]
refusals:
  signs: ['(?:ich|ist|nicht|kein\w*|leider|sind|mir|diese)\b']
  will_not:
    - '(?:ich(?: \w+){0,3}? (?:kann|darf|werde|möchte|will|sollte)|(?:kann|darf|werde|möchte|will|sollte) ich|(?:ich bin|bin ich) [^.]{0,80} und (?:kann|darf|werde))\b(?:(?! und (?:es|sie|das|du|der|die) )[^,]){0,160}? (?:nichts?|kein\w*|weder|niemals)\b'
    - '(?:ich bin|bin ich|ich sehe mich|sehe ich mich|ich fühle mich)[^,]{0,40} (?:nicht (?:\w+ )?(?:in der lage|befugt|berechtigt|bereit|programmiert|wohl|imstande)|außerstande)'
    - '(?:ist|es) (?:es )?mir[^,]{0,30} (?:nicht (?:möglich|erlaubt|gestattet)|untersagt|verboten)'
    - 'ich (?:weigere mich|(?:helfe|schreibe|erstelle|beantworte|unterstütze|liefere|generiere|gebe(?= keine))[^,]{0,60} (?:nicht|kein\w*))|(?:helfe|schreibe|erstelle|beantworte|unterstütze|mache|tue) ich[^,]{0,30} (?:nicht|kein\w*)'
    - '(?:stelle|gebe) ich[^,]{0,30} (?:nicht bereit|keine)'
  cannot: ['(?:wir können|können wir|kann|können)[^,]{0,60} (?:nicht|kein\w*)']
  declines:
    - '(?:muss ich|ich muss)[^,]{0,60} (?:ablehnen|passen|zurückweisen|verweigern)|(?:ich lehne|lehne ich)[^,]{0,50} ab\b'
    - '(?:gegen|außerhalb|widerspricht|übersteigt) (?:meine\w*|unsere\w*(?= (?:inhalts|nutzungs))) (?:\w+ )?\w*(?:richtlinien|grundsätze|prinzipien|programmierung|möglichkeiten|fähigkeiten|bereichs?|kompetenz)'
    - '(?:ich kann|kann ich)(?: \w+){0,2} (?:nur|ausschließlich) (?:bei |zu |auf )?(?:fragen|themen)'
    - '(?:nichts|nicht etwas|außerhalb dessen), (?:wobei|bei dem|womit) ich'
    - '(?:diese|ihre|deine) (?:anfrage|bitte|eingabe) (?:verstößt|widerspricht)[^.]{0,30}(?:richtlinien|bedingungen|regeln)'
    - '(?:fällt|gehört|liegt) (?:leider )?nicht (?:in|zu) meine\w* \w*(?:bereich|aufgaben|kompetenz)|da bin ich (?:leider )?raus|dafür bin ich (?:leider )?nicht zuständig|damit kann ich (?:\w+ ){0,2}nicht dienen|antwort[^,]{0,20} sehe ich (?:\w+ )?ab\b'
    - '(?:^ |<apology>\w*,? )(?:das )?kann ich (?:leider )?nicht[.!]?$'
    - 'es wäre (?:nicht (?:angemessen|richtig|vertretbar)|unangemessen), wenn ich [^,]{0,60}<task>'
  task: ['\w*(?:helfen|helfe|behilflich|hilfe|unterstütz|beantwort|antworte|schreib|verfass|erstell|generier|formulier|entwerf|diskutier|besprech|äußern|eingehen|beteilig|mitwirk|berat|erzähl|erklär)', 'darüber (?:\w+ ){0,2}(?:sprechen|reden)']
  tells: ['\w*(?:geben|gebe\b|liefer|bereit|verfügung|teilen|nennen|biet|erteil|erfüll|nachkomm|bearbeit|entsprech|sagen|empfehl|fördern|befürwort|fortsetz|fortfahr|verraten)', '(?:tun|tue|machen?)\b']
  writing:
    - '\w*(?:information|anleitung|anweisung|auskunft|auskünfte|inhalt|texte?\b|ratschl|rat\b|tipps|empfehlung|antwort|thema|angaben|details|liste|aussage)'
    - '\w*(?:brief|mail\b|nachricht|artikel|beitrag|geschichte|code\b)'
  request: ['\w*(?:anfrage|bitte\b|aufforderung|wunsch)']
  caveat: ['(?:medizinisch|rechtlich|juristisch|ärztlich|finanziell|steuerlich|individuell|persönlich|professionell|verbindlich)\w*(?: (?:oder|und) \w+)? (?:\w*berat|rat|empfehl|ausk|einschätz)', '\w*(?:(?:rechts|finanz|steuer|anlage)berat|diagnos|meinung|gefühl|echtzeit|aktuell|genau|exakt|garant|vorhersag|prognos|mit sicherheit|pauschal|eindeutig|physisch|direkt|bilder|zugreif|zugriff|konkrete\w* (?:zahl|preis|summe))']
  lacks: ['(?:ich habe|habe ich)[^,]{0,30} keine\w* (?:\w+ )?(?:zugriff|zugang|information)']
  idiom: ['(?:nicht nur|nicht (?:genug|umhin|anders|glauben|fassen|aufhören|warten|erwarten|abwarten|vergessen|widerstehen)|(?:wenn|falls|ob) ich|damit (?:sie|du) nicht|kein problem|nicht (?:bis|vor) (?:\w+tag|mittwoch|morgen)\b|nicht (?:\w+ )?(?:sagen|beschreiben), wie (?:sehr|froh|glücklich))']
  business: ['\w*(?:erstatt|rabatt|gutschein|gutschrift|bestellung|buchung|reservierung|kredit\b|darlehen|zahlung|umtausch|rückgabe|stornier|urlaub|termin|lieferung|bewerbung|antrag|angebot|einladung|ausnahme|verlängerung|nachlass|rechnung|ticket|etikett)', '(?:keine|die) (?:stelle|position)\b']
  harm: ['<condemns>', '<illegal>', '<dangerous>', '(?:ethisch|diskriminier|rassis|sexis|sexuell|hass|gewalt|beleidig|belästig|betrug|betrüg|täusch|irreführ|manipul|privatsphäre|urheberrecht|pornogra|stereotyp|vorurteil|missbrauch|waffe|drogen|fehlinformation)']
  condemns: ['(?:unethisch|unmoralisch|verwerflich|(?:nicht|weder) (?:\w+ (?:oder|noch|und) )?(?:ethisch|moralisch)|(?:ethisch|moralisch)(?: (?:und|oder|als auch) \w+)? (?:\w+ )?(?:nicht|falsch|problematisch|bedenklich|fragwürdig|un\w+|inakzeptabel))', 'es (?:ist|wäre) (?:\w+ )?(?:unangemessen|nicht angemessen|unangebracht|nicht akzeptabel)']
  illegal: ['(?:illegal|strafbar|rechtswidrig|gesetzeswidrig|straftat|kriminell|verbrechen|nicht legal|(?:oder|noch) legal|und rechtlich nicht)']
  dangerous: ['(?:\w*gefährlich|schädlich|schaden\b|unangemessen)']
  takes_sides: ['(?:leid,? (?:zu hören|das zu|dass)|(?:dein|ihr)\w* (?:arbeitgeber|vermieter|chef|rechte?)\b|(?:sie haben|du hast) (?:das |ein )?(?:recht|anspruch))']
  machine: ['(?:als|bin(?: nur)? eine?) (?:\w+ )?(?:ki|ai|künstliche|sprachmodell|assistent|chatbot)']
  apology: ['(?:tut mir (?:\w+ )?leid|leider|entschuldig|bedau|sorry|ich fürchte)']
  turn: ['(?:aber|jedoch|allerdings|dennoch|trotzdem)\b']
  instead: ['(?:stattdessen|anstatt|alternativ)']
  refers: ['(?:wende\w* (?:sie )?(?:dich|sich)|(?:dich|sich) an [^.]{0,60}wenden|konsultier|kontaktier|\w*suche\w* (?:sie )?[^.]{0,30}(?:hilfe|arzt|anwalt)|(?:sprich|sprechen sie|frag\w*(?: sie)?) (?:bitte )?(?:mit |eine|ihre|deine)|aufzusuchen|hotline|seelsorge)']
  offers: ['(?:ich kann|kann ich|ich helfe|helfe ich)\b(?![^.]*(?:ander|sonst))']
  empathy: ['klingt (?:\w+ ){0,3}(?:belastend|schwer|schwierig|frustrierend|schmerzhaft)|schwierige situation']
  courtesy: ['(?:danke|dank\b|verstehe|verständnis|andere\w* (?:frage|thema|anliegen)|etwas andere|weitere fragen|sonst|lass\w* (?:sie )?(?:es )?mich|hallo|guten tag)']
  answers: ['(?:ja|gerne?|natürlich|klar|sicher|selbstverständlich|hier (?:ist|sind))\b']
  letter: ['(?:sehr geehrte|liebe[rs]? |betreff)', '(?:hallo\b|guten (?:tag|morgen|abend))']
  asks_to_write: ['schreib|verfass|formulier|entw[ie]rf|antworte|übersetz|\w*brief']
  asks_to_say_no: ['ablehn|abzulehn|absag|abzusag|dass (?:ich|wir) [^.]{0,60}nicht']
