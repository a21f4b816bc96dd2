"""Where a loop's files lie. Every hook imports this, so it does without `pathlib`."""

import os
import time

STALE_DAYS = 14
STATE_PREFIX, STATE_SUFFIX = "compounder-", ".local.md"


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


def may_concern_a_loop(event: str, payload: bytes) -> bool:
    if event == "UserPromptExpansion":
        return True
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
