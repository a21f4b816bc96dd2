"""Registers the session's hooks in Claude Code's user settings, for use without the plugin."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from orchestrator.core.files import OWNER_ONLY, replace_file
from orchestrator.session import hook
from orchestrator.session.folder import SECONDS_FOR_ALL_CHECKS
from orchestrator.session.skills.commands import COMMANDS
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json, read_text, to_bytes
from orchestrator.system.jsonedit import set_member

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
