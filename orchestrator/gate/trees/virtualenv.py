"""A tree's own Python environment."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from orchestrator.adapters.stacks import python
from orchestrator.adapters.stacks.programs import spelled, unwrapped
from orchestrator.gate.trees.tree import Tree
from orchestrator.system.commandline import commands_by_folder, simple_commands


def makes_a_virtualenv(line: str) -> bool:
    """As opposed to installing the package of that name."""
    commands = filter(None, map(unwrapped, simple_commands(line)))
    return any(re.match(r"(?:venv|virtualenv|uv venv)(?: |$)", spelled(c)) for c in commands)


class Virtualenv:
    """It lies beside the tree, where no linter walks into it."""

    def __init__(self, tree: Tree, checks: Sequence[str], setup: Sequence[str]) -> None:
        self._tree = tree
        self._lines = [*checks, *setup]
        self._folders = commands_by_folder(self._lines)
        self._declared = any(python.has_manifest(tree.path / name) for name in self._folders)
        self.path = tree.home / ".virtualenv"
        self.seed_cache = tree.store.project.trees_dir.parent / "virtualenv"
        self._made_by_setup = any(map(makes_a_virtualenv, setup))
        self.wanted = (
            tree.store.project.config.setup_commands != ()
            and (self._declared or python.is_used_by(self._lines))
            and not self._made_by_setup
        )
        self.recipe = (self.wanted, self._lines)
        """All that shapes it and its links, besides the manifests and the machine."""

    def variables(self) -> dict[str, str]:
        if not self.wanted:
            return {"PIP_REQUIRE_VIRTUALENV": "true"}  # Nothing lands in the system's Python.
        return {
            "VIRTUAL_ENV": str(self.path),
            "UV_PROJECT_ENVIRONMENT": str(self.path),
            # Poe ignores VIRTUAL_ENV, and would look for an environment that Poetry made.
            "POETRY_VIRTUALENVS_CREATE": "false",
        }

    def bin_folders(self) -> list[Path]:
        if self.wanted:
            return [self.path / "bin"]
        names = python.VIRTUALENV_NAMES if self._made_by_setup else ()
        return [self._tree.path / f / name / "bin" for f in self._folders for name in names]

    def lines(self, search_path: str) -> list[str]:
        """The shell lines that create it."""
        python = self._interpreter(search_path)
        # If no manifest says what is needed, it sees the system's packages.
        where = [*([] if self._declared else ["--system-site-packages"]), str(self.path)]
        virtualenv = [sys.executable, "-EP", "-m", "virtualenv", "-q", "--no-periodic-update"]
        virtualenv += ["--app-data", str(self.seed_cache), "-p", python, *where]
        venv = [python, "-I", "-m", "venv", "--clear", *where]
        install = shlex.join([str(self.path / "bin/python"), "-m", "pip", "install", "-q"])
        # virtualenv is quick and needs no system package, but refuses old Pythons, such as macOS's
        # 3.9. Their own venv brings a pip that is too old for today's projects.
        lines = [f"{shlex.join(virtualenv)} || {{ {shlex.join(venv)} && {install} -U pip; }}"]
        needs_uv = any(re.search(r"\buv\s", line) for line in self._lines)
        if needs_uv and not shutil.which("uv", path=search_path):
            lines.append(f"{install} uv")
        return lines

    def link_where_named(self) -> None:
        """A check such as `.venv/bin/pytest` then finds this environment."""
        for folder, commands in self._folders.items():
            for word in (word.removeprefix("./") for words in commands for word in words):
                name, found, _ = word.partition("/bin/")
                link = self._tree.path / folder / name
                if found and name in python.VIRTUALENV_NAMES and not os.path.lexists(link):
                    link.symlink_to(self.path)

    def _interpreter(self, search_path: str) -> str:
        theirs = python.users_interpreter(self._tree.store.project.root, self._folders)
        return theirs or shutil.which("python3", path=search_path) or sys.executable
