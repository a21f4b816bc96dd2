"""A project's first config, from what its files and git hooks reveal."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from orchestrator.adapters.ci.yaml_files import read_or_empty
from orchestrator.adapters.stacks import manifests, node, python
from orchestrator.adapters.stacks.detection import detect
from orchestrator.adapters.stacks.findings import texts
from orchestrator.adapters.stacks.manifests import read, table, text_of
from orchestrator.system.config import AGENT_CLIS, Config, program_of
from orchestrator.system.files import to_json, write_text
from orchestrator.system.project import Project
from orchestrator.system.resources import resource

_FORMATTERS_WIDTH = 80
_HOOKS = ("pre-commit", "pre-push")
_BOILERPLATE = re.compile(r"#|\. |set |export |cd |echo |exit\b")
# These look at staged files, and in a fresh tree there are none.
_NEEDS_STAGING = re.compile(r"staged|pretty-quick|--cached|\{\w*files\}")
_IS_A_PROGRAM = re.compile(r"(?m)^\s*(?:if|for|while|case)\b|\\$")


def first_config(root: Path, tool: str | None, extra_checks: list[str]) -> dict[str, Any]:
    preferred = ("claude", "codex", *AGENT_CLIS)
    installed = (name for name in preferred if shutil.which(program_of(name)))
    defaults = Config(tool or next(installed, "claude"))
    checks = [*texts(detect(root).checks), *extra_checks]
    found = detect(root, checks)
    # Left out, setup is detected in each tree, and so follows the dependencies as they change.
    sources = (root / line.source for line in found.setup if line.source.endswith("pyproject.toml"))
    goes_stale = any(python.copies_dependencies(path.parent) for path in sources)
    config = {
        "tool": defaults.tool,
        "reportsDir": defaults.reports_dir,
        "outputDir": defaults.output_dir,
        "branchPrefix": defaults.branch_prefix,
        "qualityChecks": checks,
        "setupCommands": None if goes_stale else texts(found.setup),
        "teardownCommands": None if goes_stale else texts(found.teardown),
        "env": {name: value.text for name, value in found.env.items()},
        "formatCommand": "; ".join(node.formatters(root)),
        # Commitlint's conventional preset refuses a subject that starts with a capital.
        "commitTitle": "{type}: {title_lower} ({id})" if _uses_commitlint(root) else None,
        "maxIterations": defaults.max_iterations,
        "maxMinutes": defaults.max_minutes,
        "maxCostUsd": defaults.max_cost_usd,
    }
    return {key: value for key, value in config.items() if value}


def laid_out(config: dict[str, Any], indent: str) -> str:
    """As Prettier and Biome would: a list stays on its line if it fits there."""
    lines = []
    for key, value in config.items():
        line = f"{indent}{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        if isinstance(value, dict) or len(line.expandtabs(2)) >= _FORMATTERS_WIDTH:
            line = to_json({key: value}, indent).removeprefix("{\n").removesuffix("\n}\n")
        lines.append(line)
    return "{\n" + ",\n".join(lines) + "\n}\n"


def copy_schema(project: Project) -> str:
    """For editors. In the git folder it has one path in every clone, and formatters skip it."""
    copy = project.git_dir / "compound/config.schema.json"
    write_text(copy, manifests.text_of(resource("schemas", copy.name)))
    return f"./{os.path.relpath(copy, project.root)}"


def hook_commands(project: Project) -> list[str]:
    """The commands of the project's git hooks, which a run does not execute."""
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


def _uses_commitlint(root: Path) -> bool:
    return any(root.glob("*commitlint*")) or "commitlint" in manifests.text_of(
        root / "package.json"
    )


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
    document = read_or_empty(root / "lefthook.yml")
    entries = [entry for hook in _HOOKS for entry in table(document, hook, "commands").values()]
    return [str(entry["run"]).strip() for entry in entries if table(entry).get("run")]
