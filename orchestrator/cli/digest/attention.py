"""What is ready, and what needs a person and why."""

from dataclasses import dataclass
from typing import Any

from orchestrator.cli.digest.cautions import cautions, evidence_in_words, failed_before
from orchestrator.cli.digest.stories import RunStory
from orchestrator.cli.views.runs import branch_of
from orchestrator.cli.views.summary import DIGEST, advice_for, merge_command
from orchestrator.core.text import count, some_of
from orchestrator.night.delivery.merged import is_merged
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.size import in_words, size_between
from orchestrator.night.scheduling.scheduled_night import ScheduledNight
from orchestrator.run.loop.branch import Branch
from orchestrator.state.draft_reasons import TasksNotDone, as_sentences
from orchestrator.state.events import PromptCommitted, SourcesFailed
from orchestrator.state.journal import Journals
from orchestrator.state.pull_requests import PullRequestState
from orchestrator.state.run_order import JOURNAL_NAME
from orchestrator.state.second_opinion import is_reviewers_task
from orchestrator.system.project import Project

_BY_ITSELF = ("complete", "blocked", "idle")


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
    cautions: tuple[str, ...] = ()
    at: float | None = None

    def to_json(self) -> dict[str, Any]:
        told = {"title": self.title, "reasons": [*self.reasons, *self.cautions]}
        return told | {"url": self.url, "command": self.command, "run": self.run}


def headline(notices: list[Notice], is_live: bool, has_run: bool) -> str:
    ready = sum(notice.is_ready for notice in notices)
    needs = len(notices) - ready
    said = ["A run is at work."] * is_live
    said += [f"{ready} {'change is' if ready == 1 else 'changes are'} ready."] * bool(ready)
    said += [f"{needs} {'thing needs' if needs == 1 else 'things need'} you."] * bool(needs)
    return " ".join(said) or ("Nothing needs you." if has_run else "No run yet.")


def alarms(project: Project, night: ScheduledNight | None) -> list[Notice]:
    """What the journals cannot know: a scheduled run that failed before it began one."""
    if night is None or night.exit_status in (None, 0):
        return []
    journals = [folder / JOURNAL_NAME for folder in Journals(project.state_dir).folders()[:1]]
    if journals and journals[0].stat().st_mtime >= night.started_at:
        return []
    why = (f"It ended before it began any work: {night.outcome}.",)
    title = "The scheduled run did not start"
    return [Notice(title, False, why, command="compound doctor", at=night.started_at)]


def notices_for(
    last_night: list[RunStory], earlier: list[RunStory], pulls: list[PullRequestState]
) -> list[Notice]:
    """Stories come newest first. A pull request is described by the latest run on its branch, or
    else by the state that was last read from the forge."""
    latest_of_its_kind = {story.kind: story for story in reversed(last_night)}.values()
    notices = [n for story in latest_of_its_kind for n in (_failure(story), _unread(story)) if n]
    by_url, branches, told = {pull.url: pull for pull in pulls}, set(), set()
    for story in (*last_night, *earlier):
        branch, published = _own_branch(story), story.history.published
        if branch is None or branch in branches:
            continue
        branches.add(branch)
        pull = by_url.get(published.url) if published else None
        if story.is_live or not _is_as_the_run_left_it(story, pull):
            continue
        if committed := story.history.prompt_committed:
            notices += filter(None, [_of_prompt(story, committed)])
        elif (status := story.status) and status.tip:
            told.add(published and published.url)
            notices += filter(None, [_of_run(story, status, pull)])
    waiting = [pull for pull in reversed(pulls) if pull.state == "open" and pull.url not in told]
    return notices + [_of_pull_request(pull) for pull in waiting]


def _own_branch(story: RunStory) -> str | None:
    return None if story.command == "review" else branch_of(story.history)


def _is_as_the_run_left_it(story: RunStory, pull: PullRequestState | None) -> bool:
    """Not if a person has merged or closed its pull request, or finished its draft."""
    if (published := story.history.published) is None:
        return True
    is_decided = published.state != "open" or (pull and pull.state != "open")
    return not (is_decided or (pull and published.draft and not pull.draft))


def _failure(story: RunStory) -> Notice | None:
    """For a run that left no branch. A blocked repair is reported with its pull request."""
    ending = story.ending
    if _own_branch(story) or ending is None or ending.reason == "complete":
        return None
    if ending.reason in {"review": _BY_ITSELF, "run": ("idle",)}.get(story.command, ()):
        return None
    goes_on = "The same `compound loop --prompt` goes on with its work." if story.prompt else ""
    reasons = tuple(filter(None, (ending.why, ending.fix, goes_on)))
    command = "compound doctor" if ending.reason == "error" else f"compound logs --run {story.name}"
    place = f"compound {story.command}"
    return Notice(story.title, False, reasons, place, None, command, story.name, at=story.at)


def _unread(story: RunStory) -> Notice | None:
    failures = [event for event in story.journal.last_sitting() if isinstance(event, SourcesFailed)]
    if not failures:
        return None
    problems = failures[-1].problems
    title = f"{count(len(problems), 'source')} could not be read"
    return Notice(title, False, problems, command="compound doctor", at=story.at)


def _of_run(story: RunStory, status: RunStatus, pull: PullRequestState | None) -> Notice | None:
    published = story.history.published
    if not (status.unfinished or status.changed_files):
        return None
    if story.history.accepted and status.is_merged:
        return None
    problems = (*_problems(story, status), *map(str, pull.needs if pull else ()))
    command = advice_for(status).command
    return Notice(
        title=story.title,
        is_ready=not problems,
        reasons=tuple(dict.fromkeys(problems)) or (evidence_in_words(story, status),),
        place=f"#{published.number}" if published else status.assignment.branch.name,
        url=published.url if published else None,
        command=None if command == DIGEST else command,
        run=story.name,
        cautions=tuple(cautions(story, status)),
        at=story.at,
    )


def _problems(story: RunStory, status: RunStatus) -> list[str]:
    blocked = [state for state in status.unfinished if state.state == "blocked"]
    # The reasons for a draft tell of a finding, with its title.
    own = [state for state in blocked if not is_reviewers_task(state.task.id)]
    problems = [f"{state.task.id} is blocked. {state.why}" for state in own]
    if status.unfinished and story.ending and story.ending.reason not in _BY_ITSELF:
        problems.append(f"{story.ending.why} {story.ending.fix}".strip())
    reasons = status.why_draft
    if len(status.unfinished) == len(blocked):  # All are named above.
        reasons = [reason for reason in reasons if not isinstance(reason, TasksNotDone)]
    disputes = [f for f in story.opinion.findings if f.state == "disputed"]
    return problems + as_sentences(reasons) + [f"The agent says: {f.reason}" for f in disputes]


def _of_prompt(story: RunStory, event: PromptCommitted) -> Notice | None:
    branch = Branch(story.project, event.branch)
    if (tip := branch.tip()) is None or is_merged(branch, tip, event.parent, event.files):
        return None
    passed = [f"`{name}`" for name, passes in event.checks.items() if passes]
    problems = [] if passed else ["Nothing was verified: it rests on the agent's word."]
    if event.changed_tests:
        tests = some_of(event.changed_tests)
        problems.append(f"It changed tests: {tests}. The agent's reason: {event.reason}")
    size = in_words(size_between(story.project.git, event.parent, tip, ()).work)
    return Notice(
        title=story.title,
        is_ready=not problems,
        reasons=tuple(problems) or (f"Verified by {some_of(passed)}. It changes {size}.",),
        place=branch.name,
        command=merge_command(branch),
        run=story.name,
        cautions=tuple(failed_before(name) for name, passes in event.checks.items() if not passes),
        at=story.at,
    )


def _of_pull_request(pull: PullRequestState) -> Notice:
    needs = tuple(map(str, pull.needs)) or (("It is still a draft.",) if pull.draft else ())
    reasons = needs or ("It waits for your review.",)
    return Notice(pull.priority, not needs, reasons, f"#{pull.number}", pull.url, at=pull.opened_at)
