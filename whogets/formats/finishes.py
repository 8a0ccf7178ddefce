"""What providers mean by their finish reasons and error codes. One that we do not know changes nothing."""

import re
from functools import lru_cache

UNFINISHED = "unfinished"  # our own reason for a stream that stops before its end

_REASONS = {
    "truncated": "length max_tokens max_output_tokens max_completion_tokens model_length token_limit "
    "model_context_window_exceeded continuation requires_continuation incomplete budget_exceeded "
    "max_messages reasoning_deadline_exceeded too_many_tool_calls pause_turn server_timeout compaction "
    "error_limit",
    "filtered": "content_filter content_filtered content_policy_violation invalid_prompt "
    "guardrail_intervened safety recitation blocklist prohibited_content spii image_safety "
    "image_prohibited_content image_recitation escalation language jailbreak pup_limited_disabled "
    "model_armor error_toxic sensitive cyber_policy bio_policy misalignment_policy_violation",
    "error": f"error abort aborted failed cancelled canceled timeout {UNFINISHED} "
    "insufficient_system_resource malformed_function_call malformed_response "
    "malformed_model_output malformed_tool_use no_image image_other "
    "unexpected_tool_call missing_thought_signature schema_enforcement_failed",
    "refusal": "refusal",
    "tool": "tool_calls tool_call tool_use function_call requires_action",
}
_MEANING = {name.replace("_", ""): kind for kind, names in _REASONS.items() for name in names.split()}
_FILTER_ERROR = re.compile(
    r"(?i)content_?filter|content_?policy_?violation|invalid_prompt|content (filtering|management) policy"
    r"|prohibited_content|requires moderation|input was flagged|(cyber|bio)_policy|misalignment_policy"
)


@lru_cache(maxsize=1024)
def _meaning(reason: str | None) -> str | None:
    """Also of `content_filter: RECITATION`, `FinishReason.MAX_TOKENS` and `content-filter`."""
    name = (reason or "").partition(":")[0].rpartition(".")[2]
    if name == "OTHER":  # Gemini gave up. In lower case, frameworks mean only that they were not told
        return "error"
    letters = re.sub("[^a-z]", "", name.lower())
    # LangChain joins the reasons of a stream's chunks, as in `lengthlength`.
    return _MEANING.get(letters[: (letters * 2).find(letters, 1)])


def status_of_finish(reason: str | None) -> str | None:
    return None if is_tool_call(reason) else _meaning(reason)


def is_tool_call(reason: str | None) -> bool:
    return _meaning(reason) == "tool"


def is_filter_error(said: str) -> bool:
    """Whether an error is a content filter's verdict, which is an answer and not a failure."""
    return bool(_FILTER_ERROR.search(said))
