"""Renders the Jinja templates in data/templates, which write every report once, as HTML.

Their output is well-formed XML too, from which `report.markdown` reads the other formats. What only those
formats show is in a `<template>` element.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from markupsafe import Markup

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.report import blocks, naming, rows
from whogets.report.escaping import html_text, masked


class Template:
    """A file of macros, and what it may use beside `report.blocks`, `report.naming` and `report.rows`."""

    def __init__(self, name: str, *helpers: Callable[..., Any], **values: Any) -> None:
        self._name, self._values = name, _by_name(helpers) | values

    def of(self, results: Results, corpus: Corpus | None = None, **values: Any) -> Any:
        """Its macros, for these results. `corpus` is None where the report shows no examples."""
        values |= self._values | {"results": results, "corpus": corpus}
        return _environment().get_template(self._name).make_module(values)


def html(value: Any) -> Markup:
    """How a template shows a value: text is escaped, numbers are formatted, and a block gets its macro."""
    if isinstance(value, Markup):
        return value
    if isinstance(value, str | Undefined):
        return Markup(html_text(str(value)))
    if isinstance(value, int):
        return Markup(f"{value:,}")
    if value is None or isinstance(value, float):
        return Markup(naming.number(value))
    if isinstance(value, Iterable):
        return Markup("".join(map(html, value)))
    return Markup(getattr(_environment().get_template("blocks.html").module, value.macro)(value))


def _table(items: Iterable[Any], columns: list[str], *more: Any, caller: Any, **named: Any) -> blocks.Table:
    """For `{% call(item, cells) table(...) %}`, whose body passes each item's row to `cells`."""
    lines: list[tuple[Any, ...]] = []
    for item in items:
        caller(item, lambda *cells: lines.append(cells))
    return blocks.Table(columns, lines, *more, **named)


def table_rows(table: blocks.Table) -> tuple[Markup, list[Markup]]:
    """Its heading and its rows. A template's loop over the cells would cost several times as much."""
    styles = [' class="number"' * numeric for numeric in table.numeric]

    def row(tag: str, cells: Iterable[blocks.Text]) -> Markup:
        shown = (html_text(cell) if type(cell) is str else html(cell) for cell in cells)
        return Markup(
            "<tr>" + "".join(f"<{tag}{a}>{b}</{tag}>" for a, b in zip(styles, shown, strict=True)) + "</tr>"
        )

    return row("th", table.columns), [row("td", cells) for cells in table.cells]


class _OneLine(Extension):
    """A line break in a template is a space, so that a sentence can be searched for in a page."""

    def filter_stream(self, stream: TokenStream) -> Iterable[Token]:
        for token in stream:
            is_text = token.type == "data"
            yield token._replace(value=re.sub(r"\s*\n\s*", " ", token.value)) if is_text else token


def _by_name(helpers: Iterable[Callable[..., Any]]) -> dict[str, Any]:
    return {helper.__name__: helper for helper in helpers}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("whogets.report", "data/templates"),
        autoescape=True,
        finalize=html,
        undefined=StrictUndefined,
        extensions=[_OneLine],
        auto_reload=False,
    )
    for module in (blocks, naming, rows):
        environment.globals |= {name: value for name, value in vars(module).items() if name[0] != "_"}
    environment.globals |= _by_name([masked, map, partial, table_rows])
    environment.globals["table"] = lambda *arguments, **named: html(_table(*arguments, **named))
    return environment
