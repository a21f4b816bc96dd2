"""`init`: sets up the project, and the agents on this machine."""

import shutil
import sys

import click

from orchestrator.adapters.models.providers import who_analyses
from orchestrator.cli.console import say, say_json, tell
from orchestrator.cli.onboarding.agent_setup import agent_home, install_hooks, install_skills
from orchestrator.cli.onboarding.config_report import report_on
from orchestrator.cli.onboarding.first_config import (
    copy_schema,
    first_config,
    hook_commands,
    laid_out,
)
from orchestrator.cli.onboarding.first_sources import first_sources
from orchestrator.cli.onboarding.stand_ins import old_scripts, write_launcher, write_stand_in
from orchestrator.cli.options import AGENT, json_option, this_project
from orchestrator.core.settings import CONFIG_NAME
from orchestrator.core.text import one_line
from orchestrator.gate.trees.workspace import checks_of
from orchestrator.run.planning.planner import json_indent
from orchestrator.system.config import AGENT_CLIS, program_of
from orchestrator.system.errors import BadInput
from orchestrator.system.files import write_text
from orchestrator.system.project import Project

_SKILL_RESULTS = {
    "installed": "Installed the skill {}",
    "current": "The skill {} is up to date",
    "kept": "Kept your own {}. Runs use compound's copy either way",
}
_HOOK_RESULTS = {
    "installed": "Added compound's session hooks to {}",
    "current": "compound's session hooks in {} are up to date",
    "kept": "Left {} as it is, so compound has no hooks there",
}
_STAND_IN_RESULTS = {
    "installed": "Replaced {0} with a stand-in. The earlier script is beside it, as .orig",
    "current": "{} is a stand-in for compound",
    "offered": "Kept {}, which still runs compound-product",
}


@click.command(epilog="Example: compound init --tool claude")
@click.option("--tool", type=AGENT, help="Instead of the first agent that is installed.")
@click.option("--no-skills", is_flag=True, help="Leave the agents' skills and settings alone.")
@click.option(
    "--stand-ins/--no-stand-ins",
    default=None,
    help="Replace compound-product's auto-compound.sh and loop.sh with scripts that call compound.",
)
@json_option
def init(tool: str | None, no_skills: bool, stand_ins: bool | None, as_json: bool) -> None:
    """Set this project up. It is safe to run again."""
    project = this_project()
    is_new = project.config_path is None
    checks = checks_of(project)
    offered = [line for line in hook_commands(project) if line not in checks]
    ask, schema = sys.stdin.isatty() and not as_json, copy_schema(project)
    if is_new:
        project = _write_config(project, tool, offered, schema, ask)
    scripts = _stand_ins(project, stand_ins, ask)
    checks, config = checks_of(project), project.config
    offered = [line for line in offered if line not in checks]
    reports = project.path(config.reports_dir)
    if not config.sources:
        reports.mkdir(parents=True, exist_ok=True)
    skills = {} if no_skills else install_skills()
    hooks = {} if no_skills else _install_hooks()
    name = project.display(project.config_path or project.root / CONFIG_NAME)
    report = report_on(project, name)
    if as_json:
        found = {"config": name, "created": is_new, "tool": config.tool} | report.as_json()
        found |= {"hook_commands": offered, "skills": {str(k): v for k, v in skills.items()}}
        say_json(found | {"session_hooks": hooks, "stand_ins": scripts})
        return
    say(f"Wrote {name}" if is_new else f"Kept {name} as it is")
    is_there = config.tool not in AGENT_CLIS or shutil.which(program_of(config.tool))
    missing = ' (not on PATH: install it, or set "tool": "command" and "agentCommand")'
    say(f"  agent:  {config.tool}{'' if is_there else missing}")
    say("\n".join(report.config_lines()))
    say("  analysis: " + who_analyses(project).replace("\n", "\n    "))
    if config.sources:
        say(f"  sources: {', '.join(source.title for source in config.sources)}")
    for folder, result in skills.items():
        say(_SKILL_RESULTS[result].format(folder))
    for settings, result in hooks.items():
        say(_HOOK_RESULTS[result].format(settings))
    for script, result in scripts.items():
        say(_STAND_IN_RESULTS[result].format(script))
    if "offered" in scripts.values():
        say("For stand-ins that keep your job and its flags working: compound init --stand-ins")
    if scripts:
        say("progress.txt and prd.json stay as they are. See compound's docs/migrating.md.")
    if offered:
        say("Git hooks do not run on compound's commits. To keep them, add to qualityChecks:")
        say("\n".join(f"  {line}" for line in offered))
    for notice in report.notices():
        say(notice)
    how = "confined to a private clone" if config.sandbox else "as you, and is not confined"
    has_input = config.sources or any(reports.iterdir())
    first = "" if has_input else f"put a report in {project.display(reports)}/, then "
    if is_new and config.sources:
        first = 'label an issue "compound", then '
    say(
        f"\nThe agent runs without permission prompts, {how}. Its limits are\n"
        f"{config.max_iterations} attempts, {config.max_minutes:g} minutes and "
        f"${config.max_cost_usd:g} a run.\n\n"
        f"Next: {first}run `compound doctor`."
    )


def _stand_ins(project: Project, wanted: bool | None, ask: bool) -> dict[str, str]:
    scripts = old_scripts(project)
    if wanted is None and ask and not all(scripts.values()):
        wanted = click.confirm(
            "Replace compound-product's auto-compound.sh and loop.sh with stand-ins that call "
            "compound? A copy of each is kept."
        )
    results = {}
    for path, is_stand_in in scripts.items():
        if wanted and not is_stand_in:
            write_stand_in(path)
        result = "current" if is_stand_in else "installed" if wanted else "offered"
        results[project.display(path)] = result
    if set(results.values()) - {"offered"}:
        write_launcher(project)
    return results


def _install_hooks() -> dict[str, str]:
    """Settings that cannot be used are no reason to leave the project half set up."""
    if (home := agent_home("claude")) is None:
        return {}
    settings = home / "settings.json"
    try:
        return {str(settings): install_hooks(settings)}
    except BadInput as error:
        tell(f"{error.with_fix} Then run `compound init` again.")
    except OSError as error:
        tell(f"Cannot write {settings}: {error.strerror}. Install the plugin instead.")
    return {str(settings): "kept"}


def _write_config(
    project: Project, tool: str | None, offered: list[str], schema: str, ask: bool
) -> Project:
    question = "Git hooks do not run on compound's commits. Add `{}` to the checks?"
    wanted = [line for line in offered if ask and click.confirm(question.format(one_line(line)))]
    config = {"$schema": schema} | first_config(project.root, tool, wanted)
    config |= first_sources(project)
    write_text(project.root / CONFIG_NAME, laid_out(config, json_indent(project)))
    return this_project()
