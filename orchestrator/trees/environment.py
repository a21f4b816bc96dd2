"""The variables that a child gets: none that lead to the user's checkout, and no spare keys."""

import os
import re
import sys
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

from orchestrator.models import PROVIDER_KEYS
from orchestrator.project import Project

FORGE_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_OTHER_FORGE_ACCESS = (
    "GITEA_TOKEN", "GITLAB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT",
)  # fmt: skip
_AGENT_LOGINS = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "AMP_API_KEY", "CODEX_API_KEY")
# Setup keeps these, to fetch private dependencies.
_GIT_ACCESS = re.compile(r"SSH_AUTH_SOCK|(?:GIT|SSH)_ASKPASS|GIT_SSH(?:_COMMAND)?|GIT_CONFIG_.*")
_NEVER_INHERITED = re.compile(
    r"VIRTUAL_ENV.*|PYTHONHOME|__PYVENV_LAUNCHER__|UV_PROJECT.*|(?:POETRY|PIPENV)_ACTIVE"
    r"|OLDPWD|INIT_CWD|npm_(?:package|lifecycle)_.*|CARGO_TARGET_DIR|COMPOUND_(?:PHASE|TASK_ID)"
)
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")


class Role(Enum):
    AGENT = "agent"
    SETUP = "setup"
    CHECK = "check"


def inherited(project: Project, role: Role, tree: Path) -> dict[str, str]:
    # In an agent's environment a provider's key moves a subscriber to paying for each token.
    withheld = {*FORGE_TOKENS, *_OTHER_FORGE_ACCESS, *PROVIDER_KEYS}
    withheld_values = [v for name in withheld if len(v := project.variables.get(name, "")) >= 8]
    virtualenvs = _users_virtualenvs(project)
    private = re.compile(
        "|".join(rf"{re.escape(str(path))}(?![\w.-])" for path in (project.root, *virtualenvs))
    )
    variables = {}
    for name, value in os.environ.items():
        if name in _SEARCH_PATHS:
            variables[name] = _search_path(value, project.root, tree, virtualenvs)
        elif name == "HOME" or not (
            name in withheld
            or name in _AGENT_LOGINS
            or _NEVER_INHERITED.fullmatch(name)
            or (role is not Role.SETUP and _GIT_ACCESS.fullmatch(name))
            or private.search(value)
            or any(secret in value for secret in withheld_values)
        ):
            variables[name] = value
    # With hard links to uv's cache, an edit in one tree would show in every other. On macOS its
    # default is a clone, which is safe.
    if sys.platform != "darwin" or "UV_LINK_MODE" in variables:
        variables["UV_LINK_MODE"] = "copy"
    passed = {
        Role.AGENT: (*_AGENT_LOGINS, *project.config.pass_env),
        Role.SETUP: project.config.pass_env,
        Role.CHECK: (),
    }[role]
    return variables | {
        name: project.variables[name] for name in passed if name in project.variables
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
