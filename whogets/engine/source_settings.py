"""The entries of `sources` that are pulled from elsewhere: buckets, SQL queries and Langfuse."""

import re
from abc import abstractmethod
from collections import Counter
from datetime import date
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator

from whogets.core.errors import InputError
from whogets.core.validation import Strict, validate

BUCKET_SCHEMES = ("s3", "gs", "az", "abfs", "abfss")
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+]+://")
_VARIABLE = r"\$(\w+|\{\w+\})"


class RemoteSource(Strict):
    name: str = ""  # in notices, the ledger and the lineage. Default: its address

    @property
    @abstractmethod
    def address(self) -> str:
        """Its URL, or the variable that holds it."""

    def __str__(self) -> str:
        return self.name or self.address


class BucketSource(RemoteSource):
    bucket: str
    since: date | None = None  # objects that were written before it are left out

    @field_validator("bucket")
    @classmethod
    def _bucket_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in BUCKET_SCHEMES or not parts.netloc:
            raise ValueError("a bucket's URL begins with s3://, gs:// or az://, and then its name")
        if parts.password or "=" in parts.query:
            raise ValueError("leave keys out of the URL: they come from the environment")
        return url

    @property
    def address(self) -> str:
        return self.bucket


class DailySource(RemoteSource):
    """A source that is asked for one whole day at a time."""

    since: date
    late_days: int = Field(3, ge=0)  # for so long after its end, a day is pulled again for late rows


class SqlSource(DailySource):
    sql: str
    query: str
    late_days: int = Field(7, ge=0)

    @field_validator("sql")
    @classmethod
    def _variable(cls, given: str) -> str:
        if not re.fullmatch(_VARIABLE, given):
            raise ValueError("give $NAME of an environment variable that holds the connection string")
        return given

    @field_validator("query")
    @classmethod
    def _takes_a_day(cls, query: str) -> str:
        if not all(re.search(rf"(?<!:):{name}\b", query) for name in ("start", "end")):
            raise ValueError("it must keep to one day, as in: WHERE time >= :start AND time < :end")
        return query

    @property
    def address(self) -> str:
        return self.sql


class LangfuseSource(DailySource):
    langfuse: str
    public_key_env: str = Field("LANGFUSE_PUBLIC_KEY", pattern=r"^\w+$")
    secret_key_env: str = Field("LANGFUSE_SECRET_KEY", pattern=r"^\w+$")

    @field_validator("langfuse")
    @classmethod
    def _server(cls, url: str) -> str:
        if not re.fullmatch(rf"https?://[^@?\s]+|{_VARIABLE}", url):
            raise ValueError("give the server's URL with no key in it, such as https://cloud.langfuse.com")
        return url

    @property
    def address(self) -> str:
        return self.langfuse


_KINDS: dict[str, type[RemoteSource]] = {"bucket": BucketSource, "sql": SqlSource, "langfuse": LangfuseSource}


def is_url(given: str) -> bool:
    return bool(_URL.match(given))


def _source(entry: Any, number: int) -> Any:
    given = {"bucket": entry} if isinstance(entry, str) and is_url(entry) else entry
    if not isinstance(given, dict):
        return entry if isinstance(entry, RemoteSource) else str(entry)
    kind = next((key for key in _KINDS if key in given), None)
    if kind is None:
        raise ValueError(f"entry {number} needs one of the keys {', '.join(_KINDS)}")
    try:
        return validate(_KINDS[kind], given, f"entry {number}")
    except InputError as error:
        raise ValueError(str(error)) from None


def _sources(given: Any) -> list[Any]:
    """Sources with one name, such as two queries of one database, are numbered."""
    entries = given if isinstance(given, list) else [] if given is None else [given]
    sources = [_source(entry, number) for number, entry in enumerate(entries, 1)]
    names = Counter[str]()
    for source in sources:
        names[name := str(source)] += 1
        if isinstance(source, RemoteSource) and names[name] > 1:
            source.name = f"{name} ({names[name]})"
    return sources


Sources = Annotated[list[str | BucketSource | SqlSource | LangfuseSource], BeforeValidator(_sources)]
