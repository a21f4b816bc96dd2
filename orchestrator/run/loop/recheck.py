"""At the end, proves every done task once more, and takes back a commit that undid one."""

from bisect import bisect_left
from dataclasses import replace

from orchestrator.core.text import one_line
from orchestrator.gate.candidate import check_candidate
from orchestrator.gate.checks import CheckResult, SetupFailed
from orchestrator.gate.done_tasks import broken_proof
from orchestrator.gate.gate import Gate
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.replay import is_notes, replay
from orchestrator.gate.verdict import Rejection, TaskProof
from orchestrator.learning.memory.sections import without_tasks
from orchestrator.run.loop.assignment import done_in
from orchestrator.run.loop.landing import Lander
from orchestrator.run.loop.pending_work import save_accepted
from orchestrator.state.events import (
    Accepted,
    Rechecked,
    Rejected,
    TakenBack,
    TakingBack,
    Withdrawn,
)
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.files import edited


class Recheck:
    def __init__(self, journal: Journal, gate: Gate, lander: Lander) -> None:
        self._journal = journal
        self._history = journal.history
        self._gate = gate
        self._store = gate.store
        self._lander = lander
        self._ledger = lander.ledger

    def holds(self) -> bool:
        """Proves each done task on the tip. False if a commit was taken back, so that there is work
        again."""
        history, tip = self._history, self._lander.tip()
        if not history.accepted or (history.rechecked and history.rechecked.commit == tip):
            return True
        self._gate.runner.log_to("recheck")
        by_others = {}
        last = history.accepted[-1]
        for proof in self._ledger.proofs(tip, done_in(self._lander.plan())):
            just_proven = proof.task_id == last.task and last.commit == tip
            if just_proven or (failure := self._failure_at(tip, proof)) is None:
                continue
            culprit = self._culprit(proof, tip)
            if culprit and self._take_back(culprit, proof, failure, tip):
                return False
            by_others[proof.task_id] = failure.command
        self._journal.record(Rechecked(tip, by_others))
        return True

    def finish_taking_back(self) -> None:
        """A resumed run starts with this too."""
        if (event := self._history.taking_back) is None:
            return
        if self._lander.move_to(event.parent, event.commit):
            culprit, *dependents = event.tasks
            for task_id in dependents:
                self._journal.record(Withdrawn(task_id))
            if self._history.tasks[culprit].landed:
                summary, output, broke = event.summary, event.output, (event.broke,)
                self._journal.record(
                    Rejected(culprit, "undo", summary, output, log="recheck", broke=broke)
                )
        self._journal.record(TakenBack())

    def _failure_at(
        self, commit: str, proof: TaskProof, tests_at: str | None = None
    ) -> CheckResult | None:
        runner = self._gate.runner
        try:
            runner.ensure_set_up(commit)
        except SetupFailed as failed:
            return failed.result
        tests = self._ledger.tests_of(proof, tests_at or commit)
        objection = broken_proof(runner, self._ledger.protected, commit, proof, tests)
        return objection.failure if objection else None

    def _culprit(self, proof: TaskProof, tip: str) -> Accepted | None:
        """The task whose commit first broke the proof. None if that is a person's commit, or if the
        proof fails even where it once passed."""
        commits = [proof.commit, *(each.id for each in self._ledger.commits(proof.commit, tip))]
        first_bad = bisect_left(
            commits[:-1], True, key=lambda commit: self._failure_at(commit, proof) is not None
        )
        by_commit = {event.commit: event for event in self._history.accepted}
        return by_commit.get(commits[first_bad]) if first_bad else None

    def _take_back(
        self, culprit: Accepted, proof: TaskProof, failure: CheckResult, tip: str
    ) -> bool:
        """Reverts the culprit alone if the rest stands without it, or else with all later tasks."""
        accepted = self._history.accepted
        later = accepted[accepted.index(culprit) + 1 :]
        for undone in ([culprit], [culprit, *later])[: 2 if later else 1]:
            if commit := self._revert(undone, proof, tip):
                for event in undone:
                    save_accepted(self._journal, self._store, event)
                self._journal.record(
                    TakingBack(
                        commit=commit,
                        parent=tip,
                        tasks=tuple(event.task for event in undone),
                        broke=proof.task_id,
                        summary=f"It undid {proof.task_id}: `{failure.command}` no longer passed.",
                        output=useful_part(failure.output),
                    )
                )
                self.finish_taking_back()
                return True
        return False

    def _revert(self, undone: list[Accepted], proof: TaskProof, tip: str) -> str | None:
        """A commit without those tasks, if it passes the checks and the proof holds again."""
        store, own_files = self._store, self._lander.own_files
        plan, ids = self._lander.plan(), [event.task for event in undone]
        work: str | None = store.tree_of(tip)
        for event in reversed(undone):
            work = work and self._without(event, work)
            if event.task in plan.by_id:
                plan = plan.with_state(event.task, False)
        if work is None:
            return None
        progress = edited(own_files.progress(tip), lambda log: without_tasks(log, ids))
        submission = replace(
            self._lander.submission(Task(proof.task_id, ""), tip, work),
            own_files=own_files.for_commit(plan, progress, tip),
            green_checks=self._ledger.green_checks(without=undone),
        )
        try:
            checked = check_candidate(self._gate.runner, submission, self._gate.standing(tip))
        except SetupFailed:
            return None
        if isinstance(checked, Rejection):
            return None
        names = ", ".join(map(one_line, ids))
        message = f"revert: take back {names}, which undid {one_line(proof.task_id)}\n"
        commit = store.commit(checked.tree, tip, message)
        if self._failure_at(commit, proof, tests_at=tip):
            return None
        store.hand_over(commit, tip)
        own_files.keep_copies(plan, progress)
        return commit

    def _without(self, event: Accepted, tree: str) -> str | None:
        """The tree without that commit's work. None if later work builds on it, which a later note
        in AGENTS.md does not."""
        store, commit = self._store, event.commit
        earlier = {path: store.entry(event.parent, path) for path in event.files}
        notes = {path for path in earlier if is_notes(store, tree, path)}
        for path in notes:
            if store.entry(tree, path) != store.entry(commit, path):
                earlier[path] = earlier[path] or store.add(b"")
        replayed = replay(store, commit, store.overlay(commit, earlier), tree)
        return replayed.tree if notes.issuperset(replayed.conflicts) else None
