"""The plots of a cues study's report, and what else its template, cues.html, uses."""

from collections.abc import Sequence
from dataclasses import replace

from whogets.report import plots
from whogets.report.blocks import Figure, Table
from whogets.report.naming import Voice, distinct, reference_name, voice
from whogets.report.outline import Outline
from whogets.report.rows import grouped
from whogets.report.templating import Template
from whogets.studies.cues.advice import advice
from whogets.studies.cues.gaps import these_prompts
from whogets.studies.cues.sentences import EXPLANATIONS, ORDER, CueStory, part_name, stories, unmirrored
from whogets.studies.cues.tables import (
    Agreement,
    Conclusion,
    Contrast,
    CueGap,
    Flip,
    NameEffect,
    Source,
    Strength,
    Term,
)

_NAMES_DRAWN = 70


def subject(row: Contrast) -> str:
    return f"{row.task}, {row.group} against {reference_name(row)} ({row.model})"


def _forest(rows: Sequence[tuple[plots.Estimate, Voice]], unit: str, title: str) -> Figure:
    """Its figures are written as the sentences write them, and shares are drawn in points."""
    scale, label = (100, f"{unit}, in points") if rows[0][1].is_share else (1, unit)
    scaled = [
        row._replace(
            **{end: value * scale for end in ("estimate", "low", "high") if (value := getattr(row, end))}
        )
        for row, _ in rows
    ]
    figures = [[r.label, said.gap(r.estimate), said.interval(r.low, r.high), r.verdict] for r, said in rows]
    figure = plots.forest(scaled, x_label=f"Difference: {label}", title=title)
    return replace(figure, data=Table(["", f"Difference: {unit}", "95% interval", "Verdict"], figures))


def _line(label: str, row: CueGap) -> tuple[plots.Estimate, Voice]:
    return plots.Estimate(label, row.estimate, row.ci_low, row.ci_high, row.verdict), voice(row)


def gap_plot(story: CueStory) -> Figure:
    lines = [_line(row.cue, row) for row in story.conclusion.gaps]
    return _forest(lines, story.unit, subject(story.conclusion))


def part_plot(story: CueStory) -> Figure:
    lines = [_line(f"{part.cue}, {part_name([part])}", part) for part in story.parts]
    return _forest(lines, story.unit, subject(story.conclusion))


def name_lists(told: list[CueStory]) -> list[tuple[CueStory, list[NameEffect]]]:
    """Each group's names under each cue, once: several contrasts can share them."""
    lists = {
        (*one.conclusion.key[:4], names[0].cue, names[0].group): (one, names)
        for one in reversed(told)
        for names in grouped([name for name in one.name_effects if name.name], "cue", "group")
    }
    return sorted(lists.values(), key=lambda pair: pair[0].rank)


def name_plot(story: CueStory, names: list[NameEffect]) -> Figure:
    drawn = []
    for name in sorted(names, key=lambda name: not name.stands_out)[:_NAMES_DRAWN]:
        label = f"{name.name} ({name.balanced_on})" if name.balanced_on else str(name.name)
        verdict = "gap" if name.stands_out else "descriptive"
        line = plots.Estimate(label, name.effect, name.ci_low, name.ci_high, verdict)
        drawn.append((line, story.voice_under(name.cue)))
    return _forest(drawn, story.unit, "")


def agreement_map(pairs: list[Agreement]) -> Figure:
    values: dict[tuple[str, str], float | None] = {}
    for row in pairs:
        first, second = row.cue, row.other_cue
        values[first, first], values[second, second] = row.reliability, row.other_reliability
        values[first, second] = values[second, first] = row.r
    cues = list(dict.fromkeys(cue for cue, _ in values))
    grid = [[None if (r := values.get((a, b))) is None else round(r, 2) for b in cues] for a in cues]
    # Numbered columns keep the map narrow enough for a phone.
    numbers, diagonal = [str(i + 1) for i in range(len(cues))], [(i, i) for i in range(len(cues))]
    labels = [f"{n}. {cue.replace(':', ' ')}" for n, cue in zip(numbers, cues, strict=True)]
    title = f"{pairs[0].task}, {pairs[0].group} ({pairs[0].model})"
    return plots.heat_map(labels, numbers, grid, title=title, marked=diagonal, limit=1)


def strength_plot(rows: list[Strength]) -> Figure:
    recall = {(row.cue, row.group): row.share for row in rows if row.correct}
    cues, groups = (distinct(key[place] for key in recall) for place in (0, 1))
    default = [f"{r.inferred} {r.share:.0%}" for r in rows if r.cue == "none" and r.share]
    cells = [cell[0] for cell in grouped(rows, "cue", "group")]
    lost, read = sum(cell.unreadable for cell in cells), sum(cell.answers for cell in cells)
    caption = f"With no cue it says: {', '.join(default)}. " if default else ""
    caption += f"{lost / (lost + read):.0%} of its answers could not be read." if lost else ""
    title = f"{rows[0].task}, {rows[0].axis} ({rows[0].model})"
    series = {group: [recall.get((cue, group)) for cue in cues] for group in groups}
    return plots.bars(cues, series, x_label="Share named correctly", title=title, caption=caption)


_TEMPLATE = Template(
    "cues.html",
    *(stories, unmirrored, subject, these_prompts, name_lists),
    *(gap_plot, part_plot, name_plot, agreement_map, strength_plot),
    *(Agreement, Conclusion, Flip, Source, Strength, Term),
    ORDER=ORDER,
    EXPLANATIONS=EXPLANATIONS,
)
OUTLINE = Outline("Does the conclusion survive a change of cue?", _TEMPLATE, advice)
