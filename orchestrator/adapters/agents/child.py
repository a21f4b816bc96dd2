"""Calls an agent that is one child process: the prompt goes in, and lines come out."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Metering, Reply, Trouble
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.process import Finished, LineReader

CHARACTERS_A_PRICING = 300
"""Pricing takes half a millisecond, so a stream of text is priced only every so often."""
# A CLI that prints events as it works has hung after so long without one.
_SILENT_SECONDS = 20 * 60
_SECONDS_AFTER_A_COMMAND = 5 * 60
_SIGNS = (
    (Trouble.USAGE_LIMIT, r"hit your (?:usage )?limit|usage limit"),
    (Trouble.NO_CREDIT, r"\b402\b|quota|insufficient (?:credit|balance)|out of credit|credit bal"),
    (Trouble.LOGGED_OUT, r"\b401\b|unauthori[sz]ed|not logged in|api.key|log ?in again|amp login"),
    (Trouble.NO_MODEL, r"model_not_found|model .{0,80}(?:not found|not exist|not supported)"),
    (Trouble.USAGE_LIMIT, r"\b429\b|rate.limit|too many requests"),
    (
        Trouble.OVERLOADED,
        r"\b5[0-2]\d\b|overloaded|high demand|at capacity|disconnected|connection",
    ),
)


class OutputReader(Protocol):
    """Follows what one call prints, and makes the reply of it."""

    def feed(self, line: bytes) -> bool:
        """Takes a line of stdout, and returns whether it was the last event."""

    def doing(self) -> str:
        """What that line showed the agent to be doing, in a few words. It may show nothing."""

    def reply(self, finished: Finished) -> Reply: ...


class UsageReader(Protocol):
    """Prices the tokens that one call tells of."""

    @property
    def metering(self) -> Metering:
        """As far as the call has shown."""

    @property
    def usd(self) -> float: ...

    def feed(self, line: bytes, is_stderr: bool) -> bool:
        """Returns whether the line was asked for only to count tokens, so that no log needs it."""


def call_child(
    argv: Sequence[str],
    request: AgentRequest,
    tree: AgentTree,
    output: OutputReader,
    usage: UsageReader | None,
) -> Reply:
    watcher = request.watcher

    def count(line: bytes, is_stderr: bool) -> bool:
        if usage is None:
            return False
        only_counts = usage.feed(line, is_stderr)
        watcher.used(usage.usd, usage.metering)
        return only_counts

    def read(line: bytes) -> bool:
        is_last = output.feed(line)
        if step := output.doing():
            watcher.doing(step)
        return is_last

    if usage:
        watcher.used(usage.usd, usage.metering)
    finished = run_call(argv, request, tree, LineReader(count, read, watcher.must_end), {})
    return replace(output.reply(finished), printed=finished.output)


def run_call(
    argv: Sequence[str],
    request: AgentRequest,
    tree: AgentTree,
    reader: LineReader,
    variables: Mapping[str, str],
) -> Finished:
    task = {"COMPOUND_TASK_ID": request.task_id} if request.task_id else {}
    usual_silence = max(_SILENT_SECONDS, request.command_seconds + _SECONDS_AFTER_A_COMMAND)
    return tree.run_agent(
        argv,
        stdin=request.prompt,
        variables={"COMPOUND_PHASE": request.phase, **task, **variables},
        read_only=request.read_only,
        timeout=request.seconds,
        silence=usual_silence if request.silent_seconds is None else request.silent_seconds,
        on_line=reader,
    )


def executable(name: str, install: str) -> str:
    """Its full path. `install` is a shell line, for the user who does not have it."""
    if found := shutil.which(name):
        return str(Path(found).absolute())
    raise BadEnvironment(
        f"The agent `{name}` is not on PATH.",
        f'Install it with `{install}`, or set another "tool" in the config.',
    )


def npm_install(package: str) -> str:
    """Unless its scripts are allowed, npm 12 leaves a stub where the program should be."""
    return f"npm install -g {package} --allow-scripts={package}"


def ask_program(argv: list[str], variables: Mapping[str, str]) -> Finished:
    """A quick question to a CLI, outside any project."""
    return process.run(argv, cwd=Path(tempfile.gettempdir()), env=variables, timeout=30)


def parse_event(line: bytes) -> dict[str, Any]:
    """Empty for a line that is no event: a CLI may print anything."""
    if not line.lstrip().startswith(b"{"):
        return {}
    try:
        event: dict[str, Any] = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return {}
    return event


def without_result(finished: Finished) -> Reply:
    """The reply of a CLI that ended before its final event."""
    if finished.timed_out:
        return Reply("", trouble=Trouble.TIMED_OUT)
    said = finished.stderr.strip() or finished.stdout.strip()
    return Reply(f"exit status {finished.status}: {said[-1000:]}", trouble=Trouble.CANNOT_START)


def trouble_in(failure: str, otherwise: Trouble) -> Trouble:
    """For a CLI that reports a failure only as prose. Never give it an agent's answer."""
    return next((kind for kind, sign in _SIGNS if re.search(sign, failure, re.I)), otherwise)
