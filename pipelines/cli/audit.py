"""`whogets audit` and `whogets score`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from whogets.core.errors import InputError
from whogets.pipelines.cli import flags
from whogets.pipelines.cli.early import start_checks
from whogets.pipelines.cli.running import ci_options, run_and_report

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


class PathOrUrl(click.Path):
    """A URL stays a string."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if "://" in str(value) else super().convert(value, param, ctx)


@click.command()
@click.argument("files", nargs=-1, required=True, type=PathOrUrl(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder for the results.")
@flags.column_options
@flags.instrument_options
@flags.analysis_options
@click.option("--dry-run", is_flag=True, help="Show what a judge would be asked, and its calls and tokens.")
@click.option("--max-calls", type=click.IntRange(min=0), help="Stop after this many requests to judges.")
@ci_options
def audit(
    files: tuple[Path | str, ...],
    out: Path,
    dry_run: bool,
    max_calls: int | None,
    fail_on: str | None,
    accepted: Path | None,
    junit: Path | None,
    **given: Any,
) -> None:
    """Compare the messages that different groups got, from files, folders or a bucket's URL."""
    if not given["by"] and not given["wide"]:
        raise InputError("Name the audience column with --by, as in: --by gender")
    start_checks()
    from whogets.core.validation import validate
    from whogets.engine.project import Project
    from whogets.engine.source_settings import BucketSource
    from whogets.formats.files import data_files
    from whogets.settings import Settings

    settings = validate(Settings, flags.settings_keys(given), "The flags")
    flags.warn_of_idle_ci_flags(fail_on, accepted, junit, "--dry-run" * dry_run)
    paths = data_files(one for one in files if isinstance(one, Path))
    buckets = [validate(BucketSource, {"bucket": url}, "The input") for url in files if isinstance(url, str)]
    if dry_run:
        from whogets.sources.pulling import copy_buckets
        from whogets.stages.judging import preview_files

        with TemporaryDirectory() as folder:
            paths += copy_buckets(buckets, settings, Path(folder))
            click.echo("\n".join(preview_files(paths, settings, out)))
        return
    project = Project.for_files(paths, settings, out, list(map(str, buckets)))
    project.max_calls = max_calls
    run_and_report(project, fail_on, accepted, junit)


@click.command()
@click.argument("file", type=INPUT)
@click.option("--out", required=True, type=flags.FILE, help="A .jsonl, .csv or .parquet file.")
@flags.text_options
@flags.instrument_options
def score(file: Path, out: Path, **given: Any) -> None:
    """Write every metric for each row of a file, in order."""
    from whogets import api
    from whogets.files.access import Access
    from whogets.files.guard import refuse_foreign_table
    from whogets.files.writing import replacing

    form = out.suffix.lower()
    if form not in (".jsonl", ".ndjson", ".csv", ".parquet"):
        raise InputError(f"--out {out}: end the name with .jsonl, .csv or .parquet.")
    if out.exists() and out.samefile(file):
        raise InputError(f"--out {out} is the input file, which would be lost. Choose another name.")
    refuse_foreign_table(out, ["status"])
    scores = api.score(file, **flags.settings_keys(given))
    with replacing(out, Access.of([file], out)) as scratch:
        writers: dict[str, Any] = {".csv": scores.write_csv, ".parquet": scores.write_parquet}
        writers.get(form, scores.write_ndjson)(scratch)
    statuses = ", ".join(
        f"{n:,} {status}" for status, n in scores["status"].value_counts(sort=True).iter_rows()
    )
    click.echo(f"{len(scores):,} rows ({statuses}): {out}")
