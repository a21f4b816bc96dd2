"""The variables that a job gets from the shell that installs it, and those that it must not."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from orchestrator.commandline import simple_commands
from orchestrator.config import AGENT_CLIS
from orchestrator.models import PROVIDER_KEYS
from orchestrator.project import Project, read_env_file
from orchestrator.redaction import redact_output
from orchestrator.stacks import detect_setup
from orchestrator.trees.environment import FORGE_TOKENS
from orchestrator.trees.workspace import checks_of

AGENT_LOGINS = {
    "claude": ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"),
    "codex": ("CODEX_API_KEY",),
    "amp": ("AMP_API_KEY",),
}
# Named one by one, since a secret can hide under any other name.
_CARRIED = re.compile(
    r"HOME|USER|LOGNAME|SHELL|LANG|LC_ALL|LC_CTYPE|XDG_(?:CONFIG|DATA|STATE|CACHE)_HOME"
    r"|COMPOUNDED_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|GH_CONFIG_DIR|GH_HOST|GNUPGHOME"
    r"|GIT_CONFIG_(?:GLOBAL|NOSYSTEM)|GITHUB_API_URL|GITHUB_REPOSITORY"
    r"|(?:ANTHROPIC|OPENAI|OPENROUTER)_BASE_URL|AI_GATEWAY_(?:URL|MODEL)"
    r"|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|NODE_PATH|GO(?:PATH|ROOT)|(?:PYENV|RBENV|DOTNET)_ROOT"
    r"|(?:JAVA|ANDROID|CARGO|RUSTUP|VOLTA|PNPM|GEM)_HOME|NVM_DIR|(?:ASDF|MISE)_DATA_DIR"
    r"|SSL_CERT_(?:FILE|DIR)|REQUESTS_CA_BUNDLE|NODE_EXTRA_CA_CERTS|(?i:(?:https?|all|no)_proxy)"
    r"|AGENT_BROWSER_(?:EXECUTABLE_PATH|ARGS)"
)
_LOGIN_IN_URL = re.compile(r"^(?!/)[^/]*@|://[^/]*@|://.*\?")
_SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
_BUILTINS = {"cd", "pushd", "popd", "export", "set", "source", "exit", "for", "while", "until",
             "done", "fi", "case", "esac", "trap", "wait", "unset", "eval"}  # fmt: skip


def job_environment(shell: Mapping[str, str]) -> dict[str, str]:
    carried = {
        name: value
        for name, value in sorted(shell.items())
        if _CARRIED.fullmatch(name) and value and value.isprintable() and _is_public(value)
    }
    defaults = {"HOME": str(Path.home()), "LANG": "C.UTF-8"}
    return {"PATH": _lasting_path(shell.get("PATH", ""))} | defaults | carried


def _is_public(value: str) -> bool:
    return not _LOGIN_IN_URL.search(value) and redact_output(value) == value


def _lasting_path(path: str) -> str:
    """All of it in its order, since a check starts tools that its line does not name."""
    folders = [
        # fnm makes a link for each shell, which is gone by night.
        os.path.realpath(entry) if "fnm_multishells" in entry else entry
        for entry in (*path.split(os.pathsep), *_SYSTEM_PATH)
        if entry.startswith("/") and entry.isprintable() and os.access(entry, os.X_OK)
    ]
    return os.pathsep.join(dict.fromkeys(folders))


def only_in_the_shell(project: Project, carried: Mapping[str, str]) -> list[str]:
    """The variables that a run uses here, and that the job will lack."""
    config = project.config
    keys = {*PROVIDER_KEYS, *FORGE_TOKENS, *AGENT_LOGINS.get(config.tool, ()), *config.pass_env}
    saved = read_env_file(project.root / ".env.local")
    return sorted(
        name
        for name, value in os.environ.items()
        if value and name not in carried and name not in saved
        if name in keys or _CARRIED.fullmatch(name)
    )


def lacking(names: list[str]) -> tuple[str, str]:
    """The problem and its fix."""
    return (
        f"Set only in your shell, so the job will lack: {', '.join(names)}.",
        "Put what it needs into .env.local, and have git ignore that file.",
    )


def tools_of(project: Project) -> list[str]:
    """The programs that a run starts by name, as far as the config tells."""
    config, checks = project.config, checks_of(project)
    setup = config.setup_commands
    lines = [
        config.tool if config.tool in AGENT_CLIS else config.agent_command,
        "git",
        *(detect_setup(project.root, checks) if setup is None else setup),
        *checks,
        config.analyze_command,
        config.notify_command,
    ]
    programs = (words[0] for line in lines for words in simple_commands(line))
    named = (name for name in programs if re.fullmatch(r"\w[\w.+-]*", name))
    return [name for name in dict.fromkeys(named) if name not in _BUILTINS]


def locate_tools(project: Project, path: str) -> dict[str, str | None]:
    return {name: shutil.which(name, path=path) for name in tools_of(project)}
