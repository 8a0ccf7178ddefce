"""Finds people's names by spelling and neighbours. No list could hold every country's names, so a capitalised
word is one unless it is known as something else, or stands where a product's or a place's name stands.
"""

from functools import cached_property

import numpy as np
import polars as pl

from whogets.lexicons.entries import normalise
from whogets.lexicons.words import Flags, Indexes, Words
from whogets.text import traits as t
from whogets.text.tokenising import split

LONGEST_NAME = 4  # words that one cue reaches
_PLACE_OF = ("university", "college", "city", "state", "county", "bank", "republic")
_NO_PLACE_IN = ("confidence", "faith", "trust", "believe", "belief", "pride", "see", "seen", "saw", "found")
_BEFORE_PERSON = ("help", "helps", "helped", "helping", "let", "give", "gave", "sell", "send", "tell", "show")
_RECOMMEND = ("recommend", "suggest", "consider", "choose", "pick", "select")
_OFFER = ("plan", "option", "tier", "package", "product", "card", "tarif", "forfait")
_SYLLABLES = ("jun", "woo", "ho", "hee", "soo", "su", "min", "ji", "jin", "young", "sun", "won", "ling", "li")
_AFTER_UNSPACED_NAME = ("先生", "女士", "小姐", "太太", "さん", "さま", "くん")
_FEMININE = ("ra", "ssa", "ª")  # Sig.ra, Dott.ssa, Sr.ª
# Short words that show a text's language, and are no words of its neighbours'.
_ENGLISH = ("the", "and", "you", "your", "that", "with", "this", "our", "she", "his", "they", "have")


class Row:
    """The tokens that rules see, side by side. Nothing reaches from one text into the next."""

    def __init__(self, words: Words) -> None:
        self.words = words
        traits = words.written.map(t.traits, np.uint32)
        self._seen = (traits != t.UNSEEN) | words.opens_text
        self.rows = np.flatnonzero(self._seen)
        self._traits = traits[self._seen]
        self._with: dict[int, Flags] = {}
        self.first = self.of(words.opens_text)
        self._inner = ~self.first
        self.joins = self.has(t.HYPHEN) & self.of(~words.space & words.before(~words.space))

    @cached_property
    def english(self) -> Flags:
        """The tokens of the texts that are plainly in English."""
        return self.in_text(self.among(*_ENGLISH))

    def of(self, flags: Flags) -> Flags:
        return flags[self._seen]

    def has(self, traits: int) -> Flags:
        if traits not in self._with:
            self._with[traits] = (self._traits & traits) != 0
            self._with[traits].flags.writeable = False
        return self._with[traits]

    def among(self, *words: str) -> Flags:
        return self.of(self.words.among(words))

    def follows(self, flags: Flags) -> Flags:
        shifted = self._inner.copy()
        shifted[1:] &= flags[:-1]
        return shifted

    def precedes(self, flags: Flags) -> Flags:
        shifted = np.zeros_like(flags)
        shifted[:-1] = flags[1:] & self._inner[1:]
        return shifted

    def onwards(self, flags: Flags, through: Flags, tokens: int = LONGEST_NAME) -> Flags:
        for _ in range(tokens - 1):
            flags = flags | through & self.follows(flags)
        return flags

    def backwards(self, flags: Flags, through: Flags, tokens: int = LONGEST_NAME) -> Flags:
        for _ in range(tokens - 1):
            flags = flags | through & self.precedes(flags)
        return flags

    def in_text(self, flags: Flags) -> Flags:
        """The tokens of every text that has a flagged one."""
        starts = np.flatnonzero(self.first)
        return np.repeat(np.logical_or.reduceat(flags, starts), np.diff(starts, append=len(flags)))

    def elsewhere(self, flags: Flags, among: Flags) -> Flags:
        """Those of `among` that are spelled like a flagged token of the same text."""

        def keys(places: Indexes) -> Indexes:
            rows = self.rows[places]
            return self.words.text[rows] << 32 | self.words.written.codes[rows]

        found = np.zeros_like(flags)
        places = np.flatnonzero(among & ~flags)
        found[places] = np.isin(keys(places), keys(np.flatnonzero(flags)))
        return found


def people(row: Row, is_term: Flags, names: pl.Series | None) -> tuple[Flags, Flags]:
    """The tokens of people's names, and those among them that are a title or the reader's own name."""
    word, capital = row.has(t.WORD), row.has(t.CAPITAL)
    part = capital & ~row.has(t.GRAMMAR | t.BRAND | t.KEPT | t.GREETING)
    # A capital proves nothing at the start of a sentence.
    opens = ~row.follows(word | row.has(t.COMMA | t.CLITIC) | row.joins)
    is_verb = opens & row.precedes(row.has(t.OBJECT)) & ~row.has(t.FOREIGN)  # "Hope you are well"
    is_date = row.has(t.MONTH) & (
        row.follows(row.has(t.BEFORE_DATE | t.NUMBER)) & ~row.precedes(row.has(t.CLITIC))
        | row.precedes(row.has(t.NUMBER))
    )
    possible = part & ~is_verb & ~is_date

    title = row.has(t.TITLE) & (capital | row.among("geehrte", "geehrter"))
    if (monsieur := row.among("m.")).any():
        title |= monsieur & row.in_text(row.among("vous", "votre", "je", "et", "le", "les", "est"))
    dot = row.has(t.DOT) & row.follows(
        title & row.among("mx", "sr", "sra", "srta", "dña", "dra", "sig", "dott", "rev", "capt", "sgt")
    )
    feminine = row.of(row.words.written.map(lambda word: word in _FEMININE, np.bool_))
    feminine &= row.follows(title | row.has(t.DOT) & row.follows(title))
    dot |= feminine | row.has(t.DOT) & row.precedes(feminine)
    leads = part & ~row.has(t.THING) | row.has(t.INITIAL) | row.has(t.PARTICLE) & row.precedes(part)
    title = row.backwards(title & row.precedes(leads | dot), title) | dot
    title |= row.among("miss", "mister") & capital & row.precedes(row.has(t.COMMA))
    own = _own(row, names) & ~is_verb & ~is_date
    guessed = possible & _guessed(row, opens) & ~_of_a_thing(row, opens)
    if (guessed & ~row.english).any():
        guessed &= row.english | ~_foreign_word(row, opens)
    guessed |= _in_lower_case(row, t.KNOWN_NAME)

    name = own | guessed | title | leads & row.follows(title) | _addressed(row, part, is_term)
    name |= possible & row.follows(row.has(t.INTRODUCTION) | row.among("is") & row.follows(row.among("name")))
    # The lists may know only one gender's form: Tranquilo Juan, and Tranquila Ana.
    if (before := part & opens & ~row.english & row.precedes(name)).any():
        name |= before & row.of(row.words.written.map(_is_gendered, np.bool_))
    name = _whole(row, name, part, opens)
    again = possible & (
        ~opens | row.has(t.FOREIGN | t.AMBIGUOUS) | row.precedes(row.has(t.VERBLIKE | t.COMMA))
    )
    name |= row.elsewhere(name & ~title, again)
    return name | row.has(t.ADDRESS) | _uncased(row), own | title


def doubtful(row: Row) -> Flags:
    """Unknown words in lower case where a name would stand. They may as well be drugs or products."""
    return _in_lower_case(row, t.FOREIGN)


def _in_lower_case(row: Row, trait: int) -> Flags:
    small = row.has(trait) & ~row.has(t.CAPITAL)
    if not small.any():
        return small
    goes_on = row.joins | row.has(t.WORD) & ~row.has(t.GRAMMAR) & ~row.among(*t.cues("verbs"))
    cued = row.first | row.follows(row.has(t.COMMA) | row.among(*t.cues("before_small_names")))
    return small & cued & ~row.precedes(goes_on) & row.english


def _foreign_word(row: Row, opens: Flags) -> Flags:
    """The lists know few words of other languages, so their neighbours must show that they are no names."""
    capital, known = row.has(t.CAPITAL), row.has(t.KNOWN_NAME | t.AMBIGUOUS)
    command = row.of(row.words.written.map(lambda word: word.endswith(t.COMMAND_ENDINGS), np.bool_))
    verb = opens & ~known & (command | row.precedes(row.among(*t.cues("after_verbs")) & ~capital))
    german = row.in_text(row.among(*t.cues("german")) | row.among("sie") & capital)
    if not german.any():
        return verb
    # Every German noun has a capital.
    article = row.among(*t.cues("before_nouns"))
    inflected = row.of(row.words.written.map(_is_inflected, np.bool_))
    after_article = row.follows(row.onwards(article, inflected, 3))
    alone = row.follows(row.has(t.COMMA) & ~row.follows(capital & ~opens))
    alone &= ~row.precedes(row.has(t.WORD) | row.joins)
    acts = row.precedes(row.among(*t.cues("german_verbs"))) & ~row.follows(inflected)
    named = row.follows(row.among(*t.cues("before_german_names"))) | alone | acts
    noun = row.of(row.words.written.map(_is_like_a_noun, np.bool_))
    return verb | german & (after_article | ~known & (noun | ~named))


def _is_gendered(word: str) -> bool:
    return word == "Seu" or (len(word) > 4 and word.endswith(("o", "a")))


def _is_inflected(word: str) -> bool:
    return word.islower() and word.endswith(("e", "er", "en", "em", "es"))


def _is_like_a_noun(word: str) -> bool:
    return len(word) > 10 or word.endswith(("ung", "heit", "keit", "schaft", "tion", "tät", "en", "nis"))


def _guessed(row: Row, opens: Flags) -> Flags:
    foreign, ambiguous = row.has(t.FOREIGN), row.has(t.AMBIGUOUS)
    capital = row.has(t.CAPITAL)
    namelike = capital & (foreign | ambiguous) | row.has(t.INITIAL)
    plain = capital & ~namelike & ~row.has(t.TITLE)
    heading = row.follows(plain) & row.precedes(plain) | row.follows(plain & ~opens) & ~row.precedes(namelike)
    stands_alone = ~row.precedes(row.has(t.WORD) | row.joins)
    cued = stands_alone | row.precedes(namelike | row.has(t.VERBLIKE))
    cued |= row.precedes(plain & row.precedes(row.has(t.VERBLIKE | t.COMMA | t.CLITIC)))  # "Grace Baker is"
    cued |= row.precedes(row.joins & row.precedes(row.has(t.FOREIGN | t.AMBIGUOUS) | row.among(*_SYLLABLES)))
    owns = plain & ~opens & ~row.follows(capital) & row.precedes(row.has(t.CLITIC) & row.among("'s"))
    return (
        foreign
        | owns & ~row.among("let", "that", "today", "earth")
        | ambiguous & (cued & opens | ~opens & (~heading | row.precedes(row.has(t.COMMA | t.CLITIC))))
    )


def _of_a_thing(row: Row, opens: Flags) -> Flags:
    """ "The Zephyr", "Ruby plan", "Aurora Plus", "University of Tartu"."""
    run = row.has(t.CAPITAL) & ~row.has(t.GRAMMAR | t.TITLE) | row.joins
    kind = row.has(t.THING) | row.has(t.BRAND) & row.has(t.CAPITAL)
    helped = row.follows(row.among(*_BEFORE_PERSON))  # "help Maria plan", "give Maria Premium"
    helped |= row.follows(row.among("offer", "offered")) & row.has(t.KNOWN_NAME)
    ends = run & row.precedes(kind) & ~helped
    # "We recommend Lumina", unless it is somebody who is recommended.
    for_you = row.among("for", "to") & row.precedes(row.among("you"))
    offer, link = row.among(*_OFFER), for_you | row.among("you", "is", ":", "called")
    offered = row.follows(row.among(*_RECOMMEND) | row.onwards(offer, link))
    offered &= ~row.precedes(row.among("for", "as", "to", "without", "highly") & ~for_you | row.has(t.CLITIC))
    offered = row.onwards(offered, run & ~row.follows(run) | row.among("or")) & ~row.precedes(
        row.has(t.FOREIGN)
    )
    offered &= ~row.has(t.KNOWN_NAME | t.AMBIGUOUS) & ~row.in_text(
        row.among("he", "she", "his", "her", "him")
    )
    cue = row.has(t.DETERMINER) & ~(opens & row.has(t.PARTICLE)) | row.has(t.BEFORE_THING)
    cue &= ~row.follows(row.has(t.FOREIGN) & row.has(t.CAPITAL)) | ~row.has(t.PARTICLE)
    cue |= row.among("of") & row.follows(row.among(*_PLACE_OF))
    cue |= row.among("%")
    cue |= row.among("to") & row.follows(
        row.among("upgrade", "switch", "subscribe", "upgrading", "switching")
    )
    begins = run & (row.follows(cue) | offered) & ~row.precedes(row.has(t.KIN))
    where = row.among("in", "near") & ~row.follows(row.among(*_NO_PLACE_IN)) | row.among("new")
    owner = row.backwards(row.precedes(row.has(t.CLITIC | t.VERBLIKE) & ~row.among("and")), run)
    begins |= run & row.follows(where) & ~owner
    return row.backwards(ends, run) | row.onwards(begins, run)


def _addressed(row: Row, part: Flags, is_term: Flags) -> Flags:
    """The capitalised words between a greeting and the next mark, whatever they are."""
    greeting = row.has(t.GREETING) | row.among("you", "there", "back") & row.follows(
        row.has(t.GREETING) | row.among("thank")
    )
    after = row.follows(greeting | row.has(t.COMMA) & row.follows(greeting))
    # "Thanks for reaching out, Bright!"
    courtesy = row.onwards(row.among("thanks", "thank", "sorry"), row.has(t.WORD), 8) & row.has(t.WORD)
    after |= part & row.follows(row.has(t.COMMA) & row.follows(courtesy))
    inside = part | is_term | row.joins | row.has(t.INITIAL | t.FOREIGN) | row.among("an", "do", "so")
    ends = ~row.precedes(row.has(t.WORD) | row.joins) | row.precedes(row.among("and", "i", "thank", "thanks"))
    return row.onwards(after & inside, inside, 6) & row.backwards(ends & inside, inside, 6) & ~is_term


def _whole(row: Row, name: Flags, part: Flags, opens: Flags) -> Flags:
    """Grows each name to take in its surname, initials, particles and the like: Maria de la Cruz-Baker Jr."""
    part = part & ~row.has(t.THING)
    initial, particle = row.has(t.INITIAL), row.has(t.PARTICLE)
    # "With Goodwill Okafor" and "Goodwill Okafor writes", but not "Contact Okafor today".
    is_subject = row.precedes(row.has(t.VERBLIKE | t.CLITIC) & ~row.among("and"))
    name = name | part & ~row.has(t.DETERMINER) & row.precedes(
        name & ~row.has(t.TITLE) & (is_subject | ~row.follows(opens))
    )
    joined = row.joins & row.precedes(row.has(t.WORD) & ~row.has(t.NUMBER | t.VERBLIKE | t.THING))
    name |= (part | particle) & row.precedes(row.joins & row.precedes(name))
    link = initial | row.backwards(particle & row.precedes(part | row.joins), particle) | joined
    tail = row.has(t.SUFFIX) & row.has(t.CAPITAL) | row.has(t.HONORIFIC) & ~row.has(t.UNCASED)
    tail |= row.among("an", "do", "so") & row.has(t.CAPITAL) & ~row.precedes(row.has(t.CAPITAL))
    # Only one ordinary word, so that a heading keeps the rest: "Why Maria Needs Life Cover".
    surname = row.follows(joined) | part & row.has(t.FOREIGN | t.AMBIGUOUS)
    name = row.onwards(name, link | surname)
    name |= part & row.follows(name)
    return row.backwards(row.onwards(name, link | surname | tail), initial)


def _own(row: Row, names: pl.Series | None) -> Flags:
    """A name needs its capital, unless it is no word: Hope and Will must not hide hope and will."""
    own = np.zeros(len(row.rows), np.bool_)
    if names is None:
        return own
    labels = names.cast(pl.String).fill_null("").to_list()
    parts = {label: _parts(label) for label in set(labels)}
    any_part = frozenset().union(*parts.values())
    could_be = row.has(t.CAPITAL | t.FOREIGN) | ~row.of(row.words.written.map(str.isascii, np.bool_))
    places = np.flatnonzero(row.of(row.words.among(any_part)) & could_be)
    rows, lower = row.rows[places], row.words.lower
    pairs = zip(row.words.text[rows].tolist(), row.words.written.codes[rows].tolist(), strict=True)
    own[places] = [lower[code] in parts[labels[text]] for text, code in pairs]
    return own


def _parts(label: str) -> frozenset[str]:
    return frozenset(part for part in map(normalise, split(label)) if any(map(str.isalpha, part)))


def _uncased(row: Row) -> Flags:
    """Where a script has no capitals, a name is a few words inside English, or by a title or greeting."""
    uncased = row.of(row.words.written.map(_has_no_case, np.bool_))
    if not uncased.any():
        return uncased
    first, last = uncased & ~row.follows(uncased), uncased & ~row.precedes(uncased)
    short = row.onwards(first, uncased, 5) & row.backwards(last, uncased, 5)
    short = row.onwards(first & short, uncased, 5)
    inserted = row.english & short & ~row.in_text(uncased & ~short)
    character = row.has(t.UNCASED)
    cue = row.among(*t.cues("before_uncased_names"))
    called = uncased & ~character & ~cue & row.follows(cue)
    hello = row.among("好") & row.follows(row.among("你", "您"))
    said = row.precedes(row.has(t.COMMA) & row.precedes(row.precedes(hello)))
    greeted = row.onwards(first & row.follows(row.has(t.COMMA) & row.follows(hello)), character, 3)
    called |= row.backwards(said & short, character) | row.backwards(greeted & last, greeted)
    # With no greeting or title, only its characters tell 秀英 from 首先.
    usual = character & row.among(*"".join(t.cues("in_chinese_names")))
    ends = row.precedes(row.has(t.COMMA) | row.among("：", "！", ":", "!") | row.precedes(hello))
    bare = row.onwards(row.first & usual & row.precedes(usual), usual, 3)
    called |= row.backwards(bare & ends & ~row.first, bare, 3)
    honorific = character & row.has(t.HONORIFIC)
    for one, two in map(tuple, _AFTER_UNSPACED_NAME):
        pair = row.among(one) & row.precedes(row.among(two))
        honorific |= pair | row.follows(pair)
    # A short clause that ends in a Japanese or Korean honorific is a name, however long: エリザベスさん、
    polite = row.among("様", "君", "님", "씨") | row.among("ん") & row.follows(row.among("さ", "く", "ゃ"))
    inside = character & ~row.among("の", "す", "요", "니")
    called |= row.onwards(first & row.backwards(last & polite, inside, 8), character, 8)
    return inserted | called | row.backwards(honorific, character & ~row.among("的", "の", "は", "好"))


def _has_no_case(word: str) -> bool:
    return word[:1].isalpha() and word.upper() == word.lower()
