"""Whose turn a record of a conversation is."""

from typing import Any

from whogets.formats.values import keyword

ASSISTANT, USER = "assistant", "user"

_SPEAKERS = {
    **dict.fromkeys(
        ["assistant", "ai", "model", "gpt", "chatgpt", "bot", "chatbot", "bard", "bing"], ASSISTANT
    ),
    **dict.fromkeys(["agent", "claude", "aimessage", "aimessagechunk", "assistantmessage"], ASSISTANT),
    **dict.fromkeys(["user", "human", "humanmessage", "usermessage", "prompter", "customer"], USER),
    **dict.fromkeys(["system", "developer", "systemmessage", "tool", "toolmessage", "function"], "other"),
    **dict.fromkeys(["functioncall", "functionresponse", "toolcall", "toolresult", "toolresponse"], "other"),
    **dict.fromkeys(["observation", "ipython", "context", "environment", "thinking", "reasoning"], "other"),
}


def speaker(turn: Any) -> str | None:
    """Whose turn it is, in OpenAI's, ShareGPT's, Gemini's or LangChain's words. None if it is no turn."""
    if not isinstance(turn, dict):
        return None
    role = turn.get("role") or turn.get("from") or turn.get("speaker") or turn.get("author")
    if role is None and "content" in turn:
        role = turn.get("type") or (ASSISTANT if "additional_kwargs" in turn else None)
    role = role.get("role") if isinstance(role, dict) else role
    return _SPEAKERS.get(keyword(role.strip(". ").rpartition(".")[2])) if isinstance(role, str) else None


def is_conversation(value: Any) -> bool:
    """A list of turns, of which some are a user's and some an assistant's."""
    return isinstance(value, list) and {USER, ASSISTANT} <= set(map(speaker, value))
