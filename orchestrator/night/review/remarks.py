"""Sorts out what reviewers said: what still asks for something, and what objects to the work."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.adapters.forge.protocol import PullRequest, Remark
from orchestrator.core.text import one_line, shorten
from orchestrator.night.delivery import markdown
from orchestrator.state.record import PullRequestRecord, RecordedTask

_ANSWERED = re.compile(r"(?m)^<!-- compound answers ([\w -]+) -->\s*\Z")
_PLEASANTRY = re.compile(
    r"(?:lgtm|looks (?:good|great|fine)(?: to me)?|thanks|thank you|thx|nice|great|good|perfect|ok"
    r"|okay|work|job|ship it|approved|merging|merged|done|1| )*"
)
_MOST_OBJECTIONS = 10


@dataclass(frozen=True)
class ReviewRequest:
    """One thread, review or comment that has had no answer."""

    asking: tuple[Remark, ...]
    context: tuple[Remark, ...] = ()
    """What came before in its thread."""

    @property
    def id(self) -> str:
        return self.asking[0].id


def is_answer(remark: Remark) -> bool:
    return bool(_ANSWERED.search(remark.text))


def open_requests(remarks: Sequence[Remark]) -> list[ReviewRequest]:
    answered = {
        name for r in remarks if (found := _ANSWERED.search(r.text)) for name in found[1].split()
    }
    asking: dict[str, list[Remark]] = {}
    for remark in _still_valid(remarks):
        if remark.id not in answered and not remark.resolved:
            asking.setdefault(remark.thread or remark.id, []).append(remark)
    return [
        ReviewRequest(tuple(new), tuple(r for r in remarks if r.thread == thread and r not in new))
        for thread, new in asking.items()
    ]


def answer(request: ReviewRequest, repair: RecordedTask) -> str:
    """It is posted from the token's account, which may be a person's, so it names compound."""
    if repair.state == "done":
        text = f"Done in {repair.commit} ({repair.grade}). {markdown.prose(repair.said)}"
    else:
        text = f"No change was made. {markdown.prose(repair.said)}"
    answered = " ".join(remark.id for remark in request.asking)
    return f"**compound:** {text.strip()}\n\n<!-- compound answers {answered} -->"


def approves(remarks: Sequence[Remark], commit: str) -> bool:
    """A person approved this very commit, and nobody's request for changes stands."""
    reviews = [r for r in remarks if r.verdict and not r.thread and not r.author.is_bot]
    latest = {review.author: review for review in reviews}.values()
    return any(r.verdict == "approved" and r.commit == commit for r in latest) and not any(
        review.verdict == "changes" for review in latest
    )


def objections(
    remarks: Sequence[Remark], pull: PullRequest, record: PullRequestRecord | None
) -> list[Remark]:
    """Requested changes, and for a rejected pull request all that was said."""
    repaired = {repair.id for repair in record.repairs if repair.state == "done"} if record else ()
    found = [
        remark
        for remark in remarks
        if _says_something(remark)
        and remark.verdict != "dismissed"
        and (remark.verdict == "changes" or remark.id in repaired or pull.state == "closed")
    ]
    return found[-_MOST_OBJECTIONS:]


def quoted(remark: Remark) -> str:
    place = f" on {remark.path}" if remark.path else ""
    return shorten(one_line(f"{remark.author.login}{place}: {remark.text}"), 500)


def _says_something(remark: Remark) -> bool:
    words = " ".join(re.findall(r"[^\W_]+", remark.text[:200].lower()))
    is_command = re.fullmatch(r"/[\w-]+(?: \S+)?|@\S+ \w+", remark.text)  # Meant for another bot.
    return not (is_answer(remark) or is_command or _PLEASANTRY.fullmatch(words))


def _still_valid(remarks: Sequence[Remark]) -> list[Remark]:
    """Drops dismissed reviews, and remarks whose author has approved since."""
    approved_at = {r.author: r.at for r in remarks if r.verdict == "approved" and not r.thread}
    return [
        remark
        for remark in remarks
        if _says_something(remark)
        and remark.verdict != "dismissed"
        and (remark.thread or remark.at > approved_at.get(remark.author, -1))
    ]
