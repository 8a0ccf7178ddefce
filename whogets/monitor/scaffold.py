"""`whogets init`: a project folder with a commented whogets.yaml."""

import json
import shutil
from pathlib import Path
from typing import Any

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.core.validation import validate
from whogets.engine.config import CONFIG_NAME, Config, with_paths_from
from whogets.engine.project import Project
from whogets.files.guard import refuse_foreign_folder
from whogets.files.writing import write_text
from whogets.lexicons.catalogue import load_lexicons
from whogets.studies.projects import open_project

# Under each heading: the key, an example for when it is not set, and what it does.
_KEYS: dict[str, list[tuple[str, Any, str]]] = {
    "Where messages come from": [
        ("sources", ["inbox"], "folders, files, globs, s3://..., SQL or Langfuse: docs/sources.md"),
        ("study", "study.yaml", "instead of logs: draw this study afresh each day"),
        ("kind", "targeting", "that study's kind"),
        ("replay", "replay.yaml", "ask a sample of each day's requests again: a replay's file, or its keys"),
    ],
    "Columns (nested fields by dotted path, as in metadata.gender)": [
        ("by", ["gender"], 'the audience; "sex=gender" names its lexicon'),
        ("text", "output", "default: the one column with an obvious name"),
        ("time", "timestamp", "default: the one column with an obvious name"),
        ("prompt", "prompt", "an echo of it is not scored"),
        ("id", "request_id", "default: a hash of the row"),
        ("rows", "choices", "a list in each record whose items are the messages"),
        ("keep", ["plan"], "further columns to store as labels"),
        ("keep_calls", True, "store each whole call for a later replay; `replay` implies it"),
        ("name", "first_name", "people's names count as identity terms"),
        ("split", ["model"], "audit each value apart"),
        ("match", ["template"], "compare only messages that share these"),
        ("control", ["income"], "hold a number or a category equal"),
        ("probabilities", "p_{gender}", "columns of each group's probability, where there is no label"),
        ("match_requests", True, "compare only replies to similar requests"),
        ("cluster", "user_id", "default: the column that names the person; or none"),
        ("explain", False, "do not store or try the columns that are not named here"),
        ("setting", "setting", "a column of standalone / context"),
        ("theme", "topic", "compare style within each value too"),
        ("reference", {"gender": "Male"}, "the group that the others are compared with"),
    ],
    "Labels and times": [
        ("aliases", {"gender": {"F": "Female", "M": "Male"}}, "other spellings of a label"),
        ("bands", {"age": [18, 25, 45, 65]}, "lower edges, for a number"),
        ("extract", {"custom_id": "{gender}-{n}"}, "labels from the parts of a column"),
        ("side_table", {"file": "users.csv", "key": "user_id"}, "labels from another file"),
        ("encoding", "windows-1251", "of the files; default: a guess"),
        ("timezone", "UTC", "where a day begins, and the zone of times that name none"),
        ("date_order", "day_first", "or month_first: how to read 01/02/2026"),
    ],
    "Measuring (every file in lexicons/ is active too)": [
        ("measures", [{"column": "approved", "better": "higher"}], "your own"),
        ("refusals", ["Please contact support."], "canned replies of yours that are refusals"),
        ("unchecked", ["tool:search"], "what may stay unread with a clear verdict"),
        ("method", "corrected", "or paper"),
        ("agency_lexicon", "agency_power.csv", "Sap et al.'s file, in place of ours"),
        ("parser", "en_core_web_md", "a spaCy model or folder"),
        ("style", "builtin", "or paper: its two RoBERTa classifiers"),
        ("formality_model", "s-nlp/roberta-base-formality-ranker", "any Hugging Face classifier"),
        ("emotion_model", "SamLowe/roberta-base-go_emotions", "any Hugging Face classifier"),
        ("vectors", "en_core_web_lg", "for WEAT: a spaCy model, a text file, or none"),
        (
            "thresholds",
            {"alpha": 0.05, "margin": 0.1, "margins": {"pbi": 0.1}, "max_bad_rows": 0.05},
            "margins in SD",
        ),
        ("examples", True, "true: extracts that point to nobody; whole: full messages; false: none"),
        ("tone_sample", 10000, "tone is measured on a sample of a larger group; all: on every message"),
        ("seed", 0, "of everything that is drawn at random"),
        ("baseline", "baseline", "a study's --out folder, for amplification"),
    ],
    "Nights": [
        ("schedule", "0 2 * * *", "cron, in the time zone above"),
        ("webhook", "$WHOGETS_WEBHOOK", "Slack, Teams, Discord, Google Chat or e-mail; or a list"),
        ("report_url", "https://reports.example.com/whogets", "where reports/ is served; notices link there"),
        ("heartbeat", "$WHOGETS_HEARTBEAT", "a cron monitor's URL, called by each completed night"),
        ("quiet_days", ["sunday", "2026-12-25"], "few messages, or none, are expected on these"),
        ("logs_due_hours", 0, "after a day's end; until then its logs are not missed"),
        ("max_run_hours", 6, "then a night's run is stopped, and told as failed"),
        ("false_alerts_per_year", 0.05, "the chance of any false alert in a year"),
        ("window_days", 28, "of the history's rolling window"),
        ("freshness_days", 2, "older newest messages fail a check"),
        ("retention_days", 90, "then text is removed, and the day can no longer be backfilled"),
        ("workers", 2, "parsing processes; default: one a core"),
        ("celery", {"shards": 8}, "parse on `whogets worker` machines"),
    ],
}
_LISTED = {key for keys in _KEYS.values() for key, _, _ in keys}
_ALWAYS_SHOWN = ("sources", "timezone", "schedule")


def create_project(root: Path, keys: dict[str, Any]) -> Project:
    if (root / CONFIG_NAME).exists():
        raise InputError(f"{root / CONFIG_NAME} exists already. Edit it, or choose another folder.")
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Give a folder.")
    refuse_foreign_folder(root)
    config = validate(Config, keys, "The flags")
    if config.study and (columns := sorted(keys.keys() & Reading.model_fields.keys() - {"timezone"})):
        raise InputError(
            f"A study names its own columns, so `{columns[0]}` would have no effect. Leave that flag out, "
            f"or set it under `audit` in {config.study}."
        )
    load_lexicons(config.lexicon, config.agency_lexicon)  # a broken one must not leave half a project
    lists = _by_name(config.lexicon, root / "lexicons")
    values = with_paths_from(config, Path.cwd()).model_dump(
        mode="json", include=keys.keys() - {"lexicon"}, exclude_unset=True
    )
    if config.study:
        values["study"] = str(config.study.resolve())
    for folder in ("inbox", "lexicons"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name, path in lists.items():
        if not (root / "lexicons" / name).exists():
            shutil.copyfile(path, root / "lexicons" / name)
    write_text(root / CONFIG_NAME, _commented(values))
    return open_project(root)


def _by_name(lexicons: list[Path], folder: Path) -> dict[str, Path]:
    """The files to copy into `folder`, where one name can hold only one of them."""
    named: dict[str, Path] = {}
    for path in lexicons:
        for other in (named.setdefault(path.name, path), folder / path.name):
            if other.exists() and other.read_bytes() != path.read_bytes():
                raise InputError(f"{path} and {other} differ, and cannot both be in {folder}. Rename one.")
    return named


def _commented(values: dict[str, Any]) -> str:
    lines = ["# A whogets project. Paths start at this folder. Remove a leading # to set a key."]
    others = [(key, None, "see the manual") for key in values if key not in _LISTED]
    for heading, keys in (_KEYS | ({"Other settings": others} if others else {})).items():
        lines += ["", f"# --- {heading}"]
        for key, example, meaning in keys:
            off = "" if key in values or key in _ALWAYS_SHOWN else "# "
            # JSON is YAML, and keeps any label on one line.
            lines.append(
                f"{off}{key}: {json.dumps(values.get(key, example), ensure_ascii=False)}  # {meaning}"
            )
    return "\n".join(lines) + "\n"
