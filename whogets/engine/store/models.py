"""The warehouse's models: the views of `sql/`, over whichever stored tables a connection has."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import duckdb

from whogets.sql import identifier, literal, query, stored_table

# Each model with what it reads, after any model among those.
MODELS = {
    "tool_calls": ("messages",),
    "fields": ("messages",),
    "scores": ("messages", "lexicon_scores", "style_scores", "measure_scores", "tone_sample"),
    "message_scores": ("scores", "compared_values"),
    "metrics_by_group": ("message_scores", "groups"),
    "finding_messages": ("message_scores", "findings"),
}
# The columns of tables that no day may have: where every day is small, or from the first release.
_EMPTY = {
    "tone_sample": "'' AS message_id, 0::DOUBLE AS weight, 0::BIGINT AS drawn_with",
    "measure_scores": "'' AS message_id, '' AS measure, '' AS metric, 0::DOUBLE AS value",
}


def create_tables(
    database: duckdb.DuckDBPyConnection, files: Mapping[str, Iterable[Path]], copied: Collection[str] = ()
) -> None:
    """A view of each stored table, or a copy of it, and each model whose tables are there."""
    for table, paths in files.items():
        kind = "TABLE" if table in copied else "VIEW"
        database.execute(f"CREATE {kind} {identifier(table)} AS {stored_table(paths)}")
    for table in _EMPTY.keys() - files.keys():
        database.execute(f"CREATE VIEW {table} AS SELECT NULL::DATE AS day, {_EMPTY[table]} LIMIT 0")
    present = {*files, *_EMPTY}
    if "messages" in present:
        labels = database.sql("SELECT labels.* FROM messages LIMIT 0").columns
        entries = ", ".join(f"{literal(name)}: own[{literal(name)}]" for name in labels)
        database.execute(f"CREATE MACRO label_of(own) AS MAP {{{entries}}}")
    for model, read in MODELS.items():
        if present.issuperset(read):
            database.execute(f"CREATE VIEW {model} AS {query(model)}")
            present.add(model)


def tables_behind(names: Iterable[str]) -> set[str]:
    """These, and all that the models among them read."""
    return {table for name in names for table in {name, *tables_behind(MODELS.get(name, ()))}}
