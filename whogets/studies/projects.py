"""Opens any project: the stages know no kind of study, so its loader comes from here."""

from pathlib import Path

from whogets.engine.project import Project
from whogets.engine.study import Study
from whogets.migrations import migrate
from whogets.studies.files import load_study, study_class


class AnyProject(Project):
    def load_study(self, path: Path) -> Study:
        return self.holding(load_study(path))

    def holding(self, study: Study) -> Study:
        study.keep_in(self.store)
        return study

    @property
    def study_class(self) -> type[Study]:
        return study_class(self.config.kind) if self.config.study else Study


def open_project(root: Path) -> AnyProject:
    project = AnyProject.open(root)
    migrate(project)
    return project


def study_project(study_file: Path, out: Path, max_calls: int | None = None) -> Project:
    study, place = load_study(study_file), study_file.resolve()
    if place.is_relative_to(out.resolve()):
        place = place.relative_to(out.resolve())
    project = AnyProject.one_off(out, {"study": str(place), "kind": study.analysed_as}, max_calls)
    project.study = project.holding(study)
    return project
