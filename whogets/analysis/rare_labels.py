"""Stand-ins for the labels and file names that may point to a person. Stored rows keep the real ones.

A shifted cell or a free-text answer puts a name where a group should be. Some logs have a file a customer.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import polars as pl

from whogets.analysis.people import FEWEST_PEOPLE
from whogets.analysis.results import Results
from whogets.expectations.runner import Check
from whogets.text.ordinary import is_name, may_be_personal

_LONG_NUMBER = re.compile(r"(?<!\d)(?!20\d\d[01]\d[0-3]\d)\d{6,}")  # but no date


def stand_ins(tables: Iterable[pl.DataFrame], inputs: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """For `inputs`, and for the labels that no table has with several messages."""
    sizes: dict[str, int] = {}
    for table in tables:
        size = "read" if "read" in table.columns else "n"
        if {"group", "stratum", size} <= set(table.columns):
            own = table.filter(kind="contrast") if "kind" in table.columns else table
            for group, stratum, n in own.group_by("group", "stratum").agg(pl.col(size).max()).rows():
                for label in filter(None, [group, *json.loads(stratum or "{}").values()]):
                    sizes[str(label)] = max(sizes.get(str(label), 0), n or 0)
    rare = sorted(label for label, n in sizes.items() if n < FEWEST_PEOPLE and may_be_personal(label))
    return {label: f"rare label {number}" for number, label in enumerate(rare, 1)} | _of_files(inputs)


def _of_files(inputs: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """One name or number is enough among many files. Among few it is a model's, or an analyst's."""
    found: dict[str, str] = {}
    for number, file in enumerate((entry.get("file") or "" for entry in inputs), 1):
        stem = PurePath(file).stem
        words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem).lower())
        signs = sum(map(is_name, words)) + len(_LONG_NUMBER.findall(stem)) + 2 * ("@" in stem)
        if signs >= (1 if len(inputs) >= FEWEST_PEOPLE else 2):
            found |= dict.fromkeys([file, PurePath(file).name], f"file {number}")
    return found


def inputs_with(hidden: Mapping[str, str], inputs: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    return [{key: hidden.get(value, value) for key, value in entry.items()} for entry in inputs]


def checks_with(hidden: Mapping[str, str], checks: Iterable[Check]) -> list[Check]:
    return [replace(check, detail=_replaced(hidden, [check.detail])[0]) for check in checks]


def with_stand_ins(results: Results) -> Results:
    """A study's labels are its own, and `examples: whole` asks for all."""
    provenance = results.provenance
    if provenance.get("study") or (provenance.get("settings") or {}).get("examples") == "whole":
        return results
    inputs = provenance.get("inputs") or []
    counted = [results.tables[name] for name in ("groups", "history") if name in results.tables]
    hidden = stand_ins([results.findings, *counted], inputs)
    if not hidden:
        return results

    def table_with(table: pl.DataFrame) -> pl.DataFrame:
        for column in table.select(pl.col(pl.String)):
            values = column.drop_nulls().unique().to_list()
            table = table.with_columns(column.replace(values, _replaced(hidden, values)))
        return table

    return replace(
        results,
        provenance=provenance | {"inputs": inputs_with(hidden, inputs)},
        checks=checks_with(hidden, results.checks),
        findings=table_with(results.findings),
        tables={name: table_with(table) for name, table in results.tables.items()},
    )


def _replaced(hidden: Mapping[str, str], texts: list[str]) -> list[str]:
    """Also within a sentence, an intersection's name or a stratum's JSON."""
    spelled = {json.dumps(label, ensure_ascii=False)[1:-1]: to for label, to in hidden.items()} | dict(hidden)
    if not spelled:
        return texts
    labels = "|".join(map(re.escape, sorted(spelled, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w-])(?:{labels})(?![\w-])")
    return [pattern.sub(lambda found: spelled[found[0]], text) for text in texts]
