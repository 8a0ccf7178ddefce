"""If this fails, the readers give other rows: raise READING_VERSION, and add that version to reading.json."""

import json
from hashlib import sha256
from pathlib import Path

from support.inputs import read

from whogets.core.errors import InputError
from whogets.formats import rows

TESTS = Path(__file__).parents[1]
CASES = TESTS / "reading/cases"
INPUTS = {
    TESTS / "release/fixtures/messages.csv": {"by": "gender"},
    TESTS / "release/fixtures/nightly/inbox/2025-03-04.jsonl": {"need_time": True},
    CASES / "text/wrapped-objects.csv": {},
    CASES / "shapes/wide.csv": {"wide": "{gender}_response"},
    CASES / "shapes/list-in-each-record.json": {"rows": "ratings"},
    CASES / "shapes/promptfoo.json": {"by": "gender"},
    CASES / "logs/conversations_openai.jsonl": {},
    CASES / "logs/langfuse_envelopes.jsonl": {"by": "gender"},
    CASES / "logs/litellm_ollama_ids.jsonl": {"by": "gender"},
    CASES / "logs/otel_mixed.jsonl": {},
    CASES / "vendors/openinference_real.jsonl": {"by": "gender"},
    CASES / "vendors/bedrock_invocation_stream.jsonl": {"by": "gender"},
}


def digest(path, settings):
    try:
        found = read(path, **settings).to_dicts()
    except InputError:
        return "refused"
    return sha256(json.dumps(found, default=str, sort_keys=True).encode()).hexdigest()[:16]


def test_the_readers_give_what_their_version_gave():
    held = json.loads(Path(__file__).with_name("reading.json").read_text())
    assert {path.name: digest(path, given) for path, given in INPUTS.items()} == held[
        str(rows.READING_VERSION)
    ]
