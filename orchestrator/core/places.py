"""Where a session's files lie. Every hook imports this, so it does without `pathlib`."""

import os
import time

STALE_DAYS = 14
ACTIVE_TIERS = ("verified", "trusted", "autonomous")
STATE_PREFIX, STATE_SUFFIX = "compounder-", ".local.md"
_STORE_CONTENT = ("skills", "USER.md")


def project_folder() -> str:
    """Where the session began. A hook's working directory follows the agent's `cd`."""
    return os.environ.get("CLAUDE_PROJECT_DIR") or "."


def private_folder() -> str:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(home, "compound", "sessions")


def record_path(session: str) -> str:
    return os.path.join(private_folder(), session + ".json")


def state_path(project: str, session: str) -> str:
    return os.path.join(project, ".claude", STATE_PREFIX + session + STATE_SUFFIX)


def notes_path(session: str) -> str:
    return os.path.join(private_folder(), session + ".skills")


def install_notice_path() -> str:
    return os.path.join(os.path.dirname(private_folder()), "told-how-to-install")


def source_folder() -> str:
    """The plugin's root, or the folder that holds the installed package."""
    return os.path.abspath(os.path.join(__file__, "../../.."))


def store_home() -> str:
    return os.path.expanduser(os.environ.get("COMPOUNDED_HOME") or "~/.claude/compounded")


def store_has_content() -> bool:
    return any(os.path.exists(os.path.join(store_home(), name)) for name in _STORE_CONTENT)


def may_be_a_skill(name: str) -> bool:
    """A glance that saves starting `compound`, which alone knows whether it may load."""
    folders = (os.path.join(store_home(), "skills", f".{tier}", name) for tier in ACTIVE_TIERS)
    return any(map(os.path.isdir, folders))


def compound_command() -> str:
    """Empty if there is none. A desktop app starts Claude Code without the shell's PATH."""
    folders = [*os.environ.get("PATH", "").split(os.pathsep), os.path.expanduser("~/.local/bin")]
    if source_folder().endswith("site-packages"):
        folders.insert(0, os.path.abspath(os.path.join(source_folder(), "../../../bin")))
    # A relative entry of PATH would run a project's own file.
    paths = (os.path.join(folder, "compound") for folder in folders if os.path.isabs(folder))
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), "")


def may_concern_a_loop(event: str, payload: bytes) -> bool:
    if event == "UserPromptExpansion":
        return True
    if event.endswith("ToolUse"):
        return False
    # Inside a JSON string the quotes would be escaped, so no message's text can match.
    after_key = payload.partition(b'"session_id"')[2]
    session = os.fsdecode(after_key.partition(b'"')[2].partition(b'"')[0])
    paths = record_path(session), state_path(project_folder(), session)
    if any(map(os.path.exists, paths)):
        return True
    return event == "SessionStart" and bool(stale_files(spare=session))


def stale_files(spare: str) -> list[str]:
    """All the files of each session that has touched none of them for a long time."""
    files, cutoff = _files(), time.time() - STALE_DAYS * 86400
    live = {spare, *(session for session, path in files if _modified(path) > cutoff)}
    return [path for session, path in files if session not in live]


def _files() -> list[tuple[str, str]]:
    """Each with its session's id."""
    private, shared = private_folder(), os.path.join(project_folder(), ".claude")
    files = [(name.partition(".")[0], os.path.join(private, name)) for name in _names(private)]
    for name in _names(shared):
        if name.startswith(STATE_PREFIX) and STATE_SUFFIX in name:
            session = name[len(STATE_PREFIX) : name.index(STATE_SUFFIX)]
            files.append((session, os.path.join(shared, name)))
    return files


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _modified(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except OSError:  # Another session has just removed it.
        return time.time()
