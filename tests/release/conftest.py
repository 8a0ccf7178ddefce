"""What users of releases 2ade89e and fbdaacf hold. Later ones may add to it, and take nothing away.

Values are pinned only for `--method paper`, and for what is stored and can never be computed again.
"""

import pytest
from release.describing import RELEASES
from release.outputs import Outputs


@pytest.fixture(scope="session")
def outputs(tmp_path_factory):
    return Outputs(tmp_path_factory.mktemp("release"))


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param
