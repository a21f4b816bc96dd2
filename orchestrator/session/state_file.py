"""`.claude/compounder-<session>.local.md`, in compounder's format with one key added."""

from __future__ import annotations

import re
from dataclasses import dataclass

FORMAT = 1
_LAYOUT = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*\n(.*)", re.DOTALL)


@dataclass(frozen=True)
class State:
    prompt: str
    iteration: int
    limit: int
    promise: str
    started_at: str
    is_ours: bool = True
    """False for a loop that compounder began."""


def render_state(state: State, session: str, active: bool) -> str:
    # Compounder puts quotes around the promise, and escapes nothing inside them.
    promise = f'"{state.promise}"' if state.promise else "null"
    return (
        f"---\nactive: {str(active).lower()}\niteration: {state.iteration}\n"
        f"max_iterations: {state.limit}\ncompletion_promise: {promise}\n"
        f'session_id: "{session}"\nstarted_at: "{state.started_at}"\nformat: {FORMAT}\n'
        f"---\n\n{state.prompt}\n"
    )


def parse_state(text: str) -> State:
    """Raises ValueError with the fault."""
    layout = _LAYOUT.fullmatch(text)
    if not layout:
        raise ValueError("it has no front matter between two `---` lines")
    pairs = (line.partition(":") for line in layout[1].split("\n"))
    fields = {key: value.strip() for key, _, value in pairs}
    for key in ("iteration", "max_iterations"):
        if not re.fullmatch("[0-9]{1,18}", fields.get(key, "")):
            raise ValueError(f"its `{key}` is not a whole number")
    if not layout[2].strip():
        raise ValueError("it holds no prompt")
    promise = fields.get("completion_promise", "null")
    return State(
        prompt=layout[2].strip(),
        iteration=int(fields["iteration"]),
        limit=int(fields["max_iterations"]),
        promise="" if promise == "null" else _unquoted(promise),
        started_at=_unquoted(fields.get("started_at", "")),
        is_ours="format" in fields,
    )


def _unquoted(value: str) -> str:
    return re.sub(r'^"(.*)"$', r"\1", value)
