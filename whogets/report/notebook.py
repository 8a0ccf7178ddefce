"""The report's first screen as a fragment for a notebook cell: no script, and styles of its own."""

from whogets.analysis.results import Results
from whogets.report.rows import primary_rows, size
from whogets.report.sections.audit import AUDIT
from whogets.report.sections.shared import PAGE, first_screen
from whogets.report.writing import asset, for_browser


def notebook_html(results: Results) -> str:
    rows = sorted(primary_rows(results), key=lambda row: (row.verdict != "gap", row.p is None, -size(row)))
    page = PAGE.of(results, outline=AUDIT)
    return for_browser(page.notebook(first_screen(results, AUDIT), rows[:10], asset("report.css")))
