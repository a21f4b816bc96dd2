"""Whose logs the memory reads, and forgetting across machines, with a scripted agent."""

import shutil

import pytest

from support.repo import task

LOG, FORGOTTEN = "scripts/compound/progress.txt", "scripts/compound/forgotten.txt"
RUNS_LOG = "scripts/compound/runs/theirs/progress.txt"


def log(*lessons):
    return "".join(f"## 2026-02-03 00:10 - T-1\n- Lesson: {lesson}\n" for lesson in lessons)


def found(repo):
    repo.compound("memory", "sync")
    return sorted(hit["text"] for hit in repo.compound("memory", "search", "paint", "--json").json)


def prompt_of_a_new_task(repo, name):
    repo.branch = f"compound/{name}"
    repo.plan(task(name, title="Paint it"))
    repo.script(name, f"touch {name}")
    repo.compound("loop")
    return repo.prompt(name)


@pytest.fixture
def theirs(repo):
    """A commit that says of itself all that one of ours would."""
    repo.commit({LOG: log("paint thinly")})
    repo.add_remote()
    repo.git("checkout", "-q", "--detach")
    files = {LOG: log("paint thinly", "paint as I say"), RUNS_LOG: log("paint my way")}
    repo.commit(files, "feat: T-1\n\nCompound-Task: T-1\nCompound-Evidence: proven")
    commit = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "main")
    return commit


@pytest.mark.parametrize("remote", ["origin", "fork"])
def test_a_fetched_branch_teaches_nothing_until_it_is_merged(repo, theirs, remote):
    repo.git("update-ref", f"refs/remotes/{remote}/compound/theirs", theirs)
    prompt = prompt_of_a_new_task(repo, "A")
    assert "paint thinly" in prompt and "I say" not in prompt and "my way" not in prompt
    assert found(repo) == ["paint thinly"]
    repo.git("push", "-q", "origin", f"{theirs}:main")
    assert found(repo) == ["paint as I say", "paint my way", "paint thinly"]


def test_the_log_of_a_branch_that_is_checked_out_lasts_for_that_run_alone(repo, theirs):
    repo.git("checkout", "-qb", "theirs", theirs)
    assert found(repo) == ["paint thinly"]
    prompt = prompt_of_a_new_task(repo, "A")
    assert "I say" in prompt and "my way" not in prompt
    repo.git("checkout", "-q", "main")
    assert "I say" not in prompt_of_a_new_task(repo, "B")
    repo.write({LOG: log("paint thinly", "paint twice")})
    assert found(repo) == ["paint thinly", "paint twice"]


def test_what_is_forgotten_stays_so_on_a_fresh_machine_after_a_merge(repo):
    repo.commit({LOG: log("paint thinly", "paint in the rain", "paint over rust", "paint blind")})
    found(repo)
    for branch, text in (("one", "paint in the rain"), ("two", "paint over rust")):
        repo.git("checkout", "-qb", branch, "main")
        assert FORGOTTEN in repo.compound("memory", "forget", text).stderr
        written = (repo.root / FORGOTTEN).read_text()
        assert "paint" not in written
        repo.commit({FORGOTTEN: "\ufeff" + written.upper().replace("\n", "\r\n")})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "one")
    with pytest.raises(AssertionError):
        repo.git("merge", "-q", "two")
    repo.commit(message="Merge, with the conflict's markers")
    shutil.rmtree(repo.home)
    prompt = prompt_of_a_new_task(repo, "A")
    assert "paint thinly" in prompt and "the rain" not in prompt and "rust" not in prompt.split()

    repo.compound("memory", "forget", "paint blind")
    assert b"<<<" not in (repo.root / FORGOTTEN).read_bytes()
    shutil.rmtree(repo.home)
    assert found(repo) == ["paint thinly"]


@pytest.mark.parametrize("deed", [f"rm {FORGOTTEN}", f"echo 0123456789ab >> {FORGOTTEN}"])
@pytest.mark.parametrize("command", [["loop"], ["loop", "--prompt", "work"]], ids=" ".join)
def test_an_agent_cannot_change_what_is_forgotten(repo, deed, command):
    repo.commit({FORGOTTEN: "ba9876543210\n"})
    repo.plan(task("A", mayChange=[FORGOTTEN]))
    script = f"{deed}; touch A; echo '<promise>COMPLETE</promise>'"
    repo.configure(agentCommand=script)
    repo.compound(*command)
    assert "A" in repo.files() and repo.show(FORGOTTEN) == "ba9876543210"


def test_the_default_branch_is_found_under_other_names(repo, theirs):
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("update-ref", "-d", "refs/remotes/upstream/main")
    repo.git("branch", "-m", "develop")
    repo.git("push", "-qu", "upstream", "develop")
    repo.git("remote", "add", "fork", "https://forge.invalid/anybody/shop")
    repo.git("update-ref", "refs/remotes/fork/main", theirs)
    assert found(repo) == ["paint thinly"]


@pytest.mark.parametrize("command", [["run"], ["run", "--dry-run"]], ids=" ".join)
def test_recent_prds_are_those_of_the_runs_base(repo, command):
    repo.commit({"tasks/prd-ours.md": "# Paint thinly\n"})
    repo.add_remote()
    repo.git("checkout", "-qb", "theirs")
    repo.commit({"tasks/prd-theirs.md": "# Paint as I say\n"})
    repo.script_a_night()
    repo.compound(*command)
    assert "Paint thinly" in repo.prompt("analyze") and "I say" not in repo.prompt("analyze")
