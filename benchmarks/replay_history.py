"""Replays a project's commits through `compound loop`, and counts the gate's objections.

docs/history-replay.md has the method and the figures.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import TextIO

import click

from orchestrator.core.settings import CONFIG_NAME
from orchestrator.state.events import Grade
from orchestrator.state.history import TaskHistory
from orchestrator.state.journal import Journal
from orchestrator.system.errors import CompoundError
from orchestrator.system.git import Git

# A task's id is its commit. The work never changes: a second attempt only adds a reason.
SCRIPTED_AGENT = """git read-tree --reset -u "$COMPOUND_TASK_ID" || exit
if [ "$COMPOUND_PHASE" = repair ]; then
    echo '<changes-tests>The original commit changed them.</changes-tests>'
fi"""


class Ending(StrEnum):
    FIRST_ATTEMPT = "landed at the first attempt"
    NEEDS_REVIEW = "objected, then landed as needs review"
    SECOND_ATTEMPT = "objected, then landed unchanged"
    REFUSED = "objected, and never landed"
    NOT_JUDGED = "could not be judged"


@dataclass(frozen=True)
class Step:
    """From one chosen commit to the next, with the commits that lie between them."""

    start: str
    commit: str
    subject: str
    edits_tests: bool


@dataclass(frozen=True)
class Objection:
    kind: str
    summary: str
    output: str


@dataclass(frozen=True)
class Result:
    step: Step
    ending: Ending
    objections: list[Objection] = field(default_factory=list)
    why_not_judged: str = ""


def choose_steps(
    git: Git, revisions: str, count: int, sources: Sequence[str], tests: Sequence[str]
) -> list[Step]:
    """The last commits on the first-parent line that change the sources, oldest first."""
    selection = ("--first-parent", "--min-parents=1", "--reverse", f"--max-count={count}")
    commits = git("rev-list", *selection, revisions, "--", *sources).split()
    if not commits:
        raise click.UsageError(f"No commit in {revisions} changes {', '.join(sources)}.")

    def step(start: str, commit: str) -> Step:
        name, subject = git("show", "-s", "--abbrev=12", "--format=%h %s", commit).split(" ", 1)
        existing = ("--name-only", "--no-renames", "--diff-filter=MD")
        edited = git("diff", *existing, start, commit, "--", *tests)
        return Step(start, name, subject, bool(edited))

    return [step(*pair) for pair in pairwise([git("rev-parse", f"{commits[0]}^"), *commits])]


def result_of(step: Step, task: TaskHistory, stopped: str) -> Result:
    """`stopped` is the loop's last word, which explains a task that it never came to."""
    objections = [Objection(r.kind, r.summary, r.output) for r in task.rejections]
    if task.landed and task.accepted:
        if red := [check for check, passed in task.accepted.checks.items() if not passed]:
            why = f"`{red[0]}` fails before and after the commit."
            return Result(step, Ending.NOT_JUDGED, objections, why)
        if task.accepted.grade == Grade.NEEDS_REVIEW:
            return Result(step, Ending.NEEDS_REVIEW, objections)
        ending = Ending.SECOND_ATTEMPT if objections else Ending.FIRST_ATTEMPT
        return Result(step, ending, objections)
    if not objections:
        return Result(step, Ending.NOT_JUDGED, why_not_judged=stopped)
    if objections[-1].kind in ("setup", "check", "crash", "timeout"):
        return Result(step, Ending.NOT_JUDGED, objections, objections[-1].summary)
    return Result(step, Ending.REFUSED, objections)


def replay_night(
    clone: Path, steps: Sequence[Step], config: dict[str, object], scratch: Path
) -> list[Result]:
    """One run of the loop. The results end with the first step that did not land."""
    night = scratch / steps[0].commit
    checkout = night / "project"
    Git(scratch)("clone", "-q", "--shared", "--no-checkout", str(clone), str(checkout))
    git = Git(checkout)
    git("checkout", "-q", "-B", "main", steps[0].start)
    git("remote", "remove", "origin")
    git("config", "user.name", "Replay")
    git("config", "user.email", "replay@example.com")
    git("config", "commit.gpgsign", "false")
    ids = [step.commit for step in steps]
    tasks = [
        {"id": step.commit, "title": step.subject, "passes": False, "dependsOn": ids[:number][-1:]}
        for number, step in enumerate(steps)
    ]
    plan = {"branchName": "compound/replay", "description": "Replayed history", "tasks": tasks}
    (checkout / "scripts/compound").mkdir(parents=True, exist_ok=True)
    (checkout / "scripts/compound/prd.json").write_text(json.dumps(plan, indent=2) + "\n")
    (checkout / CONFIG_NAME).write_text(json.dumps(config))

    folders = {"XDG_STATE_HOME": str(night / "state"), "XDG_CACHE_HOME": str(scratch / "cache")}
    loop = subprocess.run(
        [sys.executable, "-P", "-m", "orchestrator", "loop", str(2 * len(steps))],
        cwd=checkout,
        env=os.environ | folders,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    journal = next((night / "state").glob("compound/*/runs/*/journal.jsonl"), None)
    if journal is None:
        raise click.ClickException(f"The loop did not start:\n{loop.stderr}")
    history = Journal(journal.parent).history
    stopped = history.ended.why if history.ended else loop.stderr
    results = []
    for step in steps:
        task = history.tasks[step.commit]
        results.append(result_of(step, task, stopped))
        if not task.landed:
            break
    return results


def replay(
    clone: Path, steps: Sequence[Step], per_night: int, config: dict[str, object], scratch: Path
) -> Iterator[Result]:
    while steps:
        results = replay_night(clone, steps[:per_night], config, scratch)
        yield from results
        steps = steps[len(results) :]


def table(results: Sequence[Result]) -> str:
    total = Counter(result.ending for result in results)
    editing = Counter(result.ending for result in results if result.step.edits_tests)
    rows = [f"| {ending} | {total[ending]} | {editing[ending]} |" for ending in Ending]
    rows.append(f"| all | {total.total()} | {editing.total()} |")
    return "\n".join(["| Ending | Commits | That edit existing tests |", "|---|---|---|", *rows])


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("clone", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--revisions", default="HEAD", help="The last commit, or a range such as v1..v2.")
@click.option("--count", default=30, type=click.IntRange(min=1), help="The most commits.")
@click.option("--source", multiple=True, default=["."], help="Only commits that change this path.")
@click.option("--tests", multiple=True, default=["test", "tests"], help="Where the tests are.")
@click.option("--check", multiple=True, help="A check. Absent: detected.")
@click.option("--setup", multiple=True, help="A setup command. Absent: detected.")
@click.option("--per-night", default=10, type=click.IntRange(min=1), help="Tasks in one run.")
@click.option("--details", type=click.File("w"), help="Write a line of JSON for each commit here.")
def main(
    clone: Path, revisions: str, count: int, source: tuple[str, ...], tests: tuple[str, ...],
    check: tuple[str, ...], setup: tuple[str, ...], per_night: int, details: TextIO | None,
) -> None:  # fmt: skip
    try:
        steps = choose_steps(Git(clone), revisions, count, source, tests)
    except CompoundError as error:
        raise click.UsageError(error.problem) from error
    config: dict[str, object] = {"agentCommand": SCRIPTED_AGENT, "maxAttempts": 2}
    config |= {"qualityChecks": check} if check else {}
    config |= {"setupCommands": setup} if setup else {}
    results = []
    with tempfile.TemporaryDirectory(prefix="replay-") as scratch:
        for result in replay(clone.resolve(), steps, per_night, config, Path(scratch)):
            results.append(result)
            why = result.why_not_judged or next((o.summary for o in result.objections), "")
            click.echo(f"{result.step.commit} {result.ending}. {why}".rstrip(), err=True)
            if details:
                print(json.dumps(asdict(result)), file=details, flush=True)
    click.echo(table(results))


if __name__ == "__main__":
    main()
