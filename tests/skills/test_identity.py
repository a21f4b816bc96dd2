"""A project keeps its identity in every kind of clone."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.system.identity import identify
from orchestrator.system.remotes import parse_address, repository_name
from support.tools import system_program


def git(folder, *args):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *who, *args], cwd=folder, text=True).strip()


def project_id(folder):
    return identify(folder).project


def clone(origin, name, url, *options):
    git(origin.parent, "clone", "-q", *options, origin.as_uri(), name)
    git(origin.parent / name, "remote", "set-url", "origin", url)
    return origin.parent / name


@pytest.fixture
def origin(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("COMPOUNDED_HOME", raising=False)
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
    assert project_id(inner) == project_id(origin)
    assert project_id(origin).startswith(git(origin, "rev-parse", "HEAD~2"))


def test_shallow_clones_agree_when_the_remote_is_out_of_reach(origin):
    for depth in "12":
        git(origin.parent, "clone", "-q", "--depth", depth, origin.as_uri(), depth)
    shutil.rmtree(origin)
    assert project_id(origin.parent / "1") == project_id(origin.parent / "2")


def test_folders_without_a_commit_differ(origin, tmp_path):
    for name in "ab":
        git(tmp_path, "init", "-q", name)
    assert project_id(tmp_path / "a") != project_id(tmp_path / "b")


SHOP, BLOG = "https://forge.invalid/acme/shop", "https://forge.invalid/acme/blog"


def test_every_spelling_of_an_address_is_one_project(origin, tmp_path, monkeypatch):
    (tmp_path / "ssh_config").write_text("Host work\n  HostName forge.invalid\n")
    (tmp_path / "bin").mkdir()
    ssh = tmp_path / "bin/ssh"  # The real one, with other settings than this machine's.
    ssh.write_text(f'#!/bin/sh\nexec {system_program("ssh")} -F "$HOME/ssh_config" "$@"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{ssh.parent}:{os.environ['PATH']}")
    git(origin, "config", "--global", "url.https://forge.invalid/.insteadOf", "short:")
    spellings = [
        SHOP, "https://me:pw@Forge.Invalid:8443/Acme/Shop.git/", "git@forge.invalid:acme/shop.git",
        "forge.invalid:/acme/shop", "ssh://git@ssh.forge.invalid:443/acme/shop.git",
        "git+ssh://forge.invalid/~/acme/shop", "git://www.forge.invalid/acme/shop",
        "short:acme/shop", "git@work:acme/shop.git",
    ]  # fmt: skip
    others = [BLOG, "https://forge.invalid/other/shop", "https://other.invalid/acme/shop"]
    found = [project_id(clone(origin, str(n), url)) for n, url in enumerate(spellings + others)]
    assert len(set(found[: len(spellings)])) == 1 and len(set(found)) == 1 + len(others)
    assert "me:pw" not in (tmp_path / ".claude/compounded/projects.json").read_text()


def test_every_spelling_of_a_local_path_is_one_project(origin, tmp_path):
    for name in ("a b.git", "other.git"):
        git(tmp_path, "clone", "-q", "--bare", str(origin), name)
    (tmp_path / "link").symlink_to(bare := tmp_path / "a b.git")
    spellings = [str(bare), bare.as_uri(), "../a b.git/", "../a b", "~/link", "../other.git"]
    found = [project_id(clone(origin, str(n), url)) for n, url in enumerate(spellings)]
    assert len(set(found[:-1])) == 1 and len({*found, project_id(origin)}) == 3


@given(st.text())
def test_any_text_is_an_address_or_a_path(text):
    if address := parse_address(text):
        assert "/" in repository_name(address.host, address.path)


@pytest.mark.parametrize("options", [[], ["--depth=1"]])
def test_what_a_checkout_stored_stays_with_it_whatever_happens_to_its_remote(origin, options):
    here = clone(origin, "here", origin.as_uri(), *options)
    label = identify(here).label
    for step in (
        ("remove", "origin"), ("add", "origin", "../gone"), ("rename", "origin", "forge"),
        ("add", "backup", "../backup"), ("set-url", "forge", "../renamed"),
    ):  # fmt: skip
        git(here, "remote", *step)
        assert identify(here).owns(label), step
    git(here, "worktree", "add", "-q", "../beside")
    assert identify(origin.parent / "beside") == identify(here)
    assert identify(here.rename(origin.parent / "moved")).owns(label)


def test_a_first_commit_and_a_lost_list_lose_nothing(origin, tmp_path):
    git(tmp_path, "init", "-q", "new")
    label = identify(tmp_path / "new").label
    git(tmp_path / "new", "commit", "-q", "--allow-empty", "-m", "one")
    assert identify(tmp_path / "new").owns(label)
    label = identify(origin).label
    (tmp_path / ".claude/compounded/projects.json").write_text("{")
    assert identify(origin).owns(label)


def test_a_renamed_repository_keeps_what_all_its_clones_stored(origin):
    clones = [clone(origin, name, SHOP) for name in ("one", "two", "deleted")]
    labels = [identify(each).label for each in clones]
    shutil.rmtree(clones.pop())
    for each in clones:
        git(each, "remote", "set-url", "origin", BLOG)
    assert all(map(identify(clone(origin, "fresh", BLOG)).owns, labels))


@pytest.mark.parametrize("made_by", ["cloning", "copying", "cloning in its place"])
def test_a_starter_that_is_pointed_elsewhere_has_nothing_of_its_sibling(origin, made_by):
    sibling = clone(origin, "sibling", SHOP)
    theirs = identify(sibling).label
    if made_by == "cloning":
        assert identify(here := clone(origin, "here", SHOP)).owns(theirs)
    elif made_by == "copying":
        here = shutil.copytree(sibling, origin.parent / "here")
    else:
        shutil.rmtree(sibling)
        here = clone(origin, "sibling", SHOP)
    git(here, "remote", "set-url", "origin", BLOG)
    assert not identify(here).owns(theirs)
    again = identify(clone(origin, "again", SHOP))
    assert again.owns(theirs) and not again.owns(identify(here).label)
