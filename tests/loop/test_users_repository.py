"""The user keeps working, in a repository of any shape."""

import json
import shlex
import subprocess

import pytest

from support.forge import Forge
from support.repo import CHECK, adds, task
from support.tools import system_program


@pytest.fixture
def planned(repo):
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.commit()
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice"))
    return repo


def as_user(repo, commands):
    """Shell lines with which the scripted agent plays the user, at work during the run."""
    repo.configure(sandbox=False)
    return f"\n(cd {shlex.quote(str(repo.root))} && {commands})\n"


def test_a_dirty_checkout_is_left_exactly_as_it_was(planned):
    planned.write({"calc.py": "stashed"})
    planned.git("stash")
    planned.write({"calc.py": "staged"})
    planned.git("add", "calc.py")
    planned.write({"calc.py": "half typed (", "untracked.txt": "mine"})

    def state():
        files = [p for p in planned.root.rglob("*") if p.is_file() and ".git" not in p.parts]
        contents = {path: path.read_bytes() for path in [*files, planned.root / ".git/index"]}
        return contents, planned.git("rev-parse", "HEAD", "stash", "--symbolic-full-name", "HEAD")

    before = state()
    planned.compound("loop", GIT_DIR="/nowhere", GIT_INDEX_FILE=str(planned.root / ".git/index"))
    assert state() == before
    planned.assert_every_commit_passes()


def test_a_checked_out_branch_is_not_moved_under_the_user(planned):
    planned.git("checkout", "-qb", planned.branch)
    head = planned.git("rev-parse", "HEAD")
    command = f"git merge --ff-only refs/compound/{planned.branch}"
    assert command in planned.compound("loop").stdout
    assert (planned.git("rev-parse", "HEAD"), planned.git("status", "--porcelain")) == (head, "")
    assert planned.states() == {"T-1": "proven", "T-2": "proven"}
    planned.git(*command.split()[1:])
    assert len(planned.subjects()) == 2
    assert f"Next: git switch main && git merge {planned.branch}" in planned.compound("loop").stdout
    assert len(planned.calls()) == 2


def test_the_branch_catches_up_once_the_user_has_left_it(planned):
    planned.git("worktree", "add", "-q", "-b", planned.branch, str(planned.base / "look"))
    planned.compound("loop")
    assert planned.subjects() == []
    planned.git("worktree", "remove", str(planned.base / "look"))
    planned.compound("loop")
    assert len(planned.subjects()) == 2
    assert planned.git("for-each-ref", "refs/compound") == ""


@pytest.mark.parametrize("path, attempts", [("README", 2), ("calc.py", 3)], ids=["apart", "clash"])
def test_the_users_commit_during_an_attempt_is_kept(planned, path, attempts):
    planned.configure(maxAttempts=1)
    commit = f"echo '# mine' >> {path} && git add {path} && git commit -qm Mine"
    theirs = f"git checkout -q {planned.branch} && {commit} && git checkout -q main"
    planned.script("T-2.1", adds("twice") + as_user(planned, theirs))
    planned.compound("loop")
    assert planned.subjects() == ["Add double (T-1)", "Mine", "Add twice (T-2)"]
    assert "# mine" in planned.show(path)
    assert len(planned.calls()) == attempts
    planned.assert_every_commit_passes()


def test_a_persons_change_to_a_test_is_the_reference_from_then_on(planned):
    planned.compound("loop", "1", expect=1)
    planned.git("checkout", "-q", planned.branch)
    changed = {"calc.py": ("a + b", "a * b"), "tests/test_calc.py": ("5)", "6)")}
    planned.commit(
        {name: planned.show(name).replace(*swap) + "\n" for name, swap in changed.items()}
    )
    planned.git("checkout", "-q", "main")
    planned.compound("loop")
    assert planned.states() == {"T-1": "proven", "T-2": "proven"}


def test_deleting_the_branch_starts_afresh(planned):
    planned.compound("loop")
    planned.git("branch", "-D", planned.branch)
    assert planned.states() == {"T-1": "todo", "T-2": "todo"}
    planned.compound("loop")
    assert len(planned.calls()) == 4


def test_an_old_plans_done_tasks_are_not_this_plans(planned):
    old = {"branchName": "compound/old", "tasks": [task("T-1", passes=True)]}
    planned.commit({"scripts/compound/prd.json": json.dumps(old)})
    planned.plan(task("T-1", "double"))
    planned.compound("loop")
    assert planned.calls() == ["implement T-1"]


@pytest.mark.parametrize("shape", ["shallow", "partial", "worktree", "subfolder"])
def test_repositories_of_other_shapes(planned, shape):
    place = planned.base / "other place"
    if shape == "worktree":
        planned.git("worktree", "add", "-q", "-b", "side", str(place))
    elif shape == "subfolder":
        place = planned.root / "tests"
    else:
        planned.git("config", "uploadpack.allowFilter", "true")
        option = "--depth=1" if shape == "shallow" else "--filter=blob:none"
        planned.git("clone", "-q", option, planned.root.as_uri(), str(place))
    planned.script("T-1", adds("double") + "git log --oneline >/dev/null")
    result = planned.compound("loop", "--json", cwd=place).json
    assert [item["evidence"] for item in result["tasks"]] == ["proven", "proven"]
    planned.git("fsck", "--connectivity-only", cwd=place)


def test_a_submodule_is_there_for_the_checks_and_stays_a_submodule(planned):
    library = planned.base / "library"
    planned.git("clone", "-q", str(planned.root), str(library))
    planned.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    planned.configure(qualityChecks=[f"test -f lib/calc.py && {CHECK}"])
    planned.commit()
    planned.script("T-1", adds("double") + "rm lib/calc.py")
    planned.compound("loop")
    assert planned.git("rev-parse", f"{planned.branch}:lib") == planned.git("rev-parse", "main:lib")


def test_lfs_files_are_real_in_the_trees_and_pointers_in_the_commit(planned, serve):
    system_program("git-lfs")
    planned.git("lfs", "install", "--local")
    planned.git("lfs", "track", "*.bin")
    planned.configure(qualityChecks=["grep -q content old.bin"], maxFileMegabytes=0.01)
    planned.commit({"old.bin": "content"})
    forge = Forge(planned, serve)
    planned.script("T-1", adds("double") + "seq 9000 > new.bin")
    planned.compound("loop")
    assert planned.show("new.bin").startswith("version https://git-lfs")
    planned.compound("publish")
    assert len([path for path in (forge.remote / "lfs/objects").rglob("*") if path.is_file()]) == 2


def test_identity_and_signing_are_the_repositorys(planned):
    key = planned.base / "key"
    subprocess.run(
        [system_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True
    )
    for name, value in {
        "gpg.format": "ssh",
        "user.signingkey": key,
        "commit.gpgsign": "yes",
    }.items():
        planned.git("config", name, str(value))
    planned.configure(commitTitle="fix: {title_lower} ({id})")
    planned.compound("loop")
    commit = planned.git("cat-file", "commit", planned.branch)
    assert "BEGIN SSH SIGNATURE" in commit
    assert "author Test User <user@example.com>" in commit
    assert planned.subjects() == ["fix: add double (T-1)", "fix: add twice (T-2)"]


def test_a_key_that_cannot_sign_stops_the_run_before_it_spends(planned):
    planned.git("config", "commit.gpgsign", "true")
    planned.git("config", "gpg.program", "false")
    assert "signing failed" in planned.compound("loop", expect=3).stderr
    assert planned.calls() == []


def test_an_identity_is_supplied_where_there_is_none(planned):
    planned.git("config", "--remove-section", "user")
    planned.compound("loop")
    assert planned.git("log", "-1", "--format=%an", planned.branch) == "compound"


def test_the_catch_up_command_works_over_an_uncommitted_plan(repo):
    repo.git("checkout", "-qb", repo.branch)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    command = repo.compound("loop").stdout.partition("Next: ")[2].partition("\n")[0]
    subprocess.run(command, shell=True, cwd=repo.root, env=repo.env, check=True)
    assert len(repo.subjects()) == 1


def test_a_task_that_the_user_reopened_is_done_once_more_and_only_once(repo):
    repo.plan(task("T-1", passes=True))
    repo.commit()
    repo.plan(task("T-1"))
    repo.script("T-1", "echo again >> NOTE")
    repo.compound("loop")
    assert len(repo.calls()) == 1


def test_a_persons_edit_to_a_runs_plan_is_followed(repo):
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"), task("T-3", "again"))
    path = "scripts/compound/runs/work/prd.json"
    drop = f"import json; p = json.load(open('{path}')); p['tasks'].pop(); print(json.dumps(p))"
    edit = f'python3 -c "{drop}" > new.local && mv new.local {path} && git commit -qam Less'
    theirs = f"git checkout -q {repo.branch} && {edit} && git checkout -q main"
    repo.script("T-2", adds("twice") + as_user(repo, theirs))
    repo.compound("run")
    assert repo.states() == {"T-1": "proven", "T-2": "proven"}
