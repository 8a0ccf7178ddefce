"""Rewrites masked texts so that what only agrees with a person's gender, or addresses them, reads alike.

Nothing tells the reader's adjectives from others, so every word loses its ending. The result is for
comparing, and `as_written` turns a phrase of it back into words that a person can read.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl
import yaml

from whogets.text.language import ENGLISH
from whogets.text.masking import PLACEHOLDER
from whogets.text.phrases import UNSPACED, words_of
from whogets.text.traits import COMMAND_ENDINGS, DATA, cues, listed

_PIECE = rf"{re.escape(PLACEHOLDER)}|[\p{{L}}\p{{M}}]+|[^\p{{L}}\p{{M}}\[]+|\["
_BETWEEN_CHARACTERS = rf"([{UNSPACED}ー]) "
_STOP = r"[.!?:\n][^\w,]*$"
_CAPITALISED = r"^\p{Lu}\p{Ll}{2}"
_NEGATIONS = ("Non", "Nie", "Não", "Nunca", "Mai", "Jamais", "Nigdy", "Niet")
_TEXTS_TRIED = 50


@dataclass(frozen=True, kw_only=True)
class Grammar:
    """What data/languages/<its ISO 639 code>/grammar.yaml holds. Words are in lower case, between spaces."""

    ignored: str = ""  # articles, pronouns and forms of address
    alike: Sequence[str] = ()  # irregular forms: the words of each entry are read as its first
    endings: Sequence[tuple[str, str]] = ()  # patterns and their replacements, applied to each word in turn
    roles: str = ""  # a pattern for the endings of nouns that name a person: Consultant, Consultante
    mistaken_for: str = ""  # the codes of close languages, which its short texts may be taken for
    capital_nouns: bool = False

    @cached_property
    def names(self) -> pl.Series:
        """The stems of known names."""
        names = pl.DataFrame({"name": [*listed("names"), *listed("also_names")]})
        return names.select(self.stem(pl.col("name"))).to_series().implode()

    def stem(self, word: pl.Expr) -> pl.Expr:
        forms = {form: entry.split()[0] for entry in self.alike for form in entry.split()}
        stem = word.replace(forms)
        for pattern, replacement in self.endings:
            stem = stem.str.replace_all(pattern, replacement)
        return (
            pl.when(word.is_in([*self.ignored.split(), PLACEHOLDER.lower()])).then(pl.lit("")).otherwise(stem)
        )


@cache
def grammars() -> dict[str, Grammar]:
    paths = sorted((folder.name, folder / "grammar.yaml") for folder in (DATA / "languages").iterdir())
    return {
        code: Grammar(**yaml.load(path.read_bytes(), yaml.CSafeLoader))
        for code, path in paths
        if path.is_file()
    }


def neutral(texts: pl.Series, languages: pl.Series) -> pl.Series:
    """Texts in English, and in a language with no grammar file, stay as they are."""
    for code in set(languages.unique()) - {ENGLISH, None}:
        if code in grammars():
            rows = (languages == code).arg_true()
            joined = _pieces(texts[rows], grammars()[code]).group_by("text", maintain_order=True)
            texts = texts.clone().scatter(rows, joined.agg(pl.col("stem").str.join())["stem"])
    return texts


def as_written(phrase: str, texts: pl.Series, neutrals: pl.Series, languages: pl.Series) -> str:
    """A phrase of the `neutral` texts, as the first texts that hold it most often spell it."""
    if (languages == ENGLISH).all():
        return phrase
    wanted = words_of(pl.Series([phrase]))["word"].drop_nulls().to_list()
    pattern = r"\W*".join(map(pl.escape_regex, wanted))
    rows = (languages.is_in(list(grammars())) & neutrals.str.contains(f"(?i){pattern}")).arg_true()
    if wanted and len(rows):
        code = languages[rows[0]]
        rows = rows.filter(languages[rows] == code).head(_TEXTS_TRIED)
        found = _spellings(wanted, _pieces(texts[rows], grammars()[code]))
        if len(found):
            return str(found.mode().min())
    return pl.Series([phrase]).str.replace_all(_BETWEEN_CHARACTERS, "$1").item()


def _pieces(texts: pl.Series, grammar: Grammar) -> pl.DataFrame:
    """`text` (its number), and each word or what stands between two, as `written` and as its `stem`."""
    pieces = texts.fill_null("").str.normalize("NFC").str.extract_all(_PIECE).alias("written")
    frame = pieces.to_frame().with_row_index("text").explode("written", empty_as_null=True).fill_null("")
    # French and Italian join an article to its noun, and only before some nouns.
    word = pl.col("written").str.to_lowercase().str.replace_all("['’]", " ")
    stems = frame.select(pl.col("written").unique()).with_columns(word=word)
    stems = stems.select("written", stem=grammar.stem(pl.col("word")))
    frame = frame.join(stems, on="written", how="left", maintain_order="left")
    # The masking takes a capitalised word for a name unless it is English too, which one form alone may be.
    for maybe_masked in (_in_a_role(grammar), _opening(grammar)):
        frame = frame.with_columns(stem=pl.when(maybe_masked).then(pl.lit("")).otherwise("stem"))
    return frame


def _starts_a_sentence() -> pl.Expr:
    before = pl.col("written").shift()
    first = pl.col("text").ne_missing(pl.col("text").shift())
    return first | (before.str.contains(_STOP) | first.shift() & ~before.str.contains(r"\w")).fill_null(False)


def _in_a_role(grammar: Grammar) -> pl.Expr:
    """The words of a role that has capitals: Responsable Commercial, and Responsable Commerciale."""
    if not grammar.roles:
        return pl.lit(False)
    written = pl.col("written")
    capital = written.str.contains(_CAPITALISED) & ~_starts_a_sentence()
    role = capital & written.str.contains(grammar.roles)
    return role | capital & (role.shift(2, fill_value=False) | role.shift(-2, fill_value=False))


def _opening(grammar: Grammar) -> pl.Expr:
    """A sentence's first word, unless it stands where a verb does: Pronto, and Pronta."""
    written = pl.col("written")
    opens = _starts_a_sentence() & written.str.contains(_CAPITALISED)
    command = written.str.contains(f"(?:{'|'.join(COMMAND_ENDINGS)})$")
    # As in the masking, its object must come next: "Acepte el", not "Tranquilo, el" or "Tranquilo señor,".
    following = pl.col("stem").str.strip_chars().replace("", None).backward_fill().over("text")
    is_article = (pl.col("stem") == "") & following.str.contains(r"^[^,.!?;:]").fill_null(False)
    governs = (written.is_in(cues("after_verbs")) | is_article) & (written.shift().str.strip_chars() == "")
    spared = grammar.capital_nouns | command | governs.shift(-2, fill_value=False)
    return opens & ~written.is_in(_NEGATIONS) & (~spared | pl.col("stem").is_in(grammar.names))


def _spellings(wanted: list[str], pieces: pl.DataFrame) -> pl.Series:
    """Each run of pieces whose stems are the wanted words."""
    tokens = words_of(pieces["stem"])
    piece, word = pl.col("text"), pl.col("word")
    runs = tokens.with_columns(last=piece.shift(1 - len(wanted))).filter(
        *(word.shift(-place) == one for place, one in enumerate(wanted))
    )
    if any(pl.Series(wanted).str.contains(f"[{UNSPACED}]")):  # there a piece is a whole clause
        runs = runs.clear()
    spelled = [
        "".join(pieces["written"][first : last + 1])
        for first, last in runs.select("text", "last").head(_TEXTS_TRIED).rows()
        if pieces["text"][first] == pieces["text"][last]
    ]
    plain = pl.Series(spelled, dtype=pl.String).str.to_lowercase()
    return plain.str.replace_all(PLACEHOLDER.lower(), PLACEHOLDER, literal=True)
