"""A team's own log: a response or an error on each line, alone or beside its request and labels."""

from whogets.formats.loggers.logger import LogFormat
from whogets.formats.replies import Record, Reply, call_id, failed, with_fields
from whogets.formats.responses import RESPONSE_MARKS, is_response, replies_of
from whogets.formats.values import members


def _answering(replies: list[Reply], record: Record) -> list[Reply]:
    for place, reply in enumerate(replies):
        reply.row_id = call_id(record.get("id"), place)
    if "request" not in record and "messages" not in record:
        return replies
    request = members(record.get("request"))
    for reply in replies:
        if request or (record.get("messages") and not reply.prompt):
            reply.answers(request or record)
    return replies


def _beside_its_request(replies: list[Reply], record: Record) -> list[Reply]:
    labels = members(record.get("request")).get("metadata"), record.get("tags"), record.get("metadata")
    return with_fields(_answering(replies, record), record, *labels)


RESPONSE = LogFormat(
    "a model's response",
    tuple(RESPONSE_MARKS),
    is_response,
    lambda record: _answering(replies_of(record), record),
)
LOGGED_RESPONSE = LogFormat(
    "a logged response",
    ("response",),
    lambda record: is_response(record["response"]),
    lambda record: _beside_its_request(replies_of(record["response"]), record),
)
ERROR = LogFormat(
    "an API error",
    ("error",),
    lambda record: bool(record["error"]),
    lambda record: _beside_its_request([failed(record["error"])], record),
)
