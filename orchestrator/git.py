"""Runs git with hooks, prompts and inherited repositories switched off."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from orchestrator.errors import BadEnvironment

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


@dataclass(frozen=True)
class Git:
    directory: Path
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 900
    """A filter, a signer or a partial clone can wait on a person or the network."""

    def with_env(self, **variables: str) -> "Git":
        return replace(self, env={**self.env, **variables})

    def raw(self, *args: str, stdin: bytes | None = None) -> bytes:
        with nullcontext() if stdin is None else tempfile.TemporaryFile() as source:
            if source and stdin is not None:
                source.write(stdin)
                source.seek(0)
            status, stdout, stderr = _runner(self.directory).execute(
                [*GIT, *args],
                istream=source,
                kill_after_timeout=self.timeout,
                env={**NO_PROMPTS, **self.env},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        if status:
            raise GitError(args, stderr)
        return bytes(stdout)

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

    def commit_of(self, name: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def read(self, revision: str, path: str) -> str | None:
        """A file's text at a commit or in a tree, if it is there."""
        try:
            content = self.raw("cat-file", "blob", f"{revision}:{path}")
        except GitError:
            return None
        return content.decode("utf-8-sig", errors="replace")


def _runner(directory: Path) -> Any:
    try:
        from git.cmd import Git as Runner
    except ImportError as error:  # GitPython looks for git as it is imported.
        raise BadEnvironment("git is not on PATH.", "Install git 2.32 or newer.") from error
    return Runner(directory)
