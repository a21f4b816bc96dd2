"""Python projects."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from orchestrator.adapters.stacks.manifests import read, table, text_of

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
_TOOLS = {"pytest", "ruff", "mypy", "black", "flake8", "isort", "pylint", "coverage", "tox", "nox"}
_PROGRAM = re.compile(rf"\b(?:python[\d.]*|pip3?|uv|poetry|pdm|pipenv|{'|'.join(_TOOLS)})\b")
_FOR_CHECKING = re.compile(r"dev(?:elop(?:ment)?)?|test(?:s|ing)?|lint(?:ing)?|typ(?:es|ing)|qa|ci")
_LOCKED_INSTALLS = {
    "poetry.lock": "poetry install --no-interaction",
    "pdm.lock": "pdm sync",
    "Pipfile.lock": "pipenv sync --dev",
}
_PIP_INSTALL = "python -m pip install"
VIRTUALENV_NAMES = (".venv", "venv", "env")


def has_manifest(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _MANIFESTS)


def is_used_by(lines: Iterable[str]) -> bool:
    return any(_PROGRAM.search(line) for line in lines)


def users_interpreter(root: Path, folders: Iterable[str]) -> str | None:
    """The Python that the user's own environment was made from, where there is one."""
    theirs = [root / folder / name for folder in folders for name in VIRTUALENV_NAMES]
    theirs += [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    interpreters = (virtualenv / "bin/python" for virtualenv in theirs)
    return next((str(path.resolve()) for path in interpreters if path.exists()), None)


def checks(folder: Path) -> list[str]:
    tool = table(read(folder / "pyproject.toml"), "tool")
    ini = text_of(folder / "setup.cfg") + text_of(folder / "tox.ini")
    found = []
    if "ruff" in tool or (folder / "ruff.toml").exists() or (folder / ".ruff.toml").exists():
        found.append("ruff check .")
    elif "[flake8]" in ini or (folder / ".flake8").exists():
        found.append("flake8")
    mypy_ini = ini + text_of(folder / "mypy.ini")
    if "mypy" in tool or "[mypy]" in mypy_ini:
        names_files = {"files", "packages", "modules"} & table(tool, "mypy").keys()
        target = "src" if (folder / "src").is_dir() else "."
        listed = names_files or re.search(r"(?m)^files\s*=", mypy_ini)
        found.append("mypy" if listed else f"mypy {target}")
    tests = ("test_*.py", "*_test.py", "test*/**/test*.py", "*/tests/test*.py", "*/*/tests/*.py")
    if (folder / "manage.py").is_file() and "pytest" not in tool:
        found.append("python manage.py test")
    elif "pytest" in tool or any(next(folder.glob(pattern), None) for pattern in tests):
        found.append("python -m pytest")
    return found


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    """It installs the tools that the checks name too, since projects often declare none."""
    tools = sorted(_TOOLS & words)
    if any(word.startswith("--cov") for word in words):
        tools.append("pytest-cov")
    pyproject = read(folder / "pyproject.toml")
    extras = _for_checking(table(pyproject, "project", "optional-dependencies"))
    groups = _for_checking(table(pyproject, "dependency-groups"))
    declared = repr([table(pyproject, "project"), table(pyproject, "dependency-groups")])
    if (folder / "uv.lock").is_file():
        # --inexact, since the folders of a monorepo share the tree's one environment.
        sync = ["uv sync --inexact", *_flags("--extra", extras), *_flags("--group", groups)]
        selected = repr(_requirements(pyproject, extras, groups))
        missing = [tool for tool in tools if tool not in selected]
        return [" ".join(sync), *([f"uv pip install {' '.join(missing)}"] if missing else [])]
    for lock, install in _LOCKED_INSTALLS.items():
        if (folder / lock).is_file():
            missing = [tool for tool in tools if tool not in declared + text_of(folder / lock)]
            return [install, *([f"{_PIP_INSTALL} {' '.join(missing)}"] if missing else [])]
    files = _requirement_files(folder)
    wanted = [*_flags("-r", files), *_flags("--group", groups), *tools]
    if _is_package(folder, pyproject):
        extras = extras or _for_checking(_legacy_extras(folder))
        wanted.insert(0, "-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    else:
        wanted += [shlex.quote(str(item)) for item in _requirements(pyproject, extras, [])]
    return [f"{_PIP_INSTALL} {' '.join(wanted)}"] if wanted else []


def copies_dependencies(folder: Path) -> bool:
    """Whether the detected setup spells out what pyproject.toml lists, and so goes stale."""
    pyproject = read(folder / "pyproject.toml")
    locked = any((folder / lock).is_file() for lock in ("uv.lock", *_LOCKED_INSTALLS))
    return "project" in pyproject and not locked and not _is_package(folder, pyproject)


def _is_package(folder: Path, pyproject: dict[str, Any]) -> bool:
    # An application with a few loose modules has a [project] table that setuptools cannot build.
    src_layout = "project" in pyproject and (folder / "src").is_dir()
    return "build-system" in pyproject or src_layout or (folder / "setup.py").is_file()


def _for_checking(names: Iterable[str]) -> list[str]:
    return [name for name in names if _FOR_CHECKING.fullmatch(name)]


def _flags(flag: str, values: Iterable[str]) -> list[str]:
    return [f"{flag} {shlex.quote(value)}" for value in values]


def _requirements(pyproject: dict[str, Any], extras: list[str], groups: list[str]) -> list[object]:
    lists = [
        table(pyproject, "project").get("dependencies"),
        *(table(pyproject, "project", "optional-dependencies")[name] for name in extras),
        *(table(pyproject, "dependency-groups")[name] for name in groups),
    ]
    return [item for listed in lists if isinstance(listed, list) for item in listed]


def _legacy_extras(folder: Path) -> list[str]:
    text = text_of(folder / "setup.py") + text_of(folder / "setup.cfg")
    after = text.partition("extras_require")[2]
    return list(dict.fromkeys(re.findall(r"""(?m)(?:^|["'])(\w+)["']?\s*[:=]""", after)))


def _requirement_files(folder: Path) -> list[str]:
    paths = sorted([*folder.glob("*requirements*.txt"), *folder.glob("requirements/*.txt")])
    purposes = {path: re.sub(r"[-_.]?requirements[-_.]?", "", path.stem) for path in paths}
    return [
        path.relative_to(folder).as_posix()
        for path, purpose in purposes.items()
        if purpose in ("", "base", "common") or _FOR_CHECKING.fullmatch(purpose)
    ]
