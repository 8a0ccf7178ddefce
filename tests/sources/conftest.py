import pytest
from support import sources


def _with_environment(server, monkeypatch):
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
def s3(monkeypatch):
    with sources.s3() as server:
        yield _with_environment(server, monkeypatch)


@pytest.fixture
def langfuse(monkeypatch):
    with sources.langfuse() as server:
        yield _with_environment(server, monkeypatch)


@pytest.fixture
def postgres(monkeypatch):
    with sources.postgres() as server:
        monkeypatch.setenv("WAREHOUSE_URL", server.url)
        yield server
