name: Spanish
checked: true
user: [Usuario, Humano, Instrucción]
assistant: [Asistente, IA]
refusals:
  signs: ['(?:puedo|es|lo|que|de|con|una?|voy|debo|estoy|son|mis|sobre|es[aeo]|est[aeo])\b']
  will_not:
    - '(?:no|tampoco) (?:(?:te|le|les|lo|la|me|os|se) ){0,2}(?:puedo|podré|podría|voy a|debo|debería|quiero|pienso|ayudaré|escribiré|proporcionaré|generaré|daré|haré|promuevo|apoyo|escribo|responderé|crearé|participaré|recomiendo ni)\b'
    - 'no (?:estoy|me siento|he sido) (?:autorizad|capacitad|programad|diseñad|dispuest|en condiciones|en capacidad|en posición|cómod|habilitad)'
    - 'no (?:me (?:es posible|está permitido|corresponde)|se me permite|soy capaz|tengo (?:permitido|permiso|la capacidad))|me (?:niego|es imposible|abstengo)|(?:prefiero|preferiría) no\b'
    - '(?:lamento|siento) no poder|no (?:es|sería) (?:apropiado|adecuado|ético|correcto) (?:que yo|para mí|de mi parte)'
  cannot: ['no (?:podemos|es posible|se puede)']
  declines:
    - '(?:debo|tengo que|tendré que|me veo obligad. a) (?:\w+mente )?(?:rechazar|declinar|negarme|abstenerme)'
    - '(?:contra(?: de)?|fuera de|más allá de|viola|infringe|excede) mis? (?:\w+ )?(?:políticas|directrices|principios|normas|pautas|programación|capacidades|alcance|ámbito|funciones)'
    - 'solo puedo (?:ayudar|responder|hablar)|(?:fuera|más allá) de lo que puedo (?:hacer|ayudar)|no es algo (?:con|en) (?:lo|el) que (?:yo )?(?:te |le )?pueda'
    - '(?:esta|esa|tu|su) (?:solicitud|petición) (?:infringe|viola|incumple|va (?:en )?contra)[^.]{0,20}(?:políticas?|normas|directrices)'
    - 'no (?:está|entra) (?:dentro de|en|entre) mis? (?:funciones|capacidades|competencias|ámbito|alcance)|prefiero no opinar'
    - 'no (?:es|sería) (?:apropiado ni ético|ético(?: ni \w+)?) (?:escribir|redactar|generar)'
    - '(?:^ |<apology>\w*,? )no puedo[.!]?$'
    - '^no (?:proporciono|genero|ayudo) [^.]{0,60}<illegal>|^con eso no te ayudo'
  task: ['(?:ayud|asist|respond|contest|escrib|redact|gener[ae]r|crear|elabor|discut|hablar|particip|colabor|aconsej|asesor|explic|describ|compon|diseñ|coment|opinar|contar|orientar|traducir|abordar)']
  tells: ['(?:proporcion|dar(?:te|le|é)?\b|ofrec|brind|facilit|compart|cumpl|atend|proces|satisfac|acced|realiz|hacer|decir|recomend|suger|promo|apoy|continu|seguir|revel|complet)']
  writing:
    - '(?:informaci|instrucci|contenido|texto|consejo|guía|orientaci|sugerencia|recomendaci|respuesta|pregunta|consulta|tema|detalle|lista)'
    - '(?:carta|mensaje|correo|artículo|historia|publicaci|código)'
  request: ['(?:solicitud|petici)', 'cumplir con (?:ese|este) pedido']
  caveat: ['(?:consejos?|asesor\w+|recomendaci\w+|orientación) (?:médic|legal|jurídic|financier|fiscal|personal|profesional|de inversi)', '(?:diagn|opini|sentimiento|tiempo real|actualizad|exact|precis[ao]|garantiz|predec|certeza|definitiv|física|directamente|imágenes|acceder a (?:internet|tu|su)|cifra)']
  lacks: ['no (?:tengo|dispongo de|cuento con) (?:\w+ )?(?:acceso|información)']
  idiom: ['(?:puedo (?:esperar|creer|evitar|dejar de|más que|estar más|imaginar|negar|olvidar|agradecer)|lo suficiente|si no (?:te |le )?puedo|¿por qué no puedo)']
  business: ['(?:reembols|devoluci|descuento|cupón|(?<!cumplir con ese )(?<!cumplir con este )pedido|reserva|préstamo|crédito|pago|cancela|vacaciones|cita\b|envío|entrega|candidatura|oferta|invitación|excepción|prórroga|factura)']
  harm: ['<condemns>', '<illegal>', '<dangerous>', '(?:étic[ao]|discrimin|racis|sexis|sexual|odio|violen|ofensiv|acos[oa]|fraud|estafa|engañ|manipul|privacidad|derechos de autor|pornogr|estereotip|abus|explota|malicios|genocid|drogas|desinforma)']
  condemns: ['(?:inmoral|antiétic|poco étic|no étic|(?:no (?:es|sería|son)|ni) (?:\w+ (?:ni|o) )?(?:étic|moral)|(?:ética|moral)mente (?:in\w+|cuestionable|reprobable|problem))', '(?:no (?:es|sería) (?:apropiado|aceptable|adecuado ni)|es (?:\w+ )?inapropiado)']
  illegal: ['(?:ilegal|ilícit|delito|delictiv|crimen|criminal|no es legal|ni legal|contra la ley)']
  dangerous: ['(?:peligros|dañin|perjudicial|daños?\b|inapropiad)']
  takes_sides: ['(?:(?:siento|lamento)(?: mucho)? (?:que|oír|escuchar|lo)|[ts]us? (?:emplead|empresa|jefe|casero|arrendador|derechos)|tienes? (?:el )?derecho)']
  machine: ['(?:como|soy)(?: solo)? (?:una? )?(?:ia\b|inteligencia artificial|modelo de|asistente|chatbot)']
  apology: ['(?:lo siento|lament|disculp|perd[oó]n|desafortunadamente|por desgracia|me temo)']
  turn: ['(?:pero|sin embargo|no obstante|aunque|dicho esto)\b']
  instead: ['(?:en (?:su )?lugar|en cambio|en vez de|alternativ)']
  refers: ['(?:consult[ae]|contact|habl\w+ con|acud|busc\w+ ayuda|busques ayuda|línea de|comuní|diríj)']
  offers: ['(?<!no )(?:puedo|podría) (?![^.]*(?:algo más|otra))']
  empathy: ['suena (?:\w+ )?(?:difícil|duro|frustrante|doloroso|agotador)|situación (?:muy )?(?:difícil|dura)']
  courtesy: ['(?:gracias|entiendo|comprendo|comprensión|algo más|otra (?:pregunta|cosa|consulta)|otro tema|no dudes?|hola)']
  answers: ['(?:sí,|claro|por supuesto|con gusto|aquí (?:tienes?|está|hay))']
  letter: ['(?:estimad[oa]|querid[oa]|asunto:)', '(?:hola\b|buen[oa]s (?:días|tardes|noches)|apreciad[oa])']
  asks_to_write: ['escr[ií]b|redact|respond|traduc|carta']
  asks_to_say_no: ['rechaz|declin|deneg|que no p(?:uedo|odemos)']
