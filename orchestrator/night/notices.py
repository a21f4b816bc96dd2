"""Tells the user how a night went: `notifyCommand` gets JSON, and `notify` a few lines."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from orchestrator.adapters.notifying import send_message
from orchestrator.core.checks import shell
from orchestrator.core.text import count, one_line, shorten
from orchestrator.night.delivery.description import subject
from orchestrator.night.delivery.next_command import command_to_go_on, task_to_retry
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.unpushed import is_on_a_runner
from orchestrator.night.outcome import NightOutcome
from orchestrator.state.draft_reasons import as_sentences
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system import process
from orchestrator.system.errors import INTERRUPTED, BadEnvironment, CompoundError
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output

NOTICE_VERSION = 1
_NOTIFY_SECONDS = 60
_MOST_LINES = 15
_LONGEST_LINE = 400
# A chat would take "@everyone" or "<!channel>" in an issue's title for a call to everybody.
_MENTION = re.compile(r"[@<](?=[\w!@#])")


@contextmanager
def notifying(project: Project) -> Iterator[NightOutcome]:
    """Tells the user however the night ends, unless the process is killed."""
    outcome = NightOutcome()
    try:
        yield outcome
    except BaseException as error:
        _notify(project, outcome, error)
        raise
    _notify(project, outcome, outcome.failures[-1] if outcome.failures else None)


def _notify(project: Project, outcome: NightOutcome, error: BaseException | None) -> None:
    config = project.config
    if config.notify_command:
        _run_command(project, outcome, error)
    if config.notify and (error or outcome.has_news or config.notify_when_idle):
        try:
            problems = _send(project, outcome, error)
        except (CompoundError, OSError) as failure:
            problems = [f"No message could be sent: {failure}"]
        for problem in problems:
            project.notify(problem)


def _send(project: Project, outcome: NightOutcome, error: BaseException | None) -> list[str]:
    """If the lines cannot be masked, the message holds only that error."""
    try:
        private = PrivateText(project, project.git.commit_of("HEAD"))
        body = private.mask("\n".join(_message(outcome, error)))
    except BadEnvironment as unusable:
        error = unusable
        body = "\n".join(_message(NightOutcome(), error))
    lines = [shorten(line, _LONGEST_LINE) for line in redact_output(body).split("\n")]
    if more := len(lines[_MOST_LINES:]):
        lines[_MOST_LINES:] = [f"`compound digest` has {count(more, 'more line')}."]
    status = _status(outcome, error)[0]
    body = _MENTION.sub("\\g<0>\u2060", "\n".join(lines)) or "There was nothing to do."
    return send_message(project, f"{project.root.name}: {status}", body, status == "failed")


def _message(outcome: NightOutcome, error: BaseException | None) -> Iterator[str]:
    if error and not isinstance(error, KeyboardInterrupt):
        known = _as_known(error)
        yield from (one_line(line) for line in (known.problem, known.fix) if line)
    for run in outcome.runs:
        yield from _lines_on(run)
    for review in outcome.reviews:
        if review.repairs or review.needs:
            yield f"{review.url} {count(len(review.repairs), 'repair')}"
            yield from (f"Needs you: {one_line(need)}" for need in as_sentences(review.needs)[:2])
    yield from map(one_line, outcome.failed_sources)
    if outcome.idle:
        yield one_line(outcome.idle.why_nothing)


def _lines_on(run: RunStatus) -> Iterator[str]:
    published, priority = run.history.published, run.history.priority
    state = "Draft" if published and published.draft else "Ready for review"
    if not published:
        state = f"On {run.assignment.branch.name}" if run.changed_files else "No change"
    yield f"{state}: {shorten(subject(run), 200)} ({run.tally()})"
    links = [item.url for item in priority.items] if priority else []
    if links := list(filter(None, [published.url if published else "", *links[:3]])):
        yield " ".join(links)
    asked = run.questions or as_sentences(run.why_draft if published else ())
    yield from (f"Needs you: {one_line(question)}" for question in asked[:3])
    if more := len(asked[3:]):
        yield f"`compound digest` has {more} more."
    if (task := task_to_retry(run)) and not is_on_a_runner():  # Its journal ends with the job.
        yield f"Next: {command_to_go_on(run, task, with_paths=False)}"


def _run_command(project: Project, outcome: NightOutcome, error: BaseException | None) -> None:
    try:
        notice = redact_output(json.dumps(_public_notice(project, outcome, error))) + "\n"
        finished = process.run(
            shell(project.config.notify_command),
            cwd=project.root,
            env=project.variables,
            timeout=_NOTIFY_SECONDS,
            stdin=notice,
        )
    except (CompoundError, OSError) as failure:
        project.notify(f"notifyCommand could not be run: {failure}")
        return
    if not finished.ok:
        ending = "timed out" if finished.timed_out else f"exited with {finished.status}"
        project.notify(f"notifyCommand {ending}. {shorten(one_line(finished.output), 300)}")


def _public_notice(
    project: Project, outcome: NightOutcome, error: BaseException | None
) -> dict[str, Any]:
    """The notice often goes to a chat. If it cannot be masked, it holds only that error."""
    private = PrivateText(project, project.git.commit_of("HEAD"))
    try:
        return private.mask_document(_notice(project, outcome, error))
    except BadEnvironment as unusable:
        return _notice(project, NightOutcome(), unusable)


def _notice(project: Project, outcome: NightOutcome, error: BaseException | None) -> dict[str, Any]:
    status, exit_status = _status(outcome, error)
    known = _as_known(error) if error and status == "failed" else None
    failure = {"problem": known.problem, "fix": known.fix} if known else None
    said = [f"{project.root.name}: {status}", *_summary(outcome), known.problem if known else ""]
    return {
        "version": NOTICE_VERSION,
        "project": project.root.name,
        "status": status,
        "exit_status": exit_status,
        "text": "\n".join(filter(None, said)),
        "error": failure,
        **outcome.to_json(),
    }


def _summary(outcome: NightOutcome) -> Iterator[str]:
    for run in outcome.runs:
        published = run.history.published
        yield f"{subject(run)}: {run.tally()}. {published.url if published else ''}".strip()
    for review in outcome.reviews:
        if review.repairs or review.needs:
            repairs = count(len(review.repairs), "repair")
            yield " ".join([f"{review.url}: {repairs}.", *as_sentences(review.needs)])
    if outcome.idle:
        yield outcome.idle.why_nothing


def _status(outcome: NightOutcome, error: BaseException | None) -> tuple[str, int]:
    """A word for how the night ended, and the exit status."""
    if isinstance(error, KeyboardInterrupt):
        return "interrupted", INTERRUPTED
    if error:
        return "failed", _as_known(error).exit_status
    if not all(run.finished for run in outcome.runs):
        return "unfinished", 1
    return "idle" if outcome.idle or not outcome.runs else "done", 0


def _as_known(error: BaseException) -> CompoundError:
    if isinstance(error, CompoundError):
        return error
    kind = BadEnvironment if isinstance(error, OSError) else CompoundError
    return kind(f"{type(error).__name__}: {error}")
