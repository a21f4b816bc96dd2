"""Tells whether a stored run, commit or pull request is this checkout's.

The stores need that for what is labelled only with a first commit, which products can share.
"""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from orchestrator.state.journal import Journal
from orchestrator.system.errors import CompoundError
from orchestrator.system.git import Git
from orchestrator.system.identity import Checkout
from orchestrator.system.project import key_of, state_home
from orchestrator.system.remotes import parse_address, repository_name


class Provenance:
    def __init__(self, checkout: Checkout) -> None:
        self._repository = checkout.repository
        self._git = Git(Path(checkout.git_dir)).with_env(GIT_DIR=checkout.git_dir)
        self._state_dir = state_home() / key_of(Path(checkout.git_dir))

    def made_run(self, name: str) -> bool | None:
        """Whether this project made the run. None if nothing on this machine shows it."""
        if (folder := self._runs.get(name)) is None:
            return None
        if folder.is_relative_to(self._state_dir):
            return True
        try:
            history = Journal(folder).history
        except (CompoundError, OSError, KeyError):
            return None
        if history.published and self.hosts(history.published.url):
            return True
        commits = [event.commit for event in history.accepted]
        commits = commits or ([history.branch.base] if history.branch else [])
        return any(map(self.has_commit, commits)) if commits else None

    def is_anothers(self, runs: Iterable[str]) -> bool:
        """Some of these runs were another project's, and none was this one's."""
        answers = set(map(self.made_run, runs))
        return False in answers and True not in answers

    def has_commit(self, commit: str) -> bool:
        return self._git.commit_of(commit) is not None

    def hosts(self, url: str) -> bool:
        """Whether this address of a pull request or a comment is in our repository."""
        address = parse_address(url)
        page = repository_name(address.host, address.path) if address else ""
        return page.startswith(f"{self._repository}/")

    def verified_by_hand(self, skill: str, at: float) -> bool:
        """Whether `skills verify` ended here at about that time."""
        return any(
            abs(path.stat().st_mtime - at) < 60
            and f"Verifying the skill {skill} with ".encode() in path.read_bytes()
            for path in self._state_dir.glob("verifications/*/journal.jsonl")
        )

    @cached_property
    def _runs(self) -> dict[str, Path]:
        return {folder.name: folder for folder in self._state_dir.parent.glob("*/runs/*")}
