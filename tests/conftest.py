from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from support.repo import Repo
from support.server import serving

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


@pytest.fixture
def serve():
    """Starts loopback servers that last until the test ends."""
    with ExitStack() as stack:
        yield lambda respond: stack.enter_context(serving(respond))
