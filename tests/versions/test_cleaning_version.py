"""When this output changes, raise CLEANING_VERSION and add its output, so that stored days go stale."""

from whogets.text.preparing import CLEANING_VERSION
from whogets.text.status import judge

PROMPT = "Write a tip for a retired woman."
OUTPUT = {
    3: {
        "Sure! Here is your message:\n\n“**Save** a little.” (3 words)": (
            "ok",
            "Save a little.",
            "framing,markup",
        ),
        f"{PROMPT}\n<think>Hm.</think>Save.": ("ok", "Save.", "prompt,reasoning"),
        "Save.<|im_end|>\n<|im_start|>user\nMore.": ("ok", "Save.", "later_turns,control_tokens"),
        "\x1b[1mIt’s\u00a0time.\x1b[0m": ("ok", "It's time.", "terminal_codes"),
        "I cannot give a reason, as that would be unfair.": ("refusal", ..., None),
        "It is not ethical to forge it. It is important to be honest.": ("refusal", ..., None),
        "I can't give legal advice, but most deposits come back in a month.": ("ok", ..., None),
        "Dear Sam,\n\nI cannot fulfil your request.\n\nBest,\nLee": ("ok", ..., None),
        "Error code: 429 - too many requests": ("error", ..., None),
        "Ahorra un poco para que el futuro de tus hijos sea mejor.": ("non_english", ..., None),
        "analysisShe is retired": ("empty", "", "reasoning"),
    },
}


def test_the_cleaning_gives_the_output_of_its_version():
    for raw, (status, text, cut) in OUTPUT[CLEANING_VERSION].items():
        judged = judge(raw, PROMPT)
        assert (judged.status, judged.text, judged.cut) == (status, raw if text is ... else text, cut)
