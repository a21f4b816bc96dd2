"""What the verifier is asked, and what its verdict does. `loop/verifying.py` does the asking."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.folder import VERDICT_FILE
from orchestrator.learning.skills.ladder import Cause, Tier
from orchestrator.learning.skills.records import Skill
from orchestrator.learning.skills.relevance import scores
from orchestrator.learning.skills.store import Change, Store
from orchestrator.learning.skills.verdicts import (
    REASONS,
    VERDICTS,
    Verdict,
    doubt_about,
    verdict_from,
)
from orchestrator.system.errors import BadInput
from orchestrator.system.files import to_json, write_text
from orchestrator.system.redaction import redact_output

_FIELDS = {
    "reason_text": {"type": "string"},
    "reason_code": {"type": "string", "enum": REASONS},
    "step_or_field": {"type": "string"},
    "verdict": {"type": "string", "enum": VERDICTS},
    "confidence": {"type": "number"},
}
SCHEMA = {
    "type": "object",
    "properties": _FIELDS,
    "required": list(_FIELDS),
    "additionalProperties": False,
}


@dataclass(frozen=True)
class FinishedTask:
    text: str
    evidence: Mapping[str, str]
    """Its run, id and commit, as far as it has them."""
    at: float = 0


@dataclass(frozen=True)
class Judgement:
    change: Change
    verdict: Verdict
    doubt: str | None
    """Why a pass did not count."""


def read_verdict(answer: Mapping[str, Any]) -> Verdict:
    verdict = verdict_from(answer)
    return replace(
        verdict,
        reason_text=redact_output(verdict.reason_text),
        step_or_field=_sentence(verdict.step_or_field or "") or None,
    )


def require_verifiable(skill: Skill) -> None:
    skill.require_sound()
    if skill.tier is not Tier.PROPOSED:
        first = f"Run `compound skills restore {skill.name}` first."
        fix = first if skill.tier is Tier.REJECTED else "Only a proposal is verified."
        raise BadInput(f"{skill.name} is {skill.tier}.", fix)
    skill.require_unpinned()


def matches(
    store: Store, proposals: Sequence[Skill], tasks: Sequence[FinishedTask]
) -> list[tuple[Skill, FinishedTask]]:
    """Each proposal that a task matches, with its best match. The closest pairs come first."""
    best: dict[str, tuple[float, Skill, FinishedTask]] = {}
    indexes = [skill.keywords for skill in proposals]
    for task in tasks:
        for skill, fit in zip(proposals, scores(task.text, indexes), strict=True):
            if fit > best.get(skill.name, (0,))[0] and not _learned_from(store, skill, task):
                best[skill.name] = fit, skill, task
    return [(skill, task) for _, skill, task in sorted(best.values(), key=lambda pair: -pair[0])]


def is_undecided(store: Store, skill: Skill) -> bool:
    """To ask again each night would only wait for a lucky answer."""
    kinds = [event.kind for event in store.history(skill.name)]
    return [kind for kind in kinds if kind in ("proposed", Cause.DOUBTED)][-1:] == [Cause.DOUBTED]


def record_verdict(
    store: Store, judged: Skill, verdict: Verdict, task: FinishedTask, call: Mapping[str, Any],
    label: str,
) -> Judgement:  # fmt: skip
    """`call` says who judged, and at what cost. `label` is that of the checkout where it was."""
    skill = store.get(judged.name)
    if skill.digest != judged.digest:
        raise BadInput(f"{skill.name} changed while it was being verified.", "Verify it again.")
    require_verifiable(skill)
    doubt = doubt_about(verdict, skill.name, skill.description)  # Before its reason is cut short.
    verdict = replace(verdict, reason_text=_sentence(verdict.reason_text))
    cause = Cause.FAILED if verdict.failed else Cause.DOUBTED if doubt else Cause.PASSED
    if cause is Cause.PASSED and skill.project is None:
        skill = replace(skill, project=label, confined=True)
    saved = asdict(verdict) | {"project": skill.project}
    write_text(store.folder(skill) / VERDICT_FILE, to_json(saved))
    against = {f"against_{key}": value for key, value in task.evidence.items()}
    facts = {"verdict": verdict.verdict, "reason": verdict.reason_text, "by": call["by"], **against}
    facts |= {"confidence": verdict.confidence} | ({"doubt": doubt} if doubt else {})
    line = {"ts": store.now, "skill": skill.name, **asdict(verdict), "by": call["by"], **against}
    line |= call if store.home.settings.log_token_usage else {}
    (logs := store.home.path / "logs").mkdir(exist_ok=True)
    with (logs / "verifier_dispatches.jsonl").open("a") as log:
        log.write(json.dumps(line) + "\n")
    return Judgement(store.apply(skill, cause, facts), verdict, doubt)


def _learned_from(store: Store, skill: Skill, task: FinishedTask) -> bool:
    """The work that a lesson was drawn from is no test of it."""
    run = task.evidence.get("run")
    return run is not None and any(
        event.kind == "proposed" and event.detail.get("run") == run and task.at < event.at + 1
        for event in store.history(skill.name)
    )


def _sentence(value: object) -> str:
    return shorten(one_line(redact_output(str(value))), 500)
