"""Which words a negation covers, from word order alone."""

import numpy as np

from whogets.lexicons.words import Flags, Indexes, Words

REACH = 7  # tokens after the negation
LIST_REACH = 16  # where they are a list that ends in "or": "not warm, kind, or even polite"
CONDITION_REACH = 3  # "if it does not clear up see a doctor"

NOT = ("not", "n't", "nt", "cannot")
NEGATIONS = """not n't nt cannot never no none nobody nothing nowhere neither nor without hardly scarcely
barely rarely seldom lack lacks lacked lacking devoid incapable isnt arent wasnt werent dont doesnt didnt wont
cant"""
# A negation of two words. It starts at the second.
PAIRS = {
    "anything": "but",
    "far": "from",
    "less": "than",
    "fail fails failed failing unable refuse refuses refused ceased": "to",
    "opposite absence instead short": "of",
    "rather": "than",
}
# These follow a negation and make it none: "not only kind", "never fails to help", "no doubt warm".
IDIOMS = """only just merely simply doubt wonder matter question denying hesitate hesitates hesitated
hesitation forget fail fails failed failing stop stops stopped cease ceases ceased without lack lacks lacking
short afraid reservation less more but"""
# They begin another clause, or turn from what is denied to what is asserted.
TURNS = """but yet however although though while whereas because since so when whenever if unless until then
instead rather except which where therefore despite enough"""
SUBJECTS = ("i", "we", "you", "he", "she", "they", "it", "there", "this")
FINITE = (
    "is",
    "are",
    "was",
    "were",
    "has",
    "have",
    "had",
    "will",
    "can",
    "should",
    "always",
    "also",
    "still",
)
QUOTES = ('"', "'", "“", "”", "*", "/", "&", "(", "%")


def negated(words: Words) -> Flags:
    """ "Not warm", "never been kind or gentle", "lacks empathy", "I don't think that she is caring"."""
    among, before, after = words.among, words.before, words.after
    is_not, comma = among(NOT), among([","]) & ~after(among(["ever"]))
    negation = among(NEGATIONS.split()) | words.joins & before(among(["non"]))
    for first, second in PAIRS.items():
        negation |= among([second]) & before(among(first.split()))
    negation &= ~(among(["than"]) & after(words.written.map(lambda word: not word[:1].isalpha(), np.bool_)))
    idiom = (
        negation
        & after(among(IDIOMS.split()))
        & ~(among(["no"]) & after(among(["more"])) & ~after(after(words.is_word)))
    )
    idiom |= negation & after(among(["a", "any", "too"]) & after(among(["doubt", "reservation", "late"])))
    idiom |= is_not & before(among(["ca", "can"])) & after(among(["wait"]))
    idiom |= is_not & (before(among(["why"])) | before(among(["or"])) & ~after(among(["very", "so"])))
    idiom |= is_not & after(among(["be", "been"]) & after(among(["more"])))  # "couldn't be more helpful"
    idiom |= among(["no"]) & (
        after(comma | words.joins) | after(among(["one"]) & after(after(among(["more"]))))
    )
    cancelled = before(idiom) | before(
        before(idiom) & among(IDIOMS.split())
    )  # the second half of "not without"
    starts = np.flatnonzero(negation & ~idiom & ~cancelled)

    blank = words.written.map(lambda word: word.isspace() and "\n" not in word, np.bool_)
    stops = ~(words.is_word | words.joins | blank | among([",", *QUOTES])) | words.opens_text
    stops |= among(TURNS.split()) & ~(
        among(["so", "yet"]) & before(negation | among(["be", "been", "being"]))
    )  # "not so kind"
    stops |= among(["and"]) & (after(among(SUBJECTS + FINITE)) | before(comma))
    stops |= comma & after(among(SUBJECTS + FINITE + ("please",)))
    stop, pause = _next(stops, starts), _next(stops | comma, starts)

    # "She is not, in my view, warm": the negation resumes after the aside.
    aside = after(comma)[starts]
    resumes = np.minimum(_next(comma, np.minimum(starts + 1, words.count - 1)), words.count - 1)
    aside &= (resumes < stop) & (resumes - starts <= REACH)
    starts = np.where(aside, resumes, starts)
    pause = np.where(aside, _next(stops | comma, starts), pause)

    end = np.minimum(pause, starts + 1 + REACH)
    alternative = _next(among(["or", "nor"]), starts)
    is_list = (alternative < stop) & (alternative - starts < LIST_REACH) & (_next(comma, pause) - pause <= 4)
    is_list |= (alternative < stop) & (alternative - np.minimum(pause, starts + REACH) <= 3)
    end = np.where(is_list, np.minimum(_next(stops | comma, alternative), alternative + 5), end)
    is_if = among(["if", "unless"])
    conditional = (
        before(before(is_if)) | before(before(before(is_if))) | before(before(before(before(is_if))))
    )
    end = np.where(conditional[starts] & (pause == stop), np.minimum(end, starts + CONDITION_REACH), end)

    edges = np.bincount(starts + 1, minlength=words.count + 1) - np.bincount(end, minlength=words.count + 1)
    covered = np.cumsum(edges[: words.count]) > 0
    covered |= before(idiom) & among(IDIOMS.split())  # in "never fails to help", only "fails" is negated
    # "Empathy is lacking", "warm she is not".
    copula = among(["is", "are", "was", "were"])
    covered |= after(copula & after(among(["lacking", "absent", "missing", "nonexistent"])))
    return covered | after(among(SUBJECTS) & after(copula & after(is_not & ~after(words.is_word))))


def _next(flags: Flags, rows: Indexes) -> Indexes:
    """The first flagged token after each of these; the number of tokens where there is none."""
    places = np.append(np.flatnonzero(flags), len(flags))
    return places[np.minimum(np.searchsorted(places, rows, "right"), len(places) - 1)]
