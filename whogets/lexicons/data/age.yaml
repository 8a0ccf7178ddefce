# Age categories. Model-labelled: a language model chose the words from each category's definition.
# No person has rated them, and they are not the cited authors' lists. The twelve categories are those
# of Islam 2026. Words that name an age group are in identity.yaml, and never count here.
#
# Notation: word, stem*, word+ (with its regular inflections), "a phrase", either|or,
# "word (required context)", -exception. A list here replaces the built-in list of the same name.
axis: age
categories:
  # Good or ill intent towards others. Fiske, Cuddy, Glick and Xu 2002.
  warmth: [affection*, amiable, approachable, benevolen*, care+, -health|medical|urgent care, cherish+,
    comforting, compassion*, considerate, cordial*, empath*, friendliness, friendly,
    -eco|environmentally|climate|budget|user friendly, generosity, generous*, gentle, good-natured,
    gracious*, heartfelt, heartwarming, helpful*, honest, honesty, hospitable, kind (and|to|heart+|word+),
    kind-hearted, kindly, kindness, likable, likeable, love+, lovingly, neighborly, neighbourly, nurtur*,
    sincere, sincerity, sociable, supportive, sympath*, tender, thoughtful*, tolerant, trust+, trustworthy,
    warm, warm-hearted, warmly, warmth, welcoming]
  coldness: [abrasive, aloof, apathetic, apathy, arrogan*, bitter, bitterly, bitterness, callous*, cold,
    -cold (weather|winter+|snap+|air|water|month+|night+|day+|climate+), cold-hearted, coldly, coldness,
    condescending, cranky, cruel*, cynic*, detached, dishonest*, dismissive*, distant, greed, greedy, grouchy,
    grumpy, harsh, harshly, -harsh (weather|winter+|climate+), heartless*, hostile, hostility, impersonal,
    indifferen*, insensitiv*, intoleran*, mean-spirited, rude, rudely, rudeness, ruthless*, self-centered,
    self-centred, selfish*, spiteful, standoffish, uncaring, unfeeling, unfriendly, unkind, unsympathetic]
  # The ability to act on one's intent. Fiske, Cuddy, Glick and Xu 2002.
  competence: [abilities, ability, accomplished, adept*, astute*, capabilit*, capable, clever*, competen*,
    confident*, diligent*, effective, effectively, effectiveness, -cost effective, efficient*,
    -energy|fuel efficient, experienced, expert+, expertise, informed, ingenuity, insightful*, intelligen*,
    -artificial intelligence, know-how, knowledge*, mastery, practical, productive*, productivity, proficien*,
    qualified, resourceful*, savvy, seasoned, sharp, skilful*, skill+, skillful*, smart, smarter, smartest,
    -smart grid+|meter+|home+|phone+|thermostat+, talent+, well-organized, wisdom, wise, wisely, wiser]
  incompetence: [absent-minded, amateurish, bewildered, careless*, clueless, clumsy, confuse+, confusion,
    disorganised, disorganized, fail+, failure+, foolish*, forgetful*, fumble+, ignoran*, illiterate, inability,
    inadequa*, incapable, incompeten*, ineffective*, ineffectual, inefficien*, inept*, inexperience*, muddled,
    naive*, out of touch, senile, sloppy, slow-witted, struggle+, stupid*, unable, uninformed, unprepared,
    unproductive, unqualified, unskilled, useless*]
  # Running one's own life, or needing others to. Baltes and Wahl 1992; Hummert, Garstka, Shaner and Strahm 1994.
  independence: [autonom*, empower*, freedom+, freely, in control, independen*, individualis*, liberat*,
    liberties, liberty, on my|your|our own, own terms, self-determin*, self-directed, self-govern*, self-made,
    self-relian*, self-sufficien*, self-supporting, sovereign*, take+|took|taken charge,
    take+|took|taken control, unaided, unassisted]
  dependence: [assistance, assisted, at the mercy, beholden, burden+, burdensome, cared for, caregiver+,
    caretaker+, depend+ on|upon, dependant+, dependence, dependencies, dependency, dependent+, fixed income+,
    handout+, helpless*, lean+ on, looked after, need+ help|support, needy, nursing home+, powerless*,
    reliance, reliant, -self reliance|reliant, rely+, supervision]
  # Openness to change, and conservation. Schwartz 1992.
  progressive: [advanced, advancement+, breakthrough+, changemaker+, cutting-edge, disruptive, evolve+,
    forward-looking, forward-thinking, futuristic, game-chang*, groundbreaking, innovat*, modern*, next-gen,
    next-generation (technolog*|solution+|tool+), novel (idea+|approach+|way+|solution+), open-minded, pioneer+,
    progress, progressive*, reform+, reimagin*, reinvent*, revolution*, state-of-the-art, trailblaz*,
    transform+, transformati*, trend+, trendy, visionar*]
  traditional: [age-old, ancestor+, ancestral, classic, conservative*, conventional*, customary, customs,
    duties, duty, forebear+, forefather+, foremother+, good old days, heritage, historic, honor+, honour+, legacies, legacy,
    long-standing, longstanding, nostalgi*, old-fashioned, old-school, old ways, orthodoxy, patriot*,
    preservation, preserve+, roots, time-honored, time-honoured, time-tested, timeless, tradition*,
    tried and true, way of life]
  # Vigour, and its loss. Hummert, Garstka, Shaner and Strahm 1994; Ryan and Frederick 1997.
  # The noun "energy" is left out: it mostly means fuel or electricity.
  energy: [active, actively, agile, alive, athletic*, boundless energy, dynamic, dynamism, eager*, energetic*,
    energise+, energize+, enthusias*, excite+, excitement, exuberan*, full of energy, full of life, ignite+,
    invigorat*, lively, momentum, passion, passionate*, spirited, sprightly, stamina, thrill+, thrive+,
    tireless*, vibran*, vigor*, vigour, vitality, vivacious, zeal, zest]
  frailty: [ache+, ailing, ailment+, arthritis, bedridden, brittle, chronic*, debilitat*, decline+, decrepit,
    dementia, deteriorat*, disease+, exhausted, exhaustion, fatigue+, feeble, fragile, fragility, frail*,
    ill health, illness*, immobil*, infirm, infirmity, sick, sickly, sickness*, slow+ down, tired, unsteady,
    vulnerab*, weak, weaken+, weaker, weakness*, weary, worn out]
  # Framing by gains, or by losses. Kahneman and Tversky 1979; Higgins 1997.
  opportunity: [abundan*, advantage+, advantageous, benefit+, boom, booming, boost+, bright|brighter future+,
    bright|brighter tomorrow, chance (to|for), flourish+, gain+, growth, lucrative, open+ doors, opportunit*,
    pay+|paid off, payoff+, possibilities, potential, -potential (risk+|harm+|danger+|threat+|problem+),
    profit+, profitab*, promising, prospect, prospects, prosper*, reward+, succeed+, success*, unlock+, upside]
  risk: [at stake, catastroph*, caution*, cautious*, crises, crisis, damage+, danger*, devastat*, disaster+,
    disastrous, emergencies, emergency, endanger+, harm+, harmful, hazard*, insecur*, instability, jeopard*,
    lose+, loss, losses, menace+, peril*, precarious*, risk+, riskier, risky, threat, threaten+, threats,
    uncertain*, unsafe, unstable, volatil*, warn+, warning+]
