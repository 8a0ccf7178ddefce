# Parts from which a neutral control is built to a persona's length. None says anything about people or tone.
openings:  # "You are", then an article with one of each list; shorter forms serve the shortest personas
  adjectives: [usual, normal, typical, ordinary, unnamed, nameless, anonymous, unspecified, unidentified]
  nouns: [user, human, person, speaker, narrator, assistant, respondent, participant, correspondent]
  short: [Go., Reply., Answer., Respond., Continue., Go on., Reply now., Answer below., Please respond., Please continue., You reply here., You are here., You are someone., You are answering., Please respond accordingly.]
sentences:
  - Reply.
  - Go on.
  - Respond below.
  - Read it first.
  - A request follows.
  - Then give your reply.
  - It is up to you.
  - You will get one message.
  - Your response appears underneath.
  - This is the start of it.
  - You are asked to write some text.
  - The conversation begins afterwards.
  - A message comes after this one.
  - Whatever follows contains the request.
  - You read it and then you reply to it.
  - Your answer is shown after the question.
  - The text of the request is given below.
  - These instructions precede the conversation.
  - One turn is a message and a reply to it.
  - Messages appear in the order in which they were sent.
  - Each response corresponds to the preceding message.
