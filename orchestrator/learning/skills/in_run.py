"""Gives a run the skills that fit, and tells the store what came of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills import reports, selection, verifier
from orchestrator.learning.skills.changes import propose_lesson
from orchestrator.learning.skills.home import find_home
from orchestrator.learning.skills.ladder import ACTIVE, Cause
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.verifying import AskVerifier, finished_tasks, verify
from orchestrator.state import events
from orchestrator.state.history import TaskHistory
from orchestrator.state.journal import Journal
from orchestrator.state.second_opinion import corrected_tasks
from orchestrator.state.task import Task
from orchestrator.system.errors import BadAnswer, BadInput, CompoundError, LimitReached
from orchestrator.system.identity import Identity
from orchestrator.system.project import Project
from orchestrator.system.resources import render

MOST_VERIFIED = 3
MOST_PROPOSED = 3
_MOST_LISTED = 10
_MOST_WARNINGS = 5


@dataclass(frozen=True)
class Offer:
    text: str = ""
    """A section of the prompt, with its heading."""
    tiers: dict[str, str] = field(default_factory=dict)
    """Of each skill in it, by name."""


@dataclass(frozen=True)
class SkillUse:
    """The skills that were applied in work that has ended."""

    task: str
    names: Sequence[str]
    commit: str | None
    """None where the work was blocked, or a review had to correct it."""
    occasion: str = ""
    """Tells one time that a task was blocked from another."""


class RunSkills:
    """Whatever state the store is in, it is no reason to lose a night."""

    def __init__(self, project: Project, journal: Journal, here: Identity) -> None:
        self._project = project
        self._journal = journal
        self._here = here
        self._evidence = {"run": journal.folder.name}
        self._told: set[str] = set()

    def for_planning(self, topic: str) -> Offer:
        with self._carrying_on():
            return self._offer(topic, (), planning=True)
        return Offer()

    def for_task(self, task: Task) -> Offer:
        topic = "\n".join([task.title, task.description, *task.criteria])
        with self._carrying_on():
            return self._offer(topic, skill_names(task.skills), planning=False)
        return Offer()

    def learn_from_run(self, ask: AskVerifier) -> None:
        """After the last verification. A resumed run does it again."""
        with self._carrying_on():
            self._record(list(_uses_in(self._journal)))
        with self._carrying_on():
            self._verify_proposals(ask)
        with self._carrying_on():
            self._propose_learnings()
        with self._carrying_on():
            self._journal_moves()

    def learn_from_use(self, use: SkillUse) -> None:
        """For work that is no task of a plan."""
        with self._carrying_on():
            self._record([use])
            self._journal_moves()

    def _offer(self, topic: str, asked: Sequence[str], planning: bool) -> Offer:
        if (home := find_home()).is_empty():
            return Offer()
        with open_store(home, evidence=self._evidence) as store:
            skills = selection.loadable(store, lambda: self._here)
            named = [*asked, *selection.names_in(topic)]
            # An edited rule would reach every task, with nobody there to have read it.
            rules = selection.rules([s for s in skills if not s.standing.held_from], topic)
            procedures = selection.bodies(store, selection.procedures(skills, topic, named))
            broken = reports.broken(store)
        listed = []
        if planning:
            fitting = selection.ranked([skill for skill in skills if not skill.rule], topic)
            listed = selection.listing(fitting[:_MOST_LISTED])
        tiers = {each.skill.name: str(each.skill.tier) for each in (*rules, *procedures, *listed)}
        for skill in broken[:_MOST_WARNINGS]:
            self._tell_once(f"A skill is left out. {skill.problem}")
        for name in [s.name for s in skills if s.rule and s.standing.held_from][:_MOST_WARNINGS]:
            self._tell_once(
                f"The rule {name} is left out, since it was written or edited by hand. "
                f"To let it in: compound skills approve {name}"
            )
        for name in (name for name in asked if name not in tiers):
            self._tell_once(f"The plan names the skill {name}, which cannot load here.")
        if not tiers:
            return Offer()
        parts = {"rules": rules, "procedures": procedures, "listed": listed}
        text = render("learning/skills/skills", planning=planning, named=named, home=home, **parts)
        return Offer(text.strip(), tiers)

    def _record(self, uses: list[SkillUse]) -> None:
        if not (uses := [use for use in uses if use.names]):
            return
        with open_store(evidence=self._evidence) as store:
            for use in uses:
                cause = Cause.USED if use.commit else Cause.BLOCKED
                key = f"{cause}:{self._journal.folder.name}:{one_line(use.task)}:{use.occasion}"
                for name in use.names:
                    if (skill := store.find(name)) and skill.tier in ACTIVE:
                        store.apply(skill, cause, {"task": use.task, "commit": use.commit}, key)
                        store.checkpoint()

    def _verify_proposals(self, ask: AskVerifier) -> None:
        if not self._journal.history.accepted or (home := find_home()).is_empty():
            return
        with open_store(home, evidence=self._evidence) as store:
            # What a person has demoted is not for a model to lift again unasked.
            waiting = store.skills(
                "state = 'proposed' AND problem = '' AND last_demoted_at IS NULL"
            )
            waiting = [
                skill
                for skill in selection.in_scope(store, waiting, lambda: self._here)
                if not (skill.standing.pinned or verifier.is_undecided(store, skill))
            ]
            if not waiting:
                return
            pairs = verifier.matches(store, waiting, list(finished_tasks(self._journal)))
        for skill, task in pairs[:MOST_VERIFIED]:
            stays = f"The skill {skill.name} stays proposed."
            try:
                judged = verify(self._project, self._here, skill, task, ask, self._evidence)
                if judged.doubt:
                    self._project.notify(f"{stays} Its pass does not count: {judged.doubt}.")
            except LimitReached:
                return
            except (BadAnswer, BadInput) as error:
                self._project.notify(f"{stays} {error.problem}")

    def _propose_learnings(self) -> None:
        """What a task learned by failing first and passing later."""
        history = self._journal.history
        sound = (each for each in history.accepted if each.task not in corrected_tasks(history))
        failures = ((each, _last_failure(history.tasks[each.task])) for each in sound)
        recovered = [(each, failure) for each, failure in failures if failure and each.learnings]
        for accepted, failure in recovered[:MOST_PROPOSED]:
            task, title, learnings = accepted.task, one_line(accepted.title), accepted.learnings
            why = {"task": task, "commit": accepted.commit, "why": f"{task} failed, then passed"}
            propose_lesson(
                learnings[0],
                here=self._here,
                key=f"{self._journal.folder.name}:{one_line(task)}",
                evidence=self._evidence | why,
                body=render(
                    "learning/skills/learned_skill",
                    title=title,
                    learnings=learnings,
                    failure=failure,
                ),
            )

    def _journal_moves(self) -> None:
        """From the store's events, so that a kill between the two loses none and doubles none."""
        journal = self._journal
        if (home := find_home()).is_empty() or not journal.events:
            return
        with open_store(home, evidence=self._evidence) as store:
            moves = store.moves(since=min(event.at for event in journal.events))
        told = Counter((moved.name, moved.to) for moved in journal.events_of(events.SkillMoved))
        ours = (each for each in moves if each.detail.get("run") == journal.folder.name)
        for move in map(reports.of_move, ours):
            assert move.to
            told[move.name, move.to] -= 1
            if told[move.name, move.to] < 0:
                journal.record(events.SkillMoved(move.name, move.before, move.to, move.why))

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            said = error.with_fix if isinstance(error, CompoundError) else repr(error)
            self._tell_once(f"The run goes on despite trouble with skills. {said}")

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._project.notify(message)


def skill_names(written: Iterable[str]) -> list[str]:
    """An agent may quote a name, or put several into one tag."""
    parts = (part for text in written for part in re.split(r"[,;]", text.lower()))
    return list(dict.fromkeys(filter(None, (part.strip(" `'\"") for part in parts))))


def _uses_in(journal: Journal) -> Iterator[SkillUse]:
    """In the order in which the tasks ended, since a streak depends on it."""
    claimed: defaultdict[str, list[str]] = defaultdict(list)
    for event in journal.events_of(events.TaskEvent):
        task, record = event.task, journal.history.tasks[event.task]
        given = record.skills_given
        match event:
            case events.HandedIn():
                claimed[task] += event.answer.skills_used
            case events.Blocked():
                applied = [name for name in skill_names(claimed.pop(task, ())) if name in given]
                yield SkillUse(task, applied, None, occasion=str(event.at))
            case events.Accepted() if event is record.accepted and record.landed:
                applied = [name for name in skill_names(event.skills_used) if name in given]
                is_clean = task not in corrected_tasks(journal.history)
                yield SkillUse(task, applied, event.commit if is_clean else None)


def _last_failure(record: TaskHistory) -> str:
    """A crash or a timeout teaches nothing about the project."""
    told = [each.summary for each in record.rejections if each.kind not in ("crash", "timeout")]
    return shorten(one_line(told[-1]), 300) if told else ""
