"""Finds and reads the project's config. `schemas/config.schema.json` defines it."""

import difflib
import json
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from string import Formatter
from typing import Any

from orchestrator.core.settings import folded_key
from orchestrator.core.text import shorten
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json, read_text
from orchestrator.system.schema import load_schema, violations

AGENT_CLIS = ("amp", "claude", "codex")
TOOLS = (*AGENT_CLIS, "command")
_PHASES = (
    "analyze", "prd", "tasks", "implement", "repair", "distill", "brief", "verify-skill", "default",
)  # fmt: skip
_OTHER_NAMES = {"execute": "implement", "loop": "implement", "agent": "tool"}
_COMMENT_KEY = re.compile(r"//|#|[_$]*comment", re.IGNORECASE)
_NUMBER = re.compile(r"\s*\d{1,9}(?:\.\d{1,2})?\s*")
_TITLE_FIELDS = ("id", "title", "title_lower")
_REF_PREFIX = re.compile(r"(?:\w[\w+-]*(?:\.[\w+-]+)*(?<!\.lock)/)*(?:\w[\w+-]*)?")


@dataclass(frozen=True)
class Config:
    """`None` stands for an absent key whose value is detected from the project."""

    tool: str
    agent_command: str = ""
    reports_dir: str = "./reports"
    output_dir: str = "./scripts/compound"
    branch_prefix: str = "compound/"
    analyze_command: str = ""
    quote_ignored_reports: bool = False
    quality_checks: tuple[str, ...] | None = None
    allow_no_passing_checks: bool = False
    setup_commands: tuple[str, ...] | None = None
    teardown_commands: tuple[str, ...] = ()
    copy_files: tuple[str, ...] = ()
    format_command: str | None = None
    commit_title: str = "feat: {id} - {title}"
    protected_paths: tuple[str, ...] = ()
    max_file_megabytes: float = 5
    max_iterations: int = 25
    max_attempts: int = 3
    max_minutes: float = 360
    max_cost_usd: float = 25
    agent_timeout_minutes: float = 45
    agent_silence_minutes: float | None = None
    check_timeout_minutes: float = 20
    models: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    sandbox: bool = True
    writable_paths: tuple[str, ...] = ()
    jobs: int = 1
    max_open_pull_requests: int = 3
    max_report_age_days: float = 7
    max_review_rounds: int = 3
    review_bots: tuple[str, ...] = ()
    notify_command: str = ""

    def title_for(self, task_id: str, title: str) -> str:
        lower = title[:1].lower() + title[1:]
        return self.commit_title.format(id=task_id, title=title, title_lower=lower)

    def model_for(self, phase: str) -> str | None:
        fallback = "implement" if phase == "repair" else "default"
        return self.models.get(phase) or self.models.get(fallback) or self.models.get("default")


def load_config(path: Path | None, warn: Callable[[str], None]) -> Config:
    document = parse_json(read_text(path), path) if path else {}
    if not isinstance(document, dict):
        raise BadInput(f"{path} is not a JSON object.", "Start from config.example.json.")
    schema = load_schema("config")
    values = _known_values(document, schema["properties"], lambda w: warn(f"{path}: {w}"))
    if isinstance(values.get("tool"), str):
        values["tool"] = values["tool"].strip().lower()
        if values["tool"] not in TOOLS:
            raise BadInput(
                f'{path}: tool "{values["tool"]}" is not one of {", ".join(TOOLS)}.'
                + _near(re.split(r"[\W_]", values["tool"])[0], TOOLS),
                'For any other agent set "tool": "command", and "agentCommand" to a shell line '
                "that reads the prompt from stdin.",
            )
    if problems := violations(values, schema):
        raise BadInput(
            f"{path}: {'; '.join(problems)}.",
            "Mend it; compound's docs/configuration.md lists the keys.",
        )
    values.pop("$schema", None)
    values["env"] = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in values.get("env", {}).items()
    }
    values.setdefault("tool", "command" if values.get("agentCommand") else _installed_tool())
    config = Config(**{_snake_case(key): _frozen(value) for key, value in values.items()})
    _check_meaning(config, path)
    for phase in (name for name in config.models if name not in _PHASES):
        warn(f'{path}: "{phase}" in models is no phase, and is ignored.{_near(phase, _PHASES)}')
    if config.agent_command and config.tool != "command":
        warn(f'{path}: agentCommand is ignored, since the tool is "{config.tool}", not "command".')
    if config.branch_prefix[-1:].isalnum():
        warn(f'{path}: branchPrefix runs into the name. Did you mean "{config.branch_prefix}/"?')
    return config


def _known_values(
    document: dict[str, Any], keys: dict[str, Any], warn: Callable[[str], None]
) -> dict[str, Any]:
    by_spelling = {key.lower(): key for key in keys}
    values = {}
    for written, value in document.items():
        key = by_spelling.get(folded_key(written))
        if key is None:
            if not _COMMENT_KEY.match(written):
                warn(f'unknown key "{shorten(written, 60)}" is ignored.{_near(written, keys)}')
        elif key != written and key in document:
            warn(f'"{written}" is ignored, since "{key}" is there too.')
        elif isinstance(value, list):
            values[key] = [item for item in value if not isinstance(item, str) or item.strip()]
        elif value is not None and (key, value) != ("tool", ""):
            values[key] = _as_typed(value, keys[key].get("type"))
    return values


def _as_typed(value: Any, wanted: object) -> Any:
    """compound-product read its config with jq, to which 25 and "25" are the same."""
    if isinstance(value, str) and wanted in ("integer", "number") and _NUMBER.fullmatch(value):
        value = float(value)
    if isinstance(value, str) and wanted == "boolean":
        return {"true": True, "false": False}.get(value.strip().lower(), value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _near(written: str, names: Iterable[str]) -> str:

    by_spelling = {name.lower(): name for name in names}
    word = re.sub(r"[\W_]", "", written[:60]).lower()
    close = difflib.get_close_matches(word, by_spelling, n=1, cutoff=0.75)
    close += [name for name in by_spelling if len(word) > 3 and word in name]
    meant = _OTHER_NAMES.get(word) or (by_spelling[close[0]] if close else "")
    return f' Did you mean "{meant}"?' if meant in by_spelling.values() else ""


def _installed_tool() -> str:
    return next((tool for tool in AGENT_CLIS if shutil.which(tool)), "claude")


def _snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital.group().lower(), key)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _check_meaning(config: Config, path: Path | None) -> None:
    if not _REF_PREFIX.fullmatch(config.branch_prefix):
        raise BadInput(
            f'{path}: branchPrefix "{config.branch_prefix}" cannot start a git branch name.',
            'Use letters, digits, "-" and "/", as in "compound/".',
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
    try:
        named = {name for _, name, _, _ in Formatter().parse(config.commit_title)}
        if unknown := named - {None, *_TITLE_FIELDS}:
            raise ValueError(f"{{{unknown.pop()}}} is no field")
        config.title_for("", "")
    except (ValueError, KeyError, IndexError) as error:
        raise BadInput(
            f"{path}: commitTitle cannot be filled in: {error}.",
            "Its fields are {id}, {title} and {title_lower}.",
        ) from error
