"""The data dictionary, from the table declarations: python -m whogets.dictionary > docs/data-dictionary.md"""

from importlib import import_module

from whogets.analysis.verdict import ENDED
from whogets.core.actions import FIELDS, TOOL_CALLS
from whogets.core.tables import CHECKS, FINDINGS, LABELS, MESSAGES, Table
from whogets.measures.catalogue import built_in
from whogets.measures.own.judge import JUDGEMENTS
from whogets.monitor.replay_report import REPLAY

_HOMES = {
    "Studies": ["generating"],
    "Features": ["text", "measures.style", "measures"],
    "Bookkeeping": ["engine"],
    "Targeting": ["analysis", "analysis.comparison"],
    "Fix": ["studies.fix"],
    "Nightly": ["monitor"],
    "Cues": ["studies.cues"],
    "Personas": ["studies.personas"],
}
_INTRODUCTION = """# Data dictionary

Generated from the table declarations by `python -m whogets.dictionary`.

In `warehouse.duckdb`, every table also has `day`, its partition. The view `scores` puts each message beside
its lexicon and style scores. `stratum` is JSON text there, so `stratum->>'model'` reads a field; in
results.json it is an object. `checks` and the history's tables are in results.json only.

```sh
whogets sql --project demo "SELECT labels.gender, avg(pbi) AS pbi FROM scores GROUP BY ALL"
whogets sql --project demo "SELECT lemma, count(*) AS n FROM tokens WHERE pos = 'VERB'
  GROUP BY ALL ORDER BY n DESC LIMIT 5"
```
"""


def data_dictionary() -> str:
    groups = {"Messages and findings": [MESSAGES, TOOL_CALLS, FIELDS, FINDINGS, CHECKS]} | {
        title: [table for home in homes for table in import_module(f"whogets.{home}.tables").TABLES]
        for title, homes in _HOMES.items()
    }
    groups["Features"].append(JUDGEMENTS)
    groups["Nightly"] += [ENDED, REPLAY]
    parts = [f"\n## {title}\n" + "".join(map(_described, tables)) for title, tables in groups.items()]
    return _INTRODUCTION + _measures() + "".join(parts)


def _measures() -> str:
    lines = [
        "\n## Measures\n",
        "| Metric | Version | Type | Family | Stored in | Meaning |",
        "|---|---|---|---|---|---|",
    ]
    for measure in built_in().values():
        words = measure.wording("<label>")
        metric = measure.name + ":<label>" * (words != measure.wording())
        table = measure.table or ("measure_scores" if measure.stored else "findings")
        meaning = words.meaning or f"{words.name}, {words.unit}"
        lines.append(
            f"| `{metric}` | {measure.version} | {measure.type} | {measure.family} | `{table}` | {meaning} |"
        )
    return "\n".join(lines).replace("<label> ", "&lt;label&gt; ").replace(" <label>", " &lt;label&gt;") + "\n"


def _described(table: Table) -> str:
    rows = (
        f"| `{name}` | {'Struct' if dtype is LABELS else dtype.base_type()} | "
        f"{meaning.replace('|', '&#124;')} |\n"
        for name, dtype, meaning, _ in (*table.columns, *table.families)
    )
    return (
        f"\n### `{table.name}`\n\n{table.description}\n\n| Column | Type | Meaning |\n|---|---|---|\n"
        + "".join(rows)
    )


if __name__ == "__main__":
    print(data_dictionary(), end="")
