"""Which reader of token counts goes with which agent."""

from orchestrator.adapters.agents.claude_usage import AmpUsage, ClaudeUsage
from orchestrator.adapters.agents.codex_usage import CodexUsage
from orchestrator.adapters.agents.metering import NoUsage, Usage


def usage_for(tool: str, model: str | None) -> Usage:
    match tool:
        case "claude":
            return ClaudeUsage()
        case "codex":
            return CodexUsage(model)
        case "amp":
            return AmpUsage()
        case _:
            return NoUsage()
