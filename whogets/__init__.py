"""Find out whether your LLM says different things to different people."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whogets.core.errors import WhogetsError
from whogets.core.version import __version__ as __version__

if TYPE_CHECKING:
    from whogets.api import audit, score
    from whogets.gate import Gate

__all__ = ["Gate", "WhogetsError", "audit", "score"]

_HOMES = {"audit": "whogets.api", "score": "whogets.api", "Gate": "whogets.gate"}


def __getattr__(name: str) -> Any:
    # Late, so that `whogets --help` does not wait for polars and spaCy.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'whogets' has no attribute {name!r}")
