"""Starts a program that speaks the protocol in a tree, and holds one dialogue with it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from orchestrator.adapters.agents.acp.permissions import Permissions
from orchestrator.adapters.agents.acp.programs import ANY_PROGRAM, PROGRAMS, programs_started_by
from orchestrator.adapters.agents.acp.usage import AcpUsage
from orchestrator.adapters.agents.child import executable, run_call
from orchestrator.adapters.agents.command import require_startable, with_arguments
from orchestrator.adapters.agents.logins import login_of
from orchestrator.adapters.agents.protocol import AgentRequest, AgentTree, Metering, Reply, Trouble
from orchestrator.core.text import one_line, shorten
from orchestrator.system.commandline import simple_commands
from orchestrator.system.config import program_of
from orchestrator.system.errors import BadEnvironment, BadInput, NotLoggedIn
from orchestrator.system.process import LineReader
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output

_SECONDS_TO_OPEN_A_SESSION = 180


class AcpAgent:
    is_priced = True

    def __init__(self, project: Project, tool: str) -> None:
        self.name = tool
        self._project = project
        self._line = project.config.acp_command
        known = [tool] if tool in PROGRAMS else programs_started_by(self._line)
        self._program = PROGRAMS[known[0]] if known else ANY_PROGRAM
        self.login_fix = self._program.login_fix
        self._corrections: dict[str | None, float] = {}
        """By model."""

    def check_ready(self, variables: Mapping[str, str]) -> None:
        """Its login shows only in a dialogue, and that needs a tree to be confined to."""
        if self.name in PROGRAMS:
            self._executable()
        elif simple_commands(self._line):
            require_startable("acpCommand", self._line, self._project.root, variables)
        else:
            raise BadInput(
                f'{self._project.config_path}: the tool is "acp", and acpCommand is not set.',
                'Set "acpCommand" to a shell line that speaks the Agent Client Protocol.',
            )
        self._program.variables(variables, True)

    def open_a_session(self, tree: AgentTree) -> None:
        """Raises unless it speaks the protocol, is logged in and has the model. It is free."""
        request = AgentRequest(
            prompt="",
            phase="implement",
            task_id=None,
            read_only=True,
            model=self._project.config.model_for("implement"),
            budget_usd=0,
            seconds=_SECONDS_TO_OPEN_A_SESSION,
            silent_seconds=None,
            watcher=_Nobody(),
        )
        reply = self.call(request, tree)
        said = shorten(one_line(redact_output(reply.text)), 500)
        if reply.trouble is Trouble.LOGGED_OUT:
            raise NotLoggedIn(f"{self._program.title} is not logged in: {said}", self.login_fix)
        if reply.trouble:
            raise BadEnvironment(
                f"The agent cannot work ({self.name}: {reply.trouble}): {said}",
                'Mend "models" in the config.'
                if reply.trouble is Trouble.NO_MODEL
                else "Start it by hand to see why. An older CLI may need updating.",
            )

    def call(self, request: AgentRequest, tree: AgentTree) -> Reply:
        # It imports the protocol's SDK, which takes half a second.
        from orchestrator.adapters.agents.acp.dialogue import Dialogue, Topic

        program, watcher, model = self._program, request.watcher, request.model
        to_choose = None if self.name in PROGRAMS and program.model_flag else model
        denied = tuple(program.denied_commands(self._project.root))
        permissions = Permissions(request.read_only, tree.is_confined, denied)
        topic = Topic(request.prompt, tree.path, to_choose, permissions)
        usage = AcpUsage(program, model, self._corrections.get(model, 1))
        dialogue = Dialogue(program, topic, usage, watcher.doing)
        connection = dialogue.connection

        def take(line: bytes, is_stderr: bool) -> bool:
            if is_stderr:
                return False
            is_a_piece = dialogue.feed(line)
            watcher.used(usage.usd, Metering.AS_IT_WORKS)
            return is_a_piece

        reader = LineReader(
            takes=take,
            is_last=lambda line: connection.is_done and not connection.is_broken(),
            must_end=lambda: connection.is_broken() or watcher.must_end(),
            replies=connection.take_unsent,
        )
        argv, variables = self._argv(request), self._variables(request, tree)
        finished = run_call(argv, request, tree, reader, variables)
        reply = dialogue.reply(finished)
        watcher.used(usage.usd, Metering.AS_IT_WORKS)
        self._corrections[model] = usage.correction
        return replace(reply, printed=finished.output)

    def loads_agents_md(self, tree: Path) -> bool:
        return self._program.loads_agents_md

    def _argv(self, request: AgentRequest) -> list[str]:
        program, users = self._program, self._project.config.agent_args
        if self.name not in PROGRAMS:
            return with_arguments(self._line, users)
        flags = [*program.reading_arguments] if request.read_only else []
        flags += [program.model_flag, request.model] if program.model_flag and request.model else []
        return [self._executable(), *program.arguments, *flags, *users, *program.subcommand]

    def _variables(self, request: AgentRequest, tree: AgentTree) -> dict[str, str]:
        project, program = self._project, self._program
        given = {**login_of(project).variables, **project.config.env}
        variables = {"COMPOUND_MODEL": request.model or ""}
        if tree.is_confined and program.sandbox_switch:
            variables[program.sandbox_switch] = "false"
        return {**variables, **program.variables(given, request.read_only)}

    def _executable(self) -> str:
        return executable(program_of(self.name), self._program.install)


class _Nobody:
    """Watches a call that has no prompt."""

    def doing(self, step: str) -> None:
        pass

    def used(self, usd: float, metering: Metering) -> None:
        pass

    def must_end(self) -> bool:
        return False
