"""Whether the work showed the reported fault before it mended it."""

from collections.abc import Iterator, Sequence

from orchestrator.adapters.sources.error_messages import shows_error
from orchestrator.gate.output import shows_missing_test
from orchestrator.state.history import History
from orchestrator.state.items import Item


def not_reproduced(items: Sequence[Item], failures: Sequence[str]) -> tuple[str, ...]:
    """The keys of the faults that none of the failures shows."""
    return tuple(item.key for item in items if item.is_fault and not _is_shown(item, failures))


def failed_tests_output(history: History) -> Iterator[str]:
    """What the tests that prove the run's tasks printed before each change."""
    return (test.failure for event in history.accepted for test in event.proof)


def failures_mended(history: History) -> Iterator[str]:
    """The output of everything that failed before a task of the run, and passed after it."""
    yield from failed_tests_output(history)
    for event in history.accepted:
        yield from (verify.output_before for verify in event.verify if verify.failed_before)
    red = history.first_baseline.red if history.first_baseline else {}
    yield from (output for name, output in red.items() if name in history.passed_checks)


def _is_shown(item: Item, failures: Sequence[str]) -> bool:
    if item.error:
        return any(shows_error(output, item.error) for output in failures)
    # A bug report with no message has only the failing test to go by. A private item always has a
    # message, so there it is unknown.
    return item.is_public and not all(map(shows_missing_test, failures))
