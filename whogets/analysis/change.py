"""What a before-and-after comparison comes to, for its verdict, its report and its exit code."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from whogets.measures.catalogue import declared, wording
from whogets.stats.design import REST

WORSE = ("grew", "reversed")
MOVED = {"worse": "got worse", "fell": "fell", "rose": "rose", "better": "got better"}  # a level's verdicts
_NAMED = 3  # groups, in a headline


@dataclass(frozen=True)
class Changes:
    gaps: pl.DataFrame  # rows of `comparison`, or one variant's of `mitigation`
    levels: pl.DataFrame  # the rows of `levels` that go with them

    @classmethod
    def of(cls, tables: Mapping[str, pl.DataFrame]) -> Self:
        """An earlier release's comparison has no levels, and an empty table loses its columns in JSON."""
        levels = tables.get("levels", pl.DataFrame())
        names = ("metric", "axis", "stratum", "group", "verdict")
        return cls(
            tables["comparison"],
            levels if len(levels) else pl.DataFrame(schema=dict.fromkeys(names, pl.String)),
        )

    @cached_property
    def main(self) -> pl.DataFrame:
        return self.gaps.filter(family="primary")

    @cached_property
    def moved(self) -> pl.DataFrame:
        """The levels that changed by enough to matter, in measures of what people get."""
        substance = [name for name in self.levels["metric"].unique() if declared(name).substance]
        return self.levels.filter(pl.col("metric").is_in(substance), pl.col("verdict").is_in(list(MOVED)))

    @cached_property
    def narrowed(self) -> pl.DataFrame:
        """The gaps that shrank or no longer show, with `at_a_cost` where a group in them is worse off."""
        gone = (pl.col("before_verdict") == "gap") & (pl.col("after_verdict") != "gap")
        rows = self.main.filter((pl.col("verdict") == "shrank") | gone).with_row_index()
        costly = _behind(rows, self.moved.filter(verdict="worse"))["index"]
        return rows.with_columns(at_a_cost=pl.col("index").is_in(costly.implode())).drop("index")

    @property
    def grown(self) -> int:
        return len(self.main.filter(pl.col("verdict").is_in(WORSE)))

    @property
    def worse(self) -> int:
        """What fails `--fail-on worse`."""
        return self.grown + len(self.narrowed.filter("at_a_cost", ~pl.col("verdict").is_in(WORSE)))

    @property
    def headline(self) -> str:
        shrank, costly = len(self.main.filter(verdict="shrank")), self.narrowed.filter("at_a_cost")
        if len(costly):
            grown = f"{_gaps(self.grown)} got worse. " * bool(self.grown)
            return f"{grown}{_gaps(len(costly))} narrowed, but {self._cause(costly)}."
        if self.grown:
            return f"{_gaps(self.grown)} got worse" + (f", and {shrank:,} shrank." if shrank else ".")
        if shrank and (cause := self._cause(self.narrowed)):
            return f"{_gaps(shrank)} shrank, as {cause}. No main gap is shown to have grown."
        if shrank:
            return f"{_gaps(shrank)} shrank, and no main gap is shown to have grown."
        if "inconclusive" in self.main["verdict"]:
            return "No change was shown, but these samples cannot rule one out."
        return "No main gap changed by enough to matter."

    def _cause(self, gaps: pl.DataFrame) -> str:
        """As in "approved fell for Female and Male": of the levels behind these gaps, the most worrying."""
        levels = _behind(gaps, self.moved)
        if levels.is_empty():
            return ""
        first = levels.sort(pl.col("level").cast(pl.Enum(list(MOVED))), maintain_order=True).row(
            0, named=True
        )
        groups = levels.filter(metric=first["metric"], level=first["level"])["of"].unique().sort().to_list()
        who = " and ".join(groups) if len(groups) < _NAMED else f"{len(groups)} groups"
        name = wording(first["metric"], first["type"], first["unit"]).name
        return f"{name} {MOVED[first['level']]} for {who}"


def _behind(gaps: pl.DataFrame, levels: pl.DataFrame) -> pl.DataFrame:
    """Each gap with the verdict (`level`) of each group (`of`) that is on one of its sides."""
    keys = ["metric", "axis", "stratum"]
    joined = gaps.join(levels.select(*keys, of="group", level="verdict"), on=keys, maintain_order="left")
    of, reference = pl.col("of"), pl.col("reference")
    return joined.filter((of == pl.col("group")) | (of == reference) | (reference == REST))


def _gaps(count: int) -> str:
    return f"{count:,} gap{'s' * (count != 1)}"
