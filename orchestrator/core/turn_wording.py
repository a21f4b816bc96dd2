"""What a loop says to the agent, and to the user."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from orchestrator.core.checks import GoalResult, excerpt
from orchestrator.core.text import count, fenced, one_line, shorten
from orchestrator.core.turn_rules import MOST_IDLE_TURNS, Goal, LoopEnding, LoopStep, Progress

_OUTPUT_CHARACTERS = 6000
_MOST_FAILURES_SHOWN = 4


def position(goal: Goal, progress: Progress) -> str:
    return f"iteration {progress.iteration}" + (f" of {goal.limit}" if goal.limit else "")


def rules_for_agent(goal: Goal, progress: Progress) -> str:
    lines = [
        f"[compound loop, {position(goal, progress)}]",
        "Each time you stop, you get this task again. Build on the work that is in the files.",
    ]
    if goal.promise:
        lines.append(
            f"Once the task is truly done, end your reply with <promise>{goal.promise}</promise> "
            "on a line of its own. Do not write that tag for any other reason."
        )
    if goal.checks:
        lines.append(f"These commands then run: {_commands(c.command for c in goal.checks)}.")
    if old := [c.command for c in goal.checks if c.failed_before and not c.required]:
        lines.append(
            f"Failing before the loop, and yours only if the task says so: {_commands(old)}."
        )
    if goal.guards_tests:
        lines.append(
            "Add tests freely. If existing tests or check settings have to change, say so in "
            "<changes-tests>why</changes-tests>."
        )
    lines.append("The loop waits for background tasks, so stop any server before you stop.")
    lines.append("If it cannot be done honestly, end the loop with <blocked>why</blocked>.")
    return "\n".join(lines)


def brief(goal: Goal, progress: Progress, objections: str = "") -> str:
    """Everything that the agent needs for one iteration."""
    return "\n\n".join(filter(None, [goal.prompt, rules_for_agent(goal, progress), objections]))


def objections(step: LoopStep) -> str:
    """Why a promise goes back, for the agent. Empty if there was none."""
    if step.claims.only_mentioned:
        return (
            "Your last reply mentioned the promise, which does not count as making it. If the task "
            "is done, reply with the tag alone."
        )
    if not step.claims.promised or step.examination.holds:
        return ""
    parts = ["Your promise was checked, and does not hold yet."]
    failures = step.examination.failures[:_MOST_FAILURES_SHOWN]
    for result in failures:
        output = excerpt(result.output, _OUTPUT_CHARACTERS // len(failures))
        parts.append(_failure(result) + (f"\n{fenced(output, 'text')}" if output else ""))
    if others := step.examination.failures[_MOST_FAILURES_SHOWN:]:
        parts.append(f"These failed too: {_commands(r.check.command for r in others)}.")
    if unexplained := step.examination.unexplained:
        parts.append(
            f"Tests or check settings changed since the loop began: {_listed(unexplained)}. "
            "Restore them, or if the task needs that change, explain it in "
            "<changes-tests>why</changes-tests>."
        )
    return "\n\n".join(parts)


def started(goal: Goal) -> str:
    limit = f"at most {count(goal.limit, 'iteration')}" if goal.limit else "no limit on iterations"
    lines = [f"Loop started, with {limit}."]
    if not goal.promise:
        lines.append("It has no --completion-promise, so no promise ends it and no checks run.")
    elif goal.checks:
        commands = _commands(check.command for check in goal.checks)
        lines.append(f"It ends on <promise>{goal.promise}</promise>, checked by {commands}.")
    else:
        lines.append(f"It ends on <promise>{goal.promise}</promise>, with no checks to run.")
    if failing := [check.command for check in goal.checks if check.failed_before]:
        lines.append(f"Failing before the loop: {_commands(failing)}.")
    return "\n".join(lines)


def going_on(goal: Goal, step: LoopStep) -> str:
    return f"Loop {position(goal, step.progress)}. {sent_back(step)}".strip()


def _why_idle(progress: Progress) -> str:
    if progress.idle_turns >= MOST_IDLE_TURNS:
        return (
            f"the last {progress.idle_turns} made no progress, with no file changed and nothing "
            "new done or seen."
        )
    return (
        f"the last {progress.turns_without_change} changed no file. For work outside the "
        "project's files, give the loop a limit with --max-iterations."
    )


def ended(step: LoopStep) -> str:
    progress, examination = step.progress, step.examination
    ran = count(progress.iteration, "iteration")
    lines = [
        {
            LoopEnding.COMPLETE: f"Loop complete after {ran}.",
            LoopEnding.BLOCKED: f"Loop ended after {ran}. The agent is blocked: "
            + step.claims.blocked,
            LoopEnding.IDLE: f"Loop ended after {ran}: {_why_idle(progress)}",
            LoopEnding.NO_TOOLS: f"Loop ended after {ran}: the last {progress.turns_without_tools} "
            "had no tool call, and Claude Code allows no more of those.",
            LoopEnding.LIMIT: f"Loop ended at its limit, after {ran}.",
        }[step.ending or LoopEnding.LIMIT]
    ]
    lines.append(sent_back(step))
    passed = [result.check for result in examination.results if result.ok]
    if not passed:
        lines.append("Nothing was verified.")
    if mended := [check.command for check in passed if check.failed_before]:
        lines.append(f"Verified, and failing before the loop: {_commands(mended)}.")
    if kept := [check.command for check in passed if not check.failed_before]:
        lines.append(f"Verified: {_commands(kept)}.")
    if old := [r.check.command for r in examination.results if not r.ok and r.excused]:
        lines.append(f"Still failing, as before the loop: {_commands(old)}.")
    if explained := [c for c in examination.changed_tests if c not in examination.unexplained]:
        lines.append(f"Review {_listed(explained)}. The agent's reason: {progress.explanation}")
    if examination.unexplained:
        lines.append(f"Review {_listed(examination.unexplained)}. The agent gave no reason.")
    return "\n".join(filter(None, lines))


def sent_back(step: LoopStep) -> str:
    if not step.claims.promised or step.examination.holds:
        return ""
    causes = [_failure(result) for result in step.examination.failures[:_MOST_FAILURES_SHOWN]]
    if step.examination.unexplained:
        causes.append(f"Changed with no reason given: {_listed(step.examination.unexplained)}.")
    return " ".join(["The promise did not hold.", *causes])


def _failure(result: GoalResult) -> str:
    check = result.check
    if not check.failed_before:
        history = "It passed before the loop began."
    elif check.required or not result.newly_failing_tests:
        history = "It failed before the loop began too, and has to pass."
    else:
        history = f"It failed before too, but these are new: {_listed(result.newly_failing_tests)}."
    return f"{_commands([check.command])} failed ({result.ending}). {history}"


def _commands(commands: Iterable[str]) -> str:
    return _listed([f"`{shorten(one_line(command), 300)}`" for command in commands])


def _listed(items: Sequence[str], room: int = 1200) -> str:
    shown: list[str] = []
    for item in items:
        if (room := room - len(item) - 2) < 0 and shown:
            break
        shown.append(one_line(item))
    left_out = len(items) - len(shown)
    return ", ".join(shown) + (f" and {left_out} more" if left_out else "")
