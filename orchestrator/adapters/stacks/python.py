"""Python projects."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from orchestrator.adapters.ci.yaml_files import as_list, as_mapping, as_text, read_or_empty
from orchestrator.adapters.stacks import tox
from orchestrator.adapters.stacks.folders import files_in
from orchestrator.adapters.stacks.manifests import read, table, text_of
from orchestrator.adapters.stacks.programs import Purpose, purpose_of

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
_TOOLS = {"pytest", "ruff", "mypy", "black", "flake8", "isort", "pylint", "coverage", "tox", "nox"}
_TOOLS |= {"poe"}
_PACKAGE_OF = {"poe": "poethepoet"}
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_PROGRAM = re.compile(rf"\b(?:python[\d.]*|pip3?|uv|poetry|pdm|pipenv|{'|'.join(_TOOLS)})\b")
_FOR_CHECKING = re.compile(r"dev(?:elop(?:ment)?)?|test(?:s|ing)?|lint(?:ing)?|typ(?:es|ing)|qa|ci")
_LOCKED_INSTALLS = {
    "poetry.lock": "poetry install --no-interaction",
    "pdm.lock": "pdm sync",
    "Pipfile.lock": "pipenv sync --dev",
}
_PIP_INSTALL = "python -m pip install"
PRE_COMMIT = ".pre-commit-config.yaml"
_OWN_PROJECT = ("pyproject.toml", "setup.py", "manage.py", "requirements.txt")
VIRTUALENV_NAMES = (".venv", "venv", "env")


def has_manifest(folder: Path) -> bool:
    return any((folder / name).is_file() for name in MANIFESTS)


def is_used_by(lines: Iterable[str]) -> bool:
    return any(_PROGRAM.search(line) for line in lines)


def users_interpreter(root: Path, folders: Iterable[str]) -> str | None:
    """The Python that the user's own environment was made from, where there is one."""
    theirs = [root / folder / name for folder in folders for name in VIRTUALENV_NAMES]
    theirs += [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    interpreters = (virtualenv / "bin/python" for virtualenv in theirs)
    return next((str(path.resolve()) for path in interpreters if path.exists()), None)


def checks(folder: Path, root: Path) -> list[str]:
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
    tests = _tests(folder, "pytest" in tool or "pytest]" in ini)
    return (found or _linters_in_tox(folder)) + tests


def _linters_in_tox(folder: Path) -> list[str]:
    settings = tox.settings_in(folder)
    return [
        f"tox -e {shlex.quote(name)}"
        for name in settings.listed
        if {purpose_of(line)[0] for line in settings.commands(name)} == {Purpose.LINT}
    ]


def _tests(folder: Path, has_pytest_settings: bool) -> list[str]:
    has_pytest_settings |= (folder / "pytest.ini").is_file()
    in_tox = tox.settings_in(folder)
    # Only tox can apply what its file alone says about the tests.
    if in_tox.commands("py") and (in_tox.setting("py", "deps") or in_tox.setting("py", "set_env")):
        return ["tox -e py"]
    if (folder / "manage.py").is_file() and not has_pytest_settings:
        return ["python manage.py test"]
    # A stray script deep in another language's project is no test suite.
    paths = (path.relative_to(folder) for path in files_in(folder, _OWN_PROJECT, depth=4))
    has_tests = any(
        (_TEST_FILE.fullmatch(path.name) and (len(path.parts) == 1 or has_manifest(folder)))
        or (path.match("test*.py") and any(part.startswith("test") for part in path.parts[:-1]))
        for path in paths
    )
    if has_pytest_settings or has_tests:
        return ["python -m pytest"]
    return ["tox -e py"] if in_tox.commands("py") else []


def tools_named(words: set[str]) -> list[str]:
    """The packages of the tools that commands with these words need."""
    tools = [_PACKAGE_OF.get(tool, tool) for tool in sorted(_TOOLS & words)]
    measures = "pytest" in words and any(re.match(r"--cov(?!erage)", word) for word in words)
    return [*tools, *(["pytest-cov"] if measures else [])]


def install_of(packages: Iterable[str], folder: Path) -> list[str]:
    install = "uv pip install" if (folder / "uv.lock").is_file() else _PIP_INSTALL
    return [f"{install} {wanted}"] if (wanted := " ".join(packages)) else []


def declarations(folder: Path) -> str:
    """The text of every list of the project's dependencies."""
    pyproject = read(folder / "pyproject.toml")
    tables = [table(pyproject, "project"), table(pyproject, "dependency-groups")]
    files = [*_requirement_files(folder), "uv.lock", *_LOCKED_INSTALLS, "setup.py"]
    return "\n".join([repr(tables), *(text_of(folder / name) for name in files)])


def pinned_by_pre_commit(root: Path, folder: Path, tools: Iterable[str]) -> list[str]:
    """The newest linter has rules that the project has never met. Its own pin goes first."""
    pins = {}
    for repo in map(as_mapping, as_list(read_or_empty(root / PRE_COMMIT).get("repos"))):
        name = as_text(repo.get("repo")).rstrip("/").rpartition("/")[2].lower()
        name = re.sub(r"^mirrors-|-pre-commit(?:-mirror)?|\.git$", "", name)
        if version := re.fullmatch(r"v?(\d+(?:\.\d+){1,3})", as_text(repo.get("rev"))):
            pins[name] = version[1]
    wanted = [tool for tool in tools if tool in pins]
    declared = declarations(folder) if wanted else ""
    return [
        f"{tool}=={pins[tool]}"
        for tool in wanted
        if not re.search(rf"""(?<![\w-]){tool}(?: ?[=~]=|"\s+version =|": \{{)""", declared)
    ]


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    """It installs the tools that the checks name too, since projects often declare none."""
    pinned = {pin.partition("=")[0] for pin in pinned_by_pre_commit(root, folder, _TOOLS & words)}
    tools = [tool for tool in tools_named(words) if tool not in pinned]
    pyproject = read(folder / "pyproject.toml")
    extras = _for_checking(table(pyproject, "project", "optional-dependencies"))
    groups = _for_checking(table(pyproject, "dependency-groups"))
    declared = repr([table(pyproject, "project"), table(pyproject, "dependency-groups")])
    is_member = folder != root and "workspace" in table(read(root / "pyproject.toml"), "tool", "uv")
    if (folder / "uv.lock").is_file() or (is_member and pyproject):
        # --inexact, since the folders of a monorepo share the tree's one environment.
        sync = ["uv sync --inexact", *_flags("--extra", extras), *_flags("--group", groups)]
        selected = repr(_requirements(pyproject, extras, groups))
        missing = [tool for tool in tools if tool not in selected]
        return [" ".join(sync), *install_of(missing, folder)]
    for lock, install in _LOCKED_INSTALLS.items():
        if (folder / lock).is_file():
            missing = [tool for tool in tools if tool not in declared + text_of(folder / lock)]
            return [install, *install_of(missing, folder)]
    files = _requirement_files(folder)
    wanted = [*_flags("-r", files), *_flags("--group", groups), *tools]
    if _is_package(folder, pyproject):
        extras = extras or _for_checking(_legacy_extras(folder))
        wanted.insert(0, "-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    else:
        wanted += [shlex.quote(str(item)) for item in _requirements(pyproject, extras, [])]
    return [f"{_PIP_INSTALL} {' '.join(dict.fromkeys(wanted))}"] if wanted else []


def copies_dependencies(folder: Path) -> bool:
    """Whether the detected setup spells out what pyproject.toml lists, and so goes stale."""
    pyproject = read(folder / "pyproject.toml")
    locked = any((folder / lock).is_file() for lock in ("uv.lock", *_LOCKED_INSTALLS))
    return "project" in pyproject and not locked and not _is_package(folder, pyproject)


def _is_package(folder: Path, pyproject: dict[str, Any]) -> bool:
    """Many an application has a [project] table, and even a backend, and cannot be built."""
    if (folder / "setup.py").is_file() or ("project" in pyproject and (folder / "src").is_dir()):
        return True
    lists_dependencies = "dependencies" in table(pyproject, "project")
    is_never_built = lists_dependencies and tox.settings_in(folder).builds_no_package
    return "build-system" in pyproject and not is_never_built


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
