"""One task of a plan, whatever the dialect of its file."""

from dataclasses import dataclass
from typing import Literal

from orchestrator.system.text import digest

TaskKind = Literal["fix", "investigation", "refactor", "docs", "check"]
"""Decides what evidence a task needs. A `fix` is any change of behaviour, a feature included."""


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    description: str = ""
    criteria: tuple[str, ...] = ()
    priority: float = 0
    passes: bool = False
    notes: str = ""
    verify: tuple[str, ...] = ()
    depends_on: tuple[str, ...] | None = None
    kind: TaskKind = "fix"
    may_change: tuple[str, ...] = ()
    """Test ids as `path::name`, paths and patterns, as the plan has them."""
    skills: tuple[str, ...] = ()
    skipped: bool = False
    phase: int = 0
    details: str = ""
    """Its other keys, such as `files` or `subtasks`, as lines for the agent."""
    given_tests: tuple[str, ...] = ()
    """For the repair of a finding: the ids of the reviewer's tests, which it must make pass."""

    @property
    def investigation(self) -> bool:
        return self.kind == "investigation"

    @property
    def needs_verify(self) -> bool:
        """Only a change of behaviour has a command that fails before it and passes after."""
        return self.kind == "fix"

    @property
    def fingerprint(self) -> str:
        """Changes when a person rewrites the task, which gives a blocked one a new start.

        Stored journals hold this value, and a resumed run compares them with it. So what is hashed
        must never change, not even the 0 and the False, or every blocked task would be run again.
        """
        said = (self.id, self.title, self.description, self.criteria, 0, False, self.notes)
        terms = (self.verify, self.depends_on, self.investigation, self.may_change, *self.skills)
        return digest(repr((*said, *terms)))
