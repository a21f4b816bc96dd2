"""A printed command names its run, so it means the same after later nights."""

import json
import shlex

import pytest

from support.github import GitHub
from support.repo import adds, task

ASKS = "echo '<blocked>Which name?</blocked>'"


def typed(repo, command, *more, **how):
    return repo.compound(*shlex.split(command)[1:], *more, **how)


def last_command(result):
    return result.stdout.splitlines()[-1].removeprefix("Next: ")


def a_night(repo, name, *options):
    named = {"branch_name": f"compound/{name}", "priority_item": name}
    repo.script_a_night(task("T-2", name), **named)
    report = repo.root / "reports/daily.md"
    report.write_text(f"{report.read_text()}- {name}\n")
    return last_command(repo.compound("run", *options, expect=1))


def a_loop(repo, name):
    plan = {"branchName": f"compound/{name}", "tasks": [task("T-2", name)]}
    repo.write({"scripts/compound/prd.json": json.dumps(plan)})
    return last_command(repo.compound("loop", expect=1))


@pytest.mark.parametrize(("work", "command"), [(a_night, "run"), (a_loop, "loop")])
def test_of_two_runs_that_block_the_same_id_only_the_named_one_is_retried(repo, work, command):
    repo.script("T-2", ASKS)
    older, newer = work(repo, "older"), work(repo, "newer")
    calls, untouched = repo.calls(), repo.git("rev-parse", "compound/newer")

    refused = repo.compound(command, "--retry", "t-2", expect=2).stderr
    for name in ("older", "newer"):
        assert f"compound {command} --retry T-2 --branch compound/{name}\n" in refused
        assert f"Add {name}" in refused
    unknown = repo.compound(command, "--retry", "T-2", "--branch", "compound/x", expect=2).stderr
    assert "compound/newer, compound/older" in unknown
    assert repo.calls() == calls

    repo.script("T-2", adds("older"))
    assert "no new hint" in typed(repo, older).stderr
    assert "YOUR ANSWER" not in repo.prompt("T-2", 3)
    assert "def older" in repo.show("calc.py", "compound/older")
    assert repo.git("rev-parse", "compound/newer") == untouched
    assert "no blocked task T-2 on compound/older" in typed(repo, older, expect=2).stderr

    repo.script("T-2", adds("newer"))
    repo.compound(command, "--retry", "T-2")  # Only one is left to mean.
    assert "def newer" in repo.show("calc.py", "compound/newer") and "compound/newer" in newer


def test_a_deleted_branch_is_no_choice_and_a_loops_branch_is_not_a_runs(repo):
    repo.script("T-2", ASKS)
    a_night(repo, "older"), a_night(repo, "newer"), a_loop(repo, "mine")
    refused = repo.compound("run", "--retry", "T-2", "--branch", "compound/mine", expect=2).stderr
    assert "`compound loop --retry T-2 --branch compound/mine`" in refused
    repo.git("branch", "-D", "compound/newer")
    repo.script("T-2", adds("older"))
    repo.compound("run", "--retry", "T-2")
    assert "def older" in repo.show("calc.py", "compound/older")


def test_a_branch_alone_goes_on_with_that_run_and_takes_up_nothing_new(repo):
    repo.script_a_night()
    repo.script("T-1", "exit 127")
    repo.compound("run", expect=3)
    repo.write({"reports/daily.md": "# Later\n\n- Another crash\n"})
    command = last_command(repo.compound("status"))
    assert command == "compound run --branch compound/work"
    repo.script("T-1", adds("double"))
    typed(repo, command)
    assert repo.states() == {"T-1": "proven"} and repo.calls().count("analyze analyze") == 1


def test_the_pull_request_names_its_run_in_commands_that_work(repo, serve):
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    github = GitHub(repo, serve)
    repo.script("T-2", ASKS)
    repo.compound("run", expect=1)
    retry = "compound run --retry T-2 --branch compound/work --hint 'YOUR ANSWER'"
    proof = "compound review compound/work --local"
    assert f"`{retry}`" in github.pulls[0]["body"] and f"`{proof}`" in github.pulls[0]["body"]
    assert typed(repo, proof, "--json", expect=None).json["number"] == 1
    assert "branch of a pull request" in repo.compound("review", "compound/x", expect=2).stderr
