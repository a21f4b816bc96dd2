"""Shows a person, or the agent, which expectations changed. What matters most comes first."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from orchestrator.core.text import shorten
from orchestrator.gate.checks import CheckResult
from orchestrator.gate.output import shows_failed_test, useful_part
from orchestrator.gate.trees.store import FileChange, GitStore
from orchestrator.gate.verdict import Rejection
from orchestrator.state.events import ChangedExpectations

_LONGEST_DIFF = 8000
_MOST_DIFFS = 8
_MOST_NAMED = 6


@dataclass(frozen=True)
class Objection:
    """With the tests as they were, a check fails."""

    failure: CheckResult
    changes: list[FileChange]
    """From the tests that failed to the candidate's."""
    task_id: str | None = None
    """The done task whose proof it is, if it is one."""


def _by_relevance(objections: Sequence[Objection], edited: Collection[str]) -> list[FileChange]:
    changes = {change.path: change for found in reversed(objections) for change in found.changes}
    said = "\n".join(useful_part(found.failure.output) for found in objections)

    def rank(change: FileChange) -> tuple[bool, ...]:
        named = PurePosixPath(change.path).stem in said
        return change.old is None, not named, change.path not in edited, change.path[0] == "."

    return sorted(changes.values(), key=rank)


def _most_telling(objections: Sequence[Objection]) -> Objection:
    return next((o for o in objections if shows_failed_test(o.failure.output)), objections[0])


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
    failure = _most_telling(objections).failure
    return ChangedExpectations(
        reason=reason,
        files=tuple(change.path for change in changes),
        diff="\n".join(diffs),
        command=failure.command,
        output=useful_part(failure.output, 1500),
    )


def for_agent(objections: Sequence[Objection], edited: Collection[str]) -> Rejection:
    objection = _most_telling(objections)
    command, output = objection.failure.command, useful_part(objection.failure.output)
    if objection.task_id:
        summary = f"It undoes {objection.task_id}: with that task's tests, `{command}` fails."
    else:
        paths = [change.path for change in _by_relevance([objection], edited)]
        names = ", ".join(paths[:_MOST_NAMED]) + (", …" if paths[_MOST_NAMED:] else "")
        summary = (
            f"`{command}` fails with the tests and check settings as they were when the run "
            f"began. This task or an earlier one changed {names}."
        )
    return Rejection("expectations", summary, output)
