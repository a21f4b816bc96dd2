"""What a test runner says of one test, whichever runner it is."""

from dataclasses import dataclass
from typing import Literal

CaseOutcome = Literal["passed", "failed", "skipped"]
FailureCause = Literal["assertion", "missing name", "build", "crash"]
"""A missing name is a module, function, attribute or parameter that is not there. A build is a
syntax or compile error of another kind. A crash is any other exception."""


@dataclass(frozen=True)
class CaseResult:
    """One test. A file that could not be loaded is a failed case with no name."""

    file: str
    """From the repository's root. It is empty where the runner does not tell."""
    name: str
    """Its groups and its own name, joined by `::`, as in `DateTest::test_zero[utc]`. It is the
    same in every tree, and no other test of the file has it."""
    outcome: CaseOutcome
    message: str = ""
    """Of a failure: the assertion first, and then where it happened."""
    cause: FailureCause | None = None
    selectable: bool = False
    """Its runner can be told to run it without the rest of the suite."""
    is_respelled: bool = False
    """Its runner's name for it holds the tree's path, so it is asked for by its file."""

    @property
    def id(self) -> str:
        return "::".join(filter(None, (self.file, self.name)))


@dataclass(frozen=True)
class CaseSelection:
    """The tests to run. A runner may run more of them, such as all in a file, but never fewer."""

    cases: frozenset[tuple[str, str]]
    """Each is a file and a name. An empty name stands for every test in the file."""
