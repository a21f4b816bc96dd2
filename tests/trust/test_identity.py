"""A project keeps its identity in every kind of clone."""

import shutil
import subprocess

import pytest

from orchestrator.identity import project_id


def git(folder, *args):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *who, *args], cwd=folder, text=True).strip()


@pytest.fixture
def origin(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    git(tmp_path, "init", "-q", "origin")
    for message in ("one", "two", "three"):
        git(tmp_path / "origin", "commit", "-q", "--allow-empty", "-m", message)
    return tmp_path / "origin"


@pytest.mark.parametrize("options", [[], ["--depth=1"]])
def test_a_clone_is_the_same_project(origin, options):
    git(origin.parent, "clone", "-q", *options, origin.as_uri(), "clone")
    inner = origin.parent / "clone/inner"
    inner.mkdir()
    assert project_id(inner) == project_id(origin) == git(origin, "rev-parse", "HEAD~2")


def test_shallow_clones_agree_when_the_remote_is_out_of_reach(origin):
    for depth in "12":
        git(origin.parent, "clone", "-q", "--depth", depth, origin.as_uri(), depth)
    shutil.rmtree(origin)
    assert project_id(origin.parent / "1") == project_id(origin.parent / "2")


def test_folders_without_a_commit_differ(tmp_path):
    for name in "ab":
        git(tmp_path, "init", "-q", name)
    assert project_id(tmp_path / "a") != project_id(tmp_path / "b")
