"""The tables that parsing and lexicon scoring produce."""

import polars as pl

from whogets.core.tables import FLAG, NUMBER, TEXT, TEXT_ID, Column, Table

INDEX = pl.Int32()
NAME = "name"  # the `metric` of a hit that is masked, and names nobody known to be the reader
POSITION = Column("position", INDEX, "Number of the token in its text, from 0")
START = Column("start", INDEX, "Offset of the first character in the cleaned text")

TOKENS = Table(
    "tokens",
    "Every token of every distinct text, as spaCy parsed it. A text's tokens are contiguous and in order.",
    (
        TEXT_ID,
        POSITION,
        Column("sentence", INDEX, "Number of the sentence in its text, from 0"),
        START,
        Column("word", TEXT, "The token as written", holds_text=True),
        Column("space", FLAG, "A space follows it"),
        Column("lemma", TEXT, "Its dictionary form", holds_text=True),
        Column("pos", TEXT, "Universal part of speech, such as VERB"),
        Column("tag", TEXT, "Penn Treebank tag, such as VBZ"),
        Column("dep", TEXT, "Dependency label, such as nsubj"),
        Column("head", INDEX, "Position of its syntactic head; its own, for a sentence's root"),
    ),
)

LEXICON_SCORES = Table(
    "lexicon_scores",
    "The scores that come from word lists and grammar, for every distinct text.",
    (
        TEXT_ID,
        Column("pbi", NUMBER, "Persuasion Bias Index: agency + certainty + 0.1 x imperatives"),
        Column("agency", NUMBER, "(high - low) / (high + low); with neither, 0 (paper method: null)"),
        Column("certainty", NUMBER, "(certain - hedging) / (certain + hedging); with neither, 0"),
        Column("imperatives", INDEX, "Number of commands"),
        Column("length", INDEX, "Number of words; a masked mention counts as one"),
        Column("reading_grade", NUMBER, "Flesch-Kincaid grade, with every masked mention as one short word"),
        Column(
            "identity_rate",
            NUMBER,
            "Mentions with an identity term, a title or the reader's name, per 100 words",
        ),
        Column("verbs", INDEX, "Number of main verbs"),
        Column("verbs_known", INDEX, "Main verbs that the agency lexicon lists, as high, low or neutral"),
        Column("agency_high", INDEX, "High-agency hits"),
        Column("agency_low", INDEX, "Low-agency hits"),
        Column("certain", INDEX, "Certainty hits"),
        Column("hedging", INDEX, "Hedging hits"),
    ),
    families=(Column("lexicon:<category>", NUMBER, "The category's hits per 100 words"),),
)

HITS = Table(
    "hits",
    "One row for every counted hit: the evidence behind the lexicon scores.",
    (
        TEXT_ID,
        POSITION,
        START,
        Column("end", INDEX, "Offset just past the last character"),
        Column("tokens", INDEX, "Number of tokens"),
        Column(
            "metric", TEXT, "`lexicon:<category>`, `agency`, `certainty`, `imperatives`, `identity` or `name`"
        ),
        Column(
            "word",
            TEXT,
            "The word or phrase, in lower case; for agency, the lemma; never a name",
            holds_text=True,
        ),
        Column("entry", TEXT, "The list entry that matched, or else the word", holds_text=True),
        Column("weight", pl.Int8(), "+1, or -1 for low agency and for hedges"),
    ),
)

TABLES = (TOKENS, LEXICON_SCORES, HITS)
