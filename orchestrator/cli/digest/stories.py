"""One run as the page tells it: what was picked and why, and what became of each task."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from orchestrator.cli.digest import diffs
from orchestrator.cli.digest.privacy import IsPrivate
from orchestrator.cli.views.attempts import Attempt, attempts_in
from orchestrator.cli.views.runs import RunEnding, command_of, ending_of
from orchestrator.run.loop.assignment import done_in
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Accepted, SentBack
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.patches import patch_path
from orchestrator.state.plan import Plan, parse_plan
from orchestrator.state.task import Task
from orchestrator.state.task_states import task_states
from orchestrator.system.project import Project

_MOST_TASKS = 40
_NARROWEST_PERCENT = 0.8


@dataclass(frozen=True)
class Timeline:
    """Places a run's working seconds along one line."""

    seconds: float

    def bar(self, start: float, end: float) -> tuple[float, float]:
        """Its left edge and its width, in percent."""
        left = min(self._percent(start), 100 - _NARROWEST_PERCENT)
        return round(left, 2), round(max(self._percent(end) - left, _NARROWEST_PERCENT), 2)

    def _percent(self, seconds: float) -> float:
        return 100 * seconds / self.seconds if self.seconds else 0


@dataclass(frozen=True)
class TaskStory:
    task: Task
    state: str
    why: str
    attempts: list[Attempt]
    evidence: Accepted | None

    @property
    def grade(self) -> str | None:
        if self.evidence is None:
            return None
        is_finding = self.evidence.finding and not self.evidence.files
        return "finding" if is_finding else str(self.evidence.grade)

    @property
    def needs_a_person(self) -> bool:
        return self.state == "blocked" or self.grade in ("needs review", "unverified")


@dataclass(frozen=True)
class RunStory:
    project: Project
    journal: Journal
    is_live: bool
    is_private: IsPrivate | None
    """None where private reports may be quoted."""

    @property
    def name(self) -> str:
        return self.journal.folder.name

    @property
    def history(self) -> History:
        return self.journal.history

    @property
    def command(self) -> str:
        return command_of(self.history)

    @cached_property
    def plan(self) -> Plan | None:
        event = self.history.plan
        return parse_plan(event.text, event.path) if event else None

    @cached_property
    def analysis(self) -> Analysis | None:
        """None also where nothing was picked: the ending then says why."""
        if not (event := self.history.analysed) or not event.analysis.priorities:
            return None
        return event.shared if self.is_private else event.analysis

    @property
    def title(self) -> str:
        if self.analysis and self.command != "review":
            return self.analysis.priorities[0].priority_item
        if self.plan:
            return self.plan.description or self.history.branch_name or "A plan"
        if self.history.started and self.history.started.prompt:
            return "A loop on one prompt"
        if self.ending and self.ending.reason == "idle":
            return "Nothing to do"
        return "Choosing what to do" if self.is_live else "A run that did not get to a plan"

    @cached_property
    def ending(self) -> RunEnding | None:
        """An analysis that picked nothing, or failed, may quote its report, so we reword that."""
        if self.is_live:
            return None
        ending, analysed = ending_of(self.journal), self.history.analysed
        if self.is_private is None or self.analysis:
            return ending
        if analysed and self.is_private(analysed.shared.report):
            return replace(ending, why="The analysis of a private report found nothing to do.")
        sent_back = self.journal.events_of(SentBack)
        if not analysed and sent_back and ending.reason == "error":
            phase = sent_back[-1].phase
            return replace(ending, why=f"There was no usable answer in the {phase} phase.")
        return ending

    @cached_property
    def attempts(self) -> list[Attempt]:
        return attempts_in(self.journal.events)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.journal.history.total.seconds)

    @cached_property
    def tasks(self) -> list[TaskStory]:
        """As the run left them, whatever became of its branch."""
        if self.plan is None:
            return []
        done = done_in(self.plan) | {event.task for event in self.history.accepted}
        evidence = {event.task: event for event in self.history.accepted}
        attempts = defaultdict(list)
        for attempt in self.attempts:
            attempts[attempt.task].append(attempt)
        return [
            TaskStory(s.task, s.state, s.why, attempts[s.task.id], evidence.get(s.task.id))
            for s in task_states(self.plan, done, self.history, self.is_live)
        ]

    @property
    def done(self) -> int:
        return sum(task.state == "done" for task in self.tasks)

    @cached_property
    def shown_tasks(self) -> list[TaskStory]:
        """Of a long plan, first those that need a person, then those that were worked on."""
        ranked = sorted(self.tasks, key=lambda told: (not told.needs_a_person, not told.attempts))
        chosen = {told.task.id for told in ranked[:_MOST_TASKS]}
        return [told for told in self.tasks if told.task.id in chosen][:_MOST_TASKS]

    def diff(self, told: TaskStory) -> diffs.Diff | None:
        if event := told.evidence:
            git = self.project.git
            return diffs.of_commit(git, event.parent, event.commit, event.files)
        return diffs.of_patch(patch_path(self.journal, told.task.id)) if told.attempts else None
