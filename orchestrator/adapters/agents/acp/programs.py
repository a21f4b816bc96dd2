"""What the protocol does not tell about each program that has a name as a `tool`.

The adapter, the logins, the trees, `init` and the scheduled jobs all read this table.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

import json5

from orchestrator.adapters.sandbox.agent_home import AgentHome
from orchestrator.adapters.sandbox.places import spelled_out
from orchestrator.adapters.stacks.manifests import table, text_of
from orchestrator.system.commandline import simple_commands
from orchestrator.system.config import program_of
from orchestrator.system.errors import BadInput
from orchestrator.system.files import expand_home

_EXTENSIONS = ("skills", "agents", "commands", "extensions", "hooks", "*.md", "*.sh")


class Counted(Enum):
    """What the tokens in the result of a prompt stand for."""

    TURN = auto()
    SESSION = auto()
    LAST_REQUEST = auto()


@dataclass(frozen=True)
class Program:
    """The defaults are those of a program that compound knows nothing of."""

    title: str
    install: str = ""
    """A shell line."""
    login_fix: str = "Log in to the agent that acpCommand starts, or name its key in passEnv."

    # How it is started.
    arguments: tuple[str, ...] = ()
    subcommand: tuple[str, ...] = ()
    """It follows all flags."""
    reading_arguments: tuple[str, ...] = ()
    model_flag: str = ""
    """Without one, the model is chosen through the protocol."""
    variables: Callable[[Mapping[str, str], bool], Mapping[str, str]] = lambda given, reads: {}
    """From those of its login, and whether the phase only reads."""
    sandbox_switch: str = ""
    """The variable that turns off its own sandbox, which cannot start inside ours."""
    auth_method: str = ""
    """What makes it use a stored login, if it asks to be authenticated."""

    # What it needs of the user's.
    keys: tuple[str, ...] = ()
    """A workflow asks for the first."""
    settings_variables: str = ""
    """A pattern of names."""
    home: Callable[[], AgentHome] | None = None
    writable_folders: tuple[str, ...] = ()
    login_files: tuple[str, ...] = ()
    """Those outside its home. It may renew them."""
    skills_home: str = ""
    """The folder that holds its `skills`, where that is not its home."""
    project_settings: tuple[str, ...] = ()
    project_instructions: tuple[str, ...] = ()
    loads_agents_md: bool = False

    # How it behaves in a dialogue. The texts are patterns.
    own_tools: str = ""
    """Matches the id or first title of a call that is of no known kind, and yet not MCP's."""
    denied_by_rule: str = ""
    """Found in the result of a call that one of the user's rules forbids."""
    denied_commands: Callable[[Path], list[str]] = lambda checkout: []
    """The starts of commands that the user denies, and that it asks about all the same."""
    notice: str = ""
    """Matches a piece of its text that is the program's own remark, and no part of the answer."""
    failure: str = ""
    """Starts the last piece of its text, where it reports a failure as if it were an answer."""
    result_counts: Counted = Counted.TURN
    counts_thoughts_apart: bool = False
    own_prompt_tokens: int = 0
    """About how many it adds to each request, if it does not tell the size of its context."""
    priced_as: Mapping[str, str] = field(default_factory=dict)
    """For a name that leaves the choice to the program: the dearest model that it may choose."""

    @property
    def user_folder(self) -> Path:
        """It holds the user's `skills`."""
        if self.home and not self.skills_home:
            return self.home().folder
        return spelled_out(self.skills_home)[-1]


def _folder(variable: str, usual: str) -> Path:
    return expand_home(os.environ.get(variable) or usual).absolute()


def _gemini_home() -> AgentHome:
    folder = _folder("GEMINI_CLI_HOME", "~") / ".gemini"
    settings = ("settings.json", "GEMINI.md", ".env", "policies", "../.agents", *_EXTENSIONS)
    state = ("google_accounts.json", "installation_id")
    secrets = (folder / "gemini-credentials.json", folder / "mcp-oauth-tokens.json")
    copied = (*(folder / name for name in state), *secrets)
    return AgentHome(
        folder, "GEMINI_CLI_HOME", "oauth_creds.json", settings, copied, secrets, ".gemini"
    )


def _gemini_denied_commands(checkout: Path) -> list[str]:
    """Its manual still has `run_shell_command(git push)` in `tools.exclude` block that command."""
    starts = []
    for folder in (_gemini_home().folder, checkout / ".gemini"):
        with suppress(ValueError, RecursionError):  # It refuses to start on such a file.
            settings = json5.loads(text_of(folder / "settings.json"))
            for entry in table(settings, "tools").get("exclude") or ():
                starts += re.findall(r"^(?:run_shell_command|ShellTool)\((.+)\)$", str(entry))
    return starts


def _qwen_home() -> AgentHome:
    folder = _folder("QWEN_HOME", "~/.qwen")
    settings = ("settings.json", "QWEN.md", ".env", "rules", *_EXTENSIONS)
    secrets = (folder / "mcp-oauth-tokens.json",)
    return AgentHome(folder, "QWEN_HOME", "oauth_creds.json", settings, secrets, secrets)


def _copilot_home() -> AgentHome:
    folder = _folder("COPILOT_HOME", "~/.copilot")
    files = ("settings.json", "mcp-config.json", "lsp-config.json", "permissions-config.json")
    settings = (*files, "instructions", "installed-plugins", *_EXTENSIONS)
    mixed = (folder / "config.json",)
    return AgentHome(folder, "COPILOT_HOME", None, settings, mixed, mixed)


def _cursor_home() -> AgentHome:
    xdg = os.environ.get("XDG_CONFIG_HOME")
    folder = _folder("CURSOR_CONFIG_DIR", f"{xdg}/cursor" if xdg else "~/.cursor")
    settings = ("mcp.json", "hooks.json", "rules", *_EXTENSIONS)
    return AgentHome(folder, "CURSOR_CONFIG_DIR", None, settings, (folder / "cli-config.json",))


def _opencode_variables(given: Mapping[str, str], reads: bool) -> dict[str, str]:
    name = "OPENCODE_CONFIG_CONTENT"
    try:
        config: dict[str, Any] = {**json5.loads(given.get(name) or "{}")}
        # It allows every MCP tool unless told. Their names have a "_", and the rules in `tools`
        # come before those in `permission`, so the user's own allow rules still win.
        config["tools"] = {"*_*": False, "external_directory": True, **config.get("tools", {})}
        config.setdefault("experimental", {})["continue_loop_on_deny"] = True
        config["snapshot"] = False  # It would keep a copy of every tree for ever.
        if reads:
            denied = dict.fromkeys(("edit", "bash", "task", "webfetch", "websearch", "*_*"), "deny")
            config["default_agent"] = "build"
            build = config.setdefault("agent", {}).setdefault("build", {})
            build["permission"] = {**build.get("permission", {}), **denied}
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise BadInput(
            f"The variable {name} is not a JSON object of OpenCode's settings.", "Mend or unset it."
        ) from error
    return {name: json.dumps(config), "OPENCODE_DISABLE_AUTOUPDATE": "true"}


ANY_PROGRAM = Program("The agent that acpCommand starts")
PROGRAMS = {
    "gemini": Program(
        "Gemini CLI",
        "npm install -g @google/gemini-cli",
        "Run `gemini` and sign in, or set GEMINI_API_KEY.",
        arguments=("--acp",),
        reading_arguments=("--admin-policy", str(Path(__file__).with_name("gemini_reading.toml"))),
        model_flag="--model",
        # In a folder that it does not trust, it ignores the project's settings and deny rules.
        variables=lambda given, reads: {"GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "true"},
        sandbox_switch="GEMINI_SANDBOX",
        keys=("GEMINI_API_KEY",),
        settings_variables=r"GEMINI_(?!API_KEY|CLI_IDE)\w+"
        r"|GOOGLE_(?:GENAI_\w+|\w+_BASE_URL|CLOUD_(?:PROJECT(?:_ID)?|LOCATION))",
        home=_gemini_home,
        project_settings=(".gemini/settings.json",),
        project_instructions=("GEMINI.md", ".geminiignore"),
        own_tools=r"activate_skill__.*",
        denied_by_rule=r"^Tool execution for .* denied by policy",
        denied_commands=_gemini_denied_commands,
        counts_thoughts_apart=True,
        priced_as=dict.fromkeys(("auto", "auto-gemini-3", "pro"), "gemini-3.1-pro-preview"),
    ),
    "copilot": Program(
        "Copilot CLI",
        "npm install -g @github/copilot",
        "Run `copilot login`, or set COPILOT_GITHUB_TOKEN. It never gets the forge's token.",
        arguments=("--acp", "--no-auto-update", "--no-ask-user", "--disable-builtin-mcps"),
        reading_arguments=("--deny-tool=write", "--deny-tool=shell", "--deny-tool=url"),
        model_flag="--model",
        keys=("COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"),
        settings_variables=r"COPILOT_(?!ALLOW_ALL|\w*(?:TOKEN|KEY)$)\w+|GH_HOST",
        home=_copilot_home,
        project_settings=(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
        project_instructions=(".github/copilot-instructions.md",),
        loads_agents_md=True,
        denied_by_rule=r"^Permission to run this tool was denied",
        notice=r"(?:Info|Warning): .+",
        failure=r"Error: ",
        result_counts=Counted.SESSION,
    ),
    "opencode": Program(
        "OpenCode",
        "npm install -g opencode-ai --allow-scripts=opencode-ai",
        "Run `opencode auth login`, or name your provider's key in passEnv.",
        arguments=("acp",),
        variables=_opencode_variables,
        keys=("OPENCODE_AUTH_CONTENT", "OPENCODE_API_KEY"),
        settings_variables=r"OPENCODE_(?!API_KEY|AUTH_|SERVER_|PID|CLIENT)\w+",
        writable_folders=("~/.local/share/opencode", "~/.local/state/opencode"),
        login_files=("~/.local/share/opencode/auth.json", "~/.local/share/opencode/mcp-auth.json"),
        skills_home="~/.config/opencode",
        project_settings=tuple(
            f"{folder}opencode.{suffix}"
            for folder in ("", ".opencode/")
            for suffix in ("json", "jsonc")
        ),
        loads_agents_md=True,
        own_tools=r"bash|read|edit|write|apply_patch|glob|grep|skill|task|todowrite|lsp|websearch",
        denied_by_rule=r"^The user has specified a rule which prevents",
        result_counts=Counted.LAST_REQUEST,
        own_prompt_tokens=8000,
    ),
    "cursor": Program(
        "Cursor CLI",
        "curl -fsS https://cursor.com/install | bash",
        "Run `agent login`, or set CURSOR_API_KEY.",
        subcommand=("acp",),
        model_flag="--model",
        variables=lambda given, reads: {"NO_OPEN_BROWSER": "1"},
        auth_method="cursor_login",
        keys=("CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"),
        settings_variables=r"CURSOR_(?:CONFIG_DIR|API_ENDPOINT)",
        home=_cursor_home,
        writable_folders=("~/.cursor/projects",),
        login_files=("~/.config/cursor/auth.json",),
        skills_home="~/.cursor",
        project_settings=(".cursor/cli.json", ".cursor/mcp.json", ".cursor/hooks.json"),
        project_instructions=(".cursor/rules/**/*.mdc", ".cursorignore"),
        loads_agents_md=True,
        own_prompt_tokens=8000,
    ),
    "qwen": Program(
        "Qwen Code",
        "npm install -g @qwen-code/qwen-code",
        "Run `qwen` and sign in, or set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL.",
        arguments=("--acp",),
        reading_arguments=("--exclude-tools=edit,write_file,run_shell_command,web_fetch",),
        model_flag="--model",
        variables=lambda given, reads: {"NO_BROWSER": "true"},
        sandbox_switch="QWEN_SANDBOX",
        keys=("OPENAI_API_KEY", "DASHSCOPE_API_KEY", "BAILIAN_CODING_PLAN_API_KEY"),
        settings_variables=r"QWEN_(?!\w*API_KEY|CODE_IDE|RUNTIME_DIR)\w+|OPENAI_(?:BASE_URL|MODEL)",
        home=_qwen_home,
        project_settings=(".qwen/settings.json",),
        project_instructions=("QWEN.md", ".qwenignore"),
        loads_agents_md=True,
        denied_by_rule=r"denied by permission rules",
    ),
}
"""By the config's `tool`."""


def programs_started_by(line: str) -> list[str]:
    started = {Path(words[0]).name for words in simple_commands(line)}
    return [tool for tool in PROGRAMS if program_of(tool) in started]
