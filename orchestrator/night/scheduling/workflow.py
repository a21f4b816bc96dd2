"""The GitHub Actions workflow, and the address from which its runner installs compound."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from zoneinfo import available_timezones

from jinja2 import StrictUndefined, Template

from orchestrator.adapters.agents.acp.programs import PROGRAMS
from orchestrator.adapters.agents.logins import TOKENS, login_variables
from orchestrator.adapters.forge.discovery import confirmed_remote
from orchestrator.adapters.stacks.toolchains import Pin, pinned_toolchains
from orchestrator.night.scheduling.environment import tools_of
from orchestrator.night.scheduling.job import load_job
from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.night.scheduling.runner_tools import (
    agent_installs,
    not_set_up,
    setup_steps,
    tool_installs,
)
from orchestrator.system.config import PROVIDER_KEYS
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_text, write_text
from orchestrator.system.git import Git
from orchestrator.system.project import Project
from orchestrator.system.text import digest

_STAMP = "# Written by `compound schedule install --github`. You may edit it. Checksum: {}\n"
_MODEL_SETTINGS = re.compile(r"\w+_BASE_URL|AI_GATEWAY_(?:URL|MODEL)")
_AGENTS_SERVICE = re.compile(
    r"CLAUDE_CODE_USE_|ANTHROPIC_(?:BEDROCK|VERTEX|FOUNDRY)|CLOUD_ML_REGION|AMP_URL"
    r"|AWS_(?:REGION|ACCESS_KEY_ID|SECRET_ACCESS_KEY|BEARER_TOKEN_BEDROCK)"
    r"|(?:GEMINI|COPILOT|OPENAI)_MODEL|COPILOT_(?:PROVIDER|OFFLINE)|OPENCODE_CONFIG_CONTENT"
)
_REMOTE = re.compile(
    r"https://(?:[^/]*@)?([\w.-]+(?::\d+)?)/([\w.~%+/-]+)"
    r"|ssh://(?:[^/]*@)?([\w.-]+)(?::\d+)?/([\w.~%+/-]+)"
    r"|[\w.-]+@([\w.-]+):([\w.~%+/-]+)",
    re.ASCII,
)


@dataclass(frozen=True)
class Workflow:
    at: str
    zone: str
    top: int
    source: str | None
    secrets: tuple[str, ...]
    """Names only. The values are the repository's secrets of the same names."""
    tools: tuple[str, ...]
    pins: tuple[Pin, ...] = ()
    add_upstream: str = ""
    """In a fork: the command that gives the runner's clone its upstream."""
    sources: tuple[str, ...] = ()
    """The names of the config's sources."""

    @property
    def text(self) -> str:
        template = Template(
            Path(__file__).with_name("workflow.yml.j2").read_text("utf-8"),
            variable_start_string="<%",  # The usual braces are GitHub's.
            variable_end_string="%>",
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        hour, minute = map(int, self.at.split(":"))
        body: str = template.render(
            asdict(self),
            hour=hour,
            minute=minute,
            agent=agent_installs(self.tools),
            toolchains=setup_steps(self.pins),
            installs=tool_installs(self.tools, self.pins),
            quoted=json.dumps,
        )
        return _STAMP.format(digest(body)) + body


def plan_workflow(project: Project, at: str, top: int) -> Workflow:
    config, variables = project.config, project.variables
    agents = [each.config.tool for each in project.with_each_agent]
    by_agent = [
        PROGRAMS[tool].keys if tool in PROGRAMS else TOKENS.get(tool, ()) for tool in agents
    ]
    logins = [name for names in by_agent for name in names]
    # A key without its endpoint would be sent to the wrong service.
    used = (*logins, *PROVIDER_KEYS, *sorted(filter(_MODEL_SETTINGS.fullmatch, variables)))
    own = sorted(filter(_AGENTS_SERVICE.match, login_variables(project)))
    firsts = (name for names in by_agent for name in names[:1])
    names = (*firsts, *filter(variables.get, used), *own, *config.pass_env, *config.own_secrets)
    tools = (*agents, *tools_of(project))
    return Workflow(
        at,
        _local_zone(),
        top,
        _installed_from(),
        _secret_names(names),
        tools,
        tuple(pinned_toolchains(project.root)),
        _add_upstream(project),
        tuple(source.title for source in config.sources),
    )


def _add_upstream(project: Project) -> str:
    remote = confirmed_remote(project)
    if remote is None or remote.upstream_name is None:
        return ""
    # On a runner the fork is origin, whatever it is called here.
    is_named = project.config.base_branch.startswith(f"{remote.upstream_name}/")
    name = remote.upstream_name if is_named else "upstream"
    url = _https(project.git("config", f"remote.{remote.upstream_name}.url"))
    if url is None or name == "origin" or not re.fullmatch(r"\w[\w.-]*", name):
        raise BadInput(
            f"A runner could not reach the upstream as the remote {remote.upstream_name}.",
            "Name the fork's remote origin, and the other one upstream, with an https address.",
        )
    return shlex.join(["git", "remote", "add", name, url])


def write_workflow(project: Project, workflow: Workflow, force: bool) -> None:
    _require_unedited(project, force, "replaces")
    write_text(project.root / WORKFLOW, workflow.text)


def remove_workflow(project: Project, force: bool) -> bool:
    """Returns whether there was one."""
    _require_unedited(project, force, "deletes")
    if found := (project.root / WORKFLOW).exists():
        (project.root / WORKFLOW).unlink()
    return found


def steps_left(project: Project, workflow: Workflow) -> list[str]:
    """What only the user can do, before the first night."""
    config, reports = project.config_path, project.path(project.config.reports_dir)
    paths = (config, None if workflow.sources and not reports.exists() else reports)
    needed = [project.display(path) for path in paths if path]
    untracked = [name for name in needed if not project.git.ask("ls-files", "--", name)]
    steps = [
        f"Commit {' and '.join([WORKFLOW, *untracked])}, and push to the default branch. "
        "A runner sees only the config and the reports that are there."
    ]
    if base := project.config.base_branch:
        steps[0] += f" Runs start from {base}, and read its reports too."
    if workflow.secrets:
        steps.append(f"With `gh secret set NAME`, add {', '.join(workflow.secrets)}.")
    if not workflow.source:
        steps.append(
            "Set the repository variable COMPOUND_SOURCE to compound's git URL (git+https://…) or "
            "a wheel's. This copy came from no place that a runner can reach, so until then the "
            "workflow fails."
        )
    if workflow.add_upstream:
        steps.append(
            "Add the secret COMPOUND_GITHUB_TOKEN: a classic token with the scope repo. Neither a "
            "fine-grained one nor the job's own can open a pull request in another's repository."
        )
    else:
        steps.append(
            "Add the secret COMPOUND_GITHUB_TOKEN: a token that may write contents, workflows and "
            "pull requests, and read actions, statuses and issues. Without it, allow Actions to "
            "create pull requests in the repository's settings; those start none of your CI. "
            "`compound doctor` tells whether you have done either."
        )
    steps += [
        f"In the workflow, install {pin.tool} {pin.version}, which {pin.source} asks for."
        for pin in not_set_up(workflow.pins)
    ]
    steps += [
        f"In the workflow, install the agent that {key} starts."
        for tool, key in (("command", "agentCommand"), ("acp", "acpCommand"))
        if any(each.config.tool == tool for each in project.with_each_agent)
    ]
    if load_job(project.state_dir):
        steps.append("Run `compound schedule remove`, or this machine will run every night too.")
    return steps


def source_of(record: dict[str, Any]) -> str | None:
    """An argument for pip with no login in it, from the record that the installer left."""
    match record:
        case {"url": str(url), "vcs_info": {"vcs": "git", "commit_id": str(commit)}}:
            if url.startswith("file:"):
                return _published(url, commit)
            return _pinned(url, commit)
        case {"url": str(url), "dir_info": dict()}:
            return _published(url, "HEAD")
        case {"url": str(url), "archive_info": dict()}:
            return _https(url)
    return None


def _secret_names(names: Iterable[str]) -> tuple[str, ...]:
    allowed = re.compile(r"(?!GITHUB_)[A-Z_]\w*", re.ASCII | re.IGNORECASE)
    return tuple(dict.fromkeys(filter(allowed.fullmatch, names)))


def _local_zone() -> str:
    named = os.environ.get("TZ", "").lstrip(":") or "/etc/localtime"
    if named.startswith("/"):
        named = re.sub(r".*/zoneinfo[^/]*/", "", os.path.realpath(named))
    return named if named in available_timezones() else "UTC"


def _require_unedited(project: Project, force: bool, verb: str) -> None:
    if force or not (project.root / WORKFLOW).exists():
        return
    stamp, _, body = read_text(project.root / WORKFLOW).replace("\r\n", "\n").partition("\n")
    if f"{stamp}\n" != _STAMP.format(digest(body)):
        raise BadInput(
            f"{WORKFLOW} has changes of your own, so it is kept.",
            f"--force {verb} it. `compound schedule install --print github` shows a fresh one.",
        )


def _installed_from() -> str | None:
    records = (found.read_text("direct_url.json") for found in distributions(name="compound"))
    return source_of(json.loads(next(filter(None, records), "{}")))


def _published(clone_url: str, commit: str) -> str | None:
    """The clone's origin, at the last commit that both have."""
    clone = Path(unquote(urlsplit(clone_url).path))
    if not (clone / ".git").exists():
        return None
    git = Git(clone)
    pushed = git("for-each-ref", "--format=%(objectname)", "refs/remotes/origin").split()
    shared = git.ask("merge-base", commit, *pushed) if pushed else None
    return _pinned(git.ask("config", "remote.origin.url") or "", shared) if shared else None


def _pinned(url: str, commit: str) -> str | None:
    address = _https(url)
    return address and f"git+{address}@{commit}"


def _https(url: str) -> str | None:
    """A runner has no SSH key, so every address becomes an https one."""
    match = _REMOTE.fullmatch(url)
    return match and "https://" + "/".join(filter(None, match.groups()))
