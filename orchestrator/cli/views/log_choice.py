"""Finds the run and the attempts that a person asked `compound logs` for."""

from itertools import islice

from orchestrator.cli.views.logbook import Chapter, about, chapters_of
from orchestrator.cli.views.runs import command_of
from orchestrator.cli.views.times import day, moment, stamp
from orchestrator.core.text import count, one_line, shorten
from orchestrator.state.journal import RUNS_WITH_LOGS, Journal, Journals
from orchestrator.state.plan import parse_plan
from orchestrator.system.errors import BadInput


def run_line(journal: Journal) -> str:
    history = journal.history
    what = f"compound {command_of(history):<7}  {history.branch_name or ''}"
    return f"{journal.folder.name}  {moment(history.last_event_at)}  {what}".rstrip()


def run_to_json(journal: Journal) -> dict[str, str | None]:
    history = journal.history
    named = {"run": journal.folder.name, "command": command_of(history)}
    return named | {"at": stamp(history.last_event_at), "branch": history.branch_name}


def choose_run(journals: Journals, name: str | None, subject: str | None) -> Journal | None:
    """With no name, the latest that knows the subject. None if nothing has run."""
    if name is not None:
        if found := next((j for j in journals.newest_first() if is_named(j, name)), None):
            return found
        raise BadInput(f"No run here is called {name}.", "`compound logs --runs` lists them.")
    recent = list(islice(journals.newest_first(), RUNS_WITH_LOGS))
    # A task that is still to do must not show an earlier plan's task of the same id.
    knowing = (j for j in recent if about(chapters_of(j), subject) or is_planned(j, subject))
    with_logs = (journal for journal in recent if chapters_of(journal))
    return next(knowing, None) or next(with_logs, None) or next(iter(recent), None)


def choose_chapters(journal: Journal, subject: str | None, number: int | None) -> list[Chapter]:
    everything = chapters_of(journal)
    chapters = about(everything, subject)
    if subject and not chapters and not is_planned(journal, subject):
        known = ", ".join(dict.fromkeys(chapter.subject for chapter in everything))
        raise BadInput(
            f"The run {journal.folder.name} has no task or phase called {subject}.",
            f"It has logs of: {shorten(one_line(known), 500) or 'nothing'}. "
            "For another run, see `compound logs --runs`.",
        )
    if number and number not in (chapter.number for chapter in chapters):
        raise BadInput(
            f"{subject} has no attempt {number}: it had {count(len(chapters), 'attempt')}.",
            "Leave out --attempt to see them all.",
        )
    return [chapter for chapter in chapters if number in (None, chapter.number)]


def is_named(journal: Journal, name: str) -> bool:
    history = journal.history
    others = (history.branch_name, day(history.last_event_at))
    return journal.folder.name.startswith(name) or name in others


def is_planned(journal: Journal, subject: str | None) -> bool:
    if subject is None or (event := journal.history.plan) is None:
        return False
    return subject.casefold() in map(str.casefold, parse_plan(event.text, event.path).by_id)
