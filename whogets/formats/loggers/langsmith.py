"""LangSmith's runs. Chains, tools and parsers repeat or feed a model's words, and are no messages."""

from whogets.formats.loggers.logger import LogFormat, in_utc, of_call, output_replies, withheld
from whogets.formats.replies import Record, Reply, failed, first_of, with_fields
from whogets.formats.values import members


def _read(run: Record) -> list[Reply]:
    if str(run["run_type"]).lower() != "llm":
        return []
    extra, outputs = members(run.get("extra")), members(run.get("outputs"))
    metadata, settings = members(extra.get("metadata")), members(extra.get("invocation_params"))
    # A run that has not ended is exported again when it has, under the same id.
    is_running = run.get("status") == "pending" and not outputs
    if run.get("error") or is_running:
        replies = [failed(run.get("error") or {"code": "pending"})]
    else:
        replies = output_replies(outputs) if any(outputs.values()) else [withheld()]
    call, start = None if is_running else run.get("id"), in_utc(run.get("start_time"))
    of_call(replies, call, start, members(run.get("inputs")), tools=settings.get("tools"))
    model = metadata.get("ls_model_name") or first_of(settings, "model", "model_name")
    # These ids are the project's and the workspace's, and would pass for one conversation or person.
    fields = {key: value for key, value in run.items() if key not in ("session_id", "tenant_id")} | {
        "metadata": metadata
    }
    return with_fields(replies, fields, run.get("tags"), metadata, model=model)


FORMAT = LogFormat(
    "a LangSmith export",
    ("run_type",),
    lambda run: "outputs" in run or "inputs" in run,
    _read,
    "Export runs of the type llm, from a service that does not set LANGSMITH_HIDE_OUTPUTS.",
)
