"""What the commands of one workspace may read and write. docs/security.md has it as a table."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from orchestrator.adapters.agents.logins import login_of, stored_logins
from orchestrator.adapters.sandbox import places
from orchestrator.adapters.sandbox.agent_home import home_in_use
from orchestrator.adapters.sandbox.confining import prove
from orchestrator.adapters.sandbox.rules import Access, Rules, access_at, granting, refused_paths
from orchestrator.core.secrets import has_token_in_url
from orchestrator.core.settings import store_home
from orchestrator.core.text import shorten
from orchestrator.gate.trees.environment import Role
from orchestrator.system import git_crypt
from orchestrator.system.errors import BadInput
from orchestrator.system.files import write_text
from orchestrator.system.project import Project, state_home
from orchestrator.system.redaction import redact_output

_MOST_EXPLAINED = 3
_HELPERS_FILES = {
    r"^store\b": ("~/.git-credentials", "~/.config/git/credentials"),
    r"\bgh\W* auth\b": ("~/.config/gh", "$GH_CONFIG_DIR"),
    r"\bglab\W* auth\b": ("~/.config/glab-cli",),
}


class Sandbox:
    def __init__(self, project: Project, folder: Path) -> None:
        """`folder` is the workspace's. It raises where the confinement would not hold."""
        self._project = project
        self._login = login_of(project)
        self._private = folder / "private"
        # Two agents may use one CLI, as `claude` and an `agentCommand` do.
        private = self._private / project.config.tool
        self._homes = [home_in_use(home, private) for home in self._login.homes]
        self._checkouts = _checkouts(project)
        self._env_files = granting(
            Access.HIDDEN, (path for root in self._checkouts for path in places.env_files(root))
        )
        ours = (state_home(), store_home())
        self._fixed = {
            **granting(Access.READ, [*self._checkouts, project.git_dir, *ours, folder]),
            **granting(Access.HIDDEN, [project.trees_dir.parent, self._private]),
        }
        settings = _git_settings(project)
        usual = {
            **granting(Access.WRITE, [*places.scratch(), *places.caches()]),
            **granting(Access.READ, [Path.home()]),
            **granting(Access.HIDDEN, [*places.credentials(), *stored_logins()]),
            **granting(Access.HIDDEN, _files_with_a_login(settings)),
            **granting(Access.HIDDEN, git_crypt.key_folders(project.git_dir)),
            **self._env_files,
        }
        own = {
            Role.CHECK: {},
            Role.SETUP: granting(Access.READ, _for_private_dependencies(settings)),
            Role.AGENT: granting(Access.READ, places.with_links(self._login.readable))
            | granting(Access.WRITE, self._login.writable),
        }
        allowed = self._writable_paths()
        self._rules = {role: usual | own[role] | allowed | self._fixed for role in Role}
        self._prove(folder)

    @contextmanager
    def opened(self, role: Role, own: Rules) -> Iterator[tuple[Rules, dict[str, str]]]:
        """The rules for one command, with `own` on top, and the variables that go with them."""
        rules = {**self._rules[role], **own}
        variables: dict[str, str] = {}
        with ExitStack() as stack:
            for home in self._homes if role is Role.AGENT else ():
                rules |= stack.enter_context(home.opened())
                variables |= home.variables
            yield rules | self._fixed, variables

    def explain(self, output: str, rules: Rules, role: Role) -> list[str]:
        """A sentence for each path in the output that was refused."""
        paths = list(refused_paths(output, rules))
        told = [f"{path}. {self._way_on(path, rules, role)}" for path in paths[:_MOST_EXPLAINED]]
        if rest := paths[_MOST_EXPLAINED:]:
            told.append(f"{shorten(', '.join(map(str, rest)), 300)} too.")
        return [f"compound's sandbox refused {sentence}" for sentence in told]

    def _way_on(self, path: Path, rules: Rules, role: Role) -> str:
        if any(map(path.is_relative_to, self._env_files)):
            return 'To bring a copy of it into each tree, add it to "copyFiles".'
        if access_at(rules, path) is Access.WRITE:
            return 'Use $TMPDIR, or a folder that "writablePaths" names.'
        if not self._is_fixed(path):
            if access_at(rules, path) is Access.HIDDEN:
                return (
                    'Credentials are hidden on purpose, and "writablePaths" would open them to '
                    "the agent too. For private dependencies, setup can use `ssh-add`'s keys."
                )
            home = Path.home().resolve()
            what = "it" if path.parent == home else "it or its folder"
            allow = f'To allow it, add {what} to "writablePaths" in the config.'
            if role is Role.CHECK and path.is_relative_to(home):
                return f'For an empty home as in CI, start the check with HOME="$TMPDIR". {allow}'
            return allow
        if any(map(path.is_relative_to, self._checkouts)):
            return 'Work in the tree. Only a folder that "writablePaths" names is open there.'
        return "It is compound's own, or another tree's. Work in the tree."

    def _is_fixed(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._fixed))

    def _writable_paths(self) -> dict[Path, Access]:
        project = self._project
        allowed = granting(Access.WRITE, map(project.path, project.config.writable_paths))
        closed = self._fixed.keys() - self._checkouts
        for path in allowed:
            if path in self._checkouts or any(map(path.is_relative_to, closed)):
                raise BadInput(
                    f"{project.config_path}: writablePaths names {path}, which is your repository "
                    "or one of compound's own folders.",
                    'Name another folder. Only "sandbox": false opens these.',
                )
            try:
                if not (path.exists() or path.suffix):  # With a suffix it is meant as a file.
                    path.mkdir(parents=True)
                path.stat()
            except OSError as error:
                raise BadInput(
                    f"{project.config_path}: writablePaths names {path}, which is not there: "
                    f"{error.strerror}.",
                    "Make it yourself, or mend the path.",
                ) from error
        return allowed

    def _prove(self, folder: Path) -> None:
        writable, hidden, beside = folder / "probe/own", self._private / "probe", folder / "beside"
        for path in (writable, hidden, beside):
            write_text(path, "")
        project = self._project
        theirs = (project.git_dir / "HEAD", project.config_path)
        rules = {**self._rules[Role.CHECK], **granting(Access.WRITE, [writable.parent])}
        closed = [p for p in theirs if p and access_at(rules, p.resolve()) < Access.WRITE]
        prove(rules, writable, hidden, [beside, *filter(Path.is_file, closed)])


def _checkouts(project: Project) -> set[Path]:
    lines = project.git("worktree", "list", "--porcelain").split("\n")
    others = (line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))
    return {project.root, *granting(Access.READ, others)}


def _git_settings(project: Project) -> Mapping[Path, list[str]]:
    """Each of git's files, with its settings as a key, a newline and a value."""
    fields = project.git.fields("config", "-z", "--list", "--show-origin")
    found: dict[Path, list[str]] = {}
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        found.setdefault(project.root / origin.removeprefix("file:"), []).append(setting)
    return found


def _files_with_a_login(settings: Mapping[Path, list[str]]) -> Iterator[Path]:
    for path, lines in settings.items():
        text = "\n".join(lines)
        has_login = "extraheader" in text.lower() or has_token_in_url(text)
        if path.is_file() and (has_login or redact_output(text) != text):
            yield path


def _for_private_dependencies(settings: Mapping[Path, list[str]]) -> Iterator[Path]:
    """What git and the installers are set up to use, and no key of ssh's."""
    pairs = (line.partition("\n") for lines in settings.values() for line in lines)
    helpers = [value for key, _, value in pairs if re.fullmatch(r"credential\..*helper", key)]
    names = ["~/.netrc", "$NETRC"]
    for helper, files in _HELPERS_FILES.items():
        names += files if any(re.search(helper, value) for value in helpers) else ()
    yield from (path for name in names for path in places.spelled_out(name))
    yield from places.ssh_settings()
    yield from (path for path in _files_with_a_login(settings) if ".git" not in path.parts)
