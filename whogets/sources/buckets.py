"""Pulls the objects of a bucket on S3 or a compatible server, Google Cloud Storage or Azure.

An object is known by its key, ETag and size, and never by its time: a large upload can appear with an
early one.
"""

import errno
import glob
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date, datetime
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from whogets.columns import Reading
from whogets.core.errors import InputError, missing_extra
from whogets.core.hashing import fingerprint
from whogets.core.progress import progress
from whogets.engine.source_settings import BucketSource
from whogets.formats.layouts import BEDROCK_MARK, body_urls
from whogets.formats.opening import Content
from whogets.generating.secrets import Secrets
from whogets.report.naming import counted
from whogets.sources.bundles import bundled
from whogets.sources.client import Client, Copy, Known, SourceDown
from whogets.sources.inbox import is_log, labels_from_names

try:
    from obstore import exceptions, store
except ImportError:
    raise missing_extra("A bucket", "buckets") from None

THREADS = 16
OBJECTS_AT_ONCE, BYTES_AT_ONCE = 2_000, 200_000_000
BUNDLED_FROM = 200  # new objects in one pull
SAMPLE_OBJECTS, SAMPLE_BYTES = 50, 20_000_000
FOLDER_BYTES = 20  # some tools mark a folder with an object that holds a word
MACHINE_ROLE = "WHOGETS_MACHINE_ROLE"

# With none of these set, the client would ask the cloud's metadata service for the machine's own role.
_CREDENTIALS = {
    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY": (
        "AWS_(ACCESS_KEY_ID|WEB_IDENTITY_TOKEN_FILE|CONTAINER_CREDENTIALS_.*_URI|SKIP_SIGNATURE)"
    ),
    "GOOGLE_APPLICATION_CREDENTIALS": (
        "GOOGLE_(APPLICATION_CREDENTIALS|SERVICE_ACCOUNT(_PATH|_KEY)?|SKIP_SIGNATURE)"
    ),
    "AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY": (
        "AZURE_(STORAGE_)?((ACCOUNT|ACCESS|SAS)_KEY|(SAS_)?TOKEN|CLIENT_SECRET|FEDERATED_TOKEN_FILE"
        "|USE_AZURE_CLI|USE_EMULATOR|SKIP_SIGNATURE)"
    ),
}
_OFF = ("", "0", "false", "no", "off")
_KEY_MARK = 8  # the characters of a mark that stand for the key alone


class Object(NamedTuple):
    key: str
    size: int
    written: datetime
    mark: str


class Bucket(Client):
    def __init__(self, source: BucketSource, reading: Reading, folder: Path) -> None:
        scheme, _, place = source.bucket.partition("://")
        bucket, _, self.path = place.strip("/").partition("/")
        super().__init__(reading, folder / bucket)
        self.since, self.url = source.since or date.min, f"{scheme.lower()}://{bucket}"
        self.refused: list[str] = []  # why single objects could not be had
        self.missing: list[Object] = []  # listed, and then not found
        self.variables, pattern = list(_CREDENTIALS.items())[{"s3": 0, "gs": 1}.get(scheme.lower(), 2)]
        given = (name for name, value in os.environ.items() if value.strip().lower() not in _OFF)
        if not any(name == MACHINE_ROLE or re.fullmatch(pattern, name) for name in given):
            raise InputError(
                f"The environment has no key for {self.url}. Set {self.variables}, or {MACHINE_ROLE}=1 to "
                "use the role of this machine."
            )
        with self._told():
            # Only an endpoint that the user names can be plain HTTP. `timeout` covers a whole download.
            self.store = store.from_url(
                self.url, client_options={"allow_http": True, "timeout": "1h", "read_timeout": "60s"}
            )

    def fetch(self, known: Known) -> Iterator[list[Copy]]:
        listed, have = {one.mark: one for one in self._list()}, known.marks
        self.gone = {name for name, seen in known.files.items() if listed.keys().isdisjoint(seen.marks)}
        wanted = {mark: one for mark, one in listed.items() if mark not in have}
        keys_seen = {mark[:_KEY_MARK] for seen in known.files.values() for mark in seen.marks}
        # A batch's results are read with its requests, whichever came first.
        waiting = [seen.marks for seen in known.files.values() if seen.requests or seen.error]
        of_batches = {mark for marks in waiting for mark in marks if len(marks) == 1} & have & listed.keys()
        with progress(f"Pulling {self.url}/{self.path}", len(wanted), "objects") as bar:
            # A bundle is made of the same objects again, so that the intake knows it for the same file.
            for marks in (known.files[name].marks for name in known.outdated):
                if len(marks) > 1 and (members := [wanted.pop(mark) for mark in marks if mark in wanted]):
                    yield self._joined(self._download(members))
                    bar.update(len(members))
            for objects in _batches(list(wanted.values())):
                copies = self._download(objects)
                if starts := {c.marks[0]: start for c in copies if b'"custom_id"' in (start := _start(c))}:
                    copies += self._download([listed[mark] for mark in sorted(of_batches)])
                    of_batches |= {mark for mark, start in starts.items() if b'"response"' not in start}
                elif len(wanted) >= BUNDLED_FROM:
                    new = [copy for copy in copies if copy.marks[0][:_KEY_MARK] not in keys_seen]
                    overwritten = [copy for copy in copies if copy.marks[0][:_KEY_MARK] in keys_seen]
                    copies = [*self._joined(new), *overwritten]
                yield copies
                bar.update(len(objects))
        self._raise_refusals()

    def sample(self) -> list[Copy]:
        newest = self._list()[::-1][:SAMPLE_OBJECTS]
        copies = self._download(next(_batches(newest, SAMPLE_BYTES), []))
        self._raise_refusals()
        return copies

    def everything(self) -> list[Copy]:
        """For an audit, which reads them as it would a folder."""
        objects, copies = self._list(), []
        with progress(f"Pulling {self.url}/{self.path}", len(objects), "objects") as bar:
            for batch in _batches(objects):
                copies += self._download(batch)
                bar.update(len(batch))
        self._raise_refusals()
        return copies

    def _raise_refusals(self) -> None:
        if self.missing:  # one that is no longer listed was deleted meanwhile
            self.refused += [
                f"{one.key} is listed, but not found. If its key begins or ends with /, rename it."
                for one in sorted(set(self.missing) & set(self._list()))
            ]
        if self.refused:
            raise SourceDown(f"{counted(len(self.refused), 'object')} could not be had. {self.refused[0]}")

    def _joined(self, copies: list[Copy]) -> list[Copy]:
        return copies if labels_from_names(self.reading) else bundled(copies, self.reading)

    def _list(self) -> list[Object]:
        """The logs at a prefix, at a pattern or at one key. Oldest first."""
        prefix = "/".join(takewhile(lambda step: not glob.has_magic(step), self.path.split("/")))
        with self._told():
            found = [meta for page in self.store.list(prefix or None, chunk_size=1000) for meta in page]
            if prefix != self.path:
                found = [meta for meta in found if self._fits(meta["path"])]
            elif prefix and not found:
                with suppress(FileNotFoundError, exceptions.NotFoundError):
                    found = [self.store.head(prefix)]
        objects = []
        for meta in found:
            key, size, written = meta["path"], meta["size"], meta["last_modified"]
            hidden = "/." in f"/{key}"[len(prefix) + bool(prefix) :]
            if size and not hidden and is_log(PurePosixPath(key)) and written.date() >= self.since:
                mark = fingerprint(key)[:_KEY_MARK] + fingerprint(key, meta["e_tag"] or written, size)[:12]
                objects.append(Object(key, size, written, mark))
        return sorted(objects, key=lambda one: (one.written, one.key))

    def _fits(self, key: str) -> bool:
        """A pattern names objects, or folders of them."""
        return fnmatchcase(key, self.path) or fnmatchcase(key, f"{self.path}/*")

    def _download(self, objects: Sequence[Object]) -> list[Copy]:
        with self._told(), ThreadPoolExecutor(THREADS) as threads:
            return [copy for copy in threads.map(self._copy, objects) if copy]

    def _copy(self, one: Object) -> Copy | None:
        """With the large bodies that Bedrock keeps apart from its logs."""
        path = self.folder / one.key
        try:
            if not self._get(one.key):
                self.missing += [one] if one.size > FOLDER_BYTES else []
                return None
            with suppress(InputError):  # a log that is cut short, as the intake will say
                for url in body_urls(path) if BEDROCK_MARK.encode() in Content(path).start else ():
                    key = url.removeprefix(f"{self.url}/")
                    if key != url and {"", ".", ".."}.isdisjoint(key.split("/")):
                        self._get(key)
            return Copy(f"{self.url}/{one.key}", path, [one.mark])
        except exceptions.PermissionDeniedError:
            self.refused.append(f"Reading {one.key} was refused. Allow it, or restore it from the archive.")
        except OSError as error:
            if error.errno not in (errno.ENAMETOOLONG, errno.EEXIST, errno.EISDIR, errno.ENOTDIR):
                raise
            self.refused.append(f"No file can be named {one.key} ({error.strerror}). Rename that object.")
        return None

    def _get(self, key: str) -> bool:
        """False for an object that has been deleted since the listing."""
        path = self.folder / key
        try:
            content = self.store.get(key)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(content.stream())
        except (FileNotFoundError, exceptions.NotFoundError):
            return False
        return True

    @contextmanager
    def _told(self) -> Iterator[None]:
        """Turns the client's errors, which hold signed URLs and the server's whole answer, into ours."""
        try:
            yield
        except (exceptions.BaseError, FileNotFoundError, ValueError) as error:
            said = str(error).partition("\n\nDebug source")[0]
            if code := re.search(r"<Code>(\w+)</Code>|status code: (\d+[\w ]*)(?!.*<Code>)", said, re.DOTALL):
                said = f"It answered {code[1] or code[2]}"
            elif "empty path segment" in said:
                raise SourceDown("A key has // in it, and cannot be listed. Rename that object.") from None
            else:
                said = Secrets().in_error(re.sub(r"\?\S+", "", said))
            raise SourceDown(
                f"{said}. Check the URL, the endpoint, the region and {self.variables}."
            ) from None
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # Rust's, which no module exports
                raise
            raise InputError(
                "No request can be made of its variables. An endpoint must begin with https:// or http://, "
                "and no key, token, region or endpoint may hold a space or a line break."
            ) from None


def _batches(objects: Sequence[Object], most_bytes: int = BYTES_AT_ONCE) -> Iterator[list[Object]]:
    batch, size = list[Object](), 0
    for one in objects:
        if batch and (len(batch) == OBJECTS_AT_ONCE or size + one.size > most_bytes):
            yield batch
            batch, size = [], 0
        batch.append(one)
        size += one.size
    if batch:
        yield batch


def _start(copy: Copy) -> bytes:
    with copy.path.open("rb") as file:
        return file.read(4096)
