"""What is ready, and what needs a person and why."""

from dataclasses import dataclass, replace

from orchestrator.cli.digest.stories import RunStory
from orchestrator.cli.views.status import run_status_of
from orchestrator.cli.views.summary import DIGEST, advice_for
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.size import in_words
from orchestrator.state.draft_reasons import TasksNotDone, as_sentences
from orchestrator.state.pull_requests import PullRequestState

_BY_ITSELF = ("complete", "blocked", "idle")
_MOST_BLOCKED_NAMED = 4


@dataclass(frozen=True)
class Notice:
    title: str
    is_ready: bool
    reasons: tuple[str, ...]
    """Why it needs a person, or what stands behind its being ready."""
    place: str = ""
    """The pull request's number, or the branch."""
    url: str | None = None
    command: str | None = None
    run: str | None = None


def notices_for(
    last_night: list[RunStory], earlier: list[RunStory], pulls: list[PullRequestState]
) -> list[Notice]:
    """Stories come newest first. A pull request is described by the latest run on its branch, or
    else by the state that was last read from the forge."""
    latest_of_its_kind = {story.command: story for story in reversed(last_night)}.values()
    notices = [notice for story in latest_of_its_kind if (notice := _failure(story))]
    by_url, branches = {pull.url: pull for pull in pulls}, set()
    for story in (*last_night, *earlier):
        branch, published = _branch_of(story), story.history.published
        if branch is None or branch in branches:
            continue
        branches.add(branch)
        pull = by_url.get(published.url) if published else None
        if not story.is_live and (notice := _of_run(story, pull)):
            # If a later run suggests the same command, typing it would resume that run.
            is_taken = notice.command in (other.command for other in notices)
            notices.append(replace(notice, command=None) if is_taken else notice)
    told = {notice.url for notice in notices}
    waiting = [pull for pull in reversed(pulls) if pull.state == "open" and pull.url not in told]
    return notices + [_of_pull_request(pull) for pull in waiting]


def _branch_of(story: RunStory) -> str | None:
    return story.history.branch_name if story.plan and story.command != "review" else None


def _failure(story: RunStory) -> Notice | None:
    """For a run that left no branch. A blocked repair is reported with its pull request."""
    ending = story.ending
    fine = _BY_ITSELF if story.command == "review" else ("complete", "idle")
    if _branch_of(story) or ending is None or ending.reason in fine:
        return None
    reasons = tuple(filter(None, (ending.why, ending.fix)))
    command = "compound doctor" if ending.reason == "error" else f"compound logs --run {story.name}"
    return Notice(
        story.title, False, reasons, f"compound {story.command}", None, command, story.name
    )


def _of_run(story: RunStory, pull: PullRequestState | None) -> Notice | None:
    history, published = story.history, story.history.published
    if (pull and pull.state != "open") or (published and published.state != "open"):
        return None
    if pull and published and published.draft and not pull.draft:
        return None  # A person has finished it.
    run_status = run_status_of(story.project, story.journal)
    if run_status is None or run_status.tip is None or (history.accepted and run_status.is_merged):
        return None
    if not (run_status.unfinished or run_status.changed_files):
        return None
    problems = (*_problems(story, run_status), *map(str, pull.needs if pull else ()))
    command = advice_for(run_status).command
    return Notice(
        title=story.title,
        is_ready=not problems,
        reasons=tuple(dict.fromkeys(problems)) or (_evidence(story, run_status),),
        place=f"#{published.number}" if published else run_status.assignment.branch.name,
        url=published.url if published else None,
        command=None if command == DIGEST else command,
        run=story.name,
    )


def _problems(story: RunStory, run_status: RunStatus) -> list[str]:
    blocked = [state for state in run_status.unfinished if state.state == "blocked"]
    problems = [f"{s.task.id} is blocked. {s.why}" for s in blocked[:_MOST_BLOCKED_NAMED]]
    if run_status.unfinished and story.ending and story.ending.reason not in _BY_ITSELF:
        problems.append(f"{story.ending.why} {story.ending.fix}".strip())
    reasons = run_status.why_draft
    if len(run_status.unfinished) == len(blocked[:_MOST_BLOCKED_NAMED]):  # All are named above.
        reasons = [reason for reason in reasons if not isinstance(reason, TasksNotDone)]
    return problems + as_sentences(reasons)


def _evidence(story: RunStory, run_status: RunStatus) -> str:
    proven = sum(told.grade == "proven" for told in story.tasks)
    size = in_words(run_status.size.work)
    return f"{run_status.tally()}, {proven or 'none'} proven. It changes {size}."


def _of_pull_request(pull: PullRequestState) -> Notice:
    needs = tuple(map(str, pull.needs)) or (("It is still a draft.",) if pull.draft else ())
    reasons = needs or ("It waits for your review.",)
    return Notice(pull.priority, not needs, reasons, f"#{pull.number}", pull.url)
