"""`compound review PR --local`: takes a pull request's commits through the gate again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from orchestrator.adapters.forge.protocol import PullRequest
from orchestrator.core.text import some_of
from orchestrator.gate.checks import Check, CheckResult, SetupFailed, verify_checks
from orchestrator.gate.gate import Gate
from orchestrator.gate.output import useful_part
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.verdict import Rejection, Submission, rejection_for
from orchestrator.night.review.concerns import done_tasks
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.state.draft_reasons import as_sentences
from orchestrator.state.events import Ended, Grade, Stage, Started
from orchestrator.state.journal import Journal
from orchestrator.state.record import PullRequestRecord, RecordedTask
from orchestrator.state.second_opinion import SecondOpinion, is_reviewers_task
from orchestrator.state.task import Task, TaskKind
from orchestrator.system.commits import Commit, commits_between
from orchestrator.system.errors import BadEnvironment, BadInput

_BEST_FIRST = list(Grade)


@dataclass(frozen=True)
class ReplayedCommit:
    task: str
    commit: str
    subject: str
    claimed: str
    here: str
    """A grade, `rejected`, or `not judged` for a merge or a person's commit."""
    verify: tuple[str, ...] = ()
    said: str = ""

    @property
    def holds(self) -> bool:
        if self.here in _BEST_FIRST and self.claimed in _BEST_FIRST:
            return _BEST_FIRST.index(Grade(self.here)) <= _BEST_FIRST.index(Grade(self.claimed))
        return self.here != "rejected"


@dataclass(frozen=True)
class ReplayedCommand:
    command: str
    passes: bool
    output: str
    tests: tuple[str, ...] = ()
    """Those that show a criterion, or a repaired finding."""


@dataclass(frozen=True)
class ProofReplay:
    number: int
    url: str
    priority: str
    commit: str
    why_draft: list[str]
    commits: list[ReplayedCommit]
    at_head: list[ReplayedCommand]

    @property
    def holds(self) -> bool:
        return all(c.holds for c in self.commits) and all(c.passes for c in self.at_head)


def replay_proof(sync: PullRequestSync, number: int) -> ProofReplay:
    night = sync.night
    pull, record = _trusted(sync, number)
    git, remote = night.project.git, night.remote
    assert remote
    if not (git.commit_of(tip := pull.commit) or remote.fetch_pull(number, pull.branch)):
        raise BadEnvironment(f"Cannot fetch {pull.branch}.", "Make sure that `git fetch` works.")
    done = {recorded.id: recorded for recorded in done_tasks(night.project, record, tip)}
    opinion = record.opinion or SecondOpinion()
    repaired = [each for each in opinion.findings if each.state == "repaired" and each.command]
    for finding in repaired:  # A machine that carried the work on knew no such task.
        done.setdefault(finding.repair, RecordedTask(finding.repair, "done"))
    commits = _own_commits(sync, pull, done)
    for name in (c.task for c in commits if is_reviewers_task(c.task)):
        done.setdefault(name, RecordedTask(name, "done", kind="check"))
    config = replace(night.left, allow_no_passing_checks=True)
    with night.running(night.journals.start(), Started("prove"), config) as run:
        start = commits[0].parents[0] if commits else tip
        green = frozenset(run.gate.baseline(start).green)
        last = {commit.task: commit.id for commit in commits}
        judged = {last[name]: recorded for name, recorded in done.items() if name in last}
        replayed = [
            _judge_again(run.gate, run.journal, commit, judged.get(commit.id), green)
            for commit in commits
        ]
        verify = [line for recorded in done.values() for line in recorded.verify]
        named: dict[str, list[str]] = {}
        for line in (*sorted(check.command for check in green), *verify):
            named[line] = []
        for criterion in opinion.criteria:
            named.setdefault(criterion.command, []).extend(criterion.tests)
        for finding in repaired:
            named.setdefault(finding.command, []).append(finding.test)
        at_head = _at_head(run.gate.runner, tip, named)
        run.journal.record(Ended("complete", "The proof was run again."))
    return ProofReplay(
        number,
        pull.url,
        record.priority,
        tip,
        as_sentences(record.reasons_for_draft),
        replayed,
        at_head,
    )


def _trusted(sync: PullRequestSync, number: int) -> tuple[PullRequest, PullRequestRecord]:
    pull = sync.forge.get(number)
    if pull and not sync.vouches_for(pull):
        raise BadInput(
            f"The author of {pull.url} has no write access, so its commands are not run.",
            "Read it on the forge.",
        )
    ours = sync.recognise(pull) if pull else None
    if pull is None or ours is None or ours.record is None:
        raise BadInput(
            f"#{number} is no pull request of compound's in {sync.forge.name}.",
            "Give the number of one whose text still ends in its hidden block.",
        )
    return pull, ours.record


def _own_commits(
    sync: PullRequestSync, pull: PullRequest, done: dict[str, RecordedTask]
) -> list[Commit]:
    night = sync.night
    git = night.project.git
    if not git.is_ancestor(pull.commit, night.base):
        return commits_between(git, night.base, pull.commit)
    # It is merged, so the base has its commits. They go back to the oldest of its tasks.
    commits = commits_between(git, None, pull.commit)
    latest = {commit.task: at for at, commit in enumerate(commits) if commit.task in done}
    return commits[min(latest.values(), default=len(commits)) :]


def _judge_again(
    gate: Gate,
    journal: Journal,
    commit: Commit,
    recorded: RecordedTask | None,
    green: frozenset[Check],
) -> ReplayedCommit:
    replayed = ReplayedCommit(commit.task, commit.id, commit.subject, commit.grade, "not judged")
    if recorded is None or len(commit.parents) != 1 or commit.grade == Grade.UNVERIFIED:
        return replayed
    journal.record(Stage(f"Judging {commit.task} again ({commit.id[:8]})"))
    gate.runner.log_to(f"proof/{commit.id[:8]}")
    store, parent = gate.store, commit.parents[0]
    store.fetch_missing_files(commit.id)
    submission = Submission(
        task=Task(
            recorded.id,
            commit.subject,
            verify=recorded.verify,
            kind=next((kind for kind in get_args(TaskKind) if kind == recorded.kind), "fix"),
            may_change=recorded.may_change,
        ),
        base=parent,
        parent=parent,
        work=store.tree_of(commit.id),
        protected=gate.protected(parent, recorded.verify),
        reference=parent,
        green_checks=green,
        green_at_start=green,
        reason="See the pull request.",
        no_change="See the pull request.",
        standard="checks" if recorded.commit else "proof or suite",  # Only a repair has one.
    )
    verdict = gate.judge(submission)
    if isinstance(verdict, Rejection):
        said = f"{verdict.summary}\n{useful_part(verdict.output, 1500)}".strip()
        return replace(replayed, here="rejected", verify=recorded.verify, said=said)
    return replace(replayed, here=str(verdict.grade), verify=recorded.verify)


def _at_head(
    runner: CheckRunner, tip: str, commands: Mapping[str, Sequence[str]]
) -> list[ReplayedCommand]:
    """Each command has the ids of the tests that it must report as passed."""
    runner.log_to("proof/head")
    try:
        runner.set_up(tip)
    except SetupFailed as failed:
        rejection = rejection_for(failed.result)
        return [ReplayedCommand("setup", False, f"{rejection.summary}\n{rejection.output}")]
    tried = runner.run_all("at the head", tip, verify_checks(commands))
    results = tried.results or filter(None, [tried.failure])
    return [_replayed(result, commands.get(result.command, ())) for result in results]


def _replayed(result: CheckResult, named: Sequence[str]) -> ReplayedCommand:
    tests, passed = tuple(dict.fromkeys(named)), {test.id for test in result.passed}
    if not result.ok:
        return ReplayedCommand(result.command, False, useful_part(result.output, 1500), tests)
    missing = [test for test in tests if test not in passed]
    said = f"It does not report as passed: {some_of(missing)}." if missing else ""
    return ReplayedCommand(result.command, not missing, said, tests)
