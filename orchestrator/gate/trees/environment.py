"""The variables that a child gets. Only what is listed here, or named by the user, reaches it."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from enum import Enum
from pathlib import Path

from orchestrator.adapters.agents.logins import TOKENS, login_of
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.core.secrets import CREDENTIAL_NAME, LOGIN_IN_URL, is_secret
from orchestrator.system.config import PROVIDER_KEYS
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact

FORGE_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_OTHER_FORGE_ACCESS = (
    "GITEA_TOKEN", "GITLAB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT",
)  # fmt: skip
_MODEL_KEYS = (*PROVIDER_KEYS, *(name for names in TOKENS.values() for name in names))
NEVER_FOR_CHECKS = frozenset((*FORGE_TOKENS, *_OTHER_FORGE_ACCESS, *_MODEL_KEYS))
"""Whatever `passEnv` says."""

SETTINGS = re.compile(
    # The user, the locale and paths.
    r"HOME|USER|LOGNAME|SHELL|TZ|TZDIR|LANG|LANGUAGE|LC_[A-Z]+|LOCALE_ARCHIVE|\w+_HOME"
    r"|XDG_(?:CONFIG|DATA)_DIRS|(?:MAN|CLASS|C|PYTHON)?PATH|(?:DY)?LD_(?:FALLBACK_)?LIBRARY_PATH"
    r"|(?:LIBRARY|PKG_CONFIG|C_INCLUDE|CPLUS_INCLUDE|GEM)_PATH"
    # Proxies and certificates.
    r"|(?i:(?:https?|ftp|all|no)_proxy)|\w*SSL_(?:CERT_(?:FILE|DIR)|CAINFO|CAPATH|ROOTS_FILE_PATH)"
    r"|\w+_CA_(?:BUNDLE|CERTS(?:_FILE)?)"
    # Toolchains and installers.
    r"|CC|CXX|AR|LD|(?:C|CPP|CXX|LD|ARCH|MAKE|RUST|RUSTDOC)FLAGS|SDKROOT|DEVELOPER_DIR"
    r"|MACOSX_DEPLOYMENT_TARGET|OPENSSL_(?:CONF|\w*DIR)|PYTHON(?!HOME|STARTUP)[A-Z\d]+"
    r"|PYTHON_KEYRING_BACKEND|PUB_CACHE"
    r"|NODE_(?:PATH|ENV|OPTIONS|USE_\w+)|(?i:p?npm_config_.+)|HUSKY|RUBY(?:OPT|LIB)|PERL5LIB"
    r"|(?:JAVA|JDK_JAVA|JAVA_TOOL|MAVEN|GRADLE|SBT)_(?:OPTS|OPTIONS|ARGS)|BUNDLE_(?!\w*__)\w+"
    r"|GO(?:PATH|ROOT|BIN|FLAGS|(?:NO)?(?:PROXY|SUMDB)|PRIVATE|INSECURE|(?:MOD)?CACHE|TOOLCHAIN"
    r"|OS|ARCH|ENV|DEBUG|EXPERIMENT|MAXPROCS|111MODULE)|(?:ANDROID_(?:SDK|NDK)|FLUTTER|VCPKG)_ROOT"
    r"|(?:PIP|UV|POETRY|PDM|PIPENV|PYENV|CONDA|MAMBA|SETUPTOOLS|YARN|PNPM|BUN|DENO|COREPACK|NVM|FNM"
    r"|VOLTA|NODENV|ASDF|MISE|CARGO|RUSTUP|RUSTC|RUST|CGO|RBENV|COMPOSER|DOTNET|NUGET|SDKMAN|CMAKE"
    r"|S?CCACHE|HOMEBREW|NIX|OPENBLAS|OMP|CUDA|HF_HUB|PLAYWRIGHT|PUPPETEER|AGENT_BROWSER)_\w+"
    r"|(?:CYPRESS|ELECTRON|PRISMA|SHARP)_\w*(?:BINARY|CACHE|MIRROR|DOWNLOAD|LIBVIPS)\w*"
    r"|CHROME_(?:BIN|PATH)|GIT_CONFIG_NOSYSTEM|CLAUDE_CONFIG_DIR"
)
"""What every child gets, and what a scheduled job keeps of the shell that installed it."""
_OF_THE_MOMENT = re.compile(r"TERM|NO_COLOR|CI|__CF_USER_TEXT_ENCODING|COMPOUND_OWNER_\w+")
# Setup keeps these, and the installers' own logins, to fetch private dependencies.
_GIT_ACCESS = re.compile(
    r"SSH_AUTH_SOCK|(?:GIT|SSH)_ASKPASS|GIT_SSH(?:_COMMAND)?|GIT_CONFIG_.*|GH_CONFIG_DIR|NETRC"
    r"|DBUS_SESSION_BUS_ADDRESS"
)
_INSTALLERS_LOGIN = re.compile(
    r"UV_INDEX_\w+|POETRY_HTTP_BASIC_\w+|(?i:p?npm_config_.+)|YARN_NPM_\w+|COREPACK_NPM_\w+"
    r"|COMPOSER_AUTH|CARGO_REGISTRIES_\w+|BUNDLE_\w+__\w+"
)
_INSTALLERS_FILES = (".npmrc", ".yarnrc.yml")
_LEADS_OUT_OF_THE_TREE = re.compile(
    r"UV_(?:PROJECT.*|ENV_FILE)|(?:POETRY|PIPENV)_ACTIVE|CARGO_\w*(?:TARGET|BUILD)_DIR"
    r"|AGENT_BROWSER_PROFILE"
)
_SWITCH_OR_PLACE = re.compile(r"[01]?|true|false|[/~].*\..*")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")


class Role(Enum):
    AGENT = "agent"
    SETUP = "setup"
    CHECK = "check"


def inherited(project: Project, role: Role, tree: Path) -> dict[str, str]:
    """The variables of this process, and of `passEnv`, that a command in that role gets."""
    virtualenvs = _users_virtualenvs(project)
    private = re.compile(
        "|".join(rf"{re.escape(str(path))}(?![\w.-])" for path in (project.root, *virtualenvs))
    )
    variables = {}
    for name, value in os.environ.items():
        if name in _SEARCH_PATHS:
            variables[name] = _search_path(value, project.root, tree, virtualenvs)
        elif name == "HOME" or (_is_listed(name, value, role) and not private.search(value)):
            variables[name] = value
    # With hard links to uv's cache, an edit in one tree would show in every other. On macOS its
    # default is a clone, which is safe.
    if sys.platform != "darwin" or "UV_LINK_MODE" in variables:
        variables["UV_LINK_MODE"] = "copy"
    if role is Role.SETUP:
        variables = _named_by_installers(project) | variables
    variables = _without_keys(variables, project)
    if role is Role.AGENT:
        variables |= login_of(project).variables
    passed = {n: project.variables[n] for n in project.config.pass_env if n in project.variables}
    variables |= _without_keys(passed, project) if role is Role.CHECK else passed
    return _without(project.config.own_secrets, variables, project)


def is_credential(name: str, value: str) -> bool:
    """A package index's address does not count, even with a login in it. Without it, an installer
    would turn to the public index, and take a stranger's package of the same name."""
    address = LOGIN_IN_URL.sub("://", value)
    by_name = CREDENTIAL_NAME.search(name) and not _SWITCH_OR_PLACE.fullmatch(value)
    return bool(by_name) or is_secret(name, value) or redact(address) != address


def _is_listed(name: str, value: str, role: Role) -> bool:
    if role is Role.SETUP and (_GIT_ACCESS.fullmatch(name) or _INSTALLERS_LOGIN.fullmatch(name)):
        return True
    listed = SETTINGS.fullmatch(name) or _OF_THE_MOMENT.fullmatch(name)
    return bool(listed) and not (
        _LEADS_OUT_OF_THE_TREE.fullmatch(name) or is_credential(name, value)
    )


def _named_by_installers(project: Project) -> dict[str, str]:
    """A registry's token, as in `_authToken=${NPM_TOKEN}`. These files are the user's own: an
    agent's version of them lies in its tree."""
    files = (folder / name for folder in (Path.home(), project.root) for name in _INSTALLERS_FILES)
    names = re.findall(r"\$\{(\w+)", "\n".join(map(text_of, files)))
    return {name: project.variables[name] for name in names if name in project.variables}


def _without_keys(variables: Mapping[str, str], project: Project) -> dict[str, str]:
    return _without(NEVER_FOR_CHECKS, variables, project)


def _without(
    names: Collection[str], variables: Mapping[str, str], project: Project
) -> dict[str, str]:
    """Drops these variables, and any other that holds one of their values, as an installer's
    setting may hold a forge's token."""
    keys = [key for name in names if len(key := project.variables.get(name, "")) >= 8]
    return {
        name: value
        for name, value in variables.items()
        if name not in names and not any(key in value for key in keys)
    }


def _search_path(value: str, root: Path, tree: Path, virtualenvs: Iterable[Path]) -> str:
    """An entry in the checkout becomes the same place in the tree."""
    entries = []
    for entry in filter(None, value.split(os.pathsep)):
        place = Path(entry).resolve() if Path(entry).is_absolute() else Path(entry)
        if not any(place.is_relative_to(virtualenv) for virtualenv in virtualenvs):
            inside = place.is_relative_to(root)
            entries.append(str(tree / place.relative_to(root)) if inside else entry)
    return os.pathsep.join(entries)


def _users_virtualenvs(project: Project) -> list[Path]:
    """The active one, and any other on PATH, conda's included, that would import the checkout."""
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    on_path = {Path(entry).parent for entry in os.get_exec_path()}
    leaking = [
        prefix
        for prefix in on_path
        if ((prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists())
        and _has_editable_install(prefix, project.root)
    ]
    return [spelling for path in (*active, *leaking) for spelling in {path, path.resolve()}]


def _has_editable_install(prefix: Path, root: Path) -> bool:
    records = prefix.glob("lib/python*/site-packages/*.dist-info/direct_url.json")
    inside = re.compile(re.escape(root.as_uri()) + '["/]')
    return any(inside.search(record.read_text(errors="replace")) for record in records)
