"""What stands behind a branch, in a few sentences, and what a reader should know before merging."""

from collections.abc import Iterator

from orchestrator.cli.digest.stories import RunStory
from orchestrator.core.text import count, some_of
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.size import in_words


def evidence_in_words(story: RunStory, status: RunStatus) -> str:
    proven = sum(told.grade == "proven" for told in story.tasks)
    said = [f"{status.tally()}, {proven or 'none'} proven."]
    said += [f"It changes {in_words(status.size.work)}."]
    if criteria := story.opinion.criteria:
        shown = sum(criterion.is_shown for criterion in criteria)
        said += [f"Criteria shown by a test: {shown} of {len(criteria)}."]
    if story.opinion.state == "reviewed":
        repaired = sum(finding.state == "repaired" for finding in story.opinion.findings)
        found = f"{count(repaired, 'fault')}, now repaired" if repaired else "no fault"
        said += [f"The second opinion found {found}."]
    return " ".join(said)


def cautions(story: RunStory, status: RunStatus) -> Iterator[str]:
    """None of these makes a draft, so nothing else on the card would tell them."""
    history, checks = story.history, story.history.latest_checks
    make_a_draft = checks.blind_spots.red_checks if checks and checks.blind_spots else ()
    yield from (failed_before(name) for name in history.red_checks if name not in make_a_draft)
    if history.flaky:
        yield f"Flaky: {_as_code(sorted(history.flaky))}."
    if survivors := [survivor for told in story.tasks for survivor in told.report.survivors]:
        places = [f"{survivor.path}:{survivor.line}" for survivor in survivors]
        yield f"The tests missed {count(len(places), 'probe')}, at {_as_code(places)}."
    if retired := [test.id for event in history.accepted for test in event.retired]:
        yield f"Old tests that no longer hold: {_as_code(retired)}."
    if story.not_reproduced and status.changed_files:
        yield "The reported fault was not reproduced: nothing failed with its error before."
    if why := story.opinion.why:
        yield f"{story.opinion.unreviewed} {why}"
    if others := status.commits_by_others:
        yield f"It holds {count(len(others), 'commit')} that compound did not make or judge."


def failed_before(check: str) -> str:
    return f"`{check}` already failed before any change, and still does."


def _as_code(names: list[str]) -> str:
    return some_of([f"`{name}`" for name in names])
