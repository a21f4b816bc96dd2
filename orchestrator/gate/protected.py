"""Which files judge the work, and so cannot simply be changed by it."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from configparser import ConfigParser
from configparser import Error as IniError
from itertools import filterfalse

from pathspec import GitIgnoreSpec

from orchestrator.adapters.stacks.manifests import parse, table
from orchestrator.core.judging_files import (
    CASES,
    DEFINITIONS,
    FIXTURES,
    HOOKS,
    PACKAGE_SECTIONS,
    PYTHON_TOOL,
)
from orchestrator.gate.scripts import behind_checks, behind_verify
from orchestrator.gate.trees.store import FileChange, GitStore, TreeEntry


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
        self, store: GitStore, checks: Sequence[str], base: str, verify: Sequence[str] = ()
    ) -> None:
        added = store.project.config.protected_paths
        removed = [pattern for pattern in added if pattern.startswith("!")]
        self._store = store
        self._is_test: dict[str, bool] = {}
        self._cases = matcher(CASES.split())
        self._hooks = matcher(HOOKS.split())
        self._tests = matcher([*f"{CASES} {FIXTURES} {HOOKS}".split(), *added])
        self._definitions = matcher([*DEFINITIONS.split(), *removed])

        def read(path: str) -> str:
            return store.git.read(base, path) or ""

        unprotected = matcher(pattern[1:] for pattern in removed).match_file
        self._scripts = set(filterfalse(unprotected, behind_checks(checks, read)))
        self._verify_scripts = set(filterfalse(unprotected, behind_verify(verify, read)))

    def is_test(self, path: str) -> bool:
        if path not in self._is_test:
            named_like_one = self._tests.match_file(path) and not self._definitions.match_file(path)
            self._is_test[path] = named_like_one or path in self._verify_scripts
        return self._is_test[path]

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

    def changes(self, old: str, new: str) -> list[FileChange]:
        return [change for change in self._store.changes(old, new) if self._matters(change)]

    def _matters(self, change: FileChange) -> bool:
        if change.path in self._scripts or self.is_test(change.path):
            return True
        if not self._definitions.match_file(change.path):
            return self.needs_setup(change)
        name = posixpath.basename(change.path)
        if name in ("package.json", "Cargo.toml") and change.old is None:
            return False  # A new package in a workspace.
        old, new = (self._store.text(entry) for entry in (change.old, change.new))
        return _checking_part(name, old) != _checking_part(name, new) or not (old or new)

    def needs_setup(self, change: FileChange) -> bool:
        """A pytest plugin is installed by setup, so restoring the file alone leaves it active."""
        name = posixpath.basename(change.path)
        if name not in ("pyproject.toml", "setup.cfg", "setup.py"):
            return False
        old, new = (_pytest_plugins(name, self._store.text(e)) for e in (change.old, change.new))
        return old != new

    def restored(self, change: FileChange) -> TreeEntry | None:
        """The old version. A package.json keeps its new dependencies, which setup installed."""
        if posixpath.basename(change.path) != "package.json" or not (change.old and change.new):
            return change.old
        text = self._store.text(change.new)
        old, new = parse(change.path, self._store.text(change.old)), parse(change.path, text)
        if not new:
            return change.old
        kept = {
            key: value for key, value in new.items() if key in old or key not in PACKAGE_SECTIONS
        }
        kept |= {key: old[key] for key in PACKAGE_SECTIONS if key in old}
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
        return {key: value for key, value in parse(name, text).items() if key in PACKAGE_SECTIONS}
    if name == "pyproject.toml":
        tools = table(parse(name, text), "tool")
        checking = {key: value for key, value in tools.items() if PYTHON_TOOL.search(key)}
        return checking, _pytest_plugins(name, text)
    if name == "Cargo.toml":
        cargo = parse(name, text)
        switches = re.findall(r"(?m)^\s*(?:test|doctest|harness|autotests)\s*=\s*false", text)
        return cargo.get("lints"), table(cargo, "workspace").get("lints"), switches
    if name == "setup.cfg":
        ini = ConfigParser(interpolation=None)
        try:
            ini.read_string(text)
        except IniError:
            return text
        checking = {key: dict(ini[key]) for key in ini.sections() if PYTHON_TOOL.search(key)}
        return checking, _pytest_plugins(name, text)
    return text
