"""What differs between kinds of report. A study, a comparison and the history each bring their own."""

from collections.abc import Callable
from dataclasses import dataclass

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.report.blocks import Block, Link, Section
from whogets.report.recommendations import Advice


@dataclass(frozen=True)
class Outline:
    title: str
    opening: Callable[[Results], list[Block]]  # a line for the verdict's box, then the main findings
    sections: Callable[[Results, Corpus | None], list[Section]]
    advice: Callable[[Results], list[Advice]] = lambda results: []
    preface: Callable[[Results], list[Section]] = lambda results: []  # shown in a blocked report too
    way_back: Link | None = None  # to the report that links to this one
