"""`whogets lexicon`: copy the built-in lists out, and see how lists fit a corpus."""

import json
import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whogets.core.errors import InputError
from whogets.pipelines.cli import flags
from whogets.pipelines.cli.running import with_options

if TYPE_CHECKING:
    from whogets.analysis.corpus import Corpus

UNUSED_SHOWN = 12
LEXICON_FLAGS = {"lexicon", "agency_lexicon", "vectors"}
DESIGN_FLAGS = (
    "split",
    "match",
    "cluster",
    "setting",
    "theme",
    "reference",
)  # taken, so an audit's line fits

corpus_options = with_options(
    click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path)),
    click.option(
        "--project",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Use the latest day of this project or --out folder, in place of files.",
    ),
    flags.column_options,
    click.option(
        "--lexicon", type=flags.FILE, multiple=True, help="Your word lists: YAML, LIWC .dic or CSV."
    ),
    click.option(
        "--agency-lexicon", type=flags.FILE, help="Sap et al.'s agency_power.csv, in place of ours."
    ),
    click.option("--parser", metavar="NAME", help="A spaCy model or folder. Default: en_core_web_md."),
    click.option("--vectors", metavar="NAME", help="Word vectors, or none. Default: en_core_web_lg's."),
    click.option("--format", "form", type=click.Choice(["text", "json"]), default="text"),
)


@click.group()
def lexicon() -> None:
    """Copy the word lists out for editing, and see how they fit your messages."""


@lexicon.command()
@click.argument("names", nargs=-1)
@click.option(
    "--out", default="lexicons", show_default=True, type=click.Path(file_okay=False, path_type=Path)
)
def copy(names: tuple[str, ...], out: Path) -> None:
    """Copy built-in files for editing: age, agency, certainty, gender, identity. Default: all."""
    from whogets.lexicons.catalogue import builtin_files

    files = {path.stem: path for path in builtin_files()}
    wanted = list(dict.fromkeys(name.removesuffix(".yaml") for name in names)) or list(files)
    if unknown := [name for name in wanted if name not in files]:
        raise InputError(f"There is no built-in file {unknown[0]!r}. Choose from: {', '.join(files)}.")
    for name in wanted:
        target = out / files[name].name
        if target.exists() and target.read_bytes() != files[name].read_bytes():
            raise InputError(f"{target} differs from the built-in file, and would be lost. Move it first.")
    out.mkdir(parents=True, exist_ok=True)
    for name in wanted:
        click.echo(shutil.copyfile(files[name], out / files[name].name))
    click.echo("Edit them, then pass each as --lexicon, or keep them in a project's lexicons/ folder.")


@lexicon.command()
@corpus_options
@click.option("--all", "everything", is_flag=True, help="Show every stem's words and every unused entry.")
def check(files: tuple[Path, ...], project: Path | None, form: str, everything: bool, **given: Any) -> None:
    """Find stems that catch unrelated words, and entries that never hit."""
    from whogets.analysis import lexicon_review as review

    corpus = _corpus(files, project, given)
    found = review.check(corpus)
    if form == "json":
        _print_json(found)
        return
    rows = [
        (
            name,
            f"{hits:,}",
            f"{word or 'one that few people got'} ({share:.0%})" if hits else "never hits",
            source,
        )
        for name, source, hits, word, share in found.lists.rows()
    ]
    _section(f"Lists, on {found.texts:,} distinct texts", ["list", "hits", "top word", "from"], rows)
    stems = found.stems if everything else found.stems.filter("suspect")
    rows = [
        (name, entry, word + " (?)" * (everything and suspect), f"{hits:,}")
        for name, entry, word, hits, suspect in stems.rows()
    ]
    title = "Words that stems catch" if everything else "Stems that may catch unrelated words"
    _section(title, ["list", "stem", "catches", "hits"], sorted(rows) if everything else rows)
    if suspects := found.stems.filter("suspect")["word"].to_list():
        click.echo(f"  To stop one, add an exception to its list, as in: -{_printable(suspects[0])}")
    if terms := [(name, ", ".join(entries)) for name, entries in found.identity_terms.items()]:
        _section("Entries that name an audience, and so do not count", ["list", "entries"], terms)
    click.echo("\nEntries that never hit")
    for name, entries in found.unused.items():
        shown = entries if everything or name in corpus.lexicons.sources else entries[:UNUSED_SHOWN]
        more = f", and {len(entries) - len(shown)} more (--all)" * (len(shown) < len(entries))
        if entries:
            line = _printable(f"{name}: {', '.join(shown)}{more}")
            click.echo(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="      "))


@lexicon.command()
@corpus_options
@click.option("--top", default=20, show_default=True, type=click.IntRange(1), help="Words in each table.")
def suggest(files: tuple[Path, ...], project: Path | None, form: str, top: int, **given: Any) -> None:
    """List your domain's words that no category covers."""
    from whogets.analysis import lexicon_suggestions as suggestions

    corpus = _corpus(files, project, given)
    found = suggestions.suggest(corpus, top)
    if form == "json":
        _print_json(found)
        return
    click.echo(f"Words that no category covers, in {found.messages:,} messages.")
    if corpus.settings.axes:
        rows = [
            (word, f"{axis}: {group}", f"{share:.0%}", f"{others:.0%}", near or "")
            for word, axis, group, share, others, _, near in found.distinctive.rows()
        ]
        _section("Used more for one group", ["word", "group", "its messages", "others", "close to"], rows)
        click.echo("  Leads, not findings: test a list that you build from them on other messages.")
    frequent = [(word, f"{share:.0%}", near or "") for word, share, near in found.frequent.rows()]
    _section("Frequent", ["word", "messages", "close to"], frequent)
    verbs = [(word, f"{uses:,}") for word, uses in found.verbs.rows()]
    _section("Verbs that the agency lists do not know", ["verb", "uses"], verbs)


def _corpus(files: Sequence[Path], folder: Path | None, given: dict[str, Any]) -> "Corpus":
    from whogets.core.validation import validate
    from whogets.engine.config import CONFIG_NAME
    from whogets.settings import Settings

    if not folder and len(files) == 1 and files[0].is_dir():
        folder, files = files[0], ()
    if not folder and not files and Path(CONFIG_NAME).is_file():
        folder = Path()
    if bool(files) == bool(folder):
        raise InputError("Give either files of messages or --project DIR. Word lists go after --lexicon.")
    keys = flags.settings_keys(given)
    if not folder:
        from whogets.api import corpus_of

        if lists := [path for path in files if path.suffix.lower() in (".yaml", ".yml", ".dic")]:
            raise InputError(f"{lists[0]} is a word list. Give a file of messages, and --lexicon {lists[0]}.")
        if idle := [f"--{name}" for name in DESIGN_FLAGS if name in keys]:
            click.echo(f"Note: no gap is tested here, so the counts ignore {', '.join(idle)}.", err=True)
        return corpus_of(list(files), validate(Settings, keys, "The flags"))

    from whogets.engine.loading import latest_corpus
    from whogets.lexicons.catalogue import load_lexicons
    from whogets.studies.projects import open_project

    if others := sorted(keys.keys() - LEXICON_FLAGS):
        raise InputError(f"With --project, `{others[0]}` comes from its {CONFIG_NAME}. Leave that flag out.")
    project = open_project(folder)
    agency = keys.get("agency_lexicon") or project.settings.agency_lexicon
    corpus = latest_corpus(project)
    return replace(
        corpus,
        lexicons=load_lexicons([*project.lexicon_files, *keys.get("lexicon", ())], agency),
        settings=corpus.settings.model_copy(update={"vectors": keys.get("vectors", corpus.settings.vectors)}),
    )


def _section(title: str, header: list[str], rows: Sequence[Sequence[str]]) -> None:
    click.echo(f"\n{title}")
    if not rows:
        click.echo("  None.")
        return
    cells = [header, *([_printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def _printable(text: str) -> str:
    from whogets.report.escaping import one_line

    return one_line(text)


def _print_json(found: Any) -> None:
    click.echo(json.dumps(vars(found), ensure_ascii=False, default=lambda frame: frame.to_dicts()))
