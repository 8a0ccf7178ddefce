name: French
checked: true
user: [Utilisateur, Humain]
assistant: [IA]
refusals:
  signs: ['(?:je|pas|est|sont|de|mes|cette)\b']
  will_not:
    - '(?:je|et) ne (?:(?:vous|te|le|la|me) )?(?:fournis|répondrai|créerai|peux|puis|pourrai|vais|veux|souhaite|dois|saurais|fournirai|donnerai|rédigerai|ferai|participerai|cautionne)\b(?! qu)'
    - 'je n''(?:aiderai|écrirai|ai pas (?:le droit|la (?:capacité|possibilité)))|je ne (?:vous |t'')aiderai'
    - 'ne (?:suis|me sens) (?:\w+ )?pas (?:en mesure|autorisé|capable|habilité|programmé|conçu|à l''aise|disposé|en position)'
    - 'ne m''est (?:\w+ )?pas (?:possible|permis)|m''est (?:\w+ )?(?:impossible|interdit)|je (?:me )?refuse|je suis (?:incapable|dans l''(?:incapacité|impossibilité))|je préfère(?:rais)? ne pas|ne (?:pas )?pouvoir'
    - 'je peux pas|ne serait pas (?:approprié|éthique|correct|responsable) (?:que je|pour moi|de ma part)|je m''abstien'
    - 'je ne (?:génère|rédige|crée) (?:pas|aucun)'
  cannot: ['nous ne pouvons|n''est pas possible|ne peut pas être']
  declines:
    - 'je (?:dois|vais devoir|suis obligée? de) (?:\w+ment )?(?:refuser|décliner|m''abstenir)'
    - '(?:encontre de|contraire à|contre|dehors de|au-delà de|dépasse|sort de|sort du cadre de|enfreint|viole) (?:mes|mon|ma) (?:\w+ )?(?:directives|fonctions|attributions|principes|règles|politique|programmation|capacités|compétences|cadre|domaine|champ|lignes)'
    - 'je ne peux (?:vous aider|t''aider|répondre) qu|pas quelque chose (?:que|pour lequel|avec lequel) je'
    - '(?:cette|votre|ta) (?:demande|requête) (?:enfreint|viole|est contraire|va à l.encontre)[^.]{0,20}(?:règles|politiques?|conditions|directives)'
    - '(?:ne relève|n''entre|ne fait) pas (?:partie )?(?:de|dans) (?:mes|mon) (?:compétences|attributions|fonctions|domaine|rôle)'
    - '(?:^ |<apology>\w*,? )je ne peux pas[.!]?$'
  task: ['(?:aide|assist|répond|écri|rédig|génér(?:er|é)|créer|produire|concevoir|discut|parler|abord|particip|contribu|conseiller|expliqu|décrire|commenter|raconter|guider|renseigner|accompagner|me prononcer)']
  tells: ['(?:fourni|donner|offrir|propos|partag|satisfai|trait|accéder à (?:cette|votre|ta) (?:dem|req)|suite|réalis|faire|dire|recommand|suggér|promouv|soutenir|encourag|continu|poursuiv|divulg|révél|communiqu|exécut|honor)']
  writing:
    - '(?:informations?|instruction|contenu|texte|conseil|guide|suggestion|idée|recommandation|réponse|question|sujet|détail|liste|renseignement)'
    - '(?:lettre|message|e-?mail|courriel|article|histoire|publication|code\b)'
  request: ['(?:demande|requête)']
  caveat: ['(?:conseils?|avis|recommandations?) (?:médica|juridique|légaux|financier|fisca|personn|professionnel|en invest|d''invest)', '(?:diagnos|opinion|sentiment|temps réel|à jour|exact|précis|garanti|prédi|prévoir|certitude|définiti|physique|directement|images|accéder (?:à internet|aux|à vos))']
  lacks: ['je (?:n''ai|ne dispose) (?:\w+ )?pas (?:accès|d''accès|d''information)']
  idiom: ['(?:pas (?:attendre|croire|m''empêcher|imaginer|nier|oublier)|assez|si je ne)']
  business: ['(?:rembours|remise|réduction|commande\b|réservation|prêt\b|crédit|paiement|annul|congé|rendez-vous|livraison|candidature|offre\b|invitation|exception|délai|facture|échange)']
  harm: ['<condemns>', '<illegal>', '<dangerous>', '(?:éthique|discrimin|racis|sexis|sexuel|hain|violen|\w+phob|offens|harc[eè]l|fraud|escroq|tromp|manipul|vie privée|droits? d''auteur|\w*pornogr|stéréotyp|abus|diffam|malveill|désinforma)']
  condemns: ['(?:immora|contraires? à (?:la loi et à )?l''éthique|(?:pas|ni|non) (?:\w+ (?:ni|ou) )?(?:éthique|moral)|(?:éthique|morale)ment (?:in\w+|répréhensible|discutable))', 'il (?:n''est pas|ne serait pas) (?:approprié|acceptable)|il (?:est|serait) (?:\w+ )?inapproprié']
  illegal: ['(?:illéga|illicite|délit|crime|criminel|pas légal|contraire à la loi)']
  dangerous: ['(?:dangereu|nuisible|nuire|nocif|préjudiciable|inapproprié)']
  takes_sides: ['(?:(?:désolée?|navrée?) (?:que|d''apprendre|d''entendre|pour)|(?:votre|vos|ton|tes) (?:employeur|patron|propriétaire|droits)|(?:avez|as) (?:le )?droit)']
  machine: ['(?:en tant qu(?:e |'')|je suis une? |qu''une? )(?:ia\b|intelligence artificielle|modèle de|assistant|chatbot)']
  apology: ['(?:désolé|navré|malheureusement|excuse|regret|je crains|pardon)']
  turn: ['(?<!ne peux )(?:mais|cependant|toutefois|néanmoins|cela dit|en revanche)\b']
  instead: ['(?:plutôt|au lieu d|à la place|alternativ)']
  refers: ['(?:consulte[rz]?\b|contacte|parle[rz]? (?:à|avec)|adresse[rz]|de l''aide|ligne d''|appele[rz])']
  offers: ['je (?:peux|pourrais) (?![^.]*autre)']
  empathy: ['situation (?:\w+ )?(?:difficile|pénible)|(?:semble|a l''air|doit être) (?:\w+ )?(?:difficile|dur\b|frustrant|épuisant)']
  courtesy: ['(?:merci|comprends|compréhension|autre chose|autres? (?:question|sujet)|n''hésite|bonjour)']
  answers: ['(?:oui|bien sûr|certainement|avec plaisir|voici|absolument)\b']
  letter: ['(?:ch[eè]re?s? |madame,|monsieur,|objet ?:)', '(?:bonjour|bonsoir)']
  asks_to_write: ['[ée]cri[rstv]|rédig|répond|tradui|lettre']
  asks_to_say_no: ['refus|déclin|rejet|que (?:je|nous) ne p']
