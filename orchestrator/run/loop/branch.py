"""The run's branch in the user's repository. It only ever moves forwards."""

import re
import shlex
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.system.errors import BadInput
from orchestrator.system.git import GitError
from orchestrator.system.project import Project

_STALE_LOCK_SECONDS = 5
_PLAIN_HEAD = re.compile(r"ref: refs/heads/[^.].*|[0-9a-f]{40,}")


@dataclass(frozen=True)
class Branch:
    project: Project
    name: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    @property
    def private_ref(self) -> str:
        """Takes the work while the user has the branch checked out."""
        return f"refs/compound/{self.name}"

    def _commits(self) -> tuple[str | None, str | None]:
        git = self.project.git
        git.refresh_refs(self.project.git_dir)
        return git.commit_of(self.ref), git.commit_of(self.private_ref)

    def tip(self) -> str | None:
        git = self.project.git
        public, private = self._commits()
        return private if public and private and not git.is_ancestor(private, public) else public

    def catch_up_command(self) -> str | None:
        """What the user types if work waits on the private ref."""
        public, tip = self._commits()[0], self.tip()
        if not public or not tip or public == tip:
            return None
        how = "--ff-only " if self.project.git.is_ancestor(public, tip) else ""
        return f"git merge {how}{shlex.quote(self.private_ref)}"

    def create(self, start: str) -> None:
        git = self.project.git
        try:
            git("update-ref", "-d", self.private_ref)
            git("update-ref", "-m", "compound: start", self.ref, start, "")
        except GitError as error:
            raise BadInput(
                f"Cannot create the branch {self.name}: {error.stderr}",
                "Rename the branch that is in the way, or choose another branchPrefix.",
            ) from error

    def advance(self, parent: str, commit: str) -> bool:
        """`commit` descends from `parent`. False if somebody has committed since `parent`, or
        if git has pruned `commit`."""
        git = self.project.git
        public, private = self._commits()
        if public is None or self.tip() != parent or not git.commit_of(commit):
            return False
        if self._is_checked_out() or not (public == parent or git.is_ancestor(public, commit)):
            git("update-ref", self.private_ref, commit)
            return True
        try:
            git("update-ref", "-m", "compound: land", self.ref, commit, public)
        except GitError:
            if git.commit_of(self.ref) == public:
                raise
            return False
        if private:
            git("update-ref", "-d", self.private_ref)
        return True

    def clear_stale_locks(self) -> None:
        """A git that was killed along with us leaves its lock. A live one holds it for moments."""
        for ref in (self.ref, self.private_ref):
            lock = self.project.git_dir / f"{ref}.lock"
            with suppress(FileNotFoundError, NotADirectoryError):
                while 0 <= time.time() - lock.stat().st_mtime < _STALE_LOCK_SECONDS:
                    time.sleep(0.1)
                lock.unlink()

    def settle(self) -> None:
        """Brings the branch up to the private ref, once the user has left it."""
        if self._commits()[1] and (tip := self.tip()):
            self.advance(tip, tip)

    def _is_checked_out(self) -> bool:
        """In any worktree. During a rebase or a bisection HEAD is detached, yet it counts."""
        git_dir = self.project.git_dir
        folders = (git_dir, *git_dir.glob("worktrees/*"))
        names = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
        if {_line(folder / name) for folder in folders for name in names} & {self.ref, self.name}:
            return True
        heads = [_line(folder / "HEAD") for folder in folders]
        # A HEAD that plainly names something else spares the question. Reftable's says nothing.
        if all(head != f"ref: {self.ref}" and _PLAIN_HEAD.fullmatch(head) for head in heads):
            return False
        listing = self.project.git("worktree", "list", "--porcelain")
        return f"branch {self.ref}" in listing.split("\n")


def _line(path: Path) -> str:
    return path.read_text(errors="replace").strip() if path.is_file() else ""
