"""Writes a commit's title as the repository's own history does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.core.text import one_line
from orchestrator.gate.verdict import Acceptance, judged_as
from orchestrator.state.task import Task, TaskKind
from orchestrator.system.project import Project

PULL_REQUEST_PREFIX = "Compound: "
_COMMITS_READ = 50
_TYPES = "feat|fix|refactor|perf|docs|test|build|ci|chore|style|revert"
_CONVENTIONAL = re.compile(rf"({_TYPES})(\([^()]*\))?(!?): +(.+)", re.IGNORECASE)
_TYPE_OF_KIND: dict[TaskKind, str] = {
    "refactor": "refactor",
    "docs": "docs",
    "check": "test",
    "investigation": "chore",
}
_OF_A_FIX = re.compile(
    r"^(?:fix|correct|repair|mend|prevent|stop|avoid|handle|guard|restore|resolve|don't|do not)\b"
    r"|\b(?:bug|crash\w*|regression|broken|wrong\w*|incorrect\w*|fails|no longer)\b",
    re.IGNORECASE,
)
_OF_A_FEATURE = re.compile(
    r"(?:add|allow|build|create|display|enable|expose|implement|introduce|let|offer|show|support)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TitleStyle:
    is_conventional: bool = False
    """Titles start with a type, as in Conventional Commits."""
    is_lower_case: bool = False

    def write(self, change_type: str, title: str) -> str:
        """A title that has a type already keeps it, with its scope."""
        own = _CONVENTIONAL.fullmatch(title)
        words = own[4] if own else title
        words = _in_lower_case(words) if self.is_lower_case else words
        if not self.is_conventional:
            return title if own else words
        start = f"{own[1].lower()}{own[2] or ''}{own[3]}" if own else change_type
        return f"{start}: {_without_verb(start, words)}"


def style_of(subjects: Sequence[str]) -> TitleStyle:
    """What most of these titles do."""
    typed = [match[4] for match in map(_CONVENTIONAL.fullmatch, subjects) if match]
    is_conventional = 2 * len(typed) > len(subjects)
    titles = typed if is_conventional else subjects
    return TitleStyle(is_conventional, 2 * sum(t[:1].islower() for t in titles) > len(titles))


def repository_style(project: Project, base: str) -> TitleStyle:
    """Our own commits and those of bots say nothing of what the people there write."""
    configured = project.config.commit_title or ""
    if configured.startswith("{type}"):
        return TitleStyle(is_conventional=True, is_lower_case="{title_lower}" in configured)
    layout = "--format=%an%x01%(trailers:key=Compound-Task,valueonly)%x01%s"
    listed = project.git.fields("log", "-z", "--no-merges", f"-{_COMMITS_READ}", layout, base, "--")
    subjects = [
        subject
        for author, task, subject in (line.split("\x01", 2) for line in listed)
        if not (task or author.endswith("[bot]") or subject.startswith(PULL_REQUEST_PREFIX))
    ]
    return style_of(subjects)


def type_in(subject: str) -> str | None:
    match = _CONVENTIONAL.fullmatch(subject)
    return match[1].lower() if match else None


def without_prefix(title: str) -> str:
    """What a pull request of ours is about."""
    match = _CONVENTIONAL.fullmatch(title)
    return match[4] if match else title.removeprefix(PULL_REQUEST_PREFIX)


def change_type(kind: TaskKind, title: str, goal: str = "", adds_names: bool = False) -> str:
    """A plan has one kind for fixes and features, so the words and the proof tell them apart.

    `goal` is what the whole plan is for. With `adds_names`, the tests failed before the change only
    because something did not exist yet.
    """
    if stated := type_in(title) or _TYPE_OF_KIND.get(kind):
        return stated
    if _OF_A_FIX.search(title) or _OF_A_FIX.search(goal):
        return "fix"
    is_feature = _OF_A_FEATURE.match(title) or _OF_A_FEATURE.match(goal) or adds_names
    return "feat" if is_feature else "fix"


def commit_title(project: Project, base: str, task: Task, goal: str, verdict: Acceptance) -> str:
    changes, title, name = verdict.checks.changes, one_line(task.title), one_line(task.id)
    only_tests = changes.tests and not (changes.source or changes.documents)
    kind = "check" if only_tests and task.kind == "fix" else judged_as(task, changes)
    kind_of_change = change_type(kind, title, goal, verdict.proof.only_missing_names)
    if configured := project.config.commit_title:
        fields = {"id": name, "title": title, "title_lower": title[:1].lower() + title[1:]}
        return configured.format(type=kind_of_change, **fields)
    return f"{repository_style(project, base).write(kind_of_change, title)} ({name})"


def _in_lower_case(words: str) -> str:
    """A name such as API or TypeError keeps its capitals."""
    return words[0].lower() + words[1:] if re.match(r"[A-Z][a-z']*\b(?![._(])", words) else words


def _without_verb(start: str, words: str) -> str:
    """So that no title reads "fix: fix the crash"."""
    verb, _, rest = words.partition(" ")
    if verb.lower() != start or not rest:
        return words
    return rest[0].upper() + rest[1:] if verb.istitle() and rest.split()[0].isalpha() else rest
