"""What the run's accepted commits oblige later work to: green checks, tests and promises."""

from collections.abc import Collection, Sequence
from functools import cached_property

from orchestrator.gate.protected import Protected
from orchestrator.gate.verdict import Promise
from orchestrator.run.loop.run import Run
from orchestrator.state.history import Event
from orchestrator.state.plan import Plan
from orchestrator.system.redaction import redact


class Ledger:
    def __init__(self, run: Run, plan: Plan) -> None:
        assert run.history.branch
        self.base: str = run.history.branch["base"]
        self._run = run
        self._verify = [line for task in plan.tasks for line in task.verify]
        self._unmasked = {redact(line): line for line in self._verify}
        self._store = run.workspace.store
        self._cache: dict[tuple[str, ...], str] = {}
        self._promises: dict[str, Promise] = {}
        self._line = [self.base]
        """The base, and the commits from it to the tip that was last asked about."""

    @cached_property
    def protected(self) -> Protected:
        return Protected(self._store, self._run.workspace.checks, self.base, self._verify)

    def green_checks(self, without: Sequence[Event] = ()) -> frozenset[str]:
        """A check that has turned green must stay so."""
        history = self._run.history
        assert history.baseline
        since = [event for event in history.accepted if event["seq"] > history.baseline["seq"]]
        since = since[: since.index(without[0])] if without and without[0] in since else since
        turned = {name for event in since for name, ok in event["checks"].items() if ok}
        return self._checks_except(set(history.baseline["red"]) - turned)

    def green_at_start(self) -> frozenset[str]:
        history = self._run.history
        assert history.first_baseline and history.baseline
        return self._checks_except({*history.baseline["red"], *history.first_baseline["red"]})

    def _checks_except(self, red: Collection[str]) -> frozenset[str]:
        """The journal masks a secret in a command. A check that it does not name must pass."""
        return frozenset(check for check in self._run.workspace.checks if redact(check) not in red)

    def commits(self, start: str, tip: str) -> list[str]:
        """Those after `start`, oldest first."""
        line, accepted = self._line, self._run.history.accepted
        if tip not in line:
            step = (accepted[-1]["parent"], accepted[-1]["commit"]) if accepted else None
            is_next = step == (line[-1], tip)
            self._line = line = (
                [*line, tip] if is_next else [self.base, *self._list(self.base, tip)]
            )
        if start in line and tip in line:
            return line[line.index(start) + 1 : line.index(tip) + 1]
        return self._list(start, tip)

    def _list(self, start: str, tip: str) -> list[str]:
        return self._store.git("rev-list", "--first-parent", "--reverse", f"{start}..{tip}").split()

    def tests_since(self, start: str, commits: Sequence[str]) -> str:
        """The protected files of `start`, advanced by the changes that were allowed since: a
        task's accepted ones, and all of a person's."""
        advanced = {event["commit"]: event["advanced"] for event in self._run.history.accepted}
        tests = start
        for commit in commits:
            ours = commit in self._run.history.our_commits
            if ours and not advanced.get(commit):
                continue
            if (tests, commit) not in self._cache:
                changes = self.protected.changes(tests if ours else f"{commit}^", commit)
                entries = {c.path: c.new for c in changes if not ours or c.path in advanced[commit]}
                self._cache[tests, commit] = self._store.overlay(tests, entries)
            tests = self._cache[tests, commit]
        return tests

    def reference(self, tip: str) -> str:
        return self.tests_since(self.base, self.commits(self.base, tip))

    def promises(self, tip: str) -> list[Promise]:
        accepted, commits = self._run.history.accepted, set(self.commits(self.base, tip))
        superseded = {task_id for event in accepted for task_id in event["supersedes"]}
        return [
            self._promises.get(event["commit"]) or self._promise(event)
            for event in accepted
            if event["task"] not in superseded and event["commit"] in commits
        ]

    def tests_of(self, promise: Promise, commit: str) -> str:
        """A tree with the task's tests as it left them, and as allowed changes up to `commit`
        have made them."""
        return self.tests_since(promise.commit, self.commits(promise.commit, commit))

    def _promise(self, event: Event) -> Promise:
        verify = tuple(
            self._unmasked.get(item["command"], item["command"]) for item in event["verify"]
        )
        checks = self._checks_except([name for name, ok in event["checks"].items() if not ok])
        promise = Promise(event["task"], verify, event["commit"], tuple(event["files"]), checks)
        return self._promises.setdefault(promise.commit, promise)
