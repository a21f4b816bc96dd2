"""Where a session's files lie."""

from __future__ import annotations

import os
import time
from pathlib import Path

from orchestrator.core.settings import store_home

ACTIVE_TIERS = ("verified", "trusted", "autonomous")
STATE_PREFIX, STATE_SUFFIX = "compounder-", ".local.md"
_STALE_DAYS = 14


def project_folder() -> Path:
    """Where the session began. A hook's working directory follows the agent's `cd`."""
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")


def private_folder() -> Path:
    home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(home, "compound", "sessions")


def record_path(session: str) -> Path:
    return private_folder() / f"{session}.json"


def state_path(project: Path, session: str) -> Path:
    return project / ".claude" / f"{STATE_PREFIX}{session}{STATE_SUFFIX}"


def notes_path(session: str) -> Path:
    return private_folder() / f"{session}.skills"


def install_notice_path() -> Path:
    return private_folder().with_name("told-how-to-install")


def source_folder() -> Path:
    """The plugin's root, or the folder that holds the installed package."""
    return Path(__file__).parents[2]


def store_has_content() -> bool:
    return any(os.path.lexists(Path(store_home(), name)) for name in ("skills", "USER.md"))


def may_be_a_skill(name: str) -> bool:
    """This saves starting `compound`, which alone knows whether the skill may load."""
    folders = (Path(store_home(), "skills", f".{tier}", name) for tier in ACTIVE_TIERS)
    return any(map(os.path.isdir, folders))


def compound_command() -> str:
    """Empty if there is none. A desktop app starts Claude Code without the shell's PATH."""
    folders = [*map(Path, os.environ.get("PATH", "").split(os.pathsep)), Path.home() / ".local/bin"]
    if source_folder().name == "site-packages":
        folders.insert(0, source_folder().parent.parent.parent / "bin")
    # A relative entry of PATH would run a project's own file.
    paths = (folder / "compound" for folder in folders if folder.is_absolute())
    return next((str(path) for path in paths if os.access(path, os.X_OK) and path.is_file()), "")


def stale_files(spare: str) -> list[Path]:
    """All the files of each session that has touched none of them for a long time."""
    sessions = {path: path.name.partition(".")[0] for path in _listed(private_folder())}
    for path in _listed(project_folder() / ".claude"):
        if path.name.startswith(STATE_PREFIX) and STATE_SUFFIX in path.name:
            sessions[path] = path.name.removeprefix(STATE_PREFIX).partition(STATE_SUFFIX)[0]
    cutoff = time.time() - _STALE_DAYS * 86400
    live = {spare, *(session for path, session in sessions.items() if _modified(path) > cutoff)}
    return [path for path, session in sessions.items() if session not in live]


def _listed(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _modified(path: Path) -> float:
    try:
        return path.lstat().st_mtime
    except OSError:  # Another session has just removed it.
        return time.time()
