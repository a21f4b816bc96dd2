"""Distils a section by plain rules: first by what it is listed under, then by its own words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from orchestrator.learning.memory import cues
from orchestrator.learning.memory.cues import domain_of, domain_of_work
from orchestrator.learning.memory.entries import USUAL_IMPORTANCE, Sighting, tidy
from orchestrator.learning.memory.failures import read_failure
from orchestrator.learning.memory.sections import (
    NoteSection,
    Statement,
    is_only_a_label,
    sections_of,
    statements_of,
)
from orchestrator.system.dates import dates_in, day_in
from orchestrator.system.redaction import without_secrets

_SHORTEST = 8
_FREELY_LABELLED = ("lesson", "decision")
_LABELLED = re.compile(r"[*_]{0,2}([^:\uff1a`*]{1,40})[*_]{0,2}(?::[*_]{0,2}\s|\uff1a)\s*(.+)")
_LEADING_DAY = re.compile(r"\W{0,3}\d{4}-\d\d-\d\d")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^\W\d_a-z])|(?<=[。\uff01\uff1f])")
_BOOKKEEPING = re.compile(r"(?i)\W*(?:files?\b[^:]{0,20}:|next\b[^:]{0,8}:|todo\b|thread:)")
_FILES = re.compile(r"(?i)\W*files?\b")
_PATH = re.compile(r"[\w./-]{1,100}\.[a-z]{1,4}\b")
_RESULT = re.compile(r"(?i)\b(?:outcome|result):\s*(.+)")
_NAMES_THE_SUBJECT = re.compile(
    r"(?i)config|key(?! (?:point|lesson|learning|insight))|reference|contact"
)
_NOTHING = re.compile(r"(?i)\W*(?:none|n/?a|nothing)\b.{0,20}")
_PATTERNS = re.compile(r"(?ims)^#{1,3} Codebase Patterns\b.*?(?=^##? |^---|\Z)")
_LONGEST_PATTERNS = 30_000


def distil(section: NoteSection, is_log: bool) -> Iterator[Sighting]:
    """A sighting gets a day only from its own line. Only notes tell of people and skills."""
    statements = list(statements_of(section.body))
    context = _task_of(statements) if is_log else tidy(" ".join(section.headings[-2:]), 200)
    # In a log, a dated heading is a task's title, and no label.
    labels = tuple(name for name in section.headings if not (is_log and dates_in(name)))
    for statement in statements:
        outermost = (*statement.above, statement.text)[0]
        day = day_in(outermost) if _LEADING_DAY.match(outermost) else ""
        for sighting in _sightings(statement, labels, is_log):
            domain = domain_of_work(sighting.text) if is_log else domain_of(sighting.text, context)
            if is_log and (day or holds_patterns(section)):  # These belong to no single task.
                yield replace(sighting, domain=domain, day=day)
            else:
                yield replace(sighting, domain=domain, day=day, context=context)


def holds_patterns(section: NoteSection) -> bool:
    return any("codebase patterns" in heading.lower() for heading in section.headings)


def patterns_of(progress: str) -> list[str]:
    """The texts of a log's Codebase Patterns."""
    found = _PATTERNS.search(progress)
    sections = sections_of(without_secrets(found[0][:_LONGEST_PATTERNS])) if found else []
    return [sighting.text for section in sections for sighting in distil(section, is_log=True)]


def learning(text: str) -> Sighting:
    """The lesson in what a finished task says that it learned."""
    if failure := read_failure(text):
        return failure
    outcome, importance = cues.outcome_of(text), cues.importance_of(text, 3)
    return Sighting("lesson", tidy(text), domain_of_work(text), outcome, importance)


def _sightings(statement: Statement, headings: tuple[str, ...], is_log: bool) -> Iterator[Sighting]:
    text = statement.text
    if failure := read_failure(text):
        yield failure
        return
    labels = [*headings, *statement.above]
    if (labelled := _LABELLED.match(text)) and _is_label(labelled[1]):
        labels.append(labelled[1])
        text = text if _NAMES_THE_SUBJECT.match(labelled[1]) else labelled[2]
    if not _says_something(text) or any(map(_BOOKKEEPING.match, (*statement.above, text))):
        return
    label = next((label for label in reversed(labels) if _category(label, is_log)), "")
    if category := _category(label, is_log):
        yield _sighting(category, text, label, is_log)
        return
    for sentence in [text] if statement.in_list else _SENTENCE_END.split(text):
        if (category := _by_its_words(sentence, is_log)) and _says_something(sentence):
            yield _sighting(category, sentence, "", is_log)


def _is_label(words: str) -> bool:
    """The words before the colon are a label in "Lesson: …", but not in "The cache key: …"."""
    return any(cue.match(words) for cue in cues.LABELS.values()) and len(words.split()) <= 4


def _says_something(text: str) -> bool:
    is_empty = is_only_a_label(text) or _NOTHING.fullmatch(text)
    return len(text.encode()) >= _SHORTEST and not is_empty


@lru_cache(maxsize=256)
def _category(label: str, is_log: bool) -> str:
    found = (name for name, cue in cues.LABELS.items() if cue.search(label))
    fitting = (name for name in found if not is_log or name not in ("skill", "relationship"))
    category = next(fitting, "")
    # A longer label only happens to hold the word, as in "When to use this skill".
    return category if len(label.split()) <= (8 if category in _FREELY_LABELLED else 3) else ""


def _by_its_words(sentence: str, is_log: bool) -> str:
    if not is_log and cues.PERSON.search(sentence):
        return "relationship"
    found = next((name for name, cue in cues.SENTENCES.items() if cue.search(sentence)), "")
    return "" if is_log and found == "skill" else found


def _sighting(category: str, text: str, label: str, is_log: bool) -> Sighting:
    text = tidy(text)
    if category == "lesson" and is_log and not cues.MISTAKES.search(label):
        return learning(text)
    outcome = "neutral"
    if category in ("lesson", "decision"):
        outcome = cues.outcome_of(text, "positive" if cues.SUCCESSES.search(label) else outcome)
        if cues.MISTAKES.search(label) and not cues.REMEDY.match(text):
            outcome = "negative"
    usual = 4 if cues.PATTERNS.search(label) else USUAL_IMPORTANCE[category]
    result = _RESULT.search(text) if category == "decision" else None
    importance = cues.importance_of(text, usual) if category == "lesson" else usual
    return Sighting(category, text, "", outcome, importance, detail=result[1] if result else "")


def _task_of(statements: list[Statement]) -> str:
    """A log's entry starts with what was done, and lists the files."""
    lists = (item.text for item in statements if _FILES.match((*item.above, item.text)[0]))
    paths = _PATH.findall(" ".join(lists)[:2000])
    return tidy(" ".join([statements[0].text[:150] if statements else "", *paths]), 300)
