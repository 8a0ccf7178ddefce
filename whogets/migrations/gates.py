"""A pickled gate lives outside any store, so it is brought up to date each time that it is loaded."""

from typing import Any

from whogets.settings import Settings


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """Its settings lack those added since. The releases kept readers' names, and 2ade89e no versions."""
    kept = {name: value for name, value in state.items() if name != "_names"}
    return {"_versions": {}} | kept | {"_settings": Settings.model_construct(**vars(state["_settings"]))}
