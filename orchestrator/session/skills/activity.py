"""What the agent did since the user last wrote, from the end of the transcript."""

import os

from orchestrator.session.skills.bare_json import string_at

_FIRST_BYTES_READ, _MOST_BYTES_READ = 64_000, 4_096_000
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PLANS = ("ExitPlanMode", "EnterPlanMode", "TodoWrite", "TaskCreate")
_LEAST_CALLS, _LEAST_SCORE = 5, 3


class Activity:
    """No dataclass, since that module is slow to import."""

    def __init__(self, lines: list[bytes]) -> None:
        self.tools: list[str] = []
        self.edited: set[str] = set()
        self.recovered = has_failed = False
        for line in lines:
            if _has(line, b"type", b'"user"'):
                has_failed = has_failed or _has(line, b"is_error", b"true")
            elif _is_reply(line):
                for call in line.replace(b'": "', b'":"').split(b'"type":"tool_use"')[1:]:
                    self.tools.append(string_at(call, b"name"))
                    self.recovered = has_failed
                    if self.tools[-1] in _EDITS:
                        path = string_at(call, b"file_path") or string_at(call, b"notebook_path")
                        self.edited.add(path)

    @property
    def planned(self) -> bool:
        return any(tool in _PLANS for tool in self.tools)

    @property
    def score(self) -> int:
        strong = (len(self.tools) >= _LEAST_CALLS) + (len(self.edited) >= 2) + self.recovered
        return 2 * strong + (self.tools.count("Bash") >= 2) + self.planned

    @property
    def is_substantial(self) -> bool:
        return len(self.tools) >= _LEAST_CALLS and self.score >= _LEAST_SCORE


def read_activity(transcript: str, turn_id: str) -> Activity:
    size = _FIRST_BYTES_READ
    while True:
        lines, is_whole = _tail(transcript, size)
        for at in reversed(range(len(lines))):
            if _precedes_turn(lines[at], turn_id):
                return Activity(lines[at + 1 :])
        if is_whole or size >= _MOST_BYTES_READ:
            return Activity(lines)
        size *= 8


def last_reply(transcript: str) -> "str | None":
    """Its text, which is empty if Esc cut it short. None if the agent has not replied yet."""
    if not os.path.isfile(transcript):  # Some sessions keep none.
        return ""
    lines, is_whole = _tail(transcript, _MOST_BYTES_READ)
    reply = next(filter(_is_reply, reversed(lines)), None)
    if reply is None:
        return None if is_whole else ""
    return string_at(reply, b"text")


def _precedes_turn(line: bytes, turn_id: str) -> bool:
    """The user's message or, since the transcript is written a little late, an earlier turn."""
    if not _has(line, b"type", b'"user"') or _has(line, b"isSidechain", b"true"):
        return False
    if turn_id and string_at(line[:1000], b"promptId") not in ("", turn_id):
        return True
    is_ours = _has(line, b"isMeta", b"true") or _has(line, b"isCompactSummary", b"true")
    return not (_has(line, b"type", b'"tool_result"') or is_ours)


def _is_reply(line: bytes) -> bool:
    return _has(line, b"type", b'"assistant"') and not _has(line, b"isSidechain", b"true")


def _has(line: bytes, key: bytes, value: bytes) -> bool:
    return b'"%s":%s' % (key, value) in line or b'"%s": %s' % (key, value) in line


def _tail(path: str, size: int) -> tuple[list[bytes], bool]:
    """The whole lines among the last bytes, and whether those are all that there are."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return [], True
    with open(path, "rb") as file:
        start = file.seek(max(0, os.path.getsize(path) - size))
        return file.read(size).split(b"\n")[1 if start else 0 :], not start
