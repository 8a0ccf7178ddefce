"""Did the gaps change? Between two audits, or between a study's prompt variants."""

from whogets.analysis.comparison.audits import compare_audits, read_results
from whogets.analysis.comparison.variants import variant_tables

__all__ = ["compare_audits", "read_results", "variant_tables"]
