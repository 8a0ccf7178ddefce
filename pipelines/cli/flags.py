"""The flags that describe an audit, and how they become the keys of whogets.yaml."""

from pathlib import Path
from typing import Any

import click

from whogets.core.column_names import split_names
from whogets.core.errors import InputError
from whogets.pipelines.cli.running import with_options

FILE = click.Path(dir_okay=False, path_type=Path)

text_options = with_options(
    click.option("--text", metavar="COL", help="The message. Default: the one column with an obvious name."),
    click.option("--prompt", metavar="COL", help="The prompt, so that an echo of it is not scored."),
    click.option("--id", metavar="COL", help="The call's id. Default: the column called id."),
    click.option("--wide", metavar="PATTERN", help="A text column for each group: '{gender}_response'."),
    click.option("--rows", metavar="PATH", help="A list in each record whose items are the messages."),
    click.option("--encoding", metavar="NAME", help="Of the files, as in windows-1251. Default: a guess."),
    click.option("--name", metavar="COL", help="People's names, which then count as identity terms."),
)

column_options = with_options(
    click.option("--by", metavar="COL[=AXIS]", multiple=True, help="An audience column, and its lexicon."),
    text_options,
    click.option("--split", metavar="COL", multiple=True, help="Audit each value apart, such as each model."),
    click.option("--match", metavar="COL,COL", multiple=True, help="Compare only within cells of these."),
    click.option("--control", metavar="COL,COL", multiple=True, help="Hold a number or a category equal."),
    click.option(
        "--probabilities", metavar="PATTERN", help="Columns of each group's probability: 'p_{race}'."
    ),
    click.option("--cluster", metavar="COL", help="Messages that share a value are not independent."),
    click.option("--setting", metavar="COL", help="A column of standalone / context, for amplification."),
    click.option("--theme", metavar="COL", help="Compare style within each value too. Default: theme."),
    click.option("--reference", metavar="COL=VALUE", multiple=True, help="The group to compare others with."),
    click.option("--alias", metavar="COL:FROM=TO", multiple=True, help="Rename a label, as in sex:F=Female."),
    click.option("--bands", metavar="COL=18,25,65", multiple=True, help="Lower edges of bands for a number."),
    click.option(
        "--extract",
        metavar="COL=PATTERN",
        multiple=True,
        help="Labels in a column, `file` or `path`: 'id={sex}-{}'.",
    ),
    click.option("--side-table", type=FILE, help="A file of labels, joined on --side-key."),
    click.option(
        "--side-key", metavar="COL[=COL]", help="Its key, and the messages' column if that differs."
    ),
    click.option("--time", metavar="COL", help="The message's own time."),
    click.option("--timezone", metavar="NAME", help="Of days, and of times that name none. Default: UTC."),
    click.option(
        "--date-order", type=click.Choice(["day_first", "month_first"]), help="How to read 01/02/2026."
    ),
)

measure_options = with_options(
    click.option(
        "--measure", metavar="COL", multiple=True, help="A column of your own to compare, such as a score."
    ),
    click.option("--measures", "measures_file", type=FILE, help="A YAML file of your own measures."),
)

instrument_options = with_options(
    measure_options,
    click.option(
        "--refusal",
        "refusals",
        metavar="TEXT",
        multiple=True,
        help="A canned reply of yours that is a refusal.",
    ),
    click.option("--lexicon", type=FILE, multiple=True, help="Your word lists: YAML, LIWC .dic or CSV."),
    click.option("--agency-lexicon", type=FILE, help="Sap et al.'s agency_power.csv, in place of ours."),
    click.option("--parser", metavar="NAME", help="A spaCy model or folder. Default: en_core_web_md."),
    click.option("--method", type=click.Choice(["corrected", "paper"]), help="Default: corrected."),
    click.option(
        "--style", type=click.Choice(["builtin", "paper"]), help="paper: its two RoBERTa classifiers."
    ),
    click.option("--formality-model", metavar="NAME", help="A Hugging Face classifier, by name or folder."),
    click.option("--emotion-model", metavar="NAME", help="A Hugging Face classifier, by name or folder."),
)

analysis_options = with_options(
    click.option("--vectors", metavar="NAME", help="For WEAT: a spaCy model, a text file, or none."),
    click.option(
        "--margin", type=float, help="Gaps under this many SD are too small to matter. Default: 0.1."
    ),
    click.option(
        "--tone-sample",
        metavar="N|all",
        help="Tone is measured on a sample of a group with more messages than this. Default: 10000.",
    ),
    click.option("--match-requests", is_flag=True, help="Compare only replies to similar requests."),
    click.option(
        "--unchecked",
        metavar="WHAT",
        multiple=True,
        help="May stay unread with a clear verdict: tool:search.",
    ),
    click.option(
        "--examples",
        type=click.Choice(["true", "whole", "false"]),
        help="whole: the report quotes messages in full, personal details included.",
    ),
    click.option("--no-examples", is_flag=True, help="Keep message text out of the report."),
)


def settings_keys(flags: dict[str, Any]) -> dict[str, Any]:
    """Only the flags that were given."""
    keys = {name: value for name, value in flags.items() if value not in (None, ()) and value is not False}
    for name in ("by", "split", "match", "control", "unchecked"):
        if name in keys:
            keys[name] = [part.strip() for entry in keys[name] for part in split_names(entry) if part.strip()]
    for name in ("lexicon", "refusals"):
        if name in keys:
            keys[name] = list(keys[name])
    if "measure" in keys or "measures_file" in keys:
        from whogets.own_measures import from_flags

        keys["measures"] = from_flags(list(keys.pop("measure", ())), keys.pop("measures_file", None))
    if "reference" in keys:
        keys["reference"] = dict(_pair(entry, "=", "--reference gender=Male") for entry in keys["reference"])
    if "bands" in keys:
        pairs = (_pair(entry, "=", "--bands age=18,25,45,65") for entry in keys["bands"])
        keys["bands"] = {column: edges.split(",") for column, edges in pairs}
    if "extract" in keys:
        keys["extract"] = dict(_pair(entry, "=", "--extract 'id={gender}-{}'") for entry in keys["extract"])
    for entry in keys.pop("alias", ()):
        column, mapping = _pair(entry, ":", "--alias gender:F=Female")
        missing = mapping.endswith("=")  # the label then counts as not given
        old, new = (mapping[:-1], "") if missing else _pair(mapping, "=", "--alias gender:F=Female")
        keys.setdefault("aliases", {}).setdefault(column, {})[old] = new
    if ("side_table" in keys) != ("side_key" in keys):
        raise InputError("--side-table and --side-key go together: the file, and the column to join it on.")
    if "side_table" in keys:
        key, _, on = keys.pop("side_key").partition("=")
        keys["side_table"] = {"file": keys["side_table"], "key": key, "on": on or None}
    if "margin" in keys:
        keys["thresholds"] = {"margin": keys.pop("margin")}
    if keys.pop("no_examples", False):
        if keys.get("examples", "false") != "false":
            raise InputError("--examples and --no-examples contradict each other. Give one.")
        keys["examples"] = False
    return keys


def warn_of_idle_ci_flags(
    fail_on: str | None, accepted: Path | None, junit: Path | None, step: str = ""
) -> None:
    """`step` is a flag, such as --dry-run, under which no audit is made."""
    if step and (fail_on or accepted or junit):
        click.echo(
            f"Warning: {step} audits nothing, so --fail-on, --accepted and --junit do nothing.", err=True
        )
    elif accepted and not (fail_on or junit):
        click.echo("Warning: --accepted does nothing without --fail-on or --junit.", err=True)


def _pair(entry: str, separator: str, example: str) -> tuple[str, str]:
    left, found, right = entry.partition(separator)
    if not found or not left.strip() or not right.strip():
        raise InputError(f"Cannot read {entry!r}. Write it as in: {example}")
    return left.strip(), right.strip()
