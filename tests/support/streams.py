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


def uses_tokens(usd, name="m"):
    """The shell line that tells of a reply which claude-opus-5-6 would charge that much for."""
    usage = {"input_tokens": 0, "output_tokens": round(usd * 50_000)}
    message = {"id": name, "model": "claude-opus-5-6", "usage": usage}
    return f"\necho {shlex.quote(json.dumps({'type': 'assistant', 'message': message}))}\n"


def spendings(repo):
    """How often a call's cost so far has gone to disk. It is safe to ask while a run works."""
    journals = repo.home.glob("*/*/compound/*/runs/*/journal.jsonl")
    return sum(path.read_text().count('"event": "spending"') for path in journals)


def fake_codex(repo):
    """Unlike the real one it logs no usage, and tells its tokens only at the end."""
    repo.program("codex", f'[ "$1" = login ] && exit\nexec bash {repo.scripts / "agent"}\n')
    repo.configure(tool="codex")


def turn_completed(**usage):
    return f"\necho {shlex.quote(json.dumps({'type': 'turn.completed', 'usage': usage}))}\n"
