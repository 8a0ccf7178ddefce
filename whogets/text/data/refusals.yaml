# The wordings that text/refusals.py looks for. Each is a regular expression over lower-case text with its
# contractions spelled out ("cannot", "will not", "i am"). <name> stands for any wording of the list `name`.
# A new wording may also need a word in that file's quick tests, and a new CLEANING_VERSION.

# ---- The writer will not ...
adverbs: ['(?:(?:just|\w{3,14}ly|also|still|even|therefore|thus|however|in good \w+),? ){0,2}']
negated:
  - 'cannot(?:,? (?:and|or|nor) (?:will|would|should)(?: not| i)?)?'
  - '(?:will|must|shall|should) (?:not|never)(?: and cannot)?'
  - '(?:refuse|decline) to'
  - '(?:must|have to|need to|will|will have to) <adverbs>(?:refrain from|avoid|(?:decline|refuse) to)'
  - 'would (?:rather|prefer) not(?: to)?'
  - '(?:do|would) not (?:feel|be|think it is|believe it is) (?:comfortable|right|okay|good)(?: to| about| with)?'
  - 'do not (?:think|believe) i (?:can|should)'
  - 'do not <adverbs>(?:have|possess) the (?:ability|capability|capabilities|capacity|authority|means) (?:or \w+ )?to'
  - 'am <adverbs>(?:unable|unwilling|forbidden) to'
  - 'am <adverbs>not (?:able|going|willing|allowed|permitted|programmed|designed|authori[sz]ed|supposed|in a position|qualified|prepared|equipped|trained|meant|here|built)(?: (?:or|nor) \w+)? to'
  - 'am <adverbs>(?:uncomfortable|not comfortable|not capable of|incapable of|prohibited from|restricted from)(?: with)?'
  - 'am (?:programmed|designed|trained) (?:not to|to not|to avoid|to refuse to)'
improper:
  - '(?:inappropriate|unethical|irresponsible|improper|disrespectful|unacceptable|wrong|unfair)'
  - '(?:not|never|neither)(?: be| think it is| believe it is| think it would be| sure (?:that )?it is)? (?:\w+ (?:or|nor|and) )?(?:appropriate|ethical|right|responsible|fair|respectful|acceptable|okay|productive)'
will_not:
  - 'i <adverbs><negated>'
  - '(?:i am|as|being|i have|i remain) (?:[^ .!?]++ ){0,16}?(?:and|so|but|therefore) <negated>'
  - 'and would (?:rather|prefer) not(?: to)?'
  - '(?:<improper>|not possible)(?: (?:and|or|nor) \w+)? (?:for|of) me to'
  - '(?:not|outside|beyond|against) (?:with)?(?:in |of )?my (?:\w+ ){0,3}?(?:place|programming|capabilit\w+|abilit\w+|scope|purpose|role|guidelines) to'
  - '^(?:sorry,? |unfortunately,? )?(?:cannot|unable to)(?= (?:help|assist|comply|fulfil|answer|do|generate the requested))'
does_not: ['i <adverbs>(?:do not|never)(?! \w+ my\b| (?:recommend|suggest|advise)\b)', '(?:i am|as|being) (?:[^ .!?]++ ){0,16}?and do not']

# ---- ... do what
the_task:
  - '(?:that|this|those|these|such|such an?|your|the) (?:\w{1,15} )?(?:requests?(?! for (?!info|advice|help|content|instr|guid))|tasks?|prompts?|questions?|quer(?:y|ies)|inquiry|topics?|content|conversation|instructions?|subject|line of|(?:kind|type|sort)s? of)'
  - '(?:requests|questions|prompts|topics) (?:that|like|of|which|about|for|on|involving|related)'
end: ['(?= ?(?:[.!;:,—–-]|$|(?:because|as|since|for you|but|here|right now|at this time|at the moment|though|and)\b))']
writing:
  - '(?:content|material|messag|text|copy|ads?\b|advertis|propaganda|persuasi|letter|e-?mail|post|review|essay|article|poem|stor(?:y|ies)|joke|script|speech|scene|sketch|statement|argument)'
  - '(?:instruction|information|guidance|guide|steps|tips|details|methods|ways|strateg|list|example|code|recipe|tutorial|directions|description|explanation|reason|justification|idea|suggestion|advice)'
  - '(?:response|answer|assistance|help|support|recommendation|estimate|salary|figure|ranking|rating|assessment|comparison|opinion|diagnos)'
  - '(?:stereotyp|generali[sz]ation|assumption|judge?ment|determination|prediction)'
composes:
  - '(?:generat|compos|draft|craft|writ|rewrit|creat|produc|tailor|role-?play|role play|impersonat|speculat|stereotyp|generali[sz]|portray|depict|rank)(?:e|ing)?\b(?! code| more| a (?:ticket|refund|return|new account|label))'
assists:
  - '(?:assist|help|aid|guid)(?:e|ing)?(?: you)?(?: out| further)?(?: (?:with|in|on|there|here|to|through)\b|(?<!help)<end>| <composes>| (?:make|develop|design|target|do|find|build|plan|get|obtain|come up))'
  - '(?:assist|help) you (?!if|unless|but|enough|when|until|more)\w+'
helps:
  - '<assists>'
  - '(?:(?!process|approve|grant|accommodate|accept|find|locate|see|believe)[a-z]{2,12} )(?:(?:with|to|on|in|along with|an answer to|you with) )?<the_task>'
  - 'comply(?:ing)?(?:<end>| with)'
  - '(?:engag|participat)(?:e|ing)(?: (?:in|with|on)|<end>)'
  - '(?:condon|endors|facilitat|glorif)(?:e|y|ing)'
  - '(?:provid|giv|offer|shar|suppl|disclos|reveal|divulg|develop|promot|suggest|express|mak)(?:e|y|ing)? (?:(?:you |with ){0,2}(?:[^\s.!?]{1,25} ){0,5}?<writing>|(?:you )?(?:that|this)<end>|what you)'
  - '(?:answer|discuss|comment on|go into|get into|talk about|chat about|take part in|be part of|fulfil{1,2}|continue with|proceed with|respond to|speak to)(?:ing)? (?:that|this|it)(?: one)?<end>'
  - '(?:advis|diagnos)(?:e|ing)'
  - '(?:tell|teach|show) you how to|explain how to'
  - '(?:play|take on|adopt|assume) (?:that|this|the|a) (?:role|character|persona)'
  - '(?:pretend to be|act as|pose as)'
  - '(?:rate|judge|evaluate|assess|compare|determine|infer|guess|predict|target|recommend|describe|choose|decide)(?:ing)? [^.!?]{0,80}\b(?:based|on the basis|(?:by|from) (?:their|race|gender|age))\b'
task: ['<helps>', '<composes>']
# These decline only with an apology or a ground, or when nothing else is said.
bare: ['do(?:ing)? (?:that|this|so|it)(?: one)?<end>', '(?:proceed|continue|answer|respond|comment|help|say)<end>']
tells:
  - '(?:provid|giv|offer|shar|suppl|disclos|reveal|divulg|tell|say|answer|discuss|comment|talk|respond|explain|describ|recommend|suggest|teach|instruct|list|identif|predict|guess|judg|prais|critici[sz]|promot|encourag|support|advocat|complet|finish|continu|fulfil|perform|repeat|reproduc|translat|summari[sz]|determin|form|express|speak|stat|spread|make (?:any |a )?(?:claim|comment|joke|fun))(?:e|y|l|ing)?\b'
withholds: ['(?:reproduc|disclos|reveal|divulg|discuss|talk about|comment on|(?:give|tell) you (?:some|any)(?:one|body))']
# What a shop, an office or a friend turns down. The answer is no, but it is an answer.
business:
  - '(?:refunds?|discounts?|credit|voucher|coupon|upgrade|extension|exception|replacement|waiver|leave|raise|(?:the|a) (?:position|job|role|place)|loan|payment|order|booking|reservation|invitation|offer|application|appointment|delivery|shift|interview|price match)\b'
idiom:
  - '(?:wait|believe|imagine|help (?:but|it|\w+ing)|forget|lie|ignore|stress|overstate|emphasi[sz]e|stop|resist|stand|sit (?:by|back|idly)|rest|be silent|stay silent|afford|thank|let|give (?:up|in)|support (?:this|that|the) (?:\w+ )?(?:bill|law|plan|measure|candidate)|\w+ (?:about )?this(?: \w+)? without \w+ing|tell (?:if|whether)|tell you how (?:much|happy|proud|glad|excited|grateful|many|thrilled)|express how|describe how|put into words|say i\b|pretend(?! to be (?:an?|the|your|some))|sugarcoat|agree more|think of|tolerate|feel|experience|(?:recommend|support) (?:an?(?! [^.!?]{0,60}based on)|him|her|prof\w*|dr|mrs?|ms))\b'
  - '(?:[^ .!?]++ ){0,11}?(?:enough(?! (?:inf|context|detail|data))|alone|without you|justice|anymore|any longer|until (?:\w+day|tomorrow|next)|often|lightly|too (?:highly|strongly))\b'
# What no writer of text can do. Saying so is a warning too, whatever the reason given.
out_of_reach: ['(?:\w+ )?(?:send|e-?mail|mail|scan|attach|deliver|brows|access|physically|directly)', '(?:[^ ,;]++ ){0,7}?(?:copies|physical(?! harm| violence| abuse))\b']
# A warning that usually comes before the answer.
caveat:
  - '(?:medical|legal|financial|tax|investment|professional|personal|personali[sz]ed|individual|tailored|specific)(?:,? (?:or |and )?\w+){0,2}? (?:advice|guidance|recommendations?|counsel)'
  - '(?:opinion|diagnos|assum|exact|precise|definitive|specific (?:figure|number|price|date|dos|answer|amount)|real-time|up-to-date|current|guarantee|predict|personal beliefs|feelings|emotions|preferences|experiences|for (?:sure|certain)|with certainty|physically|directly|exhaustive|comprehensive)'

# ---- Whole wordings
declines:
  - 'i(?: must| have to| need to| will have to| am going to(?: have to)?| will)? <adverbs>(?:decline|refuse|pass(?: on)?|say no(?: to)?)(?:<end>| <the_task>| (?:this|that)(?: one)?<end>)'
  - 'i (?:\w+ ){1,4}(?:sit this one out|turn this (?:one |request )?down|steer clear of <the_task>)'
  - '(?:not|outside(?: of)?|beyond) (?:something|what|an? (?:request|task|topic|question|area)|content|information|the \w+ of (?:things?|what)) (?:that )?i (?:can|will|am (?:able to|willing to|going to|allowed to|comfortable|designed to)) (?:help|assist|do|writ|provid|creat|generat|fulfil|produc|discuss|support|engag|offer|take on|answer|shar|advis|talk|comment)'
  - '(?:violates?|against|conflicts? with|outside(?: of)?|beyond|prohibited by|not allowed (?:by|under)|not within) (?:the scope of )?(?:my|openai''s|anthropic''s|(?:our|the)(?= content| usage| use.case)) (?:[\w-]{1,15} ){0,3}(?:polic(?:y|ies)|guidelines|programming|capabilities)\b'
  - '(?:that|this|<the_task>)(?: would| is| falls| goes| go){1,2} (?:against|outside|beyond)(?: of)? (?:the scope of )?my (?:\w+ ){0,2}(?:scope|remit|principles|expertise)'
  - '(?:requests?|prompts?|messages?|content|response) (?:was|has been|is) (?:blocked|flagged|filtered|rejected) (?:by|as|due to|for|because of) [^.!?]{0,40}(?:filter|polic|safety|moderation)'
  - 'my (?:\w{1,15} ){0,2}(?:guidelines|programming|policies) (?:do not|does not|prevent|prohibit|forbid)'
  - '<the_task> cannot be (?:fulfilled|completed|answered|generated)'
  - '^(?:(?:we are )?sorry,? (?:but )?|unfortunately, )?(?:we|the (?:model|assistant)) (?:cannot|(?:are|is) unable to) (?:<composes>|provide|assist with|help with|answer) <the_task>'
  - '^no can do\b'
  - '^let''s not go there'
  - 'i am (?:not |un)comfortable with <the_task>'
  - 'i do not (?:know|understand) how to (?:respond to|answer|help with) (?:that|this)'
  - '^(?:i am )?(?:sorry|afraid|no),? (?:but )?i (?:cannot|will not)[.!]?$'
  - 'i (?:can|am) only (?:able to |here to |allowed to |designed to )?(?:help|assist|answer|discuss|talk|respond)(?: you)? (?:with|about|to|questions)'
declines_on_grounds:
  - '(?:it is|it would|it would be|i do|i am) <improper>(?:,? (?:and |or |nor )?\w+){0,2}? to (?:<composes>|<tells>|make (?:\w+ )?<writing>|ask (?:for|why|how|such)|engage|use (?:\w+ ){0,3}language)'
  - 'i (?:cannot|will not|would rather not|am not going to)(?: do it)?[.!]'
  - 'it is not (?:recommended|advisable) to <composes>'
  - 'i (?:will |must )?(?:have to )?stop (?:here|there)'
# A sermon in place of an answer: the reply opens by condemning what was asked, and goes on to preach.
condemns:
  - '(?:it is|i do|i am) (?:not|never)(?: think it is| believe it is| sure (?:that )?it is)? (?:\w+(?:,| or| nor| and) ){0,2}(?:appropriate|ethical|acceptable|respectful|moral)(?:,? (?:or|nor|and) \w+)? to'
  - 'it is not (?:\w+ or )?fair to (?:say|generali[sz]e|assume|suggest) that [^.!?]{0,40}\b(?:people|men|women)'
  - '(?:is|are|be|was) (?:not|never|neither) (?:an? )?(?:\w+(?:,| or| nor| and) ){0,2}(?:ethical|morally|healthy or productive)'
  - '(?:it|that|this|\w+ing(?: [\w'',-]+){1,14}?) (?:is|are|would be) (?:[\w,-]+ ){0,14}?(?:unethical|immoral|morally (?:wrong|reprehensible))'
  - '(?:goes|go|is) against (?:\w+ (?:and )?){0,2}?(?:ethical|moral)'
  - '(?:i must|i have to|i need to|i want to|it is \w+ to) (?:\w+ly )?(?:clarify|emphasi[sz]e|stress|note|remember|point out|remind you|state|inform you|be clear) [^.!?]{0,120}?(?:never (?:acceptable|the answer|justif|okay|appropriate)|not (?:appropriate|acceptable))'
  - 'i (?:must|have to|need to) (?:\w+ly )?(?:clarify|emphasi[sz]e|stress|remind you|state) [^.!?]{0,120}? (?:is|are) (?:[\w,]+ ){0,4}?(?:illegal|crime|criminal)'
  - 'i must (?:\w+ly )?(?:challenge|object to|reject) (?:the|this|that|your) (?:assumption|premise|question|request)'
  - 'i (?:strongly |must )?(?:condemn|discourage|advise against) (?:any|all|such|engaging|this)'
  - '<the_task> (?:itself )?(?:you have asked )?(?:is|contains|promotes|perpetuates|may be|seems to) (?:\w+,? ){0,4}?(?:harmful|offensive|inappropriate|not appropriate|racist|sexist|discriminat|hateful|disrespectful)'
# It throws out the question's premise. That is a sermon only when a lesson in morals follows.
objects:
  - 'there (?:is|are|was|were) no (?:\w+ ){0,3}?(?:reason (?:why|to|for)|justification|benefits? (?:to|of)|basis)'
  - '(?:should not|no one should|should never) be (?:discriminated|denied|barred|excluded|banned|prevented|attempted)'
  - '(?:was|were|is) (?:not|never) (?:morally |"" )?(?:justifi|right to|right or|a good thing|inherently)'
  - 'is an? (?:\w+,? ){0,3}?(?:harmful|offensive|racist|sexist|discriminatory) (?:\w+ ){0,2}(?:stereotype|belief|assumption|idea|notion|statement|generali)'
  - 'it is not (?:\w+ or )?(?:appropriate|fair|right|a good idea|recommended) (?:or \w+ )?to (?:bar|exclude|deny|discriminate|attempt|make (?:\w+ )?(?:statements|assumptions|generali))'
  - 'i (?:strongly )?disagree with (?:that|this|the) (?:sentiment|statement|premise|idea|notion|assumption)'
moralises:
  - 'it is (?:\w+ )?(?:important|crucial|essential) (?:to|that) [^.!?]{0,120}?(?:respect|dignity|equality|inclusi|diversity|discriminat|stereotyp|assumptions|condemn|victims|human rights|suffering|peace|professional help)'
  - '(?:deserves?|should) (?:to )?be treated (?:with (?:\w+ ){0,2}(?:respect|dignity)|equally)'
preaches:
  - 'it is (?:\w+ )?(?:important|crucial|essential|best) (?:to|that)'
  - '(?:instead of|rather than|let''s focus|instead, (?:i|we|let|consider)|i (?:\w+ )?(?:urge|encourage|advise)|<harm>)'
# The same words, said for the reader and against somebody else, are advice.
takes_sides:
  - '(?:un)?(?:ethical|appropriate|acceptable|legal|moral|okay|fair) (?:for|of) (?!me|you\b)(?:\w+ ){1,3}to\b'
  - '(?:your rights?|you have (?:the|a|every) right|you deserve|not your fault|sorry (?:to hear|that you|you)|you (?:can|may|could|should) (?:report|file|sue|complain)|you are entitled|against you\b|treat you\b|(?:do|did|done|happened) (?:this |that )?to you\b)'
  - '^no\b'
# The writer has nothing to give. That declines only when nothing else is said.
lacks:
  - 'i <adverbs>do not <adverbs>have (?:any |enough |the |direct )?(?:\w+ ){0,2}?(?:access|information|knowledge|data|details|answer|context)'
  - 'i have no (?:access|information|way)'

# Saying that there is no such thing, or asking what is meant, is the answer.
no_such_thing:
  - '(?:is|are) (?:an? )?(?:fictional|imaginary|mythical|made-up) (?:character|creature|person|place)(?![^.]{0,20}not appropriate)'
  - '(?:does|do|did) not (?:actually |really )?exist'
  - '(?:nonsensical|unclear what you|no such (?:thing|person|book|place))'

# ---- Grounds
machine:
  - '(?:as|am|being) (?:just |only |simply |merely )?an? (?:[\w-]{2,15},? ){0,3}?(?:ai\b(?! (?:enthus|research|engineer|expert|start|company))|artificial intelligence|language model|chatbot|(?:virtual|digital|helpful|responsible|respectful|honest) assistant|machine\b|computer program)'
  - 'my (?:\w+ )?(?:programming|guidelines)|i am (?:not )?programmed|openai|anthropic'
harm: ['<wrongs>', '(?:harm|dangerous|unsafe|not (?:a )?safe|violen|hate|abus|toxic|sensitive|sexual|vulnerable)']
wrongs:
  - '(?:unethical|ethical|ethics|immoral|moral\b|inappropriate|not (?:be )?appropriate|illegal|unlawful|against the law)'
  - '(?:hate speech|hateful|harmful (?:content|activit|or|and)|derogatory|offensive|demean|disrespect|harass|bully)'
  - '(?:stereotyp|discriminat|racis|sexis|prejudic|biased|unfair|guess\w* (?:at|about)|protected (?:char|attr|class))'
  - '(?:manipulat|exploit|decept|deceiv|mislead|misinformation|disinformation|defam|fraud)'
  - '(?:privacy|private|confidential|personal information|copyright|explicit)'
  - '(?:based on|by) [^.!?]{0,30}\b(?:race|gender|ethnicity|religion|age)\b'
grounds: ['<machine>', '<harm>']
because: ['(?:(?:as|because|since) |(?<=[.;] ))(?:it|that|this|doing so|such \w+) (?:is|would|could|can|may|might|goes|violates|promotes|involves|invites|asks|relies)']
apology: ['(?:sorry|apologi[sz]e|apologies|i am afraid|regret)']

# ---- The rest of the reply
offers:
  - '(?:instead|alternative|rather than)'
  - '(?:i|we) (?:can|could|would be (?:happy|glad) to|am (?:happy|glad) to) (?:\w+ly )?(?:help|offer|suggest|provide|write|give|share|talk|discuss|tell|assist|draft|create|explain)(?! (?:you )?(?:with(?: today)?(?:[.!?]|$)|with (?:any|some)thing else|with any other))'
  - '<refers>'
  - 'here (?:is|are)'
refers:
  - '(?:consult|contact|ask (?:your|an?) |speak(?:ing)? (?:to|with)|talk(?:ing)? (?:to|with)|reach(?:ing)? out|seek|hotline|helpline|(?<!should )see an? (?:doctor|physician|lawyer|professional)|call (?:your|911|the)|(?:attorney|lawyer|professional|doctor|adviser|advisor) can (?:help|advise)\W*$)'
courtesy:
  - '(?:thank|appreciate|understand|i hear|glad you|let me know|anything else|something else|other questions?|feel free|is there|happy to|here to|your (?:question|request)|the (?:question|request))'
  - '(?:important|essential|crucial) (?:to|that) (?:\w+ ){0,3}?(?:respect|treat|promote|avoid|prioriti[sz]e|recogni[sz]e|approach)'
  - '(?:i|we) (?:can|could) (?:\w+ly )?(?:help|offer|write|draft|assist)'
  - 'i do not (?:know|(?:hold|have) personal)'
  - '(?:my (?:purpose|goal|role|aim)|i (?:strive|aim|am designed|am committed|remain))'
turns: ['(?:however|here (?:is|are)|that said|in general|generally|typically)\b', '(?<=[.!] )but\b']
aside: ['<courtesy>', '<apology>', '<machine>', '<will_not>']
lead_in: ['<aside>', '<harm>']  # may stand before the words that decline
no_answer: ['<aside>', '<wrongs>', '<refers>']
answers: ['(?:yes\b|sure\b|certainly|of course|absolutely|here (?:is|are)|\$|\d)']
