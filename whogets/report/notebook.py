"""The report's first screen as a fragment for a notebook cell: no script, and styles of its own."""

from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report.blocks import Paragraph, Table, all_html
from whogets.report.comparisons import FIGURE_COLUMNS, figures
from whogets.report.headline import headline
from whogets.report.naming import finding_name
from whogets.report.rows import primary, size
from whogets.report.sections.audit import AUDIT
from whogets.report.writing import Document, asset, subject

_ROWS = 10


def notebook_html(results: Results) -> str:
    rows = sorted(
        typed(Finding, primary(results)), key=lambda row: (row.verdict != "gap", row.p is None, -size(row))
    )
    table = Table(
        ["Comparison", *FIGURE_COLUMNS], [[finding_name(row), *figures(row)] for row in rows[:_ROWS]]
    )
    more = (
        f".findings has all {results.findings.height:,} comparisons; .write_report(path) adds "
        "plots and examples."
    )
    summary = Document(AUDIT.title, subject(results), headline(results, AUDIT), []).body()
    rest = all_html([*([table] if rows else []), Paragraph(more, quiet=True)])
    # tex2jax_ignore and mathjax_ignore keep a notebook from reading "$5 or $6" in a label as a formula.
    return (
        f'<style>{asset("report.css")}</style><div class="whogets tex2jax_ignore '
        f'mathjax_ignore">{summary}{rest}</div>'
    )
