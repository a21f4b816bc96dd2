"""Whatever a command leaves in a tree, the next one starts from exactly the commit."""

import os

import pytest

from orchestrator.gate.trees.tree import Tree
from support.repo import task
from support.trees import run_in, store_of, tree_at_head

pytestmark = pytest.mark.quick

CHANGES = [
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
    "mkdir -p cache/deep; touch cache/deep/file; chmod -R a-w cache",
    "echo more >> tests/test_calc.py; chmod a-w tests; [ ! -w tests ] || chmod u+w tests",
    'cd ..; rm -rf "$OLDPWD"',
]


def everything_in(folder):
    def describe(path):
        facts = path.lstat()
        return facts.st_mode, path.is_file() and (facts.st_nlink, path.read_bytes())

    paths = [path for path in folder.rglob("*") if path != folder / ".git/index"]
    return {path.relative_to(folder): describe(path) for path in paths}


@pytest.mark.parametrize("line", CHANGES)
@pytest.mark.parametrize("moves_on", [False, True])
def test_a_reset_undoes(repo, line, moves_on):
    if line.startswith("chmod 0") and os.geteuid() == 0:
        line = "rm -r .git/info"  # Permissions do not hold root back.
    first = repo.git("rev-parse", "HEAD")
    repo.commit({"later/file.txt": "text"})
    wanted = repo.git("rev-parse", "HEAD") if moves_on else first
    tree = Tree(store_of(repo), repo.base / "gate")
    tree.reset(wanted)
    expected = everything_in(tree.path)

    tree.reset(first)
    who = {"EMAIL": "agent@example.com", "GIT_AUTHOR_NAME": "A", "GIT_COMMITTER_NAME": "A"}
    run_in(tree, line, repo.env | who)
    tree.snapshot(tracked_only=True)  # The reset goes by what this saw, as it does in the gate.
    tree.reset(wanted)
    assert everything_in(tree.path) == expected
    assert not (tree.path / ".git").is_symlink()


@pytest.fixture
def with_submodule(repo):
    library = repo.base / "library"
    repo.git("clone", "-q", str(repo.root), str(library))
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "deps/lib")
    repo.commit()
    return repo


@pytest.mark.parametrize(
    "line",
    [
        "sed -i s/+/-/ deps/lib/calc.py",
        "rm deps/lib/calc.py",
        "touch deps/lib/new deps/lib/tests/conftest.py",
        "rm -r deps/lib/tests; ln -s ../../tests deps/lib/tests",
        "rm -r deps/lib; ln -s ../tests deps/lib",
        "rm -r deps",
    ],
)
def test_a_reset_undoes_what_was_done_in_a_submodule(with_submodule, line):
    tree = tree_at_head(with_submodule)
    expected = everything_in(tree.path)
    run_in(tree, line)
    assert everything_in(tree.path) != expected
    tree.reset(tree.commit)
    assert everything_in(tree.path) == expected


def test_a_submodule_goes_and_comes_with_the_commits(with_submodule):
    tree = tree_at_head(with_submodule)
    later, expected = tree.commit, everything_in(tree.path)
    assert (tree.path / "deps/lib/calc.py").is_file()
    tree.reset(with_submodule.git("rev-parse", "HEAD^"))
    assert not (tree.path / "deps").exists()
    tree.reset(later)
    assert everything_in(tree.path) == expected


def test_what_setup_makes_in_a_submodule_stays_and_what_a_check_makes_does_not(with_submodule):
    repo = with_submodule
    check = "test -f deps/lib/out/made && mkdir deps/lib/once && rm deps/lib/calc.py"
    repo.configure(setupCommands=["mkdir deps/lib/out; touch deps/lib/out/made"])
    repo.configure(qualityChecks=[check])
    repo.plan(task("T-1"))
    repo.script("T-1", "test -f deps/lib/out/made; touch work")
    repo.compound("loop")
    assert repo.states() == {"T-1": "checked"}


@pytest.mark.parametrize("rule", ["attribute", "autocrlf"])
def test_line_ends_that_a_check_changed_are_as_in_a_checkout_again(repo, rule):
    if rule == "autocrlf":
        repo.git("config", "core.autocrlf", "true")
    else:
        repo.commit({".gitattributes": "*.py text eol=crlf\n"})
    tree = tree_at_head(repo)
    run_in(tree, "sed -i 's/\\r//' calc.py")
    assert tree.snapshot(tracked_only=True)[0] == tree.store.tree_of(tree.commit)
    tree.reset(tree.commit)
    assert b"\r\n" in (tree.path / "calc.py").read_bytes()


@pytest.mark.parametrize("copied", ["settings", "settings/*"])
@pytest.mark.parametrize("deletion", ["rm settings/app", "rm -r settings"])
def test_copy_files_does_not_bring_back_what_a_task_deleted(repo, copied, deletion):
    repo.configure(copyFiles=[copied], qualityChecks=["cat settings/app settings/key.local"])
    repo.commit({"settings/app": "committed", "settings/key.local": "ignored"})
    repo.write({"settings/app": "the user's unsaved thoughts"})
    repo.plan(task("T-1"))
    repo.script("T-1.1", f"{deletion}; touch work")
    repo.script("T-1.2", "git checkout -q settings/app")
    repo.compound("loop")
    assert "settings/app: No such file" in repo.prompt("T-1", 2)
    assert repo.show("settings/app") == "committed"


def test_a_file_that_a_task_stops_tracking_is_copied_only_where_the_commit_lacks_it(repo):
    repo.configure(copyFiles=["mine"])
    repo.commit({"mine": "committed"})
    repo.write({"mine": "the user's"})
    repo.plan(task("T-1", verify=["grep -q user mine"]))
    repo.script("T-1", "rm mine; echo mine >> .gitignore")
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}
