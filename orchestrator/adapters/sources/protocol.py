"""What a source offers."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from orchestrator.core.text import count, one_line, shorten, unix_line_ends
from orchestrator.core.working_time import working_time
from orchestrator.state.items import Item
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.redaction import without_secrets

MOST_LISTED = 5000
LONGEST_TEXT = 20_000

# Unicode's tag characters spell out ASCII that a person does not see and a model reads.
_UNSEEN = re.compile("[\U000e0000-\U000e007f]")


class LeftOut(Exception):
    """An entry must not be taken up. The message says why, and quotes nothing of it."""


@dataclass(frozen=True)
class ListedItem:
    """What a source's list says of an item. The rest may cost further requests."""

    item: Item
    """Nobody has vouched for its words yet, and its `renewed_at` may be too late."""
    read: Callable[[], Item]
    is_assigned: bool = False
    names: tuple[str, ...] = ()
    """The words by which a pull request would mention it."""


class Source(Protocol):
    def entries(self) -> Iterable[ListedItem]:
        """Those that matter most come first. Raises BadEnvironment if it cannot be read."""


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = working_time() + seconds

    def left(self) -> float:
        """Raises BadEnvironment once no time is left."""
        if (left := self._end - working_time()) <= 0:
            raise self.exceeded()
        return left

    def exceeded(self) -> BadEnvironment:
        return BadEnvironment(
            f"It took longer than {self._seconds:g} s.", "Raise its timeoutSeconds."
        )


def fit_for_a_prompt(text: str) -> str:
    return without_secrets(_UNSEEN.sub("", unix_line_ends(text))).strip()


def clean_text(text: str) -> str:
    return shorten(fit_for_a_prompt(text[: 2 * LONGEST_TEXT]), LONGEST_TEXT)


def clean_title(title: str) -> str:
    return shorten(one_line(clean_text(title)), 200)


def days_ago(seconds: float) -> str:
    days = int(seconds // 86400)
    return f"{count(days, 'day')} ago" if days > 0 else "within a day"
