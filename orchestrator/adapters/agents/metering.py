"""What every reader of an agent's token counts offers."""

from enum import Enum, auto
from typing import Protocol


class Metering(Enum):
    """When an agent tells what it uses."""

    NEVER = auto()
    AT_THE_END = auto()
    AS_IT_WORKS = auto()
    SELF_LIMITED = auto()
    """As it works, and it ends by itself at the call's budget."""


class Usage(Protocol):
    @property
    def metering(self) -> Metering:
        """As far as the call has shown."""

    @property
    def usd(self) -> float:
        """The price of the tokens that it has told of so far."""

    def feed(self, line: bytes, is_stderr: bool) -> bool:
        """Returns whether the line was asked for only to count tokens, so that no log needs it."""


class NoUsage:
    metering = Metering.NEVER
    usd = 0.0

    def feed(self, line: bytes, is_stderr: bool) -> bool:
        return False
