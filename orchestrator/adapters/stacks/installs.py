"""Recognises the setup commands that do nothing but install packages.

Only plain spellings with known options count. Anything else may do more, and is run as it stands.
"""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.system.commandline import in_folder

_PLAIN_COMMAND = re.compile(r"""((?:[\w@%+=:,./\[\] \t-]|'[^']*'|"[^"$`\\]*")++)(?:&&|\Z)""")
# After one of these, what follows no longer depends on the install's success alone.
_LOOSER_THAN_AND = re.compile(r"\|\||[;\n]|(?<![&>])&(?![&>])")
_PREPARES = re.compile(r"go mod download|cargo fetch|corepack enable(?: \w+)*")
_NODE = re.compile(
    r"(?:\w+=\S* )*(?:npm (?:ci|install|i)|(?:pnpm|bun) (?:install|i)|yarn(?: install)?)"
    r"(?: --(?:no-(?:audit|fund|progress|package-lock|save|frozen-lockfile)|frozen-lockfile"
    r"|immutable|ignore-(?:scripts|engines)|(?:prefer-)?offline|legacy-peer-deps|force|silent"
    r"|quiet|non-interactive|workspaces|production|(?:loglevel|include|omit)[= ]\w+))*"
)
_LOCKED_PYTHON = re.compile(
    r"(?:uv sync|poetry (?:install|sync)|pdm (?:sync|install)|pipenv (?:sync|install))"
    r"(?: -[qn]| --(?:inexact|frozen|locked|quiet|dev|deploy|all-(?:extras|groups|packages)"
    r"|no-(?:interaction|root|ansi|dev)|(?:extras?|group|with)[= ][\w,-]+))*"
)
_PIP = re.compile(r"(?:python3? -m pip|pip3?|uv pip) install ")
_PIP_SWITCHES = {"-q", "--quiet", "-U", "--upgrade", "--no-deps", "--require-hashes"}
_PIP_OPTIONS = {"-e", "--editable", "-r", "--requirement", "-c", "--constraint", "--group"}
_NAMED_PACKAGE = re.compile(r"(?!.*\.(?:whl|zip|tar\.gz)$)\w[^/@]*")


@dataclass(frozen=True)
class Install:
    folder: str
    command: str

    @property
    def line(self) -> str:
        return in_folder(self.folder, self.command)

    @property
    def words(self) -> list[str]:
        return shlex.split(self.command)

    @property
    def is_node(self) -> bool:
        return bool(_NODE.fullmatch(" ".join(self.words)))

    @property
    def is_python(self) -> bool:
        spelled = " ".join(self.words)
        if not _PIP.match(spelled):
            return bool(_LOCKED_PYTHON.fullmatch(spelled))
        arguments = iter(self.words[self.words.index("install") + 1 :])
        return all(
            next(arguments, "") if word in _PIP_OPTIONS else _NAMED_PACKAGE.fullmatch(word)
            for word in arguments
            if word not in _PIP_SWITCHES
        )


@dataclass(frozen=True)
class SetupSteps:
    before: list[str]
    """These only fill or enable a tool outside the tree."""
    installs: list[Install]
    after: list[str]


def split_setup(lines: Sequence[str], has_virtualenv: bool) -> SetupSteps:
    """Sets apart the installs that setup starts with. A later one may need what ran before it."""
    steps = SetupSteps([], [], [])
    for line in lines:
        remainder = line if steps.after else _take_installs(line, has_virtualenv, steps)
        steps.after.extend([remainder] if remainder else [])
    return steps if steps.installs else SetupSteps([], [], list(lines))


def _take_installs(line: str, has_virtualenv: bool, steps: SetupSteps) -> str:
    """Adds the installs at the start of the line to `steps`, and returns the rest."""
    folder, rest, remainder = ".", line.strip(), line
    found = SetupSteps([], [], [])
    while plain := _PLAIN_COMMAND.match(rest):
        step, rest = Install(folder, plain[1].strip()), rest[plain.end() :].strip()
        if step.words[:1] == ["cd"] and len(step.words) == 2:
            folder = posixpath.normpath(posixpath.join(folder, step.words[1]))
            if folder.startswith(("..", "/")) or step.words[1].startswith("-"):
                break
            continue
        if step.is_node or (has_virtualenv and step.is_python):
            found.installs.append(step)
        elif _PREPARES.fullmatch(step.command):
            found.before.append(step.line)
        else:
            break
        remainder = rest and in_folder(folder, rest)
    if _LOOSER_THAN_AND.search(remainder):
        return line
    steps.before.extend(found.before)
    steps.installs.extend(found.installs)
    return remainder
