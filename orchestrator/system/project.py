"""The user's repository, its config, and our folders for it."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import StringIO
from pathlib import Path

from platformdirs import user_cache_path, user_data_path, user_state_path

from orchestrator.core.files import write_private
from orchestrator.core.settings import CONFIG_NAME, find_config
from orchestrator.core.text import shorten
from orchestrator.system import git_crypt
from orchestrator.system.config import Config, load_config
from orchestrator.system.errors import BadInput, NotInRepository
from orchestrator.system.files import expand_home, read_text
from orchestrator.system.git import Git, GitError, is_shared
from orchestrator.system.redaction import pass_over_dummies, remember_secrets
from orchestrator.system.source_settings import variable_named_by
from orchestrator.system.text import digest

Notify = Callable[[str], None]


def state_home() -> Path:
    """It has a folder for each repository."""
    return user_state_path("compound")


def key_of(git_dir: Path) -> str:
    return digest(str(git_dir))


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
        return key_of(self.git_dir)

    @property
    def state_dir(self) -> Path:
        return state_home() / self.key

    @property
    def trees_dir(self) -> Path:
        """Test runners, linters and servers pass over paths with a part such as `.cache` or
        `.local`, and build tools trip over the space in macOS's data folder."""
        if sys.platform == "darwin":
            base = user_cache_path("compound").resolve()
        else:
            base = (user_data_path("compound") / "trees").resolve()
        is_hidden = any(part.startswith(".") for part in base.parts)
        return ((Path.home() / "compound-trees").resolve() if is_hidden else base) / self.key

    @property
    def former_trees_dirs(self) -> set[Path]:
        """Where an earlier release may have left trees."""
        bases = (user_cache_path("compound"), user_data_path("compound") / "trees")
        return {base.resolve() / self.key for base in bases} - {self.trees_dir}

    @property
    def output_dir(self) -> Path:
        return self.path(self.config.output_dir)

    @property
    def for_the_reviewer(self) -> "Project":
        """With the agent of the second opinion as its `tool`."""
        config = self.config.for_the_reviewer
        return self if config is self.config else replace(self, config=config)

    @property
    def for_the_fallback(self) -> "Project | None":
        config = self.config.for_the_fallback
        return replace(self, config=config) if config else None

    @property
    def other_agents(self) -> dict[str, "Project"]:
        """Those that a run may call besides its `tool`, by the config's key."""
        reviewing = self.for_the_reviewer if self.config.review else self
        named = {"reviewTool": reviewing, "fallbackTool": self.for_the_fallback}
        return {key: other for key, other in named.items() if other and other is not self}

    @property
    def with_each_agent(self) -> list["Project"]:
        return [self, *self.other_agents.values()]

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

    def encrypts(self, path: Path) -> bool:
        """Whether git-crypt is to encrypt the file in a commit."""
        if (name := self.relative(path)) is None:
            return False
        rules = (self.root / found for found in git_crypt.attribute_files([name]))
        is_used = any(r.is_file() and git_crypt.NAME.encode() in r.read_bytes() for r in rules)
        return is_used and bool(git_crypt.encrypted_among(self.git, [name]))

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
    _remember_own_secrets(config, variables)
    project = Project(root, git_dir, config, config_path, variables, notify)
    if needs_config:
        _tell_of_unread_configs(project, start.resolve())
    return project


def _tell_of_unread_configs(project: Project, start: Path) -> None:
    """Names those in the current folder and above it, or all of them if the root has none."""
    root = project.root
    folders = (folder for folder in (start, *start.parents) if root in folder.parents)
    found = {project.display(path) for path in map(find_config, folders) if path}
    if project.config_path is None:
        found.update(configs_in_subfolders(project))
    if found := found - {project.config_path and project.display(project.config_path)}:
        project.notify(" ".join(why_unread(sorted(found))))


def configs_in_subfolders(project: Project) -> list[str]:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return project.git.fields(*listing, "--", f"*/{CONFIG_NAME}")


def why_unread(configs: Sequence[str]) -> tuple[str, str]:
    """The problem with configs in subfolders, and its fix."""
    folder = shlex.quote(str(Path(configs[0]).parent))
    return (
        f"compound reads only the config in the repository's root, so it ignores "
        f"{shorten(', '.join(configs), 300)}.",
        f"Move the settings into {CONFIG_NAME} there, with paths and commands that start from "
        f"the root, as in `cd {folder} && …`.",
    )


def _remember_own_secrets(config: Config, variables: Mapping[str, str]) -> None:
    """An address for `notify` is a secret as a whole, whatever its variable is called."""
    # A value counts as a secret by its name, which is why each name gets that word here.
    named = {name: variables.get(name, "").strip() for name in config.own_secrets}
    remember_secrets({f"{name}, a secret": value for name, value in named.items()})
    for address in (entry for entry in config.notify if not variable_named_by(entry)):
        remember_secrets({"notify, a secret": address.strip()})


def read_env_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=StringIO(read_text(path)))
    return {name: value for name, value in values.items() if value}


def remove_from_env_file(path: Path, names: Sequence[str]) -> None:
    if names:
        from dotenv.parser import parse_stream

        entries = parse_stream(StringIO(read_text(path)))
        kept = "".join(each.original.string for each in entries if each.key not in names)
        write_private(path, kept)
