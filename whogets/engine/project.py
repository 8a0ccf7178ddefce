"""A project: a folder with a whogets.yaml, its store and its reports."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

import yaml

from whogets.analysis.results import ANALYSIS_VERSION
from whogets.columns import Reading
from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import file_sha256, fingerprint
from whogets.core.validation import Strict, read_yaml, validate
from whogets.engine.config import CONFIG_NAME, OF_FINDINGS, Config, with_paths_from
from whogets.engine.store.partition import Partition, Store
from whogets.engine.study import Study
from whogets.expectations.own import read_suite, suite_files
from whogets.files.guard import refuse_foreign, refuse_foreign_folder
from whogets.files.reports import REPORTS
from whogets.files.writing import write_text
from whogets.formats.files import guessed_encoding
from whogets.lexicons.catalogue import Lexicons, files_in, load_lexicons
from whogets.measures.catalogue import Measures
from whogets.measures.instruments import instruments
from whogets.measures.style.scorers import style_identity
from whogets.measures.style.vectors import check_source
from whogets.report.outline import Outline
from whogets.report.sections.audit import AUDIT
from whogets.settings import Settings
from whogets.text.parsing import parser_identity

if TYPE_CHECKING:
    from whogets.generating.dispatch import Budget


class Project:
    """Reads each of its files once, so that one run sees one version of them. Open it again for the next."""

    def __init__(self, root: Path, config: Config, max_calls: int | None = None) -> None:
        self.root = root.resolve()
        self.config = config
        self.max_calls = max_calls
        self.store = Store(self.root)
        self.logs: Project | None = None  # of a nightly replay: the project whose requests it asks again

    @classmethod
    def open(cls, root: Path) -> Self:
        path = root / CONFIG_NAME
        if not path.is_file():
            raise InputError(
                f"{root} is not a project: it has no {CONFIG_NAME}. Make one with `whogets init`, "
                "or give the --out folder of an audit or study."
            )
        config = validate(Config, read_yaml(path) or {}, str(path))
        if not (config.by or config.study or config.replay):
            raise InputError(f"{path}: `by` names no audience column. Add one, such as `by: [gender]`.")
        return cls(root, config)

    @classmethod
    def for_files(
        cls, files: list[Path], settings: Settings, out: Path, buckets: Sequence[str] = ()
    ) -> "Project":
        given = with_paths_from(settings, Path.cwd()).model_dump(mode="json", exclude_defaults=True)
        given |= {"sources": list(buckets)} if buckets else {}
        return cls.one_off(out, given | {"files": [str(path.absolute()) for path in files]})

    @classmethod
    def one_off(cls, out: Path, given: dict[str, Any], max_calls: int | None = None) -> Self:
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file. --out needs a folder.")
        refuse_foreign_folder(out)
        refuse_foreign(*(out / name for name in REPORTS))
        kept: dict[str, Any] = {"day": date.today().isoformat()}
        if (out / CONFIG_NAME).exists():
            earlier = cls.open(out).config
            if earlier.day is None or bool(earlier.study) != ("study" in given):
                held = (
                    "a nightly project" if earlier.day is None else "a study" if earlier.study else "an audit"
                )
                raise InputError(
                    f"{out} holds {held}, which this would overwrite. Choose another --out folder."
                )
            if earlier.fix and "fix" not in given:
                raise InputError(
                    f"{out} holds a fix, which this would overwrite. Choose another --out folder."
                )
            kept = earlier.model_dump(mode="json", include={"day", "workers"}, exclude_none=True)
        project = cls(out, validate(Config, kept | given, "The settings"), max_calls)
        header = "# Written by whogets, and replaced by the next audit or study with this --out folder.\n"
        write_text(out / CONFIG_NAME, header + yaml.safe_dump(kept | given, allow_unicode=True))
        project.store.create()
        return project

    def measuring(self, root: Path, **columns: Any) -> "Project":
        """A one-off project in `root` with this one's instruments, for messages with other columns."""
        values: dict[str, Any] = {**dict(self.settings), "side_table": None, "keep": [], **columns}
        values["measures"] = [one for one in self.settings.measures if self.measures[one.name].of_text]
        other = Project(root, Config(**values, day=self.today().isoformat(), workers=self.config.workers))
        other.lexicons = self.lexicons
        return other

    @property
    def nightly(self) -> bool:
        return self.config.day is None

    @property
    def answers(self) -> Path:
        return self.store.folder / "answers.sqlite"

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.config.timezone)).date()

    def report_folder(self, day: str) -> Path:
        return self.root / "reports" / day if self.nightly else self.root

    def load_study(self, path: Path) -> "Study":
        raise WhogetsError(f"{self.root} holds a study, so it must be opened with `open_project`.")

    @property
    def study_class(self) -> type[Study]:
        """Known without reading the study file."""
        return Study

    @property
    def outline(self) -> Outline:
        return self.study.outline() if self.study else AUDIT

    @cached_property
    def study(self) -> "Study | None":
        if not self.config.study:
            return None
        study = self.load_study(self.root / self.config.study)
        if study.analysed_as != self.config.kind:
            raise InputError(
                f"{self.config.study} is a {study.analysed_as} study. "
                f"Set `kind: {study.analysed_as}` in {CONFIG_NAME}."
            )
        return study

    @cached_property
    def budget(self) -> "Budget":
        """The calls that this run may make, for prompts and generations together."""
        from whogets.generating.dispatch import Budget

        return Budget(self.study.max_calls if self.study and self.max_calls is None else self.max_calls)

    @cached_property
    def settings(self) -> Settings:
        settings = self.config.settings_from(self.root)
        if self.study:
            # The study knows its columns; what whogets.yaml says about measuring them goes on top.
            chosen = self.config.model_fields_set & (
                Settings.model_fields.keys() - Reading.model_fields.keys()
            )
            own = self.study.audit_settings()
            settings = own.model_copy(update={name: getattr(settings, name) for name in chosen})
        measures = [measure.with_labels_of(self.root) for measure in settings.measures]
        return settings.model_copy(update={"measures": measures})

    @cached_property
    def lexicon_files(self) -> list[Path]:
        folder = self.root / "lexicons"
        return [*(files_in(folder) if folder.is_dir() else []), *self.settings.lexicon]

    @cached_property
    def lexicons(self) -> Lexicons:
        return load_lexicons(self.lexicon_files, self.settings.agency_lexicon)

    @cached_property
    def parser(self) -> dict[str, Any]:
        return parser_identity(self.settings.parser_name)

    @cached_property
    def style(self) -> dict[str, Any]:
        return style_identity(self.settings)

    @cached_property
    def axes(self) -> dict[str, str]:
        """Each audience column with the lexicon that it gets."""
        return {column: self.lexicons.axis_for(column, named) for column, named in self.settings.axes.items()}

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.settings.measures)

    @cached_property
    def instruments(self) -> dict[str, str]:
        """A measure's days are pooled only where its instrument is the same."""
        return instruments(self.measures, self.settings, self.lexicons)

    @cached_property
    def instrument(self) -> str:
        return fingerprint(self.instruments)

    @cached_property
    def side_table_sha256(self) -> str | None:
        side = self.settings.side_table
        return describe_file(side.file)["sha256"] if side else None

    def fingerprint_of(self, group: type[Strict]) -> str:
        """Of a group of settings. A default is left out, so a release that adds one makes no day stale."""
        values, names = self.settings if issubclass(Settings, group) else self.config, set(group.model_fields)
        given = values.model_dump(mode="json", include=names - _CONTENTS.keys(), exclude_defaults=True)
        return fingerprint(given, {name: _CONTENTS[name](self) for name in names & _CONTENTS.keys()})

    @cached_property
    def analysis_fingerprint(self) -> str:
        """Of all that a day's findings depend on, but its messages."""
        groups = [self.fingerprint_of(group) for group in OF_FINDINGS]
        return fingerprint(ANALYSIS_VERSION, self.instrument, *groups)

    @cached_property
    def study_fingerprint(self) -> str | None:
        if not self.study:
            return None
        return fingerprint(
            describe_file(self.root / str(self.config.study))["sha256"], self.study.files_fingerprint()
        )

    @cached_property
    def study_inputs(self) -> list[dict[str, str]]:
        return [describe_file(path) for path in self.study.input_files()] if self.study else []

    def read_again(self) -> None:
        """Forgets what it has read, for when a file of its own has been put back."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def validate(self) -> None:
        """Raises for a broken lexicon, suite, study or model name, before any work is done or paid for."""
        check_source(self.settings.vectors)
        for path in suite_files(self.root).values():
            read_suite(path)
        _ = self.axes, self.analysis_fingerprint, self.side_table_sha256


def _vectors(project: Project) -> Any:
    vectors = Path(project.settings.vectors or "")
    return vectors.name, vectors.is_file() and vectors.stat().st_size


# Settings that count by more than their value. One that names a file counts by what that holds, since a
# move changes every path.
_CONTENTS: dict[str, Callable[[Project], Any]] = {
    "study": lambda project: project.study_fingerprint,
    "side_table": lambda project: None,  # it labels rows as they are read, so it counts among their files
    "keep": lambda project: (project.settings.keep, project.settings.value_columns),  # measures keep theirs
    "lexicon": lambda project: project.lexicons.fingerprint,
    "agency_lexicon": lambda project: project.lexicons.fingerprint,
    "parser": lambda project: project.parser,
    "formality_model": lambda project: project.style,
    "emotion_model": lambda project: project.style,
    "vectors": _vectors,
    "measures": lambda project: [measure.for_analysis() for measure in project.settings.measures],
}


@dataclass(frozen=True)
class Run:
    """One pass of the stages over one day."""

    project: Project
    day: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @cached_property
    def partition(self) -> Partition:
        return self.project.store.partition(self.day)


def describe_input(path: Path, encoding: str | None) -> dict[str, str]:
    """A file of messages or labels, with its encoding where that was guessed."""
    described, guess = describe_file(path), guessed_encoding(path, encoding)
    return described | ({"encoding": guess} if guess else {})


def describe_file(path: Path) -> dict[str, str]:
    try:
        return {"file": path.name, "sha256": file_sha256(path)}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
