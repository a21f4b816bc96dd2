"""Distils a section by plain rules: first by what it is listed under, then by its own words."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from orchestrator.learning.memory import cues
from orchestrator.learning.memory.domains import domain_of, domain_of_work
from orchestrator.learning.memory.entries import USUAL_IMPORTANCE, Entry, tidy
from orchestrator.learning.memory.failures import error_in, is_fix
from orchestrator.learning.memory.sections import Section
from orchestrator.learning.memory.statements import Statement, is_only_a_label, statements_of
from orchestrator.system.dates import dates_in, day_in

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


def distil(section: Section, is_log: bool) -> Iterator[Entry]:
    """An entry has a day only if its own line gives one. Only notes tell of people and skills."""
    statements = list(statements_of(section.body))
    context = _task_of(statements) if is_log else tidy(" ".join(section.headings[-2:]), 200)
    # In a log, a dated heading is a task's title, and no label.
    labels = tuple(name for name in section.headings if not (is_log and dates_in(name)))
    for statement in statements:
        outermost = (*statement.above, statement.text)[0]
        day = day_in(outermost) if _LEADING_DAY.match(outermost) else ""
        for entry in _entries(statement, labels, is_log):
            domain = domain_of_work(entry.text) if is_log else domain_of(entry.text, context)
            if is_log and (day or holds_patterns(section)):  # No one task stands behind these.
                yield replace(entry, domain=domain, day=day)
            else:
                yield replace(entry, domain=domain, day=day, context=context)


def holds_patterns(section: Section) -> bool:
    return any("codebase patterns" in heading.lower() for heading in section.headings)


def learning(text: str) -> Entry:
    """Of a task that was done."""
    if error := error_in(text):
        outcome = "mixed" if is_fix(text) else "negative"
        return Entry("lesson", text, "coding", outcome, 4, error=error)
    outcome, importance = cues.outcome_of(text), cues.importance_of(text, 3)
    return Entry("lesson", tidy(text), domain_of_work(text), outcome, importance)


def _entries(statement: Statement, headings: tuple[str, ...], is_log: bool) -> Iterator[Entry]:
    text = statement.text
    if error_in(text):
        yield learning(tidy(text))
        return
    labels = [*headings, *statement.above]
    if (labelled := _LABELLED.match(text)) and _is_label(labelled[1]):
        labels.append(labelled[1])
        text = text if _NAMES_THE_SUBJECT.match(labelled[1]) else labelled[2]
    if not _says_something(text) or any(map(_BOOKKEEPING.match, (*statement.above, text))):
        return
    label = next((label for label in reversed(labels) if _category(label, is_log)), "")
    if category := _category(label, is_log):
        yield _entry(category, text, label, is_log)
        return
    for sentence in [text] if statement.in_list else _SENTENCE_END.split(text):
        if (category := _by_its_words(sentence, is_log)) and _says_something(sentence):
            yield _entry(category, sentence, "", is_log)


def _is_label(words: str) -> bool:
    """As in "Lesson: …", unlike in "The cache key: …"."""
    return any(cue.match(words) for cue in cues.LABELS.values()) and len(words.split()) <= 4


def _says_something(text: str) -> bool:
    is_empty = is_only_a_label(text) or _NOTHING.fullmatch(text)
    return len(text.encode()) >= _SHORTEST and not is_empty


@lru_cache(maxsize=256)
def _category(label: str, is_log: bool) -> str:
    found = (name for name, cue in cues.LABELS.items() if cue.search(label))
    fitting = (name for name in found if not is_log or name not in ("skill", "relationship"))
    category = next(fitting, "")
    # A longer one only happens to hold the word, as in "When to use this skill".
    return category if len(label.split()) <= (8 if category in _FREELY_LABELLED else 3) else ""


def _by_its_words(sentence: str, is_log: bool) -> str:
    if not is_log and cues.PERSON.search(sentence):
        return "relationship"
    found = next((name for name, cue in cues.SENTENCES.items() if cue.search(sentence)), "")
    return "" if is_log and found == "skill" else found


def _entry(category: str, text: str, label: str, is_log: bool) -> Entry:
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
    return Entry(category, text, "", outcome, importance, detail=result[1] if result else "")


def _task_of(statements: list[Statement]) -> str:
    """A log's entry starts with what was done, and lists the files."""
    lists = (item.text for item in statements if _FILES.match((*item.above, item.text)[0]))
    paths = _PATH.findall(" ".join(lists)[:2000])
    return tidy(" ".join([statements[0].text[:150] if statements else "", *paths]), 300)
