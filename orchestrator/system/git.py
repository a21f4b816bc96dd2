"""Runs git with hooks, prompts and inherited repositories switched off."""

import os
import re
import signal
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from orchestrator.core.working_time import working_time
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.files import to_text
from orchestrator.system.gitpipe import GitObject, ObjectPipe

# What `git rev-parse --local-env-vars` lists as locating a repository. A git hook inherits these.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "submodule.recurse=0",
    "gc.auto=0",
    "maintenance.auto=false",
    "color.ui=false",
    "log.showSignature=false",
)
GIT = ("git", *(word for setting in _SETTINGS for word in ("-c", setting)))
NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "GIT_OPTIONAL_LOCKS": "0"}
_NEAREST_PUSHED = ("@{upstream}", "refs/remotes/origin/HEAD", "--remotes", "HEAD")


def forget_inherited_repository() -> None:
    for name in _REPOSITORY_VARIABLES:
        os.environ.pop(name, None)


class GitError(BadEnvironment):
    def __init__(self, args: Sequence[str], stderr: str) -> None:
        super().__init__(
            f"git {args[0]} failed: {stderr.strip()}",
            "Mend what git reports, then run the same command again.",
        )
        self.stderr = stderr.strip()


def _output_of(child: Popen[bytes], stdin: bytes | None, seconds: float) -> tuple[bytes, bytes]:
    deadline = working_time() + seconds
    while True:
        try:
            return child.communicate(stdin, seconds)
        except TimeoutExpired:  # Python's timeout runs on while we are suspended.
            if (seconds := deadline - working_time()) <= 0:
                raise
            stdin = None


@dataclass(frozen=True)
class Git:
    directory: Path
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 900
    """A filter, a signer or a partial clone can wait on a person or the network."""

    def with_env(self, **variables: str) -> "Git":
        return replace(self, env={**self.env, **variables})

    def raw(self, *args: str, stdin: bytes | None = None, ok: Sequence[int] = (0,)) -> bytes:
        """`ok` holds the exit statuses that are no error."""
        with self._start(args, DEVNULL if stdin is None else PIPE, PIPE) as child:
            try:
                stdout, stderr = _output_of(child, stdin, self.timeout)
            except TimeoutExpired:
                raise GitError(args, f"it did not end in {self.timeout:g} seconds") from None
            finally:
                child.terminate()
        if child.returncode == -signal.SIGINT:  # Ctrl-C reaches git too, and is no answer of its.
            raise KeyboardInterrupt
        if child.returncode not in ok:
            raise GitError(args, stderr.decode(errors="replace"))
        return stdout

    def contact_remote(self, *args: str) -> process.Finished:
        """Runs without a terminal, so that ssh cannot ask for a passphrase. A failure is returned
        and not raised, since a remote is often out of reach."""
        env = {**self._variables, **NO_PROMPTS, "LC_ALL": "C"}
        return process.run([*GIT, *args], cwd=self.directory, env=env, timeout=self.timeout)

    def supervised(self, *args: str) -> str:
        """For a command that starts a helper, such as a signer, which may wait on a person or the
        network. When time is up GitPython ends the helper too. It is too slow for other uses."""
        from git.cmd import Git as Runner

        status, stdout, stderr = Runner(self.directory).execute(
            [*GIT, *args],
            kill_after_timeout=self.timeout,
            env={**NO_PROMPTS, **self.env},
            with_extended_output=True,
            with_exceptions=False,
        )
        if status:
            raise GitError(args, stderr)
        return str(stdout)

    def _start(self, args: Sequence[str], stdin: int, stderr: int) -> Popen[bytes]:
        try:
            return Popen(
                [*GIT, *args],
                cwd=self.directory,
                env=self._variables,
                stdin=stdin,
                stdout=PIPE,
                stderr=stderr,
            )
        except FileNotFoundError as error:
            if error.filename != GIT[0]:
                raise GitError(args, f"{self.directory} is gone") from error
            raise BadEnvironment("git is not on PATH.", "Install git 2.32 or newer.") from error

    @cached_property
    def _variables(self) -> dict[str, str]:
        # Some of git's messages are recognised by their words.
        return {**os.environ, "LANGUAGE": "C", "LC_ALL": "C", **NO_PROMPTS, **self.env}

    @cached_property
    def _pipe(self) -> ObjectPipe:
        twin = replace(self)  # With no reference back, the process ends as soon as we are dropped.
        return ObjectPipe(lambda: twin._start(["cat-file", "--batch"], PIPE, DEVNULL), self.timeout)

    def __call__(self, *args: str, stdin: bytes | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def ask(self, *args: str, stdin: bytes | None = None) -> str | None:
        """The output, or None where git answers "no" with its exit status."""
        try:
            return self(*args, stdin=stdin)
        except GitError:
            return None

    def fields(self, *args: str) -> list[str]:
        """The items that a command prints under `-z`."""
        return [item for item in os.fsdecode(self.raw(*args)).split("\0") if item]

    def object(self, name: str) -> GitObject | None:
        if re.search(r"[\n\r]", name):  # The pipe takes one name a line.
            name = self.ask("rev-parse", "-q", "--verify", "--end-of-options", name) or ""
        return self._pipe.get(os.fsencode(name)) if name and "\0" not in name else None

    def commit_of(self, name: str) -> str | None:
        found = self.object(f"{name}^{{commit}}")
        return found.id if found else None

    def refresh_refs(self, git_dir: Path) -> None:
        """Before a question about a ref that may have moved a moment ago."""
        self._pipe.follow_packed_refs(git_dir / "packed-refs")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def content(self, revision: str, path: str) -> bytes | None:
        """A file at a commit or in a tree, if it is there."""
        found = self.object(f"{revision}:{path}")
        return found.content if found and found.kind == "blob" else None

    def read(self, revision: str, path: str) -> str | None:
        content = self.content(revision, path)
        return None if content is None else to_text(content)


def words_in(git: Git, revision: str, words: Collection[str]) -> set[str]:
    """Those of the words that a text file of that revision holds as a whole word."""
    listing = os.fsencode("".join(f"{word}\n" for word in words if word and word.isprintable()))
    found = git.ask("grep", "-IFwoh", "-f", "-", revision, stdin=listing) if listing else None
    return set((found or "").split("\n")).intersection(words)


def is_shared(git: Git, value: str) -> bool:
    """Whether the project's files hold the value. A pushed commit is searched if there is one,
    since a commit that only this machine has may hold a real password by mistake."""
    commits = (git.ask("rev-list", "-1", name, "--") for name in _NEAREST_PUSHED)
    commit = next(filter(None, commits), None)
    return bool(commit and words_in(git, commit, [value]))
