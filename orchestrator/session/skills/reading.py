"""Reads the agent's tags, and the user's answer to an offer."""

from __future__ import annotations

import re

from orchestrator.core.tags import without_tags

_SAVE = r"(?:please )?(?:save|remember|keep) (?:it|that|this|the rule)(?: as a rule)?"
_HERE = r"(?:but |only |just |for |in )*(?:here|this (?:project|repo|repository))(?: only)?"
_YES = re.compile(
    rf"(?:(?:yes|y|yeah|yep|yup|sure|ok|okay|do it|please do|{_SAVE})\b ?)+"
    rf"(?:please ?)?(?P<here>{_HERE} ?)?(?:please|thanks|thank you)?"
)
_YES_AND_MORE = re.compile(rf"(?:yes|yeah|yep|{_SAVE})\b")
_RESERVATION = re.compile(r"\b(?:but|not|no|don'?t|except|only|though|however|unless|rule)\b|\?")


def accepted_scope(answer: str, offered: str) -> str | None:
    """None unless the answer is a yes without reservation. "OK, now the tests" is none."""
    text = answer[:2000].strip().lower().replace("\u2019", "'")
    first, rest = [*re.split(r"[.!\n]|,? (?:and|then|now) ", text, maxsplit=1), ""][:2]
    yes = _YES.fullmatch(" ".join(re.findall(r"\w+|\?", first)))
    if not yes or _RESERVATION.search(rest):
        return None
    if re.search(r"\w", rest) and not _YES_AND_MORE.match(first):
        return None
    return "project" if yes["here"] else offered


def asks_a_question(reply: str) -> bool:
    own_words = without_tags(reply[-2000:]).strip()
    return "?" in own_words.rpartition("\n\n")[2] or "</rule-offer>" in own_words
