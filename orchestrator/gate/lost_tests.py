"""Finds the tests that passed before a change, and that are now skipped or gone."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.adapters.syntax.definitions import own_name
from orchestrator.state.events import Loss

Definition = Callable[[CaseResult], str | None]
"""Gives a test's source, if it can be found."""

_WORD = re.compile(r"\w+")
_SHARE_OF_WORDS_KEPT = 0.9


@dataclass(frozen=True)
class LostTest:
    test: CaseResult
    how: Loss
    by_its_file: bool = False
    """It fails only in that its file does not load."""


def lost_tests(
    before: Mapping[str, CaseResult],
    now: Mapping[str, CaseResult],
    old_source: Definition,
    new_source: Definition,
) -> list[LostTest]:
    """A test that was moved or renamed is not lost: a new one carries on for it."""
    passed = [test for test in before.values() if test.outcome == "passed"]
    skipped = [test for test in passed if test.id in now and now[test.id].outcome == "skipped"]
    new = [test for test in now.values() if test.id not in before and test.outcome == "passed"]
    gone, new = _pair_by_name([test for test in passed if test.id not in now], new)
    gone = _pair_by_words(gone, new, old_source, new_source)
    return [*(LostTest(t, "is skipped") for t in skipped), *(LostTest(t, "is gone") for t in gone)]


def _pair_by_name(
    gone: Sequence[CaseResult], new: Sequence[CaseResult]
) -> tuple[list[CaseResult], list[CaseResult]]:
    """Pairs gone and new tests of the same name, and returns the rest of each."""

    def beyond(tests: Sequence[CaseResult], others: Sequence[CaseResult]) -> list[CaseResult]:
        partners, left = Counter(own_name(other.name) for other in others), []
        for test in tests:
            partners[own_name(test.name)] -= 1
            left += [test] if partners[own_name(test.name)] < 0 else []
        return left

    return beyond(gone, new), beyond(new, gone)


def _pair_by_words(
    gone: Sequence[CaseResult],
    new: Sequence[CaseResult],
    old_source: Definition,
    new_source: Definition,
) -> list[CaseResult]:
    """Returns the gone tests that no new one takes the place of.

    A new test takes the place of one old test if its source has nearly all of that one's words. A
    name that is made at run time has no source, so any new test of the same file will do.
    """

    @cache
    def words(test: CaseResult, source: Definition) -> set[str] | None:
        return None if (text := source(test)) is None else set(_WORD.findall(text))

    def carries_on(old: CaseResult, successor: CaseResult) -> bool:
        were, are = words(old, old_source), words(successor, new_source)
        if were is None or are is None:
            return successor.file == old.file
        # A rename changes the words of the name, which a runner may have joined by underscores.
        name = own_name(old.name)
        were = were - set(_WORD.findall(f"{name} {name.replace('_', ' ')}"))
        return len(were & are) >= _SHARE_OF_WORDS_KEPT * len(were)

    free, left = list(new), []
    for test in gone:
        if successor := next((each for each in free if carries_on(test, each)), None):
            free.remove(successor)
        else:
            left.append(test)
    return left
