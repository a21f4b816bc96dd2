"""Talks to the git remote, always within a time limit and never with a prompt."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core.text import one_line, shorten
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.git import Git
from orchestrator.system.process import Finished
from orchestrator.system.project import Project
from orchestrator.system.remotes import own_remote
from orchestrator.system.text import digest

_ASK_SECONDS = 60
_TRANSFER_SECONDS = 900
_NETWORK_IS_DOWN = re.compile(
    r"(?i)could(?:n't| not) (?:resolve|connect)|failed to connect|connect to host|unreachable"
)


@dataclass(frozen=True)
class Remote:
    project: Project
    name: str
    upstream_name: str | None = None
    """If this is a fork: the remote that has the base branch and takes the pull requests."""

    @property
    def upstream(self) -> "Remote":
        return Remote(self.project, self.upstream_name) if self.upstream_name else self

    @property
    def url(self) -> str:
        return self.project.git("remote", "get-url", "--", self.name)

    def base_branch(self) -> str | None:
        """The branch of `upstream` that runs start from and pull requests target."""
        return self._configured_base or self.upstream._default_branch()

    def known_base_branch(self) -> str | None:
        return self._configured_base or self.upstream.known_default_branch()

    def known_base(self) -> str | None:
        """The base branch's commit at the last fetch."""
        return self.upstream.last_seen(name) if (name := self.known_base_branch()) else None

    @property
    def _configured_base(self) -> str:
        return self.project.config.base_branch.removeprefix(f"{self.upstream.name}/")

    def branches_among(self, names: Sequence[str]) -> list[str] | None:
        """Those of the names that the remote has now. None if it does not answer."""
        refs = [f"refs/heads/{name}" for name in names]
        if not refs:
            return []
        listing = self._git(_ASK_SECONDS, "ls-remote", "--heads", self.name, *refs)
        found = [
            name for name, ref in zip(names, refs, strict=True) if ref in listing.stdout.split()
        ]
        return found if listing.ok else None

    def answers(self) -> bool:
        """A refusal is an answer too."""
        listing = self._git(_ASK_SECONDS, "ls-remote", self.name, "HEAD")
        return listing.ok or not (listing.timed_out or _NETWORK_IS_DOWN.search(listing.stderr))

    def _default_branch(self) -> str | None:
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
        return bool(self.fetch(branch)) or self.upstream._fetch(f"refs/pull/{number}/head")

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
        # A fork's branch may build on commits that only its upstream has, which are pushed.
        known = ("--not", f"--remotes={self.upstream_name}") if self.upstream_name else ("--not",)
        listing = (
            self._git(_ASK_SECONDS, "ls-remote", "--heads", "--tags", self.name) if ask else None
        )
        if not (listing and listing.ok):
            return git("rev-list", tip, *known, f"--remotes={self.name}", "--").split()
        theirs = {ref: id for id, ref in map(str.split, listing.stdout.splitlines())}

        def beyond_theirs() -> list[str]:
            here = set(git("for-each-ref", "--format=%(objectname)").split())
            ends = "".join(f"^{id}\n" for id in here.intersection(theirs.values()))
            return git("rev-list", "--stdin", tip, *known, "--", stdin=ends.encode()).split()

        if not (lacking := beyond_theirs()):
            return []
        # The remote may still have them, on a branch that has moved on since the last fetch.
        folder = f"refs/remotes/{self.name}/"
        held = git("for-each-ref", "--format=%(refname)", "--contains", lacking[-1], folder).split()
        for branch in (ref.removeprefix(folder) for ref in held):
            if theirs.get(f"refs/heads/{branch}") not in (None, self.last_seen(branch)):
                self.fetch(branch)
        return beyond_theirs() if held else lacking

    def push(self, commit: str, branch: str) -> None:
        self.push_ref(commit, f"refs/heads/{branch}")

    @property
    def rehearsal_branch(self) -> str:
        return f"{self.project.config.branch_prefix}rehearsal-{self.project.key[:8]}"

    def rehearse_push(self, commit: str) -> None:
        """It logs in as a push does, and sends nothing."""
        self.push_ref(commit, f"refs/heads/{self.rehearsal_branch}", rehearse=True)

    def delete_ref(self, ref: str) -> None:
        self.push_ref("", ref)

    def push_ref(self, commit: str, ref: str, rehearse: bool = False) -> None:
        """Never forced, so nobody's commit is overwritten."""
        branch = "a branch" if rehearse else ref.removeprefix("refs/heads/")
        flags = ["--no-follow-tags", "--recurse-submodules=no"]
        if rehearse:
            flags.append("--dry-run")
        steps = [["push", *flags, self.name, f"{commit}:{ref}"]]
        # The pre-push hook of LFS is off, like every hook.
        if commit and not rehearse and self._uses_lfs(commit):
            steps.insert(0, ["lfs", "push", self.name, commit])
        for step in steps:
            finished = self._git(_TRANSFER_SECONDS, *step)
            if not finished.ok:
                said = "it timed out" if finished.timed_out else one_line(finished.stderr)
                raise BadEnvironment(
                    f"Cannot push {branch} to {self.name}: {shorten(said, 500)}",
                    self._fix_for(said, branch),
                )

    def _fix_for(self, refusal: str, branch: str) -> str:
        if "fetch first" in refusal or "non-fast-forward" in refusal:
            return f"Merge {self.name}/{branch} into {branch}."
        if "to create or update workflow" in refusal:
            return (
                "It changes .github/workflows, which an Actions job's own token may never do. Give "
                "your token the `workflow` scope or the Workflows permission, or push it yourself."
            )
        return (
            f"Make sure that `git push {self.name}` works without a prompt. If you may not write "
            "there, work from a fork."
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
    """The remote that takes our pushes. It asks no server."""
    names = project.git("remote").split()
    if (own := own_remote(project.git, names)) is None:
        return None
    fork = possible_fork(project) if names[1:] else None
    return fork if fork and is_known_fork(fork) else Remote(project, own)


def possible_fork(project: Project) -> Remote | None:
    """The remotes, if they are laid out as for a fork. A remote named upstream may also be a
    template that the project began from, so only the forge can tell."""
    git = project.git
    if len(names := git("remote").split()) < 2:
        return None
    own, pushed_to = own_remote(git, names), git.ask("config", "remote.pushDefault")
    ours = pushed_to if pushed_to in names else own
    candidates = (
        *(name for name in names if project.config.base_branch.startswith(f"{name}/")),
        # This is where `gh repo set-default` notes the choice.
        *(name for name in names if git.ask("config", f"remote.{name}.gh-resolved") == "base"),
        "upstream" if "upstream" in names else own,
    )
    upstream = candidates[0]
    return Remote(project, ours, upstream) if ours and upstream != ours else None


def is_known_fork(fork: Remote) -> bool:
    is_named = fork.project.config.base_branch.startswith(f"{fork.upstream_name}/")
    return is_named or _fork_mark(fork).exists()


def remember_fork(fork: Remote) -> None:
    fork.project.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    _fork_mark(fork).touch()


def _fork_mark(fork: Remote) -> Path:
    return fork.project.state_dir / f"fork-{digest(f'{fork.url} {fork.upstream.url}')}"
