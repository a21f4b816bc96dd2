"""Installs our skills for this machine's agents, and our hooks in Claude Code's settings."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from orchestrator.adapters.agents.acp.programs import PROGRAMS
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.core.files import OWNER_ONLY, replace_file
from orchestrator.session import hook
from orchestrator.session.folder import SECONDS_FOR_ALL_CHECKS
from orchestrator.session.skills.commands import COMMANDS
from orchestrator.system.config import program_of
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json, read_text, to_bytes, write_text
from orchestrator.system.jsonedit import set_member
from orchestrator.system.resources import resource
from orchestrator.system.text import digest

SKILLS = ("prd", "tasks")
# They need Claude Code's hooks.
SESSION_SKILLS = (
    "compound-loop",
    "cancel-compound",
    "compound-skills",
    "compound-load-skill",
    "compound-write-skill",
)
_HOMES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude"),
    "codex": ("CODEX_HOME", ".codex"),
    "amp": ("", ".config/amp"),
}
# Holds the digest of what we wrote, so that an upgrade replaces only a copy that nobody edited.
_MARK = ".installed-by-compound"
_OURS = re.compile(r"exec python3 -I -S .*orchestrator/session/hook\.py")
_RUNS_CHECKS = {"timeout": SECONDS_FOR_ALL_CHECKS + 200}
# The plugin has the same in hooks/hooks.json.
_EVENTS: dict[str, dict[str, int]] = {
    "UserPromptExpansion": _RUNS_CHECKS,
    "UserPromptSubmit": {},
    "PreToolUse": {},
    "PostToolUse": {},
    "Stop": _RUNS_CHECKS,
    "SessionStart": {},
    "SessionEnd": {},
}
_MATCHERS = {
    "UserPromptExpansion": "^((compound:)?(compound-loop|cancel-compound|compound-load-skill)"
    f"|compound:({'|'.join(COMMANDS)}))$",
    "PreToolUse": "^(Skill|Bash|Monitor|CronCreate|ScheduleWakeup)$",
    "PostToolUse": "^Skill$",
}


def agent_home(agent: str) -> Path | None:
    """None if the agent is not installed."""
    if agent in PROGRAMS:
        return PROGRAMS[agent].user_folder if shutil.which(program_of(agent)) else None
    variable, usual = _HOMES[agent]
    return Path(os.environ.get(variable) or Path.home() / usual) if shutil.which(agent) else None


def install_skills() -> dict[Path, str]:
    """Each skill's folder, and whether it was `installed`, is `current`, or was `kept`."""
    results: dict[Path, str] = {}
    for agent in (*_HOMES, *PROGRAMS):
        if home := agent_home(agent):
            names = SKILLS + SESSION_SKILLS if agent == "claude" else SKILLS
            results |= {home / "skills" / s: _install(s, home / "skills" / s) for s in names}
    return results


def install_hooks(settings: Path) -> str:
    """Returns `installed` or `current`. The user's own hooks and settings stay."""
    path = settings.resolve()  # It is often a link into a repository of dotfiles.
    before = read_text(path) if path.exists() else ""
    text = before if before.strip() else "{}\n"
    document = parse_json(text, settings)
    hooks = document.get("hooks", {}) if isinstance(document, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(e, []), list) for e in _EVENTS):
        raise BadInput(
            f'{settings} is not an object whose "hooks" has a list for each event.', "Mend it."
        )
    wanted = {event: _with_ours(event, hooks.get(event, [])) for event in _EVENTS}
    if all(hooks.get(event) == groups for event, groups in wanted.items()):
        return "current"
    mode = path.stat().st_mode if path.exists() else OWNER_ONLY
    replace_file(path, to_bytes(_with_hooks(text, hooks | wanted)), mode)
    return "installed"


def _install(name: str, folder: Path) -> str:
    ours, present = text_of(resource("skills", name, "SKILL.md")), text_of(folder / "SKILL.md")
    if present == ours:
        return "current"
    if present and text_of(folder / _MARK) != digest(present):
        return "kept"
    for example in resource("skills", name).glob("*/SKILL.md"):
        write_text(folder / example.parent.name / example.name, text_of(example))
    write_text(folder / "SKILL.md", ours)
    write_text(folder / _MARK, digest(ours))
    return "installed"


def _with_ours(event: str, groups: list[Any]) -> list[Any]:
    script = shlex.quote(str(Path(hook.__file__).absolute()))
    # Python exits 2 on a missing script, which would block every prompt once we are uninstalled.
    command = f"[ ! -f {script} ] || exec python3 -I -S {script} {event}"
    ours = {"type": "command", "command": command, **_EVENTS[event]}
    matcher = _MATCHERS.get(event)
    if any(ours in _hooks_in(group) and group.get("matcher") == matcher for group in groups):
        return groups
    kept = []
    for group in groups:
        theirs = [item for item in _hooks_in(group) if not _OURS.search(json.dumps(item))]
        if theirs == _hooks_in(group):
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
    return [*kept, ({"matcher": matcher} if matcher else {}) | {"hooks": [ours]}]


def _hooks_in(group: object) -> list[Any]:
    match group:
        case {"hooks": list(hooks)}:
            return hooks
    return []


def _with_hooks(text: str, hooks: dict[str, Any]) -> str:
    """Laid out as Claude Code does it, with everything around it as the user had it."""
    if not json.loads(text):
        return json.dumps({"hooks": hooks}, indent=2) + "\n"
    newline = "\r\n" if "\r\n" in text else "\n"
    laid_out = json.dumps(hooks, indent=2, ensure_ascii=False).replace("\n", f"{newline}  ")
    compact = json.dumps(hooks, ensure_ascii=False)
    return set_member(text, [], "hooks", hooks).replace(compact, laid_out, 1)
