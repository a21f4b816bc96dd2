"""Copies the user's untracked files into a tree: those of `copyFiles`, and the agents' own."""

import glob
import os
import shutil
from collections.abc import Iterable

from orchestrator.adapters.agents.acp.programs import PROGRAMS
from orchestrator.gate.trees.environment import FORGE_TOKENS
from orchestrator.gate.trees.tree import Tree
from orchestrator.system.errors import BadInput
from orchestrator.system.files import remove
from orchestrator.system.project import read_env_file, remove_from_env_file
from orchestrator.system.redaction import remember_secrets

AGENT_SETTINGS = (
    ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml",
    ".amp/settings.json", ".amp/settings.jsonc",
    *(name for program in PROGRAMS.values() for name in program.project_settings),
)  # fmt: skip
AGENT_FILES = (
    *AGENT_SETTINGS, "AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", "CLAUDE.local.md",
    ".claude/CLAUDE.md", ".claude/rules/**/*.md", ".claude/hooks/*", ".codex/rules/*",
    ".mcp.json",
    *(name for program in PROGRAMS.values() for name in program.project_instructions),
)  # fmt: skip


def copy_local_files(tree: Tree, patterns: Iterable[str]) -> None:
    """Copies untracked files of the user's checkout into the tree. The commit's files win.

    Call it after a reset, when all else in the tree is tracked.
    """
    root = tree.store.project.root
    for source in (path for pattern in patterns for path in root.glob(pattern)):
        name = source.relative_to(root).as_posix()
        target = tree.path / name
        if name in tree.kept and tree.store.entry(tree.commit, name):
            tree.kept.remove(name)
        if name not in tree.kept and (os.path.lexists(target) or _was_deleted(tree, name)):
            if source.is_dir():
                copy_local_files(tree, [f"{glob.escape(name)}/*"])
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
                ours = FORGE_TOKENS if name == ".env.local" else ()
                remove_from_env_file(target, (*ours, *tree.store.project.config.own_secrets))
        elif not target.exists():
            shutil.copytree(source, target, symlinks=True)
        tree.kept.add(name)


def _was_deleted(tree: Tree, name: str) -> bool:
    """Whether the branch deleted the file, which a copy would hide from the checks. One that the
    branch also ignores is meant to be local, and does not count."""
    project = tree.store.project
    if not project.git.object(f"HEAD:{name}"):
        return False
    fork = tree.store.git.ask("merge-base", project.head(), tree.commit)
    return bool(fork and project.git.object(f"{fork}:{name}")) and not tree.ignores(name)
