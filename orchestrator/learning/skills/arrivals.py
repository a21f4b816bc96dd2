"""Turns an archive's files into skills, believing nothing in them until it is checked."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.archive import MANIFEST, SKILLS
from orchestrator.learning.skills.document import normalised, require_name
from orchestrator.learning.skills.exporting import ARCHIVE_VERSION, OUR_VERSION
from orchestrator.learning.skills.folder import (
    HINT_FILE,
    REASON_FILE,
    SKILL_FILE,
    VERDICT_FILE,
    Content,
)
from orchestrator.learning.skills.ladder import ACTIVE, Standing, Tier
from orchestrator.learning.skills.opening import described
from orchestrator.learning.skills.records import TIMES, Skill, SkillEvent
from orchestrator.learning.skills.scan import require_clean
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json
from orchestrator.system.redaction import redact

_LARGEST_NUMBER = 2**35
_LONGEST_NAME = 200
_AGAIN = "Export it again."


@dataclass(frozen=True)
class Arrival:
    skill: Skill
    """With the standing that it had where it came from."""
    content: Content
    sidecars: dict[str, str]
    times: dict[str, int]
    events: list[SkillEvent]


def text_in(files: Mapping[str, bytes], name: str) -> str:
    return normalised(files.get(name, b"").decode(errors="replace"))


def arrivals(files: Mapping[str, bytes], path: Path) -> tuple[list[Arrival], dict[str, str]]:
    """The skills that may come in, and why each of the others may not."""
    manifest = parse_json(text_in(files, MANIFEST), f"{MANIFEST} in {path}")
    entries = parse_json(text_in(files, SKILLS), f"{SKILLS} in {path}")
    if not (isinstance(manifest, dict) and isinstance(entries, list)):
        raise BadInput(f"{path} is not an archive of skills.", _AGAIN)
    for field, known in (("archive_version", ARCHIVE_VERSION), ("compound_version", OUR_VERSION)):
        if _number(manifest, field) > known:
            raise BadInput(f"{path} is in a newer format.", "Upgrade compound.")
    beside: dict[str, dict[str, bytes]] = defaultdict(dict)
    for name, content in files.items():
        *folder, inner = name.split("/", 3)
        if inner != SKILL_FILE and "/." not in name and "/__pycache__" not in name:
            beside["/".join(folder)][inner] = content
    found, refused = [], {}
    for number, entry in enumerate(entries, 1):
        entry = entry if isinstance(entry, dict) else {}
        name = shorten(one_line(str(entry.get("name") or f"entry {number}")), 80)
        try:
            found.append(_arrival(entry, name, beside[f"skills/{entry.get('state')}/{name}"]))
        except BadInput as error:
            refused[name] = error.problem
    return found, refused


def _arrival(entry: dict[str, Any], name: str, others: dict[str, bytes]) -> Arrival:
    require_name(name, SKILLS)
    content = Content(normalised(_field(entry, "skill_md", str)), others)
    hint, verdict = (
        _field(entry, "verification_hint", str),
        _field(entry, "verification_verdict", dict),
    )
    _require_writable(name, [SKILL_FILE, *others])
    document = content.checked(f"{name}/{SKILL_FILE}")
    require_clean(hint, f"The hint of {name}")
    tier = _tier(entry, "state") or Tier.PROPOSED
    standing = Standing(
        tier=tier,
        proposed_at=_number(entry, "proposed_at"),
        uses=_number(entry, "use_count"),
        streak=_number(entry, "clean_uses_since_correction"),
        corrections=_number(entry, "correction_count"),
        pinned=_field(entry, "pinned", bool),
        held_from=_tier(entry, "held_from") if tier in ACTIVE else None,
    )
    project = one_line(_field(entry, "project", str)) or None
    skill = Skill(name, standing, content.digest, project=project)
    return Arrival(
        described(replace(skill, confined=_field(entry, "confined", bool)), document, hint),
        content,
        {
            HINT_FILE: hint,
            VERDICT_FILE: redact(json.dumps(verdict)) if verdict else "",
            REASON_FILE: redact(_field(entry, "rejection_reason", str)),
        },
        {column: at for column in TIMES if (at := _number(entry, column))},
        [_event(name, item) for item in _field(entry, "events", list)],
    )


def _event(name: str, item: Any) -> SkillEvent:
    item = item if isinstance(item, dict) else {}
    if not (kind := one_line(_field(item, "type", str))):
        raise BadInput(f"An event of {name} has no type.", _AGAIN)
    key = one_line(_field(item, "key", str)) or None
    return SkillEvent(name, kind, _number(item, "at"), _field(item, "detail", dict), key)


def _require_writable(name: str, paths: list[str]) -> None:
    lower = {path.lower() for path in paths}  # As macOS sees them.
    folders = {str(folder) for path in lower for folder in Path(path).parents}
    too_long = any(len(path.encode()) > _LONGEST_NAME for path in paths)
    if len(lower) < len(paths) or lower & folders or too_long:
        raise BadInput(f"The files of {name} have names that clash or are too long.", _AGAIN)


def _field(entry: dict[str, Any], key: str, kind: type) -> Any:
    value = entry.get(key)
    if value is not None and type(value) is not kind:
        raise _bad_value(key, value)
    return value or kind()


def _number(entry: dict[str, Any], key: str) -> int:
    value = entry.get(key) or 0
    if type(value) not in (int, float) or not 0 <= value < _LARGEST_NUMBER:
        raise _bad_value(key, value)
    return int(value)


def _tier(entry: dict[str, Any], key: str) -> Tier | None:
    name = _field(entry, key, str).removeprefix(".")
    if name and name not in list(Tier):
        raise _bad_value(key, name)
    return Tier(name) if name else None


def _bad_value(key: str, value: object) -> BadInput:
    return BadInput(f"The archive's {key} cannot be {value!a:.40}.", _AGAIN)
