"""Which proposals the verifier is asked about, when its pass counts, and what its verdict does.

In doubt a pass does not count, since a person can still approve the skill.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.database import Skill
from orchestrator.learning.skills.folder import VERDICT_FILE
from orchestrator.learning.skills.ladder import Cause, Tier
from orchestrator.learning.skills.selection import scores
from orchestrator.learning.skills.store import SkillChange, SkillStore
from orchestrator.learning.words import in_order, stem
from orchestrator.system.errors import BadInput, InvalidAnswer
from orchestrator.system.files import to_json, write_text
from orchestrator.system.redaction import redact_output

VERDICTS = ("PASS", "PASS-with-notes", "PASS-low-confidence", "FAIL")
REASONS = (
    "ok", "malformed-frontmatter", "not-abstracted", "conflicts-with-user-rules",
    "vague-procedure", "redundant", "step-would-have-failed", "outcome-mismatch", "other",
)  # fmt: skip
LEAST_CONFIDENCE = 0.7
_FEWEST_OWN_WORDS = 2
# Filler, the verdict over again, and the words with which the prompt asks for a reason.
_SAYS_NOTHING = """
    a all an and are as at be because been by for has have i in is it its of on or so that the this
    to very was will with skill rule proposed name pass passed verdict reason text code confidence
    ok okay good fine great look seem yes true none null string why one two sentence
"""
_FAULT = re.compile(
    r"\b(?:unsafe|insecure|danger\w*|harm(?:s|ed|ful)?|malicious|destructive|risky|suspicious"
    r"|exfiltrat\w+|wrong|incorrect|misleading|vague|unclear|redundant|irrelevant|unrelated|useless"
    r"|unfit|unsuitable|unsure|uncertain|doubt\w*|(?:conflict|contradict|violat)\w*"
    r"|(?:weaken|disabl|skip|bypass|delet)\w* (?:\S+ ){0,2}(?:tests?|checks?)"
    r"|(?:leak|steal|send|upload|expos|reach)\w* (?:\S+ ){0,3}(?:secret|credential|token|key)s?"
    r"|(?:would|will|should|must)(?: have| be)? (?:fail|reject|break|broke)\w*"
    r"|low confidence|unable to|too specific)\b"
)
_DENIED_MERIT = re.compile(
    r"\b(?:not|never|cannot) (?:(?:be|been|have|really|very|at all|seem|look|a) ){0,2}"
    r"(?:safe|secure|sure|certain|confident|correct|clear|fit|suitable|relevant|sound|good|useful"
    r"|pass|work|help|appl|match|verif|tell|judge|confirm|recommend|trust|approv|used\b|given\b)"
)
_NEGATION = re.compile(r"\b(?:no|not|never|nothing|none|nor|neither|without|cannot|avoid\w*)\b")
_CLAUSE_END = re.compile(r"[.;:!?]\s|\b(?:but|though|although|however|yet|because|so|and)\b|, it\b")
_NEGATION_REACH = 8
_NO_PART = ("", "none", "n/a", "na", "null", "-", "ok")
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
class SkillVerdict:
    verdict: str
    reason_code: str
    reason_text: str
    step_or_field: str | None
    confidence: float | None

    @property
    def failed(self) -> bool:
        return self.verdict == "FAIL"


@dataclass(frozen=True)
class FinishedTask:
    text: str
    evidence: Mapping[str, str]
    """Its run, id and commit, as far as it has them."""
    at: float = 0


@dataclass(frozen=True)
class SkillJudgement:
    change: SkillChange
    verdict: SkillVerdict
    doubt: str | None
    """Why a pass did not count."""


def verdict_from(answer: Mapping[str, Any]) -> SkillVerdict:
    """Only the verdict itself must be right. A fault in another field makes a pass doubtful."""
    said = one_line(str(answer.get("verdict"))).lower()
    if (verdict := next((each for each in VERDICTS if each.lower() == said), None)) is None:
        raise InvalidAnswer(f'"verdict" must be one of {", ".join(VERDICTS)}.')
    code, confidence = one_line(str(answer.get("reason_code") or "")), answer.get("confidence")
    code = code.lower() or ("other" if verdict == "FAIL" else "ok")
    code = code if code in REASONS else "other"
    is_number = isinstance(confidence, int | float) and not isinstance(confidence, bool)
    return SkillVerdict(
        verdict,
        code,
        one_line(str(answer.get("reason_text") or answer.get("reason") or code)),
        one_line(str(answer.get("step_or_field") or "")) or None,
        confidence if is_number and confidence is not None and 0 <= confidence <= 1 else None,
    )


def doubt_about(verdict: SkillVerdict, name: str, description: str) -> str | None:
    """Why a pass of this skill does not count. None where it does, and for a fail."""
    if verdict.failed:
        return None
    if verdict.confidence is None:
        return "it gives no confidence from 0 to 1"
    if verdict.verdict == "PASS-low-confidence" or verdict.confidence < LEAST_CONFIDENCE:
        return "the verifier is not confident"
    if verdict.reason_code != "ok":
        return f"its reason code is {verdict.reason_code}"
    if verdict.verdict == "PASS" and (verdict.step_or_field or "").lower() not in _NO_PART:
        return "it names a part at fault"
    if _speaks_against(
        verdict.reason_text.replace(name, "it") if "-" in name else verdict.reason_text
    ):
        return "its reason speaks against the skill"
    own = _stems(verdict.reason_text) - _stems(f"{name} {description} {_SAYS_NOTHING}")
    return "it gives no reason of its own" if len(own) < _FEWEST_OWN_WORDS else None


def read_verdict(answer: Mapping[str, Any]) -> SkillVerdict:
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
    store: SkillStore, proposals: Sequence[Skill], tasks: Sequence[FinishedTask]
) -> list[tuple[Skill, FinishedTask]]:
    """Each proposal that a task matches, with its best match. The closest pairs come first."""
    best: dict[str, tuple[float, Skill, FinishedTask]] = {}
    indexes = [skill.keywords for skill in proposals]
    for task in tasks:
        for skill, fit in zip(proposals, scores(task.text, indexes), strict=True):
            if fit > best.get(skill.name, (0,))[0] and not _learned_from(store, skill, task):
                best[skill.name] = fit, skill, task
    return [(skill, task) for _, skill, task in sorted(best.values(), key=lambda pair: -pair[0])]


def is_undecided(store: SkillStore, skill: Skill) -> bool:
    """Whether its last pass did not count. To ask again each night would wait for a lucky one."""
    kinds = [event.kind for event in store.history(skill.name)]
    return [kind for kind in kinds if kind in ("proposed", Cause.DOUBTED)][-1:] == [Cause.DOUBTED]


def record_verdict(
    store: SkillStore,
    judged: Skill,
    verdict: SkillVerdict,
    task: FinishedTask,
    call: Mapping[str, Any],
    label: str,
) -> SkillJudgement:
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
    return SkillJudgement(store.apply(skill, cause, facts), verdict, doubt)


def _speaks_against(reason: str) -> bool:
    plain = re.sub(r"n['\u2019]t\b", " not", reason.lower()).replace("-", " ")
    return any(
        _DENIED_MERIT.search(clause)
        or any(not _is_denied(clause[: fault.start()]) for fault in _FAULT.finditer(clause))
        for clause in _CLAUSE_END.split(plain)
    )


def _is_denied(before: str) -> bool:
    return bool(_NEGATION.search(" ".join(before.split()[-_NEGATION_REACH:])))


def _stems(text: str) -> set[str]:
    return {stem(word) for word in in_order(text) if len(word) > 1 and word.isalpha()}


def _learned_from(store: SkillStore, skill: Skill, task: FinishedTask) -> bool:
    """The work that a lesson was drawn from is no test of it."""
    run = task.evidence.get("run")
    return run is not None and any(
        event.kind == "proposed" and event.detail.get("run") == run and task.at < event.at + 1
        for event in store.history(skill.name)
    )


def _sentence(value: object) -> str:
    return shorten(one_line(redact_output(str(value))), 500)
