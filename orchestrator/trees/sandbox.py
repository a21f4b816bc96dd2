"""Confines a command with npm's @anthropic-ai/sandbox-runtime."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from orchestrator.errors import BadEnvironment
from orchestrator.files import expand_home
from orchestrator.trees.tree import Tree

INSTALL = (
    "Run `npm install -g @anthropic-ai/sandbox-runtime`. On Linux it also needs bubblewrap and "
    'ripgrep. Or set "sandbox" to false.'
)
_CREDENTIALS = (
    "~/.ssh", "~/.gnupg", "~/.netrc", "~/.git-credentials", "~/.config/git/credentials",
    "~/.config/gh", "~/.config/hub", "~/.config/glab-cli", "~/.config/tea", "~/.gitconfig",
    "~/.config/git/config",
)  # fmt: skip
# A tool's cache in the home folder is read-only in there, so each tree gets its own.
_CACHES = (
    "XDG_CACHE_HOME", "npm_config_cache", "npm_config_store_dir", "pnpm_config_store_dir",
    "YARN_CACHE_FOLDER", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE", "GOMODCACHE", "CARGO_HOME",
)  # fmt: skip


def confined(
    argv: Sequence[str], env: Mapping[str, str], tree: Tree, writable: Sequence[Path]
) -> tuple[list[str], dict[str, str]]:
    node, srt = shutil.which("node"), shutil.which("srt")
    if not node or not srt:
        raise BadEnvironment("The config asks for a sandbox, and `srt` is not on PATH.", INSTALL)
    cache = tree.home / ".cache"
    cache.mkdir(exist_ok=True)
    filesystem = {
        "allowWrite": [str(path) for path in (tree.path, cache, *writable)],
        "denyWrite": [],
        "denyRead": [str(path) for path in _hidden(tree) if path.exists()],
    }
    library = Path(srt).resolve().with_name("index.js")
    # The launcher keeps our PATH, so that a `bwrap` planted in the tree is not the one it finds.
    line = shlex.join(["env", f"PATH={env['PATH']}", *argv])
    launcher = [node, str(Path(__file__).with_suffix(".mjs")), str(library)]
    variables = {name: str(cache / name.lower()) for name in _CACHES}
    return [*launcher, json.dumps(filesystem), line], {
        **env,
        **variables,
        "CLAUDE_CODE_TMPDIR": env["TMPDIR"],
        "PATH": os.environ.get("PATH", os.defpath),
    }


def downloads_of(tree: Tree) -> Path:
    """Where a confined install puts what it needs beside the packages, such as a browser."""
    return tree.home / ".cache/xdg_cache_home"


def _hidden(tree: Tree) -> list[Path]:
    project = tree.store.project
    moved = [os.environ.get("GH_CONFIG_DIR"), os.environ.get("GIT_CONFIG_GLOBAL")]
    if base := os.environ.get("XDG_CONFIG_HOME"):
        moved += [f"{base}/gh", f"{base}/git/credentials"]
    return [
        *(expand_home(name) for name in (*_CREDENTIALS, *moved) if name and name != os.devnull),
        project.root / ".env.local",
        project.git_dir / "config",  # A remote's URL may hold a token.
    ]
