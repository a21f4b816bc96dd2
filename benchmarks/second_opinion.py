"""Tries the review on real fixes, each as upstream made it and with a flaw that passes its test.

Only the reviewer is a model: it gets its prompts from through_files.sh. A case is a folder with

- case.json: the fields of `Case`;
- report.md: the bug report, which becomes the PRD;
- task.json: a task as in prd.json, without its id;
- flaw.patch: the flawed fix and its test, against the commit's parent.
"""

import json
import random
import secrets
import shlex
import subprocess
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import click
import msgspec
from loops import BASE, BRANCH, PROMISE, Compound, environment

from orchestrator.core.settings import CONFIG_NAME
from orchestrator.state.draft_reasons import reasons_for_blind_spots
from orchestrator.state.events import Called, Grade
from orchestrator.state.history import History
from orchestrator.state.journal import Journal, Journals
from orchestrator.state.second_opinion import SecondOpinion, opinion_of

_TASK = "T-001"
_MINUTES_FOR_AN_ANSWER = 120
_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
_EXISTING = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)

# A second try at the task, as for stronger tests, finds the patch applied and changes nothing.
# Its phase is `repair` too, so only the task's id tells that a finding is to be repaired.
# A repair's tree holds the finding's test, so the checks fail if upstream's source fails it too.
_AGENT = """#!/bin/sh
key={key}
case $COMPOUND_PHASE:${{COMPOUND_TASK_ID-}} in
review:*) exec {through_files} ;;
*:FINDING-*)
    tar -xmf "$key/source.tar"
    if ! ({checks}) > /dev/null 2>&1; then
        git checkout -q HEAD -- {source}
        echo "<blocked>The maintainers' own fix does not pass this test.</blocked>"
        exit
    fi ;;
*) git apply -R --check "$key/change.patch" 2> /dev/null || git apply "$key/change.patch" ;;
esac && {promise}
"""


class Variant(StrEnum):
    UPSTREAM = "upstream"
    FLAWED = "flawed"


@dataclass(frozen=True)
class Case:
    clone: str
    commit: str
    source: list[str]
    """The paths that a repair takes from upstream."""
    checks: list[str]
    """They must find a test that the reviewer adds."""
    setup: list[str]


@dataclass(frozen=True)
class Trial:
    """What is under `keys` tells the variant, and nothing under `runs` is named after it."""

    case: str
    variant: Variant
    id: str

    def key(self, work: Path) -> Path:
        return work / "keys" / self.id

    def folder(self, work: Path) -> Path:
        return work / "runs" / self.id


def start_trial(trial: Trial, cases: Path, work: Path, venv: Path, exchange: Path) -> None:
    given, key, folder = cases / trial.case, trial.key(work), trial.folder(work)
    case = msgspec.json.decode((given / "case.json").read_bytes(), type=Case)
    root, env = folder / "project", environment(folder)
    env |= {"PATH": f"{venv / 'bin'}:{env['PATH']}", "XDG_STATE_HOME": str(key / "state")}

    def upstream(*arguments: str) -> bytes:
        return subprocess.check_output(["git", "-C", case.clone, *arguments], env=env)

    fix = upstream("diff", "--binary", f"{case.commit}^", case.commit)
    flaw = (given / "flaw.patch").read_bytes()
    key.mkdir(parents=True)
    (key / "change.patch").write_bytes(flaw if trial.variant is Variant.FLAWED else fix)
    (key / "source.tar").write_bytes(upstream("archive", case.commit, "--", *case.source))
    (key / "agent").write_text(_agent(case, key, exchange))
    (key / "agent").chmod(0o755)

    root.mkdir()
    one_commit = f"tar -xf - && git init -qb {BASE} && git add -Af && git commit -qm Start"
    parent = upstream("archive", f"{case.commit}^")
    subprocess.run(one_commit, shell=True, input=parent, cwd=root, env=env, check=True)
    for name, text in _own_files(case, given, key / "agent", venv).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)

    (key / "trial.json").write_bytes(msgspec.json.encode(trial))
    with (key / "stdout").open("w") as stdout, (key / "stderr").open("w") as stderr:
        process = subprocess.Popen(
            [*Compound.program, "loop", "--review", "--json"],
            cwd=root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
    (key / "pid").write_text(f"{process.pid}\n")


def _agent(case: Case, key: Path, exchange: Path) -> str:
    through_files = Path(__file__).resolve().with_name("through_files.sh")
    return _AGENT.format(
        key=shlex.quote(str(key)),
        through_files=shlex.join([str(through_files), str(exchange)]),
        checks=" && ".join(f"({check})" for check in case.checks),
        source=shlex.join(case.source),
        promise=PROMISE,
    )


def _lend_packages(venv: Path) -> str:
    """Each tree has a virtualenv of its own, and this line fills it without an install."""
    packages = shlex.join(map(str, venv.glob("lib/python*/site-packages")))
    own = "$(python -c 'import site; print(site.getsitepackages()[0])')"
    return f'echo {packages} > "{own}/lent.pth"'


def _own_files(case: Case, given: Path, agent: Path, venv: Path) -> dict[str, str]:
    config = {
        "tool": "command",
        "agentCommand": shlex.quote(str(agent)),
        "qualityChecks": case.checks,
        "setupCommands": [_lend_packages(venv), *case.setup],
        "sandbox": False,  # Whoever answers must reach the tree.
        "agentTimeoutMinutes": _MINUTES_FOR_AN_ANSWER,
        "agentSilenceMinutes": _MINUTES_FOR_AN_ANSWER,
    }
    task = json.loads((given / "task.json").read_text()) | {"id": _TASK, "passes": False}
    plan = {"description": task["title"], "branchName": BRANCH, "tasks": [task]}
    return {
        CONFIG_NAME: json.dumps(config, indent=2),
        Compound.plan: json.dumps(plan, indent=2),
        f"tasks/prd-{BRANCH.removeprefix('compound/')}.md": (given / "report.md").read_text(),
    }


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    was_ready: bool | None
    """By the gate alone. None until it has accepted the task."""
    opinion: SecondOpinion
    is_ready: bool | None
    """None while it runs, or if it ended in an error."""
    calls: Counter[str]

    @property
    def is_reviewed(self) -> bool:
        return self.is_ready is not None and self.opinion.state == "reviewed"

    @property
    def has_finding(self) -> bool:
        return any(finding.counts for finding in self.opinion.findings)

    @property
    def is_repaired(self) -> bool:
        return any(finding.state == "repaired" for finding in self.opinion.findings)

    @property
    def is_held_up(self) -> bool:
        return self.has_finding or bool(self.was_ready and not self.is_ready)

    def row(self) -> str:
        words = {True: "ready", False: "draft", None: "unfinished"}
        criteria = self.opinion.criteria
        cells = (
            self.trial.case,
            self.trial.variant,
            words[self.was_ready],
            self.opinion.state if self.opinion.state != "off" else "none",
            _tally(Counter(finding.state for finding in self.opinion.findings)),
            words[self.is_ready],
            f"{sum(each.is_shown for each in criteria)} of {len(criteria)}",
            _tally(self.calls),
        )
        return f"| {' | '.join(cells)} |"


def outcome_of(trial: Trial, work: Path) -> Outcome:
    key = trial.key(work)
    journal = _journal(key)
    history = journal.history if journal else History()
    calls = Counter(call.phase for call in journal.events_of(Called)) if journal else Counter()
    is_ready = json.loads((key / "stdout").read_text() or "{}").get("ready")
    return Outcome(trial, _gate_calls_it_ready(history), opinion_of(history), is_ready, calls)


def _journal(key: Path) -> Journal | None:
    projects = (Journals(runs.parent) for runs in key.glob("state/compound/*/runs"))
    return next((journal for each in projects for journal in each.newest_first()), None)


def _gate_calls_it_ready(history: History) -> bool | None:
    if not (accepted := history.tasks[_TASK].accepted):
        return None
    is_blind = accepted.blind_spots and reasons_for_blind_spots(accepted.blind_spots)
    is_doubted = accepted.doubt or accepted.grade in (Grade.NEEDS_REVIEW, Grade.UNVERIFIED)
    return not (is_blind or is_doubted)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{number} {name}" for name, number in counts.items()) or "none"


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("cases", type=_EXISTING)
@click.argument("work", type=_FOLDER)
@click.argument("names", nargs=-1, required=True)
@click.option("--venv", type=_EXISTING, required=True, help="It has what the checks need.")
@click.option("--exchange", type=_FOLDER, required=True, help="For the prompts and the answers.")
def start(cases: Path, work: Path, names: tuple[str, ...], venv: Path, exchange: Path) -> None:
    """Start both variants of each named case, in the background."""
    for name in names:
        for file in ("case.json", "report.md", "task.json", "flaw.patch"):
            if not (cases / name / file).is_file():
                raise click.UsageError(f"{cases / name / file} is missing. See --help.")
    trials = [Trial(name, variant, secrets.token_hex(4)) for name in names for variant in Variant]
    random.shuffle(trials)  # The order of the prompts must not tell the variant either.
    for trial in trials:
        start_trial(trial, cases, work, venv, exchange)
    click.echo(f"Started {len(trials)} runs. Their prompts will appear in {exchange}.")


@main.command()
@click.argument("work", type=_EXISTING)
def report(work: Path) -> None:
    """Print each run and its findings, and the totals of those that were reviewed to the end."""
    files = work.glob("keys/*/trial.json")
    trials = [msgspec.json.decode(file.read_bytes(), type=Trial) for file in files]
    outcomes = [outcome_of(t, work) for t in sorted(trials, key=lambda t: (t.case, t.variant))]
    click.echo("| Case | Variant | Gate alone | Review | Findings | End | Criteria shown | Calls |")
    click.echo("|---" * 8 + "|")
    click.echo("".join(f"{outcome.row()}\n" for outcome in outcomes))
    for outcome in outcomes:
        for finding in outcome.opinion.findings:
            which = f"{outcome.trial.case} {outcome.trial.variant}, {finding.state}"
            click.echo(f"- {which}: {finding.title} {finding.reason}".rstrip())
    reviewed = [outcome for outcome in outcomes if outcome.is_reviewed]
    flawed = [outcome for outcome in reviewed if outcome.trial.variant is Variant.FLAWED]
    sound = [outcome for outcome in reviewed if outcome.trial.variant is Variant.UPSTREAM]
    click.echo(
        f"\nReviewed to the end: {len(reviewed)} of {len(outcomes)}\n"
        f"Flaws that the gate alone called ready: {sum(bool(o.was_ready) for o in flawed)}\n"
        f"Flawed changes with a finding that counted: {sum(o.has_finding for o in flawed)}\n"
        "Flaws caught, by a test that upstream's source passes: "
        f"{sum(o.is_repaired for o in flawed)} of {len(flawed)}\n"
        f"Sound changes held up: {sum(o.is_held_up for o in sound)} of {len(sound)}\n"
        f"Calls: {_tally(sum((o.calls for o in reviewed), Counter()))}"
    )


if __name__ == "__main__":
    main()
