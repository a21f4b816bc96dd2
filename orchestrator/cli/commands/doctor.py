"""`doctor`: lists whatever would stop tonight's run. It calls no model."""

import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

import click
import msgspec

from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.agents.acp.agent import AcpAgent
from orchestrator.adapters.forge.discovery import confirmed_remote, find_forge
from orchestrator.adapters.models.providers import who_analyses
from orchestrator.adapters.sandbox.confining import MEANS
from orchestrator.adapters.stacks.node import has_agent_browser
from orchestrator.cli.console import say, say_in_columns, say_json
from orchestrator.cli.options import json_option, this_project
from orchestrator.cli.source_checks import source_checks
from orchestrator.core.text import count
from orchestrator.gate.baseline import take_baseline
from orchestrator.gate.checks import SetupFailed
from orchestrator.gate.gate import Gate
from orchestrator.gate.output import useful_part
from orchestrator.gate.standing import Standing
from orchestrator.gate.trees.workspace import Workspace, open_workspace
from orchestrator.night.delivery.branches import starting_point
from orchestrator.night.preflight import describe_rights
from orchestrator.night.scheduling.environment import lacking, only_in_the_shell
from orchestrator.night.scheduling.job import last_night, load_job
from orchestrator.night.scheduling.local import caveats_of, rehearse
from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.night.scheduling.schedulers import rival_jobs
from orchestrator.run.analysis.reports import ReportFolder, load_report
from orchestrator.run.budget import bounds_in_words
from orchestrator.run.loop.assignment import from_checkout, require_workable
from orchestrator.run.readiness import (
    INSTALL_BROWSER,
    require_agent,
    require_browser,
    require_own_commands,
    require_reviewer,
)
from orchestrator.state.journal import Journals
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.system.commandline import scripts_run
from orchestrator.system.errors import BadEnvironment, CompoundError
from orchestrator.system.lock import holder
from orchestrator.system.project import Project
from orchestrator.system.records import records_set_aside

_THROW = 'throw new Error("broken by compound doctor");\n'
_BROKEN_SOURCE = {
    ".py": 'raise RuntimeError("broken by compound doctor")\n',
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"), _THROW),
    ".rb": 'raise "broken by compound doctor"\n',
    ".sh": "exit 1\n",
    **dict.fromkeys(
        (".go", ".rs", ".c", ".cc", ".cpp", ".java", ".kt", ".swift", ".cs"),
        "broken by compound doctor\n",
    ),
}
# Breaking these would fail a check without showing which code it tests.
_TOOLING = re.compile(
    r"(?:^|/)(?:\.|scripts?/|tools/|docs?/|examples?/)|(?:^|/)(?:setup\.py|manage\.py|build\.rs)$"
    r"|\.config\.\w+$|\.d\.ts$"
)
_RUNS_TESTS = re.compile(r"test|jest|mocha|spec|tox|nox")


@dataclass(frozen=True)
class Diagnosis:
    name: str
    status: Literal["ok", "note", "problem"]
    detail: str
    fix: str = ""


class _Note(CompoundError):
    """Worth knowing, though it would not stop a run."""


@click.command(epilog="Example: compound doctor --quick")
@click.option("--quick", is_flag=True, help="Skip what needs a fresh tree.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """List whatever would stop tonight's run, each with its fix."""
    findings = []
    for finding in _examine(this_project(), quick):
        findings.append(finding)
        if not as_json:
            text = finding.detail + (f"\nFix: {finding.fix}" if finding.fix else "")
            text = textwrap.indent(text, " " * 19).lstrip()
            say_in_columns(f"{finding.status:<8}{finding.name:<11}{text}")
    ready = all(finding.status != "problem" for finding in findings)
    if as_json:
        say_json({"ready": ready, "findings": [vars(finding) for finding in findings]})
    elif ready:
        say("\nReady. Next: `compound run --dry-run`, then `compound run`.")
    else:
        say("\nNot ready. Mend what stops it, then run `compound doctor` again.")
    sys.exit(0 if ready else BadEnvironment.exit_status)


def _examine(project: Project, quick: bool) -> Iterator[Diagnosis]:
    here = []
    for finding in examine_here(project, quick):
        here.append(finding)
        yield finding
    yield _diagnose("schedule", lambda: _schedule(project, here, quick))


def examine_here(project: Project, quick: bool) -> Iterator[Diagnosis]:
    with open_workspace(project) as workspace:
        doctor = _Doctor(project, workspace)
        steps: dict[str, Callable[[], str]] = {
            "config": doctor.config,
            "report": doctor.report,
            "agent": doctor.agent,
            "sandbox": doctor.sandbox,
            "analysis": doctor.analysis,
            "limits": doctor.limits,
            "forge": doctor.forge,
            "plan": doctor.plan,
            "lock": doctor.lock,
            "records": doctor.records,
        }
        if not quick:
            steps |= {
                "commits": doctor.commits,
                "checks": doctor.checks,
                "isolation": doctor.isolation,
            }
        for name, step in [*steps.items(), *doctor.sources()]:
            yield _diagnose(name, step)


def _diagnose(name: str, step: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, "ok", step())
    except CompoundError as error:
        is_a_note = isinstance(error, _Note)
        return Diagnosis(name, "note" if is_a_note else "problem", error.problem, error.fix)


def _schedule(project: Project, here: list[Diagnosis], quick: bool) -> str:
    """Everything once more in the job's environment, to tell what goes differently there."""
    job = load_job(project.state_dir)
    if job is None:
        if rivals := rival_jobs(project.root):
            raise _Note("\n".join(rivals))
        if (project.root / WORKFLOW).exists():
            return f"by {WORKFLOW} (its runners are not tried)"
        return "none; `compound schedule install` runs it every night"
    project.notify("Trying the same in the nightly job's environment…")
    there = msgspec.convert(rehearse(job, quick), list[Diagnosis])
    statuses = {finding.name: finding.status for finding in here}
    worse = [
        f for f in there if f.status != "ok" and statuses.get(f.name) not in (f.status, "problem")
    ]
    lines = [f"In the job's environment, {finding.name}: {finding.detail}" for finding in worse]
    fixes = []
    if names := only_in_the_shell(project, job.environment):
        problem, fix = lacking(names)
        lines, fixes = [*lines, problem], [fix]
    if worse:
        fixes.append("Installing the schedule again takes over this shell's PATH.")
    if lines := [*lines, *caveats_of(project, job)]:
        stops_it = any(finding.status == "problem" for finding in worse)
        raise (BadEnvironment if stops_it else _Note)("\n".join(lines), " ".join(fixes))
    return f"at {job.at} by {job.scheduler}, and nothing is worse in the job's environment"


class _Doctor:
    def __init__(self, project: Project, workspace: Workspace) -> None:
        self._project = project
        self._workspace = workspace
        self._remote = confirmed_remote(project)
        self._baseline: Standing | None = None
        self._may_run_commands = True

    @cached_property
    def _base(self) -> str:
        return starting_point(self._project, self._remote)

    @cached_property
    def _gate(self) -> Gate:
        return Gate(self._workspace, None, self._workspace.checks)

    def config(self) -> str:
        if self._project.config_path is None:
            raise _Note("There is no config, so defaults apply.", "Run `compound init`.")
        require_own_commands(self._project)
        return self._project.display(self._project.config_path)

    def report(self) -> str:
        if self._project.config.sources and not ReportFolder(self._project, None).reports:
            return "gathered from the sources"
        return load_report(self._project, []).name

    def sources(self) -> list[tuple[str, Callable[[], str]]]:
        return source_checks(self._project, lambda: self._base)

    def agent(self) -> str:
        require_agent(self._project)
        require_reviewer(self._project)
        tool = self._project.config.tool
        if isinstance(agent := agent_for(self._project), AcpAgent):
            tree = self._workspace.agent_tree()
            tree.show(self._project.head())
            agent.open_a_session(tree)
            return f"{tool} is there, and opens a session by the Agent Client Protocol"
        return f"{tool} is there" + (" and logged in" if tool in ("claude", "codex") else "")

    def sandbox(self) -> str:
        self._may_run_commands = False
        sandbox = self._workspace.sandbox
        self._may_run_commands = True
        if sandbox is None:
            raise _Note(
                "It is off, so the agent and the checks can read and change all that you can.",
                'Take "sandbox": false out of the config.',
            )
        return f"by {MEANS}; from inside, your repository cannot be written"

    def analysis(self) -> str:
        return who_analyses(self._project)

    def limits(self) -> str:
        return bounds_in_words(self._project, self._project.config.max_cost_usd)

    def forge(self) -> str:
        forge = find_forge(self._remote)
        if forge is None or self._remote is None:
            raise _Note(
                "No GitHub remote was found, so the branch and the pull request's text stay local.",
                "Add a GitHub remote. For Enterprise or Gitea, set GITHUB_API_URL.",
            )
        return describe_rights(self._remote, forge, self._base)

    def plan(self) -> str:
        if not (self._project.output_dir / "prd.json").exists():
            return "none yet; a run writes its own"
        assignment = from_checkout(self._project, None)
        require_workable(assignment)
        require_browser(self._project, assignment.plan)
        if "agent-browser" in assignment.plan.text and not has_agent_browser(self._project.root):
            raise BadEnvironment(
                "The plan's criteria use agent-browser, which is not on PATH.",
                INSTALL_BROWSER,
            )
        return (
            f"{self._project.display(assignment.path)}, {count(len(assignment.plan.tasks), 'task')}"
        )

    def lock(self) -> str:
        if running := holder(self._project):
            raise _Note(f"A run is under way: {running}.", "`compound stop` ends it.")
        return "no run is under way"

    def records(self) -> str:
        """It reads them as a run does, so it sets aside what a run would."""
        state_dir = self._project.state_dir
        runs = sum(1 for _ in Journals(state_dir).newest_first())
        for read in (load_pull_requests, load_job, last_night):
            read(state_dir)
        if damaged := records_set_aside(state_dir):
            raise _Note(
                f"Runs go on without {count(len(damaged), 'damaged record')}, "
                f"set aside in {damaged[0].parent}.",
                "A .why file names each one's fault. Mend it and move it back, or delete it.",
            )
        return f"those of {count(runs, 'run')} can be read"

    def commits(self) -> str:
        store = self._workspace.store
        commit = store.rehearse_commit(self._base)
        return "by " + store.git("show", "-s", "--format=%an <%ae>", commit)

    def checks(self) -> str:
        if not self._may_run_commands:
            raise _Note("Not tried, since they would not be confined.")
        self._project.notify("Setting up a fresh tree and running the checks in it…")
        self._baseline = baseline = take_baseline(self._gate.runner, self._base)
        if baseline.red:
            raise _Note(
                f"Already failing: {', '.join(outcome.command for outcome in baseline.red)}. "
                "A run goes on, but such a check judges nothing.\n"
                + useful_part(baseline.red[0].output, 400).strip(),
                'Mend it and commit that, or take it out of "qualityChecks".',
            )
        if not baseline.green:
            raise _Note("There are none.", 'List your test and lint commands in "qualityChecks".')
        return f"in a fresh tree these pass: {', '.join(c.command for c in baseline.green)}"

    def isolation(self) -> str:
        if self._baseline is None:
            raise _Note("Not tried, since the checks do not run.")
        return _break_and_check(self._gate, self._baseline)


def _break_and_check(gate: Gate, baseline: Standing) -> str:
    """Shows that the checks test the fresh tree's code: with that broken, one must fail.

    All source files are broken at once, since one picked at random may have no test.
    """
    store, protected = gate.store, gate.protected(baseline.commit)
    runners = scripts_run(check.command for check in gate.checks)
    sources = [
        path
        for path in store.entries(baseline.commit)
        if PurePosixPath(path).suffix in _BROKEN_SOURCE
        and not (_TOOLING.search(path) or protected.covers(path) or path in runners)
    ]
    if not sources or not baseline.green:
        return "not tried, since there is no source file that it knows how to break, or no check"
    blobs = {suffix: store.add_text(text) for suffix, text in _BROKEN_SOURCE.items()}
    broken = {path: blobs[PurePosixPath(path).suffix] for path in sources}
    commit = store.draft(store.overlay(baseline.commit, broken), baseline.commit)
    try:
        gate.runner.set_up(commit)
    except SetupFailed:
        return "with the source broken, setup's build fails, as it should"
    outcomes = gate.runner.run_all("on broken source", commit, baseline.green).results
    # A linter reads the tree's files whatever the tests import, so it must not answer for them.
    judges = [outcome for outcome in outcomes if _RUNS_TESTS.search(outcome.command)] or outcomes
    if noticed := [outcome.command for outcome in judges if not outcome.ok]:
        return f"with the source broken, `{noticed[0]}` fails, as it should"
    raise BadEnvironment(
        f"With the source broken ({', '.join(sources[:3])}), `{judges[0].command}` still passes. "
        "It tests some other copy of the code, or nothing.",
        'Have "setupCommands" install the project into the tree (`pip install -e .`), and list a '
        'check that runs the code in "qualityChecks".',
    )
