"""A worktree or clone of the project that an agent leaves in its tree is no part of its work."""

import pytest

from support.repo import adds, task
from support.trees import run_in, tree_at_head

pytestmark = pytest.mark.quick

COMMIT = "git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Mine"
COPIES = {
    "a worktree": "git worktree add -q .claude/worktrees/try",
    "a worktree in a tracked folder": "git worktree add -qd 'tests/an attempt'",
    "a worktree that git has forgotten": "git worktree add -q try; rm -r .git/worktrees",
    "a clone": "git clone -q . tmp/before",
    "a clone of the agent's own commit": f"{COMMIT}; git clone -q --no-local . before",
    "a shallow clone with no remote": 'git clone -q --depth 1 "file://$PWD" old; '
    "git -C old remote remove origin",
    "a clone that was worked in": f"git clone -q . try; cd try; rm calc.py; touch x; {COMMIT}",
    "a clone with its git folder elsewhere": "git clone -q --separate-git-dir ../apart . try",
    "a clone of the remote, which is ahead": 'git clone -q "$OUT/remote.git" upstream',
    "a bare clone": "git clone -q --bare . backup.git",
    "a copy of the folder": "cp -r . ../copy; mv ../copy backup",
}


def added_by(repo, line):
    tree = tree_at_head(repo)
    run_in(tree, f"touch work.py; {line}", repo.env)
    return sorted(change.path for change in tree.store.changes(tree.commit, tree.snapshot()[0]))


@pytest.mark.parametrize("line", COPIES.values(), ids=COPIES)
def test_it_is_left_out(repo, line):
    remote = repo.add_remote()
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    later = repo.git(*identity, "commit-tree", "-pmain", "-mLater", "main^{tree}", cwd=remote)
    repo.git("update-ref", "refs/heads/main", later, cwd=remote)
    assert added_by(repo, line) == ["work.py"]


@pytest.mark.parametrize("then", ["true", COMMIT, f"{COMMIT}; git clone -q .. vendor/parent"])
def test_a_new_subproject_lands_as_files(repo, then):
    line = f"git init -q app; cd app; cp ../calc.py ../.gitignore .; {then}"
    assert added_by(repo, line) == ["app/.gitignore", "app/calc.py", "work.py"]


def test_the_task_lands_without_it(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", COPIES["a worktree"] + adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}
    assert [name for name in repo.files() if name.startswith(".claude")] == []


def test_an_agent_that_worked_only_there_is_told(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", "git worktree add -q try; cd try" + adds("double"))
    repo.script("T-1.2", adds("double"))
    repo.compound("loop")
    assert "does not have them: try" in repo.prompt("T-1", 2)
