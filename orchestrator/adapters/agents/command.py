"""Any shell line that takes the prompt on stdin and prints its answer."""

import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.adapters.agents.child import call_child
from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Reply, Trouble
from orchestrator.core.checks import shell
from orchestrator.system.commandline import simple_commands
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.process import CANNOT_RUN, Finished, run
from orchestrator.system.project import Project

_BASE64 = re.compile(rb"\s*[A-Za-z0-9+/=]{20,}\s*")


class CommandAgent:
    name = "command"
    is_priced = False
    login_fix = "Log in to the agent that agentCommand starts."

    def __init__(self, project: Project) -> None:
        self._project = project
        self._line = project.config.agent_command

    def check_ready(self, variables: Mapping[str, str]) -> None:
        if not simple_commands(self._line):
            raise BadInput(
                f'{self._project.config_path}: the tool is "command", and agentCommand is not set.',
                'Set "agentCommand" to a shell line that reads the prompt from stdin.',
            )
        require_startable("agentCommand", self._line, self._project.root, variables)

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply:
        # A plain command may print nothing until it ends. It has no way to only read either, so
        # what it writes in a reading phase is thrown away.
        request = replace(request, read_only=False, silent_seconds=request.silent_seconds or 0)
        started = with_arguments(self._line, self._project.config.agent_args)
        argv = ["env", f"COMPOUND_MODEL={request.model or ''}", *started]
        return call_child(argv, request, tree, CommandTranscript(), usage=None)

    def loads_agents_md(self, tree: Path) -> bool:
        return False


def with_arguments(line: str, arguments: Sequence[str]) -> list[str]:
    """Starts the line with those words at its end, or else wherever it says "$@"."""
    if not arguments:
        return shell(line)
    if "$@" in line:
        return [*shell(line), "agent", *arguments]
    return shell(f"{line.rstrip()} {shlex.join(arguments)}")


def require_startable(key: str, line: str, root: Path, variables: Mapping[str, str]) -> None:
    """`key` is the config's name for the line."""
    first = simple_commands(line)[0][0]
    if re.search(r"[$`~<>]", first) or shutil.which(first) or (root / first).exists():
        return
    is_builtin = [*shell('type -- "$0"'), first]
    if not run(is_builtin, cwd=root, env=variables, timeout=10).ok:
        raise BadEnvironment(
            f"{key} starts `{first}`, which is neither a file nor on PATH.",
            f"Install it, or mend {key} in the config.",
        )


class CommandTranscript:
    def __init__(self) -> None:
        self._line = b""

    def feed(self, line: bytes) -> bool:
        self._line = line
        return False

    def doing(self) -> str:
        """The line itself, unless it may be the middle of a key, which nothing masks alone."""
        return "" if _BASE64.fullmatch(self._line) else self._line.decode(errors="replace")

    def reply(self, finished: Finished) -> Reply:
        if finished.ok:
            return Reply(finished.stdout)
        if finished.timed_out:
            return Reply("", trouble=Trouble.TIMED_OUT)
        missing = finished.status in CANNOT_RUN
        said = f"exit status {finished.status}: {finished.output[-1000:]}"
        return Reply(said, trouble=Trouble.CANNOT_START if missing else Trouble.FAILED)
