"""What the intake remembers of a file, of how it was read, and of a day."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from whogets.columns import Reading
from whogets.core.hashing import fingerprint

# These choose which columns are stored, and change no value in them.
_CHOOSING = {"by", "name", "split", "match", "cluster", "setting", "theme", "keep"}
_CHOOSING |= {"control", "find_cluster", "explain"}
_BY_COLUMN = ("aliases", "bands", "extract")

UNKNOWN_VERSION = 0  # of a Method, where the ledger lacks it: every such file is read again


@dataclass(frozen=True)
class Method:
    """How files are read."""

    version: int
    timezone: str
    columns: list[str]
    rules: dict[str, str]  # a hash for each setting that decides a row's values

    @classmethod
    def of(cls, reading: Reading, version: int) -> Self:
        given = reading.model_dump(mode="json", include=Reading.model_fields.keys() - _CHOOSING)
        timezone, side = given.pop("timezone"), given.pop("side_table")
        given["side_table"] = side and [side["key"], side["on"]]
        for setting in _BY_COLUMN:
            given |= {f"{setting} {column}": value for column, value in given.pop(setting).items()}
        rules = {name: fingerprint(value) for name, value in given.items() if value}
        axes = (f"by {axis}" for axis in reading.axes)  # an axis has spellings and blanks of its own
        unexplained = [] if reading.explain else ["no others"]  # reading again drops those that are stored
        return cls(version, timezone, sorted({*reading.label_columns, *axes, *unexplained}), rules)

    @property
    def key(self) -> str:
        return fingerprint(self.version, self.timezone, self.columns, self.rules)

    def recodes(self, earlier: "Method", column: str) -> bool:
        return any(
            self.rules.get(rule) != earlier.rules.get(rule)
            for rule in (f"aliases {column}", f"bands {column}")
        )

    def contradicts(self, earlier: "Method") -> bool:
        """Whether rows read the earlier way would have other values now. A new column is only null there."""
        if any(self.recodes(earlier, column) for column in {*self.columns} & {*earlier.columns}):
            return True
        for rule in {*self.rules, *earlier.rules}:
            setting = rule.partition(" ")[0]
            added_or_removed = rule not in self.rules or rule not in earlier.rules
            harmless = setting in (
                "aliases",
                "bands",
                "id",
                "prompt",
                "date_order",
                "encoding",
                "keep_calls",
            ) or (setting in ("extract", "side_table") and added_or_removed)
            if not harmless and self.rules.get(rule) != earlier.rules.get(rule):
                return True
        return False


@dataclass
class Delivery:
    """One file's content, under whatever names, as it grows."""

    number: int
    file: str
    sha256: str
    size: int
    method: str  # the key of its Method
    naming: str | None = None  # a hash of what its name says of its rows
    side_table: str | None = None  # the hash of the side table that labelled it
    columns: list[str] = field(default_factory=list)  # the label columns that it has
    days: list[str] = field(default_factory=list)
    dated_by_name: bool = False
    unlabelled: bool = False  # a later side table may know more of its users
    cut_off: bool = False
    undated: int = 0  # rows that no day could be found for
    again_on: str | None = None  # the date from which a time in it is no longer too far ahead
    encoding: str | None = None  # where it was guessed
    rows: int = 0
    pull_of: str = ""  # the source and the day, where it holds all that the source then had of that day

    def described(self) -> dict[str, str]:
        """As a report's provenance lists it."""
        return {"file": self.file, "sha256": self.sha256} | (
            {"encoding": self.encoding} if self.encoding else {}
        )


@dataclass
class Part:
    """A file of rows, all of one day."""

    name: str
    day: str
    rows: int
    first_call: int | None = None  # if set, its calls count up from here, whatever its `call` column says


@dataclass
class DayEntry:
    keys: str | None = None  # the file of hashes of every row that was delivered for it
    sources: list[int] = field(default_factory=list)  # the deliveries that its stored rows came from
    changes: dict[str, int] = field(default_factory=dict)  # rows by what befell them, since its last audit
    audited_parts: list[str] = field(default_factory=list)  # those of that audit
    held_back: int = 0  # rows that came after it had expired


@dataclass
class Seen:
    """A file of the inbox or of a pulled source, as it was last read."""

    stamp: str
    delivery: int | None = None
    error: str | None = None
    requests: bool = False
    side_table: str | None = None  # set where another side table is a reason to read it again
    again_on: str | None = None  # and a date that is
    source: str | None = None  # set, with the next two, for what was pulled
    marks: list[str] = field(
        default_factory=list
    )  # hashes of the objects, or the day, that it holds for good
    fetched: float = 0.0  # when it first came


@dataclass
class Pull:
    """The last try at a source."""

    settings: str = ""  # their fingerprint
    tried: float = 0.0
    completed: float = 0.0  # the start of the last pull that missed nothing
    new_rows: int = 0
    rows_read_again: int = 0
    error: str | None = None
    exit_code: int = 0


class Unreadable(NamedTuple):
    file: str  # empty where no one file is at fault
    reason: str
