"""npm installs once, and the other trees get what it made."""

import json

import pytest

from support.crash import Crash
from support.tools import needs_sandbox

GATE = ["npm in 0"]
BREAK_ONE = "echo 'process.exit(1)' >> node_modules/one/index.js"


def test_one_install_serves_every_job(node):
    node.repo.configure(jobs=3)
    assert node.night("one", "one", "one") == GATE
    assert node.left_on_disk() == []
    assert not any("node_modules" in name for name in node.repo.files())


def test_what_agents_do_to_their_copies_goes_no_further(node):
    node.repo.configure(jobs=2)
    assert node.night(f"one; {BREAK_ONE}", f"one; {BREAK_ONE}") == GATE


def test_what_a_check_does_to_the_gates_install_reaches_no_agent(node):
    node.repo.configure(qualityChecks=[BREAK_ONE])
    assert node.night("one") == GATE


def test_an_install_for_a_candidate_serves_the_next_task(node):
    changed = node.manifest(description="changed")
    assert node.night(f"echo '{changed}' > package.json", "one") == GATE * 2


def test_workspaces_keep_their_nested_modules_and_link_into_their_own_tree(node):
    inner = {"name": "lib", "version": "1.0.0", "dependencies": {"one": "file:one.tgz"}}
    node.commit(
        {
            "package.json": node.manifest(workspaces=["lib"]),
            "lib/package.json": json.dumps(inner),
            "lib/one.tgz": node.tarball("one", "exports.nested = true", version="2.0.0"),
            "lib/index.js": "require('assert')(require('one').nested); console.log(__dirname)",
        }
    )
    check = """test "$(node -e "require('lib')")" = "$PWD/lib" && one"""
    node.repo.configure(qualityChecks=[check])
    assert node.night(check) == GATE


def test_a_path_that_an_install_wrote_down_becomes_the_trees_own(node):
    script = 'pwd > where && ln -s "$PWD/where" link'
    node.commit({"vendor/one.tgz": node.tarball("one", scripts={"postinstall": script})})
    check = '(cd node_modules/one && test "$(cat where; readlink link)" = "$PWD\n$PWD/where")'
    node.repo.configure(qualityChecks=[check])
    assert node.night(check) == GATE


@pytest.mark.parametrize("script", ['printf "%s\\0" "$PWD" > addon', 'ln -s "$OUT" outside'])
def test_an_install_that_is_tied_to_its_place_runs_in_each_tree(node, script):
    node.commit({"vendor/one.tgz": node.tarball("one", scripts={"postinstall": script})})
    assert node.night() == ["npm in 0", "npm in 1"]


def test_the_rest_of_setup_runs_in_each_tree(node):
    note = 'one && echo "rest in $COMPOUND_JOB" >> "$OUT/installs"'
    node.repo.configure(setupCommands=[f"npm install && {note}", note])
    rest = ["rest in 0", "rest in 0", "rest in 1", "rest in 1"]
    assert node.night() == GATE + rest


def test_what_an_install_builds_is_built_again_for_a_candidate(node):
    manifest = node.manifest(scripts={"prepare": "mkdir -p build && cp value build"})
    node.commit({"package.json": manifest, "value": "good\n"})
    node.repo.configure(qualityChecks=["grep -q good build/value"])
    node.night("grep good build/value; echo bad > value", expect=1)
    assert "grep -q good" in node.result.stderr


@pytest.mark.parametrize("damage", ["rm", "sed -i.local s/node/edon/"])
def test_a_copy_that_changed_is_not_used(node, damage):
    """The second command runs in the gate's tree after its copy is taken."""
    spoil = f'[ "$COMPOUND_JOB" != 0 ] || {damage} ../../copy-*/*/node_modules/one/index.js'
    node.repo.configure(setupCommands=["npm install", spoil], sandbox=False)
    assert node.night("one") == ["npm in 0", "npm in 1"]


def test_a_kill_while_copying_leaves_nothing_that_is_used_or_stays(node):
    # The parent of `cp` is compound.
    cut_short = 'mkdir -p "${@: -1}/one"; kill -9 $PPID'
    node.repo.program("cp", cut_short)
    node.night(expect=Crash("kill after").status)
    (node.repo.bin / "cp").unlink()
    assert node.night("one") == GATE
    assert node.left_on_disk() == []


def test_without_a_cp_that_works_each_tree_installs(node):
    node.repo.program("cp", "exit 1")
    assert node.night("one") == ["npm in 0", "npm in 1"]


@needs_sandbox
def test_a_download_is_there_for_every_tree_and_the_copy_is_out_of_reach(node):
    script = "mkdir -p ~/.cache/a-browser && echo 1 > ~/.cache/a-browser/program"
    node.commit({"vendor/one.tgz": node.tarball("one", scripts={"postinstall": script})})
    check = "one && test -s ~/.cache/a-browser/program"
    spoil = "echo x | tee -a ../../copy-*/*/node_modules/one/index.js"
    tried = f'({spoil}) 2> "$OUT/refusal"'
    agent = f"! {tried} && {check} && echo > $COMPOUND_TASK_ID.txt"
    node.repo.configure(qualityChecks=[check], agentCommand=agent)
    node.night()
    assert "copy-*" not in (refusal := (node.repo.base / "refusal").read_text())
    assert "denied" in refusal or "not permitted" in refusal
