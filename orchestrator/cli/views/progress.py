"""A line of progress for each event that a person would want to see."""

from orchestrator.cli.views.times import clock, day
from orchestrator.core.text import count, one_line, shorten
from orchestrator.state import events


def progress_line(event: events.Event) -> str | None:
    line = _describe(event)
    return line and shorten(one_line(line), 400)


def _describe(event: events.Event) -> str | None:
    match event:
        case events.Started(at=at):
            return f"Started on {day(at)}"
        case events.Stage(text=text):
            return text
        case events.Preparing(commit=commit):
            return f"Setting up a fresh tree at {commit[:8]}, and checking it as it is"
        case events.BaselineTaken(red=red) if red:
            return f"Already failing, so no task is blamed: {', '.join(red)}"
        case events.Analysed(analysis) if analysis.first:
            return f"Priority: {analysis.first.priority_item}"
        case events.SentBack(why=why, last=False):
            return f"Answer sent back: {why}"
        case events.Planned(tasks=tasks, branch=branch):
            return f"Plan: {count(tasks, 'task')} on {branch}"
        case events.AttemptStarted(task=task, title=title, attempt=attempt):
            return f"{task} {title}" + (f" (attempt {attempt})" if attempt > 1 else "")
        case events.Rejected(kind="blocked"):
            return None  # The next event says it.
        case events.Rejected(task=task, summary=summary, promised=promised):
            claim = "claimed to be complete, and was rejected" if promised else "rejected"
            return f"{task} {claim}: {summary}"
        case events.Accepted(task=task, left_out=[_, *_] as paths):
            return f"{task}: a check objects to {', '.join(paths)}, which stays uncommitted"
        case events.Landed(task=task, commit=commit, grade=grade):
            return f"{task} done, {grade} ({commit[:8]})"
        case events.Conflicted(task=task, files=files):
            return f"{task} goes back to its agent, for conflicts in {', '.join(files)}"
        case events.Withdrawn(task=task):
            return f"{task} is open again, since the branch changed"
        case events.Blocked(task=task, why=why):
            return f"{task} blocked. {why}"
        case events.TakingBack(tasks=tasks):
            return f"Taking back {', '.join(tasks)}"
        case events.Flaky(command=command):
            return f"Flaky: `{command}` both failed and passed on the same code"
        case events.Waiting(why=why, until=until):
            return f"Waiting until {clock(until)} ({why})"
        case events.Reopened(task=task, hint=hint):
            return f"{task} gets another go" + (", with your hint" if hint else "")
        case events.Learned(lessons=[first, *others]):
            return f"Learned: {shorten(first, 300)}" + f" (and {len(others)} more)" * bool(others)
        case events.SkillMoved(name=name, before=before, to=after, why=why):
            return f"Skill {name}: {before or 'new'} -> {after}. {why}"
    return None
