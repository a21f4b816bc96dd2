"""What a GitHub runner must install: the agent, the project's languages, and its other tools."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from orchestrator.adapters.agents.acp.programs import PROGRAMS
from orchestrator.adapters.agents.child import npm_install
from orchestrator.adapters.stacks.toolchains import Pin

_AGENTS = {
    "claude": npm_install("@anthropic-ai/claude-code"),
    "codex": npm_install("@openai/codex"),
    "amp": npm_install("@ampcode/cli"),
    **{tool: program.install for tool, program in PROGRAMS.items()},
}
# Node 25 and later come without corepack. Forcing it replaces the runner's own yarn.
_COREPACK = "command -v corepack || npm install -g --force corepack\ncorepack enable"
_TOOLS = {
    "pnpm": _COREPACK,
    "yarn": _COREPACK,
    "bun": f"command -v bun || {npm_install('bun')}",
    "uv": "pipx install uv",
    "poetry": "pipx install poetry",
    "pdm": "pipx install pdm",
}
_NUMBER = re.compile(r"\d+(?:\.\d+){0,2}")
_RANGE_SIGN = re.compile(r"[<>^~|*]|\.x")
_PLAIN_RANGE = re.compile(r"[\w.<>=^~|* -]+", re.ASCII)


@dataclass(frozen=True)
class _Action:
    uses: str
    takes_ranges: bool
    options: Mapping[str, str] = field(default_factory=dict)


_ACTIONS = {
    "node": _Action("actions/setup-node@v6", True, {"package-manager-cache": "false"}),
    "python": _Action("actions/setup-python@v6", True),
    "go": _Action("actions/setup-go@v6", True, {"cache": "false"}),
    "bun": _Action("oven-sh/setup-bun@v2", True),
    "java": _Action("actions/setup-java@v5", False, {"distribution": "temurin"}),
    "ruby": _Action("ruby/setup-ruby@v1", False),
    "php": _Action("shivammathur/setup-php@v2", False),
}


@dataclass(frozen=True)
class SetupStep:
    tool: str
    uses: str
    inputs: Mapping[str, str]


def agent_installs(programs: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(_AGENTS.get, programs))))


def tool_installs(programs: Iterable[str], pins: Sequence[Pin]) -> str:
    lines = list(dict.fromkeys(filter(None, map(_TOOLS.get, programs))))
    rust = _first_of_each(pins).get("rust")
    if rust and not _RANGE_SIGN.search(rust.version) and (number := _NUMBER.search(rust.version)):
        lines += [f"rustup toolchain install {number[0]}", f"rustup default {number[0]}"]
    return "\n".join(lines)


def setup_steps(pins: Sequence[Pin]) -> list[SetupStep]:
    return [
        SetupStep(tool, action.uses, {f"{tool}-version": version, **action.options})
        for tool, pin in _first_of_each(pins).items()
        if (action := _ACTIONS.get(tool)) and (version := _version(pin, action.takes_ranges))
    ]


def not_set_up(pins: Sequence[Pin]) -> list[Pin]:
    handled = {"rust", *(step.tool for step in setup_steps(pins))}
    return [pin for tool, pin in _first_of_each(pins).items() if tool not in handled]


def _first_of_each(pins: Sequence[Pin]) -> dict[str, Pin]:
    return {pin.tool: next(first for first in pins if first.tool == pin.tool) for pin in pins}


def _version(pin: Pin, takes_ranges: bool) -> str | None:
    """An action that takes no range gets the first version that the range names."""
    is_range = _RANGE_SIGN.search(pin.version)
    if is_range and takes_ranges:
        return pin.allowed if _PLAIN_RANGE.fullmatch(pin.allowed) else None
    # Java's patch releases are spelled differently by each vendor.
    number = _NUMBER.search(pin.allowed if is_range or pin.tool == "java" else pin.version)
    return number[0] if number else None
