from orchestrator.gate.trees.store import GitStore
from orchestrator.system.project import open_project


def test_a_patch_that_conflicts_writes_nothing_into_the_users_checkout(repo):
    store = GitStore(open_project(repo.root, print), repo.base / "store.git")
    head = repo.git("rev-parse", "HEAD")
    ours, theirs = (store.overlay(head, {"new": store.add_text(text)}) for text in "ab")
    assert store.apply(theirs, store.patch(head, ours)) is None
    assert store.apply(head, store.patch(head, ours)) == ours
    assert repo.git("status", "--porcelain") == ""
