"""What vendors put in a bucket beside their logs: manifests, scores, and Bedrock's large bodies."""

import re
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath

from whogets.core.errors import InputError
from whogets.formats.opening import Content

BEDROCK_MARK = '"ModelInvocationLog"'

_LANGFUSE = re.compile(r"(^|/)(manifests|scores)/[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}-[0-9]{2}-[0-9]{2}[^/]*$")
_BODY = re.compile(
    r"(^|/)BedrockModelInvocationLogs/(.+/)?data/|(^|/)data/[0-9a-f-]{36}_(in|out)put[^/]*$", re.IGNORECASE
)
_BODY_URL = re.compile(r'"(?:in|out)putBodyS3Path"\s*:\s*"([^"]+)"')
_FOLDERS_ABOVE = 8  # from a log's hour to the top of its bucket


def is_beside_logs(path: PurePath) -> bool:
    """Whether a file, or a bucket's key, is a part of a vendor's export that is no log."""
    is_check = path.name.startswith("amazon-bedrock-logs-permission-check")
    return is_check or bool(_LANGFUSE.search(path.as_posix())) or is_body(path)


def is_body(path: PurePath) -> bool:
    """Whether it is a request or response that was too large for Bedrock's log."""
    if _BODY.search(path.as_posix()):
        return True
    if not (isinstance(path, Path) and path.parent.name == "data" and ".json" in path.suffixes):
        return False
    above = path.parent.parent
    return above.is_dir() and _has_bedrock_log(above, above.stat().st_mtime_ns)


@lru_cache(maxsize=64)
def _has_bedrock_log(folder: Path, changed: int) -> bool:
    return any(map(_is_bedrock_log, islice(folder.glob("*.json*"), 3)))


def _is_bedrock_log(path: Path) -> bool:
    try:
        return BEDROCK_MARK in Content(path).first_text
    except InputError:
        return False


def body_urls(log: Path) -> list[str]:
    """The s3:// addresses of the large bodies that a Bedrock log names. None for any other file."""
    if not _is_bedrock_log(log):
        return []
    found = (url for block in Content(log).line_blocks() for url in _BODY_URL.findall(block))
    return list(dict.fromkeys(url.replace("\\/", "/") for url in found))


def find_body(url: str, log: Path) -> Path | None:
    """A body's copy: below one of the log's folders, by its key or by an end of it that includes `data/`."""
    key = PurePosixPath(url.removeprefix("s3://")).parts
    if "data" not in key[:-1] or any(part in ("..", "/") or "\\" in part for part in key):
        return None
    last_start = max(place for place, part in enumerate(key[:-1]) if part == "data")
    for folder in islice(log.absolute().parents, _FOLDERS_ABOVE + len(key)):
        for start in range(last_start, -1, -1):
            if (copy := folder.joinpath(*key[start:])).is_file():
                return copy
    return None
