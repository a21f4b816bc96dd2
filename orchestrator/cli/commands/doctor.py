"""`doctor`: lists whatever would stop tonight's run. Only `--fix` calls the agent."""

import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import click
import msgspec

from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.agents.acp.agent import AcpAgent
from orchestrator.adapters.forge.discovery import confirmed_remote, find_forge
from orchestrator.adapters.models.providers import who_analyses
from orchestrator.adapters.sandbox.confining import MEANS
from orchestrator.adapters.stacks.node import has_agent_browser
from orchestrator.adapters.stacks.toolchains import toolchain_mismatches
from orchestrator.cli.console import say, say_in_columns, say_json
from orchestrator.cli.onboarding.config_fix import fix_config
from orchestrator.cli.options import json_option, this_project
from orchestrator.cli.source_checks import source_checks
from orchestrator.core.text import count
from orchestrator.gate.gate import Gate
from orchestrator.gate.trees.workspace import Workspace, open_workspace
from orchestrator.night.delivery.branches import starting_point
from orchestrator.night.preflight import describe_rights
from orchestrator.night.scheduling.environment import lacking, only_in_the_shell
from orchestrator.night.scheduling.job import load_job
from orchestrator.night.scheduling.local import caveats_of, rehearse
from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.night.scheduling.scheduled_night import last_night
from orchestrator.night.scheduling.schedulers import rival_jobs
from orchestrator.run.analysis.reports import ReportFolder, load_report
from orchestrator.run.budget import bounds_in_words
from orchestrator.run.loop.assignment import from_checkout, require_workable
from orchestrator.run.readiness import (
    INSTALL_BROWSER,
    blaming,
    require_agent,
    require_browser,
    require_own_commands,
)
from orchestrator.run.setup.trial import (
    FirstResults,
    break_the_source,
    failures_in_words,
    first_results,
)
from orchestrator.state.journal import Journals
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.system.errors import BadEnvironment, CompoundError
from orchestrator.system.lock import holder
from orchestrator.system.project import Project, configs_in_subfolders, why_unread
from orchestrator.system.records import records_set_aside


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
@click.option("--fix", is_flag=True, help="Have the agent mend the config's setup and checks.")
@json_option
def doctor(quick: bool, fix: bool, as_json: bool) -> None:
    """List whatever would stop tonight's run, each with its fix.

    With --fix, the agent proposes setupCommands, qualityChecks, env and copyFiles, which are tried
    in a fresh tree. You see the change, and are asked before it is written.
    """
    if fix and (quick or as_json):
        raise click.UsageError("--fix asks questions and needs a fresh tree. Give it alone.")
    if fix:
        fix_config(this_project())
        return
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
    fixable = [f for f in findings if f.name in ("checks", "isolation") and f.status == "problem"]
    if fixable and not as_json:
        say("To have the agent mend the setup and the checks: compound doctor --fix")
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
            "toolchains": doctor.toolchains,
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
        self._first: FirstResults | None = None
        self._may_run_commands = True

    @cached_property
    def _base(self) -> str:
        return starting_point(self._project, self._remote)

    @cached_property
    def _gate(self) -> Gate:
        return Gate(self._workspace, None, self._workspace.checks)

    def config(self) -> str:
        require_own_commands(self._project)
        if unread := configs_in_subfolders(self._project):
            raise _Note(*why_unread(unread))
        if self._project.config_path is None:
            raise _Note("There is no config, so defaults apply.", "Run `compound init`.")
        return self._project.display(self._project.config_path)

    def report(self) -> str:
        if self._project.config.sources and not ReportFolder(self._project, None).reports:
            return "gathered from the sources"
        return load_report(self._project, []).name

    def sources(self) -> list[tuple[str, Callable[[], str]]]:
        return source_checks(self._project, lambda: self._base)

    def agent(self) -> str:
        lines = [self._one_agent(self._project)]
        for key, other in self._project.other_agents.items():
            with blaming(key):
                lines.append(f"{key}: {self._one_agent(other)}")
        return "\n".join(lines)

    def _one_agent(self, project: Project) -> str:
        require_agent(project)
        tool = project.config.tool
        if isinstance(agent := agent_for(project), AcpAgent):
            tree = self._workspace.agent_tree()
            tree.show(project.head())
            tree.hand_to(project)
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

    def toolchains(self) -> str:
        if mismatches := toolchain_mismatches(self._project.root):
            raise _Note(
                "\n".join(mismatch.sentence for mismatch in mismatches),
                "Put the version that the project asks for first on PATH. Trees use that one.",
            )
        return "none differs from a version that the project pins"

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
        self._first = first = first_results(self._gate, self._base)
        baseline = first.standing
        if not baseline.results:
            raise _Note("There are none.", 'List your test and lint commands in "qualityChecks".')
        passing = ", ".join(check.command for check in baseline.green) or "none"
        summary = f"in a fresh tree these pass: {passing}; {first.tests_in_words}"
        failures = failures_in_words(baseline.red)
        if baseline.runs_no_test:
            raise BadEnvironment(
                f"{summary}\nThe project has tests and none of them passes, so a night would be "
                f"paid for and end in a draft.\n{failures}".rstrip(),
                'Make a line of "qualityChecks" run them.' + first.advice,
            )
        if baseline.red:
            raise _Note(
                f"{summary}\nAlready failing, though a run goes on:\n{failures}",
                "Mend it and commit that. If it passes in your checkout: `compound doctor --fix`."
                + first.advice,
            )
        if not first.has_tests:
            raise _Note(f"{summary}. None were found in the project, so no test judges the work.")
        return summary

    def isolation(self) -> str:
        """Shows that the checks test the fresh tree's code: with that broken, one must fail."""
        if (first := self._first) is None:
            raise _Note("Not tried, since the checks do not run.")
        if first.standing.runs_no_test:
            raise _Note("Not tried, since no test passes.")
        breakage = break_the_source(self._gate, first)
        if check := breakage.noticed_by:
            return f"with the source broken, `{check.command}` fails, as it should"
        checks = breakage.checks
        if not (breakage.sources and checks):
            raise _Note("Not tried, since no check passes, or no source file is of a known kind.")
        raise (BadEnvironment if first.has_tests else _Note)(
            f"With the source broken ({', '.join(breakage.sources[:3])}), `{checks[0].command}` "
            "still passes. It tests some other copy of the code, or nothing.",
            'Have "setupCommands" install the project into the tree (`pip install -e .`), and list '
            'a check that runs the code in "qualityChecks".',
        )
