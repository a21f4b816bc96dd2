"""Takes one priority from wherever its journal stands to its pull request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from orchestrator.adapters.forge.remote import Remote
from orchestrator.night.delivery import publishing
from orchestrator.night.delivery.branches import choose_branch, follow_the_remote, places_for
from orchestrator.night.delivery.local_commits import refuse_local_commits, require_a_pushed_start
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.night import Night
from orchestrator.run.analysis.passages import cited_passages
from orchestrator.run.analysis.privacy import for_the_planner, remember_quotes, to_publish
from orchestrator.run.loop.assignment import Assignment, from_history
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.loop import work_through
from orchestrator.run.planning.planner import json_indent
from orchestrator.run.readiness import require_browser
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Allowance, Analysed, Ended, Started
from orchestrator.state.journal import Journal
from orchestrator.state.plan import Plan, parse_plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.files import to_json

Choose = Callable[[Run], Analysis]
"""Gives the analysis whose first priority the run takes up, and records what that cites."""


@dataclass(frozen=True)
class RunRequest:
    """How a run was asked for."""

    allowance: Allowance
    report_option: str | None = None
    publishes: bool = True
    scripted: bool = False
    retry: Sequence[str] = ()
    hint: str = ""


def run_priority(
    night: Night, journal: Journal, request: RunRequest, choose: Choose | None = None
) -> Analysis | RunStatus:
    """`choose` analyses for a new journal. Returns the analysis if nothing is worth doing."""
    publishes = request.publishes and night.forge is not None
    started = Started(
        "run", allowance=request.allowance, scripted=request.scripted, publishes=publishes
    )
    remote = night.remote if publishes else None
    if remote and not journal.history.branch:
        require_a_pushed_start(remote, night.base)
    with night.running(journal, started) as run:
        earlier = None
        if journal.history.analysed is None:
            assert choose
            earlier = _Preparation(run, night).analyse(choose, request.report_option)
        if earlier:
            run.project.notify("An earlier run took up this priority, and it goes on from there.")
            journal.record(Ended("continued", f"It goes on in {earlier.folder.name}."))
        else:
            worked_on = _work(run, night, remote, request)
    if earlier:
        return run_priority(night, earlier, request)
    if isinstance(worked_on, Analysis):
        return worked_on
    return _deliver(night, journal, worked_on, request)


def _work(
    run: Run, night: Night, remote: Remote | None, request: RunRequest
) -> Analysis | Assignment:
    """`remote` is where the work will be pushed, if anywhere."""
    preparation = _Preparation(run, night)
    analysis = preparation.shared_analysis()
    if not analysis.priorities:
        run.journal.record(Ended("idle", f"Nothing worth doing. {analysis.why_nothing}".strip()))
        return analysis
    follow_the_remote(night, run.journal, run.workspace.store)
    assignment = preparation.plan(analysis)
    if assignment.branch.tip() or not run.history.branch:  # Otherwise it is merged and gone.
        if remote and (tip := assignment.branch.tip()):
            refuse_local_commits(remote, assignment, tip, run.history, ask=False)
        require_browser(run.project, assignment.joined(run.history))
        work_through(run, assignment, night.base, request.retry, request.hint)
    return assignment


@dataclass(frozen=True)
class _Preparation:
    """The steps before the loop. Each is skipped if the journal has its result."""

    run: Run
    night: Night

    def analyse(self, choose: Choose, report_option: str | None) -> Journal | None:
        """Returns the journal of an earlier run, if that had taken up the chosen priority."""
        analysis, earlier = choose(self.run), None
        if analysis.first:
            name, earlier = self._branch(analysis.first.branch_name)
            analysis = analysis.on_branch(name)
        shared = to_publish(analysis, PrivateText(self.run.project, self.night.base))
        self.run.journal.record(Analysed(analysis, shared, report_option))
        return earlier

    def shared_analysis(self) -> Analysis:
        analysed = self.run.history.analysed
        assert analysed
        if not (analysed.shared.first and analysed.shared.first.is_quoted):
            # The report may be gone by now, and release f9572da kept no fingerprints of it.
            remember_quotes(self.run.project, analysed.analysis)
        return analysed.shared

    def _branch(self, wanted: str) -> tuple[str, Journal | None]:
        made = {
            journal.history.branch_name: journal
            for journal in reversed(list(self.night.journals.newest_first()))
            if journal.history.branch_name and journal.history.is_whole_run
        }
        project, night = self.run.project, self.night
        ours = {name: journal.history for name, journal in made.items()}
        name = choose_branch(project, wanted, night.base, night.remote, night.forge, ours)
        return name, made.get(name) if Branch(project, name).tip() else None

    def plan(self, analysis: Analysis) -> Assignment:
        run, project = self.run, self.run.project
        if run.history.plan is None:
            branch = Branch(project, analysis.priorities[0].branch_name)
            places = places_for(project, branch.name)
            tip, name = branch.tip(), project.relative(places.plan)
            chosen = replace(analysis, priorities=analysis.priorities[:1])
            shared = to_json(chosen.to_json(), json_indent(project))
            if tip and name and (text := project.git.read(tip, name)):
                plan, prd = parse_plan(text, f"{branch.name}:{name}"), ""
            else:
                plan, prd = self._write_plan(branch.name)
            named = (
                (project.relative(places.prd), PrivateText(project, self.night.base).mask(prd)),
                (project.relative(places.analysis), shared),
            )
            documents = {path: text for path, text in named if path}
            Assignment(plan, places.plan, branch, documents).record(run.journal, origin="run")
        return from_history(project, run.history)

    def _write_plan(self, branch: str) -> tuple[Plan, str]:
        """Returns the PRD too."""
        run, base = self.run, self.night.base
        red, passages = run.gate.baseline(base).red, cited_passages(run.history)
        if run.history.prd is None:
            assert run.history.analysed
            request = to_json(for_the_planner(run.history.analysed.analysis.on_branch(branch)))
            run.journal.record(run.planner.write_prd(request, passages, base, red))
        prd = run.history.prd
        assert prd
        return run.planner.write_plan(prd, passages, branch, base, red), prd.text


def _deliver(
    night: Night, journal: Journal, assignment: Assignment, request: RunRequest
) -> RunStatus:
    status = RunStatus(assignment, journal.history)
    if night.remote and night.forge and request.publishes:
        publishing.publish(status, journal, night.remote, night.forge, asked=bool(request.retry))
    else:
        # With --no-pr no forge was looked for, so the user is pointed to `compound publish`.
        publishing.describe(status, journal, has_forge=not request.publishes)
    return status
