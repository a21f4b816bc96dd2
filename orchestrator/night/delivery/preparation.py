"""The steps of `compound run` before the loop. Each is skipped if the journal has its result."""

from collections.abc import Callable
from dataclasses import dataclass

from orchestrator.night.delivery.branching import choose_branch, places_for
from orchestrator.night.delivery.night import Night
from orchestrator.run.analysis.privacy import for_the_planner, remember_quotes, to_publish
from orchestrator.run.loop.assignment import Assignment, from_history
from orchestrator.run.loop.branch import Branch
from orchestrator.run.planning.planner import json_indent
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Analysed, PrdWritten
from orchestrator.state.journal import Journal
from orchestrator.state.plan import parse_plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.files import to_json

Choose = Callable[[Run], Analysis]


@dataclass(frozen=True)
class Preparation:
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
            shared = to_json(analysis.to_json(), json_indent(project))
            if tip and name and (text := project.git.read(tip, name)):
                plan, prd = parse_plan(text, f"{branch.name}:{name}"), ""
            else:
                run.gate.baseline(self.night.base)
                if not run.history.prd:
                    assert run.history.analysed
                    whole = run.history.analysed.analysis.on_branch(branch.name)
                    prd = run.planner.write_prd(to_json(for_the_planner(whole)), self.night.base)
                    run.journal.record(PrdWritten(prd))
                prd = run.history.prd
                plan = run.planner.write_plan(prd, branch.name, self.night.base)
            named = (
                (project.relative(places.prd), PrivateText(project, self.night.base).mask(prd)),
                (project.relative(places.analysis), shared),
            )
            documents = {path: text for path, text in named if path}
            Assignment(plan, places.plan, branch, documents).record(run.journal, origin="run")
        return from_history(project, run.history)
