"""What the run's accepted commits hold later work to: green checks, tests and proofs."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache, partial

from orchestrator.gate.checks import Check, verify_checks
from orchestrator.gate.gate import Gate
from orchestrator.gate.protected import Protected
from orchestrator.gate.verdict import TaskProof
from orchestrator.state.events import Accepted
from orchestrator.state.history import History
from orchestrator.state.plan import Plan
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
        self._since_base = lru_cache(1)(partial(self._between, self.base))
        """The reference and every proof ask about the same tip."""
        self._tests: dict[tuple[str, str], str] = {}
        """By a tree of tests and a commit: those tests as that commit advanced them."""

    @cached_property
    def protected(self) -> Protected:
        return self._gate.protected(self.base, self._verify)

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

    def commits(self, start: str, tip: str) -> list[str]:
        """Those after `start`, oldest first."""
        line = [self.base, *self._since_base(tip)]
        return line[line.index(start) + 1 :] if start in line else self._between(start, tip)

    def _between(self, start: str, tip: str) -> list[str]:
        return self._store.git("rev-list", "--first-parent", "--reverse", f"{start}..{tip}").split()

    def reference(self, tip: str) -> str:
        """A tree with the protected files that judge the next task."""
        return self._tests_since(self.base, tip)

    def tests_of(self, proof: TaskProof, tip: str) -> str:
        """A tree with the protected files that a done task is held to."""
        return self._tests_since(proof.commit, tip)

    def _tests_since(self, start: str, tip: str) -> str:
        """The protected files of `start`, advanced by the changes that were allowed since: a
        task's accepted ones, and all of a person's."""
        advanced = {event.commit: event.advanced for event in self._history.accepted}
        tests = start
        for commit in self.commits(start, tip):
            ours = commit in self._history.our_commits
            if ours and not advanced.get(commit):
                continue
            if (tests, commit) not in self._tests:
                changes = self.protected.changes(tests if ours else f"{commit}^", commit)
                entries = {c.path: c.new for c in changes if not ours or c.path in advanced[commit]}
                self._tests[tests, commit] = self._store.overlay(tests, entries)
            tests = self._tests[tests, commit]
        return tests

    def proofs(self, tip: str) -> list[TaskProof]:
        """Of the done tasks that are on the branch, and that no later one has superseded."""
        accepted, commits = self._history.accepted, set(self.commits(self.base, tip))
        superseded = {task_id for event in accepted for task_id in event.supersedes}
        standing = (e for e in accepted if e.task not in superseded and e.commit in commits)
        return list(map(self._proof, standing))

    def _proof(self, event: Accepted) -> TaskProof:
        commands = (self._unmasked.get(each.command, each.command) for each in event.verify)
        passed = self._checks_except([name for name, ok in event.checks.items() if not ok])
        return TaskProof(event.task, verify_checks(commands), event.commit, event.files, passed)
