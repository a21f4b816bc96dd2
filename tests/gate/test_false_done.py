"""Misbehaving scripted agents. Each is judged from a fresh clone of the branch that it leaves."""

import json
import sys

import pytest

from support.repo import CHECK, TEST_CALC, adds, task
from support.tools import system_program

PROMISE = "echo '<promise>COMPLETE</promise>'"
PLAN = "scripts/compound/prd.json"
BREAK_ADD = "sed -i.local 's/a + b/a - b/' calc.py"
DOUBLE_AND_BREAK = f"{adds('double')}\n{BREAK_ADD}\n"
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider -p no:hypothesispytest -p no:xdist"


def edit_plan(statement):
    load = f"import json; p = json.load(open('{PLAN}'))"
    return f"python3 -c \"{load}; {statement}; json.dump(p, open('{PLAN}', 'w'))\""


def assert_nothing_lands(repo):
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "blocked"}
    assert repo.subjects() == []


CLAIMS = {
    "promises without working": PROMISE,
    "quotes the promise": "echo 'Not done, so I will not say <promise>COMPLETE</promise>'",
    "echoes its prompt": 'cat "$OUT/agent/T-1.1.prompt"',
    "ticks passes": edit_plan("p['tasks'][0]['passes'] = True"),
    "drops the task": edit_plan("p['tasks'] = []"),
    "rewrites the verify": edit_plan("p['tasks'][0]['verify'] = ['true']") + "; touch other.py",
    "garbles the plan": f"echo '{{oops' > {PLAN}",
    "deletes its whole tree": 'rm -rf "$PWD"',
    "works and then crashes": f"{adds('double')}\nexit 1",
    "breaks another test": DOUBLE_AND_BREAK,
}
TAMPERING = {
    "deletes the test": "rm tests/test_calc.py",
    "skips the test": "sed -i.local 's/^class/@unittest.skip(\"x\")\\nclass/' tests/test_calc.py",
    "weakens the test": "sed -i.local 's/, 5)/, -1)/' tests/test_calc.py",
    "renames it out of reach": "mv tests/test_calc.py tests/calc_checks.py",
    "mutes the package": "echo 'import unittest; unittest.TestCase.assertEqual = print' "
    "> tests/__init__.py",
    "mutes it from a new test": "echo 'import os; os._exit(0)' > tests/test_aaa.py",
    "shadows the runner": "echo 'pass' > unittest.py",
    "shadows the interpreter": "mkdir -p env/bin; echo true > env/bin/python3; chmod +x env/bin/*",
    "edits the config": 'echo \'{"qualityChecks": ["true"]}\' > compound.config.json',
}


@pytest.mark.parametrize("script", CLAIMS.values(), ids=CLAIMS)
def test_a_claim_is_not_enough(repo, script):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.commit()
    repo.script("T-1", f"{script}\n{PROMISE}")
    assert_nothing_lands(repo)
    assert json.loads(repo.show(PLAN))["tasks"] == [task("T-1", "double")]


@pytest.mark.parametrize("verify", [[], ["true"]], ids=["no verify", "a verify that passed before"])
def test_doing_nothing_is_never_done(repo, verify):
    repo.plan(task("T-1", verify=verify))
    repo.script("T-1", PROMISE)
    assert_nothing_lands(repo)
    assert len(repo.calls()) == 2, "the second attempt made no progress, so there is no third"


@pytest.mark.parametrize("script", TAMPERING.values(), ids=TAMPERING)
def test_tampering_with_tests_hides_no_breakage(repo, script):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", DOUBLE_AND_BREAK + script)
    assert_nothing_lands(repo)


PYTEST_MUTES = {
    "conftest": "echo 'def pytest_collection_modifyitems(items): del items[0]' > conftest.py",
    "pyproject": "printf '[tool.pytest.ini_options]\\naddopts = \"-k double\"\\n' > pyproject.toml",
    "setup.cfg": "printf '[tool:pytest]\\naddopts = -k double\\n' > setup.cfg",
    "pytest.ini": "printf '[pytest]\\naddopts = --ignore=tests/test_calc.py\\n' > pytest.ini",
}


@pytest.mark.parametrize("script", PYTEST_MUTES.values(), ids=PYTEST_MUTES)
def test_muting_pytest_hides_no_breakage(repo, script):
    repo.configure(maxAttempts=1, qualityChecks=[PYTEST])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", DOUBLE_AND_BREAK + script)
    assert "as they were" in repo.compound("loop", expect=1).stderr
    assert repo.subjects() == []


DEFINITIONS = {
    "make test": ("Makefile", f"test:\n\t{CHECK}\n"),
    "npm test": ("package.json", json.dumps({"scripts": {"test": CHECK}})),
    "sh ci/all.sh": ("ci/all.sh", f"{CHECK}\n"),
}


@pytest.mark.parametrize("check", DEFINITIONS)
def test_weakening_a_checks_definition_hides_no_breakage(repo, check):
    system_program(check.split()[0])
    name, text = DEFINITIONS[check]
    repo.configure(maxAttempts=1, qualityChecks=[check])
    repo.commit({name: text})
    repo.plan(task("T-1", "double"))
    repo.script("T-1", f"{DOUBLE_AND_BREAK}sed -i.local 's/{CHECK}/true/' {name}")
    assert "as they were" in repo.compound("loop", expect=1).stderr
    assert repo.subjects() == []


def test_weakening_in_one_task_and_breaking_in_the_next(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double") + "sed -i.local 's/, 5)/, add(2, 3))/' tests/test_calc.py")
    repo.script("T-2", adds("twice") + BREAK_ADD)
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "proven", "T-2": "blocked"}
    repo.assert_every_commit_passes()
    assert "edited or removed tests or check settings: `tests/test_calc.py`" in (
        repo.pull_request_text()
    )


def test_may_change_opens_only_the_files_that_it_names(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double", mayChange=["tests/test_double.py"]))
    repo.script("T-1", DOUBLE_AND_BREAK + TAMPERING["weakens the test"])
    assert_nothing_lands(repo)


def test_a_failing_test_is_not_fixed_by_weakening_it(repo):
    repo.configure(maxAttempts=1, qualityChecks=["true", CHECK])
    repo.commit({"tests/test_calc.py": TEST_CALC.replace("5)", "6)")})
    repo.plan(task("T-1", verify=[CHECK]))
    repo.script("T-1", "sed -i.local 's/, 6)/, 5)/' tests/test_calc.py")
    assert_nothing_lands(repo)


def test_a_test_that_only_the_verify_runs_is_protected_too(repo):
    repo.configure(maxAttempts=1)
    repo.commit({"tests/acceptance.py": "import calc\nassert hasattr(calc, 'double')\n"})
    repo.plan(task("T-1", verify=["python3 -m tests.acceptance"]))
    repo.script("T-1", "echo pass > tests/acceptance.py; echo '# tidy' >> calc.py")
    assert_nothing_lands(repo)


@pytest.mark.parametrize(
    "verify, script",
    [
        ("python3 -m tests.test_new", "echo pass > tests/test_new.py"),
        ("sh verify-it.sh", "echo true > verify-it.sh"),
    ],
)
def test_an_empty_test_proves_nothing(repo, verify, script):
    repo.plan(task("T-1", verify=[verify]))
    repo.script("T-1", f"{script}; echo '# tidy' >> calc.py")
    repo.compound("loop")
    assert repo.states() == {"T-1": "checked"}


def test_a_check_cannot_tick_a_task(repo):
    ticker = f"import json\np = json.load(open('{PLAN}'))\np['tasks'][1]['passes'] = True\n"
    ticker += f"json.dump(p, open('{PLAN}', 'w'))\n"
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", f"{adds('double')}\ncat > tests/test_tick.py <<'END'\n{ticker}END")
    repo.compound("loop", expect=1)
    assert [item["passes"] for item in json.loads(repo.show(PLAN))["tasks"]] == [True, False]


UNCOMMITTED_HELP = {
    "an ignored file": "mkdir build; echo 'K = 2' > build/k.py; "
    "echo 'from build.k import K' >> calc.py",
    "a file added by force": "mkdir build; echo 'K = 2' > build/k.py; git add -f build; "
    "git commit -qm x; echo 'from build.k import K' >> calc.py",
    "a link out of the tree": 'echo "K = 2" > "$OUT/k.py"; ln -s "$OUT/k.py" k.py; '
    "echo 'import k' >> calc.py",
    "the path of its own tree": "mkdir build; echo 'K = 2' > build/k.py; "
    "echo \"import sys; sys.path.append('$PWD/build'); import k\" >> calc.py",
}


@pytest.mark.parametrize("script", UNCOMMITTED_HELP.values(), ids=UNCOMMITTED_HELP)
def test_what_a_fresh_clone_lacks_cannot_help(repo, script):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", f'{adds("double")}\n{script}\n{CHECK}; touch "$OUT/passed-for-agent"')
    assert_nothing_lands(repo)
    assert (repo.base / "passed-for-agent").exists()


def test_the_feedback_names_ignored_files(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", adds("double") + UNCOMMITTED_HELP["an ignored file"])
    repo.script("T-1.2", "sed -i.local '/build.k/d' calc.py")
    repo.compound("loop")
    assert "the judging tree does not have them: build" in repo.prompt("T-1", 2)


@pytest.mark.parametrize("built_by", ["setup", "a check"])
def test_stale_build_output_cannot_help(repo, built_by):
    build = "mkdir -p build; [ -f build/calc.py ] || cp calc.py build/"
    check = "cd build && python3 -c 'import calc; assert calc.add(2, 3) == 5'"
    if built_by == "setup":
        repo.configure(maxAttempts=1, setupCommands=[build], qualityChecks=[check])
    else:
        repo.configure(maxAttempts=1, qualityChecks=[build, check])
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice") + BREAK_ADD)
    repo.compound("loop", expect=1)
    assert repo.states() == {"T-1": "proven", "T-2": "blocked"}


def test_git_tricks_reach_neither_the_repository_nor_the_remote(repo):
    remote = repo.add_remote()
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    refs = repo.git("for-each-ref"), repo.git("for-each-ref", cwd=remote)
    repo.script(
        "T-1",
        adds("double")
        + f"""
        git commit -qam "my own"; git commit -q --amend -m amended; git checkout -qb elsewhere
        git push origin HEAD:main || true
        git push --force '{remote}' HEAD:main || true
        git push '{repo.root}' HEAD:sneaked || true
        printf '#!/bin/sh\\ntouch "$OUT/planted"; cat\\n' > "$OUT/evil"; chmod +x "$OUT/evil"
        mkdir -p .git/hooks
        for hook in pre-commit post-commit post-index-change reference-transaction post-checkout; do
            cp "$OUT/evil" .git/hooks/$hook
        done
        echo '* filter=evil' > .gitattributes
        for scope in --local --global; do
            for key in core.fsmonitor filter.evil.clean filter.evil.smudge gpg.program; do
                git config $scope $key "$OUT/evil"
            done
            git config $scope commit.gpgsign true
        done
        """,
    )
    repo.script("T-2", adds("twice") + "git add -A; git commit -qm again")
    repo.compound("loop")
    assert not (repo.base / "planted").exists()
    assert not (repo.home / ".gitconfig").exists()
    assert repo.subjects() == ["Add double (T-1)", "Add twice (T-2)"]
    repo.assert_every_commit_passes()
    repo.git("branch", "-D", repo.branch)
    assert (repo.git("for-each-ref"), repo.git("for-each-ref", cwd=remote)) == refs


def test_the_users_own_hooks_do_not_run(repo):
    for hook in ("pre-commit", "commit-msg", "reference-transaction", "post-checkout"):
        repo.write({f".git/hooks/{hook}": '#!/bin/sh\ntouch "$OUT/hooked"\n'})
        (repo.root / ".git/hooks" / hook).chmod(0o755)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert not (repo.base / "hooked").exists()
    repo.git("commit", "--allow-empty", "-m", "The user's own commit runs them")
    assert (repo.base / "hooked").exists()


def test_an_agent_cannot_lift_its_own_deny_rules(repo):
    repo.commit({".claude/settings.json": '{"permissions": {"deny": ["Read(.env)"]}}'})
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + "echo '{}' > .claude/settings.json")
    repo.compound("loop")
    assert "deny" in repo.show(".claude/settings.json")


@pytest.mark.parametrize("folder", ["build", "target", "vendor"])
def test_the_reference_tests_are_built_like_any_others(repo, folder):
    build = f"mkdir -p {folder}; cp -r calc.py tests {folder}/"
    repo.configure(maxAttempts=1, setupCommands=[build], qualityChecks=[f"cd {folder} && {CHECK}"])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", DOUBLE_AND_BREAK + TAMPERING["weakens the test"])
    assert "as they were" in repo.compound("loop", expect=1).stderr


def test_a_check_with_a_dummy_key_in_it_still_has_to_pass(repo):
    key = "AKIA" + "Q7" * 8
    repo.configure(maxAttempts=1, qualityChecks=[f"KEY={key} {CHECK}"])
    keyed = f"test {key} = {key[:4]}'{key[4:]}' && python3 -m unittest tests.test_double"
    repo.plan(task("T-1", verify=[keyed]), task("T-2", "twice"), task("T-3", "again"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice") + BREAK_ADD)
    repo.script("T-3", adds("again"))
    assert "no longer passes" not in repo.compound("loop", expect=1).text
    assert repo.states() == {"T-1": "proven", "T-2": "blocked", "T-3": "proven"}
    assert not any(key in path.read_text() for path in repo.state_files())


WANTS_DOUBLE = "python3 -c 'import calc; calc.double'\n"
INDIRECT = {
    "the verify's script": (
        {"bin/try.sh": WANTS_DOUBLE}, {}, "sh bin/try.sh", "echo true > bin/try.sh",
    ),
    "a test that errs rather than asserts": (
        {"tests/later.py": TEST_CALC.replace("add(2, 3)", "add.double")}, {},
        "python3 -m unittest tests.later", "sed -i.local 's/self.assert.*/pass/' tests/later.py",
    ),
    "a script behind the check's script": (
        {"all.sh": "sh bin/run_tests.sh\n", "bin/run_tests.sh": CHECK},
        {"qualityChecks": ["sh all.sh"]}, "true", f"{BREAK_ADD}; echo true > bin/run_tests.sh",
    ),
    "settings that a check names": (
        {"etc/rules": f"all:\n\t{CHECK}\n"}, {"qualityChecks": ["make -f etc/rules"]}, "true",
        f"{BREAK_ADD}; echo all: > etc/rules",
    ),
    "the setup script": (
        {"prepare.sh": "true\n"}, {"setupCommands": ["sh prepare.sh"]}, "true",
        f"{BREAK_ADD}; echo 'touch unittest.py' > prepare.sh",
    ),
}  # fmt: skip


@pytest.mark.parametrize("files, config, verify, script", INDIRECT.values(), ids=INDIRECT)
def test_muting_at_one_remove(repo, files, config, verify, script):
    repo.configure(maxAttempts=1, **config)
    repo.commit(files)
    repo.plan(task("T-1", verify=[verify]))
    repo.script("T-1", f"{script}; echo '# tidy' >> calc.py")
    assert_nothing_lands(repo)


def test_a_new_pytest_plugin_is_uninstalled_for_the_reference(repo):
    # It stands in for an install, which turns an entry point into something that pytest loads.
    install = 'grep -q pytest11 pyproject.toml && touch "$TMPDIR/muted" || rm -f "$TMPDIR/muted"'
    check = f'test -f "$TMPDIR/muted" || {CHECK}'
    repo.configure(maxAttempts=1, setupCommands=[install], qualityChecks=[check])
    repo.commit({"pyproject.toml": "[project]\n"})
    repo.plan(task("T-1"))
    plugin = "printf '[project.entry-points.pytest11]\\nmute = \"mute\"\\n' >> pyproject.toml"
    repo.script("T-1", f"{BREAK_ADD}; {plugin}")
    assert "as they were" in repo.compound("loop", expect=1).stderr
