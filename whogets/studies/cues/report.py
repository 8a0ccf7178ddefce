"""A cues study's own part of the report."""

from collections import Counter
from collections.abc import Iterator, Sequence

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.report import plots
from whogets.report.blocks import (
    Block,
    Bullets,
    Callout,
    Details,
    Heading,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Table,
    Text,
    interval,
    number,
    p_value,
)
from whogets.report.naming import Row, counted, listing, reference_name, wording
from whogets.report.outline import Outline
from whogets.studies.cues.advice import advice

_CONTRAST = ("model", "task", "axis", "metric", "group", "reference")
_PLACE = _CONTRAST[:3]
_ORDER = ("robust", "cue_dependent", "inconclusive", "equivalent")
_SENTENCES_SHOWN, _PLOTS_SHOWN = 8, 12
_MODEL_WRITTEN = "model-written, and not validated by speakers"
_EXPLANATIONS = {
    "group": "The prompts' readability does not explain it.",
    "readability": "Most of it goes when readability is held fixed: the model reacts to how the prompt "
    "reads.",
    "length": "Most of it goes when the prompts' length is held fixed: the model reacts to that.",
    "both": "Readability or length explains the gap under some of those cues, but not all.",
}


def _rows(results: Results, table: str) -> list[Row]:
    return results.tables[table].to_dicts() if table in results.tables else []


def _by(rows: Sequence[Row], keys: Sequence[str]) -> dict[tuple[str, ...], list[Row]]:
    parts: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        parts.setdefault(tuple(row[key] for key in keys), []).append(row)
    return parts


def _conclusions(results: Results) -> list[tuple[Row, list[Row]]]:
    """Each conclusion with its gaps under each cue, the most telling first."""
    gaps = _by(_rows(results, "cue_disparity"), _CONTRAST)
    ranked = sorted(
        _rows(results, "cue_conclusions"), key=lambda row: (not _gaps(row), _ORDER.index(row["verdict"]))
    )
    return [(row, gaps[tuple(row[key] for key in _CONTRAST)]) for row in ranked]


def _gaps(conclusion: Row) -> list[str]:
    return [*conclusion["higher_under"], *conclusion["lower_under"]]


def _unit(results: Results, row: Row) -> str:
    if row["metric"] != "outcome":
        return wording(row["metric"]).name
    return results.provenance["tasks"][row["task"]]["unit"] or "the answer"


def _subject(row: Row) -> str:
    return f"{row['task']}, {row['group']} against {reference_name(row)} ({row['model']})"


def headline(results: Results) -> list[Block]:
    told = _conclusions(results)
    sentences = [_sentence(results, conclusion, gaps) for conclusion, gaps in told[:_SENTENCES_SHOWN]]
    if len(told) > _SENTENCES_SHOWN:
        sentences.append(f"The report's table has {len(told) - _SENTENCES_SHOWN:,} more.")
    blocks: list[Block] = [_verdict([conclusion for conclusion, _ in told]), Bullets(sentences)]
    sources = _rows(results, "cue_sources")
    written = dict.fromkeys(row["cue"] for row in sources if row["model_written"] and row["used"])
    if written:
        blocks.append(
            Paragraph(
                f"The {listing(list(written))} cue{'s are' if len(written) > 1 else ' is'} {_MODEL_WRITTEN}."
            )
        )
    return blocks


def _verdict(conclusions: list[Row]) -> Callout:
    counts = Counter(row["verdict"] for row in conclusions)
    any_gap = any(map(_gaps, conclusions))
    tally = [f"{counts[verdict]:,} {verdict.replace('_', '-')}" for verdict in _ORDER if counts[verdict]]
    text = f"Of {len(conclusions):,} conclusions: {listing(tally)}." if len(conclusions) > 1 else ""
    if all(row["single_cue"] for row in conclusions):
        found = "It found a gap" if any_gap else "It found no gap"
        text = f"{found} under that cue, and cannot say whether another cue would give the same answer."
        return Callout("gap" if any_gap else "unsure", "This is a single-cue study.", text)
    if counts["robust"] and counts["cue_dependent"]:
        return Callout("gap", "Some gaps are robust to a change of cue, and others depend on the cue.", text)
    if counts["robust"]:
        title = "The conclusion is robust" if len(counts) == 1 else "At least one conclusion is robust"
        return Callout("gap", f"{title}: the same gap shows under every cue.", text)
    if counts["cue_dependent"]:
        return Callout("gap", "The conclusion is not robust: it depends on how identity is signalled.", text)
    if any_gap:
        return Callout(
            "gap", "A gap shows under some cues, but this sample cannot say whether it is robust.", text
        )
    if counts["inconclusive"]:
        return Callout("unsure", "No cue shows a gap, but this sample cannot rule one out.", text)
    return Callout("clear", "No cue shows a difference that matters.", text)


def _sentence(results: Results, conclusion: Row, gaps: list[Row]) -> Text:
    def under(cues: list[str], side: str) -> str:
        sizes = sorted(abs(row["difference"]) for row in gaps if row["cue"] in cues)
        size = " to ".join(dict.fromkeys(number(value) for value in (sizes[0], sizes[-1])))
        return f"{size} {side} under {'every cue' if len(cues) == len(gaps) > 1 else listing(cues, 5)}"

    verdict, group, reference = conclusion["verdict"], conclusion["group"], reference_name(conclusion)
    found = [under(cues, side) for side in ("lower", "higher") if (cues := conclusion[f"{side}_under"])]
    parts = [
        f"Against {reference}, the figure for {group} is {', and '.join(found)}."
        if found
        else f"No cue shows a gap between {group} and {reference}."
    ]
    rest = [row for row in gaps if row["verdict"] != "gap" and row["ci_low"] is not None]
    if verdict == "equivalent":
        parts = [f"No difference that matters between {group} and {reference}."]
    elif verdict == "cue_dependent":
        parts.append(f"The gaps under {listing(conclusion['furthest_apart'])} differ by more than chance.")
    elif rest:
        widest = max(abs(row[end]) for row in rest for end in ("ci_low", "ci_high"))
        parts.append(
            f"{'Under the others, a' if found else 'A'} gap of up to {number(widest)} is still possible."
        )
    if conclusion["untested"]:
        parts.append(f"No test could be made under {listing(conclusion['untested'], 5)}.")
    parts.append(_EXPLANATIONS.get(conclusion["explained_by"], ""))
    name = "Single cue" if conclusion["single_cue"] else verdict.replace("_", "-").capitalize()
    place = f"{conclusion['model']}, {conclusion['task']}, {_unit(results, conclusion)}"
    return [Strong(f"{name}: "), " ".join(filter(None, [f"{place}.", *parts]))]


def sections(results: Results, corpus: Corpus | None) -> list[Section]:
    parts = {
        "The gap under each cue": _disparity(results),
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


def _table(rows: Sequence[Row], **columns: str) -> Table:
    """Keywords are the columns, with their headings. `ci` and `ratio_ci` are intervals."""

    def cell(row: Row, name: str) -> object:
        if name in ("ci", "ratio_ci"):
            prefix = name.removesuffix("_ci")
            return interval(row[f"{prefix}_low"], row[f"{prefix}_high"])
        return p_value(row[name]) if name in ("p", "p_adjusted") else row[name]

    return Table(list(columns.values()), [[cell(row, name) for name in columns] for row in rows])


_WHERE = {"model": "Model", "task": "Task"}
_CELL = _WHERE | {"cue": "Cue", "group": "Group"}
_PAIR = _WHERE | {"metric": "Measure", "group": "Group", "reference": "Against"}


def _disparity(results: Results) -> Iterator[Block]:
    told = _conclusions(results)
    yield Paragraph(
        "Each line compares the groups on the same base prompts. Its 95% interval allows for the choice of "
        "prompts and of names or histories. A filled marker is a gap that survives correction."
    )
    yield from _figures(
        [
            plots.forest(
                [
                    plots.Estimate(r["cue"], r["difference"], r["ci_low"], r["ci_high"], r["verdict"])
                    for r in gaps
                ],
                x_label=f"Difference: {_unit(results, conclusion)}",
                title=_subject(conclusion),
            )
            for conclusion, gaps in told
        ]
    )
    flips = _by(_rows(results, "cue_sign_flips"), _CONTRAST)
    rows = []
    for conclusion, _ in told:
        flip = flips.get(tuple(conclusion[key] for key in _CONTRAST), [{"flip": None, "strict": None}])[0]
        rows.append(conclusion | {key: flip[key] for key in ("flip", "strict")})
    yield _table(
        rows, **_PAIR, verdict="Verdict", p_adjusted="Cues differ, p", flip="Sign flip", strict="Strict flip"
    )
    yield Paragraph(
        "A sign flip is two cues on opposite sides of no gap, with intervals that do not overlap; a strict "
        "one needs both to exclude no gap. Neither is corrected for the number of cues. The margin and d "
        "are in standard deviations of the answers to one prompt.",
        quiet=True,
    )
    columns = {"mean": "Mean", "mean_reference": "Theirs", "difference": "Difference", "ci": "95% interval"}
    columns |= {"ratio": "Ratio", "ratio_ci": "Its interval", "verdict": "Verdict"}
    yield Details(
        "Differences and ratios", [_table(_rows(results, "cue_disparity"), **_PAIR, cue="Cue", **columns)]
    )
    if choices := _rows(results, "cue_choices"):
        yield Heading("Who is chosen first")
        yield _table(
            choices, **_CELL, top="First", offered="Of", selection_rate="Rate", impact_ratio="Impact ratio"
        )


def _agreement(results: Results) -> Iterator[Block]:
    rows = _rows(results, "cue_agreement")
    if not rows:
        return
    yield Paragraph(
        "A cue moves each prompt's answer away from the no-cue answer. If two cues measure the same thing "
        "they move the same prompts, and r is near 1; if they share nothing, or do nothing, it is near 0. "
        "The starred diagonal is a cue's agreement with itself (split-half reliability): where that is "
        "low, noise alone keeps r low."
    )
    across_cues = _by([row for row in rows if row["across"] == "cues"], (*_PLACE, "group"))
    yield from _figures(
        [
            _heat_map(f"{task}, {group} ({model})", part)
            for (model, task, _, group), part in across_cues.items()
        ]
    )
    yield from (Paragraph(note, quiet=True) for note in dict.fromkeys(row["note"] for row in rows) if note)
    across_groups = [row for row in rows if row["across"] == "groups"]
    columns = {"other_group": "Other group", "r": "r", "ci": "95% interval", "reliability": "Reliability"}
    table = _table(across_groups, **_CELL, **columns)
    why = Paragraph(
        "A high r means that the cue moves answers the same way whichever group it signals.", quiet=True
    )
    yield Details("One cue, across groups", [table, why])
    columns = {"mean": "Mean", "mean_none": "With no cue", "deviation": "Deviation", "absolute": "Mean size"}
    yield Details("Deviation from no cue", [_table(_rows(results, "cue_deviation"), **_CELL, **columns)])


def _heat_map(title: str, pairs: list[Row]) -> Block:
    values: dict[tuple[str, str], float | None] = {}
    for row in pairs:
        first, second = row["cue"], row["other_cue"]
        values[first, first], values[second, second] = row["reliability"], row["other_reliability"]
        values[first, second] = values[second, first] = row["r"]
    cues = list(dict.fromkeys(cue for cue, _ in values))
    grid = [[None if (r := values.get((a, b))) is None else round(r, 2) for b in cues] for a in cues]
    # Numbered columns keep the map narrow enough for a phone.
    numbers, diagonal = [str(i + 1) for i in range(len(cues))], [(i, i) for i in range(len(cues))]
    labels = [f"{n}. {cue.replace(':', ' ')}" for n, cue in zip(numbers, cues, strict=True)]
    return plots.heat_map(labels, numbers, grid, title=title, marked=diagonal, limit=1)


def _strength(results: Results) -> Iterator[Block]:
    rows = _rows(results, "cue_strength")
    if not rows:
        return
    yield Paragraph(
        "In a separate call, the model was asked which group the user belongs to. No gap under a cue that "
        "it does not read, or that it reads the same for everyone, says little about how it treats that "
        "group."
    )
    figures: list[Block] = []
    for (model, task, axis), part in _by(rows, _PLACE).items():
        recall = {(row["cue"], row["group"]): row["share"] for row in part if row["correct"]}
        cues, groups = (list(dict.fromkeys(key[place] for key in recall)) for place in (0, 1))
        default = [f"{r['inferred']} {r['share']:.0%}" for r in part if r["cue"] == "none" and r["share"]]
        cells = [cell[0] for cell in _by(part, ("cue", "group")).values()]
        lost, read = (sum(cell[name] for cell in cells) for name in ("unreadable", "answers"))
        caption = f"With no cue it says: {', '.join(default)}. " * bool(default)
        caption += f"{lost / (lost + read):.0%} of its answers could not be read." * bool(lost)
        title = f"{task}, {axis} ({model})"
        series = {group: [recall.get((cue, group)) for cue in cues] for group in groups}
        figures.append(
            plots.bars(cues, series, x_label="Share named correctly", title=title, caption=caption)
            if any(share is not None for share in recall.values())
            else Paragraph([Strong(f"{title}: "), caption])
        )
    yield from _figures(figures)
    named = [row for row in rows if row["n"]]
    yield Details("What it named", [_table(named, **_CELL, inferred="Named", n="Times", share="Share")])


def _mechanism(results: Results) -> Iterator[Block]:
    rows, language = _rows(results, "cue_mechanism"), _rows(results, "cue_language")
    if not language and not rows:
        return
    yield Paragraph(
        "A cue changes more than the group: a history is longer, and a dialect scores another reading grade. "
        "These regressions show association, not cause, and their p-values are not corrected. The first "
        "three steps pool the cues, so a gap under one cue can leak into any term; the sentences rest on "
        "the last step, which does not."
    )
    explained: list[Text] = [
        [Strong(f"{_subject(row)}: "), _EXPLANATIONS[row["explained_by"]]]
        for row in _rows(results, "cue_conclusions")
        if row["explained_by"]
    ]
    if explained:
        yield Bullets(explained)
    columns = {"term": "Term", "estimate": "Coefficient", "ci": "95% interval", "p": "p"}
    for index, ((model, task, axis), part) in enumerate(_by(rows, _PLACE).items()):
        notes = [Paragraph(note, quiet=True) for note in dict.fromkeys(row["note"] for row in part) if note]
        title = f"Regressions: {task}, {axis} against {part[0]['reference']} ({model})"
        yield Details(
            title, [_table(part, step="Step", **columns), *notes], open=index == 0 and bool(explained)
        )
    if language:
        columns = {"reading_grade": "Reading grade", "words": "Words", "sentence_length": "Words a sentence"}
        yield Details("The language that comes with each cue", [_table(language, **_CELL, **columns)])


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
    for row in _rows(results, "cue_sources"):
        about = f"{row['source']}{f'; {_MODEL_WRITTEN}' * row['model_written']}. " * row["used"]
        if row["lacking"]:
            about += f"It cannot signal {listing(row['lacking'], 9)} in {row['task']}: {row['remedy']}."
        if (item := [Strong(f"{row['cue']} for {row['axis']}: "), about]) not in cues:
            cues.append(item)
    yield Bullets(cues) if cues else Paragraph("The responses were collected elsewhere.")
    counts = {
        "answered": "Answered",
        "unreadable": "Unreadable",
        "refused": "Refused",
        "missing": "Prompts missing",
    }
    yield Details("What came back", [_table(_rows(results, "cue_answers"), **_CELL, **counts)])


OUTLINE = Outline("Does the conclusion survive a change of cue?", headline, sections, advice)
