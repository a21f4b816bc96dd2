"""What is done to git's objects in memory agrees with git."""

import os
import subprocess

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.gate.trees.store import Objects, TreeEntry
from orchestrator.system.git import Git

NAMES = st.sampled_from(["a", "a.b", "a0", "b c", "é", "new\nline"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
FILES = st.tuples(st.sampled_from(["100644", "100755", "120000"]), st.sampled_from([b"1", b"2"]))
EDITS = st.dictionaries(PATHS, st.none() | FILES, max_size=6).filter(
    lambda edits: (
        not any(a.startswith(f"{b}/") and edits[a] and edits[b] for a in edits for b in edits)
    )
)


def new_repository(folder, hash_name="sha1"):
    subprocess.run(["git", "init", "-q", f"--object-format={hash_name}", folder], check=True)
    git = Git(folder)
    return git, Objects(git, folder / ".git/objects", hash_name)


@pytest.fixture(scope="module", params=["sha1", "sha256"])
def repository(request, tmp_path_factory):
    return new_repository(tmp_path_factory.mktemp("objects"), request.param)


@settings(max_examples=40)
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_overlays_and_changes_are_gits_own(repository, rounds):
    git, objects = repository
    tree = objects.write("tree", b"")
    for edits in rounds:
        entries = {p: f and TreeEntry(f[0], objects.write("blob", f[1])) for p, f in edits.items()}
        lines = [
            f"{entry.mode} {entry.object_id}\t{path}\0"
            if entry
            else f"0 {'0' * len(tree)}\t{path}\0"
            for path, entry in sorted(entries.items(), key=lambda item: item[1] is not None)
        ]
        git("read-tree", tree)
        git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))
        edited = objects.overlay(tree, entries)
        assert edited == git("write-tree")
        changes = objects.changes(tree, edited)
        named = git.fields("diff-tree", "-r", "-z", "--name-only", tree, edited)
        assert [change.path for change in changes] == named
        assert all(objects.entry(edited, change.path) == change.new for change in changes)
        assert objects.overlay(edited, {change.path: change.old for change in changes}) == tree
        tree = edited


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
