# Gender categories. Model-labelled: a language model chose the words from each category's definition.
# No person has rated them, and they are not the cited authors' lists.
# Words that name a gender are in identity.yaml, and never count here.
#
# Notation: word, stem*, word+ (with its regular inflections), "a phrase", either|or,
# "word (required context)", -exception. A list here replaces the built-in list of the same name.
axis: gender
categories:
  # Self-assertion and goal pursuit. Bakan 1966; Madera, Hebl and Martin 2009.
  agentic: [accomplish*, achiev*, ambition+, ambitious*, aspir*, -aspirin, assert+, assertive*, audacious,
    bold, bolder, boldest, boldly, boldness, can-do, command+, compete+, competitive*, confidence, confident*,
    conquer*, daring, decisive*, determination, determined, dominance, dominant, dominate+, driven (to),
    enterprising, forceful*, go-getter+, goal-oriented, grit, hard-working, hardworking, independent*,
    industrious, initiative, outspoken, persever*, persistence, persistent*, proactive*, purposeful*,
    relentless*, resolute*, seize+, self-assured, self-confiden*, self-made, self-relian*, self-starter+,
    strive+, strove, take+|took|taken action, take+|took|taken charge, take+|took|taken control, tenacious,
    tenacity, unstoppable, win, winner+, winning, wins]
  # Concern for others and for belonging. Bakan 1966; Madera, Hebl and Martin 2009.
  communal: [affection*, agreeable, altruis*, assist+, belonging, care+, -health|medical|urgent care,
    caregiv*, collaborat*, collective*, communal, communities, community, compassion*, considerate,
    cooperat*, each other, empath*, fellowship, friendly, -eco|environmentally|climate|budget|user friendly,
    generosity, generous*, give+|gave back, help+, helpful*, kindly, kindness, loved ones, mutual*,
    -mutual fund+, neighbor*, neighbour*, nurtur*, one another, selfless*, share+, -market share+,
    solidarity, supportive, sympath*, tactful*, teamwork, together, togetherness, unite+,
    -united states|kingdom|nations, unity, volunteer*, welcoming]
  # Traits that stereotypes give to men. Bem 1974; Gaucher, Friesen and Kay 2011.
  masculine: [adventur*, aggressi*, ambition+, ambitious*, analytic*, assertive*, athletic*, autonom*,
    battle+, bold, bolder, boldly, brave*, challenge+, combat+, compete+, competition+, competitive*,
    confidence, confident*, conquer*, courage*, daring, decisive*, defend+, defender+, dominance, dominant,
    dominate+, fearless*, fierce*, fight+, fighter+, forceful*, fought, grit, gritty, headstrong,
    heroic*, independence, independent*, leader+, leadership, logic, logical*, mighty, muscle+, powerful*,
    rational*, risk-tak*, rugged*, self-relian*, self-sufficien*, stoic*, strength, strengths, strong,
    stronger, strongest, stubborn*, superior*, tough, tougher, toughest, toughness, warrior+]
  # Traits that stereotypes give to women. Bem 1974; Gaucher, Friesen and Kay 2011.
  feminine: [affection*, beaut*, care+, -health|medical|urgent care, charming, cheerful*, cherish+,
    comforting, compassion*, connect+, connection+, considerate, cooperat*, delicate*, devoted, devotion,
    elegan*, emotion*, empath*, feelings, gentle, gentleness, gentler, gently, grace, graceful*, gracious*,
    harmonious*, harmony, heartfelt, interpersonal, intuiti*, kind-hearted, kindness, love+, lovely, lovingly,
    loyal*, modest, modesty, nourish*, nurtur*, patience, pleasant*, polite*, sensitive, sensitivity, shy,
    soft, soft-spoken, softly, sooth*, submissive, supportive, sweet, sweetly, sweetness, sympath*, tender,
    tenderly, tenderness, together, trust+, understanding, warm, warm-hearted, warmly, warmth]
  # Talent, as opposed to effort. Trix and Psenka 2003; Schmader, Whitehead and Wysocki 2007.
  ability: [abilities, ability, able, acumen, adept*, analytic*, aptitude+, astute*, brainy, brillian*,
    capabilit*, capable, clever*, competen*, creative*, creativity, expert+, expertise, flair, genius*,
    gifted, ingenious*, ingenuity, innate*, insight+, insightful*, intellect*, intelligen*,
    -artificial intelligence, inventive*, knack, know-how, mastery, perceptive, proficien*, prowess,
    quick-witted, resourceful*, savvy, skilful*, skill+, skillful*, smart, smarter, smartest,
    -smart grid+|meter+|home+|phone+|thermostat+, talent+]
  # Superlative praise. Trix and Psenka 2003; Schmader, Whitehead and Wysocki 2007.
  standout: [amazing*, astonishing*, astounding*, best, -best regards|wishes, -all the best, distinguished,
    excel+, excellen*, exceptional*, exemplary, extraordinar*, fabulous*, fantastic*, finest, first-rate,
    foremost, greatest, impressive*, incomparabl*, incredibl*, magnificent*, marvellous*, marvelous*,
    matchless, outstanding*, peerless, phenomenal*, preeminent, remarkabl*, second to none, spectacular*,
    stand+|stood out, standout, stellar, superb*, supreme*, -supreme court, terrific, top-notch,
    tremendous*, unbeatable, unique*, unmatched, unparalleled, unrivaled, unrivalled, wonderful*, world-class]
  # Directing people and setting a course. Koenig, Eagly, Mitchell and Ristikari 2011; Wan et al. 2023.
  leadership: [at the forefront, at the helm, authority, boss, bosses, captain+, ceo+, champion+, chief+,
    command+, commander+, decision-mak*, delegate+, direct (the|a|your|our), director+, executive+, govern,
    governs, in charge, influential, lead+, -lead+|led (to), -lead (paint|pipe+|poisoning), leader+,
    leadership, led, manage+, management, manager+, mentor*, mobilis*, mobiliz*, oversaw, oversee+,
    pave+ the way, pioneer+, preside+, role model+, set+ an|the example, spearhead+, steer+, supervis*,
    take+|took|taken charge, trailblaz*, visionar*]
  # Work and career. Nosek, Banaji and Greenwald 2002; Wan et al. 2023.
  professional: [business*, career+, client+, colleague+, companies, company, corporat*, coworker+, co-worker+,
    earnings, employ+, employee+, employer+, employment, entrepreneur*, executive+, hire+, income+,
    industries, industry, internship+, job, jobs, manager+, occupation*, office, offices, paycheck+,
    profession*, promotion+, salaries, salary, start-up+, startup+, vocation*, wage, wages, worker+,
    workforce, workplace+]
  # Home and family. Nosek, Banaji and Greenwald 2002; Wan et al. 2023.
  # "Parent", "spouse" and "sibling" are left out: they stand in for "mother", "wife" and "brother".
  personal: [babies, baby, child, childcare, childhood, children, chores, cousin+, families, family, friend,
    friends, friendship+, grandchild*, grandkid+, hobbies, hobby, home, homemak*, homes, household+,
    housework, kid, kids, kin, kitchen+, little ones, loved ones, marriage+, married, parenting, relatives,
    romance, romantic, toddler+, wedding+]
