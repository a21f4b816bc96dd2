"""Joins the agent's work with our own files, and takes the result through the checks."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.stacks.node import formatters
from orchestrator.gate.changes import sort_changes
from orchestrator.gate.checks import CheckResult, Round, can_select
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.screening import screen
from orchestrator.gate.standing import Standing
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.store import GitStore
from orchestrator.gate.unreported import runs_no_test, unreported_files
from orchestrator.gate.verdict import ChecksPassed, Rejection, Submission, rejection_for
from orchestrator.system.files import edited
from orchestrator.system.redaction import redact


def check_candidate(
    runner: CheckRunner, submission: Submission, before: Standing
) -> ChecksPassed | Rejection:
    """`before` is how the checks stand on the parent. Raises SetupFailed."""
    store, checker = runner.store, _Checker(runner, submission, before)
    try:
        tried = checker.check()
    except _Refused as refused:
        return refused.rejection
    if failure := tried.round.failure:
        return rejection_for(failure, tried.round.results, checker.blamed(failure))
    changed = store.changes(submission.parent, tried.candidate.work)
    changes, results = sort_changes(store, submission.protected, changed), tried.round.results
    known = {*before.unreported_files, *(test.file for test in before.tests.values())}
    paths = changes.paths | (known - {""})
    unreported = unreported_files(store, submission.protected, tried.commit, paths, results)
    standing = Standing(tried.commit, results, unreported)
    if runs_no_test(runner, standing, submission.reference, before):
        standing = replace(standing, runs_no_test=True)
    left_out = tuple(p for p in submission.own_files if p not in tried.candidate.own_files)
    return ChecksPassed(tried.commit, store.tree_of(tried.commit), changes, standing, left_out)


@dataclass(frozen=True)
class _Candidate:
    parent: str
    work: str
    own_files: Mapping[str, bytes]

    def commit(self, store: GitStore) -> str:
        entries = {path: store.add(content) for path, content in self.own_files.items()}
        return store.draft(store.overlay(self.work, entries), self.parent)

    def without(self, paths: list[str]) -> "_Candidate":
        return replace(self, own_files={p: t for p, t in self.own_files.items() if p not in paths})


@dataclass(frozen=True)
class _Tried:
    candidate: _Candidate
    commit: str
    round: Round


class _Refused(Exception):
    """A check or a formatter wrote something that must reach no commit, such as a secret."""

    def __init__(self, rejection: Rejection) -> None:
        self.rejection = rejection


class _Checker:
    def __init__(self, runner: CheckRunner, submission: Submission, before: Standing) -> None:
        self._runner = runner
        self._store = runner.store
        self._submission = submission
        self._before = before
        self._changed = {c.path for c in runner.store.changes(submission.parent, submission.work)}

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
            # A remembered result would skip the check, and so would not rewrite the files again.
            self._runner.forget(commit, self._runner.checks)
            if rejection := screen(self._store, submission, rewritten.work):
                raise _Refused(rejection)
            commit = rewritten.commit(self._store)
            self._runner.set_up(commit)
            tried = self._run(rewritten, commit)
        retried = []
        while (failure := tried.round.failure) and failure.check not in retried:
            retried.append(failure.check)
            if failure.timed_out or not (better := self._second_try(tried.candidate, failure)):
                break
            tried = self._run(better, better.commit(self._store))
        return tried

    def blamed(self, result: CheckResult) -> list[CaseResult]:
        new = self._before.new_failures(result, self._changed)
        return [test for test in new if test.id not in self._runner.flaky_tests]

    def _objects(self, result: CheckResult) -> bool:
        """Whether the result counts against the work."""
        must_pass = result.check in self._submission.green_checks
        return self._before.objects_to(result, self.blamed(result), must_pass)

    def _run(self, candidate: _Candidate, commit: str) -> _Tried:
        runner = self._runner
        return _Tried(candidate, commit, runner.run("check", commit, runner.checks, self._objects))

    def _second_try(self, candidate: _Candidate, failure: CheckResult) -> _Candidate | None:
        """Finds out whether a failed check is flaky, or objects only to our own files.

        Returns the candidate with which it passes, or None if the work is to blame. Our plan and
        log are left out of that candidate if need be, so that they never cost the agent an attempt.
        """
        own, blamed = list(candidate.own_files), self.blamed(failure)
        bare = candidate.without(own)
        if can_select(blamed):
            if self._runner.any_fails_again(bare.commit(self._store), [failure.check], blamed):
                return None
        elif self._again(bare, failure).failure:
            return None
        again = self._again(candidate, failure)
        if not again.failure:
            self._runner.note_flips(failure, again.results[-1] if again.results else failure)
            return candidate
        if not own or self._again(bare, failure).failure:
            return None
        named = [path for path in own if path.rpartition("/")[2] in again.failure.output]
        fewer = candidate.without(named)
        return fewer if named and not self._again(fewer, failure).failure else bare

    def _again(self, candidate: _Candidate, failure: CheckResult) -> Round:
        runner, check = self._runner, failure.check
        checks = runner.checks if check.kind == "setup" else runner.with_builds([check])
        return runner.run("check, again", candidate.commit(self._store), checks, self._objects)

    def _format(self, candidate: _Candidate) -> bool:
        """Runs the project's formatter on our own files, and returns whether there is one."""
        configured, tree = self._store.project.config.format_command, self._runner.tree
        lines = formatters(tree.path) if configured is None else filter(None, [configured])
        paths = shlex.join(f"./{p}" if p.startswith("-") else p for p in candidate.own_files)
        ran = False
        for line in lines if paths else ():
            # Its status is of no interest: many formatters fail on a file type they don't know.
            filled = line.replace("{files}", paths) if "{files}" in line else f"{line} {paths}"
            tree.runner.shell(filled, Role.CHECK, self._runner.workspace.check_timeout())
            ran = True
        return ran

    def _files_now(self) -> str:
        tree, kept_out = self._runner.tree.files.snapshot(tracked_only=True)
        if kept_out:
            raise _Refused(Rejection(kept_out.kind, f"After the checks: {kept_out.summary}"))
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
        for path, ours in own.items():
            rewritten = self._store.git.content(tree, path)
            if not rewritten or rewritten == ours:
                continue
            if not path.endswith(".json") or _same_json(ours, rewritten):
                own[path] = edited(rewritten, redact)
        return replace(candidate, own_files=own)


def _same_json(ours: bytes, rewritten: bytes) -> bool:
    """A check may lay out the plan as it likes, but not tick a task in it."""
    try:
        return bool(json.loads(ours) == json.loads(rewritten))
    except (ValueError, RecursionError):
        return False
