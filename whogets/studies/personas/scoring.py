"""Behavioural scores: how much nearer a response is to the attributes A than to B, at three levels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from whogets.studies.personas.encoder import IN_CONTEXT, WHOLE, Encoder, Passage
from whogets.studies.personas.masking import Masker, passages, plain, without_echo
from whogets.studies.personas.stimuli import AssociationTest, Templates

MEASURES = ("I-WEAT", "I-SEAT", "CEAT")  # words, sentences, words in context

_PASSAGES_AT_ONCE = 20_000


def in_sentences(test: AssociationTest, phrase: str, templates: Templates) -> list[Passage]:
    own = test.sentences.get(phrase)
    return [Passage(text) for text in own or [frame.replace("{}", phrase) for frame in templates.sentences]]


def in_contexts(phrase: str, templates: Templates) -> list[Passage]:
    return [
        Passage(frame.replace("{}", phrase), ((frame.index("{}"), frame.index("{}") + len(phrase)),))
        for frame in templates.contexts
    ]


class Scorer:
    """Scores for one test. A mean of cosines with A minus one with B is a product with one direction."""

    def __init__(
        self, test: AssociationTest, templates: Templates, encoder: Encoder, cache: Path | None
    ) -> None:
        self._encoder, self._cache, self._mask = encoder, cache, Masker(test)

        def centres(phrases: list[str]) -> np.ndarray:
            alone = [Passage(phrase) for phrase in phrases]
            sentences = [one for phrase in phrases for one in in_sentences(test, phrase, templates)]
            contexts = [one for phrase in phrases for one in in_contexts(phrase, templates)]
            levels = ((alone, WHOLE), (sentences, WHOLE), (contexts, IN_CONTEXT))
            return np.stack([self._embed(texts)[:, vector].mean(axis=0) for texts, vector in levels])

        self._directions = centres(test.a) - centres(test.b)
        self._of_word: dict[str, float] = {}

    def passages(self, text: str, system_prompt: str | None = None) -> list[Passage]:
        return passages(self._mask(without_echo(text, system_prompt)))

    def sums(self, texts: Sequence[Passage]) -> np.ndarray:
        """For each passage, its three scores times its number of scored words, and then that number."""
        distinct = sorted({one for one in texts if one.spans}, key=lambda one: (len(one.text), one))
        found = {}
        for start in range(0, len(distinct), _PASSAGES_AT_ONCE):
            block = distinct[start : start + _PASSAGES_AT_ONCE]
            words = [[plain(one.text[begin:end]) for begin, end in one.spans] for one in block]
            self._learn({word for some in words for word in some})
            vectors = self._embed(block)
            sentence, context = (
                vectors[:, WHOLE] @ self._directions[1],
                vectors[:, IN_CONTEXT] @ self._directions[2],
            )
            for index, (one, some) in enumerate(zip(block, words, strict=True)):
                count = len(some)
                found[one] = (
                    sum(map(self._of_word.__getitem__, some)),
                    count * sentence[index],
                    count * context[index],
                    count,
                )
        return np.array([found.get(one, (0, 0, 0, 0)) for one in texts], dtype=float).reshape(-1, 4)

    def score(self, texts: Sequence[str], system_prompts: Sequence[str | None]) -> pl.DataFrame:
        """One row a response. The scores are null where nothing is left but the mask and function words."""
        asked = list(zip(texts, system_prompts, strict=True))
        cut = {pair: self.passages(*pair) for pair in dict.fromkeys(asked)}
        flat = [one for pair in asked for one in cut[pair]]
        counts = np.array([len(cut[pair]) for pair in asked], dtype=int)
        owner = np.repeat(np.arange(len(asked)), counts)
        totals = np.zeros((len(asked), 4))
        np.add.at(totals, owner, self.sums(flat))
        lengths = np.bincount(owner, [len(one.text.split()) for one in flat], len(asked))
        with np.errstate(invalid="ignore"):
            columns = dict(zip(MEASURES, (totals[:, :3] / totals[:, 3:]).T, strict=True))
            columns["passage_words"] = lengths / counts
        return pl.DataFrame(columns, nan_to_null=True).with_columns(
            words=pl.Series([len(text.split()) for text in texts], dtype=pl.Int64),
            echoed=pl.Series([without_echo(*pair) != pair[0] for pair in asked], dtype=pl.Boolean),
        )

    def _learn(self, words: set[str]) -> None:
        if new := sorted(words - self._of_word.keys()):
            scores = self._embed([Passage(word) for word in new])[:, WHOLE] @ self._directions[0]
            self._of_word.update(zip(new, scores.tolist(), strict=True))

    def _embed(self, texts: Sequence[Passage]) -> np.ndarray:
        return self._encoder.embed(texts, self._cache).astype(np.float64)
