"""Starts and ends one command's work on a journal, and makes the parts that do the work."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import msgspec

from orchestrator import __version__
from orchestrator.adapters.agents import agent_for
from orchestrator.gate.gate import Gate
from orchestrator.gate.trees.workspace import Workspace, open_workspace
from orchestrator.learning.memory.in_run import RunMemory
from orchestrator.learning.skills.in_run import RunSkills
from orchestrator.run.budget import Budget, bounds_in_words
from orchestrator.run.calling import AgentCaller
from orchestrator.run.consulting import Consultant
from orchestrator.run.money import Money
from orchestrator.run.planning.planner import Planner
from orchestrator.state.events import Ended, EndReason, Started
from orchestrator.state.heartbeat import beating, seconds_beyond
from orchestrator.state.journal import Journal, Journals
from orchestrator.system.commits import held_commits, on_no_branch, release
from orchestrator.system.errors import BadEnvironment, CompoundError, LimitReached
from orchestrator.system.identity import Identity, identify
from orchestrator.system.lock import run_lock
from orchestrator.system.project import Project

_DAYS_HELD = 30


class Run:
    """Only the code that begins a piece of work holds this. It hands each part what that needs."""

    def __init__(self, workspace: Workspace, journal: Journal, money: Money) -> None:
        project = workspace.project
        agent = agent_for(project)
        self.project = project
        self.workspace = workspace
        self.journal = journal
        self.history = journal.history
        self.budget = Budget(project.config, self.history, money, workspace.deadline, agent)
        self.caller = AgentCaller(project, journal, self.budget, workspace.stopping)
        self.consultant = Consultant(workspace, journal, self.budget, self.caller)

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.workspace, self.journal, self.workspace.checks)

    @cached_property
    def reviewer(self) -> AgentCaller:
        project, stopping = self.project.for_the_reviewer, self.workspace.stopping
        if project is self.project:
            return self.caller
        return AgentCaller(project, self.journal, self.budget, stopping)

    @cached_property
    def identity(self) -> Identity:
        """An analysis alone promises to change nothing in the repository."""
        return identify(self.project.root, may_mark=self.history.command != "analyze")

    @cached_property
    def memory(self) -> RunMemory:
        asker = self.consultant.optional_memory_asker
        return RunMemory(self.project, self.journal, self.identity, asker)

    @cached_property
    def skills(self) -> RunSkills:
        return RunSkills(self.project, self.journal, self.identity)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.consultant, self.memory, self.skills)

    def announce_bounds(self, iterations: int | None = None) -> None:
        """Once for all the runs that share its money."""
        money = self.budget.money
        if not money.is_announced:
            money.is_announced = True
            self.project.notify(bounds_in_words(self.project, money.limit_usd, iterations))


@contextmanager
def running(
    project: Project, journal: Journal, started: Started, money: Money | None = None
) -> Iterator[Run]:
    """`money` is for a run that shares its limit with others. An error or a stop is recorded
    as the run's end."""
    with open_workspace(project) as workspace:
        journal.record(
            msgspec.structs.replace(
                started,
                pid=os.getpid(),
                unrecorded_seconds=seconds_beyond(journal.heartbeat, journal.history),
                tool=project.config.tool,
                version=__version__,
                directory=str(project.root),
            )
        )
        try:
            with beating(journal.heartbeat, journal.seconds_worked):
                yield Run(workspace, journal, money or Money(project.config.max_cost_usd))
        except KeyboardInterrupt:
            journal.record(Ended("interrupted", "It was stopped."))
            raise
        except CompoundError as error:
            if journal.history.accepted:
                error.fix += " Finished tasks are kept."
            reason: EndReason = "limit" if isinstance(error, LimitReached) else "error"
            with suppress(OSError):  # The error may be that the disk is full.
                journal.record(Ended(reason, error.problem, error.fix))
            raise


@contextmanager
def sole_run(project: Project) -> Iterator[None]:
    """Surrounds any command that makes commits: it takes the lock, and at the end lets git
    prune the commits that nobody awaits."""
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
                yield task.accepted.commit
        if history.taking_back:
            yield history.taking_back.commit
