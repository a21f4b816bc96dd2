"""The store edits and compares trees as git does, in every kind of repository."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orchestrator.system.git import Git
from support.trees import store_of

pytestmark = pytest.mark.quick

NAMES = st.sampled_from(["a", "a.b", "a0", "b c", "é", "new\nline", "-x*", "\udcff"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
FILES = st.tuples(st.sampled_from([b"1", b"2"]), st.sampled_from(["100644", "100755", "120000"]))
EDITS = st.dictionaries(PATHS, st.none() | FILES, max_size=6).filter(
    lambda edits: (
        not any(a.startswith(f"{b}/") and edits[a] and edits[b] for a in edits for b in edits)
    )
)


@pytest.fixture(params=["sha1", "sha256"])
def store(request, repo):
    root = repo.base / request.param
    subprocess.run(["git", "init", "-q", f"--object-format={request.param}", root], check=True)
    return store_of(repo, root)


def overlaid(files, edits):
    """What an overlay should give, as a flat mapping."""
    added = {path: entry for path, entry in edits.items() if entry}
    return added | {
        path: entry
        for path, entry in files.items()
        if path not in edits
        and not any(path.startswith(f"{new}/") or new.startswith(f"{path}/") for new in added)
    }


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_overlays_and_changes_are_gits_own(store, rounds):
    tree = store.git("mktree", stdin=b"")
    for edits in rounds:
        entries = {path: file and store.add(*file) for path, file in edits.items()}
        edited = store.overlay(tree, entries)
        assert store.entries(edited) == overlaid(store.entries(tree), entries)
        changes = store.changes(tree, edited)
        named = store.git.fields("diff-tree", "-r", "-z", "--name-only", tree, edited)
        assert [change.path for change in changes] == named
        assert all(store.entry(edited, change.path) == change.new for change in changes)
        assert store.overlay(edited, {change.path: change.old for change in changes}) == tree
        tree = edited


def test_an_overlay_puts_nothing_into_a_git_folder(store):
    empty, entry = store.git("mktree", stdin=b""), store.add_text("x")
    edited = store.overlay(empty, dict.fromkeys([".git/config", "a/.git/config", "b"], entry))
    assert store.entries(edited) == {"b": entry}


def test_threads_draft_at_once(repo):
    store, head = store_of(repo), repo.git("rev-parse", "HEAD")

    def changed_by(name):
        draft = store.draft(store.overlay(head, {name: store.add_text(name)}), head)
        return [(change.path, store.text(change.new)) for change in store.changes(head, draft)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(changed_by, "abcdefgh")) == [[(name, name)] for name in "abcdefgh"]


def test_an_overlay_needs_none_of_the_blobs_that_a_partial_clone_lacks(repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.base / "partial"
    repo.git("clone", "-qn", "--filter=blob:none", repo.root.as_uri(), str(clone))
    repo.git("remote", "set-url", "origin", str(repo.base / "gone"), cwd=clone)
    store, head = store_of(repo, clone), repo.git("rev-parse", "HEAD")
    edited = store.overlay(head, {"new": store.add_text("x")})
    assert [change.path for change in store.changes(head, edited)] == ["new"]


def test_a_patch_that_conflicts_writes_nothing_into_the_users_checkout(repo):
    store = store_of(repo)
    head = repo.git("rev-parse", "HEAD")
    ours, theirs = (store.overlay(head, {"new": store.add_text(text)}) for text in "ab")
    assert store.apply(theirs, store.patch(head, ours)) is None
    assert store.apply(head, store.patch(head, ours)) == ours
    assert repo.git("status", "--porcelain") == ""


def test_the_pipe_follows_refs_reads_any_name_and_outlives_its_process(repo):
    git = Git(repo.root)
    first = git.commit_of("main")
    repo.commit({"two\nlines": "odd", "x missing": "plain"})
    assert first != git.commit_of("main") == repo.git("rev-parse", "main")
    repo.git("gc", "-q")
    repo.commit({"later": "packed"})
    repo.git("gc", "-q")
    assert git.read("main", "later") == "packed"
    for child in psutil.Process().children():
        if child.name() == "git" and child.cwd() == str(repo.root):
            child.kill()
    names = ("two\nlines", "x missing", "absent", "tests")
    assert [git.read("main", name) for name in names] == ["odd", "plain", None, None]
    assert git.commit_of("main@{upstream}") is None
    assert git.commit_of(first) == first
