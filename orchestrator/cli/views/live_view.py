"""The run as it stands, redrawn in place below the lines of progress."""

import sys
import threading
import time
from collections import Counter
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.rule import Rule
from rich.text import Text

from orchestrator.cli.console import safe
from orchestrator.cli.views.progress import RunProgress, progress_of
from orchestrator.cli.views.runs import own_journal
from orchestrator.cli.views.status import run_status_of
from orchestrator.cli.views.summary import TaskRow, plan_heading, task_rows
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.state.journal import Journal, Journals
from orchestrator.system.errors import CompoundError
from orchestrator.system.project import Project

_SECONDS_A_FRAME = 0.25
_NARROWEST_TEXT = 20
_MOST_PRESSING = ("running", "blocked", "todo", "done", "skipped")
_STATE_STYLES = {"done": "green", "running": "bold cyan", "blocked": "red"}
_GRADE_STYLES = {"proven": "green", "needs review": "yellow"}
# These only add colour to a line of text, whatever its source.
_LABEL_STYLES = {r"^\S+:": "bold", r"^ {8}.*": "dim"}
_PROGRESS_STYLES = {
    r"^\S+ done, ": "green",
    r"^\S+ (claimed to be complete, and was )?rejected:": "yellow",
    r"^\S+ passed, but its tests missed": "yellow",
    r"^\S+ blocked\.": "red",
}


class LiveView:
    """It reads the journal from disk, as `compound status` does, so it shares nothing with the
    threads that do the work."""

    def __init__(self, project: Project) -> None:
        self._project = project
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
                self._run_status = run_status_of(self._project, journal, live=True)
                self._journal = journal
        if self._journal is None:
            return Group()
        now = progress_of(self._journal, self._project.config, time.time())
        plan = self._plan(self._run_status, now) if self._run_status else []
        return Group(Rule(style="dim"), *plan, *map(self._line, now.lines()))

    def _plan(self, run_status: RunStatus, now: RunProgress) -> list[Text]:
        room = self._console.height - len(now.lines()) - 4
        shown, hidden = rows_that_fit(task_rows(run_status.states, run_status, now), room)
        lines = [self._line(plan_heading(run_status, now))]
        for row in shown:
            lines += [self._task(row), *map(self._line, row.details)]
        if hidden:
            others = ", ".join(f"{number} {state}" for state, number in hidden.items())
            lines.append(self._line(f"  and {others}"))
        return lines

    def _task(self, row: TaskRow) -> Text:
        """A long title is cut, so that the grade after it stays in view."""
        state = (f"{row.state:<7}", _STATE_STYLES.get(row.state, "dim"))
        text, grade = Text.assemble("  ", state, "  ", safe(row.label, sys.stderr)), Text()
        if row.grade:
            style = _GRADE_STYLES.get(row.grade, "dim")
            grade = Text(safe(f" [{row.grade}]", sys.stderr), style)
        return self._cut(text, self._console.width - len(grade)) + grade

    def _line(self, line: str) -> Text:
        return self._cut(_styled(safe(line, sys.stderr), _LABEL_STYLES), self._console.width)

    def _cut(self, text: Text, width: int) -> Text:
        is_ascii = self._console.options.ascii_only
        text.truncate(max(1, width), overflow="crop" if is_ascii else "ellipsis")
        return text


def rows_that_fit(rows: list[TaskRow], room: int) -> tuple[list[TaskRow], Counter[str]]:
    """The most pressing rows, in their order, and how many of each state are left out.

    If any are left out, one line of the room stays free for saying so.
    """
    heights = [len(row.lines()) for row in rows]
    if sum(heights) <= room:
        return rows, Counter()
    shown, left = set(), room - 1
    for at in sorted(range(len(rows)), key=lambda at: _MOST_PRESSING.index(rows[at].state)):
        if (left := left - heights[at]) < 0:
            break
        shown.add(at)
    hidden = Counter(row.state for at, row in enumerate(rows) if at not in shown)
    return [rows[at] for at in sorted(shown)], hidden


def _styled(line: str, styles: dict[str, str]) -> Text:
    text = Text(line)
    for pattern, style in styles.items():
        text.highlight_regex(pattern, style)
    return text
