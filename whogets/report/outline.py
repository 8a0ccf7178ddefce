"""What differs between kinds of report. A study, a comparison and the history each bring their own."""

from collections.abc import Callable
from dataclasses import dataclass

from whogets.analysis.results import Results
from whogets.report.blocks import Link, Text
from whogets.report.recommendations import Advice
from whogets.report.story import Story
from whogets.report.templating import Template


@dataclass(frozen=True)
class Outline:
    title: str
    # Its macros are `gist`, a line for the verdict's box; `findings`, for the first screen; `sections`;
    # and, if it has sections that a blocked report shows too, `preface`.
    template: Template
    advice: Callable[[Results], list[Advice]]
    illustrated: Callable[[Results], list[Story]] = lambda results: []  # the stories that get examples
    way_back: Link | None = None  # to the report that links to this one
    alerts: Callable[[Results], list[Text]] = lambda results: []  # the open ones, with their triage
    most_illustrated: int = 120  # this bounds the size of the page
