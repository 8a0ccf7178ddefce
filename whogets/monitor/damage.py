"""What damage is, and how much of the store one look for it reads."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from whogets.files.checksums import is_whole
from whogets.report.naming import listing

NO_COST = "Nothing is lost"


@dataclass(frozen=True)
class Damage:
    paths: Sequence[Path]  # none for upkeep that is no news, such as after a kill
    cost: str
    repair: Callable[[], object]
    lost: bool = False
    stops: bool = False  # it is repaired only if a person accepts the loss

    def sentence(self, root: Path) -> str:
        names = listing([str(path.relative_to(root)) for path in self.paths], 3)
        return f"{names} {'was' if len(self.paths) == 1 else 'were'} damaged or missing. {self.cost}"


@dataclass(frozen=True)
class Look:
    """It reads the files that were touched `since`, and one in `shares` of the others. By default, all."""

    since: int = 0  # in nanoseconds, by the disk's clock
    shares: int = 0  # 0 for none of the others
    turn: int = 0
    sealed: bool = False  # an earlier look has given every record its twin

    def reads(self, path: Path) -> bool:
        try:
            touched = path.stat().st_ctime_ns >= self.since
        except FileNotFoundError:
            return True
        return touched or bool(
            self.shares and (zlib.crc32(path.name.encode()) + self.turn) % self.shares == 0
        )

    def is_broken(self, path: Path, checksum: str | None) -> bool:
        return (checksum is None or self.reads(path)) and not is_whole(path, checksum)
