"""What macOS does differently, as far as it can be imitated on any machine."""

import subprocess
from pathlib import Path

import psutil
import pytest
import yaml

from orchestrator.gate.trees.letter_case import respelled
from orchestrator.gate.trees.stand_in_logins import without_git_access
from orchestrator.system.orphans import end_strays, running_now
from support.trees import run_in, tree_at_head

pytestmark = pytest.mark.quick


def test_an_orphan_is_ended_where_psutil_cannot_read_environments(tmp_path, monkeypatch):
    def environ(self):
        raise SystemError("returned a result with an exception set")

    monkeypatch.setattr(psutil.Process, "environ", environ)
    (tree := tmp_path / "tree").mkdir()
    earlier = running_now()
    orphan, other = (
        subprocess.Popen(["sleep", "60"], cwd=cwd, start_new_session=True)
        for cwd in (tree, tmp_path)
    )
    try:
        end_strays("COMPOUND_OWNER_TEST", "", [tree], earlier)
        assert (orphan.wait(10), other.poll()) == (-9, None)
    finally:
        for child in (orphan, other):
            child.kill()
            child.wait()


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("mv calc.py Calc.py", {"Calc.py", "tests/test_calc.py"}),
        (
            "mv tests Tests; mv Tests/test_calc.py Tests/Test_calc.py",
            {"Tests/Test_calc.py", "calc.py"},
        ),
    ],
)
def test_a_rename_of_letter_case_is_taken_and_a_reset_undoes_it(repo, line, files):
    repo.git("config", "core.ignorecase", "true")
    tree = tree_at_head(repo)
    run_in(tree, line)
    work, _ = tree.snapshot()
    assert {path for path in tree.store.entries(work) if "calc" in path.lower()} == files
    tree.reset(tree.commit)
    on_disk = {path.relative_to(tree.path).as_posix() for path in tree.path.rglob("*alc.py")}
    assert on_disk == {"calc.py", "tests/test_calc.py"}


def test_what_the_disk_cannot_tell_apart_is_no_rename(tmp_path):
    for name in ("Docs/a", "Docs/b", "cafe\u0301"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert respelled(tmp_path, ["Docs/a", "docs/b", "caf\u00e9", "gone"]) == {}


def test_gh_finds_a_stand_in_token_for_each_host_before_it_would_ask_the_keychain(tmp_path):
    variables = without_git_access(tmp_path, {"remote.origin.url": "git@git.example.com:a/b.git"})
    hosts = yaml.safe_load(Path(variables["GH_CONFIG_DIR"], "hosts.yml").read_text())
    assert [host for host in hosts if hosts[host]["oauth_token"]] == [
        "git.example.com",
        "github.com",
    ]
