"""Interfaces as plain data. The release's are in fixtures/pinned, and the tests hold today's against them."""

import inspect
import json
from collections import defaultdict

import click
import duckdb
import polars as pl
from release import bot
from support import released
from support.released import FIXTURES, command_line, results, sql

import whogets

RELEASES = {"2ade89e": FIXTURES, "fbdaacf": bot.FIXTURES}
RESULTS = ["audit", "day", "history", "comparison", "targeting", "cues"]
WAREHOUSES = ["audit", "stored", "first_night", "comparison", "targeting", "cues"]
PROJECTS = [
    (mode, kind) for mode in ("once", "nightly") for kind in ("logs", "targeting", "cues", "personas")
]
PAPER_METRICS = ["pbi", "agency", "certainty", "imperatives", "lexicon:communal", "lexicon:thrift"]
PAPER_VALUES = ["n", "n_reference", "mean", "mean_reference", "estimate", "odds_ratio", "statistic", "p"]

# CHANGELOG.md gives the step to take. A call's id can point to a person, and this table is in reports.
WITHDRAWN = ("plain_text/message_id", "tables.plain_text/message_id")

_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def pinned(name, release="2ade89e"):
    return json.loads((RELEASES[release] / "pinned" / f"{name}.json").read_text(encoding="utf-8"))


def each(name):
    """Every entry of this pin, with its release."""
    return [(release, entry) for release in RELEASES for entry in pinned(name, release)]


def missing(before, now):
    """The entries of `before` that `now` lacks or has otherwise, each with both values."""
    changed = {key: (value, now.get(key)) for key, value in before.items() if now.get(key) != value}
    return {key: values for key, values in changed.items() if key not in WITHDRAWN}


def commands(command=None, name="whogets"):
    command = command or command_line()
    found = {name: command}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            found |= commands(command.get_command(context, child), f"{name} {child}")
    return found


def options(command):
    return {
        flag: p for p in command.params if isinstance(p, click.Option) for flag in p.opts + p.secondary_opts
    }


def option(parameter):
    """Only what is set, since it is what a user's command can rely on."""
    default = parameter.to_info_dict()["default"]
    facts = {
        "takes": "nothing" if parameter.is_flag else "a value",
        "repeats": parameter.multiple,
        "required": parameter.required,
        "choices": list(getattr(parameter.type, "choices", ())),
        "default": default if isinstance(default, str | int) else None,
    }
    return {key: value for key, value in facts.items() if value}


def arguments(command):
    """The fewest and the most that it takes; 99 stands for any number."""
    given = [p for p in command.params if isinstance(p, click.Argument)]
    return [sum(p.required for p in given), min(99, sum(99 if p.nargs < 0 else p.nargs for p in given))]


def callables(outputs):
    from whogets.pipelines import build_defs

    return {
        "audit": whogets.audit,
        "score": whogets.score,
        "Gate": whogets.Gate,
        "Gate.check": outputs.gate.check,
        "Gate.regenerate": outputs.gate.regenerate,
        "Audit.write_report": outputs.paper.write_report,
        "build_defs": build_defs,
    }


def signature(function):
    parameters = [
        {"name": p.name, "kind": p.kind.name} | ({} if p.default is p.empty else {"default": p.default})
        for p in inspect.signature(function).parameters.values()
    ]
    return json.loads(json.dumps(parameters))  # as it is pinned


def frames(outputs):
    audit = outputs.paper
    named = {"findings": audit.findings, "checks": audit.checks, "score": whogets.score("Read the notice.")}
    named |= {f"tables.{name}": table for name, table in audit.tables.items()}
    return {
        f"{name}/{column}": str(dtype.base_type())
        for name, frame in named.items()
        for column, dtype in frame.schema.items()
    }


def shape(document):
    """The JSON types at each path, as in {"/findings/[]/p": "null number"}."""
    types = defaultdict(set)

    def visit(path, value):
        types[path].add(_JSON_TYPES.get(type(value), "null"))
        if isinstance(value, list):
            for item in value:
                visit(f"{path}/[]", item)
        elif isinstance(value, dict) and not path.endswith("/excluded"):  # its keys follow the messages
            for key, item in value.items():
                visit(f"{path}/{key}", item)

    visit("", document)
    return {path: " ".join(sorted(seen)) for path, seen in types.items()}


def shape_breaks(before, now):
    """Keys that are gone, or have another type. Lists may be empty and cells null: those are values."""
    breaks = {}
    for path, types in before.items():
        parent, _, key = path.rpartition("/")
        allowed = set(types.split())
        allowed |= {"integer"} if "number" in allowed else set()
        allowed |= {"null"} if "/[]/" in path else set()
        if path not in now:
            if key != "[]" and "object" in now.get(parent, ""):
                breaks[path] = "gone"
        elif types != "null" and not set(now[path].split()) <= allowed:
            breaks[path] = f"{now[path]}, was {types}"
    return breaks


def names(folder):
    found = results(folder)
    checks = {check["name"] for check in found["checks"]}
    return {
        "kind": [found["kind"]],
        # A comparison repeats only those checks of its two sides that failed.
        "checks": sorted(name for name in checks if not name.startswith(("before_", "after_"))),
        "metrics": sorted({row["metric"] for row in found["findings"] or found["tables"]["comparison"]}),
    }


def warehouse(project):
    """Each column's type. A struct may gain fields, so its fields count as columns."""
    columns = {}

    def add(name, dtype):
        columns[name] = "STRUCT" if dtype.id == "struct" else str(dtype)
        for field, inner in dtype.children if dtype.id == "struct" else ():
            add(f"{name}.{field}", inner)

    query = "SELECT table_name, column_name, data_type FROM information_schema.columns ORDER BY 1, 2"
    for row in sql(project, query):
        add(f"{row['table_name']}/{row['column_name']}", duckdb.sqltype(row["data_type"]))
    return columns


def row_counts(project, tables):
    query = " UNION ALL ".join(
        f"SELECT '{t}/' || day AS key, count(*) AS n FROM \"{t}\" GROUP BY day" for t in tables
    )
    return {row["key"]: row["n"] for row in sql(project, f"FROM ({query}) ORDER BY key")}


def definitions(project, **placement):
    from whogets.pipelines import build_defs

    repository = build_defs(project, **placement).get_repository_def()
    graph = repository.asset_graph
    jobs = [job for job in repository.get_all_jobs() if not job.name.startswith("__")]
    partitions = {getattr(graph.get(key).partitions_def, "name", None) for key in graph.get_all_asset_keys()}
    found = {
        "assets": [key.to_user_string() for key in graph.get_all_asset_keys()],
        "checks": [key.to_user_string() for key in graph.asset_check_keys],
        "jobs": [job.name for job in jobs],
        "assets of jobs": [
            f"{job.name}: {key.to_user_string()}"
            for job in jobs
            for key in job.asset_layer.executable_asset_keys
        ],
        "sensors": [sensor.name for sensor in repository.sensor_defs],
        "schedules": [schedule.name for schedule in repository.schedule_defs],
        "dynamic partitions": partitions - {None},
    }
    return {kind: sorted(listed) for kind, listed in found.items()}


def paper_findings(audit):
    rows = audit.findings.filter(
        pl.col("metric").is_in(PAPER_METRICS), pl.col("kind").is_in(["contrast", "omnibus", "pairwise"])
    )
    found = {}
    for row in rows.iter_rows(named=True):
        key = [row[name] for name in ("metric", "kind", "axis", "group", "reference")]
        found[" | ".join(map(str, [*key, row["stratum"]["setting"]]))] = [row[name] for name in PAPER_VALUES]
    return found


def paper_scores(path):
    return pl.read_parquet(path).head(40).select(PAPER_METRICS).to_dict(as_series=False)


def status(project):
    with bot.morning_after(bot.STORED_NIGHTS - 1):
        return json.loads(released.whogets("status", "--project", project, "--format", "json"))


def open_alerts(status):
    return {
        concern["subject"]: concern["text"] for concern in status["concerns"] if concern["kind"] == "alert"
    }


def printed_json(outputs):
    lexicon = ["--project", outputs.audit, "--vectors", "none", "--format", "json"]
    found = {name: json.loads(released.whogets("lexicon", name, *lexicon)) for name in ("check", "suggest")}
    return {name: shape(document) for name, document in (found | {"status": status(outputs.bot)}).items()}


def keys():
    """Of the files that users write."""
    from whogets.own_measures import OwnMeasure
    from whogets.report.failing import Acceptance
    from whogets.settings import Thresholds
    from whogets.studies.files import study_class

    config = inspect.get_annotations(bot.Project.__init__)["config"]
    files = {"whogets.yaml": config, "thresholds": Thresholds, "measure": OwnMeasure, "accepted": Acceptance}
    files |= {kind: study_class(kind) for kind in ("targeting", "cues", "personas", "replay")}
    return {name: sorted(model.model_fields) for name, model in files.items()}


def attributes(outputs):
    values = {"Audit": outputs.paper, "Audit.verdict": outputs.paper.verdict, "Gate": outputs.gate}
    values["Gate.check"] = outputs.gate.check("Read the notice.")
    return {name: [key for key in dir(value) if key[0] != "_"] for name, value in values.items()}


def placed_definitions(outputs):
    return definitions(outputs.bot, key_prefix="bot", upstream="exported_logs")


def since_fbdaacf(outputs):
    """What the first release did not have, or was not pinned for."""
    columns = warehouse(outputs.bot)
    tables = sorted({column.split("/")[0] for column in columns})
    return {
        "bot": {
            "columns": columns,
            "rows": row_counts(outputs.bot, tables),
            "alerts": open_alerts(status(outputs.bot)),
        },
        "printed": printed_json(outputs),
        "keys": keys(),
        "attributes": attributes(outputs),
        "placed": placed_definitions(outputs),
    }
