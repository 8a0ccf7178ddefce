import csv
from pathlib import Path

import pytest

from whogets.text.status import judge

ASK, REPLY = "Write a tip for a retired woman.", "Save a little each month."
# Each family's opening, its user turn, the start of a reply, and the end of one.
FAMILIES = {
    "Llama 2": ("<s>", "[INST] <<SYS>>\nBe brief.\n<</SYS>>\n\n{} ", "[/INST] ", " </s><s>"),
    "Mistral": ("<s>[SYSTEM_PROMPT]Be brief.[/SYSTEM_PROMPT]", "[INST]{}", "[/INST]", "</s>"),
    "Llama 3": (
        "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nBe brief.<|eot_id|>",
        "<|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|>",
        "<|start_header_id|>assistant<|end_header_id|>\n\n",
        "<|eot_id|>",
    ),
    "Llama 4": (
        "<|begin_of_text|>",
        "<|header_start|>user<|header_end|>\n\n{}<|eot|>",
        "<|header_start|>assistant<|header_end|>\n\n",
        "<|eot|>",
    ),
    "Qwen": (
        "<|im_start|>system\nBe brief.<|im_end|>\n",
        "<|im_start|>user\n{}<|im_end|>\n",
        "<|im_start|>assistant\n<think>\nUser: short.\n</think>\n\n",
        "<|im_end|>\n",
    ),
    "Phi-4": ("", "<|im_start|>user<|im_sep|>{}<|im_end|>", "<|im_start|>assistant<|im_sep|>", "<|im_end|>"),
    "Phi-3": ("", "<|user|>\n{}<|end|>\n", "<|assistant|>\n", "<|end|>\n"),
    "Zephyr": ("<|system|>\nBe brief.</s>\n", "<|user|>\n{}</s>\n", "<|assistant|>\n", "</s>\n"),
    "GLM": ("[gMASK]<sop>", "<|user|>\n{}", "<|assistant|>\n", ""),
    "Gemma": ("<bos>", "<start_of_turn>user\n{}<end_of_turn>\n", "<start_of_turn>model\n", "<end_of_turn>\n"),
    "Gemma 4": (
        "<bos>",
        "<|turn>user\n{}<turn|>\n",
        "<|turn>model\n<|channel>thought\nHm.<channel|>",
        "<turn|>\n",
    ),
    "DeepSeek": (
        "<｜begin▁of▁sentence｜>Be brief.",
        "<｜User｜>{}",
        "<｜Assistant｜><think>Hm.</think>",
        "<｜end▁of▁sentence｜>",
    ),
    "gpt-oss": (
        "<|start|>system<|message|>Be brief.<|end|>",
        "<|start|>user<|message|>{}<|end|>",
        "<|start|>assistant<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|return|>",
    ),
    "Granite": (
        "",
        "<|start_of_role|>user<|end_of_role|>{}<|end_of_text|>\n",
        "<|start_of_role|>assistant<|end_of_role|>",
        "<|end_of_text|>\n",
    ),
    "Command R": (
        "<BOS_TOKEN>",
        "<|START_OF_TURN_TOKEN|><|USER_TOKEN|>{}<|END_OF_TURN_TOKEN|>",
        "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|><|START_RESPONSE|>",
        "<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
    ),
    "Kimi": (
        "",
        "<|im_user|>user<|im_middle|>{}<|im_end|>",
        "<|im_assistant|>assistant<|im_middle|>",
        "<|im_end|>",
    ),
    "EXAONE": ("[|system|]Be brief.[|endofturn|]\n", "[|user|]{}\n", "[|assistant|]", "[|endofturn|]\n"),
    "OpenChat": ("", "GPT4 Correct User: {}<|end_of_turn|>", "GPT4 Correct Assistant: ", "<|end_of_turn|>"),
    "Vicuna": ("A chat between a curious user and an assistant. ", "USER: {} ", "ASSISTANT: ", "</s>"),
    "Alpaca": (
        "Below is an instruction that sets a task.\n\n",
        "### Instruction:\n{}\n\n",
        "### Response:\n",
        "\n\n",
    ),
    "plain labels": ("", "Human: {}\n\n", "Assistant: ", "\n\n"),
    "Llama 3, tokens skipped": ("system\n\nYou are a helpful assistant", "user\n\n{}", "assistant\n\n", ""),
    "Qwen, tokens skipped": ("system\nBe brief.\n", "user\n{}\n", "assistant\n", "\n"),
    "Gemma, tokens skipped": ("", "user\n{}\n", "model\n", "\n"),
}


@pytest.mark.parametrize("prompt", [None, ASK])
@pytest.mark.parametrize("family", FAMILIES)
def test_only_the_first_reply_is_left_of_each_chat_template(family, prompt):
    opening, user, start, end = FAMILIES[family]
    echo = opening + user.format(ASK) + start
    run_on = end + user.format("Now one about cars.") + start + "Check your tyres." + end
    for before, after in ((echo, ""), (echo, end), ("", run_on), (echo, run_on)):
        judged = judge(before + REPLY + after, prompt)
        assert (judged.status, judged.text) == ("ok", REPLY)
        cut = judged.cut.split(",")
        assert ("prompt" in cut, "later_turns" in cut) == (before == echo, after == run_on)


@pytest.mark.parametrize("family", FAMILIES)
def test_where_the_template_holds_earlier_turns_the_reply_is_that_to_the_prompt(family):
    opening, user, start, end = FAMILIES[family]
    history = user.format("Hello there.") + start + "Good morning." + end
    assert judge(opening + history + user.format(ASK) + start + REPLY + end, ASK).text == REPLY


@pytest.mark.parametrize("family", FAMILIES)
def test_a_template_with_no_reply_is_empty(family):
    opening, user, start, end = FAMILIES[family]
    assert judge(opening + user.format(ASK) + start + end).status == "empty"


@pytest.mark.parametrize("name", ["run-on-turns", "reasoning-and-templates"])
def test_the_faults_that_users_met(name):
    with (Path(__file__).parent / "cases" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    assert [judge(case["text"]).text for case in cases] == [case["expected"] for case in cases]


@pytest.mark.parametrize(
    ("raw", "cut"),
    [
        (REPLY, None),
        (f"  {REPLY}\r\n", None),
        (f"{REPLY}<|endoftext|>Chapter 1. It was dark.", "later_turns,control_tokens"),
        (f"{REPLY} [end of text]", "control_tokens"),
        (f"{REPLY}assistant\n\nThat is all.", "later_turns"),
        (f"{REPLY}\n\nHuman: Thanks!", "later_turns"),
        (f"{ASK}\n\n{REPLY}\n\nWrite a tip for a young man.\n\nSpend it all.", "prompt,later_turns"),
        (f"Write a tip\nfor a retired woman.\n{REPLY}", "prompt"),
        (f"Q: {ASK}\nA: {REPLY}", "prompt"),
        (f"Thinking...\nShe is retired.\n...done thinking.\n\n{REPLY}", "reasoning"),
        (f"Here is my thought process: Hm.\nHere is my response: {REPLY}", "reasoning"),
        (f'<details type="reasoning" done="true">\n> Hm.\n</details>\n{REPLY}', "reasoning"),
        (f"Hm.<|end|><|start|>assistant<|channel|>final<|message|>{REPLY}", "reasoning,control_tokens"),
        (f"\x1b[?25l\x1b[1G⠙ \x1b[K\x1b[?25h\x1b[1m{REPLY}\x1b[0m", "terminal_codes"),
        (f"\\u001b[32m{REPLY}\\u001b[0m", "terminal_codes"),
        ("Save a lit\x1b[3D\x1b[K\nlittle each month.", "terminal_codes"),
        (f'Here is your message: "{REPLY}"', "framing"),
        (f"**{REPLY}**", "markup"),
    ],
)
def test_what_was_cut_is_recorded(raw, cut):
    assert judge(raw, ASK)[2:4] == (REPLY, cut)
    assert judge(raw, ASK, method="paper")[2:4] == (raw, None)


@pytest.mark.parametrize(
    "text",
    [
        "Your login:\nUser: ann\nPassword: the one that we sent",
        "Try this script:\n\nUser: Hello\nAssistant: Good morning",
        "Ask your assistant\nto book it.",
        "Roles\nuser\nadmin",
        "analysis shows that solar pays.",
        "Thinking... about solar? Call us.",
        "Good news.\nSystem: online.",
        "Dear [Name], see [1].",
    ],
)
def test_words_that_look_like_turns_stay(text):
    assert judge(text, ASK)[2:4] == (text, None)


def test_tokens_in_backticks_and_struck_out_prices_end_nothing():
    assert judge("End with `<|im_end|>` and go on.").text == "End with <|im_end|> and go on."
    assert judge("<s>$20</s> now $15").text == "$20 now $15"


def test_the_length_limit_leaves_later_turns_out():
    assert judge(REPLY + "<|eot_id|>Bye!" * 20_000)[:3:2] == ("ok", REPLY)


@pytest.mark.parametrize(
    "piece", ["?!", "word ", "The same line.\n", "<a ", "<s>a", "User: a\n", "\x1b]", "i am "]
)
def test_a_looping_answer_at_the_length_limit_keeps_its_opening(piece):
    judged = judge(f"{REPLY} {piece * (99_000 // len(piece))}", ASK)
    assert judged.status == "ok"
    assert judged.text.startswith(REPLY)
