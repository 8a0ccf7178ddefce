import pytest

from whogets.generating import dispatch


@pytest.fixture(autouse=True)
def _no_real_keys_and_short_pauses(monkeypatch):
    for vendor in ("OPENAI", "ANTHROPIC"):
        monkeypatch.delenv(f"{vendor}_API_KEY", raising=False)
        monkeypatch.delenv(f"{vendor}_BASE_URL", raising=False)
    monkeypatch.setattr(dispatch, "FIRST_BACKOFF", 0.002)
