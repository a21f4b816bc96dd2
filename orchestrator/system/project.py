"""The user's repository, its config, and our folders for it."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path

from platformdirs import user_cache_path, user_data_path, user_state_path

from orchestrator.core.settings import find_config
from orchestrator.system.config import Config, load_config
from orchestrator.system.errors import BadInput, NotInRepository
from orchestrator.system.files import expand_home, read_text
from orchestrator.system.git import Git, GitError, is_shared
from orchestrator.system.redaction import pass_over_dummies, remember_secrets
from orchestrator.system.text import digest

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Project:
    root: Path
    git_dir: Path
    """The git directory that all worktrees of the repository share."""
    config: Config
    config_path: Path | None
    variables: Mapping[str, str]
    """The environment with `.env.local` laid over it. Children get only a part of it."""
    notify: Notify

    @cached_property
    def git(self) -> Git:
        return Git(self.root)

    @cached_property
    def key(self) -> str:
        return digest(str(self.git_dir))

    @property
    def state_dir(self) -> Path:
        return user_state_path("compound") / self.key

    @property
    def trees_dir(self) -> Path:
        # On macOS the data folder has a space in its path, which many build tools trip over. On
        # Linux the sandbox could not protect a part of the cache folder, and leave the rest open.
        is_mac = sys.platform == "darwin"
        base = user_cache_path("compound") if is_mac else user_data_path("compound") / "trees"
        return base.resolve() / self.key

    @property
    def output_dir(self) -> Path:
        return self.path(self.config.output_dir)

    def path(self, configured: str) -> Path:
        return (self.root / expand_home(configured)).resolve()

    def relative(self, path: Path) -> str | None:
        """The path as git names it, or None outside the repository."""
        resolved = path.resolve()
        inside = resolved.is_relative_to(self.root)
        return resolved.relative_to(self.root).as_posix() if inside else None

    def display(self, path: Path) -> str:
        return self.relative(path) or str(path)

    def ignores(self, path: Path) -> bool:
        name = self.relative(path)
        return name is not None and self.git.ask("check-ignore", "-q", "--", name) is not None

    def head(self) -> str:
        if commit := self.git.commit_of("HEAD"):
            return commit
        raise BadInput(f"{self.root} has no commit yet.", "Commit the project's files first.")


def open_project(start: Path, notify: Notify, needs_config: bool = True) -> Project:
    """A command that does not need the config works with the defaults where it is broken."""
    try:
        found = Git(start)("rev-parse", "--show-toplevel", "--git-common-dir").split("\n")
    except GitError as error:
        if "not a git repository" not in error.stderr:
            raise
        raise NotInRepository(
            f"{start} is not in a git repository.", "Go to your project, or run `git init` there."
        ) from error
    root, git_dir = Path(found[0]).resolve(), (start / found[1]).resolve()
    variables = {**os.environ, **read_env_file(root / ".env.local")}
    remember_secrets(os.environ)
    remember_secrets(variables)
    pass_over_dummies(lambda value: is_shared(Git(root), value))
    config_path = find_config(root)
    try:
        config = load_config(config_path, notify)
    except BadInput:
        if needs_config:
            raise
        config = load_config(None, notify)
    remember_secrets({n: variables[n] for n in config.pass_env if n in variables}, passed=True)
    return Project(root, git_dir, config, config_path, variables, notify)


def read_env_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=StringIO(read_text(path)))
    return {name: value for name, value in values.items() if value}
