"""Finds what would make a plan's evidence worthless."""

import re
from collections.abc import Sequence

from orchestrator.core.checks import syntax_error
from orchestrator.core.text import one_line
from orchestrator.run.loop.giving_up import FIXED_PORT
from orchestrator.state.plan import Plan
from orchestrator.state.task import Task
from orchestrator.system.commandline import simple_commands

_ALWAYS_SUCCEEDS = {"true", ":", "echo", "printf", "pwd", "sleep"}
# At the end of a pipe, these hide the status of everything before them.
_FILTERS = {"cat", "tee", "head", "tail", "sort", "wc", "uniq", "tr", "cut"}
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|\d?>&\d|&>""")
_SEPARATOR = re.compile(r"(&&|\|\||[;|&\n])")


def cannot_fail(command: str) -> bool:
    """Whether the line exits 0 whatever the code does. In doubt, it can fail."""
    bare = _QUOTED.sub(" x ", command).strip().rstrip(";")
    if re.search(r"\bset -\w*[eo]|\bexit\s+(?!0\b)\S|\b(?:if|for|while|until|case)\b|[({`]", bare):
        return False
    *_, last = re.split(r"[;\n]", bare)
    pieces = _SEPARATOR.split(last)
    if pieces[-2:-1] == ["&"] and not pieces[-1].strip():
        return True
    harmless = True
    for separator, piece in zip(["&&", *pieces[1::2]], pieces[::2], strict=True):
        words = next(iter(simple_commands(piece)), [":"])
        succeeds = (
            (words[0] in _ALWAYS_SUCCEEDS and not piece.lstrip().startswith("!"))
            or words == ["exit", "0"]
            or (separator == "|" and words[0] in _FILTERS)
            or (words[0] == "agent-browser" and words[1:2] in (["errors"], ["console"]))
        )
        if separator == "&&":
            before_pipe, harmless = harmless, harmless and succeeds
        elif separator == "|":
            harmless = before_pipe and succeeds
        else:
            before_pipe, harmless = True, succeeds or (separator == "||" and harmless)
    return harmless


def weaknesses(plan: Plan) -> list[str]:
    return [f"{task.id}: {fault}" for task in plan.tasks for fault in _weaknesses(task)]


def _weaknesses(task: Task) -> list[str]:
    if task.needs_verify and not task.verify:
        return ["it changes behaviour and has no verify; give it one, or another kind"]
    return verify_faults(task.verify)


def verify_faults(commands: Sequence[str]) -> list[str]:
    faults = []
    for command in commands:
        if error := syntax_error(command):
            faults.append(f"its verify `{command}` is not valid shell ({one_line(error)})")
        elif cannot_fail(command):
            faults.append(f"its verify `{command}` cannot fail")
        elif port := FIXED_PORT.search(command):
            faults.append(
                f"its verify uses the fixed port {port[1]}; it must start its own server on "
                "$COMPOUND_PORT"
            )
    return faults
