"""Joins the agent's work with our own files, and takes the result through the checks."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from orchestrator.adapters.stacks.node import formatters
from orchestrator.gate.examiner import Examiner, Round, rejection
from orchestrator.gate.screening import screen
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.store import GitStore
from orchestrator.gate.verdict import Outcome, Rejection
from orchestrator.system.redaction import redact


@dataclass(frozen=True)
class Candidate:
    parent: str
    work: str
    own_files: Mapping[str, str]

    def commit(self, store: GitStore) -> str:
        entries = {path: store.add_text(text) for path, text in self.own_files.items()}
        return store.draft(store.overlay(self.work, entries), self.parent)

    def without(self, paths: list[str]) -> "Candidate":
        return replace(self, own_files={p: t for p, t in self.own_files.items() if p not in paths})


@dataclass(frozen=True)
class Checked:
    candidate: Candidate
    commit: str
    round: Round


class CandidateChecker:
    def __init__(
        self, examiner: Examiner, must_pass: frozenset[str], untouchable: frozenset[str]
    ) -> None:
        self._examiner = examiner
        self._store = examiner.store
        self._must_pass = must_pass
        self._untouchable = untouchable

    def check(self, candidate: Candidate, verify_first: Sequence[str] = ()) -> Checked:
        """`verify_first` is a `verify` that is likelier to fail than the checks."""
        commit = candidate.commit(self._store)
        self._examiner.set_up(commit)
        if self._format(candidate):
            candidate = self._with_rewritten_own_files(candidate, self._files_now())
            commit = candidate.commit(self._store)
        if failure := self._examiner.run_with_retry("verify", commit, verify_first).failure:
            raise rejection("verify", "The task's verify", failure)
        checked = self._run(candidate, commit)
        if (folded := self._fold(checked)) != candidate:
            self._examiner.passes.saw_rewriting(self._examiner.stage(commit))
            screen(self._store, folded.parent, folded.work)
            commit = folded.commit(self._store)
            self._examiner.set_up(commit)
            checked = self._run(folded, commit)
        failure = checked.round.failure
        return self._second_try(checked, failure) if failure else checked

    def _run(self, candidate: Candidate, commit: str) -> Checked:
        return Checked(candidate, commit, self._examiner.run_checks(commit, self._must_pass))

    def _second_try(self, first: Checked, failure: Outcome) -> Checked:
        """It runs without our own files, so that they never cost the agent an attempt."""
        if failure.timed_out:
            raise rejection("check", "The check", failure)
        own = list(first.candidate.own_files)
        bare = first.candidate.without(own)
        second = self._run(bare, bare.commit(self._store))
        if second.round.failure and second.round.failure.command != failure.command:
            second = self._run(bare, second.commit)  # That one has not had its second try.
        if second.round.failure:
            raise rejection("check", "The check", second.round.failure)
        third = self._run(first.candidate, first.commit) if own else second
        if not third.round.failure:
            self._examiner.on_flaky(failure.command)
            return third
        named = [path for path in own if path.rpartition("/")[2] in third.round.failure.output]
        if named and named != own:
            fewer = first.candidate.without(named)
            fourth = self._run(fewer, fewer.commit(self._store))
            return second if fourth.round.failure else fourth
        return second

    def _format(self, candidate: Candidate) -> bool:
        configured = self._store.project.config.format_command
        bench = self._examiner.bench
        lines = formatters(bench.tree.path) if configured is None else filter(None, [configured])
        paths = shlex.join(f"./{p}" if p.startswith("-") else p for p in candidate.own_files)
        ran = False
        for line in lines if paths else ():
            # Its status is of no interest: many formatters fail on a file type they don't know.
            filled = line.replace("{files}", paths) if "{files}" in line else f"{line} {paths}"
            bench.runner.shell(filled, Role.CHECK, self._examiner.workspace.check_timeout())
            ran = True
        return ran

    def _files_now(self) -> str:
        tree, oversize = self._examiner.bench.tree.snapshot(tracked_only=True)
        if oversize:
            raise Rejection("size", f"After the checks: {oversize}")
        return tree

    def _fold(self, checked: Checked) -> Candidate:
        """What a check rewrote, as a formatter or an auto-fix does, joins the candidate."""
        now = self._files_now()
        rewritten = {
            change.path: change.new
            for change in self._store.changes(checked.commit, now)
            if change.path not in self._untouchable
        }
        candidate = checked.candidate
        if rewritten:
            candidate = replace(candidate, work=self._store.overlay(candidate.work, rewritten))
        unchanged = now == self._store.tree_of(checked.commit)
        return candidate if unchanged else self._with_rewritten_own_files(candidate, now)

    def _with_rewritten_own_files(self, candidate: Candidate, tree: str) -> Candidate:
        own = dict(candidate.own_files)
        for path, text in own.items():
            rewritten = self._store.git.read(tree, path)
            if rewritten and (not path.endswith(".json") or _same_json(text, rewritten)):
                own[path] = text if rewritten == text.removeprefix("\ufeff") else redact(rewritten)
        return replace(candidate, own_files=own)


def _same_json(ours: str, rewritten: str) -> bool:
    """A check may lay out the plan as it likes, but not tick a task in it."""
    try:
        return bool(json.loads(ours) == json.loads(rewritten))
    except (ValueError, RecursionError):
        return False
