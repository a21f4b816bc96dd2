"""Finds the files behind a check or a `verify`: the scripts that it runs, and their settings."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from orchestrator.adapters.stacks.manifests import parse, table
from orchestrator.core.protected import ABOUT_CHECKING
from orchestrator.system.commandline import (
    commands_by_folder,
    in_folder,
    scripts_run,
    simple_commands,
)

ReadFile = Callable[[str], str]

_SETTINGS_FLAGS = {"-c", "--config", "--config-file", "--rcfile", "-p", "--project", "-f"}
_IS_SHELL = re.compile(r"#!.*\b(?:ba|z|da)?sh\b")


def behind_checks(checks: Sequence[str], read: ReadFile) -> set[str]:
    lines = []
    for folder in commands_by_folder(checks):
        package, makefile = (read(_at(folder, name)) for name in ("package.json", "Makefile"))
        scripts = table(parse("package.json", package), "scripts")
        named = [str(line) for name, line in scripts.items() if ABOUT_CHECKING.search(name)]
        recipes = re.findall(r"(?m)^\t[@-]*(.+)", makefile)
        lines += [in_folder(folder, line) for line in (*named, *recipes)]
    runners = scripts_run(checks) | set(filter(ABOUT_CHECKING.search, scripts_run(lines)))
    return _with_what_they_run(runners, read) | _settings_named([*checks, *lines])


def behind_verify(lines: Iterable[str], read: ReadFile) -> set[str]:
    """Not every program that a `verify` runs is its judge: it may be what the task is about.

    A judge is named like one, or is a shell script whose exit status is all that is asked.
    """
    judges = set()
    for line in lines:
        bare = all(len(words) <= 2 and "-" not in words[-1][:1] for words in simple_commands(line))
        for path in scripts_run([line]):
            alone = bare and path.endswith(".sh") and line.rstrip().endswith(".sh")
            judges |= {path} if alone or ABOUT_CHECKING.search(path) else set()
    return _with_what_they_run(judges, read)


def _with_what_they_run(scripts: set[str], read: ReadFile) -> set[str]:
    found, unread = set(scripts), list(scripts)
    while unread:
        path = unread.pop()
        text = read(path)
        if path.endswith(".sh") or _IS_SHELL.match(text):
            lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
            # Often called as "$(dirname "$0")/name.sh", which no reading of words resolves.
            beside = {_at(posixpath.dirname(path), n) for n in re.findall(r"/([\w.-]+\.sh)", text)}
            called = set(filter(ABOUT_CHECKING.search, scripts_run(lines) | beside)) - found
            found |= called | _settings_named(lines)
            unread += called
    return found


def _settings_named(lines: Sequence[str]) -> set[str]:
    return {
        _at(folder, value)
        for folder, commands in commands_by_folder(lines).items()
        for words in ([part for word in c for part in word.split("=", 1)] for c in commands)
        for flag, value in pairwise(words)
        if flag in _SETTINGS_FLAGS
        and (flag != "-f" or words[0] == "make")
        and re.fullmatch(r"[\w./-]+", value)
    }


def _at(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))
