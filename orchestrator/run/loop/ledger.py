"""What the run's accepted commits hold later work to: green checks, tests and proofs.

The tests and proofs follow from the branch, so they are the same on a machine with no journal.
"""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache, partial

from orchestrator.core.text import one_line
from orchestrator.gate.checks import Check, verify_checks
from orchestrator.gate.gate import Gate
from orchestrator.gate.protected import Protected
from orchestrator.gate.verdict import TaskProof
from orchestrator.state.events import Accepted, Branched
from orchestrator.state.history import History
from orchestrator.state.plan import Plan
from orchestrator.state.second_opinion import is_reviewers_task
from orchestrator.state.task import Task
from orchestrator.system.commits import Commit, commits_between, unshared_commits
from orchestrator.system.redaction import redact


class Ledger:
    def __init__(self, history: History, gate: Gate, plan: Plan) -> None:
        assert history.branch
        self.base = history.branch.base
        self._history = history
        self._gate = gate
        self._store = gate.store
        self._verify = [line for task in plan.tasks for line in task.verify]
        self._unmasked = {redact(line): line for line in self._verify}
        self._tasks = {one_line(task.id): task for task in plan.tasks}
        self._start = self._first_parent_of_the_work(history.branch)
        self._since_start = lru_cache(1)(partial(commits_between, self._store.git, self._start))
        """The reference and every proof ask about the same tip."""
        self._tests: dict[tuple[str, str], str] = {}
        """By a tree of tests and a commit: those tests as that commit advanced them."""

    def _first_parent_of_the_work(self, branch: Branched) -> str:
        """The commit before the first task that only this branch has, whichever run did that
        task."""
        project = self._store.project
        if branch.fork != branch.base:
            commits = commits_between(project.git, branch.fork, branch.base)
        else:
            own = [branch.name, f"{project.config.branch_prefix}*"]
            commits = unshared_commits(project.git, branch.base, own)
        return next((each.parents[0] for each in commits if each.task and each.parents), self.base)

    @cached_property
    def protected(self) -> Protected:
        return self._gate.protected(self._start, self._verify)

    def green_checks(self, without: Sequence[Accepted] = ()) -> frozenset[Check]:
        """A check that has turned green must stay so, unless the task that did it is taken back."""
        baseline = self._history.baseline
        assert baseline
        since = [event for event in self._history.accepted if event.seq > baseline.seq]
        since = since[: since.index(without[0])] if without and without[0] in since else since
        turned = {name for event in since for name, ok in event.checks.items() if ok}
        return self._checks_except(baseline.red.keys() - turned)

    def green_at_start(self) -> frozenset[Check]:
        history = self._history
        assert history.first_baseline and history.baseline
        return self._checks_except({*history.baseline.red, *history.first_baseline.red})

    def _checks_except(self, red: Collection[str]) -> frozenset[Check]:
        """A check that the journal does not name must pass."""
        return frozenset(check for check in self._gate.checks if check.id not in red)

    def commits(self, start: str, tip: str) -> list[Commit]:
        """Those after `start`, oldest first."""
        line = self._since_start(tip)
        ids = [self._start, *(commit.id for commit in line)]
        if start in ids:
            return line[ids.index(start) :]
        return commits_between(self._store.git, start, tip)

    def reference(self, tip: str) -> str:
        """A tree with the protected files that judge the next task."""
        return self._tests_since(self._start, tip)

    def tests_of(self, proof: TaskProof, tip: str) -> str:
        """A tree with the protected files that a done task is held to."""
        return self._tests_since(proof.commit, tip)

    def _tests_since(self, start: str, tip: str) -> str:
        """The protected files of `start`, advanced by the changes that were allowed since: a
        task's accepted ones, and all of a person's."""
        recorded = {event.commit: event.advanced for event in self._history.accepted}
        tests = start
        for commit in self.commits(start, tip):
            is_a_task = bool(commit.task) and len(commit.parents) == 1
            ours = is_a_task or commit.id in self._history.our_commits
            advanced = recorded.get(commit.id, commit.advances)
            if ours and not advanced:
                continue
            if (tests, commit.id) not in self._tests:
                is_whole = not ours or advanced == ("*",)
                changes = self.protected.changes(f"{commit.id}^" if is_whole else tests, commit.id)
                entries = {c.path: c.new for c in changes if is_whole or c.path in advanced}
                self._tests[tests, commit.id] = self._store.overlay(tests, entries)
            tests = self._tests[tests, commit.id]
        return tests

    def proofs(self, tip: str, done: Collection[str]) -> list[TaskProof]:
        """The proofs of the done tasks that are on the branch, and that no later one has
        superseded."""
        commits, history = self.commits(self._start, tip), self._history
        accepted = {event.commit: event for event in history.accepted}
        superseded = {name for each in commits for name in accepted.get(each.id, each).supersedes}
        proofs: dict[str, TaskProof] = {}
        for commit in commits:
            task = self._tasks.get(commit.task)
            if task is None and is_reviewers_task(commit.task):  # The checks run its tests.
                task, done = Task(commit.task, commit.subject), {*done, commit.task}
            if event := accepted.get(commit.id):
                proofs[event.task] = self._proof(event)
            elif task and task.id in done and commit.id not in history.our_commits:
                changes = self._store.changes(commit.parents[0], commit.id)
                files, verify = tuple(c.path for c in changes), verify_checks(task.verify)
                proofs[task.id] = TaskProof(
                    task.id, verify, commit.id, files, self.green_at_start()
                )
        return [proof for name, proof in proofs.items() if name not in superseded]

    def _proof(self, event: Accepted) -> TaskProof:
        commands = (self._unmasked.get(each.command, each.command) for each in event.verify)
        passed = self._checks_except([name for name, ok in event.checks.items() if not ok])
        verify = verify_checks(commands)
        return TaskProof(event.task, verify, event.commit, event.files, passed, event.proof)
