import numpy as np
import pytest
from support.texts import messages
from support.traffic import Pool


@pytest.fixture(scope="session")
def pool():
    return Pool(messages(400, 0))


@pytest.fixture
def random():
    return np.random.default_rng(0)
