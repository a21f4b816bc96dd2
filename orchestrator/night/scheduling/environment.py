"""The variables that a job gets from the shell that installs it, and those that it must not."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from orchestrator.adapters.agents.logins import login_variables
from orchestrator.adapters.stacks.detection import detect_for
from orchestrator.adapters.stacks.findings import texts
from orchestrator.core.secrets import may_hold_login
from orchestrator.gate.trees.environment import FORGE_TOKENS, SETTINGS, is_credential
from orchestrator.gate.trees.workspace import checks_of
from orchestrator.system.commandline import simple_commands
from orchestrator.system.config import AGENT_CLIS, PROVIDER_KEYS, program_of
from orchestrator.system.project import Project, read_env_file
from orchestrator.system.redaction import redact_output
from orchestrator.system.source_settings import CommandSettings

# What compound itself reads, besides what it passes on.
_OUR_OWN = re.compile(
    r"GH_CONFIG_DIR|GH_HOST|GNUPGHOME|GIT_CONFIG_GLOBAL|GITHUB_API_URL|GITHUB_REPOSITORY"
    r"|(?:ANTHROPIC|OPENAI|OPENROUTER)_BASE_URL|AI_GATEWAY_(?:URL|MODEL)|VIRTUAL_ENV"
)
_SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
_SHELL_BUILTIN = re.compile(
    r"cd|pushd|popd|export|set|source|exit|for|while|until|done|fi|case|esac|trap|wait|unset|eval"
)


def job_environment(shell: Mapping[str, str], login: Collection[str] = ()) -> dict[str, str]:
    """`login` has the names of the agent's own variables."""
    carried = {
        name: value
        for name, value in sorted(shell.items())
        if (_is_used(name) or name in login) and _may_be_written(name, value)
    }
    defaults = {"HOME": str(Path.home()), "LANG": "C.UTF-8"}
    return {"PATH": ""} | defaults | carried | {"PATH": _lasting_path(shell.get("PATH", ""))}


def _is_used(name: str) -> bool:
    return bool(SETTINGS.fullmatch(name) or _OUR_OWN.fullmatch(name))


def _may_be_written(name: str, value: str) -> bool:
    is_private = may_hold_login(value) or is_credential(name, value)
    return bool(value) and value.isprintable() and not is_private and redact_output(value) == value


def _lasting_path(path: str) -> str:
    """Keeps the whole PATH in its order, since a check starts tools that its line does not name."""
    folders = [
        # fnm makes a link for each shell, which is gone by night.
        os.path.realpath(entry) if "fnm_multishells" in entry else entry
        for entry in (*path.split(os.pathsep), *_SYSTEM_PATH)
        if entry.startswith("/") and entry.isprintable() and os.access(entry, os.X_OK)
    ]
    return os.pathsep.join(dict.fromkeys(folders))


def only_in_the_shell(project: Project, carried: Mapping[str, str]) -> list[str]:
    """The variables that a run uses here, and that the job will lack."""
    keys = {*PROVIDER_KEYS, *FORGE_TOKENS, *login_variables(project), *project.config.pass_env}
    keys |= set(project.config.own_secrets)
    saved = read_env_file(project.root / ".env.local")
    return sorted(
        name
        for name, value in os.environ.items()
        if value and name not in carried and name not in saved
        if name in keys or _is_used(name)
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
    agents = (each.config for each in project.with_each_agent)
    lines = [
        *(program_of(each.tool) if each.tool in AGENT_CLIS else each.agent_line for each in agents),
        "git",
        *(texts(detect_for(project, checks).setup) if setup is None else setup),
        *checks,
        config.analyze_command,
        config.notify_command,
        *(source.command for source in config.sources if isinstance(source, CommandSettings)),
    ]
    programs = (words[0] for line in lines for words in simple_commands(line))
    named = (name for name in programs if re.fullmatch(r"\w[\w.+-]*", name))
    return [name for name in dict.fromkeys(named) if not _SHELL_BUILTIN.fullmatch(name)]


def locate_tools(project: Project, path: str) -> dict[str, str | None]:
    return {name: shutil.which(name, path=path) for name in tools_of(project)}
