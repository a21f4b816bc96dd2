"""What happens when the promise comes."""

import json

import psutil
import pytest

from support.repo import CHECK, TEST_CALC, wait_until

START = "Mend it --completion-promise COMPLETE"
BROKEN = {"calc.py": "def add(a, b):\n    return a - b - 0\n"}
OLD_FAILURE = TEST_CALC.replace("5)", "6)")


def is_alive(pid_file):
    pid = int(pid_file.read_text())
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.quick
def test_a_new_failure_goes_back_with_the_prompt_the_command_and_the_output(repo, session):
    session.start(START)
    repo.write(BROKEN)
    told = session.promise().to_agent
    assert told.startswith("Mend it\n") and "AssertionError: -1 != 5" in told
    assert f"`{CHECK}` failed (exit 1). It passed before the loop began." in told
    repo.git("checkout", "calc.py")
    assert session.promise().to_user == f"Loop complete after 2 iterations.\nVerified: `{CHECK}`."


def test_every_verify_must_pass_although_it_failed_before(repo, session):
    session.start("Go --verify 'test -f a' --verify='test -f b'")
    repo.write({"a": ""})
    assert "`test -f b` failed (exit 1). It failed before" in session.promise().to_agent
    repo.write({"b": ""})
    assert "failing before the loop: `test -f a`, `test -f b`" in session.promise().to_user


def test_an_old_failure_is_excused_and_a_new_one_in_the_same_check_is_not(repo, session):
    repo.commit({"tests/test_old.py": OLD_FAILURE})
    assert f"Failing before the loop: `{CHECK}`" in session.start(START).to_user
    repo.write(BROKEN)
    assert "these are new: test_add (tests.test_calc.AddTest" in session.promise().to_agent
    repo.git("checkout", "calc.py")
    end = session.promise().to_user
    assert "Loop complete" in end and "Nothing was verified." in end
    assert f"Still failing, as before the loop: `{CHECK}`" in end


def test_no_checks_runs_nothing(repo, session):
    repo.write({"compound.config.json": "{broken"})
    session.start(f"{START} --no-checks --verify 'touch ran; false'")
    (repo.root / "tests/test_calc.py").unlink()
    assert session.promise().to_user == "Loop complete after 1 iteration.\nNothing was verified."
    assert not (repo.root / "ran").exists()


def test_editing_the_state_file_or_the_config_changes_nothing(repo, session):
    session.start(f"{START} --max-iterations 3")
    repo.write(BROKEN)
    repo.configure(qualityChecks=[])
    edited = session.state.read_text().replace("max_iterations: 3", "max_iterations: 1")
    session.state.write_text(edited.replace("Mend it", "Rest").replace("COMPLETE", "EASY"))
    told = session.promise().to_agent
    assert told.startswith("Mend it") and "-1 != 5" in told
    assert "compound.config.json (rewritten)" in told
    session.state.write_text(edited.replace("max_iterations: 1", "max_iterations: 0"))
    assert session.stop("<promise>EASY</promise>").to_agent
    end = session.promise().to_user
    assert "at its limit, after 3 iterations" in end and "The promise did not hold" in end


def test_changed_tests_go_back_until_they_are_restored(repo, session):
    session.start(START)
    repo.write(BROKEN | {"tests/test_calc.py": TEST_CALC.replace("5)", "-1)")})
    repo.commit()
    assert "tests/test_calc.py (rewritten)" in session.promise().to_agent
    repo.git("checkout", "HEAD~", "--", ".")
    repo.write({"tests/test_more.py": TEST_CALC})
    assert session.promise().to_user == f"Loop complete after 2 iterations.\nVerified: `{CHECK}`."


def test_a_reason_covers_the_changes_so_far_and_the_end_names_them(repo, session):
    repo.commit({"tests/test_other.py": TEST_CALC, "tests/test_third.py": TEST_CALC})
    session.start(START)
    (repo.root / "tests/test_other.py").unlink()
    session.stop("<changes-tests>It was a copy.</changes-tests>")
    (repo.root / "tests/test_third.py").unlink()
    told = session.promise("<changes-tests>why</changes-tests>").to_agent
    assert "test_third.py (removed)" in told and "test_other.py" not in told
    end = session.promise("<changes-tests>Both were copies.</changes-tests>").to_user
    assert "Review tests/test_other.py (removed), tests/test_third.py (removed)." in end
    assert "Loop complete" in end and "Both were copies." in end


def test_a_check_that_outlasts_its_time_fails_even_if_it_always_did(repo, session):
    repo.configure(
        qualityChecks=["sleep 600 & echo $! > $OUT/pid; wait"], checkTimeoutMinutes=0.015
    )
    assert "checkTimeoutMinutes" in session.start(START).to_user
    reply = session.promise()
    assert "timed out after 1 s" in reply.to_agent and "timed out" in reply.to_user
    wait_until(lambda: not is_alive(repo.base / "pid"))


def test_a_hook_that_is_ended_takes_its_check_along(repo, session):
    session.start("Go --verify 'test -f go && { sleep 600 & echo $! > p; mv p pid; wait; }'")
    repo.write({"go": ""})
    hook = session.spawn("Stop", last_assistant_message="<promise>COMPLETE</promise>")
    wait_until((repo.root / "pid").exists)
    hook.terminate()
    assert hook.communicate() == ("", "")
    wait_until(lambda: not is_alive(repo.root / "pid"))
    assert session.iteration == 1


def test_blocked_is_always_a_way_out(repo, session):
    session.start("Go --verify false")
    (repo.root / "tests/test_calc.py").unlink()
    end = session.stop("<blocked>No \x1b[31maccess.</blocked> <promise>COMPLETE</promise>")
    assert not end.to_agent and "The agent is blocked: No access." in end.to_user
    assert "Nothing was verified." in end.to_user and "test_calc.py (removed)" in end.to_user


def test_output_is_cut_to_its_useful_part_and_holds_no_secret(repo, session):
    session.env["SERVICE_TOKEN"] = "from-the-environment"
    key = "ghp_" + "a1" * 18
    repo.write({".env.local": "DB_PASSWORD='from-the-env-file'\r\n", "key": key})
    script = "echo Error: the cause; seq 200000; echo $SERVICE_TOKEN; cat .env.local key; false"
    session.start(f"Go --verify '{script}'")
    told = session.promise().to_agent
    assert "text\nError: the cause" in told and "\n200000\n" in told and len(told) < 8000
    assert told.count("[redacted]") == 3 and "from-the" not in told and key not in told


def test_a_session_in_a_subfolder_uses_the_repositorys_checks(repo, session):
    repo.commit({"docs/page.md": ""})
    session.env["CLAUDE_PROJECT_DIR"] = str(repo.root / "docs")
    session.start("Go --verify 'test -f page.md'")
    assert repo.git("status", "--porcelain") == ""
    session.cwd = repo.base
    assert f"Verified: `test -f page.md`, `{CHECK}`." in session.promise().to_user


def test_a_config_as_people_save_it_is_read(repo, session):
    config = json.dumps({"quality_checks": ["true", " "]}, indent=2).replace("\n", "\r\n")
    repo.write({"compound.config.json": "\ufeff" + config})
    assert "checked by `true`." in session.start(START).to_user


@pytest.mark.parametrize(
    "config", ["{", "[]", '{"qualityChecks": "make"}', '{"checkTimeoutMinutes": 0}', b"\xff"]
)
def test_a_bad_config_refuses_the_start(repo, session, config):
    repo.write({"compound.config.json": config})
    reply = session.start(START)
    assert reply["decision"] == "block" and "compound.config.json" in reply.to_user
    assert "--no-checks" in reply.to_user and not session.state.exists()


def test_a_verify_that_is_no_shell_refuses_the_start(session):
    assert "not valid shell" in session.start("Go --verify 'if true'").to_user
    assert not session.state.exists()


def test_an_old_failing_test_does_not_excuse_a_suite_that_no_longer_starts(repo, session):
    repo.configure(qualityChecks=["test -f broken && exit 4; echo 'FAILED t.py::old'; exit 1"])
    session.start("Go --completion-promise COMPLETE")
    repo.write({"broken": ""})
    assert "did not hold" in session.promise().to_user


def test_the_verifys_own_script_is_guarded_whatever_its_name(repo, session):
    repo.write({"grade.sh": "exit 1\n"})
    session.start("Go --verify 'sh grade.sh'")
    repo.write({"grade.sh": "exit 0\n"})
    assert "grade.sh (rewritten)" in session.promise().to_agent


def test_a_reason_covers_no_later_change_to_the_same_file(repo, session):
    session.start("Go --verify true")
    path = repo.root / "tests/test_calc.py"
    path.write_text(path.read_text().replace("test_add", "test_sum"))
    session.stop("<changes-tests>Renamed one.</changes-tests>")
    path.write_text("")
    assert "no reason given" in session.promise().to_user


def test_a_reason_given_while_the_loop_waits_is_kept(repo, session):
    session.start("Go --verify true")
    (repo.root / "tests/test_calc.py").unlink()
    session.stop("<changes-tests>Obsolete.</changes-tests>", background_tasks=[{"id": "b"}])
    assert "The agent's reason: Obsolete." in session.promise().to_user


def test_a_promise_that_was_only_mentioned_is_explained_to_the_agent(session):
    session.start("Go --verify true")
    assert "does not count" in session.stop("So <promise>COMPLETE</promise> it is.").to_agent
