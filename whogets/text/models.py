"""Finds a spaCy model: a folder, an installed package, or a checked download into the user's cache."""

import asyncio
import importlib.util
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import file_sha256
from whogets.core.validation import did_you_mean

CHANNEL = "conda-forge"
VERSION = "3.8.0"


class Pinned(NamedTuple):
    sha256: str
    megabytes: int


PINNED = {
    "en_core_web_sm": Pinned("27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121", 13),
    "en_core_web_md": Pinned("7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c", 30),
    "en_core_web_lg": Pinned("7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5", 310),
}


def cache_folder() -> Path:
    return Path(os.environ.get("WHOGETS_CACHE") or platformdirs.user_cache_dir("whogets")).expanduser()


def model_folder(name: str) -> Path:
    """The folder that holds the model's config.cfg. A pinned model that is missing is fetched first."""
    if folder := own_model(name):
        return folder
    folder = cache_folder() / "models" / f"{name}-{VERSION}"
    if not _is_model(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{name}.lock"):
            if not _is_model(folder):
                _fetch(name, folder)
    return folder


def own_model(name: str) -> Path | None:
    """The user's own folder or installed package; None for a pinned model that they do not have."""
    places = [Path(name).expanduser()]
    if name.isidentifier() and (package := importlib.util.find_spec(name)):
        places += map(Path, package.submodule_search_locations or ())
    for place in places:
        # A model's package keeps the data one level down, in NAME-VERSION/.
        for folder in (place, *sorted(place.glob("*-[0-9]*"), reverse=True)):
            if _is_model(folder):
                return folder
    if name not in PINNED:
        raise InputError(
            f"The parser {name!r} is neither a spaCy model's folder, nor an installed model, nor one of "
            f"{', '.join(PINNED)}.{did_you_mean(name, PINNED)}"
        )
    return None


def _is_model(folder: Path) -> bool:
    return (folder / "config.cfg").is_file() and (folder / "meta.json").is_file()


def _fetch(name: str, folder: Path) -> None:
    from rattler.package_streaming import extract

    print(f"Fetching the spaCy model {name} ({PINNED[name].megabytes} MB), once.", file=sys.stderr)
    for abandoned in folder.parent.glob(f".{name}-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f".{name}-", dir=folder.parent) as scratch:
        archive, unpacked = Path(scratch, "model.conda"), Path(scratch, "unpacked")
        # A thread of its own, because a notebook already runs an event loop in this one.
        with ThreadPoolExecutor(1) as thread:
            failure = thread.submit(asyncio.run, _download(name, archive)).exception()
        if failure:
            raise WhogetsError(
                f"Could not fetch the spaCy model {name} from {CHANNEL}: {failure}\n"
                f"Check the network and run again. To work offline, install {name} {VERSION} as a package, "
                f"pass its folder as --parser, or copy {folder} from a machine that has it."
            )
        if file_sha256(archive) != PINNED[name].sha256:
            raise WhogetsError(
                f"The download of {name} does not have its pinned SHA-256, and was discarded. Run again."
            )
        extract(archive, unpacked)
        shutil.rmtree(folder, ignore_errors=True)
        (unpacked / "site-packages" / name / f"{name}-{VERSION}").rename(folder)


async def _download(name: str, archive: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_to_path

    gateway = Gateway(cache_dir=archive.parent / "index")
    found = await gateway.query([CHANNEL], ["noarch"], [f"spacy-model-{name} =={VERSION}"], recursive=False)
    for record in (record for records in found for record in records):
        if record.sha256 and record.sha256.hex() == PINNED[name].sha256:
            await download_to_path(Client.default_client(), record.url, archive)
            return
    raise LookupError("the channel does not list the pinned build")
