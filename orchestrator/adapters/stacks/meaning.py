"""Follows a shell line through the project's tasks and scripts, to the programs that it runs."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.adapters.ci.jobs import WORKSPACE
from orchestrator.adapters.ci.scripts import statements
from orchestrator.adapters.stacks import programs
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.adapters.stacks.programs import Purpose, Refusal
from orchestrator.adapters.stacks.task_runners import Task, tasks_called
from orchestrator.system.commandline import scripts_run, simple_commands

_MOST_COMMANDS = 1000
_DEEPEST_TASK = 12
_LONGEST_SCRIPT = 50_000
_IS_SHELL = re.compile(r"#!.*\b(?:ba|z|da)?sh\b")
_HERE_DOCUMENT = re.compile(r"""<<-? *['"]?\w+['"]?([^\n]*)\n.*""", re.DOTALL)
_LANGUAGE_OF = {"python": r"python[\d.]*|.*\.py", "node": r"node|tsx|.*\.[cm]?[jt]s", "php": "php"}
_DOES_NOTHING = re.compile(r"echo|exit|true|set|:")
_RUNS_A_DEPENDENCY = ("pnpm", "yarn", "bun", "pdm")
_SHIPS = re.compile(r"\b(?:git\W+push|(?:npm|pnpm|yarn)\W+publish|twine\W+upload|docker\W+push)\b")
_ONLY_REPORTS = re.compile(r"run|-[vq]+|-.*(?:cov|report|junit|verbose|color|omit|source|ci$).*")


@dataclass(frozen=True)
class Call:
    """One program's start."""

    words: tuple[str, ...]
    folder: str
    purpose: Purpose
    language: str | None = None
    refusal: Refusal | None = None
    is_the_projects: bool = False
    """It is a script or a task of the repository's."""
    launcher: tuple[str, ...] = ()
    """The words before it, such as `coverage run`."""

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for two calls that differ only in how they report."""
        words = programs.spelled(self.words).split()
        return (self.folder, *(word for word in words if not _ONLY_REPORTS.fullmatch(word)))


@dataclass(frozen=True)
class Meaning:
    calls: tuple[Call, ...]
    purpose: Purpose

    @property
    def refusal(self) -> Refusal | None:
        found = {call.refusal for call in self.calls}
        return next((refusal for refusal in Refusal if refusal in found), None)

    @property
    def checking(self) -> list[Call]:
        return [call for call in self.calls if call.purpose >= Purpose.BUILD]

    def having(self, purpose: Purpose) -> list[Call]:
        return [call for call in self.calls if call.purpose is purpose]

    def taken_for(self, purpose: Purpose) -> "Meaning":
        return Meaning(tuple(replace(call, purpose=purpose) for call in self.calls), purpose)


def meaning_of(line: str, root: Path, folder: str = ".") -> Meaning:
    reader = _Reader(root)
    calls = tuple(reader.calls(line, folder, Purpose.UNKNOWN, 0))
    if reader.named >= Purpose.LINT and all(call.purpose < Purpose.BUILD for call in calls):
        # A script that is named as a check may be made of `test`, `psql` and the like alone.
        calls = tuple(
            call if _DOES_NOTHING.fullmatch(call.words[0]) else replace(call, purpose=reader.named)
            for call in calls
        )
    if reader.has_given_up:
        calls += (Call((line,), folder, Purpose.UNKNOWN, refusal=Refusal.TOO_LONG),)
    purpose = max((call.purpose for call in calls), default=Purpose.NOTHING)
    # `npm run build` may start with a linter, and `npm run typecheck` may be `tsc`.
    if purpose in (Purpose.BUILD, Purpose.LINT) and reader.named in (Purpose.BUILD, Purpose.LINT):
        purpose = reader.named
    elif purpose in (Purpose.BUILD, Purpose.LINT) and reader.named is Purpose.PREPARE:
        purpose = Purpose.PREPARE
    return Meaning(calls, purpose)


class _Reader:
    def __init__(self, root: Path) -> None:
        self.named = Purpose.UNKNOWN
        """What the name of the line's own task says."""
        self.has_given_up = False
        self._root = root
        self._seen: set[tuple[Path, str]] = set()
        self._left = _MOST_COMMANDS

    def calls(self, script: str, folder: str, named: Purpose, depth: int) -> Iterator[Call]:
        """`named` is what the task or script that holds these is for, by its name."""
        self.has_given_up |= len(script) > _LONGEST_SCRIPT or depth >= _DEEPEST_TASK
        for statement in statements(script[:_LONGEST_SCRIPT]):
            # The text of a here-document is no command.
            for words in simple_commands(_HERE_DOCUMENT.sub(r"\1", statement)):
                self._left -= 1
                if self._left < 0:
                    self.has_given_up = True
                    return
                if words[0] in ("cd", "pushd"):
                    folder = folder if "$" in words[-1] else _joined(folder, words[-1])
                elif inner := programs.unwrapped(words):
                    launcher = tuple(words[: -len(inner)])
                    for call in self._command(inner, folder, named, depth):
                        yield replace(call, launcher=(*launcher, *call.launcher))

    def _command(self, words: list[str], folder: str, named: Purpose, depth: int) -> Iterator[Call]:
        command = programs.spelled(words)
        purpose, language = programs.purpose_of(command)
        if command.split()[:1] == ["test"] and self._script(words, folder):
            purpose = Purpose.UNKNOWN  # script/test is not the shell's `test`.
        tasks = self._tasks(words, folder, purpose)
        if not tasks and purpose is Purpose.UNKNOWN and words[0] in _RUNS_A_DEPENDENCY:
            inner = programs.unwrapped(words[2:] if words[1:2] == ["run"] else words[1:])
            if inner and not programs.refusal_of(command, purpose) and depth < _DEEPEST_TASK:
                yield from self._command(inner, folder, named, depth + 1)
                return
        for task in tasks:
            yield from self._task(task, words, named, depth)
        if tasks:
            return
        # The project's own scripts may use temporary files.
        refusal = programs.refusal_of(command.replace("/tmp/", "") if depth else command, purpose)
        script = self._script(words, folder) if purpose is Purpose.UNKNOWN else None
        if script:
            purpose = programs.purpose_by_name(script.name)
            refusal = Refusal.DEPLOYS if _SHIPS.search(text_of(script)) else refusal
        if purpose is Purpose.UNKNOWN:
            purpose = named
        if refusal is Refusal.NETWORK and depth and words[0] in ("curl", "wget"):
            refusal = None  # A script may well ask the server that it has started.
        by_file = (name for name, rule in _LANGUAGE_OF.items() if re.fullmatch(rule, words[0]))
        is_own = bool(script or depth)
        yield Call(tuple(words), folder, purpose, language or next(by_file, None), refusal, is_own)

    def _task(self, task: Task, words: list[str], named: Purpose, depth: int) -> Iterator[Call]:
        folder = Path(os.path.relpath(task.folder, self._root)).as_posix()
        own = programs.purpose_by_name(task.name)
        if depth == 0 and own is not Purpose.UNKNOWN:
            self.named = own
        if own is not Purpose.TEST and programs.sounds_like_deploying(task.name):
            yield Call(tuple(words), folder, Purpose.UNKNOWN, refusal=Refusal.DEPLOYS)
        elif re.fullmatch(r"(?:start|dev|serve|preview|watch)(?::.*)?", task.name):
            yield Call(tuple(words), folder, Purpose.UNKNOWN, refusal=Refusal.SERVER)
        elif programs.IN_A_BROWSER.search(task.name):
            yield Call(tuple(words), folder, Purpose.UNKNOWN, refusal=Refusal.BROWSER)
        key = (task.folder.resolve(), "\n".join(task.lines))
        if key not in self._seen and depth < _DEEPEST_TASK:
            self._seen.add(key)
            named = named if own is Purpose.UNKNOWN else own
            for line in task.lines:
                yield from self.calls(line, folder, named, depth + 1)

    def _tasks(self, words: list[str], folder: str, purpose: Purpose) -> list[Task]:
        place = self._root / folder
        if purpose not in (Purpose.UNKNOWN, Purpose.TEST) or folder.startswith(("..", "/")):
            return []
        if words[0] in ("sh", "bash") and words[2:] and re.fullmatch(r"-\w*c", words[1]):
            return [Task("", place, [words[2]])]
        if purpose is Purpose.UNKNOWN and (script := self._script(words, folder)):
            text = text_of(script)
            name = " ".join([script.name, *(w for w in words[-1:] if w.isalpha())])
            return (
                [Task(name, place, [text])]
                if script.suffix == ".sh" or _IS_SHELL.match(text)
                else []
            )
        return tasks_called([posixpath.basename(words[0]), *words[1:]], place, self._root)

    def _script(self, words: list[str], folder: str) -> Path | None:
        """The file of the repository's that the command runs."""
        line = " ".join(words[:4]).replace(WORKSPACE, posixpath.relpath(".", folder))
        paths = (_joined(folder, name) for name in scripts_run([line]))
        inside = (self._root / path for path in paths if not path.startswith(("..", "/")))
        return next((path for path in inside if os.path.isfile(path)), None)  # noqa: PTH113


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
