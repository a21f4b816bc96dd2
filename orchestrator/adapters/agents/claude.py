"""Claude Code."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from orchestrator.adapters.agents.claude_transcript import ClaudeTranscript
from orchestrator.adapters.agents.protocol import Call, parse_event, program
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment

_PACKAGE = "@anthropic-ai/claude-code"


class Claude:
    name = "claude"
    streams = True
    login_fix = (
        'Run `claude auth login`. To pay by API key instead, add "passEnv": ["ANTHROPIC_API_KEY"] '
        "to the config."
    )

    def check_ready(self, variables: Mapping[str, str]) -> None:
        argv = [program("claude", _PACKAGE), "auth", "status"]
        status = process.run(argv, cwd=Path(tempfile.gettempdir()), env=variables, timeout=30)
        if parse_event(status.stdout.encode()).get("loggedIn") is False:
            raise BadEnvironment("Claude Code is not logged in.", self.login_fix)

    def command(self, call: Call) -> list[str]:
        # A background task would keep the CLI alive, and give several results.
        argv = ["env", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", program("claude", _PACKAGE), "-p"]
        argv += ["--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        argv += ["--include-partial-messages"]  # Only those count a reply's output tokens.
        argv += ["--max-budget-usd", f"{max(call.budget_usd, 0.01):.2f}"]
        argv += ["--model", call.model] if call.model else []
        if call.sandboxed:  # Its own sandbox cannot start inside ours.
            argv += ["--settings", '{"sandbox": {"enabled": false}}']
        if call.read_only:
            return [*argv, "--strict-mcp-config", "--tools", "Read,Grep,Glob"]
        # Unlike bypassing permissions, this also works as root.
        return [*argv, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]

    def transcript(self) -> ClaudeTranscript:
        return ClaudeTranscript()

    def loads_agents_md(self, tree: Path) -> bool:
        own = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        return not any((tree / name).exists() for name in own)
