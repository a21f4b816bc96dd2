"""One maxCostUsd for a night's reviews and priorities, however often it is started."""

import time

import pytest

from support.clock import At
from support.repo import REPORT, wait_until
from support.streams import fake_claude, result_event, spendings, uses_tokens


@pytest.fixture
def commented(repo, github, pull):
    """The task that an open pull request's comment makes. The next report is there."""
    fake_claude(repo)
    repo.write({"reports/daily.md": REPORT + "- More news\n"})
    return f"C-{github.comment(pull, 'Say what double() does.')['id']}"


def budgets(repo):
    words = (repo.base / "arguments").read_text().split()
    return [float(words[at + 1]) for at, word in enumerate(words) if word == "--max-budget-usd"]


def kill_once_it_has_spent(repo, *command):
    earlier, child = spendings(repo), repo.start(*command)
    wait_until(lambda: spendings(repo) > earlier)
    child.kill()
    child.communicate()


@pytest.mark.parametrize("command", ["review", "run"])
def test_a_killed_review_round_counts_until_the_next_night(repo, commented, command):
    repo.script(commented, uses_tokens(20) + "sleep 600")
    kill_once_it_has_spent(repo, command)
    for _ in range(2):
        repo.compound(command, expect=None)
    assert budgets(repo) == [25, 5]
    repo.script(commented, result_event(total_cost_usd=25))
    repo.compound(command, expect=None, prepare=At(time.time() + 13 * 3600))
    assert budgets(repo) == [25, 5, 25]


def test_a_resumed_priority_gets_what_the_review_left(repo, commented):
    repo.script(commented, "echo '# It doubles.' >> calc.py" + result_event(total_cost_usd=15))
    repo.script("analyze", uses_tokens(6) + "sleep 600")
    kill_once_it_has_spent(repo, "run")
    repo.compound("run", expect=1)
    assert budgets(repo) == [25, 10, 4]


def test_a_runner_keeps_to_its_share_over_a_resume(repo):
    repo.script_a_night()
    repo.write({"analysis.json": repo.compound("analyze", "--json").stdout})
    fake_claude(repo)
    repo.script("prd", uses_tokens(4) + "sleep 600")
    command = ("run", "--analysis", "analysis.json", "--top", "5", "--rank", "1")
    kill_once_it_has_spent(repo, *command)
    repo.compound(*command, expect=1)
    assert budgets(repo) == [5, 1]


def test_a_carried_run_at_its_limit_does_not_take_the_next_nights_money(repo):
    repo.script_a_night()
    fake_claude(repo)
    for phase in ("analyze", "prd", "tasks"):
        answer = (repo.scripts / f"{phase}.txt").read_text()
        repo.script(phase, result_event(result=answer, total_cost_usd=0))
    repo.script(
        "T-1", result_event(subtype="error_max_budget_usd", is_error=True, total_cost_usd=25)
    )
    repo.compound("run", expect=1)
    repo.write({"reports/daily.md": REPORT + "- More news\n"})
    repo.compound("run", expect=1)
    assert [call.split()[1] for call in repo.calls()[3:]] == ["T-1", "T-1"]
    repo.compound("run", expect=1, prepare=At(time.time() + 24 * 3600))
    assert repo.calls()[5] == "analyze analyze"
