"""Talks to the git remote, always within a time limit and never with a prompt."""

import os
from dataclasses import dataclass

from orchestrator.core.text import one_line, shorten
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.git import Git
from orchestrator.system.process import Finished
from orchestrator.system.project import Project
from orchestrator.system.remotes import own_remote

_ASK_SECONDS = 60
_TRANSFER_SECONDS = 900


@dataclass(frozen=True)
class Remote:
    project: Project
    name: str

    @property
    def url(self) -> str:
        return self.project.git("remote", "get-url", "--", self.name)

    def default_branch(self) -> str | None:
        """What the remote says now, since the clone's origin/HEAD can be stale or absent."""
        listing = self._git(_ASK_SECONDS, "ls-remote", "--symref", self.name, "HEAD")
        first = listing.stdout.partition("\t")[0]
        if listing.ok and first.startswith("ref: refs/heads/"):
            return first.removeprefix("ref: refs/heads/")
        return self.known_default_branch()

    def known_default_branch(self) -> str | None:
        prefix = f"refs/remotes/{self.name}/"
        if known := self.project.git.ask("symbolic-ref", "-q", f"{prefix}HEAD"):
            return known.removeprefix(prefix)
        return next((n for n in ("main", "master") if self.project.git.commit_of(prefix + n)), None)

    def fetch(self, branch: str) -> str | None:
        """The branch's commit, or None if it cannot be had."""
        refspec = f"+refs/heads/{branch}:refs/remotes/{self.name}/{branch}"
        return self.last_seen(branch) if self._fetch(refspec) else None

    def fetch_pull(self, number: int, branch: str) -> bool:
        """The forge keeps a pull request's commits after its branch is deleted."""
        return bool(self.fetch(branch)) or self._fetch(f"refs/pull/{number}/head")

    def fetch_refs(self, folder: str) -> None:
        self._fetch("--prune", f"+{folder}/*:{folder}/*")

    def _fetch(self, *what: str) -> bool:
        fetch = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", self.name)
        return self._git(_TRANSFER_SECONDS, *fetch, *what).ok

    def last_seen(self, branch: str) -> str | None:
        return self.project.git.commit_of(f"refs/remotes/{self.name}/{branch}")

    def lacks(self, tip: str, ask: bool) -> list[str]:
        """The commits that a push of `tip` would send, newest first. With `ask`, the remote lists
        what it has. Otherwise, or if it does not answer, the last fetch is used, which may hold
        branches that are long deleted."""
        git = self.project.git
        listing = (
            self._git(_ASK_SECONDS, "ls-remote", "--heads", "--tags", self.name) if ask else None
        )
        if not (listing and listing.ok):
            return git("rev-list", tip, "--not", f"--remotes={self.name}", "--").split()
        theirs = {ref: id for id, ref in map(str.split, listing.stdout.splitlines())}

        def beyond_theirs() -> list[str]:
            here = set(git("for-each-ref", "--format=%(objectname)").split())
            ends = "".join(f"^{id}\n" for id in here.intersection(theirs.values()))
            return git("rev-list", "--stdin", tip, "--", stdin=ends.encode()).split()

        if not (lacking := beyond_theirs()):
            return []
        # The remote may still have them, on a branch that has moved on since the last fetch.
        folder = f"refs/remotes/{self.name}/"
        held = git("for-each-ref", "--format=%(refname)", "--contains", lacking[-1], folder).split()
        for branch in (ref.removeprefix(folder) for ref in held):
            if theirs.get(f"refs/heads/{branch}") not in (None, self.last_seen(branch)):
                self.fetch(branch)
        return beyond_theirs() if held else lacking

    def push(self, commit: str, branch: str, *, rehearse: bool = False) -> None:
        self.push_ref(commit, f"refs/heads/{branch}", rehearse)

    def push_ref(self, commit: str, ref: str, rehearse: bool = False) -> None:
        """Never forced, so nobody's commit is overwritten."""
        branch = ref.removeprefix("refs/heads/")
        flags = ["--no-follow-tags", "--recurse-submodules=no", *["--dry-run"] * rehearse]
        steps = [["push", *flags, self.name, f"{commit}:{ref}"]]
        if not rehearse and self._uses_lfs(commit):  # Its pre-push hook is off, like every hook.
            steps.insert(0, ["lfs", "push", self.name, commit])
        for step in steps:
            finished = self._git(_TRANSFER_SECONDS, *step)
            if not finished.ok:
                said = "it timed out" if finished.timed_out else one_line(finished.stderr)
                behind = "fetch first" in said or "non-fast-forward" in said
                raise BadEnvironment(
                    f"Cannot push {branch} to {self.name}: {shorten(said, 500)}",
                    f"Merge {self.name}/{branch} into {branch}."
                    if behind
                    else f"Make sure that `git push {self.name}` works without a prompt.",
                )

    def _uses_lfs(self, commit: str) -> bool:
        git = self.project.git
        return bool(
            git.ask("config", "filter.lfs.clean")
            and git.ask("grep", "-l", "filter=lfs", commit, "--", ":(glob)**/.gitattributes")
        )

    def _git(self, timeout: float, *args: str) -> Finished:
        # Credential helpers such as gh's read their token from the environment.
        env = {**self.project.variables, "PATH": os.environ["PATH"]}
        return Git(self.project.root, env, timeout).contact_remote(*args)


def find_remote(project: Project) -> Remote | None:
    name = own_remote(project.git)
    return Remote(project, name) if name else None
