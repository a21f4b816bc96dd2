"""Reads the project's config. `schemas/config.schema.json` describes the same keys to editors."""

import difflib
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, get_args, get_type_hints

import msgspec
from msgspec import Meta

from orchestrator.core.settings import as_number, folded_key
from orchestrator.core.text import shorten
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json, read_text
from orchestrator.system.source_settings import (
    CommandSettings,
    SourceSettings,
    fault_in_sources,
    read_sources,
    secret_variables,
)

AGENT_CLIS = ("amp", "claude", "codex", "gemini", "copilot", "opencode", "qwen", "cursor")
TOOLS = (*AGENT_CLIS, "acp", "command")
PHASES = (
    "analyze", "prd", "tasks", "implement", "repair", "review", "distill", "brief",
    "verify-skill", "setup",
)  # fmt: skip
PROVIDER_KEYS = (
    "VERCEL_OIDC_TOKEN",
    "AI_GATEWAY_API_KEY",
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
)
_MODEL_KEYS = (*PHASES, "default", "escalate")
_OTHER_NAMES = {"execute": "implement", "loop": "implement", "agent": "tool"}
_COMMENT_KEY = re.compile(r"//|#|[_$]*comment", re.IGNORECASE)
_TITLE_FIELDS = ("id", "type", "title", "title_lower")
_REF_PREFIX = re.compile(r"(?:\w[\w+-]*(?:\.[\w+-]+)*(?<!\.lock)/)*(?:\w[\w+-]*)?")
# What git-check-ref-format(1) forbids, and a start that would read as an option.
_NO_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(?:/|$)")

_MOST_FAULTS_NAMED = 8

# A description completes the sentence "The key must be ...".
_Text = Annotated[str, Meta(description="a string")]
_NotBlank = Annotated[str, Meta(pattern=r"\S", description="a string that is not blank")]
_Texts = Annotated[tuple[str, ...], Meta(description="an array of strings")]
_Switch = Annotated[bool, Meta(description="true or false")]
_Amount = Annotated[float, Meta(gt=0, le=10**6, description="a number above 0, up to 1000000")]
_Tries = Annotated[int, Meta(ge=1, le=10**6, description="a whole number from 1 to 1000000")]
_Quota = Annotated[int, Meta(ge=0, le=1000, description="a whole number from 0 to 1000")]
_Jobs = Annotated[int, Meta(ge=1, le=64, description="a whole number from 1 to 64")]
_WithoutNul = Annotated[str, Meta(pattern=r"^[^\x00]*$")]
_Paths = Annotated[tuple[_WithoutNul, ...], Meta(description="a list of paths")]
_Arguments = Annotated[
    tuple[_WithoutNul, ...], Meta(description='a list of strings, such as ["--effort", "high"]')
]
_Models = Annotated[Mapping[str, str], Meta(description="an object of model names")]
_Sources = Annotated[tuple[SourceSettings, ...], Meta(description="a list of objects")]
_Variables = Annotated[
    Mapping[str, _WithoutNul],
    Meta(description="an object of numbers, booleans and strings without NUL"),
]


@dataclass(frozen=True)
class Config:
    """`None` stands for an absent key whose value is detected from the project."""

    tool: _Text
    agent_command: _Text = ""
    acp_command: _Text = ""
    agent_args: _Arguments = ()
    instructions: _Text = ""
    fallback_tool: _Text = ""
    reports_dir: _NotBlank = "./reports"
    output_dir: _NotBlank = "./scripts/compound"
    branch_prefix: _Text = "compound/"
    base_branch: _Text = ""
    analyze_command: _Text = ""
    quote_ignored_reports: _Switch = False
    quality_checks: _Texts | None = None
    allow_no_passing_checks: _Switch = False
    setup_commands: _Texts | None = None
    teardown_commands: _Texts = ()
    copy_files: _Texts = ()
    format_command: _Text | None = None
    commit_title: _NotBlank | None = None
    protected_paths: _Texts = ()
    max_file_megabytes: _Amount = 5
    max_iterations: _Tries = 25
    max_attempts: _Tries = 3
    max_minutes: _Amount = 360
    max_cost_usd: _Amount = 25
    agent_timeout_minutes: _Amount = 45
    agent_silence_minutes: _Amount | None = None
    check_timeout_minutes: _Amount = 20
    models: _Models = field(default_factory=dict)
    provider_keys: _Texts = PROVIDER_KEYS
    pass_env: _Texts = ()
    env: _Variables = field(default_factory=dict)
    sandbox: _Switch = True
    writable_paths: _Paths = ()
    jobs: _Jobs = 1
    review: _Switch = True
    review_tool: _Text = ""
    max_open_pull_requests: _Quota = 3
    max_report_age_days: _Amount = 7
    max_review_rounds: _Quota = 3
    review_bots: _Texts = ()
    notify_command: _Text = ""
    notify: _Texts = ()
    notify_when_idle: _Switch = False
    sources: _Sources = ()

    @property
    def own_secrets(self) -> tuple[str, ...]:
        """The variables for the sources and for `notify`, which only compound itself may have."""
        return secret_variables(self.sources, self.notify)

    @property
    def agent_line(self) -> str:
        """The user's own shell line that starts the agent, if the tool is one."""
        return {"command": self.agent_command, "acp": self.acp_command}.get(self.tool, "")

    @property
    def for_the_reviewer(self) -> "Config":
        """Another vendor's agent would not know the first one's models or flags."""
        if self.review_tool in ("", self.tool):
            return self
        own = {phase: name for phase, name in self.models.items() if phase == "review"}
        return replace(self, tool=self.review_tool, models=own, agent_args=(), fallback_tool="")

    @property
    def for_the_fallback(self) -> "Config | None":
        if self.fallback_tool in ("", self.tool):
            return None
        return replace(self, tool=self.fallback_tool, models={}, agent_args=())

    def model_for(self, phase: str) -> str | None:
        fallback = "implement" if phase == "repair" else "default"
        return self.models.get(phase) or self.models.get(fallback) or self.models.get("default")


@dataclass(frozen=True)
class _Key:
    """A field of `Config`, as the file has it."""

    attribute: str
    kind: Any

    @property
    def name(self) -> str:
        first, *others = self.attribute.split("_")
        return first + "".join(map(str.capitalize, others))

    def fault(self, value: object) -> str | None:
        """It quotes no entry of a list or an object, since that may be a secret."""
        if self._takes(value):
            return None
        if self.name == "sources" and isinstance(value, list):
            return fault_in_sources(value)
        wanted = f"{self.name} must be {self.kind.__metadata__[0].description}"
        if isinstance(value, dict) and self._takes({}):
            wrong = next(name for name in value if not self._takes({name: value[name]}))
            return f'{wanted}, and its entry "{shorten(wrong, 60)}" does not fit'
        if isinstance(value, list) and self._takes([]):
            number = next(n for n, item in enumerate(value, 1) if not self._takes([item]))
            return f"{wanted}, and its entry {number} does not fit"
        if isinstance(value, dict | list):
            return f"{wanted}, not {'an object' if isinstance(value, dict) else 'a list'}"
        return f"{wanted}, not {shorten(json.dumps(value, ensure_ascii=False), 60)}"

    def _takes(self, value: object) -> bool:
        try:
            msgspec.convert(value, self.kind)
        except (msgspec.ValidationError, UnicodeEncodeError):  # JSON allows half a character.
            return False
        return True


def load_config(path: Path | None, warn: Callable[[str], None]) -> Config:
    document = parse_json(read_text(path), path) if path else {}
    if not isinstance(document, dict):
        raise BadInput(f"{path} is not a JSON object.", "Start from config.example.json.")
    given = _known_values(document, lambda warning: warn(f"{path}: {warning}"))
    if faults := [fault for key, value in given.items() if (fault := key.fault(value))]:
        raise BadInput(
            f"{path}: {'; '.join(faults[:_MOST_FAULTS_NAMED])}.",
            "Mend it; compound's docs/configuration.md lists the keys.",
        )
    values = {key.attribute: _frozen(value) for key, value in given.items()}
    values.setdefault("tool", _implied_tool(values))
    named = {key: values[key] for key in ("tool", "review_tool", "fallback_tool") if key in values}
    tools = {key: name.strip().lower() or name for key, name in named.items()}
    values["sources"] = read_sources(values.get("sources", ()))
    config = Config(**values | tools)
    _check_meaning(config, path)
    for warning in _warnings(config):
        warn(f"{path}: {warning}")
    return config


def _warnings(config: Config) -> Iterator[str]:
    """About values that are valid, and probably not what the user meant."""
    for phase in (name for name in config.models if name not in _MODEL_KEYS):
        yield f'"{phase}" in models is no phase, and is ignored.{_near(phase, _MODEL_KEYS)}'
    tools = (config.tool, config.review_tool, config.fallback_tool)
    if config.agent_command and "command" not in tools:
        yield f'agentCommand is ignored, since the tool is "{config.tool}", not "command".'
    if config.acp_command and "acp" not in tools:
        yield f'acpCommand is ignored, since the tool is "{config.tool}", not "acp".'
    for line in _shell_lines(config):
        if unseen := [char for char in line if not (char.isprintable() or char in "\t\n")]:
            yield (
                f'"{shorten(line, 60)}" holds U+{ord(unseen[0]):04X}, which cannot be seen and '
                "which a shell does not take for a space. Type the line again."
            )
    if config.fallback_tool == config.tool:
        yield "fallbackTool is ignored, since it is the tool itself."
    if config.branch_prefix[-1:].isalnum():
        yield f'branchPrefix runs into the name. Did you mean "{config.branch_prefix}/"?'


def _shell_lines(config: Config) -> list[str]:
    return [
        *(config.quality_checks or ()),
        *(config.setup_commands or ()),
        *config.teardown_commands,
        *(source.command for source in config.sources if isinstance(source, CommandSettings)),
        config.agent_command,
        config.acp_command,
        config.analyze_command,
        config.format_command or "",
        config.notify_command,
    ]


def _keys() -> Iterator[_Key]:
    for attribute, kind in get_type_hints(Config, include_extras=True).items():
        is_optional = type(None) in get_args(kind)
        yield _Key(attribute, get_args(kind)[0] if is_optional else kind)


def _known_values(document: dict[str, Any], warn: Callable[[str], None]) -> dict[_Key, Any]:
    by_spelling = {folded_key(key.name): key for key in _keys()}
    values = {}
    for written, value in document.items():
        key = by_spelling.get(folded_key(written))
        if key is None:
            if written != "$schema" and not _COMMENT_KEY.match(written):
                names = ["$schema", *(known.name for known in by_spelling.values())]
                warn(f'unknown key "{shorten(written, 60)}" is ignored.{_near(written, names)}')
        elif key.name != written and key.name in document:
            warn(f'"{written}" is ignored, since "{key.name}" is there too.')
        elif value is not None and (key.name, value) != ("tool", ""):
            values[key] = _as_meant(value, key)
    return values


def _as_meant(value: Any, key: _Key) -> Any:
    """Forgives what has only one meaning, such as a number in quotes or a blank entry."""
    wanted = get_args(key.kind)[0]
    if isinstance(value, str) and key.name == "notify":
        value = [value]
    if isinstance(value, list):
        return [item for item in value if not isinstance(item, str) or item.strip()]
    if isinstance(value, dict) and key.name == "env":
        return {
            name: json.dumps(item) if isinstance(item, int | float) else item
            for name, item in value.items()
        }
    if wanted in (int, float):
        value = as_number(value)
    if isinstance(value, str) and wanted is bool:
        return {"true": True, "false": False}.get(value.strip().lower(), value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _near(written: str, names: Iterable[str]) -> str:
    by_spelling = {name.lower(): name for name in names}
    word = re.sub(r"[\W_]", "", written[:60]).lower()
    close = difflib.get_close_matches(word, by_spelling, n=1, cutoff=0.75)
    close += [name for name in by_spelling if len(word) > 3 and word in name]
    meant = _OTHER_NAMES.get(word) or (by_spelling[close[0]] if close else "")
    return f' Did you mean "{meant}"?' if meant in by_spelling.values() else ""


def program_of(tool: str) -> str:
    """`cursor` itself is the editor. Its CLI is `agent`, and has an older name that says more."""
    if tool == "cursor":
        return "cursor-agent" if shutil.which("cursor-agent") else "agent"
    return tool


def _implied_tool(values: Mapping[str, Any]) -> str:
    """The user's own line if the config has one, or else the first agent that is installed."""
    if values.get("agent_command"):
        return "command"
    if values.get("acp_command"):
        return "acp"
    return next((tool for tool in AGENT_CLIS if shutil.which(program_of(tool))), "claude")


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _check_meaning(config: Config, path: Path | None) -> None:
    if config.tool not in TOOLS:
        raise BadInput(
            f'{path}: tool "{config.tool}" is not one of {", ".join(TOOLS)}.'
            + _near(re.split(r"[\W_]", config.tool)[0], TOOLS),
            'For any other agent set "acpCommand" to a shell line that speaks the Agent Client '
            'Protocol, or "agentCommand" to one that reads the prompt from stdin.',
        )
    for key, tool, job in (
        ("reviewTool", config.review_tool, "give the second opinion"),
        ("fallbackTool", config.fallback_tool, "take over at a usage limit"),
    ):
        if tool not in ("", *TOOLS):
            raise BadInput(
                f'{path}: {key} "{shorten(tool, 60)}" is not one of {", ".join(TOOLS)}.'
                + _near(re.split(r"[\W_]", tool)[0], TOOLS),
                f"Name the agent that is to {job}, or take the key out.",
            )
    if not _REF_PREFIX.fullmatch(config.branch_prefix):
        raise BadInput(
            f'{path}: branchPrefix "{config.branch_prefix}" cannot start a git branch name.',
            'Use letters, digits, "-" and "/", as in "compound/".',
        )
    if _NO_BRANCH.search(config.base_branch):
        raise BadInput(
            f"{path}: baseBranch {json.dumps(shorten(config.base_branch, 60))} is no branch name.",
            'Write it as "develop", or with its remote as "upstream/develop".',
        )
    if not set(config.provider_keys) <= set(PROVIDER_KEYS):
        raise BadInput(
            f"{path}: an entry of providerKeys is not one of {', '.join(PROVIDER_KEYS)}.",
            "List the names of variables there, and keep their values in .env.local.",
        )
    for name in (*config.env, *config.pass_env):
        if re.search(r"^$|[=\0\s$*]", name):
            raise BadInput(
                f'{path}: "{shorten(name.partition("=")[0], 60)}" is not just a variable\'s name.',
                'List whole names in "passEnv", and set values as in "env": {"NAME": "value"}.',
            )
    for name in config.copy_files:
        if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).parts:
            raise BadInput(
                f'{path}: copyFiles entry "{name}" is not a path inside the repository.',
                "Give it relative to the repository's root.",
            )
    _check_commit_title(config.commit_title or "", path)


def _check_commit_title(title: str, path: Path | None) -> None:
    try:
        named = {name for _, name, _, _ in Formatter().parse(title)}
        if unknown := named - {None, *_TITLE_FIELDS}:
            raise ValueError(f"{{{unknown.pop()}}} is no field")
        title.format_map(dict.fromkeys(_TITLE_FIELDS, ""))
    except (ValueError, KeyError, IndexError) as error:
        raise BadInput(
            f"{path}: commitTitle cannot be filled in: {error}.",
            "Its fields are {id}, {type}, {title} and {title_lower}.",
        ) from error
