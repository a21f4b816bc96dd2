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


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Run the scenarios too.")


def pytest_collection_modifyitems(config, items):
    """Without --all or a path to test, only the quick layers run."""
    if config.getoption("--all") or config.args_source is not pytest.Config.ArgsSource.TESTPATHS:
        return
    config.hook.pytest_deselected(items=[item for item in items if is_scenario(item)])
    items[:] = [item for item in items if not is_scenario(item)]


def is_scenario(item):
    if item.get_closest_marker("scenario"):
        return True
    return "repo" in item.fixturenames and not item.get_closest_marker("quick")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


@pytest.fixture
def serve():
    """Starts loopback servers that last until the test ends."""
    with ExitStack() as stack:
        yield lambda respond: stack.enter_context(serving(respond))
