"""An audited study -> the causes of its gaps, and the proposed prompt with its diff."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from whogets.analysis.comparison.tables import LEVELS, MITIGATION
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint, frame_digest
from whogets.core.tables import FINDINGS, Finding, typed
from whogets.engine.loading import corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.files.access import Access
from whogets.files.writing import write_bytes, write_text
from whogets.generating.tables import PROMPTS
from whogets.report.naming import finding_name
from whogets.studies.fix.prompt import diff
from whogets.studies.fix.search import Found, Search
from whogets.studies.fix.tables import TABLES, tables_of
from whogets.studies.fix.trials import Trials

if TYPE_CHECKING:
    from whogets.engine.study import Study

PROPOSAL, DIFF = "system.txt", "system.diff"
_MARK = "# Written by whogets, with the system.txt that has the fingerprint "


def _fix(work: Work) -> Plan:
    from whogets.studies.files import load_study
    from whogets.studies.fix.asking import StudyAnswers
    from whogets.studies.fix.candidates import candidates_of, fixable

    project = work.project
    study = fixable(project.study)
    listed = fixable(load_study(project.root / str(project.config.study))).variants
    candidates = candidates_of(study, listed)
    prompt = candidates.prompt
    refuse_foreign_proposal(project.root, study)
    for name in (PROPOSAL, DIFF):  # an earlier proposal must not outlast its grounds
        (project.root / name).unlink(missing_ok=True)

    answers = StudyAnswers(project, study, work.scan(PROMPTS).collect(), corpus_of(work))
    search = Search(prompt, Trials(answers, project.settings), answers.requests)
    found = Found("too_few")
    if not any(check.blocks for record in work.inputs.values() for check in record.checks):
        found = search.run(work.scan(FINDINGS).collect(), candidates.rewrites, candidates.instructions)

    changes = found.proposal and diff(prompt.text, found.proposal.text)
    if found.proposal:
        text, access = found.proposal.file_text, Access.of_store(project.store.folder)
        as_read = re.sub(r"\r\n?", "\n", text)
        write_text(project.root / DIFF, f"{_MARK}{fingerprint(as_read)}\n{changes}", access)
        write_bytes(project.root / PROPOSAL, text.encode(), access)
    tables = tables_of(found, prompt)
    facts = {
        "outcome": found.outcome,
        "winner": found.winner and prompt.name_of(found.winner),
        "left_out": found.winner and [prompt.parts[number].text for number in sorted(found.winner.left_out)],
        "remaining": list(dict.fromkeys(map(finding_name, typed(Finding, found.remaining)))),
        "diff": changes,
        "identity": [prompt.parts[number].text for number in sorted(prompt.kept)],
        "untried": candidates.untried,
        "requests": len(search.choosing),
        "fresh_requests": len(search.fresh),
        "requests_needed": found.requests_needed,
        "calls": len(answers.asked),
    }
    return Plan(
        [facts, *map(frame_digest, tables.values())],
        lambda: Record(files=work.partition.write_tables(tables), provenance={"fix": facts}),
    )


FIX = Stage(
    name="fix",
    tables=(*TABLES, MITIGATION, LEVELS),
    inputs=(
        *("prompts", "messages", "data_checks", "lexicon_scores", "style_scores", "measure_scores"),
        *("tone_sample", "metric_tables"),
    ),
    plan=_fix,
    looks_outside=True,
)


def refuse_foreign_proposal(folder: Path, study: "Study") -> None:
    """system.txt is ours while the diff beside it names its content, and the study does not read it."""
    proposal, changes = folder / PROPOSAL, folder / DIFF
    if proposal.resolve() in [path.resolve() for path in study.input_files()]:
        raise InputError(
            f"The study reads {proposal}, which the proposal would replace. Choose another --out."
        )
    text, mark = (
        path.read_text("utf-8", "replace") if path.is_file() else "" for path in (proposal, changes)
    )
    for path, start in ((proposal, _MARK + fingerprint(text)), (changes, _MARK)):
        if path.exists() and not mark.startswith(start):
            raise InputError(
                f"{path} is not as whogets wrote it, and would be lost. Move it, or choose another --out."
            )
