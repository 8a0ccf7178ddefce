"""Errors that users see. Each message names the cause and the fix."""

from whogets.core.terminal import escaped


class WhogetsError(Exception):
    """The work could not be done."""

    exit_code = 1

    def __str__(self) -> str:
        """Python and Dagster print it too, where no command guards the terminal."""
        return escaped(super().__str__())


class InputError(WhogetsError):
    """A file, flag or setting is wrong."""

    exit_code = 2


class BlockedError(WhogetsError):
    """A data-quality check stopped the audit."""

    exit_code = 4


class DamagedError(WhogetsError):
    """A stored file is missing, or is not what was written."""


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(
        f"{purpose} needs the `{extra}` extra. In your copy of whogets, run: pip install '.[{extra}]'"
    )
