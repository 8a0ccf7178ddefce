"""Opens any project: the stages know no kind of study, so its loader comes from here."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whogets.engine.config import CONFIG_NAME, Config, Watching
from whogets.engine.project import Project
from whogets.engine.study import Study
from whogets.migrations import migrate
from whogets.report.outline import Outline
from whogets.studies.files import load_study, study_class
from whogets.studies.fix.report import FIX_REPORT

if TYPE_CHECKING:
    from whogets.generating.dispatch import Budget

REPLAY = "replay"  # the folder of a project's nightly replay, in store/ and in reports/
_RUNNING = ("timezone", "quiet_days", "workers")  # the other keys that it shares


class AnyProject(Project):
    def load_study(self, path: Path) -> Study:
        """A fix tries the variants itself, and only as far as they show promise."""
        return self.holding(load_study(path, variants=[]) if self.config.fix else load_study(path))

    def holding(self, study: Study) -> Study:
        study.keep_in(self.store)
        return study

    @property
    def outline(self) -> Outline:
        return FIX_REPORT if self.config.fix else super().outline

    @property
    def study_class(self) -> type[Study]:
        return study_class(self.config.kind) if self.config.study else Study

    def validate(self) -> None:
        super().validate()
        if self.config.replay:
            ReplayProject(self).validate()


class ReplayProject(AnyProject):
    """A project's nightly replay: a tracked study in its store, whose days are those of its logs."""

    def __init__(self, logs: Project) -> None:
        shared: dict[str, Any] = logs.config.model_dump(include={*Watching.model_fields, *_RUNNING})
        super().__init__(logs.store.folder / REPLAY, Config(**shared, study=Path(CONFIG_NAME)))
        self.logs = logs

    def report_folder(self, day: str) -> Path:
        return self.root.parents[1] / "reports" / REPLAY / day

    @cached_property
    def study(self) -> Study | None:
        """None once `replay` is taken out of whogets.yaml. Retention and erasure still reach its days."""
        from whogets.studies.replay.nightly import load_nightly

        return load_nightly(self.logs) if self.logs and self.logs.config.replay else None

    @cached_property
    def study_fingerprint(self) -> str | None:
        return None  # a day keeps its answers, so only the settings of the audit can make it stale

    @cached_property
    def budget(self) -> "Budget":
        from whogets.generating.dispatch import Budget

        return Budget(self.study.max_calls if self.study else 0, stops=False)


def replay_of(project: Project) -> ReplayProject | None:
    has_one = project.config.replay or (project.store.folder / REPLAY).is_dir()
    return ReplayProject(project) if has_one else None


def open_project(root: Path) -> AnyProject:
    """`root` may also be the folder of a project's nightly replay."""
    place = root.resolve()
    if place.parts[-2:] == ("store", REPLAY) and (place.parents[1] / CONFIG_NAME).is_file():
        return ReplayProject(open_project(place.parents[1]))
    project = AnyProject.open(root)
    migrate(project)
    return project


def study_project(study_file: Path, out: Path, max_calls: int | None = None, fix: bool = False) -> Project:
    study, place = load_study(study_file), study_file.resolve()
    if place.is_relative_to(out.resolve()):
        place = place.relative_to(out.resolve())
    given = {"study": str(place), "kind": study.analysed_as} | ({"fix": True} if fix else {})
    project = AnyProject.one_off(out, given, max_calls)
    if not fix:
        project.study = project.holding(study)
    return project
