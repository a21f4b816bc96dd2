"""One run as the page tells it: what was picked and why, and what became of each task."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from orchestrator.cli.digest import diffs
from orchestrator.cli.digest.privacy import IsPrivate
from orchestrator.cli.digest.prompt_story import PromptStory, prompt_story
from orchestrator.cli.views.attempts import Attempt, attempts_in
from orchestrator.cli.views.runs import RunEnding, branch_of, command_of, ending_of, worked_until
from orchestrator.cli.views.status import run_status_of
from orchestrator.night.delivery.next_command import blocked_tasks, command_to_go_on
from orchestrator.night.delivery.reproduction import failures_mended, not_reproduced
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.task_reports import TaskReport, task_report
from orchestrator.run.loop.assignment import done_in
from orchestrator.run.prompt_loop import PROMPT_TASK
from orchestrator.state.analysis import Analysis
from orchestrator.state.draft_reasons import DoubtedTask
from orchestrator.state.events import SentBack
from orchestrator.state.history import History
from orchestrator.state.items import Item
from orchestrator.state.journal import Journal
from orchestrator.state.patches import patch_path
from orchestrator.state.plan import Plan, parse_plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.second_opinion import SecondOpinion, opinion_of, with_repairs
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
    report: TaskReport
    """As the pull request tells it."""
    attempts: list[Attempt]

    @property
    def grade(self) -> str | None:
        evidence = self.report.evidence
        return "finding" if evidence and evidence.is_only_a_finding else self.report.grade

    @property
    def meaning(self) -> str:
        report = self.report
        if report.evidence and report.evidence.doubt:
            return str(DoubtedTask(report.task.id, report.evidence.doubt))
        meaning = report.meaning or "something failed before the change, and passes after it"
        return f"{meaning[0].upper()}{meaning[1:]}."

    @property
    def needs_a_person(self) -> bool:
        is_weak = self.report.is_doubted or self.grade in ("needs review", "unverified")
        return self.report.state == "blocked" or is_weak


@dataclass(frozen=True)
class LandedWork:
    parent: str
    commit: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class UnlandedWork:
    parent: str
    patch: Path
    commit: None = None


@dataclass(frozen=True)
class RunStory:
    project: Project
    journal: Journal
    is_live: bool
    is_private: IsPrivate | None
    """None where private reports may be quoted."""
    private: PrivateText

    @property
    def name(self) -> str:
        return self.journal.folder.name

    @property
    def history(self) -> History:
        return self.journal.history

    @property
    def command(self) -> str:
        return command_of(self.history)

    @property
    def kind(self) -> tuple[str, str]:
        """A later run of the same kind makes this one's failure old news."""
        return self.command, self.history.started.prompt if self.history.started else ""

    @property
    def at(self) -> float:
        return worked_until(self.history)

    @property
    def branch(self) -> str | None:
        plan = self.history.plan
        return plan.branch if plan else branch_of(self.history)

    @cached_property
    def status(self) -> RunStatus | None:
        """Unlike the rest, it asks git how the branch stands now."""
        return run_status_of(self.project, self.journal)

    @cached_property
    def retries(self) -> dict[str, str]:
        """The command for each blocked task."""
        if not (status := self.status) or self.command == "review":
            return {}
        return {task: command_to_go_on(status, task) for task in blocked_tasks(status)}

    @cached_property
    def plan(self) -> Plan | None:
        """With the repairs of the second opinion's findings."""
        if (event := self.history.plan) is None:
            return None
        return with_repairs(parse_plan(event.text, event.path), self.history, on_branch=())

    @cached_property
    def prompt(self) -> PromptStory | None:
        return prompt_story(self.journal)

    @cached_property
    def opinion(self) -> SecondOpinion:
        return opinion_of(self.history)

    @property
    def _items(self) -> tuple[Item, ...]:
        priority = self.history.private_priority
        return priority.items if priority else ()

    @property
    def items(self) -> list[Item]:
        """What it took up of the sources. A private item has only its link."""
        items = (item for item in self._items if item.key)
        return [i.reference() if self.is_private and not i.is_public else i for i in items]

    @cached_property
    def not_reproduced(self) -> tuple[str, ...]:
        """Only of work that changed something."""
        if not self.history.has_changed_files:
            return ()
        return not_reproduced(self._items, list(failures_mended(self.history)))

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
            return self.prompt.given.title if self.prompt else "A loop on one prompt"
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
        return self.prompt.turns if self.prompt else attempts_in(self.journal.events)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.history.total.seconds)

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
        told = []
        for state in task_states(self.plan, done, self.history, self.is_live):
            name = state.task.id
            report = task_report(
                state, self.history, evidence.get(name), self.opinion, self.private
            )
            told.append(TaskStory(report, attempts[name]))
        return told

    @property
    def done(self) -> int:
        return sum(told.report.state == "done" for told in self.tasks)

    @cached_property
    def tasks_in_brief(self) -> list[TaskStory]:
        """Of a long plan, first those that need a person, then those that were worked on."""
        ranked = sorted(self.tasks, key=lambda told: (not told.needs_a_person, not told.attempts))
        chosen = {told.report.task.id for told in ranked[:_MOST_TASKS]}
        return [told for told in self.tasks if told.report.task.id in chosen]

    def work_of(self, told: TaskStory) -> LandedWork | UnlandedWork | None:
        history, name = self.history, told.report.task.id
        if event := told.report.evidence:
            return LandedWork(event.parent, event.commit, event.files) if event.files else None
        handed_in = history.tasks[name].handed_in
        tip = history.accepted[-1].commit if history.accepted else None
        parent = (handed_in and handed_in.parent) or tip or (history.branch and history.branch.base)
        return self._unlanded(name, parent) if parent else None

    @property
    def work_of_the_prompt(self) -> LandedWork | UnlandedWork | None:
        if self.prompt and (event := self.prompt.committed):
            return LandedWork(event.parent, event.commit, event.files)
        return self._unlanded(PROMPT_TASK, self.prompt.given.base) if self.prompt else None

    def _unlanded(self, task: str, parent: str) -> UnlandedWork | None:
        patch = patch_path(self.journal, task)
        return UnlandedWork(parent, patch) if patch.is_file() and patch.stat().st_size else None

    def diff(self, work: LandedWork | UnlandedWork, is_full: bool) -> list[diffs.FileDiff]:
        limits = diffs.FULL if is_full else diffs.BRIEF
        if isinstance(work, LandedWork):
            return diffs.of_commit(self.project, work.parent, work.commit, work.files, limits)
        return diffs.of_patch(self.project, work.parent, work.patch, limits)
