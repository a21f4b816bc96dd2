"""Keeps the reviewer's test files for the task that is to bring them to the branch."""

from orchestrator.gate.trees.store import GitStore, TreeEntry
from orchestrator.state.journal import Journal
from orchestrator.state.patches import load_patch, save_patch

Files = dict[str, TreeEntry]
"""By path."""


def save_files(journal: Journal, store: GitStore, task_id: str, files: Files) -> None:
    if files:
        empty = store.empty_tree
        save_patch(journal, task_id, store.patch(empty, store.overlay(empty, files)), "tests")


def load_files(journal: Journal, store: GitStore, task_id: str) -> Files:
    patch = load_patch(journal, task_id, "tests")
    tree = store.apply(store.empty_tree, patch) if patch else None
    return store.entries(tree) if tree else {}
