"""The user, or their editor, may run `git gc --prune=now` at any moment."""

import os
import shutil
import signal

import pytest

from orchestrator.run.loop.branch import Branch
from orchestrator.system.project import open_project
from support.crash import Crash
from support.github import GitHub
from support.repo import CALC, adds, task


def prune(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def prune_at_every_turn(repo):
    """Around each git command of compound's that moves a ref, or takes objects in or out."""
    real = shutil.which("git")
    (repo.bin / "git").unlink()
    repo.program(
        "git",
        f"""
        case " $* " in *" update-ref "* | *"-objects "* | *" index-pack "* | *" push "*) ;;
            *) exec {real} "$@" ;; esac
        prune() {{ env -i {real} -C "{repo.root}" gc -q --prune=now </dev/null >/dev/null 2>&1; }}
        prune; {real} "$@"; status=$?; prune; exit $status
        """,
    )


def assert_nothing_is_left_held(repo):
    assert repo.git("for-each-ref", "refs/compound-held") == ""
    assert list(repo.root.glob(".git/objects/pack/*.keep")) == []
    repo.git("fsck", "--connectivity-only")


def script_a_take_back(repo):
    repo.configure(qualityChecks=["true"])
    repo.plan(task("T-1", verify=["test -f ONE"]), task("T-2", verify=["test -f TWO"]))
    repo.script("T-1", "touch ONE")
    repo.script("T-2", "touch TWO; [ $COMPOUND_PHASE = repair ] && touch ONE || rm ONE")


def test_landing_and_taking_back_survive_it(repo):
    script_a_take_back(repo)
    prune_at_every_turn(repo)
    repo.compound("loop")
    assert len(repo.subjects()) == 4 and len(repo.calls()) == 3
    assert_nothing_is_left_held(repo)


def test_a_pack_that_is_pruned_while_it_is_written_is_written_again(repo):
    real = shutil.which("git")
    (repo.bin / "git").unlink()
    repo.program(
        "git",
        f"""
        if [[ " $* " = *" index-pack "* ]] && mkdir "{repo.base}/pruned" 2>/dev/null; then
            (until ls .git/objects/pack/tmp_* >/dev/null 2>&1; do sleep 0.02; done
             {real} prune --expire=now >&2; cat) | {real} "$@"
        else exec {real} "$@"; fi
        """,
    )
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert (repo.base / "pruned").exists() and len(repo.subjects()) == len(repo.calls()) == 1
    assert_nothing_is_left_held(repo)


def test_the_commit_of_a_prompt_survives_it(repo):
    repo.script("implement", adds("double") + "\necho '<promise>COMPLETE</promise>'")
    prune_at_every_turn(repo)
    branch = repo.compound("loop", "--prompt", "Add double", "--json").json["branch"]
    assert "def double" in repo.show("calc.py", branch)
    assert_nothing_is_left_held(repo)


@pytest.mark.parametrize("event", ["accepted", "taking_back"])
def test_the_very_commit_lands_after_a_kill_and_another_run_between(repo, event):
    script_a_take_back(repo)
    repo.compound("loop", prepare=Crash("kill after", 1, event), expect=-signal.SIGKILL)
    commit = repo.events(event)[-1]["commit"]
    repo.script("implement", "touch OTHER; echo '<promise>COMPLETE</promise>'")
    repo.compound("loop", "--prompt", "Something else")
    prune(repo)

    repo.compound("loop")

    repo.git("merge-base", "--is-ancestor", commit, repo.branch)
    assert len([call for call in repo.calls() if "T-" in call]) == 3
    assert_nothing_is_left_held(repo)


def test_a_commit_that_an_earlier_release_let_be_pruned_is_made_again(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", f"grep -q double calc.py && exit\n{adds('double')}")
    repo.compound("loop", prepare=Crash("kill after", 1, "accepted"), expect=-signal.SIGKILL)
    for ref in repo.git("for-each-ref", "--format=%(refname)", "refs/compound-held").split():
        repo.git("update-ref", "-d", ref)
    prune(repo)
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_the_branch_is_seen_to_move_when_its_refs_are_packed_again_within_the_second(repo):
    first = repo.git("rev-parse", "main")
    repo.commit({"NOTE": ""})
    repo.git("branch", "work", first)
    repo.git("pack-refs", "--all")
    branch = Branch(open_project(repo.root, print), "work")
    packed = repo.root / ".git/packed-refs"
    later = repo.git("rev-parse", "main")
    for old, new in [(first, later), (later, first)] * 2:
        assert branch.tip() == old
        # In place, which is how it looks to git when the file system uses the inode again.
        line = "{} refs/heads/work".format
        packed.write_text(packed.read_text().replace(line(old), line(new)))
        os.utime(packed, ns=(0, packed.stat().st_mtime_ns + (new == later)))


@pytest.fixture
def forge(repo, serve):
    repo.script_a_night()
    forge = GitHub(repo, serve)
    repo.compound("run")
    return forge


def test_a_reviews_merge_and_repair_survive_it(repo, forge):
    forge.push("main", {"calc.py": CALC + "\n\ndef half(x):\n    return x / 2\n"})
    forge.comment(forge.pulls[0], "Say more.")
    resolve = "sed -i -E '/^([<=>|]){7}/d' calc.py; echo '# More.' >> calc.py"
    repo.configure(agentCommand=f"cat > /dev/null; {resolve}")
    prune_at_every_turn(repo)

    repo.compound("review")

    merged = forge.show(repo.branch, "calc.py")
    assert "def half" in merged and "def double" in merged and merged.count("# More.") == 2
    assert_nothing_is_left_held(repo)


def test_a_repair_whose_push_failed_is_not_paid_for_again(repo, forge):
    name = f"C-{forge.comment(forge.pulls[0], 'Say more.')['id']}"
    repo.script(name, "echo '# More.' >> calc.py")
    refusal = forge.remote / "hooks/pre-receive"
    refusal.write_text("#!/bin/sh\nexit 1\n")
    refusal.chmod(0o755)
    repo.compound("review", expect=3)
    refusal.unlink()
    prune(repo)

    repo.compound("review")

    assert forge.show(repo.branch, "calc.py").endswith("# More.")
    assert repo.calls().count(f"implement {name}") == 1
    assert_nothing_is_left_held(repo)
