"""At the end, proves every done task once more, and takes back a commit that undid one."""

from bisect import bisect_left

from orchestrator.core.text import one_line
from orchestrator.gate.candidate import Candidate, CandidateChecker
from orchestrator.gate.expectations import broken_promise
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.replay import is_notes, replay
from orchestrator.gate.verdict import Outcome, Promise, Rejection
from orchestrator.run.loop import lessons
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.patches import save_accepted
from orchestrator.state.history import Event


class Recheck:
    def __init__(self, lander: Lander) -> None:
        self._lander = lander
        self._ledger = lander.ledger
        self._run = lander.run
        self._store = lander.run.workspace.store

    def holds(self) -> bool:
        """False if a commit was taken back, so that there is work again."""
        journal, history, tip = self._run.journal, self._run.history, self._lander.tip()
        if not history.accepted or (history.rechecked and history.rechecked["commit"] == tip):
            return True
        self._run.log_gate_to("recheck")
        by_others = {}
        last = history.accepted[-1]
        for promise in self._ledger.promises(tip):
            just_proven = promise.task_id == last["task"] and last["commit"] == tip
            if just_proven or (failure := self._failure_at(tip, promise)) is None:
                continue
            culprit = self._culprit(promise, tip)
            if culprit and self._take_back(culprit, promise, failure, tip):
                return False
            by_others[promise.task_id] = failure.command
        journal.record("rechecked", commit=tip, broken=by_others)
        return True

    def _failure_at(self, commit: str, promise: Promise) -> Outcome | None:
        examiner, protected = self._run.examiner, self._ledger.protected
        try:
            examiner.ensure_set_up(commit)
        except Rejection as failure:
            return Outcome(1, failure.summary, failure.output, 0, command="setup")
        tests = self._ledger.tests_of(promise, commit)
        objection = broken_promise(examiner, protected, commit, promise, tests)
        return objection.failure if objection else None

    def _culprit(self, promise: Promise, tip: str) -> Event | None:
        """None if it is a person's commit, or if the verify fails even where it once passed."""
        commits = [promise.commit, *self._ledger.commits(promise.commit, tip)]
        first_bad = bisect_left(
            commits[:-1], True, key=lambda commit: self._failure_at(commit, promise) is not None
        )
        by_commit = {event["commit"]: event for event in self._run.history.accepted}
        return by_commit.get(commits[first_bad]) if first_bad else None

    def _take_back(self, culprit: Event, promise: Promise, failure: Outcome, tip: str) -> bool:
        """Alone if the rest stands without it, or else with the tasks that landed after it."""
        accepted = self._run.history.accepted
        later = accepted[accepted.index(culprit) + 1 :]
        for undone in ([culprit], [culprit, *later])[: 2 if later else 1]:
            if commit := self._revert(undone, promise, tip):
                for event in undone:
                    save_accepted(self._run.journal, self._store, event)
                self._run.journal.record(
                    "taking_back",
                    commit=commit,
                    parent=tip,
                    tasks=[event["task"] for event in undone],
                    broke=promise.task_id,
                    summary=f"It undid {promise.task_id}: `{failure.command}` no longer passed.",
                    output=useful_part(failure.output),
                )
                self.finish_taking_back()
                return True
        return False

    def _revert(self, undone: list[Event], promise: Promise, tip: str) -> str | None:
        store, own_files = self._store, self._lander.own_files
        plan = self._lander.plan()
        work: str | None = store.tree_of(tip)
        for event in reversed(undone):
            work = work and self._without(event, work)
            if event["task"] in plan.by_id:
                plan = plan.with_state(event["task"], False)
        if work is None:
            return None
        names = ", ".join(one_line(event["task"]) for event in undone)
        progress = lessons.without_tasks(own_files.progress(tip), [e["task"] for e in undone])
        files = own_files.for_commit(plan, progress, tip)
        checker = CandidateChecker(
            self._run.examiner,
            self._ledger.green_checks(without=undone),
            self._lander.untouchable(),
        )
        try:
            checked = checker.check(Candidate(tip, work, files))
        except Rejection:
            return None
        message = f"revert: take back {names}, which undid {one_line(promise.task_id)}\n"
        commit = store.commit(store.tree_of(checked.commit), tip, message)
        self._run.history.our_commits.add(commit)
        if self._failure_at(commit, promise):
            return None
        store.hand_over(commit, tip)
        own_files.keep_copies(plan, progress)
        return commit

    def _without(self, event: Event, tree: str) -> str | None:
        """None if later work stands on that commit's. A later note in AGENTS.md does not."""
        store, commit = self._store, event["commit"]
        earlier = {path: store.entry(event["parent"], path) for path in event["files"]}
        notes = {path for path in earlier if is_notes(store, tree, path)}
        for path in notes:
            if store.entry(tree, path) != store.entry(commit, path):
                earlier[path] = earlier[path] or store.add(b"")
        replayed = replay(store, commit, store.overlay(commit, earlier), tree)
        return replayed.tree if notes.issuperset(replayed.conflicts) else None

    def finish_taking_back(self) -> None:
        """A resumed run starts with this too."""
        journal, history = self._run.journal, self._run.history
        if (event := history.taking_back) is None:
            return
        if self._lander.move_to(event["parent"], event["commit"]):
            culprit, *dependents = event["tasks"]
            for task_id in dependents:
                journal.record("withdrawn", task=task_id)
            if history.tasks[culprit].landed:
                journal.record(
                    "rejected",
                    task=culprit,
                    kind="undo",
                    summary=event["summary"],
                    output=event["output"],
                    promised=False,
                    work=None,
                    unseen=[],
                    log="recheck",
                    broke=[event["broke"]],
                )
        journal.record("taken_back")
