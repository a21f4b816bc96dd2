"""A verifier's verdict, and when its pass counts. In doubt it does not: a person can approve."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.core.text import one_line
from orchestrator.learning.words import in_order, stem
from orchestrator.system.errors import InvalidAnswer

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


@dataclass(frozen=True)
class Verdict:
    verdict: str
    reason_code: str
    reason_text: str
    step_or_field: str | None
    confidence: float | None

    @property
    def failed(self) -> bool:
        return self.verdict == "FAIL"


def verdict_from(answer: Mapping[str, Any]) -> Verdict:
    said = one_line(str(answer.get("verdict"))).lower()
    if (verdict := next((each for each in VERDICTS if each.lower() == said), None)) is None:
        raise InvalidAnswer(f'"verdict" must be one of {", ".join(VERDICTS)}.')
    code, confidence = one_line(str(answer.get("reason_code") or "")), answer.get("confidence")
    code = code.lower() or ("other" if verdict == "FAIL" else "ok")
    code = code if code in REASONS else "other"
    is_number = isinstance(confidence, int | float) and not isinstance(confidence, bool)
    return Verdict(
        verdict,
        code,
        one_line(str(answer.get("reason_text") or answer.get("reason") or code)),
        one_line(str(answer.get("step_or_field") or "")) or None,
        confidence if is_number and confidence is not None and 0 <= confidence <= 1 else None,
    )


def doubt_about(verdict: Verdict, name: str, description: str) -> str | None:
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
