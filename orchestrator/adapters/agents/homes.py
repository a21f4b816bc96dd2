"""Where Claude Code, Codex and Amp keep the user's settings and login."""

import os
from pathlib import Path

from orchestrator.adapters.sandbox.agent_home import AgentHome
from orchestrator.adapters.sandbox.places import spelled_out
from orchestrator.system.files import expand_home

_OWN_SCRIPTS = ("*.md", "*.sh", "*.py", "*.js", "scripts", "bin", "local", "hooks")
_EXTENSIONS = ("rules", "skills", "agents", "plugins", *_OWN_SCRIPTS)


def codex_home() -> AgentHome:
    folder = expand_home(os.environ.get("CODEX_HOME") or "~/.codex").absolute()
    settings = ("config.toml", "*.toml", "hooks.json", "AGENTS.md", ".env", "prompts", *_EXTENSIONS)
    return AgentHome(folder, "CODEX_HOME", "auth.json", settings)


def claude_home() -> AgentHome:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = expand_home(moved or "~/.claude").absolute()
    settings = ("settings.json", "settings.local.json", "CLAUDE.md", "commands", "output-styles")
    mixed = ((folder if moved else Path.home()) / ".claude.json",)
    return AgentHome(
        folder, "CLAUDE_CONFIG_DIR", ".credentials.json", (*settings, *_EXTENSIONS), mixed
    )


def amp_login_file() -> Path:
    return spelled_out("~/.local/share/amp")[-1] / "secrets.json"
