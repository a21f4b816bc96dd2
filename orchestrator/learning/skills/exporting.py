"""The whole store as the files of an archive: compounded's format, with fields added."""

import json
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from orchestrator.learning.skills.archive import MANIFEST, SKILLS
from orchestrator.learning.skills.folder import (
    HINT_FILE,
    REASON_FILE,
    SKILL_FILE,
    VERDICT_FILE,
    sidecar,
)
from orchestrator.learning.skills.ladder import Tier
from orchestrator.learning.skills.records import TIMES, Skill
from orchestrator.learning.skills.store import Store
from orchestrator.system.files import to_bytes
from orchestrator.system.identity import load_checkouts, portable
from orchestrator.system.redaction import redact

ARCHIVE_VERSION = 1
"""compounded's number, since it can read what we write."""
OUR_VERSION = 1


def exported(store: Store) -> tuple[dict[str, bytes], int]:
    """The files, and the number of skills in them. Broken skills are left out."""
    files, entries = {}, []
    for skill in store.skills("problem = ''"):
        content = store.content(skill)
        entries.append(_entry(store, skill, content.text))
        for path, data in {SKILL_FILE: to_bytes(content.text), **content.others}.items():
            files[f"skills/{skill.tier}/{skill.name}/{path}"] = data
    tiers = Counter(entry["state"] for entry in entries)
    manifest = {
        "archive_version": ARCHIVE_VERSION,
        "compound_version": OUR_VERSION,
        "exported_at": store.now,
        "exported_at_iso": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(store.now)),
        "include_pending": True,
        "skill_count": len(entries),
        "skill_states": {tier: tiers[tier] for tier in Tier},
    }
    texts = {MANIFEST: json.dumps(manifest, indent=2), SKILLS: json.dumps(entries)}
    texts["USER.md"] = redact(store.home.user_text()) + "\n"
    if store.home.config_file.exists():
        files["config.json"] = store.home.config_file.read_bytes()
    return {name: to_bytes(text) for name, text in texts.items()} | files, len(entries)


def _entry(store: Store, skill: Skill, text: str) -> dict[str, Any]:
    folder, standing, verdict = store.folder(skill), skill.standing, None
    with suppress(ValueError):
        verdict = json.loads(sidecar(folder, VERDICT_FILE))
    row = store.database.execute("SELECT * FROM skills WHERE name = ?", (skill.name,)).fetchone()
    return {
        "name": skill.name,
        "state": skill.tier,
        "skill_md": text,
        "verification_hint": sidecar(folder, HINT_FILE) or row["verification_hint"],
        "verification_verdict": verdict,
        "rejection_reason": sidecar(folder, REASON_FILE) or None,
        "use_count": standing.uses,
        "correction_count": standing.corrections,
        "clean_uses_since_correction": standing.streak,
        **{column: row[column] for column in ("proposed_at", *TIMES)},
        "pinned": standing.pinned,
        "held_from": standing.held_from,
        "project": skill.project and portable(skill.project, load_checkouts()),
        "confined": skill.confined,
        "events": [
            {"type": event.kind, "at": event.at, "detail": event.detail, "key": event.key}
            for event in store.history(skill.name)
        ],
    }
