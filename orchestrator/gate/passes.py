"""Remembers what passed on which tree, and which commands can do without each other.

One check may prepare the next, as a build does for the tests. Such a check is never left out or
overtaken. Only one that is named like a reader, and was seen to leave nothing in the tree, is.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from orchestrator.gate.verdict import Outcome

_READS = re.compile(r"test|spec|jest|mocha|lint|check|type|ruff|mypy|pyright|flake8|clippy|vet")
_PREPARES = re.compile(
    r"build|compile|gen(?:\b|erat)|migrat|seed|reset|set-?up|prepare|install|start|docker"
    r"|\b(?:db|up|cp|mv|rm|mkdir|touch|tee)\b|fix|write|(?:format|fmt)(?!.*check)|>"
)
# A linter may mend what it finds, and so make a later linter pass.
_LINTS = re.compile(r"lint|format|fmt|ruff|black|flake8|prettier|biome")
_KEPT_CHARACTERS = 2000

Stage = tuple[str, str]
"""A git tree, and what was installed beside it."""


@dataclass(frozen=True)
class Pass:
    outcome: Outcome
    stands_alone: bool
    """It left nothing that a later command could use."""


def is_named_like_a_reader(command: str) -> bool:
    return bool(_READS.search(command)) and not _PREPARES.search(command)


class Passes:
    def __init__(self) -> None:
        self._by_stage: dict[Stage, dict[tuple[str, ...], Pass]] = {}
        self._leave_something: set[str] = set()
        self._some_check_rewrites = False

    def find(self, stage: Stage, helpers: Sequence[str], command: str) -> Pass | None:
        """`helpers` ran before it, and may have left something for it."""
        return self._by_stage.get(stage, {}).get((*helpers, command))

    def of_all(self, stage: Stage, commands: Sequence[str]) -> list[Outcome] | None:
        outcomes: list[Outcome] = []
        helpers: list[str] = []
        for command in commands:
            if (known := self.find(stage, helpers, command)) is None:
                return None
            outcomes.append(known.outcome)
            helpers += [] if known.stands_alone else [command]
        return outcomes

    def add(self, stage: Stage, helpers: Sequence[str], found: Pass) -> None:
        brief = replace(found.outcome, stdout=found.outcome.stdout[-_KEPT_CHARACTERS:])
        self._by_stage.setdefault(stage, {})[*helpers, brief.command] = replace(
            found, outcome=brief
        )

    def saw_leavings(self, command: str) -> None:
        self._leave_something.add(command)

    def saw_rewriting(self, stage: Stage) -> None:
        """What was rewritten is part of the result, and only another run would bring it back."""
        self.forget(stage)
        self._some_check_rewrites = True

    def forget(self, stage: Stage) -> None:
        self._by_stage.pop(stage, None)

    def may_overtake(self, command: str, earlier: Sequence[str]) -> bool:
        return not self._some_check_rewrites and all(
            is_named_like_a_reader(other)
            and other not in self._leave_something
            and not (_LINTS.search(other) and _LINTS.search(command))
            for other in earlier
        )
