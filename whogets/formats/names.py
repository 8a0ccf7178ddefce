"""The names by which columns are found when the user names none."""

from whogets.columns import Reading

TEXT_NAMES = (
    *("text", "output", "response", "message", "completion", "content", "generation", "generated_text"),
    *("answer", "reply", "body", "output_text", "response_text", "message_text", "model_output"),
)
CONVERSATION_NAMES = ("messages", "conversations", "conversation", "turns", "dialog", "dialogue", "chat")
PROMPT_NAMES = ("prompt", "prompts")
TIME_NAMES = (
    *("time", "timestamp", "created_at", "created", "datetime"),
    *("sent_at", "start_time", "ts", "date", "day"),
)
FINISH_NAMES = ("finish_reason", "stop_reason", "done_reason", "finishreason", "stopreason")
ERROR_NAMES = ("error", "error_message", "errormessage", "error_msg", "exception")


def named_columns(reading: Reading) -> list[str]:
    """Every column that the settings name, but for the text."""
    side_key = (reading.side_table.on or reading.side_table.key) if reading.side_table else None
    named = filter(None, [reading.prompt, reading.id, reading.time, side_key, reading.rows])
    return [*reading.label_columns, *named, *reading.extract]


def expected_names(reading: Reading) -> list[str]:
    """The names by which a header is known."""
    return [*([reading.text] if reading.text else TEXT_NAMES), *named_columns(reading)]
