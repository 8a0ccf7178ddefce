"""Word vectors for WEAT, from a spaCy model or a GloVe or word2vec text file."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, cast

import numpy as np

from whogets.core.decoding import guess_encoding
from whogets.core.errors import InputError
from whogets.text.loading import import_spacy, vector_rows
from whogets.text.models import PINNED, model_folder, own_model

DEFAULT = "en_core_web_lg"
OFF = "none"
MAX_LINE = 1_000_000  # characters
_FORMAT = "Each line must be a word and then its numbers, as in GloVe's and word2vec's text files."


def check_source(source: str | None) -> None:
    """Fails for a `vectors` setting that names nothing, so that it need not fail after the parse."""
    if source in (None, OFF) or Path(source).expanduser().is_file():
        return
    try:
        own_model(source)
    except InputError:
        raise InputError(
            f"The vectors {source!r} are not a file, a spaCy model's folder, an installed model, "
            f"or one of {', '.join(PINNED)}. Check the path, or use {OFF!r} to skip WEAT."
        ) from None


def read_vectors(source: str, words: Iterable[str]) -> dict[str, np.ndarray]:
    """The words that have a vector, as spelled or else in another case."""
    check_source(source)
    spellings = {word: (word, word.lower(), word.capitalize(), word.upper()) for word in words}
    wanted = {form for forms in spellings.values() for form in forms}
    path = Path(source).expanduser()
    found = _from_text(path, wanted) if path.is_file() else _from_spacy(model_folder(source), wanted)
    usable = {form: vector for form, vector in found.items() if vector.any()}
    first = {word: next(filter(usable.__contains__, forms), None) for word, forms in spellings.items()}
    return {word: usable[form] for word, form in first.items() if form}


def is_pruned(source: str) -> bool:
    """Many words to a vector, as in en_core_web_md, where "career" and "salary" share one."""
    if Path(source).expanduser().is_file():
        return False
    sizes = json.loads((model_folder(source) / "meta.json").read_text(encoding="utf-8")).get("vectors", {})
    return sizes.get("keys", 0) > 5 * sizes.get("vectors", 0)


def _from_spacy(folder: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    try:
        vectors = np.load(folder / "vocab" / "vectors", mmap_mode="r")
        rows = vector_rows(folder)
    except (OSError, ValueError, EOFError):
        vectors, rows = np.empty(0), {}
    if not vectors.size or not rows:
        raise InputError(
            f"The model in {folder} has no table of word vectors. Use {DEFAULT}, or a text file."
        )
    key_of = import_spacy().strings.get_string_id
    places = {word: rows.get(key_of(word)) for word in wanted}
    return {word: np.array(vectors[row], dtype=np.float64) for word, row in places.items() if row is not None}


def _from_text(path: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    width = 0
    for number, line in _lines(path):
        word, *rest = line.split(maxsplit=1)
        if width and (word not in wanted or word in found):
            continue
        values = rest[0].split() if rest else []
        if not width and word.isdigit() and len(values) == 1:
            continue  # word2vec's header: the numbers of words and of dimensions
        if len(values) > width > 0 and _numbers(values[:1]) is None:
            continue  # an entry of several words, as GloVe has a few
        vector, width = _numbers(values), width or len(values)
        if vector is None or len(vector) != width or width < 2:
            count = f"{width} " if word in wanted and found else ""
            raise InputError(f"{path}, line {number}: expected {count}numbers after {word[:40]!r}. {_FORMAT}")
        if word in wanted:
            found[word] = vector
    if not width:
        raise InputError(f"{path} holds no vectors. {_FORMAT}")
    return found


def _numbers(values: list[str]) -> np.ndarray | None:
    try:
        vector = np.array(values, dtype=np.float64)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") as file:
            opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
        with opener(path, "rb") as file:
            encoding = guess_encoding(cast(IO[bytes], file))
        # word2vec cuts long words off, even within a character.
        with opener(path, "rt", encoding=encoding, errors="replace") as file:
            for number, line in enumerate(file, start=1):
                if len(line) >= MAX_LINE:
                    raise InputError(f"{path}, line {number}: too long for a word vector. {_FORMAT}")
                if not line.isspace():
                    yield number, str(line)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read the vectors in {path}: {error}. Check the file.") from None
