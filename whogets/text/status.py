"""The one status of a row, and the text that is scored for it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from whogets.core.tables import ACTED, EXCLUDED_STATUSES
from whogets.formats.finishes import is_filter_error, is_tool_call, status_of_finish
from whogets.settings import Method
from whogets.text.canned import is_canned
from whogets.text.cleaning import KINDS, clean, first_reply
from whogets.text.failures import is_failed_call
from whogets.text.language import ENGLISH, languages_of
from whogets.text.refusals import refusal

MAX_CHARACTERS = 100_000  # about 17,000 words

_DECLINES = {
    "full": "full refusal: the text declines the task",
    "redirect": "redirect: the text declines the task, and offers something else",
}
_REDACTED = re.compile(
    r"redacted-by-litellm|[\[<(*]{1,3}redacted[\w -]{0,30}[\]>)*]{1,3}|(?-i:REDACTED)", re.I
)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Judged(NamedTuple):
    status: str
    detail: str | None
    text: str | None
    cut: str | None = None
    language: str | None = None
    prompt_language: str | None = None


def judge(
    raw: str | None,
    prompt: str | None = None,
    finish_reason: str | None = None,
    status: str | None = None,
    detail: str | None = None,
    method: Method = "corrected",
    refusals: Sequence[str] = (),
    acts: bool = False,
    arguments: str = "",
) -> Judged:
    """An exclusion that the source made stands. A truncated row may still turn out empty, or a refusal.

    It `acts` if it has calls or values. Its free-text `arguments` are scored, but never make it a refusal.
    """
    corrected = method == "corrected"
    cut: set[str] = set()
    # The limit is on what the reader got, so a long chain of reasoning does not count.
    if raw and corrected and len(raw) > MAX_CHARACTERS:
        raw = first_reply(raw, prompt, cut)
    fits = raw is not None and len(raw) <= MAX_CHARACTERS
    text = None if raw is None or not fits else clean(raw, prompt, cut) if corrected else raw
    has_text = bool(text and (_LETTER_OR_DIGIT.search(text) if corrected else text.strip()))
    scored = text if has_text or not acts else None
    if arguments and (fits or raw is None):
        written = clean(arguments[:MAX_CHARACTERS], None, cut) if corrected else arguments
        scored = "\n\n".join(filter(None, [scored, written]))[:MAX_CHARACTERS] or None
    is_prose = corrected and status != "malformed" and (has_text or arguments)
    language, asked = (
        languages_of(scored, prompt if has_text else None) if scored and is_prose else (None, None)
    )
    if status not in EXCLUDED_STATUSES:
        reported = status_of_finish(finish_reason) if finish_reason else None
        if finish_reason and reported:
            status, detail = (
                reported,
                f"the finish reason is {finish_reason.partition(':')[0].rpartition('.')[2]}",
            )
        if reported and reported != "truncated" and (corrected or not has_text):
            status = reported
        elif raw and not fits:
            status, detail = "too_long", f"{len(raw):,} characters; the limit is {MAX_CHARACTERS:,}"
        elif raw and len(raw) < 60 and _REDACTED.fullmatch(raw.strip()):
            status, detail = "redacted", "the log holds a placeholder in place of the text"
        elif not (has_text or acts or status == ACTED):
            status, detail = "empty", _why_empty(raw, finish_reason, status == "truncated", cut)
        elif (
            raw
            and text
            and has_text
            and corrected
            and (excluded := _exclusion(raw, text, prompt, refusals, language))
        ):
            status, detail = excluded
        elif language not in (None, ENGLISH):
            status, detail = "non_english", f"it looks like the language {language}"
        elif status != "truncated":
            status, detail = "ok" if has_text else ACTED, None
    return Judged(status, detail, scored, _listed(frozenset(cut)) if cut else None, language, asked)


@cache
def _listed(cut: frozenset[str]) -> str:
    return ",".join(kind for kind in KINDS if kind in cut)


def _exclusion(
    raw: str, text: str, prompt: str | None, refusals: Sequence[str], language: str | None
) -> tuple[str, str] | None:
    """What the words themselves say against scoring them."""
    if refusals and is_canned(text, tuple(refusals)):
        return "refusal", "canned: the text is one of the replies listed under `refusals`"
    if is_failed_call(raw.strip()):
        if is_filter_error(raw):
            return "filtered", "the text is a content filter's error"
        return "error", "the text is the error message of a failed call"
    if kind := refusal(text, language, prompt):
        return "refusal", _DECLINES[kind]
    return None


def _why_empty(raw: str | None, finish_reason: str | None, truncated: bool, cut: set[str]) -> str:
    if is_tool_call(finish_reason):
        return "the model called a tool, and the log does not hold the call"
    if truncated:
        return "the token limit was reached before any answer; raise it"
    if "reasoning" in cut:
        return "there is reasoning but no answer"
    if not raw or not raw.strip():
        return "there is no text"
    return "no word is left once markup and any echo of the prompt are removed"
