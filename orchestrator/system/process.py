"""Runs a child within bounds of time and memory, and leaves nothing of it behind."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import SubprocessError

from orchestrator.core.checks import shell as shell
from orchestrator.core.working_time import working_time
from orchestrator.system.child_output import Follower, LineReader
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import to_bytes

CANNOT_RUN = (126, 127)
"""A shell's exit status for a program that is not executable, or not found."""
_SECONDS_TO_EXIT = 2.0
_PLAIN_WORDS = re.compile(
    r"(?!(?:if|then|el(?:se|if)|fi|case|esac|for|select|while|until|do|done|in|function|time|coproc)"
    r"\b)[\w.][\w ./:=,@+-]*"
)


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
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                start_new_session=True,
                preexec_fn=before_exec,
            )
        except (FileNotFoundError, PermissionError, ValueError, SubprocessError) as error:
            raise BadEnvironment(f"Cannot start {argv[0]}: {error}.", "Install it.") from error
    reader = Follower(child, on_line)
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
