"""Failures at the gate: their telling line, whether two are the same, and how one was fixed.

A fresh clone has only the progress log, so a failure goes there as one sentence. Only this file
writes and reads that sentence.
"""

import re
from collections.abc import Sequence

from orchestrator.core.checks import reports_a_pass
from orchestrator.learning.memory.entries import Sighting, tidy
from orchestrator.learning.memory.likeness import overlap
from orchestrator.learning.words import stems
from orchestrator.state.events import Rejected, TriedFinding
from orchestrator.state.history import TaskHistory

# These tell of the agent, not of the project, and their output is the agent's own words.
_NOT_THE_GATES = (
    "timeout", "crash", "blocked", "disputed", "no change", "no finding", "unreadable",
)  # fmt: skip
_TELLING_FIRST = [
    re.compile(pattern)
    for pattern in (
        r"^(?:E\s+)?[\w.]*(?:Error|Exception)\b[^:\n]{0,30}: \S",
        r"^E\s+\S|(?i:\b(?:error|fatal|panic)\b[^:\n]{0,12}: \S)|panicked at",
        r"^\S+:\d+(?::\d+)?:? +\S|^\d+:\d+ +error",
        r"(?i)error|fail|not ok|cannot|missing|expected",
    )
]
_SUMS_UP = re.compile(r"^(?:make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error)|FAILED \(|=+ |Found \d+)")
_INCIDENTAL = re.compile(r"(?::|line |\()\d+(?:,\d+)?|\b[\d.]+ ?m?s\b|\b0x[0-9a-f]+|\b[0-9a-f]{7,}")
_SENTENCE = re.compile(r"The gate failed with “(.+?)”(\. It passed with )?")
_OF_A_FINDING = "A review found a flaw in work that had passed its tests:"
ERRORS_ALIKE = 0.6
_MOST_FIXES = 3
_MOST_FILES = 5
_MOST_DIFF_CHARACTERS = 900


def error_line(rejection: Rejected) -> str:
    lines = [line.strip() for line in rejection.output.split("\n")]
    lines = [line for line in lines if line and not (_SUMS_UP.match(line) or reports_a_pass(line))]
    telling = (line for pattern in _TELLING_FIRST for line in lines if pattern.search(line))
    line = next(telling, lines[-1] if lines else rejection.summary)
    return tidy(re.sub(r"^E\s+", "", line).replace("”", '"'), 200)


def by_error(rejections: Sequence[Rejected]) -> dict[str, Rejected]:
    """The last of the gate's rejections with each error."""
    found = {error_line(event): event for event in rejections if is_the_gates(event)}
    return dict(list(found.items())[-_MOST_FIXES:])


def is_the_gates(rejection: Rejected) -> bool:
    return rejection.kind not in _NOT_THE_GATES


def fix_sentences(task: TaskHistory, files: Sequence[str]) -> dict[str, str]:
    """By error: how the work that was handed in last, which changed these files, fixed it."""
    summary = task.handed_in.answer.summary if task.handed_in else ""
    named = ", ".join(files[:_MOST_FILES]) + (", …" if files[_MOST_FILES:] else "")
    how = (named or "no change") + (f": {tidy(summary, 300)}" if summary.strip() else ".")
    return {
        error: tidy(f"The gate failed with “{error}”. It passed with {how}")
        for error in by_error(task.rejections)
    }


def unfixed_lesson(error: str, title: str) -> Sighting:
    sentence = f"The gate failed with “{error}”, and no fix was found for the task: {title}"
    return failure_lesson(tidy(sentence), error, is_fixed=False)


def finding_sentence(finding: TriedFinding) -> str:
    return tidy(f"{_OF_A_FINDING} {finding.title.rstrip('.')}. {finding.test} shows it.")


def read_failure(text: str) -> Sighting | None:
    """The lesson, if the text is one of the sentences above."""
    if text.startswith(_OF_A_FINDING):
        return Sighting("lesson", tidy(text), "coding", "negative", importance=4)
    found = _SENTENCE.match(text)
    return failure_lesson(tidy(text), found[1], is_fixed=bool(found[2])) if found else None


def failure_lesson(sentence: str, error: str, is_fixed: bool) -> Sighting:
    outcome = "mixed" if is_fixed else "negative"
    return Sighting("lesson", sentence, "coding", outcome, importance=4, error=error)


def essence(error: str) -> frozenset[str]:
    """Its words without line numbers, times and addresses, which differ each time."""
    return stems(_INCIDENTAL.sub(" ", error))


def likeness_to(error: str, rejection: Rejected) -> float:
    """From 0 to 1, how like the error the nearest line is. 0 if none is that error again."""
    lines = [*rejection.output.split("\n"), rejection.summary]
    wanted = essence(error)
    best = max(overlap(wanted, essence(line.removeprefix("E ")[:200])) for line in lines)
    return best if best >= ERRORS_ALIKE else 0


def diff_excerpt(patch: str) -> str:
    """The changed lines, under their files' names."""
    kept = []
    for line in patch[:100_000].split("\n"):
        if line.startswith("diff --git "):
            kept.append(line.rpartition(" b/")[2] + ":")
        elif line[:1] in ("+", "-") and line[1:].strip() and not line.startswith(("+++ ", "--- ")):
            kept.append(line[:200])
    text = "\n".join(kept)
    fits = len(text) <= _MOST_DIFF_CHARACTERS
    return text if fits else text[:_MOST_DIFF_CHARACTERS].rpartition("\n")[0] + "\n…"
