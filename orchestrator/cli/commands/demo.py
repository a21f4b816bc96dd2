"""`demo`: runs the whole job on the example project, or walks a skill along the ladder."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click

from orchestrator.adapters.sandbox.confining import obstacle
from orchestrator.cli.console import say, say_in_columns, say_json, tell, this_terminal
from orchestrator.cli.options import AGENT, json_option
from orchestrator.cli.results import finish
from orchestrator.cli.run_display import journals_of
from orchestrator.cli.views.summary import DIGEST, advice_for, outcome_lines, plan_lines
from orchestrator.core.settings import CONFIG_NAME
from orchestrator.learning.skills.folder import parse
from orchestrator.learning.skills.ladder import AUTONOMOUS_USES, TRUSTED_STREAK
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.options import NightOptions
from orchestrator.night.pipeline import run_night
from orchestrator.system.config import PROVIDER_KEYS
from orchestrator.system.errors import BadEnvironment, BadInput, NotLoggedIn
from orchestrator.system.files import read_text, to_json, write_text
from orchestrator.system.git import Git
from orchestrator.system.project import Notify, Project, open_project
from orchestrator.system.resources import resource

_COMMAND_SECONDS = 120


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
    if pass_env and not tool:
        raise BadInput("--pass-env is for a real agent.", "Add --tool, or leave it out.")
    folder = (folder or Path(tempfile.mkdtemp(prefix="compound-demo-"), "shop")).resolve()
    project = _create_demo(folder, tool, list(pass_env), this_terminal().tell)
    tell(f"The example, a small shop with real bugs, is in {folder}")
    if not tool:
        tell("Its agent is SCRIPTED: no model is called. Git, the checks and the gate are real.\n")
    try:
        night = run_night(project, journals_of(project), NightOptions(scripted=not tool))
        result = night.raise_failure().result
    except NotLoggedIn as error:
        if tool == "claude":  # Its usual advice is to edit a config, which the demo writes anew.
            error.fix = "Run `claude auth login`. Or add `--pass-env ANTHROPIC_API_KEY`."
        raise
    if as_json or not isinstance(result, RunStatus):
        tell(f"\nTo look around: cd {folder}\n")
        finish(result, as_json)
    else:
        _finish_demo(result, folder)


def _finish_demo(result: RunStatus, folder: Path) -> None:
    """The next command must start in the example's folder, and should not be a merge."""
    command = DIGEST if result.finished else advice_for(result).command
    lines = [*plan_lines(result), *outcome_lines(result)]
    lines += ["To set up a project of your own: compound init"]
    say_in_columns("\n".join([*lines, f"Next: cd {shlex.quote(str(folder))} && {command}"]))
    sys.exit(0 if result.finished else 1)


def _demo_skills(folder: Path | None, as_json: bool) -> None:
    folder = (folder or Path(tempfile.mkdtemp(prefix="compound-demo-"))).resolve()
    _require_empty(folder)
    tell(f"Three skill stores are made in {folder}. Your own is not touched.")
    tell("The uses and corrections are SCRIPTED. The commands and the ladder are real.")
    if as_json:
        steps = [vars(step) for step in _walk_through(folder)]
        say_json({"folder": str(folder), "steps": steps, "tiers": _final_tiers(folder)})
        return
    for step in _walk_through(folder):
        note = f"\n# {step.note}\n" if step.note else ""
        say(f"{note}{step.home}$ {step.command}\n{textwrap.indent(step.output, '  ')}")


def _require_empty(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not empty.", "Name a new folder, or leave out --dir.")


def _create_demo(folder: Path, tool: str | None, pass_env: list[str], notify: Notify) -> Project:
    """With no `tool`, the agent is the example's script."""
    _require_empty(folder)
    example = resource("examples", "demo")
    shutil.copytree(
        example / "project",
        folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("__pycache__"),
        copy_function=shutil.copyfile,
    )
    script = shlex.join([sys.executable, str(example / "scripted_agent.py")])
    agent: dict[str, object] = (
        {"tool": tool} if tool else {"tool": "command", "agentCommand": script}
    )
    config = agent | {
        "qualityChecks": ["python3 -m unittest"],
        "setupCommands": [],
        "maxCostUsd": 5,
    }
    if not tool and (why := obstacle()):  # The script is ours. A real agent is never let loose.
        notify(f"This machine cannot confine ({why}), so the scripted agent runs without that.")
        config["sandbox"] = False
    write_text(folder / CONFIG_NAME, to_json(config | ({"passEnv": pass_env} if pass_env else {})))
    write_text(folder / ".gitignore", f"__pycache__/\n{CONFIG_NAME}\n")
    git = Git(folder)
    git("init", "-q", "--initial-branch=main", "--template=")
    git("config", "commit.gpgsign", "false")
    git("config", "user.name", "compound demo")
    git("config", "user.email", "compound@localhost")
    git("add", "-A")
    git("commit", "-qm", "Start the example shop")
    project = open_project(folder, notify)
    # A key that the user happens to have set is not spent, unless they passed it on purpose.
    unused = set(PROVIDER_KEYS) - set(pass_env)
    return replace(project, variables={k: v for k, v in os.environ.items() if k not in unused})


@dataclass(frozen=True)
class _DemoStep:
    note: str
    home: str
    command: str
    output: str


def _walk_through(folder: Path) -> Iterator[_DemoStep]:
    text = read_text(resource("skills", "compound-write-skill", "example", "SKILL.md"))
    write_text(folder / "SKILL.md", text)
    for note, home, arguments in _skill_steps(parse(text, "The example").name):
        output = _run_skills_command(folder, home, shlex.split(arguments))
        yield _DemoStep(note, home, f"compound skills {arguments}", output)


def _final_tiers(folder: Path) -> dict[str, dict[str, str]]:
    """Of each home's skills."""
    return {
        home: {
            s["name"]: s["tier"]
            for s in json.loads(_run_skills_command(folder, home, ["status", "--json"]))["skills"]
        }
        for home in ("mine", "my-laptop", "a-colleague")
    }


def _skill_steps(name: str) -> Iterator[tuple[str, str, str]]:
    yield "A new skill is only a proposal, and is never loaded.", "mine", "propose SKILL.md"
    yield "Your approval, or the verifier's pass, lets it load by name.", "mine", f"approve {name}"
    notes = {
        0: "A run records a clean use when the gate accepts a task that applied the skill.",
        TRUSTED_STREAK: "It now loads when it is relevant. More clean uses let it act unasked.",
    }
    for number in range(AUTONOMOUS_USES):
        yield notes.get(number, ""), "mine", f"use {name}"
    yield "A correction is one tier down.", "mine", f"correct {name} --reason 'it skipped a step'"
    yield "A pin locks the tier, both ways.", "mine", f"pin {name}"
    yield "", "mine", f"correct {name}"
    yield "An archive holds the tiers, the pins and the history.", "mine", "export skills.tar.gz"
    yield (
        "On a machine of your own, you keep them.",
        "my-laptop",
        "import skills.tar.gz --keep-trust",
    )
    yield "Importing twice changes nothing.", "my-laptop", "import skills.tar.gz --keep-trust"
    yield "For anybody else it starts again as a proposal.", "a-colleague", "import skills.tar.gz"
    yield (
        "Unpinned, a third correction in 30 days sends it all the way back.",
        "mine",
        f"unpin {name}",
    )
    yield "", "mine", f"correct {name}"
    yield "", "mine", "status"


def _run_skills_command(folder: Path, home: str, arguments: list[str]) -> str:
    finished = subprocess.run(
        [sys.executable, "-P", "-m", "orchestrator", "skills", *arguments],
        cwd=folder,
        env={**os.environ, "COMPOUNDED_HOME": str(folder / home), "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
        timeout=_COMMAND_SECONDS,
    )
    if finished.returncode:
        said = finished.stderr.strip().removeprefix("Error: ")
        raise BadEnvironment(f"The demo's `compound skills {arguments[0]}` failed.", said)
    return finished.stdout.rstrip()
