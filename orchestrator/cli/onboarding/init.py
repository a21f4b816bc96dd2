"""Writes a project's first config."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from orchestrator.adapters.stacks import detect_checks, detect_setup, manifests, node, python
from orchestrator.system.commandline import commands_by_folder
from orchestrator.system.config import Config
from orchestrator.system.files import to_json, write_text
from orchestrator.system.project import Project
from orchestrator.system.resources import resource

_FORMATTERS_WIDTH = 80


def first_config(root: Path, tool: str | None, extra_checks: list[str]) -> dict[str, Any]:
    installed = (name for name in ("claude", "codex", "amp") if shutil.which(name))
    defaults = Config(tool or next(installed, "claude"))
    checks = [*detect_checks(root), *extra_checks]
    setup = detect_setup(root, checks)
    # Left out, setup is detected in each tree, and so follows the dependencies as they change.
    goes_stale = any(python.copies_dependencies(root / name) for name in commands_by_folder(checks))
    config = {
        "tool": defaults.tool,
        "reportsDir": defaults.reports_dir,
        "outputDir": defaults.output_dir,
        "branchPrefix": defaults.branch_prefix,
        "qualityChecks": checks,
        "setupCommands": None if goes_stale else setup,
        "formatCommand": "; ".join(node.formatters(root)),
        # Commitlint's conventional preset refuses a subject that starts with a capital.
        "commitTitle": "feat: {title_lower} ({id})" if _uses_commitlint(root) else None,
        "maxIterations": defaults.max_iterations,
        "maxMinutes": defaults.max_minutes,
        "maxCostUsd": defaults.max_cost_usd,
    }
    return {key: value for key, value in config.items() if value}


def copy_schema(project: Project) -> str:
    """For editors. In the git folder, its path is the same in every clone, and no formatter's."""
    copy = project.git_dir / "compound/config.schema.json"
    write_text(copy, manifests.text_of(resource("schemas", copy.name)))
    return f"./{os.path.relpath(copy, project.root)}"


def _uses_commitlint(root: Path) -> bool:
    return any(root.glob("*commitlint*")) or "commitlint" in manifests.text_of(
        root / "package.json"
    )


def laid_out(config: dict[str, Any], indent: str) -> str:
    """As Prettier and Biome would: a list stays on its line if it fits there."""
    lines = []
    for key, value in config.items():
        line = f"{indent}{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        if len(line.expandtabs(2)) >= _FORMATTERS_WIDTH:
            line = to_json({key: value}, indent).removeprefix("{\n").removesuffix("\n}\n")
        lines.append(line)
    return "{\n" + ",\n".join(lines) + "\n}\n"
