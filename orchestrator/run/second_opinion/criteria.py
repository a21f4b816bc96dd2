"""Which criteria a named test shows."""

from collections.abc import Sequence

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.run.second_opinion.commands import ReviewCommands
from orchestrator.state.events import Criterion, ReviewAnswered
from orchestrator.state.task import Task

_MOST_TESTS_NAMED = 10
_WHOLE_SUITE = "Its command runs a whole suite, and names no test for it."


def tests_shown(
    commands: ReviewCommands, commit: str, command: str
) -> tuple[list[CaseResult], str]:
    """The named tests that passed, or why there are none."""
    if command in commands.whole_suites:
        return [], _WHOLE_SUITE
    ran = commands.once("a criterion", commit, command)
    if ran.fault or ran.is_whole_suite:
        return [], ran.fault or _WHOLE_SUITE
    if failed := [test.id for test in ran.result.failed if commands.is_in(commit, test)]:
        return [], f"{failed[0]} fails."
    if not ran.result.ok or ran.result.failed:
        return [], f"Its command fails ({ran.result.ending})."
    passed = [test for test in ran.result.passed if commands.is_in(commit, test)]
    steady = [test for test in passed if test.id not in commands.flaky_tests]
    return steady, "" if steady else "Its command reports no named test that passed."


def try_criteria(
    commands: ReviewCommands,
    tip: str,
    tasks: Sequence[Task],
    answers: Sequence[ReviewAnswered],
    refusal: str,
) -> tuple[Criterion, ...]:
    """The latest answer's command goes first. `refusal` is why the gate turned down the
    reviewer's own tests."""
    claims = [claim for answer in reversed(answers) for claim in answer.criteria]

    def tried(task: Task, number: int, text: str) -> Criterion:
        own = (c.command for c in claims if (c.task, c.criterion) == (task.id, number))
        outcomes = []
        for command in dict.fromkeys(own):
            tests, why_not = tests_shown(commands, tip, command)
            if tests:
                ids = tuple(test.id for test in tests[:_MOST_TESTS_NAMED])
                return Criterion(task.id, number, text, command, ids)
            if refusal and why_not != _WHOLE_SUITE:
                why_not += f" The gate refused the tests that the reviewer added. {refusal}"
            outcomes.append(Criterion(task.id, number, text, command, why_not=why_not))
        unnamed = Criterion(task.id, number, text, why_not="The reviewer named no test for it.")
        return next(iter(outcomes), unnamed)

    return tuple(
        tried(task, number, text) for task in tasks for number, text in enumerate(task.criteria, 1)
    )
