"""Why a pull request is a draft, or waits for a person.

Each reason is stored twice: as a sentence, which older releases read, and in its typed form.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, get_args

import msgspec
from msgspec import Struct

from orchestrator.core.text import count
from orchestrator.state.events import BlindSpots, Doubt

_DOUBTS: dict[Doubt, str] = {
    "no change": "changed nothing, and only the agent says that it needed no change",
    "empty": "is not proven: all that it adds is empty",
    "weak tests": "is not proven: its tests missed most of the faults put into its lines",
    "flaky proof": "is not proven: what failed before the change is flaky",
    "passed before": "is not proven: its verify passed before the change too",
    "no proof": "is not proven: no test or verify was seen to fail before the change",
    "no suite": "is not proven, and no test judged it",
    "tests changed": "is a refactor that changed existing tests",
    "not reached": "is a refactor, and no existing test was seen to reach its code",
}


class _Reason(Struct, frozen=True, tag_field="kind"):
    def __str__(self) -> str:
        """Release f9572da recognises a reason by these words, so they must not change."""
        match self:
            case TasksNotDone(tasks, unfinished, total):
                return f"Not done: {', '.join(tasks)} ({unfinished} of {total} tasks)."
            case ChangedTests(task):
                return f"{task} changed what existing tests expect."
            case UnverifiedCode(task):
                return f"{task} changed code that no check could verify."
            case DoubtedTask(task, doubt):
                return f"{task} {_DOUBTS[doubt]}."
            case RedSuite(command):
                return f"`{command}` already fails, and may hide a test that broke."
            case NoTestRuns():
                return "The repository has tests, and none of them runs and passes in its checks."
            case BrokenVerify(task):
                return f"The verify of {task} no longer passes."
            case NotVerifiedAgain():
                return "The done tasks were not verified again on the latest commit."
            case FindingDisputed(task, title):
                return f"{task}: the agent disputes a finding of the second opinion. {title}"
            case FindingNotRepaired(task, title):
                return f"{task}: a finding of the second opinion is not repaired. {title}"
            case ConflictsWithBase(base, paths):
                return f"It conflicts with {base} in {paths}."
            case FailingCi(jobs):
                return f"CI fails: {jobs}."
            case CiNotSeen(kinds):
                return f"CI may fail unseen, since the token may not read {kinds}."
            case RepairNotMade(title, said):
                return f"{title}: not made. {said}"
            case CommentsWaiting(comments):
                return f"{count(comments, 'comment')} not yet acted on."
            case ReviewFailed(problem):
                return f"It could not be tended. {problem}"
            case OtherReason(text):
                return text
        raise NotImplementedError(type(self))


class TasksNotDone(_Reason, frozen=True, tag="not_done"):
    tasks: tuple[str, ...]
    """The ids of the first few."""
    unfinished: int
    total: int


class ChangedTests(_Reason, frozen=True, tag="changed_tests"):
    task: str


class UnverifiedCode(_Reason, frozen=True, tag="unverified"):
    task: str


class DoubtedTask(_Reason, frozen=True, tag="doubted"):
    task: str
    doubt: Doubt


class RedSuite(_Reason, frozen=True, tag="red_suite"):
    command: str


class NoTestRuns(_Reason, frozen=True, tag="no_test_runs"):
    pass


class BrokenVerify(_Reason, frozen=True, tag="broken_verify"):
    task: str


class NotVerifiedAgain(_Reason, frozen=True, tag="not_verified_again"):
    pass


class FindingDisputed(_Reason, frozen=True, tag="finding_disputed"):
    task: str
    """The repair's id."""
    title: str


class FindingNotRepaired(_Reason, frozen=True, tag="finding_not_repaired"):
    task: str
    """The repair's id."""
    title: str


class ConflictsWithBase(_Reason, frozen=True, tag="conflict"):
    base: str
    paths: str
    """Listed for a reader, and cut short if there are many."""


class FailingCi(_Reason, frozen=True, tag="failing_ci"):
    jobs: str
    """Listed for a reader, and cut short if there are many."""


class CiNotSeen(_Reason, frozen=True, tag="ci_not_seen"):
    kinds: str
    """Listed for a reader."""


class RepairNotMade(_Reason, frozen=True, tag="repair_not_made"):
    title: str
    said: str


class CommentsWaiting(_Reason, frozen=True, tag="comments_waiting"):
    comments: int


class ReviewFailed(_Reason, frozen=True, tag="review_failed"):
    problem: str


class OtherReason(_Reason, frozen=True, tag="other"):
    """A sentence that this release does not recognise. It is shown, and nothing acts on it."""

    text: str


DraftReason = (
    TasksNotDone
    | ChangedTests
    | UnverifiedCode
    | DoubtedTask
    | RedSuite
    | NoTestRuns
    | BrokenVerify
    | NotVerifiedAgain
    | FindingDisputed
    | FindingNotRepaired
    | ConflictsWithBase
    | FailingCi
    | CiNotSeen
    | RepairNotMade
    | CommentsWaiting
    | ReviewFailed
    | OtherReason
)
TypedReasons = list[dict[str, Any]]
"""Reasons as JSON. A later release may have written kinds that this one does not know."""

_KINDS = [kind.__struct_config__.tag for kind in get_args(DraftReason)]
_SENTENCES: dict[str, Callable[..., DraftReason]] = {
    r"Not done: (.*) \(([0-9]{1,9}) of ([0-9]{1,9}) tasks\)\.": lambda tasks, unfinished, total: (
        TasksNotDone(tuple(tasks.split(", ")), int(unfinished), int(total))
    ),
    r"The verify of (.*) no longer passes\.": BrokenVerify,
    r"The done tasks were not verified again on the latest commit\.": NotVerifiedAgain,
    r"It conflicts with (\S+) in (.*)\.": ConflictsWithBase,
    r"CI fails: (.*)\.": FailingCi,
    r"It could not be tended\. (.*)": ReviewFailed,
    r"([0-9]{1,9}) comments? not yet acted on\.": lambda number: CommentsWaiting(int(number)),
    r"(.*?): not made\. (.*)": RepairNotMade,
    r"(.*) changed what existing tests expect\.": ChangedTests,
    r"(.*) changed code that no check could verify\.": UnverifiedCode,
}


def reasons_for_blind_spots(spots: BlindSpots) -> list[DraftReason]:
    return [*[NoTestRuns()] * spots.runs_no_test, *map(RedSuite, spots.red_checks)]


def as_sentences(reasons: Iterable[DraftReason]) -> list[str]:
    return [str(reason) for reason in reasons]


def read_reasons(sentences: Sequence[str], typed: TypedReasons | None) -> tuple[DraftReason, ...]:
    """From the two stored lists, which are in the same order. Raises ValueError for damage."""
    if typed is None:  # An older release wrote them.
        return tuple(map(_recognise, sentences))
    return tuple(
        msgspec.convert(item, DraftReason) if item.get("kind") in _KINDS else OtherReason(sentence)
        for sentence, item in zip(sentences, typed, strict=True)
    )


def mask_reason(reason: DraftReason, mask: Callable[[str], str]) -> DraftReason:
    changes = {
        name: mask(value) if isinstance(value, str) else tuple(map(mask, value))
        for name, value in msgspec.structs.asdict(reason).items()
        if not isinstance(value, int) and name != "doubt"
    }
    masked = msgspec.structs.replace(reason, **changes)
    # A private passage may span several fields, and then only the whole sentence shows it.
    sentence = mask(str(masked))
    return masked if sentence == str(masked) else OtherReason(sentence)


def _recognise(sentence: str) -> DraftReason:
    for pattern, make in _SENTENCES.items():
        if match := re.fullmatch(pattern, sentence, re.DOTALL):
            return make(*match.groups())
    return OtherReason(sentence)
