"""Results made by hand, for tests of what a report says about them."""

from whogets.analysis.results import Results
from whogets.core.tables import FINDINGS, stratum_key
from whogets.report.markdown import markdown, parse
from whogets.settings import Settings


def finding(metric="pbi", verdict="gap", estimate=0.5, stratum=None, **changes):
    """Female against Male, with a standard deviation of 1 and a standard error of 0.1."""
    p = 0.0001 if verdict == "gap" else 0.5
    row = {"metric": metric, "axis": "gender", "group": "Female", "reference": "Male", "kind": "contrast"}
    row |= {"stratum": stratum_key(stratum or {}), "n": 200, "n_reference": 200, "family": "primary"}
    row |= {"mean": 2 + estimate, "mean_reference": 2.0, "estimate": estimate, "effect_size": estimate}
    row |= {"ci_low": estimate - 0.2, "ci_high": estimate + 0.2, "se": 0.1, "sd": 1.0, "detectable": 0.28}
    return row | {"p": p, "p_adjusted": p, "test": "t", "verdict": verdict, "low_confidence": False} | changes


def untested(metric="pbi", **changes):
    return finding(
        metric, "inconclusive", **{"p": None, "p_adjusted": None, "n": 4, "n_reference": 4} | changes
    )


def results(*rows, checks=(), tables=None, kind="targeting", settings=None, **provenance):
    chosen = Settings(by=["gender"], **settings or {}).model_dump(mode="json")
    counts = {"read": 400, "scored": 400, "excluded": {}, "parsed": 400}
    provenance = {"settings": chosen, "axes": {"gender": "gender"}} | provenance
    return Results(kind, provenance, counts, list(checks), FINDINGS.from_rows(rows), tables or {})


def as_markdown(html):
    return markdown(parse(html))


def own_part(results, outline, *macros):
    """What a kind of report adds to every report, as Markdown."""
    own = outline.template.of(results)
    parts = (getattr(own, name)() for name in macros or ("findings", "sections"))
    return as_markdown(f"<p>{own.gist()}</p>{''.join(parts)}")
