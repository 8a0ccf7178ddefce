"""What users of release 2ade89e hold. Later releases may add to all of it, and take nothing away.

Values are pinned only for `--method paper`, and for what is stored and can never be computed again.
"""

import pytest
from release.outputs import Outputs


@pytest.fixture(scope="session")
def outputs(tmp_path_factory):
    return Outputs(tmp_path_factory.mktemp("release"))
