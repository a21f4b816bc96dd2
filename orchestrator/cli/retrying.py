"""Finds the tasks that `--retry` means, before anything is started or paid for."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from orchestrator.core.text import one_line, shorten
from orchestrator.run.loop.assignment import from_checkout, from_history
from orchestrator.state.history import History
from orchestrator.state.journal import Journals
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project


def in_the_checkout(project: Project, prd: Path | None, names: Sequence[str]) -> tuple[str, ...]:
    """The tasks' ids as the checkout's plan spells them. Empty unless it has them all."""
    if not (prd or (project.output_dir / "prd.json").exists()):
        return ()
    return _among(from_checkout(project, prd, quietly=True).plan.by_id, names)


def blocked_in_a_run(journals: Journals, names: Sequence[str]) -> tuple[str, ...]:
    """The tasks' ids in the latest `compound run` that has them all blocked. Empty if none has."""
    found = (_among(_blocked(history), names) for history in _of_runs(journals))
    return next(filter(None, found), ())


def for_a_run(project: Project, journals: Journals, names: Sequence[str]) -> tuple[str, ...]:
    """An unknown name is refused, or a typo would make the run take up a new priority."""
    latest = next(_of_runs(journals), None)
    if blocked := blocked_in_a_run(journals, names):
        return blocked
    if latest is None:
        return tuple(names)
    tasks = from_history(project, latest).plan.by_id
    if unfinished := _among((name for name in tasks if not latest.tasks[name].landed), names):
        return unfinished
    others = shorten(one_line(", ".join(_blocked(latest))), 200)
    raise BadInput(
        f"There is no blocked task {shorten(one_line(' and '.join(names)), 200)}.",
        f"Blocked in the latest run: {others}." if others else "`compound status` shows the tasks.",
    )


def _of_runs(journals: Journals) -> Iterator[History]:
    histories = (journal.history for journal in journals.newest_first())
    return (history for history in histories if history.is_whole_run)


def _blocked(history: History) -> list[str]:
    return [name for name, record in history.tasks.items() if record.blocked]


def _among(ids: Iterable[str], names: Sequence[str]) -> tuple[str, ...]:
    exact = {name: name for name in ids}
    spellings = {name.casefold(): name for name in exact} | exact
    found = [spellings.get(name) or spellings.get(name.casefold(), "") for name in names]
    return tuple(found) if all(found) else ()
