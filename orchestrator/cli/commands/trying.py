"""`doctor` and `demo`."""

import shlex
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.cli.console import journals_of, say, say_in_columns, say_json, tell, this_project
from orchestrator.cli.options import AGENT, json_option
from orchestrator.system.errors import BadEnvironment, BadInput

if TYPE_CHECKING:
    from orchestrator.night.delivery.standing import RunStatus


@click.command(epilog="Example: compound doctor --quick")
@click.option("--quick", is_flag=True, help="Skip what needs a fresh tree.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """List whatever would stop tonight's run, each with its fix."""
    from orchestrator.cli.onboarding.doctor import examine

    findings = []
    for finding in examine(this_project(), quick):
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


@click.command(epilog="Example: compound demo --tool claude --pass-env ANTHROPIC_API_KEY")
@click.option("--skills", is_flag=True, help="Instead, take a skill up and down the ladder.")
@click.option("--tool", type=AGENT, help="Use this real agent, which costs money.")
@click.option("--pass-env", metavar="NAME", multiple=True, help="A key that the agent may have.")
@click.option(
    "--dir", "folder", type=click.Path(path_type=Path), help="Instead of a temporary one."
)
@json_option
def demo(
    skills: bool, tool: str | None, pass_env: tuple[str, ...], folder: Path | None, as_json: bool
) -> None:
    """Run the whole job on an example. It needs no key or network."""
    if skills and (tool or pass_env):
        raise BadInput("The demo of skills calls no agent.", "Leave out --tool and --pass-env.")
    if skills:
        _demo_skills(folder, as_json)
        return
    from orchestrator.cli.onboarding.demo import create_demo
    from orchestrator.cli.results import finish
    from orchestrator.night.delivery.standing import RunStatus
    from orchestrator.night.pipeline import NightOptions, run_night

    if pass_env and not tool:
        raise BadInput("--pass-env is for a real agent.", "Add --tool, or leave it out.")
    folder = (folder or Path(tempfile.mkdtemp(prefix="compound-demo-"), "shop")).resolve()
    project = create_demo(folder, tool, list(pass_env), tell)
    tell(f"The example, a small shop with real bugs, is in {folder}")
    if not tool:
        tell("Its agent is SCRIPTED: no model is called. Git, the checks and the gate are real.\n")
    try:
        night = run_night(project, journals_of(project), NightOptions(scripted=not tool))
        result = night.raise_failure().result
    except BadEnvironment as error:
        if "passEnv" in error.fix:
            error.fix = (
                error.fix.partition(" To pay")[0] + " Or add `--pass-env ANTHROPIC_API_KEY`."
            )
        raise
    if as_json or not isinstance(result, RunStatus):
        tell(f"\nTo look around: cd {folder}\n")
        finish(result, as_json)
    else:
        _finish_demo(result, folder)


def _finish_demo(result: "RunStatus", folder: Path) -> None:
    """Its next command is typed in another folder, and nobody wants to merge the example."""
    from orchestrator.cli.views.advice import DIGEST, advice_for
    from orchestrator.cli.views.summary import outcome_lines, plan_lines

    command = DIGEST if result.finished else advice_for(result).command
    lines = [*plan_lines(result), *outcome_lines(result)]
    lines += ["To set up a project of your own: compound init"]
    say_in_columns("\n".join([*lines, f"Next: cd {shlex.quote(str(folder))} && {command}"]))
    sys.exit(0 if result.finished else 1)


def _demo_skills(folder: Path | None, as_json: bool) -> None:
    from orchestrator.cli.onboarding.demo import require_empty
    from orchestrator.cli.onboarding.skills_demo import final_tiers, walk_through

    folder = (folder or Path(tempfile.mkdtemp(prefix="compound-demo-"))).resolve()
    require_empty(folder)
    tell(f"Three skill stores are made in {folder}. Your own is not touched.")
    tell("The uses and corrections are SCRIPTED. The commands and the ladder are real.")
    if as_json:
        steps = [vars(step) for step in walk_through(folder)]
        say_json({"folder": str(folder), "steps": steps, "tiers": final_tiers(folder)})
        return
    for step in walk_through(folder):
        note = f"\n# {step.note}\n" if step.note else ""
        say(f"{note}{step.home}$ {step.command}\n{textwrap.indent(step.output, '  ')}")
