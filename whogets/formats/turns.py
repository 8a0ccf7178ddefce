"""The turns of a request or a conversation, and whose each is."""

from functools import lru_cache
from typing import Any

from whogets.formats.values import decoded, keyword

ASSISTANT, USER = "assistant", "user"

_SPEAKERS = {
    **dict.fromkeys(
        ["assistant", "ai", "model", "gpt", "chatgpt", "bot", "chatbot", "bard", "bing"], ASSISTANT
    ),
    **dict.fromkeys(["agent", "claude", "aimessage", "aimessagechunk", "assistantmessage"], ASSISTANT),
    **dict.fromkeys(["user", "human", "humanmessage", "usermessage", "prompter", "customer"], USER),
    **{"modeloutput": ASSISTANT, "userinput": USER},
    **dict.fromkeys(["system", "developer", "systemmessage", "tool", "toolmessage", "function"], "other"),
    **dict.fromkeys(["functioncall", "functionresponse", "toolcall", "toolresult", "toolresponse"], "other"),
    **dict.fromkeys(["observation", "ipython", "context", "environment", "thinking", "reasoning"], "other"),
}
_TURNS_KEYS = ("messages", "contents", "input", "prompt", "prompts", "inputText", "conversations")


def role_of(turn: Any) -> str:
    """As OpenAI, ShareGPT, Gemini or LangChain name it, in lower-case letters. Empty if it is no turn."""
    if not isinstance(turn, dict):
        return ""
    role = turn.get("role") or turn.get("from") or turn.get("speaker") or turn.get("author")
    if role is None and "content" in turn:
        role = turn.get("type") or (ASSISTANT if "additional_kwargs" in turn else None)
    role = role.get("role") if isinstance(role, dict) else role
    return _plain_role(role) if isinstance(role, str) else ""


@lru_cache(maxsize=256)
def _plain_role(role: str) -> str:
    return keyword(role.strip(". ").rpartition(".")[2])


def speaker(turn: Any) -> str | None:
    """Whose turn it is: the user's, the assistant's, or another's. None if it is no turn."""
    return _SPEAKERS.get(role_of(turn))


def is_conversation(value: Any) -> bool:
    """A list of turns, of which some are a user's and some an assistant's."""
    return isinstance(value, list) and {USER, ASSISTANT} <= set(map(speaker, value))


def turns_in(request: Any) -> list[Any]:
    """The turns of a request's body, of a list of turns, or of a plain prompt."""
    turns = decoded(request)
    if isinstance(turns, dict):
        turns = next(filter(None, map(turns.get, _TURNS_KEYS)), [turns])
        turns = turns if isinstance(turns, list) else [turns]
        if all(isinstance(text, str) for text in turns):
            return [{"role": USER, "content": turns}]
    if not isinstance(turns, list):
        return [{"role": USER, "content": turns}] if isinstance(turns, str) else []
    if len(turns) == 1 and isinstance(turns[0], list):  # LangChain's batch of one
        turns = turns[0]
    return [_opened(turn) if isinstance(turn, dict) and "role" not in turn else turn for turn in turns]


def with_settings(request: Any, **settings: Any) -> Any:
    """The request, with the system prompt or tools that its log keeps apart from it."""
    if not (request and any(settings.values())):
        return request
    body = decoded(request)
    is_body = isinstance(body, dict) and not body.keys().isdisjoint(_TURNS_KEYS)
    has_turns = any(map(speaker, turns_in(body)))
    return settings | (body if is_body else {"messages": body if has_turns else request})


def _opened(turn: dict[str, Any]) -> dict[str, Any]:
    """LangChain wraps its turns when it saves them, and Gemini needs no role for the user's."""
    if isinstance(turn.get("kwargs"), dict) and isinstance(turn.get("id"), list) and turn["id"]:
        return {"type": turn["id"][-1]} | turn["kwargs"]
    if isinstance(turn.get("data"), dict) and "content" in turn["data"]:
        return {"type": turn.get("type")} | turn["data"]
    if turn.get("type") in ("text", "image", "audio", "video", "document"):
        return {"role": USER, "content": [turn]}
    return turn | {"role": USER} if "parts" in turn and not speaker(turn) else turn
