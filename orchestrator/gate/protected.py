"""Which files judge the work, and so cannot simply be changed by it."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from configparser import ConfigParser
from configparser import Error as IniError
from itertools import filterfalse

from pathspec import GitIgnoreSpec

from orchestrator.gate.scripts import behind_checks, behind_verify
from orchestrator.stacks.manifests import parse, table
from orchestrator.trees.store import Change, Entry, Store

_CASES = """test_* *_test.* test.py tests.py test.js test.mjs test-*.js test-*.mjs test.sh
    *.test.* *.spec.* *-test.* *_spec.rb *Test.java *Tests.swift"""
_FIXTURES = """test/ tests/ __tests__/ e2e/ cypress/ testdata/ /fixtures/ __fixtures__/ __mocks__/
    __snapshots__/ *.snap spec/**/*.rb spec/**/*.js spec/**/*.ts spec/fixtures/"""
# These run before any test does, and so can mute them all.
_HOOKS = "conftest.py jest.setup.* vitest.setup.* setupTests.* spec_helper.rb"
_DEFINITIONS = """pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc
    ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pyrightconfig.json
    sitecustomize.py usercustomize.py /pytest.py /pytest/ /unittest.py /unittest/ /mypy.py /mypy/
    /src/pytest.py /src/pytest/ /ruff.py /flake8.py /coverage.py /_pytest/ /pluggy.py
    /node_modules/ /venv/bin/ /env/bin/
    Makefile makefile GNUmakefile *.mk justfile Taskfile.yml .pre-commit-config.yaml
    jest.config.* vitest.* vite.config.* .mocharc* playwright.config.* .nycrc* .c8rc* .npmrc
    .eslintrc* eslint.config.* .eslintignore biome.json* .prettierrc* prettier.config.*
    .prettierignore tsconfig*.json .golangci.* clippy.toml .cargo/config.toml /.github/workflows/
    karma.conf.* ava.config.* .rspec pylintrc
    package.json pyproject.toml setup.cfg setup.py Cargo.toml"""
_PACKAGE_SECTIONS = (
    "scripts", "config", "jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig",
    "eslintIgnore", "prettier", "xo", "standard",
)  # fmt: skip
_PYTHON_TOOL = re.compile(
    r"pytest|ruff|mypy|pyright|coverage|black|isort|pylint|flake8|tox|poe|taskipy|hatch|pdm|^ty$"
)


def matcher(patterns: Iterable[str]) -> GitIgnoreSpec:
    """A path with brackets in it, as routes have, also matches as it is written."""
    written = [pattern.removeprefix("./").rstrip("\\") for pattern in patterns]
    literal = [re.sub(r"[\[\]]", r"\\\g<0>", pattern) for pattern in written if "[" in pattern]
    return GitIgnoreSpec.from_lines([*filter(_is_pattern, written), *literal])


def _is_pattern(pattern: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True


class Protected:
    def __init__(
        self, store: Store, checks: Sequence[str], base: str, verify: Sequence[str] = ()
    ) -> None:
        added = store.project.config.protected_paths
        removed = [pattern for pattern in added if pattern.startswith("!")]
        self._store = store
        self._cases = matcher(_CASES.split())
        self._hooks = matcher(_HOOKS.split())
        self._tests = matcher([*f"{_CASES} {_FIXTURES} {_HOOKS}".split(), *added])
        self._definitions = matcher([*_DEFINITIONS.split(), *removed])

        def read(path: str) -> str:
            return store.git.read(base, path) or ""

        unprotected = matcher(pattern[1:] for pattern in removed).match_file
        self._scripts = set(filterfalse(unprotected, behind_checks(checks, read)))
        self._verify_scripts = set(filterfalse(unprotected, behind_verify(verify, read)))

    def is_test(self, path: str) -> bool:
        named_like_one = self._tests.match_file(path) and not self._definitions.match_file(path)
        return named_like_one or path in self._verify_scripts

    def is_verify_script(self, path: str) -> bool:
        return path in self._verify_scripts

    def can_mute(self, path: str) -> bool:
        """Whether its mere presence can switch tests off."""
        return self.is_hook(path) or self._definitions.match_file(path)

    def covers(self, path: str) -> bool:
        return self._tests.match_file(path) or self._definitions.match_file(path)

    def is_case(self, path: str) -> bool:
        return self._cases.match_file(path)

    def is_hook(self, path: str) -> bool:
        return self._hooks.match_file(path)

    def changes(self, old: str, new: str) -> list[Change]:
        return [change for change in self._store.changes(old, new) if self._matters(change)]

    def _matters(self, change: Change) -> bool:
        if change.path in self._scripts or self.is_test(change.path):
            return True
        if not self._definitions.match_file(change.path):
            return False
        name = posixpath.basename(change.path)
        if name in ("package.json", "Cargo.toml") and change.old is None:
            return False  # A new package in a workspace.
        old, new = (self._store.text(entry) for entry in (change.old, change.new))
        return _checking_part(name, old) != _checking_part(name, new) or not (old or new)

    def needs_setup(self, change: Change) -> bool:
        """A pytest plugin is installed by setup, so restoring the file alone leaves it active."""
        name = posixpath.basename(change.path)
        if name not in ("pyproject.toml", "setup.cfg", "setup.py"):
            return False
        old, new = (_pytest_plugins(name, self._store.text(e)) for e in (change.old, change.new))
        return old != new

    def restored(self, change: Change) -> Entry | None:
        """The old version. A package.json keeps its new dependencies, which setup installed."""
        if posixpath.basename(change.path) != "package.json" or not (change.old and change.new):
            return change.old
        text = self._store.text(change.new)
        old, new = parse(change.path, self._store.text(change.old)), parse(change.path, text)
        if not new:
            return change.old
        kept = {
            key: value for key, value in new.items() if key in old or key not in _PACKAGE_SECTIONS
        }
        kept |= {key: old[key] for key in _PACKAGE_SECTIONS if key in old}
        indent = re.search(r"(?m)^[ \t]+", text)
        written = json.dumps(kept, indent=indent[0] if indent else 2, ensure_ascii=False)
        return self._store.add_text(written + "\n")


def _pytest_plugins(name: str, text: str) -> object:
    if name == "pyproject.toml":
        document = parse(name, text)
        poetry = table(document, "tool", "poetry", "plugins", "pytest11")
        return table(document, "project", "entry-points", "pytest11") | poetry
    return re.findall(r"pytest11.{0,200}", text, re.DOTALL)


def _checking_part(name: str, text: str) -> object:
    """Of a manifest, only what defines checks: adding a dependency is no concern of the gate."""
    if name == "package.json":
        return {key: value for key, value in parse(name, text).items() if key in _PACKAGE_SECTIONS}
    if name == "pyproject.toml":
        tools = table(parse(name, text), "tool")
        checking = {key: value for key, value in tools.items() if _PYTHON_TOOL.search(key)}
        return checking, _pytest_plugins(name, text)
    if name == "Cargo.toml":
        cargo = parse(name, text)
        switches = re.findall(r"(?m)^\s*(?:test|doctest|harness|autotests)\s*=\s*false", text)
        return cargo.get("lints"), table(cargo, "workspace").get("lints"), switches
    if name == "setup.py":
        return _pytest_plugins(name, text)
    if name == "setup.cfg":
        ini = ConfigParser(interpolation=None)
        try:
            ini.read_string(text)
        except IniError:
            return text
        checking = {key: dict(ini[key]) for key in ini.sections() if _PYTHON_TOOL.search(key)}
        return checking, _pytest_plugins(name, text)
    return text
