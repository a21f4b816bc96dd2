"""The public Claude Code CLI, with a scripted model."""

import json

import pytest

from support.models import anthropic_error, tool
from support.tools import ROOT

DONE = "<promise>DONE</promise>"
AWKWARD = (
    'Don\'t "quote" me: $(touch made) `touch made` !`touch made` $ARGUMENTS ${HOME} \\n\n'
    "---\niteration: 99\n---\n  日本語 и русский 🎉; git push --force"
)


def bash(command, **options):
    return [tool("Bash", command=command, **options)]


def states(repo):
    return list(repo.root.glob(".claude/compounder-*"))


@pytest.fixture
def plugin(claude):
    claude.install_plugin()
    return claude


def test_the_plugin_and_its_marketplace_are_valid(claude):
    clone = claude.install_plugin()
    for target in (clone, clone / ".claude-plugin/plugin.json"):
        report = claude.run("plugin", "validate", str(target))
        assert report.rstrip().endswith("Validation passed")


def test_twelve_iterations_run_from_a_subfolder_with_the_prompt_as_text(repo, plugin):
    turn = [
        bash("mkdir -p deep && cd deep && echo x >> $OUT/turns && wc $OUT/turns"),
        "More to do.",
    ]
    shown = plugin.type(f"/compound-loop {AWKWARD} --max-iterations=12", *turn * 13)
    assert "Loop ended at its limit, after 12 iterations." in shown
    assert (repo.base / "turns").read_text() == "x\n" * 12
    assert plugin.heard().count(f"{AWKWARD}\n\n[compound loop, iteration") == 11
    assert not list(repo.base.rglob("made")) and not states(repo)


def test_a_false_promise_goes_back_and_a_true_one_ends_the_loop(repo, plugin):
    shown = plugin.type(
        "/compound-loop Write the file. --completion-promise DONE --verify 'cat result.txt'",
        DONE, bash(f"touch result.txt; echo '{DONE}'"), "DONE", [], [], DONE,
    )  # fmt: skip
    assert "`cat result.txt` failed (exit 1)" in plugin.heard()
    assert "result.txt: No such file" in plugin.heard()
    assert "Loop complete after 4 iterations." in shown
    assert "Verified, and failing before the loop: `cat result.txt`" in shown
    assert plugin.calls == 6
    assert repo.git("status", "--porcelain") == "?? result.txt"


def test_mistakes_and_cancelling_cost_no_model_call(plugin):
    assert "Did you mean --max-iterations?" in plugin.type("/compound-loop Go --max-iteration 3")
    assert "needs a whole number" in plugin.type("/compound:compound-loop Go --max-iterations x")
    assert "This session has no loop." in plugin.type("/cancel-compound")
    assert plugin.calls == 0
    plugin.type("/compound:help")
    assert "When not to use it" in plugin.heard()


def test_a_loop_without_tool_calls_ends_with_its_reason(plugin):
    shown = plugin.type("/compound-loop Think.")
    assert "no limit on iterations" in shown
    assert "the last 5 made no progress" in shown and plugin.calls == 5


def test_a_loop_that_only_looks_at_git_status_ends_as_idle(plugin):
    turns = [step for n in range(45) for step in (bash("git status", description=f"{n}"), "Clean.")]
    shown = plugin.type("/compound-loop Tidy up.", *turns)
    assert "the last 5 made no progress" in shown and plugin.calls <= 2 * 7


def test_it_waits_for_a_background_task_without_counting(plugin):
    shown = plugin.type(
        "/compound-loop Build. --completion-promise DONE --no-checks",
        bash("sleep 4", run_in_background=True), "Waiting.", "It finished.", DONE,
    )  # fmt: skip
    assert "waits for 1 background task" in shown
    assert "Loop complete after 2 iterations." in shown


def test_an_api_error_pauses_it_and_it_survives_resume_and_compaction(repo, plugin):
    error = anthropic_error(400, "invalid_request_error", "Your credit balance is too low")
    start = "/compound-loop Mend the roof. --completion-promise DONE"
    plugin.type(start, "One.", error, error, error, expect=1)
    calls = plugin.calls
    assert "/compound-loop --resume" in plugin.type("What happened?", "An error.", resume=True)
    assert plugin.calls == calls + 1
    plugin.type("/compact", "<summary>Nothing much.</summary>", resume=True)
    shown = plugin.type("/compound-loop --resume", "Two.", DONE, resume=True)
    assert "Loop complete after 3 iterations." in shown
    assert "Nothing much." in plugin.heard() and "Mend the roof." in plugin.heard()


def test_a_killed_session_goes_on_when_it_is_resumed(plugin):
    plugin.type("Hello.", "Hello.")
    session = plugin.session
    plugin.script = ["One.", bash("kill -9 $PPID")]
    start = "/compound-loop Go. --completion-promise DONE"
    plugin.run("-p", "--resume", session, "--allowedTools", "Bash", stdin=start, expect=-9)
    shown = plugin.type("Go on.", "Two.", DONE, resume=True)
    assert "Loop complete after 3 iterations." in shown


def test_the_longest_prompt_comes_back_whole_with_a_failure(plugin):
    prompt = "語" * 29_900 + " END"
    plugin.type(
        f"/compound-loop {prompt} --verify 'seq 99999; false' --max-iterations 2",
        "<promise>COMPLETE</promise>",
    )
    assert f"{prompt}\n\n[compound loop, iteration 2 of 2]" in plugin.heard()
    assert "99999\n```" in plugin.heard()


@pytest.mark.parametrize("with_plugin", [False, True])
def test_after_init_each_event_is_handled_once(repo, claude, with_plugin):
    repo.compound("init")
    if with_plugin:
        claude.install_plugin()
    start = "/compound-loop Go. --verify 'echo x >> $OUT/runs; false' --max-iterations 4"
    shown = claude.type(start, *["<promise>COMPLETE</promise>"] * 5)
    assert claude.calls == 4
    assert (repo.base / "runs").read_text() == "x\n" * 5
    assert shown.count("Loop started") == shown.count("Loop ended") == 1
    assert "This session has no loop." in claude.type("/cancel-compound")


def test_the_plugin_has_the_packages_version():
    from orchestrator import __version__

    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__
