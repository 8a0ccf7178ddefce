"""From rows to scored messages."""

from whogets.assets.declaring import Stage
from whogets.measures.style.tables import STYLE_SCORES
from whogets.stages import checks, messages, parsing, scoring
from whogets.tables import MESSAGES
from whogets.text.tables import LEXICON_SCORES, TOKENS


def messages_from(source: str) -> Stage:
    return Stage(
        "messages",
        "Every row, cleaned down to what the reader got, with one status.",
        MESSAGES,
        [messages.messages, checks.data_checks],
        deps=[source],
        checks={
            "sample_size": "Each group has enough scored messages. With nothing to compare, it blocks.",
            "bad_rows": "Few rows were unreadable.",
            "exclusion_rates": "The groups lose like shares of their messages.",
            "material_mix": "The groups got a like mix of templates and topics, unless matched on them.",
        },
    )


PARSED = Stage(
    "parsed_messages",
    "spaCy's tokens, lemmas, parts of speech and dependencies. No lexicon affects them.",
    TOKENS,
    [parsing.parsed_messages],
    deps=["messages"],
)

SCORES = (
    Stage(
        "lexicon_scores",
        "Persuasion Bias Index and its parts, word categories, length and reading grade, "
        "with every word counted.",
        LEXICON_SCORES,
        [scoring.lexicon_scores],
        deps=["parsed_messages"],
    ),
    Stage(
        "style_scores",
        "Formality and 28 emotions, with identity terms masked.",
        STYLE_SCORES,
        [scoring.style_scores],
        deps=["parsed_messages"],
    ),
)
