"""Reads facts out of a shell line without running it. Approximate, so used only for hints."""

import posixpath
import re
import shlex
from collections.abc import Iterable

_OPERATOR = re.compile(r"[;&|()\n]+")
_ASSIGNMENT = re.compile(r"\w+=")
_PREFIXES = {"env", "exec", "time", "command", "!", "{", "if", "then", "else", "do"}
_FOLDER_FLAGS = {"--prefix", "--dir", "--cwd", "--directory", "--project", "-C"}
_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|bun|deno|ruby|perl|php|(?:ba|z|da)?sh|source|\.")


def simple_commands(line: str) -> list[list[str]]:
    """The words of each command in the line, program first."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = line.split()
    commands: list[list[str]] = [[]]
    for word in words:
        if _OPERATOR.fullmatch(word):
            commands.append([])
        elif commands[-1] or not (word in _PREFIXES or _ASSIGNMENT.match(word)):
            commands[-1].append(word)
    return [command for command in commands if command]


def commands_by_folder(lines: Iterable[str]) -> dict[str, list[list[str]]]:
    """Which commands run in which folder of the repository. The root, ".", is always there."""
    found: dict[str, list[list[str]]] = {".": []}
    for line in lines:
        current = "."
        for words in simple_commands(line):
            if words[0] in ("cd", "pushd"):
                current = _joined(current, words[-1])
                continue
            spread = [part for word in words for part in word.split("=", 1)]
            flagged = [spread[at + 1] for at, w in enumerate(spread[:-1]) if w in _FOLDER_FLAGS]
            folder = _joined(current, flagged[0]) if flagged else current
            if not folder.startswith(("..", "/", "~", "$")):
                found.setdefault(folder, []).append(words)
    return found


def scripts_run(lines: Iterable[str]) -> set[str]:
    """The paths that the lines execute as programs, as opposed to passing as arguments."""
    scripts: set[str] = set()
    for folder, commands in commands_by_folder(lines).items():
        for words in commands:
            if words[1:2] == ["run"] and words[2:] and words[0] in ("uv", "poetry", "pdm"):
                words = words[2:]
            if _INTERPRETER.fullmatch(posixpath.basename(words[0]) or words[0]):
                if not {"-m", "-c", "-e", "-n", "--check"} & set(words[1:3]):
                    first = [word for word in words[1:] if not word.startswith("-")][:1]
                    scripts.update(_joined(folder, word) for word in first)
            elif "/" in words[0]:
                scripts.add(_joined(folder, words[0]))
    return scripts


def in_folder(folder: str, line: str) -> str:
    return line if folder == "." else f"cd {shlex.quote(folder)} && {line}"


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
