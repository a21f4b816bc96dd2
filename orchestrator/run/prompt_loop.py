"""`loop --prompt`: one prompt goes to one fresh agent after another, until the gate accepts the
work of one that promises to be done. It stops by the same rules as a session's loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from orchestrator.core import turn_wording as wording
from orchestrator.core.checks import GoalCheck, GoalResult, as_baseline
from orchestrator.core.tags import Claims, applied_skills, read_claims
from orchestrator.core.text import one_line, shorten
from orchestrator.core.turn_rules import (
    Examination,
    Goal,
    LoopEnding,
    LoopStep,
    Progress,
    SkillOutcome,
    Turn,
    after_turn,
    loop_outcome,
)
from orchestrator.gate.baseline import set_up_first
from orchestrator.gate.checks import CheckResult, verify_checks
from orchestrator.gate.gate import Gate
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.store import FileChange
from orchestrator.gate.trees.tree import KeptOut
from orchestrator.gate.trees.workspace import WorkTree
from orchestrator.gate.verdict import Acceptance, Rejection, Submission
from orchestrator.learning.skills.in_run import SkillUse
from orchestrator.run.calling import Errand
from orchestrator.run.loop.answer import parse_answer
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.pending_work import untouchable_files, without_changes_to
from orchestrator.run.loop.titles import commit_title
from orchestrator.run.readiness import require_agent, require_own_commands
from orchestrator.run.run import Run, running, sole_run
from orchestrator.state.costs import Cost, cost_to_json
from orchestrator.state.events import (
    Ended,
    EndReason,
    Preparing,
    PromptCommitted,
    PromptGiven,
    RejectionKind,
    SkillsApplied,
    Stage,
    Started,
    TurnEnded,
)
from orchestrator.state.journal import Journals
from orchestrator.state.patches import load_patch, patch_path, save_patch
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.task import Task
from orchestrator.system.errors import LimitReached
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output
from orchestrator.system.resources import render
from orchestrator.system.text import digest, numbered, slug

PROMPT_TASK = "loop"
_LONGEST_HANDOVER = 3000
_END_REASONS: dict[LoopEnding | None, EndReason] = {
    LoopEnding.COMPLETE: "complete",
    LoopEnding.BLOCKED: "blocked",
    LoopEnding.IDLE: "idle",
}


@dataclass(frozen=True)
class PromptOutcome:
    step: LoopStep
    summary: str
    branch: str | None = None
    patch: Path | None = None
    """Work that is not finished."""
    skills: tuple[str, ...] = ()
    """Those that were applied."""
    cost: Cost | None = None
    run: str = ""

    @property
    def reason(self) -> EndReason:
        return _END_REASONS.get(self.step.ending, "limit")

    def to_json(self) -> dict[str, Any]:
        examination = self.step.examination
        return {
            "ended": self.reason,
            "why": self.summary,
            "iterations": self.step.progress.iteration,
            "checks": {result.check.command: result.ok for result in examination.results},
            "changed_tests": list(examination.changed_tests),
            "branch": self.branch,
            "patch": self.patch and str(self.patch),
            "skills": list(self.skills),
            **cost_to_json(self.cost),
        }


def loop_on_prompt(project: Project, journals: Journals, goal: Goal) -> PromptOutcome:
    """The same prompt again goes on with the work that an unfinished loop left."""
    base, name = project.head(), digest(goal.prompt)
    require_agent(project)
    require_own_commands(project)
    if project.git("status", "--porcelain", "--untracked-files=no"):
        project.notify("The loop starts from your last commit, without your uncommitted changes.")
    with sole_run(project):
        journal = journals.latest(lambda h: h.started and h.started.prompt == name)
        if journal is None or journal.history.end_reason == "complete":
            journal = journals.start()
        with running(project, journal, Started("loop", prompt=name)) as run:
            run.announce_bounds(goal.limit)
            outcome = replace(_PromptLoop(run, goal, base).work(), cost=run.history.cost)
            journal.record(Ended(outcome.reason, outcome.summary))
            return replace(outcome, run=journal.folder.name)


class _PromptLoop:
    def __init__(self, run: Run, goal: Goal, base: str) -> None:
        self._run = run
        self._journal = run.journal
        self._store = run.workspace.store
        self._tree = run.workspace.agent_tree()
        self._goal = goal
        self._base = base
        self._private = PrivateText(run.project, base)
        public = self._private.mask(redact_output(goal.prompt))
        title = shorten(one_line(public.strip().split("\n")[0]), 60)
        verify = tuple(check.command for check in goal.checks if check.required)
        self._task = Task(PROMPT_TASK, title, description=goal.prompt, verify=verify)
        # With --no-checks the gate has none, and still turns down secrets and private text.
        gate = run.gate if goal.guards_tests else Gate(run.workspace, run.journal, ())
        self._work = _WorkAtTheGate(gate, self._task, base, self._private)
        self._offer = run.skills.for_task(self._task)

    def work(self) -> PromptOutcome:
        self._prepare()
        step, answer = LoopStep(Progress(), None, Claims(), Examination()), ""
        try:
            while step.ending is None:
                step, answer = self._iterate(step, answer)
        except LimitReached as limit:
            finished = Progress(step.progress.iteration - 1)
            summary = f"{limit.problem} {limit.fix}\nNothing was verified."
            return self._unfinished(
                LoopStep(finished, LoopEnding.LIMIT, Claims(), Examination()), summary
            )
        summary, applied = wording.ended(step), self._applied_skills()
        summary += f"\nSkills applied: {', '.join(applied)}." if applied else ""
        branch = self._commit(step, summary) if step.ending is LoopEnding.COMPLETE else None
        self._tell_the_skill_store(step, branch.tip() if branch else None)
        if step.ending is not LoopEnding.COMPLETE:
            return self._unfinished(step, summary)
        return PromptOutcome(step, summary, branch.name if branch else None, skills=applied)

    def _prepare(self) -> None:
        notify = self._run.project.notify
        self._journal.record(PromptGiven(self._task.title, self._base))
        self._journal.record(Preparing(self._base))
        self._goal = replace(self._goal, checks=self._work.take_baseline(self._goal.checks))
        notify(wording.started(self._goal))
        self._tree.prepare_for_an_agent(self._base)
        if not (patch := load_patch(self._journal, PROMPT_TASK)):
            return
        if earlier := self._store.apply(self._base, patch):
            notify("It goes on with the work that this prompt's last loop left.")
            self._work.tree = earlier
            self._tree.put_work(earlier)
        else:
            path = patch_path(self._journal, PROMPT_TASK)
            kept = path.rename(path.with_name(f"conflicts-with-{self._base[:8]}.patch"))
            notify(f"It starts afresh: the earlier work, in {kept}, no longer applies.")

    def _iterate(self, last: LoopStep, last_answer: str) -> tuple[LoopStep, str]:
        run, journal, goal = self._run, self._journal, self._goal
        run.budget.require_room_for_the_agent()
        journal.record(Stage(wording.going_on(goal, last)))
        log, began = f"iteration-{run.history.calls + 1}", journal.seconds_worked()
        self._work.log_to(log)
        prompt = render(
            "run/prompt_loop",
            brief=wording.brief(goal, last.progress, wording.objections(last)),
            last_answer=last_answer[-_LONGEST_HANDOVER:],
            instructions=run.caller.instructions_for(self._tree),
            skills=self._offer.text,
        )
        phase = "repair" if last.claims.promised else "implement"
        try:
            reply = run.caller.call(Errand(phase, prompt, log), self._tree)
        finally:  # An interruption or a limit loses nothing either.
            changed = self._work.take_from(self._tree)
            save_patch(journal, PROMPT_TASK, self._store.patch(self._base, self._work.tree))
        if reply.trouble:
            journal.record(Stage(f"The agent {reply.trouble}; see {journal.log_path(log)}"))
        answer = "" if reply.trouble else reply.text
        if names := applied_skills(answer, self._offer.tiers):
            journal.record(SkillsApplied(tuple(names)))
        claims = read_claims(answer, goal.promise, told=wording.brief(goal, last.progress))
        step = after_turn(goal, last.progress, Turn(claims, None, changed), self._work)
        said = structs.replace(
            parse_answer(answer), promised=claims.promised, blocked=claims.blocked
        )
        seconds = max(0, journal.seconds_worked() - began)
        journal.record(TurnEnded(log, seconds, said, *self._objection(step)))
        return step, answer

    def _objection(self, step: LoopStep) -> tuple[RejectionKind | None, str, str]:
        """Its kind, its words and its output, if a promise did not hold."""
        if step.claims.blocked or not (words := wording.sent_back(step)):
            return None, "", ""
        if not (failures := step.examination.failures):
            return "expectations", words, ""
        return self._work.refused_for or "check", words, useful_part(failures[0].output)

    def _applied_skills(self) -> tuple[str, ...]:
        """From the journal, since the same prompt again goes on with the same work."""
        events = self._journal.events_of(SkillsApplied)
        return tuple(dict.fromkeys(name for event in events for name in event.names))

    def _tell_the_skill_store(self, step: LoopStep, commit: str | None) -> None:
        """A promise that changed nothing shows nothing of a skill."""
        outcome, names = loop_outcome(self._goal, step), self._applied_skills()
        if outcome is SkillOutcome.CLEAN and commit:
            self._run.skills.learn_from_use(SkillUse(PROMPT_TASK, names, commit))
        elif outcome is SkillOutcome.BLOCKED:
            occasion = str(self._run.history.calls)
            self._run.skills.learn_from_use(SkillUse(PROMPT_TASK, names, None, occasion))

    def _unfinished(self, step: LoopStep, summary: str) -> PromptOutcome:
        has_work = self._work.tree != self._store.tree_of(self._base)
        patch = patch_path(self._journal, PROMPT_TASK) if has_work else None
        return PromptOutcome(step, summary, patch=patch, skills=self._applied_skills())

    def _commit(self, step: LoopStep, summary: str) -> Branch | None:
        accepted, project, title = self._work.accepted, self._run.project, self._task.title
        assert accepted
        if not accepted.checks.files:
            return None
        subject = commit_title(project, self._base, self._task, "", accepted)
        message = self._private.mask(redact_output(f"{subject}\n\n{summary}\n"))
        commit = self._store.commit(accepted.checks.tree, self._base, message)
        self._store.hand_over(commit, self._base)
        names = numbered(project.config.branch_prefix + slug(title))
        branch = next(b for b in (Branch(project, name) for name in names) if b.tip() is None)
        branch.create(commit)
        seen = step.examination
        checks = {result.check.command: result.ok for result in seen.results}
        where = branch.name, commit, self._base, tuple(accepted.checks.files)
        reason = step.progress.explanation
        self._journal.record(PromptCommitted(*where, checks, tuple(seen.changed_tests), reason))
        return branch


class _WorkAtTheGate:
    """The agents' work so far. It answers the stopping rules' questions by asking the gate."""

    def __init__(self, gate: Gate, task: Task, base: str, private: PrivateText) -> None:
        self.tree = gate.store.tree_of(base)
        self.accepted: Acceptance | None = None
        """The verdict on `tree`, if it has been judged and has passed."""
        self.refused_for: RejectionKind | None = None
        self._gate = gate
        self._store = gate.store
        self._task = task
        self._base = base
        self._private = private
        self._protected = gate.protected(base, task.verify)
        self._untouchable = frozenset(untouchable_files(gate.store.project))
        self._checks = {c.command: c for c in (*verify_checks(task.verify), *gate.checks)}
        self._kept_out: KeptOut | None = None

    def log_to(self, folder: str) -> None:
        self._gate.runner.log_to(folder)

    def take_baseline(self, checks: Sequence[GoalCheck]) -> list[GoalCheck]:
        """Unlike a plan's, it refuses no failing check: the prompt may be to mend that."""
        self.log_to("baseline")
        self._store.fetch_missing_files(self._base)
        self._store.rehearse_commit(self._base)
        set_up_first(self._gate.runner, self._base)
        results = self._run("before any change", self._base, checks)
        return [as_baseline(result) for result in _for_the_rules(checks, results)]

    def take_from(self, tree: WorkTree) -> bool:
        """Returns whether any file has changed."""
        before = self.tree
        left, self._kept_out = tree.files.snapshot()
        self.tree = without_changes_to(self._untouchable, self._store, self._base, left)
        self.accepted = None
        return self.tree != before

    def run_checks(self, checks: Sequence[GoalCheck]) -> list[GoalResult]:
        """Any other objection of the gate's counts as a failed check of its own."""
        verdict = Rejection(*self._kept_out) if self._kept_out else self._judge(checks)
        self.refused_for = verdict.kind if isinstance(verdict, Rejection) else None
        if isinstance(verdict, Acceptance):
            self.accepted = verdict
            return _for_the_rules(checks, verdict.results)
        if verdict.kind not in ("check", "verify"):
            check = GoalCheck(f"compound's {verdict.kind} check", required=True)
            return [GoalResult(check, 1, f"{verdict.summary}\n{verdict.output}")]
        # The gate stops at the first failure, and the next agent should hear of them all.
        ran = {result.command for result in verdict.results}
        others = [check for check in checks if check.command not in ran]
        rest = self._run("check", self._store.draft(self.tree, self._base), others)
        return _for_the_rules(checks, (*verdict.results, *rest))

    def changed_tests(self) -> dict[str, str]:
        """Those that lost a line, and those with whose earlier versions a check fails."""
        # The checks may have run code that changed a test, and that would be committed too.
        tree = self.accepted.checks.tree if self.accepted else self.tree
        changes = self._protected.changes(self._base, tree)
        edits = self._protected.edits_among(changes)
        if review := self.accepted and self.accepted.tests.review:
            edits += [change for change in changes if change.path in review.files] or changes
        return {_labelled(change): repr(change.new) for change in edits}

    def _judge(self, checks: Sequence[GoalCheck]) -> Acceptance | Rejection:
        red = {check.command for check in checks if check.failed_before}
        green = frozenset(check for check in self._gate.checks if check.command not in red)
        submission = Submission(
            task=self._task,
            base=self._base,
            parent=self._base,
            work=self.tree,
            protected=self._protected,
            reference=self._base,
            green_checks=green,
            green_at_start=green,
            private=self._private,
            untouchable=self._untouchable,
            # The stopping rules keep the reasons, since one may have come in an earlier turn.
            reason="See the loop's summary.",
            may_change_nothing=True,
            standard="checks",
        )
        return self._gate.judge(submission)

    def _run(self, purpose: str, commit: str, checks: Sequence[GoalCheck]) -> Sequence[CheckResult]:
        ours = [self._checks[check.command] for check in checks]
        return self._gate.runner.run_all(purpose, commit, ours).results


def _for_the_rules(checks: Sequence[GoalCheck], results: Sequence[CheckResult]) -> list[GoalResult]:
    by_command = {result.command: result for result in results}
    return [
        GoalResult(
            check, ran.status, redact_output(ran.output), ran.seconds if ran.timed_out else None
        )
        for check in checks
        if (ran := by_command.get(check.command))
    ]


def _labelled(change: FileChange) -> str:
    how = "added" if change.old is None else "removed" if change.new is None else "rewritten"
    return f"{change.path} ({how})"
