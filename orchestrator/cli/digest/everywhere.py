"""Every project that has run on this machine, gathered for one page."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.cli.digest.attention import Notice, headline
from orchestrator.cli.digest.morning import Morning, gather
from orchestrator.cli.digest.page_text import shell_path
from orchestrator.night.scheduling.job import load_job
from orchestrator.state.journal import Journals
from orchestrator.system.errors import CompoundError, NotInRepository
from orchestrator.system.identity import load_checkouts
from orchestrator.system.project import Notify, Project, key_of, open_project, state_home


@dataclass(frozen=True)
class Everywhere:
    mornings: list[Morning]
    """First those that need a person, then those with work that is ready, each newest first."""
    unreadable: list[Notice]
    gone: list[str]
    """Where each project lay whose folder is no longer there."""

    @property
    def headline(self) -> str:
        notices = [notice for morning in self.mornings for notice in morning.notices]
        is_live = any(morning.is_live for morning in self.mornings)
        return headline([*self.unreadable, *notices], is_live, has_run=bool(self.mornings))

    def name_of(self, morning: Morning) -> str:
        """Two clones often have the same folder name."""
        root = morning.project.root
        namesakes = sum(other.project.root.name == root.name for other in self.mornings)
        return root.name if namesakes == 1 else f"{root.parent.name}/{root.name}"

    def to_json(self) -> dict[str, Any]:
        projects = [{"root": str(m.project.root)} | m.to_json() for m in self.mornings]
        unreadable = [notice.to_json() for notice in self.unreadable]
        left_out = {"unreadable": unreadable, "gone": self.gone}
        return {"headline": self.headline, "projects": projects} | left_out


def gather_everywhere(notify: Notify, quote_private: bool) -> Everywhere:
    """A project that cannot be read costs only itself."""
    mornings, unreadable, gone = [], [], []
    for state_dir in _state_dirs():
        place = None
        try:
            for place in _places_of(state_dir):
                if project := _project_at(place, state_dir, notify):
                    morning = gather(project, quote_private)
                    if morning.notices or morning.has_run or morning.next_run:
                        mornings.append(morning)
                    break
            else:
                gone += [str(place)] if place else []
        except (CompoundError, OSError) as error:
            unreadable.append(_as_a_notice(error, place or state_dir, is_a_project=bool(place)))
    mornings.sort(key=lambda m: (not m.needs_you, not m.ready, -(m.last_worked or 0)))
    return Everywhere(mornings, unreadable, gone)


def _state_dirs() -> list[Path]:
    marks = (path for name in ("runs", "schedule") for path in state_home().glob(f"*/{name}"))
    return sorted({mark.parent for mark in marks})


def _places_of(state_dir: Path) -> Iterator[Path]:
    """Where its checkout may be. An earlier release's journals do not say, and a worktree that a
    run started in may have been removed."""
    if job := load_job(state_dir):
        yield Path(job.root)
    newest = next(Journals(state_dir).newest_first(), None)
    if newest and (started := newest.history.started) and started.directory:
        yield Path(started.directory)
    for git_dir in (Path(checkout.git_dir) for checkout in load_checkouts().values()):
        if key_of(git_dir) == state_dir.name:
            yield git_dir.parent


def _project_at(place: Path, state_dir: Path, notify: Notify) -> Project | None:
    with suppress(NotInRepository):
        project = open_project(place, notify, needs_config=False) if place.is_dir() else None
        return project if project and project.state_dir == state_dir else None
    return None


def _as_a_notice(error: CompoundError | OSError, place: Path, is_a_project: bool) -> Notice:
    said = (error.problem, error.fix) if isinstance(error, CompoundError) else (str(error),)
    command = f"cd {shell_path(place)} && compound doctor" if is_a_project else None
    title = f"{place.name} could not be read"
    return Notice(title, False, tuple(filter(None, said)), command=command)
