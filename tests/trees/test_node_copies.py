"""npm installs once, and the other trees and the next runs get what it made."""

import json
import re
import time

import pytest

from orchestrator.gate.trees.install_cache import MOST_DAYS, MOST_FOR_A_PROJECT
from support.clock import At
from support.crash import Crash
from support.repo import adds, finish, task
from support.tools import needs_sandbox

GATE = ["npm in 0"]
BREAK_ONE = "echo 'process.exit(1)' >> node_modules/one/index.js"


def test_one_install_serves_every_job_and_the_next_run(node):
    node.repo.configure(jobs=3)
    assert node.night("one", "one", "one") == GATE
    node.commit({"calc.py": "# Other source.\n"})
    assert node.night("one") == []
    assert not any("node_modules" in name for name in node.repo.files())


def test_what_agents_and_checks_do_to_their_copies_goes_no_further(node):
    node.repo.configure(jobs=2, qualityChecks=["one && sh check.sh"])
    node.commit({"check.sh": ""})
    node.night(f"one; {BREAK_ONE}", f"one; {BREAK_ONE}")
    node.night(f"""echo "{BREAK_ONE}; false" > other.sh; echo 'sh other.sh' > check.sh""", expect=1)
    assert node.night("one") == []


def test_an_install_for_a_candidate_serves_its_run_and_no_later_one(node):
    changed = node.manifest(description="changed")
    assert node.night(f"echo '{changed}' > package.json", "one") == GATE * 2
    node.commit({"package.json": changed})
    assert node.night() == GATE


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
    assert [node.night(check), node.night(check)] == [GATE, []]


def test_a_path_that_an_install_wrote_down_becomes_the_trees_own(node):
    script = 'pwd > where && ln -s "$PWD/where" link'
    node.commit({"vendor/one.tgz": node.tarball("one", scripts={"postinstall": script})})
    check = '(cd node_modules/one && test "$(cat where; readlink link)" = "$PWD\n$PWD/where")'
    node.repo.configure(qualityChecks=[check])
    assert [node.night(check), node.night(check)] == [GATE, []]


@pytest.mark.parametrize("script", ['printf "%s\\0" "$PWD" > addon', 'ln -s "$OUT" outside'])
def test_an_install_that_is_tied_to_its_place_runs_in_each_tree(node, script):
    node.commit({"vendor/one.tgz": node.tarball("one", scripts={"postinstall": script})})
    assert node.night() == ["npm in 0", "npm in 1"]
    assert node.kept() == []


def test_the_rest_of_setup_runs_in_each_tree(node):
    note = 'one && echo "rest in $COMPOUND_JOB" >> "$OUT/installs"'
    node.repo.configure(setupCommands=[f"npm install && {note}", note])
    rest = ["rest in 0", "rest in 0", "rest in 1", "rest in 1"]
    assert [node.night(), node.night()] == [GATE + rest, rest]


def test_an_install_that_runs_the_projects_code_serves_only_the_same_source(node):
    manifest = node.manifest(scripts={"postinstall": "sh after.sh"})
    node.commit({"package.json": manifest, "after.sh": "touch node_modules/old"})
    assert [node.night(), node.night()] == [GATE, []]
    node.commit({"after.sh": "true"})
    node.repo.configure(qualityChecks=["test ! -e node_modules/old"])
    assert node.night() == GATE


def test_what_an_install_builds_is_built_again_for_a_candidate(node):
    manifest = node.manifest(scripts={"prepare": "mkdir -p build && cp value build"})
    node.commit({"package.json": manifest, "value": "good\n"})
    node.repo.configure(qualityChecks=["grep -q good build/value"])
    node.night()
    node.night("grep good build/value; echo bad > value", expect=1)
    assert "grep -q good" in node.result.stderr


@pytest.mark.parametrize("what", ["tool", "npmrc", "variable", "tarball", "copied", "age"])
def test_a_change_outside_the_manifests_installs_again(node, what):
    repo, how = node.repo, {}
    repo.configure(copyFiles=["*.local"])
    node.night()
    match what:
        case "tool":
            (repo.base / "version").write_text("next")
        case "npmrc":
            (repo.home / ".npmrc").write_text("omit=optional\n")
        case "variable":
            how = {"NODE_ENV": "production"}
        case "tarball":
            node.commit({"vendor/one.tgz": node.tarball("one", "// Mended.")})
        case "copied":
            repo.write({"settings.local": "1"})
        case "age":
            how = {"prepare": At(time.time() + (MOST_DAYS + 1) * 86400)}
    assert node.night(**how) == GATE


@pytest.mark.parametrize("damage", ["edit", "deletion", "record"])
def test_a_kept_copy_that_changed_is_replaced(node, damage):
    node.night()
    [kept] = node.kept()
    [file] = kept.rglob("record.json" if damage == "record" else "index.js")
    if damage == "deletion":
        file.unlink()
    else:
        file.write_text(file.read_text().replace("node", "edon"))
    assert [node.night("one"), node.night()] == [GATE, []]


def test_a_kill_while_copying_leaves_nothing_that_is_used_or_stays(node):
    # The parent of `cp` is compound.
    cut_short = 'mkdir -p "${@: -1}/one"; kill -9 $PPID'
    node.repo.program("cp", cut_short)
    node.night(expect=Crash("kill after").status)
    (node.repo.bin / "cp").unlink()
    assert node.night("one") == GATE
    assert list(node.repo.home.glob(".local/share/compound/trees/*/*/")) == node.kept()


def test_without_a_cp_that_works_each_tree_installs(node):
    node.repo.program("cp", "exit 1")
    assert node.night("one") == ["npm in 0", "npm in 1"]


def test_a_project_keeps_only_its_latest_installs(node):
    for number in range(MOST_FOR_A_PROJECT + 1):
        node.commit({"package.json": node.manifest(description=str(number))})
        assert node.night() == GATE
    assert node.night() == []
    assert len(list(node.repo.home.glob(".local/share/compound/trees/*/*/"))) == MOST_FOR_A_PROJECT


@needs_sandbox
def test_a_download_is_there_for_every_tree_and_the_kept_copy_is_out_of_reach(node):
    script = "mkdir -p ~/.cache/a-browser && echo 1 > ~/.cache/a-browser/program"
    node.commit({"vendor/one.tgz": node.tarball("one", scripts={"postinstall": script})})
    check = "one && test -s ~/.cache/a-browser/program"
    spoil = "echo x >> ~/.local/share/compound/trees/installs/*/record.json"
    agent = f"! ({spoil}) && {check} && echo > $COMPOUND_TASK_ID.txt"
    node.repo.configure(qualityChecks=[check], agentCommand=agent)
    node.night()
    [record] = node.kept()[0].glob("record.json")
    before = record.read_text()
    node.night()
    assert record.read_text() == before


def test_a_run_without_setup_loads_none_of_this(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    launcher = ("-X", "importtime", "-m", "orchestrator")
    loaded = finish(repo.start("loop", launcher=launcher)).stderr
    assert "orchestrator.gate.trees.setup" in loaded
    assert not re.search(r"orchestrator\.(trees|stacks)\.(reuse|copies|install)", loaded)
