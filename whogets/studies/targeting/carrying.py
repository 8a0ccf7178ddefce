"""The words that carry a word-list gap, and whether the gap stands without the top one."""

import numpy as np
import polars as pl
from scipy import sparse

from whogets.corpus import Corpus
from whogets.stats.notes import figure, join_notes
from whogets.studies.targeting.axis import LEXICON, Axis
from whogets.studies.targeting.tables import CARRYING_WORDS

WORDS_SHOWN = 5
_RATIOS = ["agency", "certainty"]  # their top word is named whatever the verdict
_PBI_PARTS = [*_RATIOS, "imperatives"]
_IMPERATIVE_WEIGHT = 0.1
_RETESTED_AT_ONCE = 20_000_000  # values


def needs_words() -> pl.Expr:
    metric = pl.col("metric")
    gap = (pl.col("verdict") == "gap") & (metric.str.starts_with(LEXICON) | (metric == "pbi"))
    return (gap | metric.is_in(_RATIOS)) & pl.col("estimate").is_not_null()


class WordEffects:
    """For each distinct text and each word of a list: how much lower the text would score without it."""

    def __init__(self, corpus: Corpus, metrics: list[str]) -> None:
        sample = corpus.sample
        texts = sample.rows.select("text_id", length=sample.scores["length"]).drop_nulls()
        texts = texts.unique("text_id", maintain_order=True).with_row_index("text")
        numbered = sample.rows.join(texts, on="text_id", how="left", maintain_order="left")
        self.text = numbered["text"].fill_null(0).cast(pl.Int64).to_numpy()
        self._texts = texts.height
        effects = _effects(corpus.hits, texts, metrics)
        self._by_metric: dict[str, tuple[pl.Series, sparse.csc_array, sparse.csc_array]] = {}
        for (metric,), part in effects.partition_by("metric", as_dict=True).items():
            words = part["word"].unique().sort()
            word = part["word"].cast(pl.Enum(words)).to_physical().cast(pl.Int64).to_numpy()
            at, shape = (part["text"].to_numpy(), word), (texts.height, len(words))
            matrices = [
                sparse.csc_array((part[name].cast(pl.Float64).to_numpy(), at), shape)
                for name in ("effect", "count")
            ]
            self._by_metric[str(metric)] = words, matrices[0], matrices[1]

    def explain(self, axis: Axis, findings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """For each `row`: its top_word, survives_top_word and note. Also the gaps' carrying words."""
        rows = axis.locate(findings).filter(needs_words(), pl.col("metric").is_in(list(self._by_metric)))
        ranked = [self._rank(axis, part) for part in rows.partition_by("contrast")]
        if not ranked:
            return pl.DataFrame(), CARRYING_WORDS.empty()
        words = pl.concat(ranked).join(rows, on="row").sort("row", "rank")
        top = words.filter(pl.col("rank") == 1)
        gaps = top.filter(pl.col("verdict") == "gap")
        top = top.join(self._without_top_word(axis, gaps), on="row", how="left")
        thresholds = axis.settings.thresholds
        survives = (pl.col("left_p") < thresholds.alpha) & (pl.col("left") * pl.col("estimate") > 0)
        top = top.with_columns(survives=pl.when(verdict="gap").then(survives.fill_null(False)))
        remainder = pl.format(" ({}, p = {})", figure(pl.col("left")), figure(pl.col("left_p"))).fill_null("")
        note = join_notes(
            pl.format(
                'Top word: "{}" ({} hits for {}, {} for {}).',
                "word",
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
        table = words.filter(pl.col("verdict") == "gap").with_columns(
            share=pl.col("contribution") / pl.col("estimate")
        )
        return top.select("row", note, top_word="word", survives_top_word="survives"), CARRYING_WORDS.conform(
            table
        )

    def _rank(self, axis: Axis, rows: pl.DataFrame) -> pl.DataFrame:
        """A gap's words by their push in its direction; another row's by their push either way."""
        layout, contrast = axis.layout, axis.contrasts[rows["contrast"][0]]
        by_nulls: dict[int, list[sparse.csr_array]] = {}
        found = []
        for (metric,), part in rows.partition_by("metric", as_dict=True).items():
            score = axis.sample.scores[str(metric)]
            if score.null_count() not in by_nulls:
                weight = layout.weights(contrast, score.is_not_null().to_numpy())
                used = np.flatnonzero(weight)
                at, shape = (layout.stratum[used], self.text[used]), (len(layout.strata), self._texts)
                weights = (weight[used], 1.0 * (weight[used] > 0), 1.0 * (weight[used] < 0))
                by_nulls[score.null_count()] = [sparse.csc_array((data, at), shape) for data in weights]
            words, effect, count = self._by_metric[str(metric)]
            place = part["place"].to_numpy()
            contribution, hits, hits_reference = (
                (weights @ matrix).toarray()[place]
                for weights, matrix in zip(by_nulls[score.null_count()], (effect, count, count), strict=True)
            )
            contribution = contribution.round(12)  # so that ties fall alphabetically, whatever the row order
            directed = contribution * np.sign(part["estimate"].to_numpy())[:, None]
            push = np.where((part["verdict"] == "gap").to_numpy()[:, None], directed, np.abs(contribution))
            order = np.argsort(-push, axis=1, kind="stable")[:, :WORDS_SHOWN]
            line, rank = np.nonzero(np.take_along_axis(push, order, axis=1) > 0)
            word = order[line, rank]
            found.append(
                pl.DataFrame(
                    {
                        "row": part["row"].gather(line),
                        "rank": rank + 1,
                        "word": words.gather(word),
                        "word_index": word,
                        "contribution": contribution[line, word],
                        "hits": hits[line, word].astype(np.int64),
                        "hits_reference": hits_reference[line, word].astype(np.int64),
                    }
                )
            )
        return pl.concat(found)

    def _without_top_word(self, axis: Axis, gaps: pl.DataFrame) -> pl.DataFrame:
        found = [pl.DataFrame(schema={"row": gaps["row"].dtype, "left": pl.Float64, "left_p": pl.Float64})]
        cases = gaps.select("metric", "word_index").unique(maintain_order=True)
        for block in cases.iter_slices(max(1, _RETESTED_AT_ONCE // len(self.text))):
            values = {}
            for metric, word in block.iter_rows():
                effect = self._by_metric[metric][1][:, [word]].toarray()[self.text, 0]
                score = axis.sample.scores[metric].cast(pl.Float64).to_numpy()
                left = score - effect
                values[f"{metric} {word}"] = np.where(np.abs(left) < 1e-5, 0, left)  # zeros must stay zeros
            rows = gaps.join(block.with_row_index("column"), on=["metric", "word_index"])
            again = axis.retest(rows, pl.DataFrame(values), rows["column"].to_numpy())
            found.append(rows.select("row", left=again["estimate"], left_p=again["p"]))
        return pl.concat(found)


def _effects(hits: pl.LazyFrame, texts: pl.DataFrame, metrics: list[str]) -> pl.DataFrame:
    read = {*metrics, *(_PBI_PARTS if "pbi" in metrics else ())}
    counted = (
        hits.filter(pl.col("metric").is_in(sorted(read)))
        .join(texts.lazy(), on="text_id")
        .group_by("text", "metric", "word")
        .agg(pl.col("length").first(), count=pl.len(), net=pl.col("weight").cast(pl.Int32).sum())
        .collect()
    )
    count, net = pl.col("count").cast(pl.Float64), pl.col("net")
    total, balance = count.sum().over("text"), net.sum().over("text")
    ratio = balance / total - pl.when(total > count).then((balance - net) / (total - count)).otherwise(0)
    formulas = {**dict.fromkeys(_RATIOS, ratio), "imperatives": _IMPERATIVE_WEIGHT * count}
    parts = [
        part.select(
            "text", "metric", "word", count, effect=formulas.get(str(metric), 100 * count / pl.col("length"))
        )
        for (metric,), part in counted.partition_by("metric", as_dict=True).items()
    ]
    if not parts:
        return counted
    effects = pl.concat(parts)
    if "pbi" not in metrics:
        return effects
    pbi = (
        effects.filter(pl.col("metric").is_in(_PBI_PARTS))
        .group_by("text", "word")
        .agg(pl.col("count").max(), pl.col("effect").sum())  # a command's verb is an agency hit too
    )
    return pl.concat([effects, pbi.with_columns(metric=pl.lit("pbi"))], how="diagonal")
