"""Joins the agent's work with our own files, and takes the result through the checks."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from orchestrator.adapters.stacks.node import formatters
from orchestrator.gate.checks import Check, CheckResult, CheckRunner, Round
from orchestrator.gate.screening import screen
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.store import GitStore
from orchestrator.gate.verdict import ChecksPassed, Rejection, Submission, rejection_for
from orchestrator.system.files import BOM
from orchestrator.system.redaction import redact


def check_candidate(
    runner: CheckRunner, checks: Sequence[Check], submission: Submission
) -> ChecksPassed | Rejection:
    """Raises SetupFailed."""
    store = runner.store
    try:
        tried = _Checker(runner, checks, submission).check()
    except _Refused as refused:
        return refused.rejection
    if tried.round.failure:
        return rejection_for(tried.round.failure, tried.round.results)
    changes = store.changes(submission.parent, tried.candidate.work)
    return ChecksPassed(
        commit=tried.commit,
        tree=store.tree_of(tried.commit),
        files=tuple(change.path for change in changes),
        results=tried.round.results,
        left_out=tuple(p for p in submission.own_files if p not in tried.candidate.own_files),
    )


@dataclass(frozen=True)
class _Candidate:
    parent: str
    work: str
    own_files: Mapping[str, str]

    def commit(self, store: GitStore) -> str:
        entries = {path: store.add_text(text) for path, text in self.own_files.items()}
        return store.draft(store.overlay(self.work, entries), self.parent)

    def without(self, paths: list[str]) -> "_Candidate":
        return replace(self, own_files={p: t for p, t in self.own_files.items() if p not in paths})


@dataclass(frozen=True)
class _Tried:
    candidate: _Candidate
    commit: str
    round: Round


class _Refused(Exception):
    """What a check or a formatter wrote must reach no commit."""

    def __init__(self, rejection: Rejection) -> None:
        self.rejection = rejection


class _Checker:
    def __init__(
        self, runner: CheckRunner, checks: Sequence[Check], submission: Submission
    ) -> None:
        self._runner = runner
        self._store = runner.store
        self._checks = checks
        self._submission = submission

    def check(self) -> _Tried:
        submission = self._submission
        candidate = _Candidate(submission.parent, submission.work, submission.own_files)
        commit = candidate.commit(self._store)
        self._runner.set_up(commit)
        if self._format(candidate):
            candidate = self._with_rewritten_own_files(candidate, self._files_now())
            commit = candidate.commit(self._store)
        tried = self._run(candidate, commit)
        if (rewritten := self._with_rewrites(tried)) != candidate:
            self._runner.forget_passes(commit)
            if rejection := screen(self._store, submission, rewritten.work):
                raise _Refused(rejection)
            commit = rewritten.commit(self._store)
            self._runner.set_up(commit)
            tried = self._run(rewritten, commit)
        failure = tried.round.failure
        return self._second_try(tried, failure) if failure and not failure.timed_out else tried

    def _run(self, candidate: _Candidate, commit: str) -> _Tried:
        must_pass = self._submission.green_checks
        return _Tried(candidate, commit, self._runner.run("check", commit, self._checks, must_pass))

    def _second_try(self, first: _Tried, failure: CheckResult) -> _Tried:
        """It runs without our own files, so that they never cost the agent an attempt."""
        own = list(first.candidate.own_files)
        bare = first.candidate.without(own)
        second = self._run(bare, bare.commit(self._store))
        if second.round.failure and second.round.failure.check != failure.check:
            second = self._run(bare, second.commit)  # That one has not had its second try.
        if second.round.failure:
            return second
        third = self._run(first.candidate, first.commit) if own else second
        if not third.round.failure:
            self._runner.note_flaky(failure.check)
            return third
        named = [path for path in own if path.rpartition("/")[2] in third.round.failure.output]
        if named and named != own:
            fewer = first.candidate.without(named)
            fourth = self._run(fewer, fewer.commit(self._store))
            return second if fourth.round.failure else fourth
        return second

    def _format(self, candidate: _Candidate) -> bool:
        """Runs the project's formatter on our own files, and returns whether there is one."""
        configured, tree = self._store.project.config.format_command, self._runner.tree
        lines = formatters(tree.tree.path) if configured is None else filter(None, [configured])
        paths = shlex.join(f"./{p}" if p.startswith("-") else p for p in candidate.own_files)
        ran = False
        for line in lines if paths else ():
            # Its status is of no interest: many formatters fail on a file type they don't know.
            filled = line.replace("{files}", paths) if "{files}" in line else f"{line} {paths}"
            tree.runner.shell(filled, Role.CHECK, self._runner.workspace.check_timeout())
            ran = True
        return ran

    def _files_now(self) -> str:
        tree, oversize = self._runner.tree.tree.snapshot(tracked_only=True)
        if oversize:
            raise _Refused(Rejection("size", f"After the checks: {oversize}"))
        return tree

    def _with_rewrites(self, tried: _Tried) -> _Candidate:
        """What a check rewrote, as a formatter or an auto-fix does, joins the candidate."""
        now, candidate = self._files_now(), tried.candidate
        if now == self._store.tree_of(tried.commit):
            return candidate
        rewritten = {
            change.path: change.new
            for change in self._store.changes(tried.commit, now)
            if change.path not in self._submission.untouchable
        }
        candidate = replace(candidate, work=self._store.overlay(candidate.work, rewritten))
        return self._with_rewritten_own_files(candidate, now)

    def _with_rewritten_own_files(self, candidate: _Candidate, tree: str) -> _Candidate:
        own = dict(candidate.own_files)
        for path, text in own.items():
            rewritten = self._store.git.read(tree, path)
            ours = text.removeprefix(BOM)  # Git's reader takes it off the other.
            if not rewritten or rewritten == ours:
                continue
            if not path.endswith(".json") or _same_json(ours, rewritten):
                own[path] = redact(rewritten)
        return replace(candidate, own_files=own)


def _same_json(ours: str, rewritten: str) -> bool:
    """A check may lay out the plan as it likes, but not tick a task in it."""
    try:
        return bool(json.loads(ours) == json.loads(rewritten))
    except (ValueError, RecursionError):
        return False
