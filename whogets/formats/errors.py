"""Input errors that a nightly project treats apart."""

from whogets.core.errors import InputError


class NoRows(InputError):
    """A sound file with nothing in it, such as a quiet day's export."""


class CutShort(InputError):
    """A gzip file or JSON document that stops midway, so that an unknown part of it is missing."""
