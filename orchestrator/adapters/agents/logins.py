"""What each agent needs of the user's to reach its model. No other child gets any of it."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.agents.acp.programs import PROGRAMS, Program, programs_started_by
from orchestrator.adapters.agents.codex_settings import users_settings
from orchestrator.adapters.agents.homes import amp_login_file, claude_home, codex_home
from orchestrator.adapters.sandbox.agent_home import AgentHome
from orchestrator.adapters.sandbox.places import keychains, spelled_out
from orchestrator.adapters.stacks import manifests
from orchestrator.system.config import program_of
from orchestrator.system.project import Project, read_env_file

TOKENS = {
    "claude": ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"),
    "codex": ("CODEX_API_KEY",),
    "amp": ("AMP_API_KEY",),
}
# Not ANTHROPIC_API_KEY, which would move a subscriber to paying for each token.
_CLAUDE = re.compile(
    r"ANTHROPIC_(?:BASE_URL|CUSTOM_HEADERS|BETAS|\w*MODEL\w*)|IS_SANDBOX|API_TIMEOUT_MS"
    r"|CLAUDE_CODE_(?!SESSION|ENTRYPOINT|SSE_PORT|TMPDIR)\w+|MAX_(?:THINKING|MCP_OUTPUT)_TOKENS"
    r"|(?:BASH|MCP)_\w*(?:TIMEOUT(?:_MS)?|LENGTH)"
    r"|DISABLE_(?:TELEMETRY|ERROR_REPORTING|AUTOUPDATER|PROMPT_CACHING\w*)"
)
_GATEWAY = ("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS")
_CODEX = re.compile(r"CODEX_(?:CA_CERTIFICATE|\w+_URL\w*)|OPENAI_(?:BASE_URL|ORGANIZATION|PROJECT)")
_AMP = re.compile(r"AMP_(?:URL|SETTINGS_FILE|LOG_LEVEL|SKIP_UPDATE_CHECK)")


@dataclass(frozen=True)
class Login:
    variables: Mapping[str, str]
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    homes: tuple[AgentHome, ...] = ()

    def __or__(self, other: "Login") -> "Login":
        return Login(
            {**self.variables, **other.variables},
            self.readable + other.readable,
            self.writable + other.writable,
            self.homes + other.homes,
        )


@dataclass(frozen=True)
class _Cloud:
    variables: str
    readable: tuple[str, ...]
    renewed: tuple[str, ...]


_AWS = _Cloud(
    r"AWS_\w+|ANTHROPIC_BEDROCK_\w+",
    ("~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_CONFIG_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE"),
    ("~/.aws/sso/cache", "~/.aws/cli/cache"),
)
_VERTEX = _Cloud(
    r"ANTHROPIC_VERTEX_\w+|CLOUD_ML_REGION|VERTEX_REGION_\w+|CLOUDSDK_CONFIG|GCLOUD_PROJECT"
    r"|GOOGLE_(?:APPLICATION_CREDENTIALS|CLOUD_\w*PROJECT)",
    ("~/.config/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS"),
    (),
)
_CLAUDES_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": _AWS,
    "CLAUDE_CODE_USE_VERTEX": _VERTEX,
    "CLAUDE_CODE_USE_FOUNDRY": _Cloud(
        r"ANTHROPIC_FOUNDRY_\w+|AZURE_(?:TENANT_ID|CLIENT_\w+|CONFIG_DIR)",
        (),
        ("~/.azure", "$AZURE_CONFIG_DIR"),
    ),
}


def login_of(project: Project) -> Login:
    """The user's own line may start any of the CLIs, so it gets the logins of those installed."""
    tool, saved = project.config.tool, read_env_file(project.root / ".env.local")
    tool = "command" if tool == "acp" else tool
    names = [name for cli, names in TOKENS.items() if tool in (cli, "command") for name in names]
    login = Login(_named(project.variables, names), writable=tuple(keychains()))
    for cli, of_cli in (("claude", _claude), ("codex", _codex), ("amp", _amp)):
        if tool == cli or (tool == "command" and shutil.which(cli)):
            login |= of_cli(project, saved)
    for cli, program in PROGRAMS.items():
        if tool == cli or cli in programs_started_by(project.config.agent_line):
            login |= _acp_files(program) | _acp_variables(program, project, saved)
        elif tool == "command" and shutil.which(program_of(cli)):
            login |= _acp_files(program)
    # A gateway's token must not go to the usual host, nor a subscriber's to the app's gateway.
    keys = {"ANTHROPIC_AUTH_TOKEN", *{"ANTHROPIC_API_KEY"}.intersection(project.config.pass_env)}
    if tool in ("claude", "command"):
        login |= Login(_named(project.variables if keys & saved.keys() else os.environ, _GATEWAY))
    return login


def login_variables(project: Project) -> dict[str, str]:
    """Of each agent, for a scheduled job that may start them all."""
    logins = map(login_of, project.with_each_agent)
    return {name: value for login in logins for name, value in login.variables.items()}


def stored_logins() -> list[Path]:
    homes = [claude_home(), codex_home(), *(p.home() for p in PROGRAMS.values() if p.home)]
    files = [path for home in homes for path in (*home.login_files, *home.secrets)]
    files += [spelled_out(name)[-1] for p in PROGRAMS.values() for name in p.login_files]
    return list(filter(Path.exists, (*files, amp_login_file())))


def _claude(project: Project, saved: Mapping[str, str]) -> Login:
    home = claude_home()
    login = Login(_matching(os.environ, _CLAUDE), homes=(home,))
    files = (home.folder / "settings.json", *sorted(project.root.glob(".claude/settings*.json")))
    switches = dict(project.variables)
    for path in files:
        switches |= manifests.table(manifests.read(path), "env")
    for switch, cloud in _CLAUDES_CLOUDS.items():
        if str(switches.get(switch, "")).lower() in ("1", "true", "yes", "on"):
            # Cloud keys in .env.local are the app's own, unless the switch stands beside them.
            login |= _in_cloud(cloud, project.variables if switch in saved else os.environ)
            login |= Login(_named(project.variables, [switch, "AWS_BEARER_TOKEN_BEDROCK"]))
    return login


def _codex(project: Project, saved: Mapping[str, str]) -> Login:
    config = users_settings(project)
    name = str(config.get("model_provider"))
    provider = manifests.table(config, "model_providers", name)
    keys = [provider.get("env_key"), *manifests.table(provider, "env_http_headers").values()]
    variables = _matching(os.environ, _CODEX) | _named(project.variables, list(map(str, keys)))
    login = Login(variables, homes=(codex_home(),))
    return login | _in_cloud(_AWS, os.environ) if name == "amazon-bedrock" else login


def _amp(project: Project, saved: Mapping[str, str]) -> Login:
    variables = _matching(project.variables if "AMP_API_KEY" in saved else os.environ, _AMP)
    login = amp_login_file()
    login.parent.mkdir(parents=True, exist_ok=True)
    return Login(variables, writable=(login.parent, login))


def _acp_files(program: Program) -> Login:
    folders = [spelled_out(name)[-1] for name in program.writable_folders]
    # OpenCode does not start without the folder of its settings, which it cannot make confined.
    for folder in (*folders, program.user_folder) if folders else ():
        folder.mkdir(parents=True, exist_ok=True)
    files = (spelled_out(name)[-1] for name in program.login_files)
    return Login({}, writable=(*folders, *files), homes=(program.home(),) if program.home else ())


def _acp_variables(program: Program, project: Project, saved: Mapping[str, str]) -> Login:
    # A key's address comes from where the key does. Other settings in .env.local are the app's.
    source = project.variables if saved.keys() & program.keys else os.environ
    settings = _matching(source, re.compile(program.settings_variables))
    login = Login(settings | _named(project.variables, program.keys))
    uses_vertex = settings.get("GOOGLE_GENAI_USE_VERTEXAI") == "true"
    return login | _in_cloud(_VERTEX, source) if uses_vertex else login


def _in_cloud(cloud: _Cloud, variables: Mapping[str, str]) -> Login:
    readable, renewed = (
        tuple(path for name in names for path in spelled_out(name))
        for names in (cloud.readable, cloud.renewed)
    )
    return Login(_matching(variables, re.compile(cloud.variables)), readable, renewed)


def _matching(variables: Mapping[str, str], names: re.Pattern[str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if names.fullmatch(name)}


def _named(variables: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    return {name: variables[name] for name in names if name in variables}
