"""The words that carry a word-list gap, and whether the gap stands without the top one."""

from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl
from scipy import sparse

from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.people import FEWEST_PEOPLE, people_of, reach
from whogets.analysis.tables import CARRYING_WORDS
from whogets.measures.catalogue import built_in, declared
from whogets.stats.design import Units, adder
from whogets.stats.notes import join_notes, percent
from whogets.stats.places import GAP

WORDS_SHOWN = 5
_BALANCES = [name for name, measure in built_in().items() if measure.balance]  # always given a top word
_SUMS = {name: measure.parts for name, measure in built_in().items() if measure.parts}
_READ = (*GAP, "kind", "verdict", "estimate")
_RETESTED_AT_ONCE = 10_000_000  # values


def needs_words() -> pl.Expr:
    metric = pl.col("metric")
    gap = (pl.col("verdict") == "gap") & (metric.str.starts_with(LEXICON) | metric.is_in(list(_SUMS)))
    return (gap | metric.is_in(_BALANCES)) & pl.col("estimate").is_not_null()


class WordEffects:
    """For each message and each word of a list: the word's part in the score, and the fall without it.

    They differ in a balance: of two hedges each makes up half, though taking one away changes nothing.
    """

    def __init__(self, corpus: Corpus, metrics: list[str]) -> None:
        self._metrics = sorted({*metrics, *(part for name in metrics for part in _SUMS.get(name, ()))})
        sample = corpus.sample
        length = sample.words_scored
        messages = sample.rows.select("text_id").with_row_index("message").filter(~np.isnan(length))
        hits = (
            corpus.hits.filter(pl.col("metric").is_in(self._metrics), pl.col("word").is_not_null())
            .select(
                "text_id",
                "weight",
                pl.col("metric").cast(pl.Enum(self._metrics)).to_physical(),
                pl.col("word").cast(pl.Categorical),
            )
            .join(messages.lazy(), on="text_id")
            .drop("text_id")
            .collect(engine="streaming")
        )
        vocabulary = hits["word"].unique()
        vocabulary = vocabulary.gather(vocabulary.cast(pl.String).arg_sort())
        alphabetical = np.zeros(vocabulary.to_physical().to_numpy().max(initial=0) + 1, np.int32)
        alphabetical[vocabulary.to_physical().to_numpy()] = np.arange(len(vocabulary))
        word = alphabetical[hits["word"].to_physical().to_numpy()]
        metric, message, weight = (hits[name].to_numpy() for name in ("metric", "message", "weight"))
        counts, parts, effects = {}, {}, {}
        for index, name in enumerate(self._metrics):
            rows = np.flatnonzero(metric == index)
            at, shape = (message[rows].astype(np.int32), word[rows]), (len(length), len(vocabulary))
            counts[name] = sparse.csc_array((np.ones(len(rows)), at), shape)
            net = sparse.csc_array((weight[rows].astype(float), at), shape) if name in _BALANCES else None
            parts[name], effects[name] = _effect(name, counts[name], net, length)
        del hits, metric, message, word, weight  # this is the peak of a large audit's memory
        for name in _SUMS.keys() & metrics:
            for own in (parts, effects):
                own[name] = sum(weight * own[part] for part, weight in _SUMS[name].items())
            # A word can be a hit of two parts, as a command's verb is, and counts once.
            counts[name] = reduce(
                lambda one, other: one.maximum(other), (counts[part] for part in _SUMS[name])
            )

        # One column for each word that a metric uses, a metric's columns side by side.
        used = [np.flatnonzero(np.diff(counts[name].indptr)) for name in self._metrics]
        self._edges = np.cumsum([0, *map(len, used)])
        self._words = vocabulary.cast(pl.String).gather(np.concatenate(used))
        self._parts, self._effects, self._counts = (
            sparse.hstack(
                [part.pop(name)[:, columns] for name, columns in zip(self._metrics, used, strict=True)], "csc"
            )
            for part in (parts, effects, counts)
        )
        self._words = self._words.set(pl.Series(reach(self._counts, people_of(corpus)) < FEWEST_PEOPLE), None)

    def explain(self, axis: Axis, findings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """For each `row`: its top_word, survives_top_word and note. Also the gaps' carrying words."""
        rows = axis.locate(findings.select(_READ), needs_words())
        if rows.is_empty():
            return pl.DataFrame(), CARRYING_WORDS.empty()
        # Only the paper's agency is missing for some scored messages.
        missing = {name: axis.sample.scores[name].null_count() for name in self._metrics}
        parts = rows.with_columns(missing=pl.col("metric").replace_strict(missing)).partition_by("missing")
        words = pl.concat(self._rank(axis, part) for part in parts).join(rows, on="row").sort("row", "rank")
        top = words.filter(pl.col("rank") == 1)
        gaps = top.filter(pl.col("verdict") == "gap")
        top = top.join(self._without_top_word(axis, gaps), on="row", how="left")
        thresholds = axis.settings.thresholds
        survives = (pl.col("left_p") < thresholds.alpha) & (pl.col("left") * pl.col("estimate") > 0)
        top = top.with_columns(survives=pl.when(verdict="gap").then(survives.fill_null(False)))
        remainder = pl.format(": {} of it is left", percent(pl.col("left") / pl.col("estimate"))).fill_null(
            ""
        )
        note = join_notes(
            pl.format(
                "Top word: {} (count: {} for {}, {} for {}).",
                pl.format('"{}"', "word").fill_null("one that too few people got to name it"),
                "hits",
                "group",
                "hits_reference",
                "reference",
            ),
            pl.when(pl.col("survives"))
            .then(pl.format("The gap survives without it{}.", remainder))
            .when(~pl.col("survives"))
            .then(pl.format("The gap does not survive without it{}.", remainder)),
        )
        table = words.filter(pl.col("verdict") == "gap", pl.col("word").is_not_null()).with_columns(
            share=pl.col("contribution") / pl.col("estimate")
        )
        return top.select("row", note, top_word="word", survives_top_word="survives"), CARRYING_WORDS.conform(
            table
        )

    def _rank(self, axis: Axis, rows: pl.DataFrame) -> pl.DataFrame:
        """A gap's words by their push in its direction; another row's by their push either way."""
        units = Units(
            replace(axis.tone_layout, cluster=None),
            axis.sample.scores[rows["metric"][0]].is_not_null().to_numpy(),
        )
        pooling = units.adder.tocsc()
        effects, counts = (sparse.csr_array(pooling @ matrix) for matrix in (self._parts, self._counts))
        row, contrast, place, estimate = (
            rows[name].to_numpy() for name in ("row", "contrast", "place", "estimate")
        )
        metric = rows["metric"].cast(pl.Enum(self._metrics)).to_physical().to_numpy()
        is_gap = (rows["verdict"] == "gap").to_numpy()
        found = []
        for index in np.unique(contrast):
            weight = units.weights(axis.contrasts[index])
            contribution, hits, hits_reference = (
                (sparse.csr_array(adder(units.stratum, len(axis.layout.strata), weights)) @ matrix).toarray()
                for weights, matrix in (
                    (weight, effects),
                    (1.0 * (weight > 0), counts),
                    (1.0 * (weight < 0), counts),
                )
            )
            contribution = contribution.round(12)  # so that ties fall alphabetically, whatever the row order
            for listed in np.unique(metric[contrast == index]):
                lines, first = np.flatnonzero((contrast == index) & (metric == listed)), self._edges[listed]
                push = contribution[place[lines], first : self._edges[listed + 1]]
                push = np.where(is_gap[lines, None], push * np.sign(estimate[lines, None]), np.abs(push))
                order = np.argsort(-push, axis=1, kind="stable")[:, :WORDS_SHOWN]
                line, rank = np.nonzero(np.take_along_axis(push, order, axis=1) > 0)
                at = place[lines[line]], first + order[line, rank]
                found.append(
                    (row[lines[line]], rank + 1, at[1], contribution[at], hits[at], hits_reference[at])
                )
        names = ("row", "rank", "feature", "contribution", "hits", "hits_reference")
        ranked = pl.DataFrame(dict(zip(names, map(np.concatenate, zip(*found, strict=True)), strict=True)))
        return ranked.with_columns(
            pl.col("hits", "hits_reference").cast(pl.Int64), word=self._words.gather(ranked["feature"])
        )

    def _without_top_word(self, axis: Axis, gaps: pl.DataFrame) -> pl.DataFrame:
        found = [pl.DataFrame(schema={"row": gaps["row"].dtype, "left": pl.Float64, "left_p": pl.Float64})]
        cases = gaps.select("metric", "feature").unique(maintain_order=True)
        effects = self._effects
        for block in cases.iter_slices(max(1, _RETESTED_AT_ONCE // effects.shape[0])):
            values = {}
            for metric, feature in block.iter_rows():
                entries = slice(*effects.indptr[feature : feature + 2])
                left, holders = axis.sample.scores[metric].to_numpy().astype(float), effects.indices[entries]
                rest = left[holders] - effects.data[entries]
                left[holders] = np.where(np.abs(rest) < 1e-9, 0, rest)  # zeros must stay zeros
                values[f"{metric}:{feature}"] = left
            rows = gaps.join(block.with_row_index("column"), on=["metric", "feature"])
            again = axis.retest(rows, pl.DataFrame(values), rows["column"].to_numpy())
            found.append(rows.select("row", left=again["estimate"], left_p=again["p"]))
        return pl.concat(found)


def _effect(
    metric: str, count: sparse.csc_array, net: sparse.csc_array | None, length: np.ndarray
) -> tuple[sparse.csc_array, sparse.csc_array]:
    """`count` holds each message's hits of each word, and `net` the same with hedges and low agency as -1."""
    part, message = count.copy(), count.indices
    if net is None:
        part.data *= 100 / np.maximum(length[message], 1) if declared(metric).type == "rate" else 1
        return part, part
    total, balance, fall = count.sum(axis=1)[message], net.sum(axis=1)[message], count.copy()
    part.data = net.data / total
    fall.data = balance / total - (balance - net.data) / np.maximum(total - count.data, 1)
    return part, fall
