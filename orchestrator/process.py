"""Runs a child within bounds of time and memory, and leaves nothing of it behind."""

import os
import re
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import BadEnvironment
from orchestrator.files import to_bytes
from orchestrator.session.checks import shell as shell

CANNOT_RUN = (126, 127)
"""A shell's exit status for a program that is not executable, or not found."""
_KEPT_HEAD_BYTES = 256_000
_KEPT_TAIL_BYTES = 1_000_000
_LONGEST_LINE_BYTES = 8_000_000
_POLL_SECONDS = 0.05
# An agent CLI can hang after its final event.
_SECONDS_AFTER_LAST_LINE = 3.0
_SECONDS_TO_EXIT = 2.0
_PLAIN_WORDS = re.compile(
    r"(?!(?:if|then|el(?:se|if)|fi|case|esac|for|select|while|until|do|done|in|function|time|coproc)"
    r"\b)[\w.][\w ./:=,@+-]*"
)

LineReader = Callable[[bytes], bool]
"""Gets each line of stdout as it comes, and returns True for the one that ends the work."""


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def output(self) -> str:
        return "\n".join(part for part in (self.stdout.strip(), self.stderr.strip()) if part)


def syntax_error(line: str) -> str | None:
    """What the shell objects to in the line, without running it."""
    if "\0" in line:
        return "it holds a NUL character"
    if _PLAIN_WORDS.fullmatch(line):
        return None
    program, *arguments = shell(line)
    parsed = run([program, "-n", *arguments], cwd=Path("/"), env={}, timeout=10)
    return None if parsed.ok else parsed.stderr


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: str = "",
    silence: float | None = None,
    on_line: LineReader | None = None,
    merge_stderr: bool = False,
    keep_children: bool = False,
    stopping: threading.Event | None = None,
    meanwhile: Callable[[], None] | None = None,
) -> Finished:
    """`keep_children` spares the background services of a command that ended by itself.

    A signal reaches only the main thread. To the others, `stopping` is the same interruption.
    `meanwhile` is brief work of our own, done once the child has started.
    """
    started = time.monotonic()
    # A file rather than a pipe, so that a child that never reads its prompt blocks nobody.
    with tempfile.TemporaryFile() as source:
        source.write(to_bytes(stdin))
        source.seek(0)
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                start_new_session=True,
            )
        except (FileNotFoundError, PermissionError, ValueError) as error:
            raise BadEnvironment(f"Cannot start {argv[0]}: {error}.", "Install it.") from error
    reader = _Reader(child, on_line)
    try:
        if meanwhile:
            meanwhile()
        timed_out = reader.follow(started + timeout, silence, stopping)
    finally:
        spared = keep_children and child.poll() is not None
        if not spared:
            _end_group(child)
        reader.finish(keep_draining=spared)
    status = 0 if reader.last_line_at and child.returncode < 0 else child.returncode
    seconds = time.monotonic() - started
    return Finished(status, reader.stdout.text(), reader.stderr.text(), seconds, timed_out)


def _wait_briefly(child: "subprocess.Popen[bytes]") -> None:
    """Where the system can tell of the exit, none of the naps of `Popen.wait` are needed."""
    with suppress(AttributeError, OSError), selectors.DefaultSelector() as waiting:
        with open(os.pidfd_open(child.pid), "rb", buffering=0) as exited:  # noqa: PTH123
            waiting.register(exited, selectors.EVENT_READ)
            waiting.select(_POLL_SECONDS)
        return
    with suppress(subprocess.TimeoutExpired):
        child.wait(_POLL_SECONDS)


def _end_group(child: "subprocess.Popen[bytes]") -> None:
    if child.poll() is None:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(_SECONDS_TO_EXIT)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


class _Capture:
    """The start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        room = _KEPT_HEAD_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if (excess := len(self._tail) - _KEPT_TAIL_BYTES) > 0:
            del self._tail[:excess]
            self._dropped += excess

    def text(self) -> str:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        return (self._head + gap + self._tail).decode(errors="replace")


class _Reader:
    def __init__(self, child: "subprocess.Popen[bytes]", on_line: LineReader | None) -> None:
        self.stdout, self.stderr = _Capture(), _Capture()
        self.last_line_at: float | None = None
        self._child = child
        self._on_line = on_line
        self._line = bytearray()
        self._pipes = selectors.DefaultSelector()
        for pipe, capture in ((child.stdout, self.stdout), (child.stderr, self.stderr)):
            if pipe:
                self._pipes.register(pipe, selectors.EVENT_READ, capture)

    def follow(
        self, deadline: float, silence: float | None, stopping: threading.Event | None
    ) -> bool:
        """Reads until the child exits, since a grandchild may hold the pipes open for ever.

        Returns whether time ran out.
        """
        heard_at = time.monotonic()
        while self._child.poll() is None:
            now = time.monotonic()
            if stopping and stopping.is_set():
                raise KeyboardInterrupt
            if self.last_line_at and now > self.last_line_at + _SECONDS_AFTER_LAST_LINE:
                break
            if now > deadline or (silence and now > heard_at + silence):
                return self.last_line_at is None
            if not self._pipes.get_map():
                _wait_briefly(self._child)
            elif self._read(_POLL_SECONDS):
                heard_at = time.monotonic()
        return False

    def finish(self, keep_draining: bool) -> None:
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline and self._read(0):
            pass
        self._split_lines(b"\n")
        for key in list(self._pipes.get_map().values()):
            if keep_draining:
                # A service that setup started would die of SIGPIPE at its next line of output.
                subprocess.Popen(["cat"], stdin=key.fd, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL)  # fmt: skip
        self._pipes.close()
        for pipe in (self._child.stdout, self._child.stderr):
            if pipe:
                pipe.close()

    def _read(self, timeout: float) -> bool:
        ready = self._pipes.select(timeout) if self._pipes.get_map() else []
        for key, _ in ready:
            if not (chunk := os.read(key.fd, 1 << 16)):
                self._pipes.unregister(key.fileobj)
                continue
            key.data.add(chunk)
            if key.data is self.stdout:
                self._split_lines(chunk)
        return bool(ready)

    def _split_lines(self, chunk: bytes) -> None:
        if not self._on_line:
            return
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            line, self._line = bytes(self._line + ending), bytearray()
            if 0 < len(line) < _LONGEST_LINE_BYTES and self._on_line(line):
                self.last_line_at = time.monotonic()
        if len(self._line) < _LONGEST_LINE_BYTES:
            self._line += rest
