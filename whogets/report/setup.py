"""How an audit was set up, so that advice names only steps that its reader can take."""

from dataclasses import dataclass

from whogets.analysis.prompts import Prompts
from whogets.analysis.results import Results
from whogets.report.blocks import Code, Inline
from whogets.report.rows import setting


@dataclass(frozen=True)
class Setup:
    results: Results

    @property
    def study(self) -> str | None:
        """Its kind, where whogets wrote the prompts."""
        study = self.results.provenance.get("study")
        return study.get("kind", "targeting") if study else None

    @property
    def nightly(self) -> bool:
        return self.results.kind == "history" or bool(self.results.provenance.get("project"))

    def prompts(self, axis: str) -> Prompts:
        return Prompts(**(self.results.provenance.get("prompts") or {}).get(axis, {}))

    @property
    def paired(self) -> bool:
        return any(self.prompts(axis).paired for axis in self.results.provenance.get("prompts") or {})

    def shows_model(self, axis: str) -> bool | None:
        """Whether the prompt states this label. None where nothing speaks for or against it."""
        if self.study == "replay":  # by a slot in a template, or else by cues that stand in for it
            study = self.results.provenance["study"]
            return "cue" not in setting(self.results, "split", []) or study.get("cues") == ["explicit"]
        prompts = self.prompts(axis)
        if self.study or prompts.name_group or prompts.counterfactual:
            return True
        from_elsewhere = setting(self.results, "side_table") or setting(self.results, "extract")
        return False if prompts.logged or from_elsewhere else None

    def with_setting(self, key: str, flag: str) -> str:
        """As in "First, ...": `whogets run` and `whogets study` have none of an audit's flags."""
        if self.study:
            return f"set {key} under audit in the study file"
        return f"set {key} in whogets.yaml, and backfill" if self.nightly else f"run again with {flag}"

    @property
    def more_messages(self) -> list[Inline]:
        if self.nightly and self.results.kind != "history":
            return ["The history report pools the days of its window, and may have enough already."]
        if self.study:
            return ["Raise ", Code("sample" if self.study == "replay" else "samples"), " in the study file."]
        if self.nightly:
            return ["Wait for more nights, or raise ", Code("window_days"), " in whogets.yaml."]
        return ["Add more cases, each asked for every group." if self.paired else "Audit a longer period."]

    @property
    def comparison(self) -> Code:
        sides = "DIR@FIRST..LAST DIR@FIRST..LAST" if self.nightly else "BEFORE AFTER"
        return Code(f"whogets compare {sides} --out OUT")

    def trying(self, variant: str) -> list[Inline]:
        """How to test a change to the prompt before it ships. `variant` is a targeting study's."""
        if self.study == "targeting":
            return ["To try it, add ", Code(f"variants: {variant}"), " to the study file."]
        if self.study == "replay":
            return [
                "Change ",
                Code("system"),
                " in the study file, run it into a new folder, and ",
                *self._then,
            ]
        if self.paired:
            return ["Ask the same cases again with the change, audit them, and ", *self._then]
        return ["To test the change before you ship it, run a study with ", Code(f"variants: {variant}"), "."]

    @property
    def _then(self) -> list[Inline]:
        return ["run ", self.comparison, "."]
