"""Finds a Hugging Face classifier, by name or folder, and pins what will be loaded. Needs no torch."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from whogets.core.errors import InputError, missing_extra
from whogets.core.hashing import file_sha256, fingerprint

MODEL_FILES = (".json", ".safetensors", ".bin", ".txt", ".model")
FORMAL_LABELS = ("formal", "formality")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    local: bool
    revision: str  # the hub's commit, or a hash of the folder's files
    labels: tuple[str, ...]
    used: tuple[int, ...]  # the outputs that become scores
    activation: str  # softmax, sigmoid or none

    @property
    def identity(self) -> dict[str, Any]:
        name = Path(self.name).name if self.local else self.name
        label = {"label": self.labels[self.used[0]]} if len(self.used) == 1 else {}
        return {"name": name, "revision": self.revision, "activation": self.activation, **label}


def find_checkpoint(model: str, role: str) -> Checkpoint:
    """`model` is a name or a folder; `model#label` picks one of its outputs."""
    name, wanted = model, None
    if "#" in model and not Path(model).expanduser().is_dir():
        name, _, wanted = model.rpartition("#")
    folder = Path(name).expanduser()
    if local := folder.is_dir():
        name, config_file = str(folder.resolve()), folder / "config.json"
        parts = sorted(path for path in folder.resolve().iterdir() if path.suffix in MODEL_FILES)
        revision = fingerprint([(path.name, _sha256(path, path.stat().st_mtime_ns)) for path in parts])
    else:
        config_file = _hub_config(name, role)
        revision = config_file.parent.name
    try:
        config = json.loads(config_file.read_text(encoding="utf-8"))
        names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        labels = tuple(str(names[str(number)]) for number in range(len(names)))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"The {role} model {name} has no readable config.json. Give a folder written by save_pretrained."
        ) from None
    used = _outputs(labels, wanted, name, role)
    return Checkpoint(name, local, revision, labels, used, _activation(config, labels))


@cache
def _sha256(path: Path, modified: int) -> str:
    return file_sha256(path)


@cache
def _hub_config(name: str, role: str) -> Path:
    """Cached, so that a run keeps one revision even if the model is updated meanwhile."""
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise missing_extra(f"The {role} model {name}", "torch") from None
    try:
        return Path(hf_hub_download(name, "config.json"))
    except Exception as error:  # noqa: BLE001 - the hub's errors and its HTTP client's share no base
        raise InputError(
            f"The {role} model {name} is not a folder, and could not be fetched from huggingface.co "
            f"({first_line(error)}). Check the name and the network, or give a folder that holds the model."
        ) from None


def _activation(config: dict[str, Any], labels: tuple[str, ...]) -> str:
    """As transformers' own text-classification pipeline chooses it."""
    problem = config.get("problem_type")
    if problem == "regression":
        return "none"
    return "sigmoid" if problem == "multi_label_classification" or len(labels) == 1 else "softmax"


def _outputs(labels: tuple[str, ...], wanted: str | None, name: str, role: str) -> tuple[int, ...]:
    folded = [label.casefold() for label in labels]
    if len(set(folded)) < len(folded):
        raise InputError(f"The {role} model {name} gives two outputs one label. Fix id2label in its config.")
    if wanted is None and role == "emotion":
        return tuple(range(len(labels)))
    for label in FORMAL_LABELS if wanted is None else [wanted.casefold()]:
        if label in folded:
            return (folded.index(label),)
    if wanted is None and len(labels) <= 2 and "informal" not in folded:
        return (len(labels) - 1,)
    raise InputError(
        f"Say which output of the {role} model to use, as in {name}#{labels[-1]}. "
        f"Its labels are: {', '.join(labels)}."
    )


def first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]
