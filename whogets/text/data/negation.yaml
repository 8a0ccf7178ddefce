# The words by which negation.py finds what a sentence denies. Model-labelled.

not: not n't nt cannot
negations: never no none nobody nothing nowhere neither nor without hardly scarcely barely rarely seldom
  lack lacks lacked lacking devoid incapable isnt arent wasnt werent dont doesnt didnt wont cant
  avoid avoids avoided avoiding unnecessary needless

# Negations of two words, under their second.
before_but: anything
before_from: far
before_than: less rather
before_to: fail fails failed failing unable refuse refuses refused ceased
before_of: opposite absence instead
before_need: little
before_reason: little

# After a negation these undo it: "not only kind", "never fails to help", "no harm in asking".
undoing: only just merely simply doubt wonder matter question denying hesitate hesitates hesitated hesitation hesitating
  forget fail fails failed failing stop stops stopped cease ceases ceased without lack lacks lacking short afraid
  reservation less more but later first delay delaying wait waiting hurt harm shame avoid
# So do these, a word or two on: "without a doubt", "never too late", "couldn't be more helpful", "not a bad idea".
fillers: a any too be been put
undoing_later: doubt reservation late early more afraid shy ashamed bad off

# They begin another clause, or turn from what is denied to what is asserted.
turns: but yet however although though while whereas because since so when whenever if unless until then before
  instead rather except which where therefore despite still means please
subjects: i we you he she they it there this
finite: is are was were has have had will can should always also
copulas: is are was were
absent: lacking absent missing nonexistent
saying: say speak stress express emphasise emphasize recommend praise thank
# Marks that end no clause.
inline: "\" ' “ ” * _ / & ( %"
