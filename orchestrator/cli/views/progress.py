"""A line of progress for each event that a person would want to see."""

from orchestrator.cli.views.times import clock, day
from orchestrator.core.text import count, one_line, shorten
from orchestrator.state.history import Event


def progress_line(event: Event) -> str | None:
    line = _describe(event)
    return line and shorten(one_line(line), 400)


def _describe(event: Event) -> str | None:
    match event:
        case {"event": "started", "at": at}:
            return f"Started on {day(at)}"
        case {"event": "stage", "text": text}:
            return str(text)
        case {"event": "preparing", "commit": commit}:
            return f"Setting up a fresh tree at {commit[:8]}, and checking it as it is"
        case {"event": "baseline", "red": red} if red:
            return f"Already failing, so no task is blamed: {', '.join(red)}"
        case {"event": "analysed", "analysis": {"priority_item": str(item)}}:
            return f"Priority: {item}"
        case {"event": "sent_back", "why": why, "last": False}:
            return f"Answer sent back: {why}"
        case {"event": "planned", "tasks": tasks, "branch": branch}:
            return f"Plan: {count(tasks, 'task')} on {branch}"
        case {"event": "attempt_started", "task": task, "title": title, "attempt": attempt}:
            return f"{task} {title}" + (f" (attempt {attempt})" if attempt > 1 else "")
        case {"event": "rejected", "kind": "blocked"}:
            return None  # The next event says it.
        case {"event": "rejected", "task": task, "summary": summary, "promised": promised}:
            claim = "claimed to be complete, and was rejected" if promised else "rejected"
            return f"{task} {claim}: {summary}"
        case {"event": "accepted", "task": task, "left_out": [_, *_] as paths}:
            return f"{task}: a check objects to {', '.join(paths)}, which stays uncommitted"
        case {"event": "landed", "task": task, "commit": commit, "grade": grade}:
            return f"{task} done, {grade} ({commit[:8]})"
        case {"event": "conflicted", "task": task, "files": files}:
            return f"{task} goes back to its agent, for conflicts in {', '.join(files)}"
        case {"event": "withdrawn", "task": task}:
            return f"{task} is open again, since the branch changed"
        case {"event": "blocked", "task": task, "why": why}:
            return f"{task} blocked. {why}"
        case {"event": "taking_back", "tasks": tasks}:
            return f"Taking back {', '.join(tasks)}"
        case {"event": "flaky", "command": command}:
            return f"Flaky: `{command}` both failed and passed on the same code"
        case {"event": "waiting", "why": why, "until": until}:
            return f"Waiting until {clock(until)} ({why})"
        case {"event": "reopened", "task": task}:
            return f"{task} gets another go" + (", with your hint" if event.get("hint") else "")
        case {"event": "learned", "lessons": [first, *others]}:
            return f"Learned: {shorten(first, 300)}" + f" (and {len(others)} more)" * bool(others)
        case {"event": "skill_moved", "name": name, "from": before, "to": after, "why": why}:
            return f"Skill {name}: {before or 'new'} -> {after}. {why}"
    return None
