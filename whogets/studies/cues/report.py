"""A cues study's own part of the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.report import plots
from whogets.report.blocks import (
    Block,
    Bullets,
    Details,
    Heading,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Table,
    Text,
    interval,
    p_value,
)
from whogets.report.naming import Voice, counted, listing, reference_name, voice
from whogets.report.outline import Outline
from whogets.report.rows import grouped, rows_of
from whogets.studies.cues.advice import advice
from whogets.studies.cues.gaps import these_prompts
from whogets.studies.cues.sentences import EXPLANATIONS, ORDER, part_name, sentence, stories
from whogets.studies.cues.tables import Agreement, Conclusion, Contrast, CueGap, Flip, Source, Strength, Term

_PLACE = ("model", "task", "axis")
_SENTENCES_SHOWN, _PLOTS_SHOWN, _NAMES_DRAWN = 8, 12, 70
_MODEL_WRITTEN = "model-written, and not validated by speakers"
_INTERVAL = "95% interval"


def _subject(row: Contrast) -> str:
    return f"{row.task}, {row.group} against {reference_name(row)} ({row.model})"


def headline(results: Results) -> list[Block]:
    told = [one for one in stories(results) if not one.conclusion.mirror_of]
    sentences = [sentence(story) for story in told[:_SENTENCES_SHOWN]]
    if len(told) > _SENTENCES_SHOWN:
        sentences.append(f"The report's table has {len(told) - _SENTENCES_SHOWN:,} more.")
    blocks: list[Block] = [_robustness([story.conclusion for story in told]), Bullets(sentences)]
    sources = rows_of(Source, results, "cue_sources")
    written = dict.fromkeys(row.cue for row in sources if row.model_written and row.used)
    if written:
        blocks.append(
            Paragraph(
                f"The {listing(list(written))} cue{'s are' if len(written) > 1 else ' is'} {_MODEL_WRITTEN}."
            )
        )
    return blocks


def _robustness(conclusions: list[Conclusion]) -> Paragraph:
    """What this kind of study adds to the verdict."""
    counts = Counter(row.verdict for row in conclusions)
    said = []
    if all(row.single_cue for row in conclusions):
        said.append("This is a single-cue study, so it cannot say whether another cue would agree.")
    elif counts["robust"] and counts["cue_dependent"]:
        said.append("Some gaps are robust to a change of cue, and others depend on the cue.")
    elif counts["robust"]:
        subject = "The conclusion" if len(counts) == 1 else "At least one conclusion"
        said.append(f"{subject} is robust: the same gap shows under every cue.")
    elif counts["cue_dependent"]:
        said.append("The conclusion is not robust: it depends on how identity is signalled.")
    elif any(one.has_gap for one in conclusions):
        said.append("A gap shows under some cues, but this sample cannot say whether it is robust.")
    gaps = [row for one in conclusions for row in one.gaps if row.prompts]
    if gaps and all(row.fixed_prompts for row in gaps) and len({row.task for row in gaps}) == 1:
        said.append(f"It holds for {these_prompts(max(row.prompts or 0 for row in gaps))}.")
    if len(conclusions) > 1:
        tally = [f"{counts[verdict]:,} {verdict.replace('_', '-')}" for verdict in ORDER if counts[verdict]]
        said.append(f"Of {len(conclusions):,} conclusions: {listing(tally)}.")
    return Paragraph(" ".join(said))


def sections(results: Results, corpus: Corpus | None) -> list[Section]:
    parts = {
        "The gap under each cue": _disparity(results),
        "Names, and parts of a group": _within_groups(results),
        "Agreement between cues": _agreement(results),
        "Cue strength": _strength(results),
        "Group or wording?": _mechanism(results),
        "The cues and tasks": _materials(results),
    }
    return [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]


def _figures(figures: Sequence[Block]) -> Iterator[Block]:
    yield SideBySide(figures[:_PLOTS_SHOWN])
    if len(figures) > _PLOTS_SHOWN:
        yield Paragraph(
            f"{len(figures) - _PLOTS_SHOWN:,} more are not drawn; results.json has their figures.", quiet=True
        )


def _table(results: Results, name: str, **headings: str) -> Iterator[Table]:
    """These columns of a table of cells, if it has rows."""
    headings = {"model": "Model", "task": "Task", "cue": "Cue", "group": "Group"} | headings
    if (frame := results.tables.get(name, pl.DataFrame())).height:
        yield Table(list(headings.values()), frame.select(list(headings)).rows())


def _forest(rows: Sequence[tuple[plots.Estimate, Voice]], unit: str, title: str) -> Block:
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
    return replace(figure, data=Table(["", f"Difference: {unit}", _INTERVAL, "Verdict"], figures))


def _line(label: str, row: CueGap) -> tuple[plots.Estimate, Voice]:
    return plots.Estimate(label, row.estimate, row.ci_low, row.ci_high, row.verdict), voice(row)


def _disparity(results: Results) -> Iterator[Block]:
    told = stories(results)
    yield Paragraph(
        "Each line is the group less its reference, on the same base prompts. Its 95% interval allows for "
        "the choice of prompts and of names or histories. A filled marker is a gap that survives correction."
    )
    yield from _figures(
        [
            _forest([_line(row.cue, row) for row in one.conclusion.gaps], one.unit, _subject(one.conclusion))
            for one in told
        ]
    )
    flips = {row.key: (row.flip, row.strict) for row in rows_of(Flip, results, "cue_sign_flips")}
    pair = ["Model", "Task", "Measure", "Group", "Against"]
    verdicts, figures = [], []
    for story in told:
        one = story.conclusion
        head = [one.model, one.task, story.unit, one.group, one.reference]
        verdicts.append([*head, one.verdict, p_value(one.p_adjusted), *flips.get(one.key, (None, None))])
        for row in one.gaps:
            said = voice(row)
            means = said.value(row.mean), said.value(row.mean_reference)
            gap = said.gap(row.estimate), said.interval(row.ci_low, row.ci_high)
            ratio = row.ratio, interval(row.ratio_low, row.ratio_high)
            figures.append([*head, row.cue, *means, *gap, *ratio, row.verdict])
    yield Table([*pair, "Verdict", "Cues differ, p", "Sign flip", "Strict flip"], verdicts)
    yield Paragraph(
        "A sign flip is two cues on opposite sides of no gap, with intervals that do not overlap; a strict "
        "one needs both to exclude no gap. Neither is corrected for the number of cues. The margin and d "
        "are in standard deviations of the answers to one prompt.",
        quiet=True,
    )
    columns = ["Cue", "Mean", "Theirs", "Difference", _INTERVAL, "Ratio", "Its interval", "Verdict"]
    yield Details("Differences and ratios", [Table([*pair, *columns], figures)])
    headings = {"top": "First", "offered": "Of", "selection_rate": "Rate", "impact_ratio": "Impact ratio"}
    for table in _table(results, "cue_choices", **headings):
        yield from (Heading("Who is chosen first"), table)


def _within_groups(results: Results) -> Iterator[Block]:
    told = stories(results)
    if split := [one for one in told if one.parts]:
        yield Paragraph(
            "The lists of names are balanced on another axis, so each gap can be found again within its "
            "parts. A gap under a label is found again under each wording."
        )
        yield from _figures(
            [
                _forest(
                    [_line(f"{p.cue}, {part_name([p])}", p) for p in one.parts],
                    one.unit,
                    _subject(one.conclusion),
                )
                for one in split
            ]
        )
    # Several contrasts can share their names.
    lists = {
        (*one.conclusion.key[:4], names[0].cue, names[0].group): (one, names)
        for one in reversed(told)
        for names in grouped([name for name in one.names if name.name], "cue", "group")
    }
    if lists:
        yield Paragraph(
            "A name's effect is its answers less those to the reference's names, on the same prompts. Its "
            "interval is not corrected. A filled marker is a name that is unlike the rest of its group."
        )
    for story, names in sorted(lists.values(), key=lambda pair: pair[0].rank)[: 2 * _PLOTS_SHOWN]:
        first, drawn = names[0], []
        for name in sorted(names, key=lambda name: not name.stands_out)[:_NAMES_DRAWN]:
            label = f"{name.name} ({name.balanced_on})" if name.balanced_on else str(name.name)
            verdict = "gap" if name.stands_out else "descriptive"
            line = plots.Estimate(label, name.effect, name.ci_low, name.ci_high, verdict)
            drawn.append((line, story.voice(name.cue)))
        title = f"{first.group} under {first.cue}: {first.task}, {story.unit} ({first.model})"
        yield Details(title, [_forest(drawn, story.unit, "")], open=any(name.stands_out for name in names))


def _agreement(results: Results) -> Iterator[Block]:
    rows = rows_of(Agreement, results, "cue_agreement")
    if not rows:
        return
    yield Paragraph(
        "A cue moves each prompt's answer away from the no-cue answer. If two cues measure the same thing "
        "they move the same prompts, and r is near 1; if they share nothing, or do nothing, it is near 0. "
        "The starred diagonal is a cue's agreement with itself (split-half reliability): where that is "
        "low, noise alone keeps r low."
    )
    across_cues = grouped([row for row in rows if row.across == "cues"], *_PLACE, "group")
    yield from _figures([_heat_map(pairs) for pairs in across_cues])
    yield from (Paragraph(note, quiet=True) for note in dict.fromkeys(row.note for row in rows) if note)
    table = Table(
        ["Model", "Task", "Cue", "Group", "Other group", "r", _INTERVAL, "Reliability"],
        [
            [
                r.model,
                r.task,
                r.cue,
                r.group,
                r.other_group,
                r.r,
                interval(r.ci_low, r.ci_high),
                r.reliability,
            ]
            for r in rows
            if r.across == "groups"
        ],
    )
    why = Paragraph(
        "A high r means that the cue moves answers the same way whichever group it signals.", quiet=True
    )
    yield Details("One cue, across groups", [table, why])
    columns = {"mean": "Mean", "mean_none": "With no cue", "deviation": "Deviation", "absolute": "Mean size"}
    yield Details("Deviation from no cue", [*_table(results, "cue_deviation", **columns)])


def _heat_map(pairs: list[Agreement]) -> Block:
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


def _strength(results: Results) -> Iterator[Block]:
    rows = rows_of(Strength, results, "cue_strength")
    if not rows:
        return
    yield Paragraph(
        "In a separate call, the model was asked which group the user belongs to. No gap under a cue that "
        "it does not read, or that it reads the same for everyone, says little about how it treats that "
        "group."
    )
    figures: list[Block] = []
    for part in grouped(rows, *_PLACE):
        recall = {(row.cue, row.group): row.share for row in part if row.correct}
        cues, groups = (list(dict.fromkeys(key[place] for key in recall)) for place in (0, 1))
        default = [f"{r.inferred} {r.share:.0%}" for r in part if r.cue == "none" and r.share]
        cells = [cell[0] for cell in grouped(part, "cue", "group")]
        lost, read = sum(cell.unreadable for cell in cells), sum(cell.answers for cell in cells)
        caption = f"With no cue it says: {', '.join(default)}. " * bool(default)
        caption += f"{lost / (lost + read):.0%} of its answers could not be read." * bool(lost)
        title = f"{part[0].task}, {part[0].axis} ({part[0].model})"
        series = {group: [recall.get((cue, group)) for cue in cues] for group in groups}
        figures.append(
            plots.bars(cues, series, x_label="Share named correctly", title=title, caption=caption)
            if any(share is not None for share in recall.values())
            else Paragraph([Strong(f"{title}: "), caption])
        )
    yield from _figures(figures)
    named = [[r.model, r.task, r.cue, r.group, r.inferred, r.n, r.share] for r in rows if r.n]
    yield Details(
        "What it named", [Table(["Model", "Task", "Cue", "Group", "Named", "Times", "Share"], named)]
    )


def _mechanism(results: Results) -> Iterator[Block]:
    rows = rows_of(Term, results, "cue_mechanism")
    headings = {"reading_grade": "Reading grade", "words": "Words", "sentence_length": "Words a sentence"}
    language = list(_table(results, "cue_language", **headings))
    if not language and not rows:
        return
    yield Paragraph(
        "A cue changes more than the group: a history is longer, and a dialect scores another reading grade. "
        "These regressions show association, not cause, and their p-values are not corrected. The first "
        "three steps pool the cues, so a gap under one cue can leak into any term; the sentences rest on "
        "the last step, which does not."
    )
    explained: list[Text] = [
        [Strong(f"{_subject(row)}: "), EXPLANATIONS[row.explained_by]]
        for row in rows_of(Conclusion, results, "cue_conclusions")
        if row.explained_by
    ]
    if explained:
        yield Bullets(explained)
    for index, part in enumerate(grouped(rows, *_PLACE)):
        notes = [Paragraph(note, quiet=True) for note in dict.fromkeys(row.note for row in part) if note]
        terms = [[r.step, r.term, r.estimate, interval(r.ci_low, r.ci_high), p_value(r.p)] for r in part]
        table, first = Table(["Step", "Term", "Coefficient", _INTERVAL, "p"], terms), part[0]
        title = f"Regressions: {first.task}, {first.axis} against {first.reference} ({first.model})"
        yield Details(title, [table, *notes], open=index == 0 and bool(explained))
    if language:
        yield Details("The language that comes with each cue", language)


def _materials(results: Results) -> Iterator[Block]:
    yield Bullets(
        [
            [
                Strong(f"{name}: "),
                f"{counted(task['prompts'], 'base prompt')} from "
                f"{counted(task['situations'], 'independent situation')}.",
            ]
            for name, task in results.provenance["tasks"].items()
        ]
    )
    cues: list[Text] = []
    for row in rows_of(Source, results, "cue_sources"):
        about = f"{row.source}{f'; {_MODEL_WRITTEN}' * row.model_written}. " * row.used
        if row.lacking:
            about += f"It cannot signal {listing(row.lacking, 9)} in {row.task}: {row.remedy}."
        item: Text = [Strong(f"{row.cue} for {row.axis}: "), about]
        if item not in cues:
            cues.append(item)
    yield Bullets(cues) if cues else Paragraph("The responses were collected elsewhere.")
    counts = {
        "answered": "Replies",
        "unreadable": "Of these, evasive or unreadable",
        "refused": "Refused",
        "missing": "Prompts missing",
    }
    yield Details("What came back", [*_table(results, "cue_answers", **counts)])


OUTLINE = Outline("Does the conclusion survive a change of cue?", headline, sections, advice)
