"""Finds the commands of a project's git hooks, which a run does not execute."""

import os
import re
import shlex
from pathlib import Path

import yaml

from orchestrator.adapters.stacks.manifests import read, table, text_of
from orchestrator.system.project import Project

_HOOKS = ("pre-commit", "pre-push")
_BOILERPLATE = re.compile(r"#|\. |set |export |cd |echo |exit\b")
# These look at staged files, and in a fresh tree there are none.
_NEEDS_STAGING = re.compile(r"staged|pretty-quick|--cached|\{\w*files\}")
_IS_A_PROGRAM = re.compile(r"(?m)^\s*(?:if|for|while|case)\b|\\$")


def hook_commands(project: Project) -> list[str]:
    root = project.root
    commands = [line for hook in _HOOKS for line in _script_commands(root / ".husky" / hook, root)]
    if (root / ".pre-commit-config.yaml").exists():
        commands.append("pre-commit run --all-files")
    commands += _lefthook_commands(root)
    if not commands:
        folder = root / (
            project.git.ask("config", "--local", "core.hooksPath") or project.git_dir / "hooks"
        )
        active = [folder / hook for hook in _HOOKS if os.access(folder / hook, os.X_OK)]
        commands = [line for path in active for line in _script_commands(path, root)]
    scripts = table(read(root / "package.json"), "scripts")
    return [
        command
        for command in dict.fromkeys(commands)
        if not _NEEDS_STAGING.search(f"{command} {scripts.get(command.split()[-1], '')}")
    ]


def _script_commands(path: Path, root: Path) -> list[str]:
    text = text_of(path)
    if "git lfs" in text:
        return []
    if _IS_A_PROGRAM.search(text) or re.match(r"#!.*(?:python|node|ruby|perl)", text):
        # Its lines mean nothing alone. A fresh tree has the script only if it is committed.
        committed = path.is_relative_to(root) and ".git" not in path.relative_to(root).parts
        start = "" if os.access(path, os.X_OK) else "sh "
        return [f"{start}./{shlex.quote(path.relative_to(root).as_posix())}"] if committed else []
    lines = (line.strip().removeprefix("exec ") for line in text.splitlines())
    return [line for line in lines if line and not _BOILERPLATE.match(line)]


def _lefthook_commands(root: Path) -> list[str]:
    try:
        document = yaml.safe_load(text_of(root / "lefthook.yml"))
    except yaml.YAMLError:
        return []
    entries = [entry for hook in _HOOKS for entry in table(document, hook, "commands").values()]
    return [str(entry["run"]).strip() for entry in entries if table(entry).get("run")]
