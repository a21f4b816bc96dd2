"""What surrounds any command that makes commits: the lock, and letting go of what is held."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from orchestrator.state.journal import Journals
from orchestrator.system.commits import held_commits, on_no_branch, release
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.lock import run_lock
from orchestrator.system.project import Project

_DAYS_HELD = 30


@contextmanager
def sole_run(project: Project) -> Iterator[None]:
    with run_lock(project):
        try:
            yield
        finally:
            with suppress(BadEnvironment, OSError):  # The next run tries again.
                _release_what_nobody_awaits(project)


def _release_what_nobody_awaits(project: Project) -> None:
    if held := held_commits(project):
        loose = on_no_branch(project, held)
        awaited = loose.intersection(_awaited(project)) if loose else set()
        release(project, set(held) - awaited)


def _awaited(project: Project) -> Iterator[str]:
    """The commits that a resumed run would land, and the repairs that no review has pushed."""
    pushed = set()
    for history in (journal.history for journal in Journals(project.state_dir).newest_first()):
        if history.published:
            pushed.add(history.branch_name)
        if time.time() - history.last_event_at > _DAYS_HELD * 86400:
            continue
        is_unpushed = history.is_review and history.branch_name not in pushed
        for task in history.tasks.values():
            if task.accepted and (is_unpushed or not task.landed):
                yield task.accepted["commit"]
        if history.taking_back:
            yield history.taking_back["commit"]
