"""Reads git objects through one `git cat-file --batch`.

A task reads dozens of objects, and starting git for each would more than double its git processes.
GitPython has such a pipe too, but it has no timeout and no lock, and is slow to import.
"""

import re
import selectors
import subprocess
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_HEADER = re.compile(rb"([0-9a-f]+) (blob|tree|commit|tag) (\d+)\n")


class GitObject(NamedTuple):
    id: str
    kind: str
    content: bytes


class ObjectPipe:
    def __init__(self, start: Callable[[], "subprocess.Popen[bytes]"], timeout: float) -> None:
        self._start = start
        self._timeout = timeout
        self._lock = threading.Lock()
        self._children: list[subprocess.Popen[bytes]] = []
        self._refs_packed_at: int | None = None
        weakref.finalize(self, _end, self._children)

    def get(self, name: bytes) -> GitObject | None:
        """`name` is one line in the syntax of gitrevisions(7). A ref is read anew each time."""
        with self._lock:
            for _ in range(2):  # Something may have killed it since the last question.
                try:
                    return self._ask(name)
                except (BrokenPipeError, EOFError):
                    _end(self._children)
                except BaseException:  # The rest of this answer must not pass for the next.
                    _end(self._children)
                    raise
        return None

    def follow_packed_refs(self, path: Path) -> None:
        """Git knows that file by its size, its inode and whole seconds. After two `git gc` within
        one second, the process could go on answering from the refs as they were."""
        with self._lock, suppress(FileNotFoundError):
            if (packed_at := path.stat().st_mtime_ns) != self._refs_packed_at:
                self._refs_packed_at = packed_at
                _end(self._children)

    def _ask(self, name: bytes) -> GitObject | None:
        if not self._children:
            self._children.append(self._start())
        child = self._children[0]
        assert child.stdin and child.stdout
        child.stdin.write(name + b"\n")
        child.stdin.flush()
        with selectors.DefaultSelector() as answer:  # A partial clone may wait on the network.
            answer.register(child.stdout, selectors.EVENT_READ)
            if not answer.select(self._timeout) or not (line := child.stdout.readline()):
                raise EOFError
        if (header := _HEADER.fullmatch(line)) is None:
            return None
        content = child.stdout.read(int(header[3]))
        if child.stdout.read(1) != b"\n":
            raise EOFError
        return GitObject(header[1].decode(), header[2].decode(), content)


def _end(children: "list[subprocess.Popen[bytes]]") -> None:
    while children:
        with suppress(BrokenPipeError), children.pop() as child:
            child.kill()
