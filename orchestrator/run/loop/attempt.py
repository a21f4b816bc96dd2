"""One attempt at a task: a fresh agent works in its job's tree, and the gate judges the result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from orchestrator.adapters.agents.protocol import Reply, Trouble
from orchestrator.core.text import shorten
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.replay import lost_change, replay
from orchestrator.gate.trees.workspace import Workspace, WorkTree
from orchestrator.gate.verdict import Rejection
from orchestrator.learning.memory.in_run import RunMemory
from orchestrator.learning.skills.in_run import RunSkills
from orchestrator.run.budget import Budget
from orchestrator.run.calling import AgentCaller, Errand
from orchestrator.run.loop.answer import carried_on, parse_answer
from orchestrator.run.loop.giving_up import last_attempt, stronger_model
from orchestrator.run.loop.landing import BranchMoved, Conflict, Lander, WeakTests
from orchestrator.run.loop.pending_work import PendingWork, Unlanded
from orchestrator.state.events import (
    Accepted,
    Answer,
    AttemptStarted,
    AttemptVoid,
    Conflicted,
    ProbesSurvived,
    Rejected,
    Reopened,
    Stage,
    Withdrawn,
)
from orchestrator.state.journal import Journal
from orchestrator.state.patches import task_folder
from orchestrator.state.plan import Plan
from orchestrator.state.prd import prd_sections
from orchestrator.state.task import Task
from orchestrator.system.errors import BadEnvironment, CompoundError, HeldUp, LimitReached
from orchestrator.system.files import remove, write_text
from orchestrator.system.redaction import redact, redact_output
from orchestrator.system.resources import render
from orchestrator.system.text import digest

FREE_CONFLICTS = 3
_MOST_IDLE_FAILURES = 3
_MOST_DONE_NAMED = 15
_CONFLICT_CHARACTERS = 30_000


@dataclass(frozen=True)
class Attempted:
    """What an agent's turn at a task left."""

    task: Task
    log: str
    answer: Answer
    reply: Reply
    work: Unlanded | None = None
    unseen: Callable[[], list[str]] = list
    """Names what the agent's tree held and the gate's cannot."""


@dataclass(frozen=True)
class _EarlierWork:
    is_in_tree: bool = False
    conflicts: tuple[str, ...] = ()
    """Its files that no longer fit the branch."""
    lost: str = ""
    """What it did to those, as a diff."""


class Attempts:
    def __init__(
        self,
        workspace: Workspace,
        journal: Journal,
        budget: Budget,
        caller: AgentCaller,
        lander: Lander,
        memory: RunMemory,
        skills: RunSkills,
    ) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._config = workspace.project.config
        self._journal = journal
        self._records = journal.history.tasks
        self._budget = budget
        self._caller = caller
        self._lander = lander
        self._memory = memory
        self._skills = skills
        self._pending = PendingWork(journal, workspace.store)
        self._in_trees: dict[int, tuple[str, Unlanded]] = {}
        """The task and the work that each job's tree was left with."""
        self._idle_failures: list[str] = []

    def make(self, task: Task, job: int, on_start: Callable[[], None]) -> Attempted | None:
        """Returns the work for `judge`, unless the attempt is rejected already. `on_start` is
        called as the attempt is counted."""
        tree, parent = self._workspace.agent_tree(job), self._lander.tip()
        log = f"{task_folder(task.id)}/attempt-{self._records[task.id].attempts_started + 1}"
        try:
            prompt, reply = self._let_the_agent_work(task, tree, parent, log, on_start)
        except LimitReached as limit:
            if not self._pending.hand_in_first(task.id, limit.problem):
                raise
            return None
        answer = parse_answer("" if reply.trouble else redact_output(reply.text), told=prompt)
        if first := self._records[task.id].strengthening:
            answer = carried_on(first.answer, answer)
        work = self._take(task, tree, parent, answer, reply)
        if isinstance(work, Rejection):
            self._reject(Attempted(task, log, answer, reply), work)
            return None
        self._in_trees[job] = (task.id, work)
        attempted = Attempted(task, log, answer, reply, work, self._unseen_files(tree))
        with self._journal.lock:  # No job's rejection may follow another's reopening.
            self._watch_for_a_broken_agent(task, reply, work.tree == self._store.tree_of(parent))
            if unfinished := _why_unfinished(reply, answer):
                self._reject(attempted, unfinished)
                return None
        return attempted

    def awaiting_verdict(self, task: Task) -> Attempted | None:
        """Work that was handed in just before a kill. It is judged without a new call of the
        agent."""
        record = self._records[task.id]
        if not (record.awaits_verdict and record.handed_in):
            return None
        work = self._pending.of(task.id, self._lander.tip())
        # Work that an earlier run left is handed in with no attempt in this one.
        log = record.log or f"{task_folder(task.id)}/attempt-1"
        return Attempted(task, log, record.handed_in.answer, Reply(""), work) if work else None

    def judge(self, attempted: Attempted) -> None:
        """Ends with the task landed or the attempt rejected, unless the branch moved under it."""
        task, work = attempted.task, attempted.work
        assert work
        may_send_back = not self._records[task.id].had_survivors and self._budget.has_room()
        match self._lander.land(task, work, attempted.answer, attempted.log, may_send_back):
            case WeakTests(survivors):
                self._pending.keep_as_first(task.id, work)
                self._journal.record(
                    ProbesSurvived(task.id, survivors, attempted.answer, work.parent)
                )
            case Accepted():
                self._pending.forget(task.id)
                self._memory.learn_from_task(task, self._store.patch)
            case Rejection() as rejection:
                self._reject(attempted, rejection)
            case Conflict(files) if self._records[task.id].conflicts < FREE_CONFLICTS:
                self._journal.record(Conflicted(task.id, files, attempted.log))
            case Conflict(files):
                summary = f"It conflicts with what landed meanwhile, in {', '.join(files)}."
                self._reject(attempted, Rejection("conflict", summary))
            case BranchMoved():
                self._journal.record(Withdrawn(task.id))

    def _let_the_agent_work(
        self, task: Task, tree: WorkTree, parent: str, log: str, on_start: Callable[[], None]
    ) -> tuple[str, Reply]:
        """Returns the prompt too."""
        own_files, plan = self._lander.own_files, self._lander.plan()
        record, stopping = self._records[task.id], self._workspace.stopping
        earlier = self._prepare(tree, task, parent)
        progress = own_files.progress_text(own_files.progress(parent))
        texts = {name: redact(text) for name, text in own_files.for_reading(plan, progress).items()}
        for name, text in texts.items():
            _put(tree.path, name, text)
        tree.files.hide_from_the_agents_git(texts)
        offer, brief = self._skills.for_task(task), self._memory.for_task(task, progress)
        prompt = self._prompt(plan, task, tree, offer.text, brief.text, earlier)
        number = record.attempts_started + 1
        stopping.check()
        with self._journal.lock:
            self._journal.record(
                AttemptStarted(task.id, task.title, number, log, tree.job, offer.tiers, brief.ids)
            )
            on_start()
        is_repair = record.last_rejection or record.strengthening or task.given_tests
        phase = "repair" if is_repair else "implement"
        errand = Errand(phase, prompt, log, task.id, stronger_model(record, self._config))
        if errand.model and not self._caller.has_fallen_back:
            self._journal.record(Stage(f"{task.id} gets the stronger model, {errand.model}"))
        try:
            return prompt, self._caller.call(errand, tree)
        except (CompoundError, KeyboardInterrupt) as stop:
            with suppress(CompoundError, OSError):  # What was paid for is kept.
                self._take(task, tree, parent, Answer(), Reply("", trouble=Trouble.FAILED))
            for_another_job = stopping.is_set() and not stopping.by_user
            if isinstance(stop, BadEnvironment | HeldUp) or for_another_job:
                self._journal.record(AttemptVoid(task.id))
            raise

    def _prepare(self, tree: WorkTree, task: Task, parent: str) -> _EarlierWork:
        work = self._pending.of(task.id, parent)
        held = self._in_trees.pop(tree.job, None)
        is_there = work and work.parent == parent and held == (task.id, work)
        if not is_there:
            tree.prepare_for_an_agent(parent)
        if work is None:
            if task.given_tests:
                tree.put_work(self._pending.with_given_tests(task.id, parent))
            return _EarlierWork()
        replayed = replay(self._store, work.parent, work.tree, parent)
        tree.put_work(replayed.tree)
        conflicts = replayed.conflicts
        lost = lost_change(self._store, work.parent, work.tree, conflicts) if conflicts else ""
        return _EarlierWork(replayed.tree != self._store.tree_of(parent), conflicts, lost)

    def _prompt(
        self, plan: Plan, task: Task, tree: WorkTree, skills: str, brief: str, earlier: _EarlierWork
    ) -> str:
        """Its size does not grow with the plan or the progress log. What changes least comes
        first, since a provider caches the start that prompts share."""
        needed = [plan.by_id[name] for name in task.depends_on or ()]
        history, record = self._journal.history, self._records[task.id]
        checks, number = history.latest_checks, record.attempts_started + 1
        return render(
            "run/loop/attempt",
            instructions=self._caller.instructions_for(tree),
            checks=self._workspace.checks,
            already_failing=history.red_checks,
            own_files=self._lander.own_files.names,
            plan=plan,
            skills=skills,
            brief=brief,
            hint=record.hint,
            findings=[other for other in needed if other.investigation and other.notes],
            task=task,
            rejection=None if record.strengthening else record.last_rejection,
            survivors=record.strengthening.survivors if record.strengthening else (),
            last_answer=record.handed_in.answer.summary if record.handed_in else "",
            prd=prd_sections(self._lander.prd),
            done=[other for other in plan.in_order if other.passes][-_MOST_DONE_NAMED:],
            failing_tests=checks.failing_tests if checks else (),
            work_kept=earlier.is_in_tree,
            conflicts=earlier.conflicts,
            lost=shorten(earlier.lost, _CONFLICT_CHARACTERS),
            side_by_side=self._config.jobs > 1,
            attempt=number,
            last_attempt=last_attempt(number, record, self._config),
        )

    def _take(
        self, task: Task, tree: WorkTree, parent: str, answer: Answer, reply: Reply
    ) -> Unlanded | Rejection:
        untouchable = self._lander.untouchable(task.may_change)
        return self._pending.take(task.id, tree.files, parent, untouchable, answer, reply)

    def _reject(self, attempted: Attempted, rejection: Rejection) -> None:
        task_id, work = attempted.task.id, attempted.work
        if self._pending.hand_in_first(task_id, rejection.summary):
            return
        rejection = _dispute(attempted, rejection) or rejection
        may_lack_a_file = rejection.kind in ("check", "verify", "no change")
        self._journal.record(
            Rejected(
                task_id,
                kind=rejection.kind,
                summary=rejection.summary + _after_denials(attempted.reply),
                output=rejection.output,
                command=rejection.command,
                promised=attempted.answer.promised,
                work=work.tree if work else None,
                change=digest(repr(self._store.changes(work.parent, work.tree))) if work else None,
                unseen=tuple(attempted.unseen()) if may_lack_a_file else (),
                log=attempted.log,
            )
        )

    def _watch_for_a_broken_agent(self, task: Task, reply: Reply, idle: bool) -> None:
        """Stops the run if the agent keeps failing without changing a file. That is the only sign
        that an `agentCommand` is logged out."""
        failed = idle and reply.trouble is Trouble.FAILED
        self._idle_failures = [*self._idle_failures, task.id] if failed else []
        if len(self._idle_failures) >= _MOST_IDLE_FAILURES:
            for task_id in dict.fromkeys(self._idle_failures):
                self._journal.record(Reopened(task_id))
            raise BadEnvironment(
                f"The agent failed {_MOST_IDLE_FAILURES} times in a row without changing a file. "
                + useful_part(reply.text, 1000),
                "Try it by hand: it may be logged out, or out of credit.",
            )

    def _unseen_files(self, tree: WorkTree) -> Callable[[], list[str]]:
        ours = self._lander.own_files.names

        @cache
        def look() -> list[str]:
            paths = tree.files.ignored_additions()
            return [path for path in paths if not any(name.startswith(path) for name in ours)][:10]

        if self._config.jobs > 1:  # By the verdict, the tree may be another task's.
            look()
        return look


def _why_unfinished(reply: Reply, answer: Answer) -> Rejection | None:
    if reply.trouble is Trouble.TIMED_OUT:
        return Rejection("timeout", "The agent ran out of time, or fell silent, and was ended.")
    if reply.trouble:
        return Rejection("crash", "The agent failed.", useful_part(reply.text, 1500))
    return Rejection("blocked", f"The agent says: {answer.blocked}") if answer.blocked else None


def _after_denials(reply: Reply) -> str:
    """The next attempt and the user both need to know that this way is closed."""
    return f" The agent was denied: {'; '.join(reply.denied[:3])}." if reply.denied else ""


def _dispute(attempted: Attempted, rejection: Rejection) -> Rejection | None:
    """The rejection for a repair whose agent leaves the reviewer's test failing, and says why."""
    answer, given = attempted.answer, attempted.task.given_tests
    fails = any(test.id in given for result in rejection.results for test in result.failed)
    reason = answer.blocked or ((answer.no_change or answer.changes_tests) if fails else "")
    if not (given and reason):
        return None
    return Rejection("disputed", f"The agent disputes the finding: {reason}", reason)


def _put(root: Path, name: str, text: str) -> None:
    """Whatever an earlier agent left in its way, such as a link, is removed."""
    for folder in (root / up for up in reversed(Path(name).parents)):
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
    remove(root / name)
    write_text(root / name, text)
