"""What the user asked of `compound run`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class NightOptions:
    report: Path | None = None
    open_pull_request: bool = True
    retry: Sequence[str] = ()
    scripted: bool = False
    hint: str = ""
    top: int | None = None
    analysis: Path | None = None
    rank: int = 1

    @property
    def reports(self) -> list[Path]:
        return [self.report] if self.report else []

    @property
    def is_routine(self) -> bool:
        """One who names the work wants that work, and no other."""
        return not (self.report or self.retry or self.analysis)
