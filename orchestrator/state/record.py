"""The hidden block of a pull request: what a machine with no journal knows of it.

`schemas/record.schema.json` defines it.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

from orchestrator.state.analysis import Metric
from orchestrator.system.files import to_bytes
from orchestrator.system.records import parse_record
from orchestrator.system.schema import load_schema, violations

RECORD_VERSION = 1
_BLOCK = re.compile(r"(?m)^<!-- compound (\{.*\}) -->[ \t]*$\n?")
_ALWAYS = ("id", "state", "grade")

T = TypeVar("T", "RecordedTask", "Metric", "PullRequestRecord")


@dataclass(frozen=True)
class RecordedTask:
    """A task of the plan, or a repair."""

    id: str
    state: str
    grade: str | None = None
    title: str = ""
    commit: str | None = None
    verify: tuple[str, ...] = ()
    may_change: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    """Those that it was given and applied."""
    said: str = ""
    """Of a repair: what was done, or why nothing was."""


@dataclass(frozen=True)
class PullRequestRecord:
    priority: str
    branch: str
    report: str | None = None
    commit: str | None = None
    evidence: tuple[RecordedTask, ...] = ()
    report_digest: str = ""
    report_day: str = ""
    metric: Metric | None = None
    skills: Mapping[str, str] = field(default_factory=dict)
    """The tier of each that a task was given."""
    lessons: tuple[str, ...] = ()
    red_checks: tuple[str, ...] = ()
    """Those that failed before any change."""
    why_draft: tuple[str, ...] = ()
    """As the run left it. What follows is from the reviews since."""
    rounds: int = 0
    repairs: tuple[RecordedTask, ...] = ()
    problems: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """Commits that people have pushed."""
    approved: tuple[str, ...] = ()
    """The changes to tests that a reviewer has accepted, by task."""

    @property
    def reasons_for_draft(self) -> list[str]:
        landed = [repair for repair in self.repairs if repair.state == "done"]
        reasons = [
            *self.why_draft,
            *(changed_tests(repair.id) for repair in landed if repair.grade == "needs review"),
            *(unverified(repair.id) for repair in landed if repair.grade == "unverified"),
            *self.problems,
        ]
        accepted = set(map(changed_tests, self.approved))
        return [reason for reason in dict.fromkeys(reasons) if reason not in accepted]

    def with_reviews_of(self, earlier: "PullRequestRecord") -> "PullRequestRecord":
        kept = ("rounds", "repairs", "problems", "others", "approved")
        return replace(self, **{name: getattr(earlier, name) for name in kept})

    def block(self) -> str:
        """No text in it can end the comment."""
        document = {"version": RECORD_VERSION, **asdict(self)}
        for key in ("evidence", "repairs"):
            document[key] = [
                {name: value for name, value in proof.items() if value or name in _ALWAYS}
                for proof in document[key]
            ]
        written = json.dumps(document)
        escaped = re.sub(r"[<>]|(?<=-)-", lambda match: f"\\u{ord(match[0]):04x}", written)
        return f"<!-- compound {escaped} -->"


def is_about_open_tasks(reason: str) -> bool:
    """Such a reason for a draft is out of date as soon as a run goes on with them."""
    return reason.startswith("Not done:")


def changed_tests(task_id: str) -> str:
    return f"{task_id} changed what existing tests expect."


def unverified(task_id: str) -> str:
    return f"{task_id} changed code that no check could verify."


def has_block(body: str) -> bool:
    """Whether or not it can be read."""
    return "<!-- compound {" in body


def split_record(body: str) -> tuple[str, PullRequestRecord | None]:
    """The text without its block. Only the last one counts: quoted output may look like one."""
    *_, last = None, *_BLOCK.finditer(body)
    try:
        document = parse_record(to_bytes(last[1])) if last else None
    except ValueError:
        document = None
    if last is None or document is None or violations(document, load_schema("record")):
        return body, None
    for key in ("evidence", "repairs"):
        document[key] = [build(RecordedTask, proof) for proof in document.get(key, ())]
    document.setdefault("why_draft", _reasons_in(document["evidence"]))
    document["metric"] = document.get("metric") and build(Metric, document["metric"])
    return body[: last.start()] + body[last.end() :], build(PullRequestRecord, document)


def _reasons_in(evidence: list[RecordedTask]) -> list[str]:
    """For a record that gives none of its own."""
    return [
        *(f"Not done: {p.id}." for p in evidence if p.state not in ("done", "skipped")),
        *(changed_tests(p.id) for p in evidence if p.grade == "needs review"),
        *(unverified(p.id) for p in evidence if p.grade == "unverified"),
    ]


def build(kind: type[T], document: Mapping[str, Any]) -> T:
    """From JSON that fits the schema. Keys that a later release may add are passed over."""
    known = {item.name: document[item.name] for item in fields(kind) if item.name in document}
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in known.items()}
    return kind(**values)
