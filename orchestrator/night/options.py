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
    issue: int | None = None
    branch: str | None = None
    """That of an earlier run, which is then the only one to be worked on."""

    @property
    def reports(self) -> list[Path]:
        return [self.report] if self.report else []

    @property
    def is_routine(self) -> bool:
        """No work was named, so the night also reviews and goes on with earlier runs."""
        return not (self.report or self.retry or self.analysis or self.issue or self.branch)
