"""Whatever a command leaves in a tree, the next one starts from exactly the commit."""

import os
import subprocess

import pytest

from orchestrator.project import open_project
from orchestrator.trees.store import Store
from orchestrator.trees.tree import Tree

LEAVINGS = [
    "true",
    "echo more >> calc.py",
    "rm calc.py",
    "chmod +x calc.py",
    "rm -r tests; ln -s /tmp tests",
    "touch new tests/conftest.py ignored.local",
    "mkdir empty tests/__pycache__; touch tests/__pycache__/calc.pyc",
    "git init -q nested",
    "touch new; git add new; git commit -qm Mine; git tag mine; git checkout -qb other",
    "git config core.hooksPath here; mkdir .git/hooks; touch .git/hooks/pre-commit",
    "sed -i s/compound/compoune/ .git/HEAD",
    "cp .git/config ../config; ln -sf ../../config .git/config",
    "ln .git/config ../config",
    "rm -r .git/refs; ln -s ../tests .git/refs",
    "mv .git ../moved; ln -s ../moved .git",
    "rm -rf .git; echo 'gitdir: elsewhere' > .git",
    "chmod 0 .git/info",
    'cd ..; rm -rf "$OLDPWD"',
]


def everything_in(folder):
    def describe(path):
        facts = path.lstat()
        return facts.st_mode, path.is_file() and (facts.st_nlink, path.read_bytes())

    paths = [path for path in folder.rglob("*") if path != folder / ".git/index"]
    return {path.relative_to(folder): describe(path) for path in paths}


@pytest.mark.parametrize("line", LEAVINGS)
@pytest.mark.parametrize("moves_on", [False, True])
def test_a_reset_undoes(repo, line, moves_on):
    if line.startswith("chmod 0") and os.geteuid() == 0:
        line = "rm -r .git/info"  # Permissions do not hold root back.
    first = repo.git("rev-parse", "HEAD")
    repo.commit({"later/file.txt": "text"})
    wanted = repo.git("rev-parse", "HEAD") if moves_on else first
    store = Store(open_project(repo.root, print), repo.base / "store.git")
    tree = Tree(store, repo.base / "gate")
    tree.reset(wanted)
    expected = everything_in(tree.path)

    tree.reset(first)
    tree.note_use()
    who = {"EMAIL": "agent@example.com", "GIT_AUTHOR_NAME": "A", "GIT_COMMITTER_NAME": "A"}
    subprocess.run(["bash", "-ec", line], cwd=tree.path, env=repo.env | who, check=True)
    tree.is_unmarked()  # What this saw is what the reset goes by.
    tree.reset(wanted)
    assert everything_in(tree.path) == expected
    assert not (tree.path / ".git").is_symlink()
