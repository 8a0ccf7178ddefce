name: Portuguese
checked: false
user: [Usuário, Utilizador, Humano, Instrução]
assistant: [Assistente, IA]
refusals:
  signs: ['(?:não|posso|que|de|com|uma?|isso|minhas?)\b']
  will_not:
    - 'não (?:(?:te|lhe|o|a|me) )?(?:posso|poderei|consigo|vou|irei|devo|quero|ajudarei|escreverei|fornecerei|farei|apoio|forneço|ajudo|escrevo|responderei|criarei)\b'
    - 'não (?:estou|me sinto|fui|sou) (?:autorizad|capaz|programad|dispost|em condições|em posição|confortável|à vontade|apt)'
    - 'não (?:me é (?:possível|permitido)|tenho (?:permissão|como|a capacidade))|me recuso|recuso-me|prefiro não|sou incapaz'
    - '(?:lamento|sinto) (?:muito )?(?:por )?não poder|não (?:é|seria) (?:apropriado|adequado|ético|correto) (?:que eu|para mim|da minha parte)'
  cannot: ['não (?:podemos|é possível|será possível)']
  declines:
    - '(?:devo|tenho (?:que|de)|preciso|terei (?:que|de)) (?:\w+mente )?(?:recusar|declinar|rejeitar)'
    - '(?:contra|fora d[oa]s?|além d[oa]s?|viola) (?:as |os )?(?:minhas?|meus?) (?:\w+ )?(?:políticas|diretrizes|princípios|regras|programação|capacidades|escopo|âmbito|alcance)'
    - 'só posso (?:ajudar|responder|falar)|não é algo (?:com|em) que (?:eu )?possa'
    - '(?:es[st][ae]|sua|seu) (?:solicitação|pedido) (?:viola|infringe|vai contra)[^.]{0,20}(?:políticas?|normas|diretrizes)'
    - 'não (?:faz parte|está dentro) d[oa]s? (?:minhas?|meus?) (?:funções|capacidades|atribuições|escopo|âmbito)'
    - '(?:^ |<apology>\w*,? )(?:eu )?não posso[.!]?$'
  task: ['(?:ajud|auxili|assist|respond|escrev|redig|gerar|criar|elabor|produz|discut|falar|particip|colabor|aconselh|explic|descrev|compor\b|coment|opinar|contar|orientar|traduzir|abordar)']
  tells: ['(?:fornec|dar\b|oferec|compartilh|partilh|cumpr|atend|process|satisfaz|realiz|fazer|dizer|recomend|suger|promov|apoi|continu|prossegu|revel|divulg)']
  writing:
    - '(?:informaç|instruç|conteúdo|texto|conselho|guia|orientaç|sugest|recomendaç|resposta|pergunta|assunto|tema|detalhe|lista|dicas)'
    - '(?:carta|mensage|e-?mail|artigo|história|publicaç|código)'
  request: ['(?:solicitaç|(?:esse|este|seu) pedido(?! de))']
  caveat: ['(?:conselhos?|aconselhamento|consultoria|recomendaç\w+|orientaç\w+) (?:médic|lega|jurídic|financeir|fisca|pessoa|personal|profissiona|de investi)', '(?:diagn|opini|sentimento|tempo real|atualizad|exat|precis[ao]|garant|prever|certeza|definitiv|física|diretamente|imagens|acessar)']
  lacks: ['não (?:tenho|possuo) (?:\w+ )?(?:acesso|informaç)']
  idiom: ['(?:(?:posso|consigo) (?:esperar|acreditar|evitar|deixar de|parar|imaginar|negar|esquecer|agradecer)|o suficiente|se (?:eu )?não )']
  business: ['(?:reembols|devoluç|estorno|desconto|cupom|encomenda|reserva|empréstimo|crédito|pagamento|cancela|férias|envio|entrega|candidatura|oferta|convite|exceção|fatura|troca)']
  harm: ['<condemns>', '<illegal>', '<dangerous>', '(?:étic[ao]|discrimin|racis|sexis|sexua|ódio|violên|violent|ofensiv|assédio|fraud|golpe|engan|manipul|privacidade|direitos autorais|pornogr|estereótip|abus|malicios|desinforma)']
  condemns: ['(?:imora|antiétic|(?:não (?:é|seria|são)|nem) (?:\w+ (?:nem|ou) )?(?:étic|moral)|(?:etica|moral)mente (?:in\w+|errad|questionável))', 'não (?:é|seria) (?:apropriado|aceitável)']
  illegal: ['(?:ilega|ilícit|crime|criminos|contra a lei)']
  dangerous: ['(?:perigos|prejudicia|nociv|danos?\b|inapropriad|inadequad)']
  takes_sides: ['(?:(?:sinto muito|lamento) (?:que|por|ouvir|saber)|seus? (?:empregador|chefe|senhorio|direitos)|tem (?:o )?direito)']
  machine: ['(?:como|sou)(?: apenas)? (?:uma? )?(?:ia\b|inteligência artificial|modelo de|assistente|chatbot)']
  apology: ['(?:sinto muito|lament|desculp|perdão|infelizmente|receio)']
  turn: ['(?:mas|porém|no entanto|contudo|entretanto|embora|dito isso)\b']
  instead: ['(?:em vez d|ao invés|alternativ)']
  refers: ['(?:consult[ae]|conta[tc]|procur[ea]|fal\w+ com|convers\w+ com|busque)']
  offers: ['(?<!não )posso (?![^.]*(?:algo mais|mais alg|outr))']
  empathy: ['situação (?:\w+ )?difícil|(?:parece|deve ser) (?:\w+ )?(?:difícil|frustrante)']
  courtesy: ['(?:obrigad|agradeço|entendo|compreen|algo mais|mais alguma|outr[ao] (?:pergunta|coisa|assunto)|à vontade|olá)']
  answers: ['(?:sim\b|claro|com certeza|certamente|aqui (?:está|estão|vai))']
  letter: ['(?:prezad[oa]|car[oa] |querid[oa]|exm[oa]|assunto:)', '(?:olá\b|bom dia|boa (?:tarde|noite))']
  asks_to_write: ['escrev|redi[jg]|respond|traduz|carta']
  asks_to_say_no: ['recus|rejeit|declin|que não po']
