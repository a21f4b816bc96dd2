"""A commit that only the user has is pushed by nobody but the user."""

import re
import subprocess

import pytest

from support.forge import Forge
from support.repo import adds, task


@pytest.fixture
def forge(repo, serve):
    repo.script("T-1", adds("double"))
    return Forge(repo, serve)


def commit(repo, name):
    repo.write({name: "mine\n"})
    repo.git("add", name)
    repo.git("commit", "-qm", f"Keep {name}")
    return repo.git("rev-parse", "HEAD")[:8]


def loop(repo):
    repo.plan(task("T-1", "double"))
    return repo.compound("loop")


def on_the_branch(repo, work):
    repo.git("stash", "-qu")
    repo.git("checkout", "-q", repo.branch)
    result = work()
    repo.git("checkout", "-q", "main")
    repo.git("stash", "pop", "-q")
    return result


def branches(repo, forge):
    return repo.git("branch", "--format=%(refname:short)", cwd=forge.remote).split()


@pytest.mark.parametrize("way_out", ["git push", "git rebase"])
def test_publish_refuses_and_both_ways_out_work(repo, forge, way_out):
    own = commit(repo, "token.txt")
    assert f"{own} Keep token.txt" in loop(repo).stderr
    stderr = repo.compound("publish", expect=2).stderr
    assert f"{own} Keep token.txt" in stderr
    assert (branches(repo, forge), forge.pulls) == (["main"], [])

    (command,) = [line for line in re.findall(r"`(.*?)`", stderr) if way_out in line]
    subprocess.run(command, shell=True, cwd=repo.root, env=repo.env, check=True)
    repo.compound("publish")
    body = forge.pulls[0]["body"]
    pushed = repo.git("diff", "--name-only", f"main...{repo.branch}", cwd=forge.remote).split()
    assert ("token.txt" in pushed) == ("token.txt" in body)
    assert ("token.txt" in repo.files()) == (way_out == "git push")
    assert f"| proven | {repo.git('rev-parse', repo.branch)[:8]} |" in body


def test_work_that_the_remote_has_on_another_branch_is_told(repo, forge):
    repo.git("checkout", "-qb", "feature")
    own = commit(repo, "feature.txt")
    repo.git("push", "-q", "origin", "feature")
    assert "Keep feature.txt" not in loop(repo).stderr
    repo.compound("publish")
    assert "The change is 3 files" in forge.pulls[0]["body"]
    assert f"Not made or judged by compound: {own}" in forge.pulls[0]["body"]


def test_a_branch_that_the_remote_has_dropped_vouches_for_nothing(repo, forge):
    repo.git("checkout", "-qb", "feature")
    own = commit(repo, "token.txt")
    repo.git("push", "-q", "origin", "feature")
    repo.git("branch", "-D", "feature", cwd=forge.remote)
    loop(repo)
    assert own in repo.compound("publish", expect=2).stderr


def test_a_remote_that_has_moved_on_since_the_last_fetch_is_no_obstacle(repo, forge):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    later = repo.git(*identity, "commit-tree", "-pmain", "-mLater", "main^{tree}", cwd=forge.remote)
    repo.git("update-ref", "refs/heads/main", later, cwd=forge.remote)
    loop(repo)
    repo.compound("publish")
    assert "The change is 2 files" in forge.pulls[0]["body"]


def test_a_commit_made_on_the_runs_branch_goes_along_and_is_named(repo, forge):
    loop(repo)
    own = on_the_branch(repo, lambda: commit(repo, "polish.txt"))
    repo.compound("publish")
    assert "The change is 3 files" in forge.pulls[0]["body"]
    assert f"Not made or judged by compound: {own}" in forge.pulls[0]["body"]


@pytest.mark.parametrize("how", [("merge", "-q", "--no-edit", "main"), ("rebase", "-q", "main")])
def test_one_that_came_in_from_another_branch_does_not(repo, forge, how):
    loop(repo)
    own = commit(repo, "token.txt")
    on_the_branch(repo, lambda: repo.git(*how))
    assert own in repo.compound("publish", expect=2).stderr
    assert branches(repo, forge) == ["main"]


def test_nor_does_one_that_was_on_the_plans_branch_before_the_run(repo, forge):
    repo.git("checkout", "-qb", repo.branch)
    own = commit(repo, "token.txt")
    repo.git("checkout", "-q", "main")
    assert own in loop(repo).stderr
    assert own in repo.compound("publish", expect=2).stderr


def test_a_run_that_cannot_start_from_the_remote_stops_before_it_spends(repo, forge):
    repo.script_a_night()
    own = commit(repo, "token.txt")
    repo.git("remote", "set-url", "origin", str(repo.base / "out of reach.git"))
    repo.git("update-ref", "-d", "refs/remotes/origin/main")
    assert own in repo.compound("run", expect=2).stderr
    assert repo.calls() == []
    repo.compound("run", "--no-pr")


def test_a_run_does_not_go_on_with_a_branch_that_it_could_not_push(repo, forge):
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-2", "echo '<blocked>No access.</blocked>'")
    repo.compound("run", expect=1)
    own, calls = commit(repo, "token.txt"), repo.calls()
    on_the_branch(repo, lambda: repo.git("merge", "-q", "--no-edit", "main"))
    assert own in repo.compound("run", "--retry", "T-2", expect=2).stderr
    assert repo.calls() == calls
