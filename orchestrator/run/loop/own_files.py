"""The plan, the progress log and the documents that go into a task's commit."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from orchestrator.core.files import replace_file
from orchestrator.core.text import one_line, shorten
from orchestrator.run.loop.assignment import Assignment
from orchestrator.run.loop.marking import marks_for
from orchestrator.state.journal import Journal
from orchestrator.state.plan import Plan, parse_plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput
from orchestrator.system.files import decode_prose, edited, read_bytes, to_bytes, write_text
from orchestrator.system.redaction import redact

_MAX_PROGRESS_BYTES = 50_000_000
_MOST_FILES_NAMED = 20


def _new_progress_log() -> str:
    return f"# Compound Product Progress Log\nStarted: {time.strftime('%Y-%m-%d %H:%M')}\n---\n"


class OwnFiles:
    def __init__(self, journal: Journal, assignment: Assignment) -> None:
        self._journal = journal
        self._assignment = assignment
        self._project = assignment.project
        self.plan_name = self._project.relative(assignment.path)
        self._progress_name = self._project.relative(assignment.progress_path)
        self.names = assignment.own_paths
        self._progress_copy = journal.folder / "progress.txt"
        self._has_told_of_plan = False

    @cached_property
    def _committed(self) -> set[str]:
        """Those that the project ignores or encrypts stay in the run's folder alone."""
        project = self._project
        paths = {name: Path(project.root, name) for name in self.names}
        return {n for n, p in paths.items() if not (project.ignores(p) or project.encrypts(p))}

    def progress(self, parent: str) -> bytes:
        """As bytes, since what people wrote there is committed again as they saved it."""
        history, name = self._journal.history, self._progress_name
        last = history.accepted[-1] if history.accepted else None
        committed = name in self._committed and not (last and name in last.left_out)
        if not committed and self._progress_copy.exists():
            return read_bytes(self._progress_copy, _MAX_PROGRESS_BYTES)
        git = self._project.git
        on_branch = git.content(parent, name) if name else None
        local = self._assignment.progress_path
        # Until the branch has changed the log, the checkout's may be newer.
        if local.is_file() and (on_branch is None or on_branch == git.content("HEAD", name or "")):
            return read_bytes(local, _MAX_PROGRESS_BYTES)
        return on_branch or to_bytes(_new_progress_log())

    def progress_text(self, progress: bytes) -> str:
        return decode_prose(progress, self._assignment.progress_path, _MAX_PROGRESS_BYTES)

    def for_reading(self, plan: Plan, progress: str) -> dict[str, str]:
        pairs = ((self.plan_name, plan.file_text), (self._progress_name, progress))
        return {name: text for name, text in pairs if name} | self._assignment.documents

    def for_commit(self, plan: Plan, progress: bytes, parent: str) -> dict[str, bytes]:
        git, private = self._project.git, PrivateText(self._project, parent)
        public: dict[str, bytes] = {}
        if self.plan_name in self._committed and (text := self._public_plan(plan, private)):
            public[self.plan_name] = to_bytes(text)
        if self._progress_name in self._committed:
            public[self._progress_name] = edited(progress, lambda log: private.mask(redact(log)))
        for name, text in self._assignment.documents.items():
            if name in self._committed and git.content(parent, name) is None:
                mask = private.mask_json if name.endswith(".json") else private.mask
                public[name] = to_bytes(mask(redact(text)))
        marks = marks_for(self._project, public, parent).items()
        return public | {name: to_bytes(text) for name, text in marks if name in self._committed}

    def _public_plan(self, plan: Plan, private: PrivateText) -> str | None:
        """None where a mask would change which task is which, or what proves one."""
        text = redact(plan.file_text)
        if (masked := private.mask_json(text)) == text:
            return text
        with suppress(BadInput):
            if _terms(parse_plan(masked, self.plan_name)) == _terms(
                parse_plan(text, self.plan_name)
            ):
                return masked
        if not self._has_told_of_plan:
            self._has_told_of_plan = True
            self._project.notify(
                f"{self.plan_name} is not committed, since a task's title, verify or mayChange "
                "quotes a private report. The work goes on with it as it is."
            )
        return None

    def keep_copies(self, plan: Plan, progress: bytes) -> None:
        write_text(self._journal.folder / "prd.json", redact(plan.file_text))
        replace_file(self._progress_copy, edited(progress, redact))


def _terms(plan: Plan) -> object:
    tasks = [(task.id, task.title, task.verify, task.may_change) for task in plan.tasks]
    return plan.branch_name, tasks


def with_entry(
    progress: bytes, task: Task, finding: str, learnings: Sequence[str], files: Sequence[str]
) -> bytes:
    lines = [f"## {time.strftime('%Y-%m-%d %H:%M')} - {one_line(task.id)}"]
    lines.append(f"- {one_line(task.title)}")
    if task.investigation:
        lines.append(f"- Finding: {one_line(finding)}")
    if files:
        more = ", …" if files[_MOST_FILES_NAMED:] else ""
        named = one_line(", ".join(files[:_MOST_FILES_NAMED]))
        lines.append(f"- Files changed: {shorten(named, 2000)}{more}")
    if learnings:
        lines.append("- **Learnings for future iterations:**")
        lines += [f"  - {learning}" for learning in learnings]
    line_end = b"\r\n" if b"\r\n" in progress[:1000] else b"\n"
    return line_end.join([progress.rstrip(b"\r\n"), b"", *map(to_bytes, lines), b"---", b""])
