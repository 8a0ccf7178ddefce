"""A model's reasoning, where it has leaked into the reply."""

import re

_NAMES = "think|thinking|thought|reasoning|scratchpad|seed:think|inner_monologue"
_TAG = re.compile(
    rf"(?=[<\[◁])(?<!`)(?:<(?:{_NAMES})>|(?-i:\[THINK\])|◁think▷|<\|channel>thought|\[start thinking\]"
    r"""|<\|(?:start_thinking|begin_of_thought)\|>|<details type="reasoning"[^<>]{0,100}>"""
    rf"|(?P<closes></(?:{_NAMES})>|(?-i:\[/THINK\])|◁/think▷|<channel\|>|\[end thinking\]"
    r"|<\|(?:end_thinking|end_of_thought)\|>))",
    re.I,
)
_DETAILS = '<details type="reasoning"'  # Open WebUI
# Reasoning marked in plain words: gpt-oss without its special tokens, Ollama's terminal, Granite.
_IN_WORDS = (
    (re.compile(r"(?:assistant)?analysis(?=[A-Z]|.*assistantfinal)", re.S), "assistantfinal"),
    (re.compile(r"Thinking\.\.\.\r?\n"), "...done thinking."),
    (re.compile(r"Here is my thought process:(?=.*Here is my response:)", re.S), "Here is my response:"),
)
_OPENINGS = ("analysis", "assistantanalysis", "Thinking...", "Here is my thought process:")


def strip_reasoning(raw: str) -> str:
    """Removes whole blocks, all that precedes a lone closing tag, and all that follows an open one."""
    if raw.startswith(_OPENINGS):
        for opening, closing in _IN_WORDS:
            if opening.match(raw):
                return raw.partition(closing)[2].partition("assistantanalysis")[0]
    if "assistantfinal" in raw:
        return raw.partition("assistantfinal")[2].partition("assistantanalysis")[0]
    if "<" not in raw and "◁" not in raw and not ("]" in raw and ("THINK]" in raw or "hinking]" in raw)):
        return raw
    if _DETAILS in raw:
        raw = raw.replace("</details>", "</think>", 1)
    kept: list[str] = []
    start, inside, opened = 0, False, 0
    for tag in _TAG.finditer(raw):
        if not tag["closes"]:
            if not inside:
                kept.append(raw[start : tag.start()])
                opened = tag.start()
            inside = True
        else:
            if not inside:
                kept.clear()
            start, inside = tag.end(), False
    if not inside:
        kept.append(raw[start:])
    elif kept[-1].rpartition("\n")[2].strip() and not kept[-1].endswith(">"):
        kept.append(raw[opened:])  # in the middle of a line and never closed: the tag is being talked about
    return "".join(kept)
