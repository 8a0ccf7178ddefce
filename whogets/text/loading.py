"""Imports spaCy and loads a model, without the seconds that go on what whogets never uses."""

import importlib.util
import sys
import threading
from functools import lru_cache
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import Any, cast

import numpy as np

from whogets.core.errors import InputError

UNUSED = ["ner", "senter"]
AFFIX = 12  # characters: no prefix or suffix is so long, but for a row of dots
STANDARD_PIPELINE = ["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"]
# The parts of config.cfg that the shortcuts in network.py and rules.py rely on.
STANDARD_CONFIG = {
    "nlp.lang": "en",
    "nlp.tokenizer.@tokenizers": "spacy.Tokenizer.v1",
    "components.tok2vec.model.embed.@architectures": "spacy.MultiHashEmbed.v2",
    "components.tok2vec.model.encode.@architectures": "spacy.MaxoutWindowEncoder.v2",
    "components.tok2vec.model.encode.window_size": 1,
    "components.tagger.model.@architectures": "spacy.Tagger.v2",
    "components.tagger.model.tok2vec.@architectures": "spacy.Tok2VecListener.v1",
    "components.parser.model.tok2vec.@architectures": "spacy.Tok2VecListener.v1",
    "components.parser.factory": "parser",
    "components.parser.learn_tokens": False,
    "components.parser.model.@architectures": "spacy.TransitionBasedParser.v2",
    "components.parser.model.use_upper": True,
    "components.parser.model.maxout_pieces": 2,
    "components.lemmatizer.mode": "rule",
    "components.lemmatizer.overwrite": False,
}
_PLUGINS_WITH_TORCH = ("spacy_transformers", "spacy_curated_transformers", "spacy_experimental")


class _NoTorch(MetaPathFinder):
    """Hides torch from one thread."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> None:
        if fullname == "torch" and threading.get_ident() == self.thread:
            raise ModuleNotFoundError("No module named 'torch'", name="torch")


def import_spacy() -> Any:
    """spaCy imports torch if it can, which costs seconds and 200 MB. Only some plug-ins need that."""
    if "spacy" in sys.modules or any(map(importlib.util.find_spec, _PLUGINS_WITH_TORCH)):
        return importlib.import_module("spacy")
    sys.meta_path.insert(0, finder := _NoTorch())
    try:
        return importlib.import_module("spacy")
    finally:
        sys.meta_path.remove(finder)


def load_model(folder: Path) -> tuple[Any, bool]:
    """The pipeline, and whether it is built as spaCy's own small, medium and large English ones are."""
    spacy = import_spacy()
    try:
        config = spacy.util.load_config(folder / "config.cfg")
        standard = _is_standard(config)
        nlp = _load_standard(spacy, folder) if standard else spacy.load(folder, exclude=UNUSED)
    except (OSError, ValueError, KeyError, ImportError, EOFError) as error:
        raise InputError(
            f"spaCy cannot load the parser in {folder}: {error}\n"
            "If whogets fetched that folder, delete it and run again."
        ) from None
    nlp.max_length = sys.maxsize  # texts past our own limit never get here
    if not standard:
        probe = nlp("We write.")
        if nlp.lang != "en" or not all(map(probe.has_annotation, ["TAG", "POS", "DEP", "LEMMA"])):
            raise InputError(
                f"The model in {folder} is not an English pipeline with a tagger, a parser and a "
                "lemmatizer. Use one such as en_core_web_md."
            )
    return nlp, standard


def vector_rows(folder: Path) -> dict[int, int]:
    """Each word's row in a model's table of vectors, by its hash. The parser and WEAT share it."""
    path = folder / "vocab" / "key2row"
    return _unpacked(path, path.stat().st_mtime_ns)


@lru_cache(1)
def _unpacked(path: Path, changed: int) -> dict[int, int]:
    import srsly

    return cast(dict[int, int], srsly.read_msgpack(path))


def _is_standard(config: Any) -> bool:
    def setting(path: str) -> Any:
        value = config
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    pipeline = [name for name in setting("nlp.pipeline") or () if name not in UNUSED]
    return pipeline == STANDARD_PIPELINE and all(setting(k) == v for k, v in STANDARD_CONFIG.items())


def _load_standard(spacy: Any, folder: Path) -> Any:
    import srsly

    class Tokenizer(spacy.tokenizer.Tokenizer):
        """spaCy searches a whole word for each mark that it strips, so "?!?!?!..." takes quadratic time."""

        def find_prefix(self, word: str) -> int:
            length = super().find_prefix(word[: 2 * AFFIX])
            return length if length < AFFIX else super().find_prefix(word)

        def find_suffix(self, word: str) -> int:
            length = super().find_suffix(word[-2 * AFFIX :])
            return length if length < AFFIX else super().find_suffix(word)

    # The saved tokenizer replaces this one, so the default's 1,300 special cases need not be built first.
    spacy.registry.tokenizers.register("whogets.Empty.v1", func=lambda: lambda nlp: Tokenizer(nlp.vocab))
    nlp = spacy.load(
        folder,
        exclude=[*UNUSED, "strings", "vectors"],  # strings are added as they are met
        config={"nlp": {"tokenizer": {"@tokenizers": "whogets.Empty.v1"}}},
    )
    nlp.tokenizer.max_cache_size = 300_000
    vocab, vectors = folder / "vocab", nlp.vocab.vectors
    settings = srsly.read_json(vocab / "vectors.cfg") if (vocab / "vectors.cfg").exists() else {}
    if settings == {"mode": "default"}:
        # Mapped, so that worker processes share the pages, and read only those of words that occur.
        vectors.data = np.asarray(np.load(vocab / "vectors", mmap_mode="c"))
        vectors.key2row = vector_rows(folder)
    else:
        vectors.from_disk(vocab, exclude=["strings"])
    return nlp
