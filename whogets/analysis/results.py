"""Everything that an audit found: the content of results.json, and the input of every report."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import orjson
import polars as pl

from whogets.analysis.verdict import Verdict, decide
from whogets.core.errors import InputError
from whogets.core.tables import FINDINGS, stratum_key
from whogets.expectations.runner import Check

FORMAT_VERSION = 1
ANALYSIS_VERSION = 3  # raise it when the same scores would give other findings, tables or checks

_LIKE_JSON = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATETIME

_STRATUM = re.compile(r'"stratum":("(?:[^"\\]|\\.)*"|null)')  # within a text, its quotes would be escaped

Kind = Literal["targeting", "cues", "personas", "comparison", "history"]


@dataclass
class Results:
    kind: Kind
    provenance: dict[str, Any]
    counts: dict[str, Any]  # read, scored, excluded (status -> n), parsed
    checks: list[Check]
    findings: pl.DataFrame
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)

    @property
    def blocked(self) -> bool:
        return any(check.blocks for check in self.checks)

    @property
    def verdict(self) -> Verdict:
        return decide(self)

    def to_json(self) -> str:
        document = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "verdict": asdict(self.verdict),
            "provenance": self.provenance,
            "counts": self.counts,
            "checks": [asdict(check) for check in self.checks],
            "findings": _written(self.findings),
            "tables": {name: _written(table) for name, table in self.tables.items()},
        }
        return orjson.dumps(document, str, _LIKE_JSON).decode()

    @classmethod
    def read(cls, path: Path) -> "Results":
        try:
            document = json.loads(path.read_text(encoding="utf-8"))
            version = document["format_version"]
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{path} is not the results.json of an audit. Run the audit first.") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer whogets. Upgrade to read it.")
        return cls(
            document["kind"],
            document["provenance"],
            document["counts"],
            [Check(**check) for check in document["checks"]],
            FINDINGS.from_rows(_with_stratum_keys(document["findings"])),
            {
                name: pl.DataFrame(_with_stratum_keys(rows), infer_schema_length=None)
                for name, rows in document["tables"].items()
            },
        )


def _written(frame: pl.DataFrame) -> orjson.Fragment:
    """Its rows, with null for NaN and infinity, and `stratum` as an object."""
    return orjson.Fragment(
        _STRATUM.sub(lambda found: f'"stratum":{orjson.loads(found[1]) or {}}', frame.write_json())
    )


def _with_stratum_keys(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [row | {"stratum": stratum_key(row["stratum"])} if "stratum" in row else row for row in rows]
