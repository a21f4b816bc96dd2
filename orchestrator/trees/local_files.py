"""Copies untracked files of the user's checkout into a tree."""

import os
import shutil
from collections.abc import Iterable

from orchestrator.errors import BadInput
from orchestrator.files import remove
from orchestrator.project import read_env_file
from orchestrator.redaction import remember_secrets
from orchestrator.trees.tree import Tree

AGENT_SETTINGS = (
    ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml",
    ".amp/settings.json",
)  # fmt: skip
AGENT_FILES = (
    *AGENT_SETTINGS, "AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", "CLAUDE.local.md",
    ".claude/CLAUDE.md", ".claude/rules/**/*.md", ".claude/hooks/*", ".codex/rules/*",
)  # fmt: skip


def copy_local_files(tree: Tree, patterns: Iterable[str]) -> None:
    """Call it after a reset, when all else in the tree is tracked. The commit's files win."""
    root = tree.store.project.root
    for source in (path for pattern in patterns for path in root.glob(pattern)):
        name = source.relative_to(root).as_posix()
        target = tree.path / name
        if os.path.lexists(target) and name not in tree.kept:
            if source.is_dir():
                copy_local_files(tree, [f"{name}/*"])
            continue
        if (source / "pyvenv.cfg").exists():
            raise BadInput(
                f"copyFiles names the virtualenv {name}, whose copy would test your checkout.",
                "Take it out. Each tree gets an environment of its own.",
            )
        if not source.exists() or not target.parent.resolve().is_relative_to(tree.path):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_file():
            remove(target)
            shutil.copy2(source, target)
            if source.name.startswith(".env") or source.suffix == ".env":
                remember_secrets(read_env_file(source))
        elif not target.exists():
            shutil.copytree(source, target, symlinks=True)
        tree.kept.add(name)
