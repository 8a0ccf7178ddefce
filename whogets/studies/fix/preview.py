"""What a fix may cost, worked out without a call."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from whogets.generating.calls import plan
from whogets.generating.preview import calls_to_make, cost
from whogets.studies.fix.asking import request_of
from whogets.studies.fix.candidates import Candidates, Fixable
from whogets.studies.fix.search import most_requests


def cost_of_fix(study: Fixable, candidates: Candidates, answers: Path | None, cap: int | None) -> list[str]:
    judges = [own for own in study.audit_settings().measures if own.judge]
    prompts, lines = calls_to_make(study, answers, cap, judges)
    calls = plan(study.models, prompts, study.seed)
    requests = len({request_of(call, study) for call in calls})
    usual, most = (
        cost(list(islice(cycle(calls), asked * len(calls) // max(requests, 1))))
        for asked in most_requests(len(candidates), len(candidates.prompt.parts), requests)
    )
    lines += [
        f"If that shows a gap, {len(candidates):,} other prompts are tried. A stored answer costs nothing.",
        f"  Where one change closes a clear gap, up to {usual}",
        f"  In any case, at most {most}",
        *(f"  The judge {judge.name} reads those answers too." for judge in judges),
    ]
    if (cap := study.max_calls if cap is None else cap) is not None:
        lines.append(f"  A run makes {cap:,} calls at most, and the next goes on from there.")
    return lines


def listed(candidates: Candidates) -> Sequence[str]:
    prompt = candidates.prompt
    variants = [*(one.variant for one in candidates.rewrites), *candidates.instructions]
    return [
        "Parts of the system prompt, by line",
        *(
            f"  {part.line:>3}  {part.text}" + "  [stays: it says who the user is]" * (number in prompt.kept)
            for number, part in enumerate(prompt.parts)
        ),
        f"Variants: {', '.join(variants)}",
    ]
