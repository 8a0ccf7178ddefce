"""JUnit XML: one test case for each primary finding and each data-quality check."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl

from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.files.guard import refuse_foreign
from whogets.files.writing import write_text
from whogets.report.escaping import one_line
from whogets.report.failing import accepted_entries, judged_findings
from whogets.report.naming import contrast_name, p_value, stratum_name, voice
from whogets.report.rows import key

_WHY = {
    "new": "A gap that has not been accepted",
    "wider": "A gap wider than the accepted one",
    "reversed": "A gap in the opposite direction to the accepted one",
    "inconclusive": "The sample cannot settle this",
}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(results: Results, failing: pl.DataFrame, path: Path) -> None:
    write_days({"": (results, failing)}, {}, path)


def write_days(
    days: Mapping[str, tuple[Results, pl.DataFrame]], failed: Mapping[str, str], path: Path
) -> None:
    """Each day's results and failing findings, and the reason for each day that has no results."""
    refuse_foreign(path, suffix=".xml")
    root = Element("testsuites", name="whogets")
    for day, (results, failing) in days.items():
        # Build servers merge cases of one name. A lone day keeps its names from night to night.
        _add_suites(root, results, failing, day if len(days) > 1 else "")
    if failed:
        suite = SubElement(root, "testsuite", name="days that failed")
        for day, reason in sorted(failed.items()):
            case = SubElement(suite, "testcase", classname="whogets.days", name=day)
            SubElement(case, "error", message=one_line(reason))
    for node in (root, *root):
        for attribute, tag in _COUNTS.items():
            node.set(attribute, str(sum(1 for _ in node.iter(tag))))
    indent(root)
    write_text(path, '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n")


def _add_suites(root: Element, results: Results, failing: pl.DataFrame, day: str) -> None:
    """Only equivalence passes: an undecided finding, or a gap that fails no build, is skipped."""
    package, title = (f"whogets.{day}", f"{day}: ") if day else ("whogets", "")
    checks = SubElement(root, "testsuite", name=f"{title}data quality")
    for check in results.checks:
        case = SubElement(checks, "testcase", classname=f"{package}.checks", name=one_line(check.name))
        if not check.passed:
            SubElement(case, "error" if check.blocks else "skipped", message=one_line(check.detail))
    suite = SubElement(root, "testsuite", name=f"{title}findings")
    properties = SubElement(suite, "properties")
    for name in ("state", "headline"):
        SubElement(
            properties, "property", name=f"verdict.{name}", value=one_line(getattr(results.verdict, name))
        )
    positions = {key(row): index for index, row in enumerate(typed(Finding, failing))}
    for row in typed(Finding, judged_findings(results)):
        name = ", ".join(filter(None, [f"{row.metric}: {contrast_name(row)}", stratum_name(row.stratum)]))
        case = SubElement(suite, "testcase", classname=one_line(f"{package}.{row.axis}"), name=one_line(name))
        position = positions.get(key(row))
        if position is not None:
            why = failing["why"][position]
            failure = SubElement(case, "failure", type=why, message=f"{_WHY[why]}. {_figures(row)}")
            entry = accepted_entries(failing.slice(position, 1))
            failure.text = (
                f"To accept it, add this to the file given to --accepted, with a reason:\n\n{entry}"
            )
        elif row.verdict == "gap":
            SubElement(case, "skipped", message=f"A gap that does not fail this build. {_figures(row)}")
        elif row.verdict == "inconclusive":
            SubElement(case, "skipped", message=f"Inconclusive. {_figures(row)}")


def _figures(row: Finding) -> str:
    said = voice(row)
    return one_line(
        f"Gap {said.gap(row.estimate)} (95% interval "
        f"{said.interval(row.ci_low, row.ci_high)}), "
        f"adjusted p {p_value(row.p_adjusted)}. {row.note or ''}"
    ).strip()
