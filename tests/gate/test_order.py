"""The gate runs no round twice on one tree."""

import pytest

from support.repo import task


def logged(name, then="true"):
    """A command that notes each of its runs."""
    return f"noted {name} && {then}"


@pytest.fixture
def ran(repo):
    repo.program("noted", 'echo $1 >> "$OUT/ran"')

    def after_the_baseline(checks, *attempts, verify=()):
        repo.configure(qualityChecks=checks)
        repo.plan(task("T-1", verify=list(verify)))
        for number, script in enumerate(attempts, 1):
            repo.script(f"T-1.{number}", f'echo agent >> "$OUT/ran"; {script}')
        repo.compound("loop")
        rounds = (repo.base / "ran").read_text().split("agent")
        return [names.split() for names in rounds[1:]]

    return after_the_baseline


def test_a_verify_that_is_also_a_check_runs_once_after_the_change(ran):
    check = logged("unittests")
    after, before = ["unittests"], []  # The baseline saw it pass before the change.
    assert ran([check], "touch work", verify=[check]) == [after + before]
