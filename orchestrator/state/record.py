"""The hidden block of a pull request, from which a machine with no journal can take it over.

`schemas/record.schema.json` describes the format.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from orchestrator.core.text import abridge
from orchestrator.state.analysis import Metric
from orchestrator.state.draft_reasons import (
    BrokenVerify,
    ChangedTests,
    DoubtedTask,
    DraftReason,
    FindingNotRepaired,
    NotVerifiedAgain,
    TasksNotDone,
    TypedReasons,
    UnverifiedCode,
    as_sentences,
    read_reasons,
)
from orchestrator.state.events import Grade, RetiredTest
from orchestrator.state.items import Item
from orchestrator.state.second_opinion import SecondOpinion
from orchestrator.system.files import to_bytes
from orchestrator.system.records import parse_record

RECORD_VERSION = 1
LONGEST_BLOCK = 25_000
MOST_RETIRED = 8
"""So many of the old tests that no longer hold are named in the first lines."""
_BLOCK = re.compile(r"(?m)^<!-- compound (\{.*\}) -->[ \t]*$\n?")
_LEFT_OUT_IF_EMPTY = ("opinion", "items", "settles", "not_reproduced")
_WRITTEN_EVEN_IF_EMPTY = ("id", "state", "grade")

_FullCommitId = Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")]


@dataclass(frozen=True)
class RecordedTask:
    """A task of the plan, or a repair."""

    id: str
    state: str
    grade: str | None = None
    title: str = ""
    commit: _FullCommitId | None = None
    verify: tuple[str, ...] = ()
    may_change: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    """The skills that it was given and applied."""
    said: str = ""
    """For a repair: what was done, or why nothing was."""
    kind: str = ""
    """Empty for a fix."""
    retired: tuple[RetiredTest, ...] = ()
    """The first few of the old tests that no longer hold since it."""
    retired_count: Annotated[int, Meta(ge=0)] = 0

    def retiring(self, tests: Sequence[RetiredTest]) -> "RecordedTask":
        named = tuple(RetiredTest(abridge(test.id, 200), test.how) for test in tests[:MOST_RETIRED])
        return replace(self, retired=named, retired_count=len(tests))


@dataclass(frozen=True)
class PullRequestRecord:
    priority: str
    branch: str
    report: str | None = None
    commit: _FullCommitId | None = None
    evidence: tuple[RecordedTask, ...] = ()
    report_digest: str = ""
    report_day: str = ""
    metric: Metric | None = None
    skills: Mapping[str, str] = field(default_factory=dict)
    """The tier of each skill that a task was given."""
    lessons: tuple[str, ...] = ()
    red_checks: tuple[str, ...] = ()
    """The checks that failed before any change."""
    items: tuple[Item, ...] = ()
    settles: Annotated[int, Meta(ge=1)] | None = None
    """The issue that its tasks, once all are done, are meant to settle."""
    not_reproduced: tuple[str, ...] = ()
    """The keys of the reported faults that nothing showed before the change."""
    why_draft: tuple[DraftReason, ...] = ()
    """The run's own reasons."""
    opinion: SecondOpinion | None = None
    """In brief. The fields below come from later reviews."""
    rounds: Annotated[int, Meta(ge=0)] = 0
    repairs: tuple[RecordedTask, ...] = ()
    problems: tuple[DraftReason, ...] = ()
    """What the last review could not mend."""
    others: tuple[str, ...] = ()
    """Commits that people have pushed."""
    approved: tuple[str, ...] = ()
    """The tasks whose changes to tests a reviewer has accepted."""

    @property
    def reasons_for_draft(self) -> list[DraftReason]:
        landed = [repair for repair in self.repairs if repair.state == "done"]
        reasons: list[DraftReason] = [
            *self.why_draft,
            *(self.opinion.reasons_for_draft if self.opinion else ()),
            *(ChangedTests(repair.id) for repair in landed if repair.grade == Grade.NEEDS_REVIEW),
            *(UnverifiedCode(repair.id) for repair in landed if repair.grade == Grade.UNVERIFIED),
            *self.problems,
        ]
        accepted = {
            *map(ChangedTests, self.approved),
            *(DoubtedTask(name, "no change") for name in self.approved),
        }
        return [reason for reason in dict.fromkeys(reasons) if reason not in accepted]

    @property
    def retired(self) -> list[tuple[str, RetiredTest]]:
        """The first few, each with the id of its task or repair."""
        tasks = (*self.evidence, *self.repairs)
        return [(task.id, test) for task in tasks for test in task.retired][:MOST_RETIRED]

    @property
    def retired_count(self) -> int:
        return sum(task.retired_count for task in (*self.evidence, *self.repairs))

    @property
    def closes(self) -> int | None:
        """Only whole work closes its issue."""
        in_doubt = TasksNotDone | BrokenVerify | NotVerifiedAgain | FindingNotRepaired
        is_whole = bool(self.evidence) and all(task.state == "done" for task in self.evidence)
        is_sound = not any(isinstance(reason, in_doubt) for reason in self.reasons_for_draft)
        return self.settles if is_whole and is_sound else None

    def with_reviews_of(self, earlier: "PullRequestRecord") -> "PullRequestRecord":
        return replace(
            self,
            rounds=earlier.rounds,
            repairs=earlier.repairs,
            problems=earlier.problems,
            others=earlier.others,
            approved=earlier.approved,
        )

    def block(self) -> str:
        """A block that would be too long goes without its typed reasons, which it can spare."""
        document = {"version": RECORD_VERSION, **msgspec.to_builtins(self)}
        typed = {"why_draft": document["why_draft"], "problems": document["problems"]}
        document["why_draft"] = as_sentences(self.why_draft)
        document["problems"] = as_sentences(self.problems)
        for key in ("evidence", "repairs"):
            document[key] = list(map(_without_empty_fields, document[key]))
        document = {k: v for k, v in document.items() if v or k not in _LEFT_OUT_IF_EMPTY}
        whole = _as_comment(document | {"typed_reasons": typed})
        return whole if len(whole) <= LONGEST_BLOCK else _as_comment(document)


class _TypedFields(Struct):
    why_draft: TypedReasons | None = None
    problems: TypedReasons | None = None


class _StoredFields(Struct):
    """The fields that a block stores in another form than the record has them."""

    version: Literal[1]
    why_draft: list[str] = []
    problems: list[str] = []
    typed_reasons: _TypedFields = msgspec.field(default_factory=_TypedFields)


def has_block(body: str) -> bool:
    """Whether or not it can be read."""
    return "<!-- compound {" in body


def split_record(body: str) -> tuple[str, PullRequestRecord | None]:
    """The text without its block. Only the last one counts: quoted output may look like one."""
    *_, last = None, *_BLOCK.finditer(body)
    if last is None:
        return body, None
    try:
        record = _decode(parse_record(to_bytes(last[1])))
    except ValueError:
        return body, None
    return body[: last.start()] + body[last.end() :], record


def _decode(document: dict[str, Any]) -> PullRequestRecord:
    stored = msgspec.convert(document, _StoredFields)
    reasons = {
        "why_draft": read_reasons(stored.why_draft, stored.typed_reasons.why_draft),
        "problems": read_reasons(stored.problems, stored.typed_reasons.problems),
    }
    return msgspec.convert(document | reasons, PullRequestRecord)


def _without_empty_fields(task: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in task.items() if value or name in _WRITTEN_EVEN_IF_EMPTY}


def _as_comment(document: dict[str, Any]) -> str:
    """The escapes keep any text in the document from ending the comment, or closing an issue."""
    risky = r"(?i)[<>]|(?<=-)-|[#!](?=\d)|(?<=GH)-|/(?=issues/)"
    escaped = re.sub(risky, lambda match: f"\\u{ord(match[0]):04x}", json.dumps(document))
    return f"<!-- compound {escaped} -->"
