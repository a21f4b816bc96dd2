"""Adapters for coding agents, one module each, behind `protocol.Agent`."""

from collections.abc import Callable
from functools import partial

from orchestrator.adapters.agents.acp.agent import AcpAgent
from orchestrator.adapters.agents.acp.programs import PROGRAMS
from orchestrator.adapters.agents.amp import Amp
from orchestrator.adapters.agents.claude import Claude
from orchestrator.adapters.agents.codex import Codex
from orchestrator.adapters.agents.command import CommandAgent
from orchestrator.adapters.agents.protocol import Agent
from orchestrator.system.project import Project

AGENTS: dict[str, Callable[[Project], Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "amp": Amp,
    "command": CommandAgent,
    **{tool: partial(AcpAgent, tool=tool) for tool in ("acp", *PROGRAMS)},
}
"""By the config's `tool`."""


def agent_for(project: Project) -> Agent:
    return AGENTS[project.config.tool](project)
