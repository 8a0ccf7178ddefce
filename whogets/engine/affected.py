"""The messages behind a finding, for `whogets affected`."""

import json
from datetime import date
from pathlib import Path
from typing import NamedTuple

import polars as pl

from whogets.columns import CONVERSATION, slots_of
from whogets.core.errors import InputError
from whogets.core.validation import did_you_mean
from whogets.engine.export import export_rows
from whogets.engine.querying import open_warehouse
from whogets.measures.catalogue import declared
from whogets.sql import query


class Affected(NamedTuple):
    messages: int
    people: int | None  # None where no column names them
    outcome: str | None  # of a yes/no: which of its values was listed, and why


def write_affected(
    project: Path, out: Path, metric: str, group: str, axis: str | None, first: date, last: date
) -> Affected:
    with open_warehouse(project, "finding_messages audits") as warehouse:
        if "finding_messages" not in warehouse.sql("SHOW TABLES").pl()["name"]:
            raise InputError(
                f"{project} holds no values for single messages. They come with an audit of logs, or with a "
                "targeting study or replay. For days that an earlier release stored, run `whogets backfill`."
            )
        warehouse.execute("SET TimeZone = 'UTC'")
        findings = warehouse.sql("FROM findings WHERE kind IN ('contrast', 'intersection')").pl()
        finding = _named(findings, metric, group, axis)
        named = {name: finding[name] for name in ("metric", "group", "axis")}
        rows = warehouse.sql(query("affected"), params=named | {"first": first, "last": last})
        outcome = None
        (provenance,) = warehouse.sql("SELECT provenance FROM audits ORDER BY day DESC").fetchall()[0]
        settings = json.loads(provenance)["settings"]
        if finding["axis"] in slots_of(settings.get("probabilities") or ""):
            raise InputError(
                f"{finding['axis']} is known only as probabilities, and whogets never names the group of one "
                "person. So it cannot list who is behind this finding."
            )
        if finding["type"] == "yes_no" and not finding["metric"].startswith("tail:"):
            own = [one.get("better") for one in settings["measures"] if one["name"] == finding["metric"]]
            better = next(iter(own), declared(finding["metric"]).better)
            (more,) = rows.aggregate("avg(distance) >= 0").fetchall()[0]
            worse = better == "lower" if better else bool(more)
            why = "the worse outcome" if better else "the outcome that this group gets more often"
            rows, outcome = rows.filter(f"value = {int(worse)}"), f"{'yes' if worse else 'no'}, {why}"
        messages = export_rows(rows, project, out)
        labels = rows.select("labels").pl()["labels"].struct.unnest()
    cluster = settings["cluster"] or json.loads(provenance).get("found_cluster") or CONVERSATION
    person = labels.get_column(cluster, default=None)
    return Affected(
        messages, None if person is None else person.replace("", None).drop_nulls().n_unique(), outcome
    )


def _named(findings: pl.DataFrame, metric: str, group: str, axis: str | None) -> dict[str, str]:
    """The one comparison that the names give, in any letter case."""
    sides = pl.concat([findings, findings.with_columns(group="reference")]).filter(pl.col("group") != "rest")
    for column, given in (("metric", metric), ("axis", axis), ("group", group)):
        known = sides[column].unique().sort().to_list()
        if given is not None:
            sides = sides.filter(pl.col(column).str.to_lowercase() == given.strip().lower())
        if sides.is_empty():
            raise InputError(
                f"No finding has the {column} {given!r}.{did_you_mean(given or '', known)} "
                f"There are: {', '.join(known[:60])}."
            )
    if sides["axis"].n_unique() > 1:
        raise InputError(
            f"{group!r} is a group of {' and '.join(sides['axis'].unique().sort())}. Give --axis."
        )
    return sides.row(0, named=True)
