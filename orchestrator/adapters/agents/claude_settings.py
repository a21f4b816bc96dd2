"""Flags that let Claude Code do in a tree what it may in the user's checkout.

To Claude Code each tree is a new and untrusted folder. It keeps the deny rules that it finds there,
and ignores the allow rules and all that it has stored about the checkout.
"""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

from orchestrator.adapters.agents import claude_hook
from orchestrator.adapters.agents.homes import claude_home
from orchestrator.adapters.agents.protocol import AgentTree
from orchestrator.adapters.stacks.manifests import read, strings, table
from orchestrator.core.files import write_private
from orchestrator.system.project import Project

_WORKING_TOOLS = ("Bash", "Read", "WebFetch", "WebSearch", "Skill")
_WRITING_TOOLS = "^(Write|Edit|MultiEdit|NotebookEdit|Bash)$"
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
# Its own sandbox cannot start inside ours.
_CONFINED = {"sandbox": {"enabled": False}}


def reading_flags(tree: AgentTree) -> list[str]:
    # The mode is named since the user's own may be `plan`, whose answer is a plan to approve.
    flags = ["--permission-mode", "dontAsk", "--strict-mcp-config", "--tools", "Read,Grep,Glob"]
    if tree.is_confined:
        return [*flags, "--allowedTools", "Read", "--settings", json.dumps(_CONFINED)]
    return [*flags, "--add-dir", str(tree.home)]


def working_flags(project: Project, tree: AgentTree) -> list[str]:
    """Bypassing permissions would allow every MCP tool, and is refused to root."""
    stored = _stored_about(project)
    own = [read(project.root / f".claude/settings{kind}.json") for kind in ("", ".local")]
    others = [claude_home().folder / "settings.json"]
    others += [path for folder in _MANAGED for path in Path(folder).glob("managed-settings.json")]
    switched_off = strings(stored, "disabledMcpServers") + strings(stored, "disabledMcpjsonServers")
    permissions = {
        "allow": _rules(own, "allow") + strings(stored, "allowedTools"),
        # Nobody is there to ask, and one line may hold both such a command and a sensitive file.
        "deny": _rules([*own, *map(read, others)], "ask") + [f"mcp__{s}" for s in switched_off],
    }
    settings = {"permissions": permissions, "hooks": {"PermissionRequest": [_hook(tree)]}}
    return [
        *("--permission-mode", "acceptEdits", "--add-dir", str(tree.home), str(tree.temporary)),
        *("--allowedTools", *_WORKING_TOOLS, *(["Edit"] if tree.is_confined else [])),
        *_local_servers(stored, switched_off, tree),
        *("--settings", json.dumps(settings | (_CONFINED if tree.is_confined else {}))),
    ]


def _rules(settings: list[dict[str, Any]], kind: str) -> list[str]:
    return [rule for each in settings for rule in strings(table(each, "permissions"), kind)]


def _stored_about(project: Project) -> dict[str, Any]:
    """It keeps that of a worktree under the main checkout."""
    projects = table(read(claude_home().copied[0]), "projects")
    return table(projects, str(project.root)) or table(projects, str(project.git_dir.parent))


def _hook(tree: AgentTree) -> dict[str, Any]:
    argv = [sys.executable, "-I", "-S", claude_hook.__file__]
    command = shlex.join(argv if tree.is_confined else [*argv, str(tree.path)])
    return {"matcher": _WRITING_TOOLS, "hooks": [{"type": "command", "command": command}]}


def _local_servers(stored: dict[str, Any], switched_off: list[str], tree: AgentTree) -> list[str]:
    """Those of `claude mcp add`. They may hold tokens, so they stay off the command line."""
    servers = {n: s for n, s in table(stored, "mcpServers").items() if n not in switched_off}
    if not servers:
        return []
    path = tree.out_of_reach / "claude-mcp.json"
    write_private(path, json.dumps({"mcpServers": servers}))
    return ["--mcp-config", str(path)]
