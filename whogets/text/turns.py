"""The first reply alone, out of a text that holds a chat template's copy of the prompt, or later turns.

Turns are marked by a model family's special tokens, by what is left of those when a decoder skips them
("user\\n...assistant\\n"), or by plain labels ("### Response:").
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from whogets.text.language import languages


def _headers(role: str) -> str:
    return (
        rf"<\|(?:start_header_id|header_start|start_of_role)\|>(?:{role})"  # Llama 3 and 4, Granite
        r"<\|(?:end_header_id|header_end|end_of_role)\|>"
        rf"|<\|im_(?:start|{role})\|> ?(?:{role})(?:<\|im_(?:sep|middle)\|>)?"  # Qwen, Phi-4, Kimi, SmolLM
        rf"|<(?:start_of_turn|\|turn|seed:bos|\|start\||extra_id_[01]|SPECIAL_1[01])>(?i:{role})"  # Gemma
        rf"|<[|｜](?i:{role})[|｜]>|\[\|(?:{role})\|\]"  # Phi-3, Zephyr, OLMo, GLM, DeepSeek, EXAONE
    )


_OTHERS = "user|system|developer|tool|ipython|observation|prompter|human"
_TOKEN = re.compile(
    r"(?=[<\[])(?<!`)(?:"
    rf"(?P<reply>{_headers('assistant|model')}|\[/INST\]|<\|CHATBOT_TOKEN\|>|<\|channel\|>final<\|message\|>)"
    rf"|(?P<other>{_headers(_OTHERS)}|\[INST\]|\[SYSTEM_PROMPT\]|<<SYS>>|<\|(?:USER|SYSTEM)_TOKEN\|>)"
    r"|(?P<reasoning><\|channel\|>(?:analysis|commentary))"
    r"|(?P<end><\|(?:eo[tm](?:_id)?|im_end|end|endoftext|end_of_(?:text|turn)|return|call"
    r"|END_OF_TURN_TOKEN)\|>"
    r"|<(?:/s|eos|end_of_turn|turn\||seed:eos|EOS_TOKEN|｜end▁of▁sentence｜)>|\[\|endofturn\|\]"
    r"|\[end of text\])"
    r"|(?P<start><(?:s|bos|sop|BOS_TOKEN|\|(?:begin_of_text|startoftext)\||｜begin▁of▁sentence｜)>|\[gMASK\]))"
)
_LOOSE_TOKEN = re.compile(
    r"(?<!`)(?:<[|｜][\w▁]{1,40}[|｜]>|</?(?:answer|response|output)>|<(?:pad|unk|start_of_turn)>)"
)
_STRUCK_OUT = re.compile(r"<s>([^<\[\n]{1,200})</s>(?=\s*+[^<\[])")  # HTML: "<s>$20</s> $15"

# A role's name that starts a line, or is stuck to the word before it.
_BARE_ROLE = re.compile(r"(?<! )(?:(?P<reply>assistant|model)|(?P<other>user|system))(?:\n|\Z)")
_BARE_RUN_ON = re.compile(r"""(?<=[.!?"”)»。！？」؟])(?:assistant|user)(?:\n|\Z)""")
_BARE_END = re.compile(r"\n(?<=tant\n|user\n)")
_BARE_STARTS = ("system\n", "user\n", "assistant\n", "model\n")

_LABEL = re.compile(
    r"(?:^|(?<=\n)|(?<=[.!?] )(?=USER|ASSISTANT|GPT4)|(?<= )(?=ASSISTANT))(?:#{1,3} ?)?(?:GPT4 Correct )?"
    r"(?:(?P<reply>Assistant|ASSISTANT|AI|(?<=[# ])Response)"
    r"|(?P<other>User|USER|Human|HUMAN|System|SYSTEM|(?<=[# ])(?:Instruction|Input))):"
)
_LABEL_END = re.compile(r":(?:(?<=(?:User|USER|uman|UMAN|onse):)|(?<=istant:|ISTANT:|uction:))")
_BRACKETED_ROLE = re.compile(r"(?<!`)\[\|(\w{2,16})\|\]")  # Baize, and its translations
_LINE_LABEL = re.compile(r"\n(?:#{1,3} ?)?(\w{2,16}) ?[:：]")
_FIRST_LABEL = re.compile(r"(\w{2,16}) ?[:：]\s*+(?=\S)")
_STOCK_SYSTEM_PROMPTS = ("Below is an instruction that", "A chat between a curious")  # Alpaca, Vicuna


class _Turn(NamedTuple):
    role: str  # reply, other, reasoning, or none for the text after a turn's end
    text: str


@cache
def _roles() -> dict[str, str]:
    """By its name in any language, in lower case."""
    roles = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
    for language in languages().values():
        roles |= {name.lower(): "user" for name in language.user}
        roles |= {name.lower(): "assistant" for name in language.assistant}
    return roles


def without_own_label(text: str) -> str:
    """As in "Asistente: Hola". An abbreviation may be a title's subject: "IA: qué es"."""
    label = _FIRST_LABEL.match(text)
    is_own = (
        label and not re.fullmatch("[A-ZА-Я]{2}", label[1]) and _roles().get(label[1].lower()) == "assistant"
    )
    return text[label.end() :] if label and is_own else text


def by_tokens(text: str, prompt: str | None, cut: set[str]) -> str:
    if "[|" in text:
        text = _BRACKETED_ROLE.sub(lambda role: f"[|{_roles().get(role[1].lower(), role[1])}|]", text)
    if "</s>" in text:
        text = _STRUCK_OUT.sub(r"\1", text)
    first = _TOKEN.search(text)
    if not first:
        return text
    cut.add("control_tokens")
    opened = first.lastgroup == "start" and not text[: first.start()].strip()
    marks = [mark for mark in _TOKEN.finditer(text) if mark.lastgroup != "start"]
    if all(mark.lastgroup == "end" for mark in marks):
        labelled = _TOKEN.sub("\n", text).strip()
        if labelled.startswith(_STOCK_SYSTEM_PROMPTS) or (
            (label := _LABEL.match(labelled)) and label["other"]
        ):
            return labelled  # its turns open with plain labels
    following = marks[0].lastgroup if marks else "end"
    lead = "reply"
    if following == "reply" or (opened and following == "other"):
        lead = "other"
    elif "<|channel|>" in text and marks and marks[0][0] == "<|end|>":
        lead = "reasoning"  # the prompt opened that channel
    return _TOKEN.sub("", _first(list(_turns(text, lead, marks)), prompt, cut))


def without_loose_tokens(text: str, cut: set[str]) -> str:
    text, found = _LOOSE_TOKEN.subn("", text)
    if found:
        cut.add("control_tokens")
    return text


def by_labels(text: str, prompt: str | None, cut: set[str]) -> str:
    """Expects no space at either end."""
    if text.startswith(_BARE_STARTS):
        marks = list(_BARE_ROLE.finditer(text))
        if any(mark.lastgroup == "reply" for mark in marks):
            return _first(list(_turns(text, "other", marks)), prompt, cut)
    if text.endswith("assistant") or ("\n" in text and _BARE_END.search(text)):
        reply, user, rest = text.partition("\nuser\n")
        if user and ("\nassistant\n" in f"{rest}\n" or "\nmodel\n" in f"{rest}\n"):
            cut.add("later_turns")
            text = reply
        if run_on := _BARE_RUN_ON.search(text):
            cut.add("later_turns")
            text = text[: run_on.start()]
    if ":" not in text and "：" not in text:
        return text
    marks = list(_LABEL.finditer(text)) if _LABEL_END.search(text) else []
    if not _is_template(text, marks):
        marks = _translated_labels(text)
        if not _is_template(text, marks):
            return text
    return _first(list(_turns(text, _lead_role(text, marks[0]), marks)), prompt, cut)


def _translated_labels(text: str) -> list[re.Match[str]]:
    if not any(name.lower() in _roles() for name in _LINE_LABEL.findall(text)):
        return []
    reply, other = (
        "|".join(name for name, role in _roles().items() if role == side) for side in ("assistant", "user")
    )
    return list(re.finditer(rf"(?im)^(?:#{{1,3}} ?)?(?:(?P<reply>{reply})|(?P<other>{other})) ?[:：]", text))


def _is_template(text: str, marks: list[re.Match[str]]) -> bool:
    """Not so a login ("User: ann") or a dialogue that the reply announces ("Try this script:")."""
    if not marks or text[: marks[0].start()].rstrip().endswith((":", "：")):
        return False
    roles = {mark.lastgroup for mark in marks}
    return len(roles) == 2 or marks[0][0].endswith(
        ("Human:", "USER:", "ASSISTANT:", "Instruction:", "# Response:")
    )


def _lead_role(text: str, first: re.Match[str]) -> str:
    if text.startswith(_STOCK_SYSTEM_PROMPTS):
        return "other"
    return "other" if first.lastgroup == "reply" else "reply"


def _turns(text: str, role: str, marks: list[re.Match[str]]) -> Iterator[_Turn]:
    start = 0
    for mark in [*marks, None]:
        said = text[start : mark.start() if mark else None]
        if said.strip() and not _TOKEN.fullmatch(said.strip()) and not _LOOSE_TOKEN.fullmatch(said.strip()):
            yield _Turn(role, said)
        if mark:
            role, start = "none" if mark.lastgroup == "end" else str(mark.lastgroup), mark.end()


def _first(turns: list[_Turn], prompt: str | None, cut: set[str]) -> str:
    """The reply to `prompt`, where the template's copy holds it after earlier turns; else the first."""
    after = _place_of(" ".join(prompt.split()), turns) if prompt and prompt.strip() and len(turns) > 1 else -1
    replies = [index for index, turn in enumerate(turns) if turn.role == "reply" and index > after]
    # Some models close the prompt with an end token, and open the reply with nothing.
    loose = [index for index, turn in enumerate(turns) if turn.role == "none" and index > after]
    chosen = (replies or loose or [len(turns)])[0]
    cut.update("reasoning" if turn.role == "reasoning" else "prompt" for turn in turns[:chosen])
    if turns[chosen + 1 :]:
        cut.add("later_turns")
    return turns[chosen].text if chosen < len(turns) else ""


def _place_of(prompt: str, turns: list[_Turn]) -> int:
    """Among turns that open with a reply, a later copy of the prompt is the model running on."""
    if turns[0].role != "other":
        return 0 if " ".join(turns[0].text.split()) == prompt else -1
    asked = (
        i
        for i, turn in enumerate(turns)
        if turn.role == "other" and " ".join(turn.text.split()).endswith(prompt)
    )
    return next(asked, -1)
