"""The pull request's title, and its text from the first lines to the hidden block."""

import re

from orchestrator.core.closing_keywords import without_closing_keywords
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery import markdown
from orchestrator.night.delivery.body import SIZE_LABEL, body_of, size_line
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.size import ChangeSize
from orchestrator.run.loop.titles import PULL_REQUEST_PREFIX, change_type, repository_style, type_in
from orchestrator.state.events import Grade
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import PullRequestRecord, split_record
from orchestrator.state.task_states import tally_of
from orchestrator.system.redaction import redact_output
from orchestrator.system.resources import render

# GitHub's limits, less room for a prefix and for characters that it counts twice.
_LONGEST_TITLE = 240
_LONGEST_BODY = 60_000
# A link definition is invisible. Unlike an HTML comment, it cannot be taken for the block.
_END_OF_TOP = "\n[//]: # (as the run left it)\n"


def private_text_of(status: RunStatus) -> PrivateText:
    return PrivateText(status.assignment.project, status.fork)


def subject(status: RunStatus) -> str:
    priority, plan = status.history.priority, status.assignment.plan
    named = priority.priority_item if priority else plan.description
    return one_line(private_text_of(status).mask(named)) or status.assignment.branch.name


def pull_request_title(status: RunStatus) -> str:
    title = without_closing_keywords(_titled(status, markdown.inert(subject(status))))
    return redact_output(shorten(title, _LONGEST_TITLE))


def _titled(status: RunStatus, words: str) -> str:
    """Where commits start with a type, the title does too, since a squash makes it a commit's."""
    style = repository_style(status.assignment.project, status.fork or "HEAD")
    if not style.is_conventional:
        return PULL_REQUEST_PREFIX + words
    types = [found for c in status.commits if c.task and (found := type_in(c.subject))]
    ranked = [each for each in ("feat", "fix") if each in types] or types
    return style.write(ranked[0] if ranked else change_type("fix", words), words)


def has_our_marks(title: str, body: str) -> bool:
    """For a pull request whose hidden block is gone, or cannot be read."""
    return title.startswith(PULL_REQUEST_PREFIX) or _END_OF_TOP.strip() in body


def pull_request_body(status: RunStatus, record: PullRequestRecord) -> str:
    rest = body_of(status, record, private_text_of(status), _room(record))
    proven = sum(status.grade(state.task) == Grade.PROVEN for state in status.states)
    return _assembled(record, status.tally(), proven, rest)


def revised(body: str, record: PullRequestRecord, size: ChangeSize | None = None) -> str:
    """The same text under a new top, and with a new record and size. It needs no journal."""
    text = split_record(body)[0]
    rest = text.partition(_END_OF_TOP if _END_OF_TOP in text else "\n\n")[2]
    if size:
        rest = re.sub(rf"(?m)^{re.escape(SIZE_LABEL)}.*", size_line(size), rest, count=1)
    proven = sum(recorded.grade == Grade.PROVEN for recorded in record.evidence)
    return _assembled(record, tally_of(task.state for task in record.evidence), proven, rest)


def _room(record: PullRequestRecord) -> int:
    return _LONGEST_BODY - len(record.block()) - len(_top(record, "", 0))


def _top(record: PullRequestRecord, tally: str, proven: int) -> str:
    top = render(
        "night/delivery/pull_request_top", record=record, tally=tally, proven=proven, md=markdown
    )
    # This is the only closing keyword that a pull request ever has.
    closes = f"\nCloses #{record.closes}\n" if record.closes else ""
    return without_closing_keywords(top) + closes


def _assembled(record: PullRequestRecord, tally: str, proven: int, rest: str) -> str:
    if len(rest) > (room := _room(record)):
        rest = markdown.cut(rest, max(0, room - 200)) + "\n\nThe rest is cut for length."
    top, rest = _top(record, tally, proven), without_closing_keywords(rest)
    return redact_output(f"{top}{_END_OF_TOP}\n{rest.strip()}\n\n{record.block()}\n")
