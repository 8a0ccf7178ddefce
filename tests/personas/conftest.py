import pytest


@pytest.fixture(scope="session")
def encoder():
    pytest.importorskip("transformers", reason="needs the torch extra")
    from whogets.studies.personas.encoder import load_encoder

    return load_encoder()


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("embeddings")
