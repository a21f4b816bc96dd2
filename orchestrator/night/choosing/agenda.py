"""The night's own work: first what earlier nights left, then the report's priorities."""

from dataclasses import replace
from datetime import date
from functools import cached_property

from orchestrator.night import earlier_runs
from orchestrator.night.choosing import choice
from orchestrator.night.choosing.day_report import NothingOpen, count_again, day_report, gather
from orchestrator.night.choosing.given_analysis import key_of_given, take_up_given
from orchestrator.night.choosing.night_runs import NightRuns, already_chosen
from orchestrator.night.choosing.stored_ranking import load_ranking, save_ranking
from orchestrator.night.options import NightOptions
from orchestrator.night.outcome import NightOutcome
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.run.analysis.analyze import analyze
from orchestrator.run.analysis.dry_runs import DryRuns
from orchestrator.run.analysis.gathered import SOURCES, found_again, priority_for
from orchestrator.run.analysis.passages import cited_in
from orchestrator.run.analysis.privacy import (
    ReportPrivacy,
    with_public_names,
    without_private_items,
)
from orchestrator.run.analysis.reports import Report, load_report
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Ended, Stage, Started
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadEnvironment, BadInput, CompoundError
from orchestrator.system.files import read_text

_MOST_FRUITLESS_RUNS = 3


class Agenda:
    def __init__(self, sync: PullRequestSync, options: NightOptions, outcome: NightOutcome) -> None:
        self._sync, self._night, self._project = sync, sync.night, sync.night.project
        self._options, self._outcome = options, outcome
        self._privacy = ReportPrivacy(self._project, lambda: sync.night.forge)
        self._runs = NightRuns(sync, options, outcome)

    def join_the_night(self) -> None:
        """Call it before anything is spent. All commands on one report share one cost limit."""
        options = self._options
        if options.analysis:
            self._night.money.limit_usd /= options.top or 1
            self._night.go_on_as(key_of_given(read_text(options.analysis), options.rank))
        elif self._reads_sources:
            self._night.go_on_as(SOURCES)
        else:
            report = self._report
            self._night.go_on_as(report.key if isinstance(report, Report) else "no report")

    @property
    def _reads_sources(self) -> bool:
        options = self._options
        return bool(options.issue or (self._project.config.sources and not options.report))

    @cached_property
    def _report(self) -> Report | NothingOpen | CompoundError:
        try:
            return self._load(keep=True)
        except (BadInput, BadEnvironment) as error:
            return error

    def _load(self, keep: bool) -> Report | NothingOpen:
        sync, issue = self._sync, self._options.issue
        if not self._reads_sources:
            return load_report(self._project, self._options.reports, sync.report_folder)
        gathering = gather(sync, issue)
        if keep:
            count_again(sync, gathering)
        report = day_report(sync, gathering, with_files=not issue)
        self._outcome.failed_sources = list(map(str, gathering.failures))
        return report

    def work(self) -> None:
        options = self._options
        if options.analysis:
            take_up_given(options.analysis, options.rank, self._sync, self._privacy, self._runs)
        elif options.branch:
            self._go_on_with(options.branch)
        else:
            self._work_on_the_report()
        self._runs.record_failed_sources()

    def _go_on_with(self, branch: str) -> None:
        """It needs no report."""
        report = None if self._reads_sources else self._report
        if isinstance(report, Report):
            self._privacy.admit(report)
        self._runs.go_on_with(branch, report.key if isinstance(report, Report) else None)

    def _work_on_the_report(self) -> None:
        if not isinstance(report := self._report, Report):
            self._runs.carry_on(str(date.today()))
            if isinstance(report, CompoundError):
                self._outcome.failures.append(report)
                if self._reads_sources and not self._options.issue:
                    self._runs.record_ending(Ended("error", report.problem, report.fix))
            elif not self._outcome.runs:
                self._runs.stay_idle(Analysis.not_made(report.why, SOURCES))
            return
        self._privacy.admit(report)  # The analysis would do this, but a resumed run skips it.
        self._runs.carry_on(report.key)
        self._take_up(report)

    def preview(self) -> Analysis:
        """With --top, exactly what a run would take up. Without, it ranks the report regardless."""
        sync, top = self._sync, self._options.top
        if isinstance(report := self._load(keep=False), NothingOpen):
            return Analysis.not_made(report.why, SOURCES)
        if why := self._why_not(report):
            if top:
                return Analysis.not_made(why, report.name)
            self._project.notify(f"A run would take up nothing new. {why}")
        with self._night.running(self._night.journals.start(), Started("analyze")) as run:
            analysis = self._analyse(run, report, is_dry_run=True)
        if not top:
            return analysis
        if report.items:
            analysis = without_private_items(analysis, PrivateText(self._project, self._night.base))
        return replace(analysis, priorities=analysis.priorities[: min(top, choice.room(sync))])

    def _analyse(self, run: Run, report: Report, is_dry_run: bool) -> Analysis:
        if known := self._known_ranking(run, report):
            return known
        tried, base = choice.tried(self._sync), self._night.base
        if not is_dry_run:
            run.gate.baseline(base)
        dry_runs = DryRuns(self._night.journals, is_one=is_dry_run)
        analysis = analyze(run.consultant, run.memory, report, self._privacy, base, tried, dry_runs)
        if report.items:
            save_ranking(self._project, report, analysis)
        return choice.still_open(self._sync, analysis, self._runs.carried if report.items else ())

    def _known_ranking(self, run: Run, report: Report) -> Analysis | None:
        """For an issue that the user named, or for sources that have said nothing new."""
        if not report.items:
            return None
        self._privacy.admit(report)
        if self._options.issue:
            prefix = self._project.config.branch_prefix
            named = priority_for(report.items[0], report, prefix, "A maintainer asked for it.")
            analysis = Analysis((named,), "", report.name, "--issue", report_digest=report.digest)
            private = PrivateText(self._project, self._night.base)
            return choice.still_open(self._sync, with_public_names(analysis, private, prefix))
        if not ((stored := load_ranking(self._project)) and stored.holds_for(report)):
            return None
        analysis = choice.still_open(self._sync, stored.analysis_of(report), self._runs.carried)
        if not analysis.priorities and stored.may_have_more_in(report):
            return None
        run.journal.record(Stage("The sources say nothing new, so the last ranking holds"))
        return analysis

    def _why_not(self, report: Report) -> str | None:
        is_new = self._options.report or report.items
        passed_over = None if is_new else choice.why_passed_over(self._sync, report)
        return passed_over or choice.why_no_room(self._sync)

    def _take_up(self, report: Report) -> None:
        begun = self._runs.begun_on(report.key)
        if not begun and (why := self._why_not(report)):
            self._runs.stay_idle(Analysis.not_made(why, report.name))
            return

        def analyse(run: Run) -> Analysis:
            analysis = self._analyse(run, report, is_dry_run=False)
            run.journal.record(cited_in(report, analysis.priorities[:1]))
            return analysis

        for journal in begun:
            self._runs.return_to(journal, report.key, analyse)
        if not begun:
            self._runs.start(report.key, analyse)
        self._take_up_runners_up(report)

    def _take_up_runners_up(self, report: Report) -> None:
        """Up to --top runs in all. A few that found nothing to change do not count."""
        sync = self._sync
        top, spare = self._options.top or 1, _MOST_FRUITLESS_RUNS * bool(report.items)
        for _ in range(top - 1 + spare):
            runs = self._runs.begun_on(report.key)
            fruitless = min(spare, sum(earlier_runs.found_nothing(j.history) for j in runs))
            if not (0 < len(runs) < top + fruitless and (event := runs[0].history.analysed)):
                return
            begun = [earlier_runs.chosen_branch(journal.history) for journal in runs]
            saved = event.analysis
            quotable = self._privacy.admit(report) is None
            others = (found_again(other, report) for other in saved.priorities[1:])
            rest = replace(saved, priorities=tuple(filter(None, others)), quotable=quotable)
            if not (rest := choice.still_open(sync, rest, begun)).priorities:
                return
            if why := choice.why_no_room(sync):
                self._project.notify(f"No further priority is taken up. {why}")
                return
            choose = already_chosen(rest, cited_in(report, rest.priorities[:1]))
            self._runs.start(report.key, choose)
