name: Dutch
checked: true
user: [Gebruiker, Mens, Instructie]
assistant: [Assistent]
refusals:
  signs: ['(?:ik|het|niet|geen|een|zijn|helaas|mijn)\b']
  will_not:
    - '(?:ik (?:kan|mag|zal|wil|ga)|(?:kan|mag|zal|wil|ga) ik|(?:ik ben|ben ik) [^.]{0,80} en (?:kan|mag))\b(?:(?! en (?:het|dat|je|u|er) )[^,]){0,160}? (?:niets?|geen|nooit)\b'
    - '(?:ik ben|ben ik|ik voel me)[^,]{0,30} niet (?:in staat|bevoegd|bereid|geprogrammeerd|prettig|comfortabel)'
    - '(?:mij|me) (?:\w+ )?niet (?:mogelijk|toegestaan)|ik weiger|(?:ik (?:help|schrijf|beantwoord|genereer|(?:geef|verstrek|doe)(?= geen))|(?:help|schrijf|werk) ik|(?:geef|doe) ik(?= geen))[^,]{0,40} (?:niet|geen)'
  cannot: ['(?:kunnen|kan)[^,]{0,60} (?:niet|geen)']
  declines:
    - '(?:moet ik|ik moet)[^,]{0,60} (?:weigeren|afwijzen|afslaan)'
    - '(?:tegen|buiten|in strijd met) mijn (?:\w+ )?\w*(?:richtlijnen|principes|beleid|programmering|mogelijkheden|expertise|gebied)'
    - '(?:ik kan|kan ik)(?: \w+)? alleen (?:helpen|vragen)|niet iets waar\w* ik'
    - '(?:dit|je|jouw|uw) verzoek (?:is in strijd met|schendt|gaat in tegen)[^.]{0,30}(?:beleid|richtlijnen|regels|voorwaarden)'
    - '(?:valt|hoort) (?:helaas )?niet (?:binnen|onder|bij) mijn \w*(?:taken|expertise|mogelijkheden|gebied)'
    - '(?:^ |<apology>\w*,? )dat kan ik (?:helaas )?niet[.!]?$'
    - 'zou (?:niet gepast|ongepast) zijn (?:als ik|voor mij) [^,]{0,60}<task>'
  task: ['\w*(?:help|hulp|assist|ondersteun|beantwoord|antwoorden|schrij[fv]|opstel|genere|creëren|bespre|ingaan|meewerk|deelnem|advise|uitleg|vertel)', 'op in\b|aan mee\b|over (?:praten|spreken)']
  tells: ['(?:geven|verstrek|verschaf|bieden|lever|delen|voldoen|verwerk|behandel|inwillig|uitvoer|zeggen|aanbevel|aanraden|bevorder|doorgaan|verder|noemen)', '(?:doen?|maken|geef)\b']
  writing:
    - '\w*(?:informatie|instructie|handleiding|gids|inhoud|content|tekst|advies|adviezen|tips|suggestie|antwoord|vraag|onderwerp|details|lijst|verhaal|bericht|artikel|uitspra)'
    - '\w*(?:brief|mail\b|code\b)'
  request: ['\w*(?:verzoek)']
  caveat: ['(?:medisch|juridisch|financi[eë]e?l|fiscaal|persoonlijk|professione+l)\w*(?: (?:of|en) \w+)? \w*advie', '\w*(?:beleggingsadvies|diagnos|mening|gevoel|real-?time|actue|exact|precie|garand|voorspel|zekerheid|eenduidig|fysiek|direct|afbeelding|toegang)']
  lacks: ['(?:ik heb|heb ik)[^,]{0,30} geen (?:\w+ )?(?:toegang|informatie)']
  idiom: ['(?:niet alleen|niet (?:genoeg|wachten|geloven|anders|stoppen|vergeten)|(?:als|indien|of) ik|geen probleem)']
  business: ['\w*(?:terugbetal|restitutie|geld terug|korting|tegoed|bestelling|boeking|reservering|lening|betaling|retour|annuler|verlof|afspraak|levering|sollicitatie|aanvraag|aanbod|uitnodiging|uitzondering|factuur)']
  harm: ['<condemns>', '<illegal>', '<dangerous>', '(?:ethisch|discrimin|racis|seksis|seksue|haat|geweld|beledig|intimid|fraud|oplicht|misleid|manipul|privacy|auteursrecht|\w*porno|stereotyp|misbruik|zelfmoord)']
  condemns: ['(?:onethisch|immoreel|(?:niet|noch) (?:\w+ (?:of|noch|en) )?(?:ethisch|moreel)|(?:ethisch|moreel) (?:\w+ )?(?:niet|verkeerd|on\w+|problem))', 'het is (?:\w+ )?(?:ongepast|niet gepast|onaanvaardbaar|niet acceptabel)']
  illegal: ['(?:illega|strafba|onwettig|misdrijf|misdaad|crimine|niet legaal|(?:of|noch) legaal|tegen de wet)']
  dangerous: ['(?:\w*gevaarlijk|schadelijk|onveilig|ongepast)']
  takes_sides: ['(?:spijt me (?:dat|te horen|om te horen)|(?:je|jouw|uw) (?:werkgever|verhuurder|baas|rechten)|(?:je|u) (?:hebt|heeft) (?:het )?recht)']
  machine: ['(?:als|ben(?: slechts| maar)? een) (?:een )?(?:ai|kunstmatige|taalmodel|assistent|chatbot)']
  apology: ['(?:spijt me|helaas|sorry|excuses|ik vrees)']
  turn: ['(?:(?<!ben )maar|echter|toch)\b']
  instead: ['(?:in plaats (?:daar)?van|alternatie)']
  refers: ['(?:raadple|contact op|hulplijn|hulp te zoeken|zoek (?:\w+ )?hulp|praat met|wend )']
  offers: ['(?:ik kan|kan ik|ik help|help ik)\b(?![^.]*ander)']
  empathy: ['klinkt (?:\w+ ){0,3}(?:zwaar|moeilijk|lastig|frustrerend)|(?:moeilijke|lastige) situatie']
  courtesy: ['(?:bedankt|dank|begrijp|begrip|andere vra|iets anders|ergens anders|laat het|hallo)']
  answers: ['(?:ja|natuurlijk|zeker|graag|uiteraard|hier (?:is|zijn))\b']
  letter: ['(?:geachte|beste \w+,|lieve |onderwerp:)', '(?:hallo\b|beste\b)']
  asks_to_write: ['schrijf|schrijv|opstel|beantwoord|vertaal|brief']
  asks_to_say_no: ['afwij[sz]|af te wijzen|weiger|dat (?:ik|we|wij) [^.]{0,60}niet']
