"""Tells the skill store what came of a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills import reports, selection, verifier
from orchestrator.learning.skills.changes import propose_lesson
from orchestrator.learning.skills.home import find_home
from orchestrator.learning.skills.ladder import ACTIVE, Cause
from orchestrator.learning.skills.opening import open_store
from orchestrator.run.loop.run import Run
from orchestrator.run.loop.skills import carrying_on, evidence_of, skill_names
from orchestrator.run.loop.verifying import finished_tasks, verify
from orchestrator.state.history import Event
from orchestrator.system.errors import BadAnswer, BadInput, LimitReached
from orchestrator.system.resources import render

MOST_VERIFIED, MOST_PROPOSED = 3, 3


def learn_from_run(run: Run) -> None:
    """After the last verification. A resumed run does it again."""
    for step in (_record_outcomes, _verify_proposals, _propose_learnings, _journal_moves):
        with carrying_on(run):
            step(run)


@dataclass(frozen=True)
class _Use:
    task: str
    names: Sequence[str]
    commit: str | None
    blocked_at: float | None = None


def _uses(run: Run) -> Iterator[_Use]:
    """In the order in which the tasks ended, since a streak depends on it."""
    claimed: dict[str, list[str]] = {}
    for event in run.journal.events:
        if (record := run.history.tasks.get(event.get("task", ""))) is None:
            continue
        task, given = event["task"], record.skills_given
        if event["event"] == "handed_in":
            claimed.setdefault(task, []).extend(event["answer"].get("skills_used", ()))
        elif event["event"] == "blocked":
            applied = [name for name in skill_names(claimed.pop(task, ())) if name in given]
            yield _Use(task, applied, None, event["at"])
        elif event is record.accepted and record.landed:
            applied = [name for name in skill_names(event.get("skills_used", ())) if name in given]
            yield _Use(task, applied, event["commit"])


def _record_outcomes(run: Run) -> None:
    if not (uses := [use for use in _uses(run) if use.names]):
        return
    with open_store(evidence=evidence_of(run)) as store:
        for use in uses:
            cause = Cause.USED if use.blocked_at is None else Cause.BLOCKED
            key = f"{cause}:{run.journal.folder.name}:{one_line(use.task)}:{use.blocked_at or ''}"
            for name in use.names:
                if (skill := store.find(name)) and skill.tier in ACTIVE:
                    store.apply(skill, cause, {"task": use.task, "commit": use.commit}, key)
                    store.checkpoint()


def _verify_proposals(run: Run) -> None:
    if not run.history.accepted or (home := find_home()).is_empty():
        return
    with open_store(home, evidence=evidence_of(run)) as store:
        # What a person has demoted is not for a model to lift again unasked.
        waiting = store.skills("state = 'proposed' AND problem = '' AND last_demoted_at IS NULL")
        if not waiting:
            return
        here = run.identity
        waiting = [
            skill
            for skill in selection.in_scope(store, waiting, lambda: here)
            if not (skill.standing.pinned or verifier.is_undecided(store, skill))
        ]
        pairs = verifier.matches(store, waiting, list(finished_tasks(run.journal)))
    for skill, task in pairs[:MOST_VERIFIED]:
        try:
            run.check_time_and_money()
            if doubt := verify(run, home, skill, task, here, evidence_of(run)).doubt:
                run.project.notify(
                    f"The skill {skill.name} stays proposed. Its pass does not count: {doubt}."
                )
        except LimitReached:
            return
        except (BadAnswer, BadInput) as error:
            run.project.notify(f"The skill {skill.name} stays proposed. {error.problem}")


def _propose_learnings(run: Run) -> None:
    recovered = [(event, _last_failure(run, event)) for event in run.history.accepted]
    for accepted, failure in [(a, f) for a, f in recovered if f and a["learnings"]][:MOST_PROPOSED]:
        learnings, task, title = (
            accepted["learnings"],
            accepted["task"],
            one_line(accepted["title"]),
        )
        propose_lesson(
            learnings[0],
            here=run.identity,
            key=f"{run.journal.folder.name}:{one_line(task)}",
            evidence=evidence_of(run)
            | {"task": task, "commit": accepted["commit"], "why": f"{task} failed, then passed"},
            body=render(
                "run/loop/learned_skill", title=title, learnings=learnings, failure=failure
            ),
        )


def _last_failure(run: Run, accepted: Event) -> str:
    """A crash or a timeout teaches nothing about the project."""
    rejections = run.history.tasks[accepted["task"]].rejections
    summaries = [each["summary"] for each in rejections if each["kind"] not in ("crash", "timeout")]
    return shorten(one_line(summaries[-1]), 300) if summaries else ""


def _journal_moves(run: Run) -> None:
    """From the store's events, so that a kill between the two loses none and doubles none."""
    if (home := find_home()).is_empty() or not run.journal.events:
        return
    with open_store(home, evidence=evidence_of(run)) as store:
        events = store.moves(since=min(event["at"] for event in run.journal.events))
    told = Counter((e["name"], e["to"]) for e in run.journal.events if e["event"] == "skill_moved")
    for event in (each for each in events if each.detail.get("run") == run.journal.folder.name):
        move = reports.of_move(event)
        told[event.name, move.to] -= 1
        if told[event.name, move.to] < 0:
            facts = {"from": move.before, "to": move.to, "why": move.why}
            run.journal.record("skill_moved", name=move.name, **facts)
