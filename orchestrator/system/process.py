"""Runs a child within bounds of time and memory, and leaves nothing of it behind."""

import errno
import os
import selectors
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import SubprocessError

from orchestrator.core.working_time import working_time
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import to_bytes

CANNOT_RUN = (126, 127)
"""A shell's exit status for a program that is not executable, or not found."""
_SECONDS_TO_EXIT = 2.0
_KEPT_HEAD_BYTES = 256_000
_KEPT_TAIL_BYTES = 1_000_000
_LONGEST_LINE_BYTES = 8_000_000
_POLL_SECONDS = 0.05
# An agent CLI can hang after its final event.
_SECONDS_AFTER_LAST_LINE = 3.0


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool = False
    was_refused: bool = False
    """It failed, and its output names something that its sandbox keeps it from."""

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def output(self) -> str:
        return "\n".join(part for part in (self.stdout.strip(), self.stderr.strip()) if part)


@dataclass(frozen=True)
class LineReader:
    """Lets the caller watch a child's output line by line."""

    takes: Callable[[bytes, bool], bool]
    """Gets each line first, and whether it is of stderr. One that it takes goes no further."""
    is_last: Callable[[bytes], bool]
    """Gets each line of stdout as it comes, and returns True for the one that ends the work."""
    must_end: Callable[[], bool]
    """Whether to end the child now, as if its time had run out."""
    replies: Callable[[], bytes] | None = None
    """For a dialogue: what to write to the child next, in place of a fixed `stdin`."""


class Stopping(threading.Event):
    """Passes an interruption on to the other threads, which no signal reaches."""

    by_user = False
    """False if the cause is an error in another thread."""

    def begin(self, by_user: bool) -> None:
        self.by_user = by_user
        self.set()

    def check(self) -> None:
        if self.is_set():
            raise KeyboardInterrupt

    def sleep(self, seconds: float) -> None:
        self.wait(seconds)
        self.check()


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
    before_exec: Callable[[], None] | None = None,
) -> Finished:
    """`keep_children` spares the background services of a command that ended by itself.

    A signal reaches only the main thread. To the others, `stopping` is the same interruption.
    `before_exec` runs in the child, where it may only make system calls, since another thread may
    have held a lock.
    """
    started = working_time()
    # A file rather than a pipe, so that a child that never reads its prompt blocks nobody.
    with tempfile.TemporaryFile() as source:
        source.write(to_bytes(stdin))
        source.seek(0)
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE if on_line and on_line.replies else source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                start_new_session=True,
                preexec_fn=before_exec,
            )
        except (FileNotFoundError, PermissionError, ValueError, SubprocessError) as error:
            raise BadEnvironment(f"Cannot start {argv[0]}: {error}.", "Install it.") from error
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            raise BadEnvironment(
                f"Cannot start {argv[0]}: it is no program for this machine.",
                "Install it again. npm 12 leaves such a stub unless you add "
                "`--allow-scripts=PACKAGE` to `npm install -g PACKAGE`.",
            ) from error
    reader = _OutputReader(child, on_line)
    try:
        timed_out = reader.follow(started + timeout, silence, stopping)
    finally:
        spared = keep_children and child.poll() is not None
        if not spared:
            _end_group(child)
        reader.finish(keep_draining=spared)
    status = 0 if reader.last_line_at and child.returncode < 0 else child.returncode
    seconds = working_time() - started
    return Finished(status, reader.stdout.text(), reader.stderr.text(), seconds, timed_out)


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
        self.line = bytearray()
        """The current line, which is added once it is complete."""
        self.is_in_long_line = False
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes | bytearray) -> None:
        room = _KEPT_HEAD_BYTES - len(self._head)
        self._head += chunk[:room]
        beyond = memoryview(chunk)[room:]
        self._dropped += max(0, len(beyond) - _KEPT_TAIL_BYTES)
        self._tail += beyond[-_KEPT_TAIL_BYTES:]
        if (excess := len(self._tail) - _KEPT_TAIL_BYTES) > 0:
            del self._tail[:excess]
            self._dropped += excess

    def text(self) -> str:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        return (self._head + gap + self._tail).decode(errors="replace")


class _OutputReader:
    """Reads a child's output as it comes, until the child ends or its time is up."""

    def __init__(self, child: "subprocess.Popen[bytes]", on_line: LineReader | None) -> None:
        self.stdout, self.stderr = _Capture(), _Capture()
        self.last_line_at: float | None = None
        self._child = child
        self._on_line = on_line
        self._unwritten = b""
        if child.stdin:  # A child that does not read must block nobody.
            os.set_blocking(child.stdin.fileno(), False)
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
        heard_at = working_time()
        while self._child.poll() is None:
            now = working_time()
            if stopping and stopping.is_set():
                raise KeyboardInterrupt
            if self.last_line_at and now > self.last_line_at + _SECONDS_AFTER_LAST_LINE:
                break
            if now > deadline or (silence and now > heard_at + silence):
                return self.last_line_at is None
            if self._on_line and not self.last_line_at and self._on_line.must_end():
                return True
            self._write()
            if not self._pipes.get_map():
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(_POLL_SECONDS)
            elif self._read(_POLL_SECONDS):
                heard_at = working_time()
        return False

    def finish(self, keep_draining: bool) -> None:
        deadline = working_time() + 1
        while working_time() < deadline and self._read(0):
            pass
        for stream in (self.stdout, self.stderr):
            if stream.line and self._passes_on(stream, bytes(stream.line)):
                stream.add(bytes(stream.line))
        for key in list(self._pipes.get_map().values()):
            if keep_draining:
                # A service that setup started would die of SIGPIPE at its next line of output.
                subprocess.Popen(
                    ["cat"], stdin=key.fd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
        self._pipes.close()
        for pipe in (self._child.stdin, self._child.stdout, self._child.stderr):
            if pipe:
                pipe.close()

    def _write(self) -> None:
        """The end of its stdin tells the child that the dialogue is over."""
        pipe = self._child.stdin
        if pipe and self.last_line_at:
            pipe.close()
        elif pipe and self._on_line and self._on_line.replies:
            self._unwritten = self._unwritten or self._on_line.replies()
            with suppress(BlockingIOError, BrokenPipeError):
                self._unwritten = self._unwritten[os.write(pipe.fileno(), self._unwritten) :]

    def _read(self, timeout: float) -> bool:
        ready = self._pipes.select(timeout) if self._pipes.get_map() else []
        for key, _ in ready:
            if not (chunk := os.read(key.fd, 1 << 16)):
                self._pipes.unregister(key.fileobj)
                continue
            if self._on_line:
                self._split_lines(key.data, chunk)
            else:
                key.data.add(chunk)
        return bool(ready)

    def _split_lines(self, stream: _Capture, chunk: bytes) -> None:
        *endings, rest = chunk.split(b"\n")
        kept = []
        for ending in endings:
            line, stream.line = bytes(stream.line + ending), bytearray()
            if self._passes_on(stream, line):
                kept.append(line + b"\n")
            stream.is_in_long_line = False
        stream.add(b"".join(kept))
        stream.line += rest
        if stream.is_in_long_line or len(stream.line) >= _LONGEST_LINE_BYTES:
            stream.add(stream.line)
            stream.line, stream.is_in_long_line = bytearray(), True

    def _passes_on(self, stream: _Capture, line: bytes) -> bool:
        """Shows the line to the reader, and returns whether to keep it."""
        if not line or stream.is_in_long_line or not self._on_line:
            return True
        if self._on_line.takes(line, stream is self.stderr):
            return False
        if stream is self.stdout and self._on_line.is_last(line):
            self.last_line_at = self.last_line_at or working_time()
        return True
