"""The checks and the setup that manifests and task runners add to what CI says."""

import posixpath
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from orchestrator.adapters.stacks import go, jvm, node, php, python, ruby, rust, swift
from orchestrator.adapters.stacks.findings import LeftOut, Sourced
from orchestrator.adapters.stacks.folders import project_folders
from orchestrator.adapters.stacks.manifests import read, text_of
from orchestrator.adapters.stacks.meaning import Call, Meaning, meaning_of
from orchestrator.adapters.stacks.programs import Purpose, Refusal
from orchestrator.adapters.stacks.task_runners import NODE_MANAGERS, SPEAK_FOR_A_PROJECT
from orchestrator.system.commandline import commands_by_folder, in_folder
from orchestrator.system.git import Git


class Language(Protocol):
    """One module for each language. It answers with no commands for a folder that is not its."""

    @property
    def MANIFESTS(self) -> tuple[str, ...]: ...

    def checks(self, folder: Path, root: Path) -> list[str]:
        """`root` is the repository's."""

    def setup(self, folder: Path, root: Path, words: set[str]) -> list[str]:
        """`words` are those of the checks that run in the folder."""


_LANGUAGES: dict[str, Language] = {
    "python": python, "node": node, "go": go, "rust": rust,
    "ruby": ruby, "php": php, "jvm": jvm, "swift": swift,
}  # fmt: skip


class ManifestChecks:
    """Fills the gaps: tests that nothing runs yet, and a language that nothing lints."""

    def __init__(self, root: Path, from_ci: Sequence[Sourced], refused: Collection[str]) -> None:
        """`refused` are the commands that were left out of CI's jobs."""
        self.found: list[Sourced] = []
        self.left_out: list[LeftOut] = []
        self._root = root
        self._refused = refused
        self._calls = [call for line in from_ci for call in meaning_of(line.text, root).checking]
        self._has_ci = bool(from_ci or refused)
        self._ci_has_tests = any(call.purpose is Purpose.TEST for call in self._calls)
        self._members = [path.relative_to(root).as_posix() for path in node.workspace_members(root)]
        for folder in dict.fromkeys([*project_folders(root), *self._members]):
            if not self._add_task_runner(folder):
                for name, language in _LANGUAGES.items():
                    source = _source(root, folder, language)
                    self._add(folder, language.checks(root / folder, root), source, name)

    def _add_task_runner(self, folder: str) -> bool:
        """Whether one speaks for the whole folder, since nothing tells what its tests are."""
        place = self._root / folder
        if any(call.purpose is Purpose.TEST and call.folder == folder for call in self._calls):
            return any(c.language is None for c in self._calls if c.purpose is Purpose.TEST)
        for runner in SPEAK_FOR_A_PROJECT:
            if not ((file := runner.file_in(place)) and (lines := runner.checks(place))):
                continue
            source, tests = (
                file.relative_to(self._root).as_posix(),
                self._meaning(lines[-1], folder),
            )
            if runner.program in ("just", "task") and not shutil.which(runner.program):
                others = (c for each in _LANGUAGES.values() for c in each.checks(place, self._root))
                if any(self._meaning(line, folder).purpose is Purpose.TEST for line in others):
                    reason = f"{runner.program} is not on this machine"
                    self.left_out.append(LeftOut(lines[-1], source, reason))
                    continue
            if in_folder(folder, lines[-1]) in self._add(folder, lines, source, None):
                return tests.purpose is not Purpose.LINT
        return False

    def _add(self, folder: str, lines: list[str], source: str, language: str | None) -> list[str]:
        meanings = {line: self._meaning(line, folder) for line in lines}
        has_tests = any(meaning.purpose is Purpose.TEST for meaning in meanings.values())
        if not lines or (folder != "." and not self._is_wanted(folder, has_tests, language)):
            return []
        added = []
        earlier = list(self._calls)
        for line, meaning in meanings.items():
            refusal = meaning.refusal
            if refusal and (refusal.is_harmful or refusal is Refusal.REMOVED):
                self.left_out.append(LeftOut(in_folder(folder, line), source, refusal.value))
            elif self._is_useful(line, meaning) and not self._is_covered(
                meaning, folder, language, earlier
            ):
                added.append(in_folder(folder, line))
                self._calls += meaning.checking
        self.found += [Sourced(line, source) for line in added]
        return added

    def _is_useful(self, line: str, meaning: Meaning) -> bool:
        if meaning.purpose is Purpose.TEST:
            return not (meaning.refusal is Refusal.BROWSER and self._has_ci)
        is_a_spare_build = meaning.purpose is Purpose.BUILD and self._ci_has_tests
        # Where CI does without it, a script that fixes files is a developer's tool and no check.
        only_fixes = self._has_ci and any("--fix" in call.words for call in meaning.checking)
        return not (is_a_spare_build or only_fixes or line in self._refused)

    def _is_wanted(self, folder: str, has_tests: bool, language: str | None) -> bool:
        place = self._root / folder
        in_the_root = (line for line in self.found if not line.text.startswith("cd "))
        is_checked_from_above = folder in self._members and (self._has_ci or any(in_the_root))
        if not has_tests and (self._ci_has_tests or is_checked_from_above):
            return False
        is_declared = python.has_manifest(place) or (place / "manage.py").is_file()
        if language == "python" and self._calls and not is_declared:
            return False
        is_a_module = (language == "jvm" and jvm.checks(self._root, self._root)) or (
            language == "rust" and "workspace" in read(self._root / "Cargo.toml")
        )
        # A fresh tree lacks what git ignores.
        return not is_a_module and Git(self._root).ask("check-ignore", "-q", folder) is None

    def _is_covered(
        self, meaning: Meaning, folder: str, language: str | None, earlier: Sequence[Call]
    ) -> bool:
        if meaning.checking and {c.identity for c in meaning.checking} <= {
            c.identity for c in earlier
        }:
            return True
        near = [call for call in earlier if language in (None, call.language or language)]
        if meaning.purpose is Purpose.TEST:
            tests = [call for call in near if call.purpose is Purpose.TEST]
            own = meaning.having(Purpose.TEST)
            return all(any(self._reaches(call, each.folder) for call in tests) for each in own)
        # A build is only the last resort, and CI's choice of linters stands.
        enough = (
            (Purpose.BUILD, Purpose.TEST) if meaning.purpose is Purpose.BUILD else (Purpose.LINT,)
        )
        return any(
            call.purpose in enough
            and (self._reaches(call, folder) or self._shares_linters(call, folder, meaning))
            for call in near
        )

    def _shares_linters(self, call: Call, folder: str, meaning: Meaning) -> bool:
        """A workspace is linted either from its root or in its packages."""
        pair = {call.folder, folder}
        is_root_and_member = "." in pair and not pair.isdisjoint(self._members)
        return is_root_and_member and meaning.purpose is not Purpose.BUILD

    def _reaches(self, call: Call, folder: str) -> bool:
        """Whether the call checks that folder: it runs there, names it, or searches it."""
        named = (posixpath.normpath(f"{call.folder}/{word}") for word in call.words[1:])
        if call.folder == folder or any(
            f"{path}/".startswith(f"{folder}/") for path in named if path != "."
        ):
            return True
        if call.folder != "." or any(
            not word.startswith("-") for word in call.identity[2:] if word != "test"
        ):
            return False
        if call.language == "python":
            return "testpaths" not in text_of(self._root / "pyproject.toml") and self._ci_has_tests
        return folder in self._members and call.words[0] in ("vitest", "jest", "bun")

    def _meaning(self, line: str, folder: str) -> Meaning:
        return meaning_of(line, self._root, folder)


def manifest_setup(
    root: Path, checks: Sequence[str], installed: Sequence[Call], others: Sequence[str] = ()
) -> Iterator[tuple[str, Sourced]]:
    """Each folder's setup, as commands to run there, that the `installed` of CI leave to do.

    `others` are the lines of CI's setup, which may need an install as well.
    """
    does_without_node = bool(installed) and _does_without_node([*checks, *others], root)
    for folder, named in _words_by_folder([*checks, *others], root).items():
        place = root / folder
        for name, language in _LANGUAGES.items():
            source = _source(root, folder, language)
            if name == "python":
                steps = _python_setup(root, folder, named, installed)
            elif (name == "node" and does_without_node) or any(
                call.language == name and _covers(call, folder, root) for call in installed
            ):
                steps = []
            else:
                steps = language.setup(place, root, named)
            yield from ((folder, Sourced(step, source)) for step in steps)
        # The version that CI installs is the one that the project passes.
        by_ci = {word.partition("==")[0] for call in installed for word in call.words}
        tools = [tool for tool in python.tools_named(named) if tool not in by_ci]
        for step in python.install_of(python.pinned_by_pre_commit(root, place, tools), place):
            yield folder, Sourced(step, python.PRE_COMMIT)


def _does_without_node(lines: Sequence[str], root: Path) -> bool:
    """In another language's project, a package.json may be only for the docs or the styles."""
    calls = [call for line in lines for call in meaning_of(line, root).calls]
    tested = {call.language for call in calls if call.purpose is Purpose.TEST}
    spelled = [*lines, *(" ".join(call.launcher + call.words) for call in calls)]
    return bool(tested) and not (
        None in tested
        or any(call.language == "node" for call in calls)
        or any(re.search(r"\b(?:p?npm|npx|yarn|bunx?|node_modules)\b", text) for text in spelled)
        or node.formatters(root)
    )


def _words_by_folder(lines: Sequence[str], root: Path) -> dict[str, set[str]]:
    """The words that may name a tool to install. A script called "coverage" names none."""
    words: dict[str, set[str]] = {}
    for folder, commands in commands_by_folder(lines).items():
        direct = (c for c in commands if c[0] not in (*NODE_MANAGERS, "npx", "make"))
        words[folder] = {posixpath.basename(word) for command in direct for word in command}
    for call in (call for line in lines for call in meaning_of(line, root).calls):
        # tox installs what its own commands need.
        if not call.folder.startswith(("..", "/")) and "tox" not in words.get(call.folder, ()):
            own = call.words if call.language == "python" else call.words[:1]
            words.setdefault(call.folder, set()).update(
                map(posixpath.basename, call.launcher + own)
            )
    return words


def _covers(install: Call, folder: str, root: Path) -> bool:
    """An install in one package of a workspace is one of the whole workspace."""
    is_in_workspace = root / install.folder in node.workspace_members(root / folder)
    return _installs_in(install, folder) or is_in_workspace


def _python_setup(root: Path, folder: str, words: set[str], installed: Sequence[Call]) -> list[str]:
    place = root / folder
    calls = [call for call in installed if call.language == "python"]
    by_ci = " ".join(word for call in calls for word in call.words)
    words = words - {tool for tool in python.tools_named(words) if tool in by_ci}
    whole = [call for call in calls if _installs_a_project(call)]
    if not (whole and (folder == "." or any(_installs_in(call, folder) for call in whole))):
        return python.setup(place, root, words)
    folders = {place, root, *(root / call.folder for call in whole)}
    declared = "\n".join(map(python.declarations, folders))
    declared += "\n".join(text_of(root / c.folder / word) for c in whole for word in c.words)
    tools = [tool for tool in python.tools_named(words) if tool not in declared]
    pinned = " ".join(python.pinned_by_pre_commit(root, place, tools))
    return python.install_of([tool for tool in tools if tool not in pinned], place)


def _installs_a_project(call: Call) -> bool:
    """As opposed to only a tool."""
    is_pip = "install" in call.words and "pip" in "".join(call.words[:2]).replace("pipenv", "")
    return not is_pip or any(
        w.startswith(("-r", "--req", "-e", ".", "--group")) for w in call.words
    )


def _installs_in(call: Call, folder: str) -> bool:
    named = (
        posixpath.normpath(f"{call.folder}/{word.partition('=')[2] or word}")
        for word in call.words[1:]
    )
    is_named = folder != "." and any(
        f"{path}/".replace("[", "/").startswith(f"{folder}/") for path in named
    )
    moved = {"--prefix", "--cwd", "--dir", "-C"} & {word.partition("=")[0] for word in call.words}
    return is_named or (call.folder == folder and not moved) or "--all-packages" in call.words


def _source(root: Path, folder: str, language: Language) -> str:
    names = (posixpath.normpath(f"{folder}/{name}") for name in language.MANIFESTS)
    unnamed = "the project's files" if folder == "." else f"the files in {folder}"
    return next((name for name in names if (root / name).is_file()), unnamed)
