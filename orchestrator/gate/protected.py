"""Which files judge the work, and so cannot simply be changed by it."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from configparser import ConfigParser
from configparser import Error as IniError
from itertools import filterfalse

from orchestrator.adapters.stacks.manifests import parse, table
from orchestrator.adapters.syntax.inline_tests import with_tests_of
from orchestrator.adapters.syntax.parsing import is_code
from orchestrator.core.patterns import Patterns
from orchestrator.core.protected import (
    IMPORT,
    PACKAGE_MANIFESTS,
    PACKAGE_SECTIONS,
    JudgingFiles,
    ManifestLine,
    checking_part,
)
from orchestrator.gate.scripts import behind_checks, behind_verify
from orchestrator.gate.trees.store import FileChange, GitStore, TreeEntry


class Protected:
    def __init__(
        self,
        store: GitStore,
        checks: Sequence[str],
        base: str,
        verify: Sequence[str] = (),
        reported: Container[str] = (),
    ) -> None:
        """`reported` are the files in which a runner finds tests, as in a README's examples."""
        self._reported = reported
        added = store.project.config.protected_paths
        self._store = store
        self._is_test: dict[str, bool] = {}
        self._files = JudgingFiles(added)

        def read(path: str) -> str:
            return store.git.read(base, path) or ""

        unprotected = Patterns(pattern[1:] for pattern in added if pattern.startswith("!")).match
        self._scripts = set(filterfalse(unprotected, behind_checks(checks, read)))
        self._verify_scripts = set(filterfalse(unprotected, behind_verify(verify, read)))

    def is_test(self, path: str) -> bool:
        if path not in self._is_test:
            named_like_one = self._files.tests.match(path) and not self._files.settings.match(path)
            self._is_test[path] = named_like_one or path in self._verify_scripts
        return self._is_test[path] or (path in self._reported and not is_code(path))

    def is_check_script(self, path: str) -> bool:
        return path in self._scripts

    def is_setting(self, path: str) -> bool:
        """Whether the file defines a check. A test does not, nor does a source file that holds
        tests."""
        is_about_checks = path in self._scripts or self._files.settings.match(path)
        return (is_about_checks or path.endswith("setup.py")) and not self.is_test(path)

    def is_verify_script(self, path: str) -> bool:
        return path in self._verify_scripts

    def can_mute(self, path: str) -> bool:
        """Whether its mere presence can switch tests off."""
        return self.is_hook(path) or self._files.settings.match(path)

    def covers(self, path: str) -> bool:
        return self._files.covers(path)

    def is_case(self, path: str) -> bool:
        return self._files.cases.match(path)

    def is_hook(self, path: str) -> bool:
        return self._files.hooks.match(path)

    def changes(self, old: str, new: str) -> list[FileChange]:
        """What differs between two commits in tests, inline tests and the settings of checks."""
        return [change for change in self._store.changes(old, new) if self._matters(change)]

    def _matters(self, change: FileChange) -> bool:
        if change.path in self._scripts or self.is_test(change.path):
            return True
        if not self._files.settings.match(change.path):
            return self.needs_setup(change) or self._with_old_inline_tests(change) is not None
        name = posixpath.basename(change.path)
        if name in PACKAGE_MANIFESTS and change.old is None:
            return False
        old, new = (self._store.text(entry) for entry in (change.old, change.new))
        return settings_differ(name, old, new) or self.needs_setup(change) or not (old or new)

    def needs_setup(self, change: FileChange) -> bool:
        """A pytest plugin is installed by setup, so restoring the file alone leaves it active."""
        name = posixpath.basename(change.path)
        if name not in ("pyproject.toml", "setup.cfg", "setup.py"):
            return False
        old, new = (_pytest_plugins(name, self._store.text(e)) for e in (change.old, change.new))
        return old != new

    def added_tests(self, changes: Iterable[FileChange]) -> list[FileChange]:
        return [
            c for c in changes if not c.old and self.is_test(c.path) and not self.is_hook(c.path)
        ]

    def edits_among(self, changes: Iterable[FileChange]) -> list[FileChange]:
        """The changes that do more than add a test. A hook or a setting can mute by adding."""

        def loses_lines(change: FileChange) -> bool:
            # Of a source file, only the lines of the tests inside it count.
            sides = (change.old, self._restored(change), change.new)
            old, tests, new = (Counter(self._store.text(entry).splitlines()) for entry in sides)
            return any(line.strip() and not IMPORT.match(line) for line in (old & tests) - new)

        return [
            change
            for change in changes
            if self.is_setting(change.path)
            or self.is_hook(change.path)
            or (change.old and (change.new is None or loses_lines(change)))
        ]

    def with_restored(self, commit: str, changes: Iterable[FileChange]) -> str:
        """A commit with the same code, and the old side of these changes."""
        return self._store.variant(commit, {c.path: self._restored(c) for c in changes})

    def _with_old_inline_tests(self, change: FileChange) -> str | None:
        """The new text of a source file, if the tests inside it differ, with the old tests."""
        path = change.path
        if not (change.old and change.new and is_code(path)):
            return None
        if self.is_test(path) or self.is_setting(path):
            return None
        old, new = self._store.texts(change)
        return None if (text := with_tests_of(path, new, old)) == new else text

    def _restored(self, change: FileChange) -> TreeEntry | None:
        """The old version. A source file keeps its new code, and a package.json its new
        dependencies, which setup installed."""
        if (source := self._with_old_inline_tests(change)) is not None:
            return self._store.add_text(source, like=change.new)
        is_json = posixpath.basename(change.path) in ("package.json", "composer.json")
        if not (is_json and change.old and change.new):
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


def settings_differ(name: str, old: str, new: str) -> bool:
    """A real parser reads the manifest here, so that no other layout hides or fakes a change."""
    read = _toml_lines if name.endswith(".toml") else _ini_lines
    try:
        return checking_part(name, old, read) != checking_part(name, new, read)
    except IniError:
        return old != new


def _toml_lines(text: str) -> Iterator[ManifestLine]:
    return _flattened((), parse(".toml", text))


def _flattened(keys: tuple[str, ...], value: object) -> Iterator[ManifestLine]:
    if isinstance(value, dict):
        yield ManifestLine(keys, f"[{'.'.join(keys)}]")
        for key in sorted(value):
            yield from _flattened((*keys, key), value[key])
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        for item in value:
            yield from _flattened(keys, item)
    else:
        written = json.dumps(value, default=str, sort_keys=True)
        yield ManifestLine(keys, f"{keys[-1]} = {written} in {keys[:-1]}")


def _ini_lines(text: str) -> Iterator[ManifestLine]:
    ini = ConfigParser(interpolation=None)
    ini.read_string(text)
    return _flattened((), {section: dict(ini[section]) for section in ini.sections()})
