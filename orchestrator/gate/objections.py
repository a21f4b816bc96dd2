"""Shows a person, or the agent, which expectations changed. What matters most comes first."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from orchestrator.core.text import shorten, some_of
from orchestrator.gate.checks import CheckResult
from orchestrator.gate.lost_tests import LostTest
from orchestrator.gate.output import failed_tests_in_words, shows_failed_test, useful_part
from orchestrator.gate.trees.store import FileChange, GitStore
from orchestrator.gate.verdict import Rejection
from orchestrator.state.events import ChangedExpectations

_LONGEST_DIFF = 8000
_MOST_DIFFS = 8


@dataclass(frozen=True)
class Objection:
    """Old tests no longer hold, or a check fails with the tests as they were."""

    failure: CheckResult
    changes: list[FileChange]
    """From the tests that failed to the candidate's."""
    lost: Sequence[LostTest] = ()
    task_id: str | None = None
    """The done task whose proof it is, if it is one."""

    def output(self, limit: int = 6000) -> str:
        failed = [each.test for each in self.lost if each.how == "fails"]
        if failed:
            return failed_tests_in_words(failed, limit)
        return "" if self.lost else useful_part(self.failure.output, limit)

    @property
    def lost_in_words(self) -> str:
        return some_of([f"{each.test.id} {each.how}" for each in self.lost])


def _by_relevance(objections: Sequence[Objection], edited: Collection[str]) -> list[FileChange]:
    changes = {change.path: change for found in reversed(objections) for change in found.changes}
    said = "\n".join(f"{found.output()}{found.lost_in_words}" for found in objections)

    def rank(change: FileChange) -> tuple[bool, ...]:
        named = PurePosixPath(change.path).stem in said
        return change.old is None, not named, change.path not in edited, change.path[0] == "."

    return sorted(changes.values(), key=rank)


def _most_telling(objections: Sequence[Objection]) -> Objection:
    return max(
        objections, key=lambda o: bool(o.output() and o.lost) or shows_failed_test(o.output())
    )


def for_reviewer(
    store: GitStore,
    commit: str,
    objections: Sequence[Objection],
    edited: Collection[str],
    reason: str,
) -> ChangedExpectations:
    changes = [c for c in _by_relevance(objections, edited) if c.old or c.path in edited]
    old = store.overlay(commit, {change.path: change.old for change in changes})
    diffs, room = [], _LONGEST_DIFF
    for at, change in enumerate(shown := changes[:_MOST_DIFFS]):
        raw = store.git.raw("diff-tree", "-r", "-p", "-U2", old, commit, "--", change.path)
        head, *hunks = re.split(r"(?m)^(?=@@ )", raw.decode(errors="replace"))
        hunks.sort(key=lambda hunk: "\n-" not in hunk)  # What only adds comes last.
        text = re.sub(r"(?m)^(?:diff --git|index) .*\n", "", head) + "".join(hunks)
        diffs.append(shorten(text.rstrip(), room // min(2, len(shown) - at)))
        room -= len(diffs[-1])
    telling = _most_telling(objections)
    return ChangedExpectations(
        reason=reason,
        files=tuple(change.path for change in changes),
        diff="\n".join(diffs),
        command=telling.failure.command,
        output=telling.output(1500),
    )


def for_agent(objections: Sequence[Objection], edited: Collection[str]) -> Rejection:
    objection = _most_telling(objections)
    command, lost = objection.failure.command, objection.lost_in_words
    if objection.lost and all(each.how != "fails" for each in objection.lost):
        undoes = f"It undoes {objection.task_id}. " if objection.task_id else ""
        summary = f"{undoes}`{command}` no longer runs the tests as they were: {lost}."
        return Rejection("expectations", summary)
    if objection.task_id:
        summary = f"It undoes {objection.task_id}: with that task's tests, `{command}` fails."
    else:
        names = some_of([change.path for change in _by_relevance([objection], edited)])
        summary = (
            f"`{command}` fails with the tests and check settings as they were when the run "
            f"began. This task or an earlier one changed {names}."
        )
    summary += f" The old {lost}." if lost else ""
    return Rejection("expectations", summary, objection.output())
