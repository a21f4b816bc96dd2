"""Gives git and `gh` private settings that hold none of the user's credentials."""

import json
from collections.abc import Mapping
from pathlib import Path

from orchestrator.system.files import write_text
from orchestrator.system.remotes import parse_address

_NO_TOKEN = "withheld-by-compound"


def without_git_access(folder: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """Writes them into the folder, and returns the variables that lead there.

    Call it for each command, so that nothing planted there lasts. `settings` are the user's git's.
    """
    write_text(folder / ".gitconfig-global", _git_config(settings))
    # Where its settings hold no token for a host, `gh` takes the one in the keychain.
    addresses = (parse_address(url) for key, url in settings.items() if key.startswith("remote."))
    hosts = {"github.com", *(address.host for address in addresses if address)}
    login = {"user": "compound", "oauth_token": _NO_TOKEN}
    write_text(folder / ".gh/hosts.yml", json.dumps(dict.fromkeys(sorted(hosts), login)))
    write_text(folder / ".gh/config.yml", 'version: "1"\n')  # Or it would migrate that login.
    return {
        "GIT_CONFIG_GLOBAL": str(folder / ".gitconfig-global"),
        "GH_CONFIG_DIR": str(folder / ".gh"),
    }


def _git_config(settings: Mapping[str, str]) -> str:
    sections: dict[str, list[str]] = {}
    for key, value in settings.items():
        if key in ("user.name", "user.email", "init.defaultbranch", "core.autocrlf"):
            section, name = key.split(".")
        elif key.startswith("filter.lfs."):
            section, name = 'filter "lfs"', key.removeprefix("filter.lfs.")
        else:
            continue
        line = f"{name} = {json.dumps(value, ensure_ascii=False)}\n"
        sections.setdefault(section, []).append(line)
    text = "".join(f"[{section}]\n{''.join(lines)}" for section, lines in sections.items())
    return text + "[credential]\nhelper =\n"
