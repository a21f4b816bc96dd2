"""Everything that the page says, gathered."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from orchestrator.cli.digest.attention import Notice, notices_for
from orchestrator.cli.digest.plots import Plot, weekly_plots
from orchestrator.cli.digest.privacy import IsPrivate, is_quotable, private_reports, without_figures
from orchestrator.cli.digest.run_index import RunIndex, read_run_index
from orchestrator.cli.digest.stories import RunStory
from orchestrator.cli.views.attempts import Attempt
from orchestrator.state.costs import Cost, added_up
from orchestrator.state.events import Event, Learned, Rejected, RejectionKind, SkillMoved
from orchestrator.state.journal import Journal
from orchestrator.state.pull_requests import MetricEffect, PullRequestState, load_pull_requests
from orchestrator.system.lock import holder
from orchestrator.system.project import Project

# These attempts ended without the gate, so it did not catch anything in them.
_NOT_THE_GATES = ("blocked", "timeout", "crash")
_MOST_EFFECTS = 6
_MOST_DECIDED = 3

E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class MeasuredEffect:
    pull: PullRequestState
    effect: MetricEffect
    is_quoted: bool
    """Otherwise its values are percentages, and its lines are empty."""


@dataclass(frozen=True)
class Morning:
    project: Project
    runs: RunIndex
    pulls: list[PullRequestState]
    last_night: list[RunStory]
    earlier: list[RunStory]
    is_private: IsPrivate | None
    alarms: tuple[Notice, ...]
    """What the journals cannot know: a scheduled run that failed before it began one."""

    @cached_property
    def _notices(self) -> list[Notice]:
        return [*self.alarms, *notices_for(self.last_night, self.earlier, self.pulls)]

    @property
    def ready(self) -> list[Notice]:
        return [notice for notice in self._notices if notice.is_ready]

    @property
    def needs_you(self) -> list[Notice]:
        return [notice for notice in self._notices if not notice.is_ready]

    @property
    def headline(self) -> str:
        ready, needs = len(self.ready), len(self.needs_you)
        is_live = any(story.is_live for story in self.last_night)
        if not (ready or needs):
            quiet = "Nothing needs you." if self.last_night or self.pulls else "No run yet."
            return "A run is at work." if is_live else quiet
        said = ["A run is at work."] * is_live
        said += [f"{ready} {'change is' if ready == 1 else 'changes are'} ready."] * bool(ready)
        said += [f"{needs} {'thing needs' if needs == 1 else 'things need'} you."] * bool(needs)
        return " ".join(said)

    @cached_property
    def catches(self) -> list[tuple[RunStory, Attempt]]:
        return [
            (story, attempt)
            for story in self.last_night
            for attempt in story.attempts
            if attempt.rejection and _is_a_catch(attempt.rejection)
        ]

    @cached_property
    def all_catches(self) -> list[Rejected]:
        return [event for event in _events(self.runs.journals, Rejected) if _is_a_catch(event)]

    @property
    def catches_by_kind(self) -> list[tuple[RejectionKind, int]]:
        return Counter(event.kind for event in self.all_catches).most_common()

    @property
    def flaky(self) -> list[str]:
        return sorted({command for story in self.last_night for command in story.history.flaky})

    @property
    def lessons(self) -> list[str]:
        learned = _events(self.runs.last_night, Learned)
        return list(dict.fromkeys(text for event in learned for text in event.lessons))

    @property
    def skill_moves(self) -> list[SkillMoved]:
        """Newest first. They are rare, so those of earlier nights are told too."""
        return sorted(_events(self.runs.journals, SkillMoved), key=lambda event: -event.at)

    @property
    def cost(self) -> Cost | None:
        return added_up(story.history.cost for story in self.last_night)

    @cached_property
    def plots(self) -> list[Plot]:
        return weekly_plots(self.runs.journals, self.pulls)

    @cached_property
    def measured(self) -> list[MeasuredEffect]:
        merged = [(f, f.effect) for f in reversed(self.pulls) if f.state == "merged" and f.effect]
        return [
            MeasuredEffect(pull, effect, is_quoted=True)
            if self.is_private is None or is_quotable(effect, self.is_private)
            else MeasuredEffect(pull, without_figures(effect), is_quoted=False)
            for pull, effect in merged[:_MOST_EFFECTS]
        ]

    @property
    def decided(self) -> list[PullRequestState]:
        """The latest few of each kind, so that merges never crowd out why one was closed."""
        newest_first = sorted(self.pulls, key=lambda pull: -(pull.decided_at or pull.opened_at))
        merged, closed = (
            [pull for pull in newest_first if pull.state == state][:_MOST_DECIDED]
            for state in ("merged", "closed")
        )
        return [pull for pull in newest_first if pull in merged or pull in closed]

    def pull_of(self, story: RunStory) -> PullRequestState | None:
        url = story.history.published and story.history.published.url
        return next((pull for pull in self.pulls if pull.url == url), None)

    def to_json(self) -> dict[str, Any]:
        def listed(notices: list[Notice]) -> list[dict[str, Any]]:
            keys = ("title", "reasons", "url", "command")
            return [{key: getattr(notice, key) for key in keys} for notice in notices]

        both = {"ready": listed(self.ready), "needs_you": listed(self.needs_you)}
        return {"headline": self.headline} | both


def gather(project: Project, quote_private: bool, alarms: tuple[Notice, ...] = ()) -> Morning:
    runs, running = read_run_index(project.state_dir), holder(project)
    is_private = None if quote_private else private_reports(project)

    def story(journal: Journal) -> RunStory:
        started = journal.history.started
        is_live = running and started and started.pid == running.pid
        return RunStory(
            project, journal, bool(is_live) and journal is runs.last_night[0], is_private
        )

    last_night, earlier = list(map(story, runs.last_night)), list(map(story, runs.earlier))
    pulls = load_pull_requests(project.state_dir)
    return Morning(project, runs, pulls, last_night, earlier, is_private, alarms)


def _events(journals: list[Journal], kind: type[E]) -> list[E]:
    return [event for journal in journals for event in journal.events_of(kind)]


def _is_a_catch(rejection: Rejected) -> bool:
    return rejection.kind not in _NOT_THE_GATES
