"""Lays out the example project as a repository of its own."""

import os
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from orchestrator.adapters.models.providers import PROVIDER_KEYS
from orchestrator.adapters.sandbox.confining import obstacle
from orchestrator.core.settings import CONFIG_NAME
from orchestrator.system.errors import BadInput
from orchestrator.system.files import to_json, write_text
from orchestrator.system.git import Git
from orchestrator.system.project import Notify, Project, open_project
from orchestrator.system.resources import resource


def require_empty(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not empty.", "Name a new folder, or leave out --dir.")


def create_demo(folder: Path, tool: str | None, pass_env: list[str], notify: Notify) -> Project:
    """With no `tool`, the agent is the example's script."""
    require_empty(folder)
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
