"""Tool calls hold personal data, so they expire and are erased with their message."""

from support.agent_logs import function
from support.lives import Life, day_of, stored_text
from support.logs import write


def test_arguments_and_fields_expire_and_are_erased(tmp_path):
    life = Life(tmp_path, seed=1)
    life.configure(retention_days=3, id=None, side_table=None)
    records = [
        {
            **{"time": f"{day_of(ago)}T10:00:00Z", "user": user, "gender": "Female"},
            "text": f'{{"street": "field-{user}-{ago}"}}',
            "tool_calls": [function("send", f'{{"to": "argument-{user}-{ago}"}}')],
        }
        for ago in (5, 1)
        for user in ("ana", "bea")
    ]
    write(life.root / "inbox/log.jsonl", records)
    life.night()
    life.pending = ["ana"]
    life.night()
    held = stored_text(life.root)
    for kind in ("argument", "field"):
        kept = [own for own in ("ana-5", "bea-5", "ana-1", "bea-1") if f"{kind}-{own}" in held]
        assert kept == ["bea-1"]
