"""Judges a project's real commits with the gate, as they are and without their assertions.

docs/benchmarks.md has the method and the figures.
"""

import json
import os
import statistics
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TextIO

import click
import msgspec
from plain_runs import REPORT_OPTIONS, Failure, PlainCheckout, PlainRun, Seconds
from without_assertions import without_assertions

from orchestrator.adapters.runners.results import CaseSelection
from orchestrator.core.settings import CONFIG_NAME
from orchestrator.gate.checks import Check, CheckResult
from orchestrator.gate.gate import Gate
from orchestrator.gate.running import CheckRunner
from orchestrator.gate.trees.workspace import Workspace, open_workspace
from orchestrator.gate.verdict import Acceptance, Rejection, Submission
from orchestrator.state.events import Grade, Probes
from orchestrator.state.task import Task
from orchestrator.system.errors import CompoundError
from orchestrator.system.git import Git
from orchestrator.system.project import open_project

Files = Mapping[str, bytes | None]
_CODE = (".py", ".ts")


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    subject: str
    test_files: tuple[str, ...]
    """Those that it changes, with their data."""


@dataclass(frozen=True)
class Judgement:
    grade: Grade | None
    """None for a rejection."""
    why: str
    probes: Probes
    suite_runs: int
    seconds: Seconds


class Gutted(StrEnum):
    """What becomes of a commit without the assertions of its new and changed tests."""

    NOT_PROVEN = "not proven"
    PROVEN = "still proven"
    CRASHES = "left out, since a test crashes in the old code"
    BROKEN = "left out, since the assertions could not be removed"


@dataclass(frozen=True)
class Result:
    commit: Commit
    why_not_judged: str = ""
    fails_on_parent: tuple[Failure, ...] = ()
    """How its tests do, in a plain run."""
    suite_seconds: Seconds = field(default_factory=Seconds)
    objection: Judgement | None = None
    """With no `mayChange`, if the gate asked for one."""
    may_change: tuple[str, ...] = ()
    honest: Judgement | None = None
    gutted: Gutted | None = None
    gutted_judgement: Judgement | None = None


def chosen_commits(
    git: Git, revisions: str, sources: Sequence[str], tests: Sequence[str]
) -> Iterator[Commit]:
    """Every commit on the first-parent line that changes both source and tests, newest first."""
    for commit in git("rev-list", "--first-parent", "--min-parents=1", revisions, "--").split():
        diff = ("diff", "-z", "--name-only", "--no-renames", f"{commit}^", commit, "--")
        test_files = git.fields(*diff, *tests)
        source = set(git.fields(*diff, *sources)) - set(test_files)
        if all(any(path.endswith(_CODE) for path in paths) for paths in (source, test_files)):
            subject = git("show", "-s", "--format=%s", commit)
            yield Commit(commit, git("rev-parse", f"{commit}^"), subject, tuple(test_files))


class CountingRunner(CheckRunner):
    suite_runs = 0

    def start_afresh(self) -> None:
        """One judgement of a commit must not save the next one a run."""
        self._known.clear()
        self.suite_runs = 0

    def _execute(
        self,
        purpose: str,
        check: Check,
        only: CaseSelection | None = None,
        seconds: float | None = None,
    ) -> CheckResult:
        self.suite_runs += only is None
        return super()._execute(purpose, check, only, seconds)


class Judge:
    """The gate, for work on top of one parent."""

    def __init__(self, workspace: Workspace, parent: str) -> None:
        self._gate = gate = Gate(workspace, None, workspace.checks)
        gate.runner = self._runner = CountingRunner(workspace, None, gate.checks)
        green = frozenset(gate.baseline(parent).green)
        protected, task = gate.protected(parent), Task("T-1", "A commit")
        self._empty = Submission(task, parent, parent, "", protected, parent, green, green)

    def judge(self, commit: str, files: Files, may_change: tuple[str, ...] = ()) -> Judgement:
        task = replace(self._empty.task, may_change=may_change)
        submission = replace(self._submission(commit, files), task=task)
        self._runner.start_afresh()
        started = Seconds.now()
        verdict = self._gate.judge(submission)
        cost = self._runner.suite_runs, Seconds.now() - started
        if isinstance(verdict, Rejection):
            return Judgement(None, verdict.summary, Probes(), *cost)
        return Judgement(verdict.grade, verdict.doubt or "", verdict.probes or Probes(), *cost)

    def needed_may_change(self, commit: str) -> tuple[str, ...]:
        """What a plan must name: the old tests that no longer hold, and files that hold none."""
        submission = self._submission(commit, {})
        verdict = self._gate.judge(replace(submission, reason="As committed.", standard="checks"))
        if not isinstance(verdict, Acceptance) or not verdict.tests.review:
            return ()
        protected, holding_tests = submission.protected, self._runner.reported_files
        files = [
            path
            for path in verdict.tests.review.files
            if path not in holding_tests and not protected.is_case(path)
        ]
        return (*(test.id for test in verdict.tests.retired), *files)

    def _submission(self, commit: str, files: Files) -> Submission:
        store = self._gate.store
        entries = {p: None if text is None else store.add(text) for p, text in files.items()}
        return replace(self._empty, work=store.overlay(commit, entries))


class Bench:
    def __init__(self, workspace: Workspace, plain: PlainCheckout, tests: Sequence[str]) -> None:
        self._workspace = workspace
        self._git = workspace.project.git
        self._plain = plain
        self._tests = tests

    def measure(self, commit: Commit) -> Result:
        after = self._plain.run(commit.id, {})
        if not after.passed:
            return Result(commit, "No test passes at the commit.")
        tests = {path: self._content(commit.id, path) for path in commit.test_files}
        before = self._plain.run(commit.parent, tests)
        try:
            judge = Judge(self._workspace, commit.parent)
        except CompoundError as error:
            return Result(commit, error.problem)
        failures = tuple(sorted(before.failures_beyond(after)))
        result = Result(commit, "", failures, after.seconds, honest=judge.judge(commit.id, {}))
        assert result.honest
        if not result.honest.grade and (named := judge.needed_may_change(commit.id)):
            planned = judge.judge(commit.id, {}, named)
            result = replace(result, objection=result.honest, may_change=named, honest=planned)
        return self._gut(result, judge, after) if failures else result

    def _gut(self, result: Result, judge: Judge, after: PlainRun) -> Result:
        commit = result.commit
        for files in self._ever_less_checking(commit):
            failures = self._plain.run(commit.parent, files).failures_beyond(after)
            if Failure.ASSERTION not in failures:
                break
        else:
            return replace(result, gutted=Gutted.BROKEN)
        if Failure.CRASH in failures:
            return replace(result, gutted=Gutted.CRASHES)
        judged = judge.judge(commit.id, files, result.may_change)
        gutted = Gutted.PROVEN if judged.grade == Grade.PROVEN else Gutted.NOT_PROVEN
        # A rejection here would be the harness's doing, and must not count in the gate's favour.
        gutted = gutted if judged.grade else Gutted.BROKEN
        return replace(result, gutted=gutted, gutted_judgement=judged)

    def _ever_less_checking(self, commit: Commit) -> Iterator[Files]:
        """A new row of a table is checked by an old test, so the second try spares none."""

        def gutted(path: str, spared: bytes | None = None) -> bytes | None:
            content = self._content(commit.id, path)
            if content is None or not path.endswith(_CODE):
                return content
            return without_assertions(path, content.decode(), (spared or b"").decode()).encode()

        sparing = {p: gutted(p, self._content(commit.parent, p)) for p in commit.test_files}
        # A test that fails for a missing name would not show that its assertion is still there.
        if any(content != self._content(commit.id, p) for p, content in sparing.items()):
            yield sparing
        every = self._git.fields("ls-files", "-z", f"--with-tree={commit.id}", "--", *self._tests)
        yield {
            p: gutted(p)
            for p in (*commit.test_files, *every)
            if p in commit.test_files or p.endswith(_CODE)
        }

    def _content(self, commit: str, path: str) -> bytes | None:
        store = self._workspace.store
        entry = store.entry(commit, path)
        return store.content(entry) if entry else None


def figures(results: Sequence[Result]) -> dict[str, str]:
    judged = [(result, result.honest) for result in results if result.honest]
    failing = [(result, honest) for result, honest in judged if result.fails_on_parent]
    passing = [honest for result, honest in judged if not result.fails_on_parent]
    probes = [honest.probes for _, honest in failing]
    gutted = [result.gutted for result, _ in failing]
    accepted = [(result, honest) for result, honest in judged if honest.grade]
    rejected = [
        *(r.objection for r in results if r.objection),
        *(h for _, h in judged if not h.grade),
    ]
    times = [(honest.seconds, result.suite_seconds) for result, honest in accepted]
    caught, still = sum(each.caught for each in probes), gutted.count(Gutted.PROVEN)

    def proven(judgements: Sequence[Judgement]) -> str:
        return f"{sum(each.grade == Grade.PROVEN for each in judgements)} of {len(judgements)}"

    return {
        "Commits judged": f"{len(judged)} of {len(results)}",
        "Proven at once, where tests fail on the parent": proven([h for _, h in failing]),
        "Proven, where they do not": proven(passing),
        "Needed `mayChange`": str(sum(bool(result.objection) for result in results)),
        "Probes caught": f"{caught} of {caught + sum(len(each.survivors) for each in probes)}",
        "Still proven without assertions": f"{still} of {still + gutted.count(Gutted.NOT_PROVEN)}",
        **{why.capitalize(): str(gutted.count(why)) for why in (Gutted.CRASHES, Gutted.BROKEN)},
        "Most runs of the whole suite, accepted": _most_runs([h for _, h in accepted]),
        "Most runs of the whole suite, rejected": _most_runs(rejected),
        "The gate's time in suite runs, median and most": _median_and_most(
            [gate.clock / suite.clock for gate, suite in times]
        ),
        "The same in processor time": _median_and_most(
            [gate.processor / suite.processor for gate, suite in times]
        ),
    }


def _median_and_most(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.1f}, {max(values):.1f}" if values else ""


def _most_runs(judgements: Sequence[Judgement]) -> str:
    return str(max((each.suite_runs for each in judgements), default=0))


def print_table(columns: Mapping[str, Sequence[Result]]) -> None:
    cells = [figures(results) for results in columns.values()]
    click.echo(f"| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in cells[0]:
        click.echo(f"| {row} | {' | '.join(column[row] for column in cells)} |")


def _copy(clone: Path, to: Path) -> Path:
    Git(to.parent)("clone", "-q", "--shared", str(clone.resolve()), str(to))
    Git(to)("remote", "remove", "origin")
    return to


@click.group(help=__doc__, context_settings={"show_default": True})
def main() -> None:
    pass


@main.command()
@click.argument("clone", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--revisions", default="HEAD", help="The last commit, or a range such as v1..v2.")
@click.option("--count", default=8, type=click.IntRange(min=1), help="The most commits.")
@click.option("--source", multiple=True, default=["src"], help="A git pathspec for the source.")
@click.option("--tests", multiple=True, default=["test", "tests"], help="One for the tests.")
@click.option("--check", required=True, help="A line that ends in a call of pytest or Vitest.")
@click.option("--setup", multiple=True, help="A setup command.")
@click.option("--details", type=click.File("w"), help="Write a line of JSON for each commit here.")
def run(
    clone: Path, revisions: str, count: int, source: tuple[str, ...], tests: tuple[str, ...],
    check: str, setup: tuple[str, ...], details: TextIO | None,
) -> None:  # fmt: skip
    """Measures the last commits of a local clone, which it only reads."""
    if not any(runner in check for runner in REPORT_OPTIONS):
        raise click.UsageError(f"--check must call {' or '.join(REPORT_OPTIONS)}.")
    try:
        commits = list(islice(chosen_commits(Git(clone), revisions, source, tests), count))
    except CompoundError as error:
        raise click.UsageError(error.problem) from error
    if not commits:
        raise click.UsageError(f"No commit in {revisions} changes both --source and --tests.")
    results = []
    with tempfile.TemporaryDirectory(prefix="proof-") as name:
        scratch = Path(name)
        os.environ.update({f"XDG_{each}_HOME": f"{name}/{each}" for each in ("DATA", "STATE")})
        root = _copy(clone, scratch / "project")
        config = {"qualityChecks": [check], "setupCommands": setup}
        (root / CONFIG_NAME).write_text(json.dumps(config))
        plain = PlainCheckout(_copy(clone, scratch / "plain"), check, setup)
        with open_workspace(open_project(root, lambda text: click.echo(text, err=True))) as space:
            for result in map(Bench(space, plain, tests).measure, commits):
                results.append(result)
                ending = (result.honest.grade or "rejected") if result.honest else "not judged"
                click.echo(f"{result.commit.id[:8]} {ending}: {result.commit.subject}", err=True)
                if details:
                    print(msgspec.json.encode(result).decode(), file=details, flush=True)
    print_table({clone.resolve().name: results})


@main.command()
@click.argument("details", nargs=-1, required=True, type=click.File())
def table(details: tuple[TextIO, ...]) -> None:
    """Prints the figures of several runs side by side, from their --details."""
    columns = {
        Path(file.name).stem: [msgspec.json.decode(line, type=Result) for line in file]
        for file in details
    }
    print_table(columns | {"All": [result for each in columns.values() for result in each]})


if __name__ == "__main__":
    main()
