"""Installs our skills for the agents on this machine."""

import os
import shutil
from pathlib import Path

from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.system.files import write_text
from orchestrator.system.resources import resource
from orchestrator.system.text import digest

SKILLS = ("prd", "tasks")
# They need Claude Code's hooks.
SESSION_SKILLS = (
    "compound-loop",
    "cancel-compound",
    "compound-skills",
    "compound-load-skill",
    "compound-write-skill",
)
_HOMES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude"),
    "codex": ("CODEX_HOME", ".codex"),
    "amp": ("", ".config/amp"),
    "copilot": ("", ".copilot"),
}
# Holds the digest of what we wrote, so that an upgrade replaces only a copy that nobody edited.
_MARK = ".installed-by-compound"


def agent_home(agent: str) -> Path | None:
    """None if the agent is not installed."""
    variable, usual = _HOMES[agent]
    return Path(os.environ.get(variable) or Path.home() / usual) if shutil.which(agent) else None


def install_skills() -> dict[Path, str]:
    """Each skill's folder, and whether it was `installed`, is `current`, or was `kept`."""
    results: dict[Path, str] = {}
    for agent in _HOMES:
        if home := agent_home(agent):
            names = SKILLS + SESSION_SKILLS if agent == "claude" else SKILLS
            results |= {home / "skills" / s: _install(s, home / "skills" / s) for s in names}
    return results


def _install(name: str, folder: Path) -> str:
    ours, present = text_of(resource("skills", name, "SKILL.md")), text_of(folder / "SKILL.md")
    if present == ours:
        return "current"
    if present and text_of(folder / _MARK) != digest(present):
        return "kept"
    for example in resource("skills", name).glob("*/SKILL.md"):
        write_text(folder / example.parent.name / example.name, text_of(example))
    write_text(folder / "SKILL.md", ours)
    write_text(folder / _MARK, digest(ours))
    return "installed"
