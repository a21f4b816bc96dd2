"""The gate runs nothing twice on one tree, and the likeliest failure first."""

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


def test_the_check_that_failed_goes_first_and_does_not_run_again_in_its_place(ran):
    checks = [logged("lint"), logged("unittests", "[ ! -f broken ]")]
    rounds = ran(checks, "touch broken", "mv broken mended")
    assert rounds[0][:2] == ["lint", "unittests"]
    assert rounds[1] == ["unittests", "lint"]


@pytest.mark.parametrize("first", [logged("build"), logged("lint", "git init -q out")])
def test_no_check_overtakes_one_that_may_prepare_it(ran, first):
    checks = [first, logged("unittests", "[ ! -f broken ]")]
    rounds = ran(checks, "touch broken", "mv broken mended")
    assert rounds[1] == [first.split()[1], "unittests"]


def test_a_verify_that_failed_goes_before_the_checks(ran):
    verify = [logged("proof", "[ -f mended ]")]
    rounds = ran(
        [logged("unittests")], "touch broken", "touch still", "touch mended", verify=verify
    )
    assert rounds[1] == ["proof", "proof"]  # With its second try.
    assert rounds[2] == ["proof", "unittests", "proof"]  # The last is on the code before.
