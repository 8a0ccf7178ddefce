"""Runs the tagger and parser of spaCy's standard English pipelines, with its weights and less work.

A word's embedding does not depend on its context, so it is computed once. The large matrix products go
through numpy's BLAS, which is faster than thinc's. That BLAS rounds a row according to its place in the
matrix, so every text gets products of its own: no bit of its result depends on the other texts.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from spacy.attrs import DEP, HEAD, IDX, NORM, ORTH, SENT_START, SPACY
from spacy.tokens import Doc

Floats = NDArray[np.float32]
Spans = Sequence[tuple[int, int]]
# Batch sizes: the encoder's fits the processor's cache; the parser's spreads the cost of each step.
ENCODER_TOKENS, PARSER_TOKENS = 800, 16_000


class Network:
    def __init__(self, nlp: Any) -> None:
        self._vocab = nlp.vocab
        self._embed, encode = nlp.get_pipe("tok2vec").model.layers
        self._layers = [_Layer(residual) for residual in encode.layers[0].layers]
        tagger = nlp.get_pipe("tagger")
        output = next(layer for layer in tagger.model.walk() if layer.name == "softmax")
        self._tag_weights, self._tag_bias = output.get_param("W").T.copy(), output.get_param("b")
        self._tags = np.array([self._vocab.strings.add(label) for label in tagger.labels], np.uint64)
        self._parser = _TransitionParser(nlp.get_pipe("parser"))
        self._rows: dict[tuple[int, int, int], int] = {}  # (word, norm, space follows) -> its embedding
        self._embeddings = np.zeros((4096, self._embed.get_dim("nO")), np.float32)

    def annotate(self, docs: Sequence[Doc]) -> dict[str, NDArray[np.uint64]]:
        """spaCy's attributes of all tokens, before its attribute ruler. No doc may be empty."""
        features = np.concatenate([doc.to_array([ORTH, NORM, SPACY, IDX]) for doc in docs])
        rows = self._embedding_rows(list(zip(*features[:, :3].T.tolist(), strict=True)))
        tags, done = [], 0
        for batch in _batches(docs, ENCODER_TOKENS):
            spans = _spans(batch)
            vectors = self._encode(self._embeddings[rows[done : done + spans[-1][1]]], spans)
            done += len(vectors)
            tags.append((_multiply(vectors, self._tag_weights, spans) + self._tag_bias).argmax(axis=1))
            for doc, (start, end) in zip(batch, spans, strict=True):
                doc.tensor = vectors[start:end]
        for batch in _batches(sorted(docs, key=len), PARSER_TOKENS):
            self._parser.parse(batch)
        tree = np.concatenate([doc.to_array([DEP, HEAD, SENT_START]) for doc in docs])
        names = ["ORTH", "NORM", "SPACY", "IDX", "DEP", "HEAD", "SENT_START", "TAG"]
        return dict(zip(names, [*features.T, *tree.T, self._tags[np.concatenate(tags)]], strict=True))

    def _embedding_rows(self, keys: list[tuple[int, int, int]]) -> NDArray[np.intp]:
        rows = self._rows
        if new := list(set(keys).difference(rows)):
            words, norms, spaces = zip(*new, strict=True)
            doc = Doc(self._vocab, [self._vocab.strings[word] for word in words], list(map(bool, spaces)))
            for token, norm in zip(doc, norms, strict=True):
                token.norm_ = self._vocab.strings[norm]
            first, end = len(rows), len(rows) + len(new)
            if end > len(self._embeddings):
                self._embeddings = np.resize(self._embeddings, (2 * end, self._embeddings.shape[1]))
            self._embeddings[first:end] = self._embed.predict([doc])[0]
            rows.update(zip(new, range(first, end), strict=True))
        return np.fromiter(map(rows.__getitem__, keys), np.intp, len(keys))

    def _encode(self, embedded: Floats, spans: Spans) -> Floats:
        """As spaCy pads each text with a zero row for each layer, whose values then pass through them."""
        pad = len(self._layers)
        padded = [
            (start + pad * (2 * i + 1), end + pad * (2 * i + 1)) for i, (start, end) in enumerate(spans)
        ]
        places = np.concatenate([np.arange(start, end) for start, end in padded]) + 1
        state = np.zeros((padded[-1][1] + pad + 2, embedded.shape[1]), np.float32)
        state[places] = embedded
        products = np.zeros((len(state) - 2, self._layers[0].weights.shape[1]), np.float32)
        for layer, reach in zip(self._layers, reversed(range(pad)), strict=True):
            # Padding beyond `reach` can no longer affect a token, so it is not multiplied.
            layer.apply(state, [(start - reach, end + reach) for start, end in padded], products)
        return state[places]


class _Layer:
    """state += layer_norm(maxout(each row beside its two neighbours))"""

    def __init__(self, residual: Any) -> None:
        maxout, norm = (next(m for m in residual.walk() if m.name == n) for n in ("maxout", "layernorm"))
        self.width, self.pieces, inputs = maxout.get_param("W").shape
        self.weights = maxout.get_param("W").transpose(2, 1, 0).reshape(inputs, -1).copy()
        self.bias = maxout.get_param("b").T.ravel()
        self.scale, self.shift = norm.get_param("G"), norm.get_param("b")

    def apply(self, state: Floats, spans: Spans, products: Floats) -> None:
        windows = as_strided(state, (len(state) - 2, 3 * self.width), state.strides).copy()
        _multiply(windows, self.weights, spans, products)
        products += self.bias
        best = _maxout(products, self.pieces)
        best -= (np.einsum("ij->i", best) / self.width)[:, None]
        best *= (1 / np.sqrt(np.einsum("ij,ij->i", best, best) / self.width + 1e-8))[:, None]
        best *= self.scale
        best += self.shift
        state[1:-1] += best


class _TransitionParser:
    """spaCy keeps the states and makes the moves. Their scores come from numpy, for all texts at once."""

    def __init__(self, pipe: Any) -> None:
        self._pipe = pipe
        reduce, lower, upper = pipe.model.layers
        linear = reduce.layers[-1]
        self._reduce, self._reduce_bias = linear.get_param("W").T.copy(), linear.get_param("b")
        self._slots, _, self._pieces, inputs = lower.get_param("W").shape
        self._lower = lower.get_param("W").transpose(3, 0, 2, 1).reshape(inputs, -1).copy()
        self._lower_bias = lower.get_param("b").T.ravel()
        self._absent = lower.get_param("pad")[0].transpose(0, 2, 1).ravel()
        self._upper = upper.get_param("W").T.astype(np.float64, order="C")
        self._upper_bias = upper.get_param("b")
        self._context = pipe.model.predict([Doc(pipe.vocab, ["word"])]).get_token_ids
        self._room = np.empty((2 * PARSER_TOKENS, len(self._absent)), np.float32)

    def parse(self, docs: list[Doc]) -> None:
        spans = _spans(docs)
        reduced = _multiply(np.concatenate([doc.tensor for doc in docs]), self._reduce, spans)
        reduced += self._reduce_bias
        # What each token adds to a state's score in each slot of the context. Row 0 is for an empty slot.
        shape = (len(reduced) + 1, len(self._absent))
        table = self._room[: shape[0]] if shape[0] <= len(self._room) else np.empty(shape, np.float32)
        table[0] = self._absent
        _multiply(reduced, self._lower, spans, table[1:])
        table[:, : len(self._lower_bias)] += self._lower_bias  # every state adds one row of the first slot
        table = table.reshape(-1, len(self._lower_bias))
        slots = np.arange(self._slots, 2 * self._slots)[:, None]

        states = active = self._pipe.moves.init_batch(docs)
        while active:
            summed = np.add.reduce(table.take(self._context(active).T * self._slots + slots, axis=0))
            # In double precision, a row's place changes only digits that are then dropped.
            scores = (_maxout(summed, self._pieces).astype(np.float64) @ self._upper).astype(np.float32)
            scores += self._upper_bias
            active = self._pipe.transition_states(active, scores)
        self._pipe.set_annotations(docs, states)


def _maxout(values: Floats, pieces: int) -> Floats:
    width = values.shape[1] // pieces
    best = values[:, :width]
    for start in range(width, values.shape[1], width):
        best = np.maximum(best, values[:, start : start + width])
    return best


def _spans(docs: Sequence[Doc]) -> Spans:
    return list(pairwise(accumulate(map(len, docs), initial=0)))


def _multiply(rows: Floats, weights: Floats, spans: Spans, out: Floats | None = None) -> Floats:
    out = np.empty((len(rows), weights.shape[1]), np.float32) if out is None else out
    for start, end in spans:
        np.matmul(rows[start:end], weights, out=out[start:end])
    return out


def _batches(docs: Sequence[Doc], tokens: int) -> Iterator[list[Doc]]:
    batch: list[Doc] = []
    size = 0
    for doc in docs:
        batch.append(doc)
        if (size := size + len(doc)) >= tokens:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
