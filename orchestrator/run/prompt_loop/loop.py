"""Gives one prompt to one fresh agent after another. Only work whose promise holds is committed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.core import turn_wording as wording
from orchestrator.core.tags import Claims, read_claims
from orchestrator.core.text import one_line, shorten
from orchestrator.core.turn_rules import (
    Ending,
    Examination,
    Goal,
    Progress,
    Step,
    Turn,
    after_turn,
    loop_outcome,
)
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.driver import call_agent, denied_writing, require_agent
from orchestrator.run.loop.patches import load_patch, patch_path, save_patch
from orchestrator.run.loop.run import Run, running
from orchestrator.run.loop.sole_run import sole_run
from orchestrator.run.prompt_loop.skills import LoopSkills
from orchestrator.run.prompt_loop.work import PrivateWork
from orchestrator.run.readiness import require_own_commands
from orchestrator.state.costs import Cost, cost_to_json
from orchestrator.state.journal import Journals
from orchestrator.state.task import Task
from orchestrator.system.errors import BadEnvironment, LimitReached
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output
from orchestrator.system.resources import render
from orchestrator.system.text import digest, numbered, slug

_LONGEST_HANDOVER = 3000


@dataclass(frozen=True)
class Outcome:
    step: Step
    summary: str
    branch: str | None = None
    patch: Path | None = None
    """Work that is not finished."""
    skills: tuple[str, ...] = ()
    """That were applied."""
    cost: Cost | None = None

    @property
    def is_complete(self) -> bool:
        return self.step.ending is Ending.COMPLETE

    def to_json(self) -> dict[str, Any]:
        examination = self.step.examination
        return {
            "ended": (self.step.ending or Ending.LIMIT).value,
            "why": self.summary,
            "iterations": self.step.progress.iteration,
            "checks": {result.check.command: result.ok for result in examination.results},
            "changed_tests": list(examination.changed_tests),
            "branch": self.branch,
            "patch": self.patch and str(self.patch),
            "skills": list(self.skills),
            **cost_to_json(self.cost),
        }


def loop_on_prompt(project: Project, journals: Journals, goal: Goal) -> Outcome:
    """The same prompt again goes on with the work that an unfinished loop left."""
    base, name = project.head(), digest(goal.prompt)
    require_agent(project)
    require_own_commands(project)
    if project.git("status", "--porcelain", "--untracked-files=no"):
        project.notify("The loop starts from your last commit, without your uncommitted changes.")
    with sole_run(project):
        journal = journals.latest(lambda h: h.started and h.started.get("prompt") == name)
        if journal is None or (journal.history.ended or {}).get("reason") == "complete":
            journal = journals.start()
        with running(project, journal, "loop", prompt=name) as run:
            run.announce_bounds(goal.limit)
            outcome = replace(_PromptLoop(run, goal, base).work(), cost=run.history.cost)
            run.end(outcome.to_json()["ended"], outcome.summary)
            return outcome


class _PromptLoop:
    def __init__(self, run: Run, goal: Goal, base: str) -> None:
        self._run = run
        self._goal = goal
        self._base = base
        self._store = run.workspace.store
        self._work = PrivateWork(run, base, goal.checks)
        public = self._work.private_text.mask(redact_output(goal.prompt))
        title = one_line(public.strip().split("\n")[0])
        self._task = Task("loop", shorten(title, 60))
        self._skills = LoopSkills(run, replace(self._task, description=goal.prompt))

    def work(self) -> Outcome:
        self._prepare()
        step, answer = Step(Progress(), None, Claims(), Examination()), ""
        try:
            while step.ending is None:
                step, answer = self._iterate(step, answer)
        except LimitReached as limit:
            finished = Progress(step.progress.iteration - 1)
            summary = f"{limit.problem} {limit.fix}\nNothing was verified."
            return self._unfinished(Step(finished, Ending.LIMIT, Claims(), Examination()), summary)
        summary, applied = wording.ended(step), tuple(self._skills.applied)
        summary += f"\nSkills applied: {', '.join(applied)}." if applied else ""
        branch = self._commit(summary) if step.ending is Ending.COMPLETE else None
        self._skills.record(loop_outcome(self._goal, step), branch.tip() if branch else None)
        if step.ending is not Ending.COMPLETE:
            return self._unfinished(step, summary)
        return Outcome(step, summary, branch.name if branch else None, skills=applied)

    def _prepare(self) -> None:
        run, bench = self._run, self._run.workspace.agent
        run.journal.record("preparing", commit=self._base)
        run.log_gate_to("baseline")
        self._goal = replace(self._goal, checks=self._work.take_baseline(self._goal.checks))
        run.project.notify(wording.started(self._goal))
        if failure := bench.prepare(self._base):
            raise BadEnvironment(
                f"The setup command `{failure.command}` failed in the agent's tree.",
                "Setup must work in several trees at once. $COMPOUND_PORT is a free port.",
            )
        if not (patch := load_patch(run.journal, self._task)):
            return
        if earlier := self._store.apply(self._base, patch):
            run.project.notify("It goes on with the work that this prompt's last loop left.")
            self._work.tree = earlier
            bench.tree.put_files(earlier)
            bench.setup.bring_up_to_date(earlier)  # If it fails, the agent is there to mend it.
        else:
            path = patch_path(run.journal, self._task)
            kept = path.rename(path.with_name(f"conflicts-with-{self._base[:8]}.patch"))
            run.project.notify(f"It starts afresh: the earlier work, in {kept}, no longer applies.")

    def _iterate(self, last: Step, last_answer: str) -> tuple[Step, str]:
        run, goal = self._run, self._goal
        run.check_time_and_money()
        run.check_money_for_the_agent()
        run.journal.record("stage", text=wording.going_on(goal, last))
        log = f"iteration-{run.history.calls + 1}"
        run.log_gate_to(log)
        brief = wording.brief(goal, last.progress, wording.objections(last))
        handover, skills = last_answer[-_LONGEST_HANDOVER:], self._skills.offer.text
        prompt = render(
            "run/prompt_loop/prompt_loop", brief=brief, last_answer=handover, skills=skills
        )
        try:
            reply = call_agent(run, "repair" if last.claims.promised else "implement", prompt, log)
        finally:  # An interruption or a limit loses nothing either.
            changed = self._work.take_from_agent()
            save_patch(run.journal, self._task, self._store.patch(self._base, self._work.tree))
        if reply.trouble:
            run.journal.record(
                "stage", text=f"The agent {reply.trouble}; see {run.journal.log_path(log)}"
            )
        if reply.denied_writes and not changed:
            raise denied_writing(run, reply)
        answer = "" if reply.trouble else reply.text
        self._skills.read(answer)
        claims = read_claims(answer, goal.promise, told=wording.brief(goal, last.progress))
        return after_turn(goal, last.progress, Turn(claims, None, changed), self._work), answer

    def _unfinished(self, step: Step, summary: str) -> Outcome:
        return Outcome(
            step,
            summary,
            patch=patch_path(self._run.journal, self._task) if self._has_work() else None,
            skills=tuple(self._skills.applied),
        )

    def _has_work(self) -> bool:
        return self._work.tree != self._store.tree_of(self._base)

    def _commit(self, summary: str) -> Branch | None:
        if not self._has_work():
            return None
        project, title = self._run.project, self._task.title
        subject = project.config.title_for(self._task.id, title)
        message = self._work.private_text.mask(redact_output(f"{subject}\n\n{summary}\n"))
        commit = self._store.commit(self._work.tree, self._base, message)
        self._store.hand_over(commit, self._base)
        names = numbered(project.config.branch_prefix + slug(title))
        branch = next(b for b in (Branch(project, name) for name in names) if b.tip() is None)
        branch.create(commit)
        return branch
