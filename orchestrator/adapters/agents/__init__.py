"""Adapters for coding agents: how each is started, and how its output is read."""

from orchestrator.adapters.agents.amp import Amp
from orchestrator.adapters.agents.claude import Claude
from orchestrator.adapters.agents.codex import Codex
from orchestrator.adapters.agents.command import Command
from orchestrator.adapters.agents.protocol import Agent
from orchestrator.system.project import Project


def agent_for(project: Project) -> Agent:
    match project.config.tool:
        case "claude":
            return Claude()
        case "codex":
            return Codex()
        case "amp":
            return Amp(project.root)
        case _:
            return Command(project)
