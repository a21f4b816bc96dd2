"""Everything that the page says, gathered."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from orchestrator.cli.digest.attention import Notice, alarms, headline, notices_for
from orchestrator.cli.digest.plots import Plot, weekly_plots
from orchestrator.cli.digest.privacy import IsPrivate, is_quotable, private_reports, without_figures
from orchestrator.cli.digest.run_index import RunIndex, read_run_index
from orchestrator.cli.digest.stories import RunStory
from orchestrator.cli.views.attempts import Attempt
from orchestrator.night.scheduling.outlook import Outlook, outlook
from orchestrator.state.costs import Cost, added_up
from orchestrator.state.events import Event, Learned, Rejected, RejectionKind, SkillMoved
from orchestrator.state.journal import Journal
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.pull_requests import MetricEffect, PullRequestState, load_pull_requests
from orchestrator.system.lock import holder
from orchestrator.system.project import Project

# These attempts ended without the gate, so it did not catch anything in them.
_NOT_THE_GATES = ("blocked", "disputed", "timeout", "crash")
_LATEST_EARLIER = 10
_MOST_EARLIER = 40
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
    private: PrivateText
    scheduled: Outlook

    @cached_property
    def notices(self) -> list[Notice]:
        of_runs = notices_for(self.last_night, self.earlier, self.pulls)
        return [*alarms(self.project, self.scheduled.last), *of_runs]

    @property
    def ready(self) -> list[Notice]:
        return [notice for notice in self.notices if notice.is_ready]

    @property
    def needs_you(self) -> list[Notice]:
        return [notice for notice in self.notices if not notice.is_ready]

    def waits(self, story: RunStory) -> bool:
        """Whether its work is still for a person to take or to unblock."""
        return any(notice.run == story.name for notice in self.notices)

    @property
    def is_live(self) -> bool:
        return any(story.is_live for story in self.last_night)

    @property
    def has_run(self) -> bool:
        return bool(self.last_night or self.pulls)

    @property
    def last_worked(self) -> float | None:
        return max((story.at for story in self.last_night), default=None)

    def days_since_work(self, now: float) -> int:
        return int((now - (self.last_worked or now)) // 86400)

    @property
    def next_run(self) -> float | None:
        return self.scheduled.next.starts_at if self.scheduled.next else None

    @property
    def headline(self) -> str:
        return headline(self.notices, self.is_live, self.has_run)

    @property
    def earlier_in_brief(self) -> list[RunStory]:
        """The latest, and those before them whose work still waits."""
        older = filter(self.waits, self.earlier[_LATEST_EARLIER:])
        return [*self.earlier[:_LATEST_EARLIER], *older][:_MOST_EARLIER]

    @cached_property
    def catches(self) -> list[Attempt]:
        attempts = (attempt for story in self.last_night for attempt in story.attempts)
        return [each for each in attempts if each.rejection and _is_a_catch(each.rejection)]

    @cached_property
    def all_catches(self) -> list[Rejected]:
        stories = (*self.last_night, *self.earlier)
        rejections = (attempt.rejection for story in stories for attempt in story.attempts)
        return [event for event in rejections if event and _is_a_catch(event)]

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
    def tasks(self) -> int:
        return sum(len(story.tasks) for story in self.last_night)

    @property
    def tasks_done(self) -> int:
        return sum(story.done for story in self.last_night)

    @property
    def cost(self) -> Cost | None:
        return added_up(story.history.cost for story in self.last_night)

    @cached_property
    def plots(self) -> list[Plot]:
        return weekly_plots(self.runs.journals, self.pulls)

    @cached_property
    def measured(self) -> list[MeasuredEffect]:
        merged = [(p, p.effect) for p in reversed(self.pulls) if p.state == "merged" and p.effect]
        return [
            MeasuredEffect(pull, effect, is_quoted=True)
            if self.is_private is None or is_quotable(effect, self.is_private)
            else MeasuredEffect(pull, without_figures(effect), is_quoted=False)
            for pull, effect in merged
        ]

    @cached_property
    def decided(self) -> list[PullRequestState]:
        decided = (pull for pull in self.pulls if pull.state != "open")
        return sorted(decided, key=lambda pull: -(pull.decided_at or pull.opened_at))

    @property
    def decided_in_brief(self) -> list[PullRequestState]:
        """The latest few of each kind, so that merges never crowd out why one was closed."""
        newest_first = self.decided
        merged, closed = (
            [pull for pull in newest_first if pull.state == state][:_MOST_DECIDED]
            for state in ("merged", "closed")
        )
        return [pull for pull in newest_first if pull in merged or pull in closed]

    def pull_of(self, story: RunStory) -> PullRequestState | None:
        url = story.history.published and story.history.published.url
        return next((pull for pull in self.pulls if pull.url == url), None)

    def to_json(self) -> dict[str, Any]:
        return {
            "headline": self.headline,
            "ready": [notice.to_json() for notice in self.ready],
            "needs_you": [notice.to_json() for notice in self.needs_you],
        }


def gather(project: Project, quote_private: bool) -> Morning:
    runs, running = read_run_index(project), holder(project)
    is_private = None if quote_private else private_reports(project)
    private = PrivateText(project, project.git.commit_of("HEAD"), is_off=quote_private)

    def story(journal: Journal) -> RunStory:
        started = journal.history.started
        is_ours = running and started and started.pid == running.pid
        is_live = bool(is_ours) and journal is runs.last_night[0]
        return RunStory(project, journal, is_live, is_private, private)

    last_night, earlier = list(map(story, runs.last_night)), list(map(story, runs.earlier))
    pulls = load_pull_requests(project.state_dir)
    return Morning(project, runs, pulls, last_night, earlier, is_private, private, outlook(project))


def _events(journals: list[Journal], kind: type[E]) -> list[E]:
    return [event for journal in journals for event in journal.events_of(kind)]


def _is_a_catch(rejection: Rejected) -> bool:
    return rejection.kind not in _NOT_THE_GATES
