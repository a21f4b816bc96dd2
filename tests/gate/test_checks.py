"""Checks that are missing, already failing or flaky, and a `verify` that is wrong."""

import socket

import pytest

from support.repo import CHECK, adds, task


@pytest.mark.parametrize(
    "config, message",
    [
        ({"qualityChecks": [CHECK, "no-such-linter ."]}, "`no-such-linter .` cannot run"),
        ({"qualityChecks": [CHECK, "python3 -m no_such_runner"]}, "No module named"),
        ({"qualityChecks": ["echo red; false"]}, "No check passes before any change"),
        ({"setupCommands": ["echo offline; false"]}, "offline"),
    ],
)
def test_a_run_that_could_judge_nothing_spends_nothing(repo, config, message):
    repo.configure(**config)
    repo.script_a_night()
    assert message in repo.compound("run", expect=3).stderr
    assert repo.calls() == []
    assert repo.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.parametrize(
    "config", [{"qualityChecks": ["false"], "allowNoPassingChecks": True}, {"qualityChecks": []}]
)
def test_without_a_working_check_a_change_is_unverified(repo, config):
    repo.configure(**config)
    repo.plan(task("T-1"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "unverified"}
    assert "**Draft.**\n- T-1 changed code that no check could verify" in repo.pull_request_text()


def test_a_check_that_already_fails_blames_no_task_and_is_named(repo):
    repo.configure(qualityChecks=["test -f LICENCE", CHECK])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert "`test -f LICENCE` **already failed**" in repo.pull_request_text()


def test_a_check_that_turned_green_must_stay_green(repo):
    repo.configure(maxAttempts=1, qualityChecks=["test -f LICENCE", CHECK])
    repo.plan(task("T-1"), task("T-2", "double"))
    repo.script("T-1", "echo MIT > LICENCE")
    repo.script("T-2", adds("double") + "rm LICENCE")
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "checked", "T-2": "blocked"}


def test_a_check_that_flips_is_reported_as_flaky(repo):
    flaky = '! rm "$OUT/fail-once" 2>/dev/null'
    repo.configure(qualityChecks=[flaky])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + 'touch "$OUT/fail-once"')
    repo.compound("loop")
    assert len(repo.calls()) == 1
    assert "is **flaky**" in repo.pull_request_text()


def test_the_second_try_does_not_see_what_the_first_left(repo):
    repo.configure(maxAttempts=1)
    cold = 'test -f warm.local || { touch warm.local; git grep -c double >> "$OUT/cold"; false; }'
    repo.plan(task("T-1", verify=[cold]))
    repo.script("T-1", adds("double"))
    repo.compound("loop", expect=1)
    assert (repo.base / "cold").read_text().count("calc.py") == 2


def test_the_next_attempt_keeps_the_work_and_gets_the_useful_output(repo):
    noisy = f"seq 50000; {CHECK}; status=$?; seq 50000; exit $status"
    repo.configure(qualityChecks=[noisy])
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", adds("double") + "sed -i.local 's/2 \\* x/3 * x/' calc.py")
    repo.script("T-1.2", "sed -i.local 's/3 \\* x/2 * x/' calc.py")
    repo.compound("loop")
    assert repo.calls() == ["implement T-1", "repair T-1"]
    prompt = repo.prompt("T-1", 2)
    assert noisy in prompt
    assert "AssertionError: 12 != 8" in prompt
    assert len(prompt) < 12_000


def test_a_check_that_looks_into_the_checkout_is_pointed_out(repo):
    repo.configure(qualityChecks=[f"test -f '{repo.root}/calc.py'"])
    repo.plan(task("T-1"))
    repo.script("T-1", "touch work")
    assert "names a path in your checkout" in repo.compound("loop").stderr


def test_a_wrong_verify_blocks_its_task_and_the_rest_go_on(repo):
    repo.plan(
        task("T-1", verify=["python3 -m no_such_module"]),
        task("T-2", dependsOn=["T-1"]),
        task("T-3", verify=["echo 'unclosed"]),
        task("T-4", "twice"),
    )
    repo.script("T-1.1", adds("double"))
    repo.script("T-4", adds("twice"))
    result = repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "blocked", "T-2": "blocked", "T-3": "blocked", "T-4": "proven"}
    assert repo.calls() == ["implement T-1", "repair T-1", "implement T-4"]
    assert "double" not in repo.show("calc.py"), "the tree was rolled back"
    assert "compound loop --retry T-1" in result.stdout
    assert "No module named no_such_module" in repo.pull_request_text()
    (patch,) = (path for path in repo.state_files("work.patch") if path.parent.name == "T-1")
    assert str(patch) in result.stdout
    repo.git("apply", "--check", str(patch))


def test_a_verify_starts_its_server_on_a_port_of_its_own(repo):
    fetch = "import os, urllib.request as u; u.urlopen(f\"http://127.0.0.1:{os.environ['COMPOUND_PORT']}/page.html\")"
    repo.commit({"fetch.py": fetch})
    serve = 'python3 -m http.server -b 127.0.0.1 "$COMPOUND_PORT" > log.local 2>&1 & '
    wait = (
        "until python3 fetch.py 2>&1 | grep -q 404 && exit 1; python3 fetch.py; do sleep .1; done"
    )
    repo.plan(task("T-1", verify=[serve + wait]))
    repo.script("T-1", "echo hello > page.html")
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_a_verify_never_tests_the_users_own_dev_server(repo):
    with socket.create_server(("127.0.0.1", 0)) as dev_server:
        port = dev_server.getsockname()[1]
        repo.plan(task("T-1", verify=[f"curl -f http://localhost:{port}/"]))
        assert "$COMPOUND_PORT" in repo.compound("loop", expect=1).stdout
    assert repo.calls() == []
