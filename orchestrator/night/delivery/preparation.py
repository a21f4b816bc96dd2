"""The steps of `compound run` before the loop. Each is skipped if the journal has its result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from orchestrator.night.delivery.branching import choose_branch, places_for
from orchestrator.night.delivery.night import Night
from orchestrator.run.analysis.priorities import Analysis, analysis_from_json
from orchestrator.run.analysis.privacy import for_the_planner, remember_quotes, to_publish
from orchestrator.run.loop.assignment import Assignment, from_history
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.run import Run
from orchestrator.run.planning.planner import json_indent, write_plan, write_prd
from orchestrator.state.journal import Journal
from orchestrator.state.plan import parse_plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.files import to_json

Choose = Callable[[Run], Analysis]


@dataclass(frozen=True)
class Preparation:
    run: Run
    night: Night

    def analysis(
        self, choose: Choose | None, report_option: str | None, details: Mapping[str, object]
    ) -> Analysis:
        run, project = self.run, self.run.project
        if run.history.analysis is None:
            assert choose
            analysis = choose(run)
            earlier = None
            if analysis.priorities:
                name, earlier = self._branch(analysis.priorities[0].branch_name)
                analysis = analysis.on_branch(name)
            run.journal.record(
                "analysed",
                analysis=analysis.to_json(),
                shared=to_publish(analysis, PrivateText(project, self.night.base)),
                report_option=report_option,
            )
            if earlier:
                project.notify("An earlier run took up this priority, and it goes on from there.")
                run.end("continued", f"It goes on in {earlier.folder.name}.")
                run.journal = earlier
                run.start(**details)
        assert run.history.analysis
        document = run.history.analysis["shared"]
        if not any("quote" in cited for cited in document.get("citations", ())):
            # The report may be gone by now, and an earlier release kept no fingerprints.
            remember_quotes(project, self._whole_analysis())
        analysis = analysis_from_json(document, project.config.branch_prefix)
        return analysis.on_branch(document["branch_name"]) if analysis.priorities else analysis

    def _whole_analysis(self) -> Analysis:
        """With what a private report said."""
        assert self.run.history.analysis
        document = self.run.history.analysis["analysis"]
        return analysis_from_json(document, self.run.project.config.branch_prefix)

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
                run.baseline(self.night.base)
                if not run.history.prd:
                    request = to_json(
                        for_the_planner(self._whole_analysis().on_branch(branch.name))
                    )
                    run.journal.record("prd_written", text=write_prd(run, request, self.night.base))
                prd = run.history.prd
                plan = write_plan(run, prd, branch.name, self.night.base)
            named = (
                (project.relative(places.prd), PrivateText(project, self.night.base).mask(prd)),
                (project.relative(places.analysis), shared),
            )
            documents = {path: text for path, text in named if path}
            Assignment(plan, places.plan, branch, documents).record(run.journal, origin="run")
        return from_history(project, run.history)
