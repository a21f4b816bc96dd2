"""A plan joined with its branch: the plan says what the tasks are, the branch which are done."""

import shlex
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from orchestrator.core.text import one_line
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.marking import with_marking_files
from orchestrator.run.loop.own_plan import branch_of, read_from_checkout
from orchestrator.state.events import Planned, PlanOrigin
from orchestrator.state.history import History
from orchestrator.state.journal import Journal, Journals
from orchestrator.state.plan import Plan, counterparts, parse_plan, structural_faults
from orchestrator.state.second_opinion import counted_findings, is_reviewers_task, with_repairs
from orchestrator.system.commits import commits_between
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_prose
from orchestrator.system.project import Project


@dataclass(frozen=True)
class Assignment:
    plan: Plan
    path: Path
    """Where the plan lies, or would lie, in the user's checkout."""
    branch: Branch
    documents: dict[str, str] = field(default_factory=dict)
    """Our other files that go with it, by their path in the repository: PRD and analysis."""

    @property
    def project(self) -> Project:
        return self.branch.project

    @property
    def progress_path(self) -> Path:
        return self.path.with_name("progress.txt")

    @cached_property
    def written_paths(self) -> list[str]:
        in_repository = map(self.project.relative, (self.path, self.progress_path))
        return [*filter(None, in_repository), *self.documents]

    @cached_property
    def own_paths(self) -> list[str]:
        """With the files that mark the others as generated."""
        return with_marking_files(self.project, self.written_paths)

    def journal(self, journals: Journals) -> Journal | None:
        """The run that has worked on this plan, unless its branch is gone."""
        where = (self.branch.name, self.project.display(self.path))
        journal = journals.latest(lambda h: h.plan and (h.plan.branch, h.plan.path) == where)
        return journal if self.branch.tip() else None

    def record(self, journal: Journal, origin: PlanOrigin) -> None:
        text, path = self.plan.file_text, self.project.display(self.path)
        if not journal.history.plan or journal.history.plan.text != text:
            tasks = len(self.plan.tasks)
            journal.record(Planned(origin, self.branch.name, path, text, tasks, self.documents))

    def plan_at(self, commit: str) -> Plan | None:
        """This plan as a commit has it. Another plan in its place has nothing to say."""
        name = self.project.relative(self.path)
        text = self.project.git.read(commit, name) if name else None
        if text is None or text == self.plan.text:
            return self.plan if text else None
        try:
            found = parse_plan(text, name)
        except BadInput:
            return None
        return found if found.branch_name == self.plan.branch_name else None

    def tip(self, history: History) -> str | None:
        return self.branch.tip() or finished_tip(self.project, history)

    def joined(self, history: History) -> Plan:
        """The plan as the branch has it, and after its tasks the repairs of a review's findings."""
        plan = self._as_on_the_branch(history)
        if not (counted_findings(history) and history.branch):
            return plan
        tip = self.tip(history)
        commits = commits_between(self.project.git, history.branch.fork, tip) if tip else []
        return with_repairs(plan, history, {c.task for c in commits})

    def _as_on_the_branch(self, history: History) -> Plan:
        """The plan with the branch's `passes`, and the notes of its investigations."""
        plan, git = self.plan, self.project.git
        if (tip := self.tip(history)) is None:
            return plan
        if on_branch := self.plan_at(tip):
            plan = on_branch if history.is_whole_run else self._merged(on_branch, tip)
        unrecorded = [
            event
            for event in history.accepted
            if not (event.plan_committed or is_reviewers_task(event.task))
            and git.is_ancestor(event.commit, tip)
        ]
        ids = counterparts([(event.task, event.title) for event in unrecorded], plan)
        pairs = zip(ids, unrecorded, strict=True)
        return plan.with_states({name: (True, event.finding) for name, event in pairs if name})

    def _merged(self, on_branch: Plan, tip: str) -> Plan:
        """As in a merge, only what the branch did since it left the checkout counts: the user may
        have ticked or reopened a task on purpose."""
        git, plan = self.project.git, self.plan
        shared = git.ask("merge-base", "HEAD", tip)
        known = self.plan_at(shared) if shared else None
        was_done = set()
        if known:
            pairs = zip(known.tasks, counterparts(known.names, on_branch), strict=True)
            was_done = {name for task, name in pairs if task.passes}
        layout = "--format=%(trailers:key=Compound-Task,valueonly)"
        redone = set(git("log", layout, f"{shared}..{tip}").split("\n")) if was_done else set()
        states = {}
        for task, name in zip(on_branch.tasks, counterparts(on_branch.names, plan), strict=True):
            if name and (task.passes != (task.id in was_done) or one_line(task.id) in redone):
                finding = task.notes if task.passes and task.investigation else ""
                states[name] = (task.passes, finding)
        return plan.with_states(states)


def finished_tip(project: Project, history: History) -> str | None:
    """After a merge the branch may be deleted. What was published or merged then stands for it."""
    if history.published:
        return project.git.commit_of(history.published.commit)
    last = history.accepted[-1].commit if history.accepted else None
    return last if last and project.git.is_ancestor(last, "HEAD") else None


def done_in(plan: Plan) -> set[str]:
    return {task.id for task in plan.tasks if task.passes}


def from_checkout(project: Project, path: Path | None, quietly: bool = False) -> Assignment:
    """It tells the user how the plan was read, so a command calls it once, or `quietly`."""
    path = (path or project.output_dir / "prd.json").resolve()
    plan = read_from_checkout(project, path)
    for notice in () if quietly else plan.notices:
        project.notify(notice)
    name = branch_of(project, plan, path)
    # The PRD that `compound plan` left beside the plan goes along, for the agent and the reviewer.
    prd = prd_path(project, name)
    is_new = prd.is_file() and project.git.read("HEAD", project.display(prd)) is None
    documents = {project.display(prd): read_prose(prd)} if is_new and project.relative(prd) else {}
    return Assignment(plan, path, Branch(project, name), documents)


def prd_path(project: Project, branch: str) -> Path:
    return project.root / f"tasks/prd-{branch.removeprefix(project.config.branch_prefix)}.md"


def from_history(project: Project, history: History) -> Assignment:
    """A run's plan. Once on the branch it is read from there, where a person may have edited it."""
    assert history.plan
    event = history.plan
    path = project.path(event.path)
    plan = parse_plan(event.text, event.path)
    assignment = Assignment(plan, path, Branch(project, event.branch), event.documents)
    tip = assignment.branch.tip() if event.origin == "run" else None
    edited = assignment.plan_at(tip) if tip else None
    return replace(assignment, plan=edited) if edited else assignment


def require_workable(assignment: Assignment) -> None:
    if faults := structural_faults(assignment.plan):
        raise BadInput(
            f"{assignment.project.display(assignment.path)}: {'; '.join(faults[:8])}.",
            "Mend the plan, or write a new one with `compound plan`.",
        )


def stash_first(assignment: Assignment) -> str:
    """The start of a shell line that stashes our uncommitted files, or nothing. Git refuses a merge
    over the uncommitted plan that the loop started from."""
    listed = ("ls-files", "-z", "-o", "-m", "--exclude-standard", "--", *assignment.own_paths)
    in_the_way = assignment.project.git.fields(*listed) if assignment.own_paths else []
    return f"git stash push -u -- {shlex.join(in_the_way)} && " if in_the_way else ""
