"""Where a reader of a change should start."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.core.protected import JudgingFiles
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.size import FileSize
from orchestrator.system.git import Git
from orchestrator.system.project import Project

_HUNK = re.compile(r"(?m)^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass(frozen=True)
class MainChange:
    file: FileSize
    line: int | None
    is_a_test: bool


def in_reading_order(project: Project, files: Sequence[FileSize]) -> list[FileSize]:
    """The most changed lines first. Code goes before other files, and tests go last."""
    tests = JudgingFiles(project.config.protected_paths).tests
    return sorted(
        files, key=lambda f: (tests.match(f.path), not is_code(f.path), -f.added - f.removed)
    )


def main_change(status: RunStatus) -> MainChange | None:
    project, files = status.assignment.project, status.size.work
    if not (files and status.fork and status.tip):
        return None
    tests = JudgingFiles(project.config.protected_paths).tests
    file = in_reading_order(project, files)[0]
    line = _line_of_largest_change(project.git, status.fork, status.tip, file)
    return MainChange(file, line, tests.match(file.path))


def _line_of_largest_change(git: Git, fork: str, tip: str, file: FileSize) -> int | None:
    patch = git("diff-tree", "-r", "-M", "-p", "-U0", fork, tip, "--", *file.pathspecs)
    hunks = [(int(old or 1) + int(new or 1), int(at)) for old, at, new in _HUNK.findall(patch)]
    return max(hunks, key=lambda hunk: hunk[0])[1] or None if hunks else None
