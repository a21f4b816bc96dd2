"""What the memory reads from, and takes out of, a run's own progress log."""

import re
from collections.abc import Iterable

from orchestrator.core.text import one_line
from orchestrator.learning.memory import rules
from orchestrator.learning.memory.sections import sections_of
from orchestrator.system.redaction import without_secrets

_READ_CHARACTERS = 30_000
_PATTERNS = re.compile(r"(?ims)^#{1,3} Codebase Patterns\b.*?(?=^##? |^---|\Z)")


def patterns_of(progress: str) -> list[str]:
    found = _PATTERNS.search(progress)
    sections = sections_of(without_secrets(found[0][:_READ_CHARACTERS])) if found else []
    return [entry.text for section in sections for entry in rules.distil(section, is_log=True)]


def without_tasks(progress: str, task_ids: Iterable[str]) -> str:
    """Without the last entry of each. What a task that was taken back claimed is not so."""
    for task_id in task_ids:
        heading = rf"## [\d-]+ [\d:]+ - {re.escape(one_line(task_id))}"
        entry = rf"(?m)^\r?\n{heading}\r?\n(?:(?:- |  - ).*\n)*---\r?\n"
        if found := list(re.finditer(entry, progress)):
            progress = progress[: found[-1].start()] + progress[found[-1].end() :]
    return progress
