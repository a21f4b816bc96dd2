"""Adapters for coding agents: how each is started, and how its output is read."""

from orchestrator.agents.amp import Amp
from orchestrator.agents.claude import Claude
from orchestrator.agents.codex import Codex
from orchestrator.agents.command import Command
from orchestrator.agents.protocol import Agent
from orchestrator.project import Project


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
