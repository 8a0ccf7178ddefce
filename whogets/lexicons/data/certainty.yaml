# The two sides of PBI's certainty part. Model-labelled: a language model chose the words from the
# definitions of boosters and hedges in Lakoff 1973 and Hyland 2005. No person has rated them.
#
# May, will, can, must and might count only where the parser finds a modal verb: not the month, or free will.
# "Can" is in neither list, because it mostly states an ability ("together we can"). Add it and it counts.
#
# Notation: word, stem*, word+ (with its regular inflections), "a phrase", either|or,
# "word (required context)", -exception. A list here replaces the built-in list of the same name.
categories:
  certainty: [will, "'ll", "won't", shall, "shan't", must, absolutely, always, assuredly, beyond doubt,
    "(is|are|am|'m|'re|'s) certain|sure", certainly, clearly, conclusively, definitely, definitively,
    for certain, for sure, guaranteed, in fact, indeed, indisputabl*, inevitabl*, irrefutabl*, never,
    no doubt, no question, obviously, of course, surely, unarguably, undeniabl*, undoubtedly,
    unequivocal*, unmistakabl*, unquestionabl*, without doubt|question|fail, without a|any doubt,
    -not|almost always|certainly|definitely|guaranteed, "-n't always|guaranteed",
    -explain+|communicate+|speak+|write+|think+|see+ clearly]
  hedging: [may, might, could, allegedly, almost certainly, apparently, appear+ (to), approximately, arguably,
    conceivably, doubtful, generally, hopefully, i|we believe|guess|suppose|suspect|think, in my|our opinion|view,
    in some cases, "(is|'s|seems) possible", likely, maybe, more or less, not always|necessarily|guaranteed,
    not certain|sure, occasionally, perhaps, plausibl*, possibly, potentially, presumably, probable, probably,
    reportedly, roughly, seem+, seemingly, sometimes, somewhat, suggest+ (that), supposedly, tend+ (to),
    tentative*, to some degree|extent, typically, unclear, unlikely, unsure, usually]
