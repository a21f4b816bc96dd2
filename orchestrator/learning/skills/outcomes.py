"""What people did with work that used a skill, for callers that do not hold the store."""

from collections.abc import Iterable

from orchestrator.learning.skills.ladder import Cause
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.records import Evidence
from orchestrator.learning.skills.store import Change


def record_merge(names: Iterable[str], key: str, evidence: Evidence) -> list[str]:
    """Returns the skills for which it was news. The uses were counted when the tasks landed."""
    key = f"merged:{key}"
    with open_store() as store:
        known = store.with_key(key)
        news = [name for name in dict.fromkeys(names) if name not in known and store.find(name)]
        for name in news:
            store.note(name, "merged", evidence, key)
    return news


def record_correction(name: str, key: str, evidence: Evidence) -> Change | None:
    """None if the store has no such skill, or has this correction already."""
    with open_store() as store:
        skill = store.find(name)
        change = skill and store.apply(skill, Cause.CORRECTED, evidence, f"corrected:{key}")
    return change if change and change.recorded else None
