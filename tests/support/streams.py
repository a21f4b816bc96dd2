"""A scripted stand-in for Claude Code's event stream, for what a test must time or price."""

import json
import shlex


def fake_claude(repo):
    repo.program(
        "claude",
        f"""
        [ "$1" = auth ] && echo '{{"loggedIn": true}}' && exit
        echo "$@" >> "$OUT/arguments"
        exec bash {repo.scripts / "agent"}
        """,
    )
    repo.configure(tool="claude")


def result_event(error=None, **fields):
    """The shell lines that end a stream."""
    result = {"type": "result", "subtype": "success", "is_error": bool(error), "result": "Done."}
    events = [{"type": "assistant", "error": error}, result | fields]
    return "".join(f"\necho {shlex.quote(json.dumps(event))}\n" for event in events)
