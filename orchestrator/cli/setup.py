"""`init`, `doctor` and `demo`."""

import sys
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.cli.console import journals_of, json_option, say, say_json, tell, this_project
from orchestrator.config import AGENT_CLIS, CONFIG_NAME
from orchestrator.errors import BadEnvironment, BadInput

if TYPE_CHECKING:
    from orchestrator.project import Project

_AGENT = click.Choice(AGENT_CLIS, case_sensitive=False)
_SKILL_RESULTS = {
    "installed": "Installed the skill {}",
    "current": "The skill {} is up to date",
    "kept": "Kept your own {}. Runs use compound's copy either way",
}


@click.command(epilog="Example: compound init --tool claude")
@click.option("--tool", type=_AGENT, help="Instead of the first agent that is installed.")
@click.option("--no-skills", is_flag=True, help="Leave the agents' skill folders alone.")
@json_option
def init(tool: str | None, no_skills: bool, as_json: bool) -> None:
    """Set this project up. It is safe to run again."""
    from orchestrator.onboarding.git_hooks import hook_commands
    from orchestrator.onboarding.skills import install_skills
    from orchestrator.trees.workspace import checks_of

    project = this_project()
    is_new = project.config_path is None
    offered = [line for line in hook_commands(project) if line not in checks_of(project)]
    if is_new:
        project = _write_config(project, tool, offered, ask=sys.stdin.isatty() and not as_json)
    checks, config = checks_of(project), project.config
    offered = [line for line in offered if line not in checks]
    reports = project.path(config.reports_dir)
    reports.mkdir(parents=True, exist_ok=True)
    skills = {} if no_skills else install_skills()
    name = project.display(project.config_path or project.root / CONFIG_NAME)
    if as_json:
        found = {"config": name, "created": is_new, "tool": config.tool, "checks": checks}
        say_json(
            found | {"hook_commands": offered, "skills": {str(k): v for k, v in skills.items()}}
        )
        return
    say(f"Wrote {name}" if is_new else f"Kept {name} as it is")
    say(f"  agent:  {config.tool}")
    say(f"  checks: {', '.join(checks) or 'none found; list yours in qualityChecks'}")
    setup = config.setup_commands
    say(f"  setup:  {'detected in each tree' if setup is None else ', '.join(setup) or 'none'}")
    for folder, result in skills.items():
        say(_SKILL_RESULTS[result].format(folder))
    if offered:
        say("Git hooks do not run on compound's commits. To keep them, add to qualityChecks:")
        say("\n".join(f"  {line}" for line in offered))
    say(
        "\nThe agent runs without permission prompts, as you, in a private clone. Its limits are\n"
        f"{config.max_iterations} attempts, {config.max_minutes:g} minutes and "
        f'${config.max_cost_usd:g} a run. "sandbox": true confines it.\n\n'
        f"Next: put a report in {project.display(reports)}/, then run `compound doctor`."
    )


def _write_config(project: "Project", tool: str | None, offered: list[str], ask: bool) -> "Project":
    from orchestrator.files import to_json, write_text
    from orchestrator.onboarding.init import first_config
    from orchestrator.planning.planner import json_indent
    from orchestrator.text import one_line

    question = "Git hooks do not run on compound's commits. Add `{}` to the checks?"
    wanted = [line for line in offered if ask and click.confirm(question.format(one_line(line)))]
    config = first_config(project.root, tool, wanted)
    write_text(project.root / CONFIG_NAME, to_json(config, json_indent(project)))
    return this_project()


@click.command()
@click.option("--quick", is_flag=True, help="Skip what needs a fresh tree.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """List whatever would stop tonight's run, each with its fix."""
    from orchestrator.onboarding.doctor import examine

    findings = []
    for finding in examine(this_project(), quick):
        findings.append(finding)
        if not as_json:
            text = finding.detail + (f"\nFix: {finding.fix}" if finding.fix else "")
            say(f"{finding.status:<8}{finding.name:<11}{textwrap.indent(text, ' ' * 19).lstrip()}")
    ready = all(finding.status != "problem" for finding in findings)
    if as_json:
        say_json({"ready": ready, "findings": [vars(finding) for finding in findings]})
    elif ready:
        say("\nReady. Next: `compound run --dry-run`, then `compound run`.")
    sys.exit(0 if ready else BadEnvironment.exit_status)


@click.command(epilog="Example: compound demo --tool claude --pass-env ANTHROPIC_API_KEY")
@click.option("--tool", type=_AGENT, help="Use this real agent, which costs money.")
@click.option("--pass-env", metavar="NAME", multiple=True, help="A key that the agent may have.")
@click.option(
    "--dir", "folder", type=click.Path(path_type=Path), help="Instead of a temporary one."
)
@json_option
def demo(tool: str | None, pass_env: tuple[str, ...], folder: Path | None, as_json: bool) -> None:
    """Run the whole job on an example. It needs no key or network."""
    from orchestrator.cli.stages import finish
    from orchestrator.onboarding.demo import create_demo
    from orchestrator.pipeline import Options, run_all

    if pass_env and not tool:
        raise BadInput("--pass-env is for a real agent.", "Add --tool, or leave it out.")
    folder = (folder or Path(tempfile.mkdtemp(prefix="compound-demo-"), "shop")).resolve()
    project = create_demo(folder, tool, list(pass_env), tell)
    tell(f"The example, a small shop with real bugs, is in {folder}")
    if not tool:
        tell("Its agent is SCRIPTED: no model is called. Git, the checks and the gate are real.\n")
    try:
        result = run_all(project, journals_of(project), Options(scripted=not tool))
    except BadEnvironment as error:
        if "passEnv" in error.fix:
            error.fix = (
                error.fix.partition(" To pay")[0] + " Or add `--pass-env ANTHROPIC_API_KEY`."
            )
        raise
    tell(f"\nTo look around: cd {folder}\n")
    finish(result, as_json)
