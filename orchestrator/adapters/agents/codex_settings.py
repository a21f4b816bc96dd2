"""Settings that let Codex do in a tree what it may in the user's checkout, with nobody to ask."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from orchestrator.adapters.agents.homes import codex_home
from orchestrator.adapters.stacks.manifests import read, strings, table
from orchestrator.system.project import Project


def users_settings(project: Project) -> dict[str, Any]:
    """The user's config.toml, with the profile that it or `agentArgs` name."""
    folder = codex_home().folder
    words = [word for given in project.config.agent_args for word in given.split("=", 1)]
    profiles = [name for flag, name in pairwise(words) if flag in ("-p", "--profile")]
    settings = read(folder / "config.toml")
    settings = _merged(settings, table(settings, "profiles", str(settings.get("profile"))))
    for name in profiles:
        settings = _merged(settings, read(folder / f"{name}.config.toml"))
    return settings


def has_full_access(settings: dict[str, Any]) -> bool:
    return settings.get("sandbox_mode") == "danger-full-access"


def overrides(settings: dict[str, Any], checkout: Path, tree: Path, reads_only: bool) -> list[str]:
    """The flags that go on top of the user's `settings`."""
    ours: dict[str, Any] = {
        "approval_policy": "never",
        # A login shell may reset PATH, and so drop the tree's virtualenv.
        "allow_login_shell": False,
        # The tools of an account's connected apps have no list here that could be held to.
        "features.apps": False,
    }
    if table(settings, "projects", str(checkout)).get("trust_level") != "untrusted":
        ours["projects"] = {str(tree): {"trust_level": "trusted"}}
        settings = _merged(settings, read(tree / ".codex/config.toml"))
    ours["mcp_servers"] = {
        name: _only_named_tools(table(server), reads_only)
        for name, server in table(settings, "mcp_servers").items()
    }
    ours["plugins"] = {
        plugin: {"mcp_servers": servers}
        for plugin, given in table(settings, "plugins").items()
        if (
            servers := {
                name: _only_named_tools(table(given, "mcp_servers", name), reads_only)
                for name in _servers_of(plugin)
            }
        )
    }
    pairs = (f"{key}={_toml(value)}" for key, value in ours.items() if value != {})
    return [word for pair in pairs for word in ("-c", pair)]


def _only_named_tools(server: dict[str, Any], reads_only: bool) -> dict[str, Any]:
    """With full access and nobody to ask, it would use any tool whatever its approval mode."""
    usual = server.get("default_tools_approval_mode")
    modes = {name: table(t).get("approval_mode") for name, t in table(server, "tools").items()}
    asked_about = [name for name, mode in modes.items() if mode not in (None, "approve")]
    if usual == "approve" and not reads_only:
        return {"disabled_tools": strings(server, "disabled_tools") + asked_about}
    listed = strings(server, "enabled_tools") if "enabled_tools" in server else None
    named = [
        name
        for name in (modes if listed is None else listed)
        if (modes.get(name) or usual or (listed and "approve")) == "approve"
    ]
    return {"enabled_tools": named} if named and not reads_only else {"enabled": False}


def _servers_of(plugin: str) -> Iterator[str]:
    name, _, marketplace = plugin.partition("@")
    for version in (codex_home().folder / "plugins/cache" / marketplace / name).glob("*"):
        manifests = (read(path) for path in version.glob(".*-plugin/plugin.json"))
        for given in (".mcp.json", *(manifest.get("mcpServers") for manifest in manifests)):
            listed = read(version / given) if isinstance(given, str) else table(given)
            yield from table(listed, "mcpServers") or listed


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    return under | {
        key: _merged(table(under, key), value) if isinstance(value, dict) else value
        for key, value in over.items()
    }


def _toml(value: object) -> str:
    """Inline, since a dotted key cannot hold a name with a dot."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
