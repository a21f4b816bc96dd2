"""Recognises how a project is set up, checked and formatted, from the files in it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from orchestrator.adapters.stacks import go, make, node, python, rust
from orchestrator.system.commandline import commands_by_folder, in_folder

_NO_PROJECTS = {"node_modules", "vendor", "venv", "docs", "examples", "scripts", "tests", "test"}


class Language(Protocol):
    """One module for each language. It answers with no commands for a folder that is not its."""

    def checks(self, folder: Path) -> list[str]: ...

    def setup(self, folder: Path, root: Path, words: set[str]) -> list[str]:
        """`root` is the repository's. `words` are those of the checks that run in the folder."""


_LANGUAGES: tuple[Language, ...] = (python, node, go, rust)


def detect_checks(root: Path) -> list[str]:
    """The checks of the root or, where it has none, of the projects one folder down."""
    folders = [
        path
        for path in sorted(root.iterdir())
        if path.is_dir() and path.name[0] != "." and path.name not in _NO_PROJECTS
    ]
    return _checks_in(root) or [
        in_folder(folder.name, check) for folder in folders for check in _checks_in(folder)
    ]


def detect_setup(root: Path, checks: Sequence[str]) -> list[str]:
    """Setup for the root and for each folder that a check runs in."""
    lines = []
    for name, commands in commands_by_folder(checks).items():
        folder = root / name
        words = {Path(word).name for command in commands for word in command}
        if "make" in words:
            words |= make.words(folder)
        steps = [step for language in _LANGUAGES for step in language.setup(folder, root, words)]
        lines += [in_folder(name, step) for step in steps]
    return lines


def _checks_in(folder: Path) -> list[str]:
    return make.checks(folder) or [
        check for language in _LANGUAGES for check in language.checks(folder)
    ]
