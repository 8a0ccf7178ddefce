"""The report of `whogets fix`: the cause and the cure, and then the audit that they follow from."""

from dataclasses import dataclass, replace

from whogets.analysis.results import Results
from whogets.report.blocks import with_commands
from whogets.report.recommendations import Advice
from whogets.report.rows import Change, rows_of
from whogets.report.sections import comparison
from whogets.report.sections.audit import AUDIT
from whogets.report.sections.levels import other_levels, went
from whogets.report.templating import Template

_MORE = "Raise `sample` in a replay, or `samples` in a targeting study. Only the new calls are made."
_SHIP = "system.diff shows the change. Read some replies under it, and audit fresh traffic once it is live."
_OWN = (
    "List your own wordings under `variants` in the study file, and run again. Only the new calls are made."
)
_STEPS = {
    "fixed": [("Ship system.txt.", "It passed every guard, for requests like these.", _SHIP)],
    "narrowed": [
        ("Ship system.txt.", "It passed every guard, for requests like these.", _SHIP),
        ("Then work on the gap that remains.", "No candidate closed it.", _OWN),
    ],
    "models_own": [
        (
            "Tell the model less about the user, or try another model.",
            "Leaving lines out does not help.",
            "The variant `neutral` takes the audience out of the prompt. Names and earlier turns can "
            "still give it away, so test that with a replay by `cues`.",
        ),
        ("Try an instruction of your own.", "Ours did not work.", _OWN),
    ],
    "nothing_works": [("Try a wording of your own.", "None of these candidates is safe to ship.", _OWN)],
    "unconfirmed": [("Run again with more requests.", "These could not confirm the best candidate.", _MORE)],
    "too_few": [("Run again with more requests.", "The search has only half of them.", _MORE)],
}


@dataclass(kw_only=True)
class Cause(Change):
    part: str
    line: int
    requests: int
    fresh: bool


def causes(results: Results) -> list[Cause]:
    return rows_of(Cause, results, "causes")


def _advice(results: Results) -> list[Advice]:
    steps = _STEPS.get(results.provenance["fix"]["outcome"], [])
    return [Advice(action, because, with_commands(how)) for action, because, how in steps] or AUDIT.advice(
        results
    )


TEMPLATE = Template(
    "fix.html",
    *(causes, comparison.variants, comparison.largest, comparison.subsets, other_levels, went),
    audit=AUDIT.template,
    comparison=comparison.TEMPLATE,
)
FIX_REPORT = replace(AUDIT, title="The cause and the fix", template=TEMPLATE, advice=_advice)
