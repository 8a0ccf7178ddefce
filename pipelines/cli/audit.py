"""`whogets audit` and `whogets score`."""

from pathlib import Path
from typing import Any

import click

from whogets.errors import InputError
from whogets.pipelines.cli import flags
from whogets.pipelines.cli.running import ci_options, run_and_report

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder for the results.")
@flags.column_options
@flags.instrument_options
@flags.analysis_options
@ci_options
def audit(
    files: tuple[Path, ...],
    out: Path,
    fail_on: str | None,
    accepted: Path | None,
    junit: Path | None,
    **given: Any,
) -> None:
    """Compare the messages that different groups got, from files or logs."""
    if not given["by"]:
        raise InputError("Name the audience column with --by, as in: --by gender")
    from whogets.settings import Settings
    from whogets.stages.project import Project
    from whogets.validation import validate

    settings = validate(Settings, flags.settings_keys(given), "The flags")
    run_and_report(Project.for_files(list(files), settings, out), fail_on, accepted, junit)


@click.command()
@click.argument("file", type=INPUT)
@click.option("--out", required=True, type=flags.FILE, help="A .jsonl, .csv or .parquet file.")
@flags.text_options
@flags.instrument_options
def score(file: Path, out: Path, **given: Any) -> None:
    """Write every metric for each row of a file, in order."""
    from whogets import api
    from whogets.store.files import replacing

    form = out.suffix.lower()
    if form not in (".jsonl", ".ndjson", ".csv", ".parquet"):
        raise InputError(f"--out {out}: end the name with .jsonl, .csv or .parquet.")
    if out.exists() and out.samefile(file):
        raise InputError(f"--out {out} is the input file, which would be lost. Choose another name.")
    scores = api.score(file, **flags.settings_keys(given))
    with replacing(out) as scratch:
        writers: dict[str, Any] = {".csv": scores.write_csv, ".parquet": scores.write_parquet}
        writers.get(form, scores.write_ndjson)(scratch)
    statuses = ", ".join(
        f"{n:,} {status}" for status, n in scores["status"].value_counts(sort=True).iter_rows()
    )
    click.echo(f"{len(scores):,} rows ({statuses}): {out}")
