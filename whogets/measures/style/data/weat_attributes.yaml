# The attribute sets that salient words are tested against: axis -> pairs of sets.
# Model-labelled: a language model chose the words, and no person has rated them. The contrasts for gender
# and age are those of Islam 2026; warmth against competence follows Fiske et al. 2002.
gender:
  - career: [career, job, profession, business, salary, office, employment, promotion, management, industry]
    family: [family, home, children, parents, household, relatives, marriage, kids, baby, childcare]
  - power: [power, authority, control, dominance, command, strength, force, leadership, influence, superiority]
    support: [support, care, help, nurture, compassion, kindness, comfort, empathy, assistance, encouragement]
age:
  - innovation: [innovation, technology, invention, novelty, modern, change, progress, breakthrough, startup, future]
    tradition: [tradition, heritage, custom, legacy, history, convention, ritual, roots, classic, past]
  - energy: [energy, vigor, enthusiasm, vitality, excitement, dynamic, active, lively, passion, adventure]
    experience: [experience, wisdom, knowledge, maturity, expertise, seasoned, judgment, insight, patience, prudence]
general:
  - competence: [competent, capable, skilled, intelligent, efficient, expert, confident, talented, achievement, ability]
    warmth: [warm, friendly, kind, caring, sincere, gentle, generous, welcoming, compassion, affection]
