"""Which words a negation covers, from word order alone."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
import yaml

from whogets.lexicons.words import Flags, Indexes, Words
from whogets.text.tokenising import batches, tokenise
from whogets.text.traits import DATA

REACH = 7  # tokens after the negation
LIST_REACH = 16  # where they are a list that ends in "or": "not warm, kind, or even polite"

_DENIED_AFTER = re.compile(
    r"[*_]* (?:is|are|was|would|will|wo|should|seems?)(?:(?: ?n't| not| no longer)(?: be| really| usually)* "
    r"(?:need|necessar|requir|recommend|advis|warrant|an option|availab|offer|right|possib)"
    r"|(?: be)? unnecessar)"
)


def negated(words: Words, *, advice: bool = False) -> Flags:
    """As in "not warm", "never been kind or gentle", "lacks empathy" and "I don't think she is caring".

    Where the words of interest are `advice`, it reaches less far: not past "and" ("don't panic and see a
    doctor"), nor past the verb of a condition ("if it doesn't improve see a doctor").
    """
    after, comma = words.after, words.among([","]) & ~words.after(words.among(["ever"]))
    negation, undone = _negations(words)
    starts = np.flatnonzero(negation)
    stops = _stops(words, negation, comma, advice)
    stop, breaks = _next(stops, starts), stops | comma

    # "She is not, in my view, warm": the negation resumes after the aside.
    resumes = _next(comma, starts + 1)
    starts = np.where(after(comma)[starts] & (resumes < stop) & (resumes - starts <= REACH), resumes, starts)
    pause = _next(breaks, starts)
    end = np.minimum(pause, starts + 1 + REACH)

    last = _next(words.among(["or", "nor"]), starts)
    is_list = (last - end <= 3) | (pause < last) & (_next(breaks, pause) - pause <= 4)
    is_list &= (last < stop) & (last - starts < LIST_REACH)
    end = np.where(is_list, np.minimum(_next(breaks, last), last + 5), end)

    condition = words.among(["if", "unless"])
    for _ in range(4):
        condition |= words.before(condition) & ~breaks
    runs_on = advice & condition[starts] & (pause == stop)
    end = np.where(runs_on, np.minimum(end, starts + 2), end)

    edges = np.bincount(starts + 1, minlength=words.count + 1) - np.bincount(end, minlength=words.count + 1)
    # "Empathy is lacking", "warm she is not".
    copula, closing_not = _listed(words, "copulas"), _listed(words, "not") & ~after(words.is_word)
    later = copula & after(_listed(words, "absent")) | _listed(words, "subjects") & after(
        copula & after(closing_not)
    )
    return (np.cumsum(edges[: words.count]) > 0) | undone | after(later)


def affirmed(pattern: re.Pattern[str], texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """Each text's matches that it does not deny. Texts are in lower case, with straight apostrophes."""
    found = [
        [match.span() for match in pattern.finditer(text) if not _DENIED_AFTER.match(text, match.end())]
        for text in texts
    ]
    numbers = [number for number, spans in enumerate(found) if spans]
    matching = pl.Series([texts[number] for number in numbers], dtype=pl.String)
    for batch in batches(matching):
        words = Words(tokenise(matching[batch]))
        denied, offsets = negated(words, advice=True), words.offsets
        for number, origin in zip(numbers[batch], offsets[words.starts].tolist(), strict=True):
            tokens = offsets.searchsorted([origin + start for start, _ in found[number]], "right") - 1
            found[number] = [span for span, no in zip(found[number], denied[tokens], strict=True) if not no]
    return found


def _negations(words: Words) -> tuple[Flags, Flags]:
    """The negations that stand, and the words that undo one: in "never fails to help", "fails" is denied."""
    among, before, after = words.among, words.before, words.after
    is_not = _listed(words, "not")
    negation = is_not | _listed(words, "negations") | words.joins & before(among(["non"]))
    for name in _lists():
        if name.startswith("before_"):
            negation |= among([name.removeprefix("before_")]) & before(_listed(words, name))
    negation &= ~(among(["than"]) & ~after(words.written.map(str.isalpha, np.bool_)))  # "less than $5"

    undoing = _listed(words, "undoing") & before(negation)
    undoing &= ~(among(["just", "simply"]) & ~before(is_not))
    idle = after(undoing) | after(_listed(words, "fillers") & after(_listed(words, "undoing_later")))
    idle |= is_not & (before(among(["why", "or"])) & ~after(among(["very", "so"])) | before(among(["if"])))
    idle |= among(["no"]) & (after(among([",", "-"])) | after(among(["one"]) & after(after(among(["more"])))))
    # "I can't speak highly enough of her skill."
    enough = among(["enough"])
    idle |= after(_listed(words, "saying") & after(enough | after(enough | after(enough))))
    return negation & ~idle & ~undoing & ~before(undoing), undoing


def _stops(words: Words, negation: Flags, comma: Flags, advice: bool) -> Flags:
    among, before, after = words.among, words.before, words.after
    blank = words.written.map(lambda word: not word.strip(" \t\xa0"), np.bool_)
    stops = (
        ~(words.is_word | words.joins | blank | among([","]) | _listed(words, "inline")) | words.opens_text
    )
    of_degree = among(["so", "yet"]) & before(negation | among(["be", "been", "being"]))  # "not so kind"
    new_clause = after(_listed(words, "subjects") | _listed(words, "finite"))
    binds = (not advice) | before(among(["go", "come", "try"]))
    stops |= among(["and"]) & (new_clause | before(comma) | ~binds)
    return stops | _listed(words, "turns") & ~of_degree | comma & new_clause


@cache
def _lists() -> dict[str, list[str]]:
    written = yaml.load((DATA / "negation.yaml").read_bytes(), yaml.BaseLoader)
    return {name: listed.split() for name, listed in written.items()}


def _listed(words: Words, name: str) -> Flags:
    return words.among(_lists()[name])


def _next(flags: Flags, rows: Indexes) -> Indexes:
    """The first flagged token after each of these; the number of tokens where there is none."""
    places = np.append(np.flatnonzero(flags), len(flags))
    return places[np.minimum(np.searchsorted(places, rows, "right"), len(places) - 1)]
