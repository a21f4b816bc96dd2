"""Takes a job's shell scripts apart into commands, each with its folder and its variables."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.ci.jobs import WORKSPACE, CiJob, CiStep
from orchestrator.adapters.ci.yaml_files import UnreadableYaml, bounded

_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+\""""
_WORD = (
    rf"""(?:{_QUOTED}|\$\{{\{{[^}}]*+\}}\}}|\$\([^()]*+\)|`[^`]*+`|\\.|[<>]&|[^\s;&|()'"\\])++"""
)
_PIECE = re.compile(
    rf"""<<-?[ ]*['"]?(?P<end>\w+)['"]?[^\n]*+\n(?:[^\n]*+\n)*?[ \t]*(?P=end)(?=\n|\Z)"""
    rf"|\#[^\n]*|{_WORD}|&&|\|\||[ \t]+|.",
    re.DOTALL,
)
_OPENS = {"if", "for", "while", "until", "case", "{"}
_CLOSES = {"fi", "done", "esac", "}"}
_BEFORE_A_COMMAND = {"", "\n", ";", "&&", "||", "|", "(", ")", "{", "then", "else", "do"}
_ASSIGNMENT = re.compile(rf"([A-Za-z_]\w*)=({_WORD})?[ \t]*")
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(?::?-([^{}]*))?\}")
_WORKSPACES = re.compile(r"\$(?:GITHUB_WORKSPACE|CI_PROJECT_DIR)\b|\$\{GITHUB_WORKSPACE\}")
_FOR_LATER_STEPS = re.compile(rf"""echo ({_WORD}) *>> *"?\$\{{?GITHUB_ENV\}}?"?""")
_IF_FILE = re.compile(
    r"""if \[\[? -[fed] "?([\w./-]+)"? \]\]?[;\n]\s*then\s((?:(?!\b(?:el)?if\b|\belse\b).)+)fi""",
    re.DOTALL,
)
_DEEPEST_SUBSHELL = 10


@dataclass(frozen=True)
class CiCommand:
    text: str
    folder: str
    shared: Mapping[str, str]
    """The variables that the job has set by now."""
    own: Mapping[str, str]
    """Those of its step, and of its own line."""
    may_fail: bool
    step_title: str

    @property
    def env(self) -> dict[str, str]:
        return {**self.shared, **self.own}


def commands_of(job: CiJob, root: Path) -> list[CiCommand]:
    shared = dict(job.env)
    return [c for step in job.steps for c in _Shell(step, shared, root).run(step.script, 0)]


def statements(script: str) -> list[str]:
    """Cut at each new line, `;` and `&&` that is outside of quotes, brackets and blocks."""
    found: list[str] = []
    parts, depth, previous = [""], 0, ""
    is_conditional = False
    for match in _PIECE.finditer(re.sub(r"[ \t]*\\\n[ \t]*", " ", script) + "\n"):
        piece = match[0]
        if piece[0] == "#" or (piece == "\n" and previous in ("&&", "||", "|")):
            continue
        starts_a_command = previous in _BEFORE_A_COMMAND
        if piece == "(" or (starts_a_command and piece in _OPENS):
            depth += 1
        elif (piece == ")" and "(" in parts[-1]) or (starts_a_command and piece in _CLOSES):
            depth = max(depth - 1, 0)
        if not depth and (piece == "||" or (starts_a_command and piece in ("[", "[[", "test"))):
            is_conditional = True
        if not depth and piece in ("\n", ";"):
            chain = [part.strip() for part in parts]
            found += [" && ".join(chain)] if is_conditional else chain
            parts, is_conditional = [""], False
        elif not depth and piece == "&&":
            parts.append("")
        else:
            parts[-1] += piece
        previous = previous if piece.strip(" \t") == "" else piece
    return [text for text in (*found, " && ".join(parts).strip()) if text]


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """A variable that is not among these becomes a value that only CI knows."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name == "CI_PROJECT_DIR":
            return WORKSPACE
        return variables.get(name, f"${{{{ {name} }}}}" if match[3] is None else match[3])

    return bounded(_VARIABLE.sub(value, bounded(text)))


def variables_named(text: str) -> set[str]:
    """Those that the shell would look up, and that have no default."""
    outside = re.sub(_QUOTED, lambda quoted: quoted[0] if quoted[0][0] == '"' else "", text)
    return {bare or braced for bare, braced, default in _VARIABLE.findall(outside) if not default}


class _Shell:
    """Follows what one step does to its folder and its variables."""

    def __init__(self, step: CiStep, shared: dict[str, str], root: Path) -> None:
        self._step = step
        self._shared = shared
        self._root = root
        self._own = dict(step.env)
        self._folder = "."
        self._earlier: list[str] = []
        self._go_to(step.folder)

    def run(self, script: str, depth: int) -> Iterator[CiCommand]:
        script = _WORKSPACES.sub(lambda _: WORKSPACE, script.replace("\r\n", "\n"))
        for text in statements(script):
            if depth < _DEEPEST_SUBSHELL and text[0] + text[-1] == "()":
                folder, own = self._folder, dict(self._own)
                yield from self.run(text[1:-1], depth + 1)
                self._folder, self._own = folder, own
            elif guarded := _IF_FILE.fullmatch(text):
                if os.path.lexists(self._root / self._folder / guarded[1]):
                    yield from self.run(guarded[2], depth + 1)
            else:
                yield from self._statement(text)

    def _statement(self, text: str) -> Iterator[CiCommand]:
        # A check's own status has to count, which a pipe would hide.
        text = re.sub(r"(?: 2>&1)? \| tee [^|;&]+$| \|\| exit(?: [1-9]\d*)?$", "", text)
        text, forgiven = re.subn(r" \|\| (?:true|:|exit 0|echo [^|;&]*)$", "", text)
        if " && " in text and len(parts := statements(text)) > 1 and not forgiven:
            yield from (command for part in parts for command in self._statement(part))
            return
        assigned, rest = self._assignments(re.sub(r"^(?:export|env) +(?=\w+=)", "", text))
        if not rest:
            self._own |= assigned
        elif later := _FOR_LATER_STEPS.fullmatch(rest):
            name, _, value = self._value(later[1]).partition("=")
            self._shared[name] = value
        elif move := re.fullmatch(rf"(?:cd|pushd) ({_WORD})|popd", rest):
            self._go_to(self._value(move[1]) if move[1] else "-")
        else:
            may_fail = self._step.may_fail or bool(forgiven)
            shared, own = dict(self._shared), self._own | assigned
            yield CiCommand(rest, self._folder, shared, own, may_fail, self._step.title)

    def _assignments(self, text: str) -> tuple[dict[str, str], str]:
        assigned = {}
        while assignment := _ASSIGNMENT.match(text):
            assigned[assignment[1]] = self._value(assignment[2] or "")
            text = text[assignment.end() :]
        return assigned, text

    def _value(self, word: str) -> str:
        here = posixpath.normpath(f"{WORKSPACE}/{self._folder}")
        known = {**self._shared, **self._own, "PWD": here}

        def unquoted(piece: str) -> str:
            if piece[0] == "'":
                return piece[1:-1]
            if re.search(r"`|\$\(", piece := piece.replace("$(pwd)", here)):
                return "${{ output }}"
            return expanded(piece[1:-1] if piece[0] == '"' else piece, known)

        try:
            return bounded("".join(map(unquoted, re.findall(rf"{_QUOTED}|[^'\"]+", word))))
        except UnreadableYaml:
            return "${{ too long }}"

    def _go_to(self, place: str) -> None:
        if place == "-":
            self._folder = self._earlier.pop() if self._earlier else "."
            return
        self._earlier.append(self._folder)
        start = "." if place.startswith(WORKSPACE) else self._folder
        self._folder = posixpath.normpath(posixpath.join(start, place.replace(WORKSPACE, ".", 1)))
