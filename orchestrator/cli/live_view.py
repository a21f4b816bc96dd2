"""The run as it stands, redrawn in place below the lines of progress."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.rule import Rule
from rich.text import Text

from orchestrator.cli.views.live import now_of
from orchestrator.cli.views.live_window import within
from orchestrator.cli.views.runs import own_journal
from orchestrator.cli.views.status import run_status_of
from orchestrator.cli.views.summary import plan_lines
from orchestrator.night.delivery.standing import RunStatus
from orchestrator.state.journal import Journal, Journals
from orchestrator.system.errors import CompoundError
from orchestrator.system.project import Project

_SECONDS_A_FRAME = 0.25
_NARROWEST_TEXT = 20
_GRADE = re.compile(r" \[(?:proven|checked|unverified|needs review)\]$")
_STYLES = {
    r"^  done\b|\[proven\]$": "green",
    r"^  running\b": "bold cyan",
    r"^  blocked\b": "red",
    r"\[needs review\]$": "yellow",
    r"^  (todo|skipped)\b|^ {8}.*|\[(checked|unverified)\]$": "dim",
    r"^\S+:": "bold",
}
_PROGRESS_STYLES = {
    r"^\S+ done, ": "green",
    r"^\S+ (claimed to be complete, and was )?rejected:": "yellow",
    r"^\S+ blocked\.": "red",
}


class LiveView:
    """It reads the journal from disk, as `compound status` does, so it shares nothing with the
    threads that do the work."""

    def __init__(self, project: Project, safe: Callable[[str], str]) -> None:
        self._project = project
        self._safe = safe
        self._console = Console(stderr=True, force_terminal=True, markup=False, highlight=False)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._journal: Journal | None = None
        self._run_status: RunStatus | None = None
        self._is_stale = True
        self._closed = threading.Event()
        self._drawing = threading.RLock()
        with suppress(OSError):
            self._live.start()
            self._console.show_cursor()  # A run that is killed could not bring it back.
        self._painter = threading.Thread(target=self._paint_until_closed, daemon=True)
        self._painter.start()

    def changed(self) -> None:
        self._is_stale = True

    def print(self, stamp: str, text: str) -> None:
        width = max(_NARROWEST_TEXT, self._console.width - len(stamp))
        lines = _styled(text, _PROGRESS_STYLES).wrap(self._console, width)
        with self._drawing:
            for number, line in enumerate(lines):
                line.rstrip()
                margin = " " * len(stamp) if number else stamp
                self._console.print(Text.assemble((margin, "dim"), line))

    def close(self) -> None:
        self._closed.set()
        self._painter.join()
        with suppress(OSError):
            self._live.stop()

    def _paint_until_closed(self) -> None:
        while not self._closed.wait(_SECONDS_A_FRAME):
            with suppress(OSError, CompoundError):  # The last frame stays. The work goes on.
                frame = self._frame()
                with self._drawing:
                    self._live.update(frame, refresh=True)

    def _frame(self) -> Group:
        if self._is_stale:
            self._is_stale = False
            if journal := own_journal(Journals(self._project.state_dir)):
                self._journal, self._run_status = (
                    journal,
                    run_status_of(self._project, journal, True),
                )
        if self._journal is None:
            return Group()
        now = now_of(self._journal, self._project.config, time.time())
        heading, *tasks = plan_lines(self._run_status, now) if self._run_status else [""]
        room = self._console.height - len(now.lines()) - 4
        lines = [*filter(None, [heading]), *within(tasks, room), *now.lines()]
        return Group(Rule(style="dim"), *(self._fitted(self._safe(line)) for line in lines))

    def _fitted(self, line: str) -> Text:
        """A long title gives way to the evidence after it."""
        grade = _GRADE.search(line)
        text, ending = _styled(line, _STYLES).divide([grade.start() if grade else len(line)])
        room = max(1, self._console.width - len(ending))
        text.truncate(room, overflow="crop" if self._console.options.ascii_only else "ellipsis")
        return text + ending


def _styled(line: str, styles: dict[str, str]) -> Text:
    text = Text(line)
    for pattern, style in styles.items():
        text.highlight_regex(pattern, style)
    return text
