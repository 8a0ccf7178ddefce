"""The entry point. Command modules import heavy libraries inside their functions, to keep --help quick."""

import sys
from importlib import import_module
from typing import Any

import click

from whogets.core.errors import WhogetsError
from whogets.core.garbage import collect_seldom
from whogets.core.terminal import guard_output
from whogets.core.version import __version__

# Command name -> the module beside this one that defines a function of that name.
COMMANDS = {
    "demo": "demo",
    "audit": "audit",
    "score": "audit",
    "study": "study",
    "fix": "fix",
    "label": "label",
    "compare": "compare",
    "init": "nightly",
    "run": "nightly",
    "backfill": "nightly",
    "status": "nightly",
    "triage": "triage",
    "verify": "verify",
    "erase": "erase",
    "relabel": "erase",
    "lexicon": "lexicon",
    "export": "export",
    "affected": "export",
    "sql": "warehouse",
    "view": "view",
    "ui": "services",
    "worker": "services",
}


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        guard_output()
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"whogets.pipelines.cli.{COMMANDS[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WhogetsError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(error.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            click.echo(f"Error: {error}. Check the disk space and permissions, then run again.", err=True)
            sys.exit(1)


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """Find out whether your LLM says different things to different people."""
    collect_seldom()
