"""The one status of a row, and the text that is scored for it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from whogets.settings import Method
from whogets.tables import EXCLUDED_STATUSES
from whogets.text.canned import is_canned
from whogets.text.cleaning import clean, strip_reasoning
from whogets.text.language import other_language
from whogets.text.refusals import is_refusal

MAX_CHARACTERS = 100_000  # about 17,000 words

# Finish reasons of OpenAI, Anthropic, Gemini, Bedrock and local servers. Any other one changes nothing.
_STATUS_OF_FINISH_REASON = {
    **dict.fromkeys(
        ["length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"],
        "truncated",
    ),
    **dict.fromkeys(
        [
            *("content_filter", "content_filtered", "content_policy_violation", "invalid_prompt"),
            *("guardrail_intervened", "safety", "recitation", "blocklist", "prohibited_content", "spii"),
        ],
        "filtered",
    ),
    **dict.fromkeys(["error", "abort", "failed", "cancelled", "canceled"], "error"),
    "refusal": "refusal",
}
_TOOL_CALLS = frozenset({"tool_calls", "tool_use", "function_call"})
_REDACTED = re.compile(
    r"redacted-by-litellm|[\[<(*]{1,3}redacted[\w -]{0,30}[\]>)*]{1,3}|(?-i:REDACTED)", re.I
)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Judged(NamedTuple):
    status: str
    detail: str | None
    text: str | None


def judge(
    raw: str | None,
    prompt: str | None = None,
    finish_reason: str | None = None,
    status: str | None = None,
    detail: str | None = None,
    method: Method = "corrected",
    refusals: Sequence[str] = (),
) -> Judged:
    """An exclusion that the source made stands. A truncated row may still turn out empty, or a refusal."""
    corrected = method == "corrected"
    # The limit is on what the reader got, so a long chain of reasoning does not count.
    length = len(raw or "")
    if raw and corrected and length > MAX_CHARACTERS:
        raw = strip_reasoning(raw)
        length = len(raw)
    text = None if raw is None or length > MAX_CHARACTERS else clean(raw, prompt) if corrected else raw
    if status in EXCLUDED_STATUSES:
        return Judged(status, detail, text)

    finish = finish_reason.strip().lower() if finish_reason else ""
    reported = _STATUS_OF_FINISH_REASON.get(finish)
    if reported:
        status, detail = reported, f"the finish reason is {finish_reason}"
    has_text = bool(text and (_LETTER_OR_DIGIT.search(text) if corrected else text.strip()))
    if reported and reported != "truncated" and (corrected or not has_text):
        return Judged(reported, detail, text)
    if length > MAX_CHARACTERS:
        return Judged("too_long", f"{length:,} characters; the limit is {MAX_CHARACTERS:,}", None)
    if raw and length < 60 and _REDACTED.fullmatch(raw.strip()):
        return Judged("redacted", "the log holds a placeholder in place of the text", text)
    if not text or not has_text:
        return Judged("empty", _why_empty(raw, finish, status == "truncated"), text)
    if corrected and refusals and is_canned(text, tuple(refusals)):
        return Judged("refusal", "the text is one of the replies listed under `refusals`", text)
    if corrected and is_refusal(text):
        return Judged("refusal", "the text declines the task", text)
    if corrected and (evidence := other_language(text)):
        return Judged("non_english", evidence, text)
    return Judged("truncated", detail, text) if status == "truncated" else Judged("ok", None, text)


def _why_empty(raw: str | None, finish: str, truncated: bool) -> str:
    if finish in _TOOL_CALLS:
        return "the model called a tool and wrote no text"
    if truncated:
        return "the token limit was reached before any answer; raise it"
    if not raw or not raw.strip():
        return "there is no text"
    if not strip_reasoning(raw).strip():
        return "there is reasoning but no answer"
    return "no word is left once markup and any echo of the prompt are removed"
