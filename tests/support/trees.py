"""A tree of the test's repository, with no workspace around it."""

import subprocess

from orchestrator.gate.trees.store import GitStore
from orchestrator.gate.trees.tree import Tree
from orchestrator.system.project import open_project


def store_of(repo, root=None):
    return GitStore(open_project(root or repo.root, print), repo.base / "store.git")


def tree_at_head(repo):
    tree = Tree(store_of(repo), repo.base / "trees/agent")
    tree.reset(repo.git("rev-parse", "HEAD"))
    return tree


def run_in(tree, line, env=None):
    tree.note_use()
    subprocess.run(["bash", "-ec", line], cwd=tree.path, env=env, check=True)
