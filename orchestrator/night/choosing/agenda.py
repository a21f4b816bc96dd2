"""The night's own work: first what earlier nights left, then the report's priorities."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import msgspec

from orchestrator.night import earlier_runs
from orchestrator.night.choosing import choice
from orchestrator.night.choosing.day_report import NothingOpen, count_again, day_report, gather
from orchestrator.night.choosing.stored_ranking import load_ranking, save_ranking
from orchestrator.night.delivery.dead_ends import leave_dead_end
from orchestrator.night.delivery.priority import Choose, RunRequest, run_priority
from orchestrator.night.delivery.publishing import publish
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.unpushed import is_on_a_runner
from orchestrator.night.outcome import NightOutcome
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.run.analysis.analyze import analyze
from orchestrator.run.analysis.answers import read_saved_analysis
from orchestrator.run.analysis.dry_runs import DryRuns
from orchestrator.run.analysis.gathered import SOURCES, found_again, priority_for
from orchestrator.run.analysis.passages import cited_in
from orchestrator.run.analysis.privacy import (
    ReportPrivacy,
    with_public_names,
    without_private_items,
)
from orchestrator.run.analysis.reports import Report, load_report
from orchestrator.run.loop.assignment import from_history
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import (
    Allowance,
    Cited,
    Ended,
    Resumed,
    SourcesFailed,
    Stage,
    Started,
)
from orchestrator.state.journal import Journal
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.run_order import By
from orchestrator.system.errors import BadEnvironment, BadInput, CompoundError
from orchestrator.system.files import read_text
from orchestrator.system.text import digest

_RETRY = Allowance("retry")
_MOST_FRUITLESS_RUNS = 3


@dataclass(frozen=True)
class NightOptions:
    """What the user asked of `compound run`."""

    report: Path | None = None
    open_pull_request: bool = True
    retry: Sequence[str] = ()
    scripted: bool = False
    hint: str = ""
    top: int | None = None
    analysis: Path | None = None
    rank: int = 1
    issue: int | None = None
    branch: str | None = None
    """That of an earlier run, which is then the only one to be worked on."""

    @property
    def reports(self) -> list[Path]:
        return [self.report] if self.report else []

    @property
    def is_routine(self) -> bool:
        """No work was named, so the night also reviews and goes on with earlier runs."""
        return not (self.report or self.retry or self.analysis or self.issue or self.branch)


class Agenda:
    def __init__(self, sync: PullRequestSync, options: NightOptions, outcome: NightOutcome) -> None:
        self._sync, self._night, self._project = sync, sync.night, sync.night.project
        self._options, self._outcome = options, outcome
        self._privacy = ReportPrivacy(self._project, lambda: sync.night.forge)
        self._carried: list[str | None] = []
        """The branches that tonight has gone on with already."""

    def join_the_night(self) -> None:
        """Call it before anything is spent. All commands on one report share one cost limit."""
        options = self._options
        if options.analysis:
            self._night.money.limit_usd /= options.top or 1
            self._night.go_on_as(_key_of_given(read_text(options.analysis), options.rank))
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
        self._work()
        if problems := tuple(self._outcome.failed_sources):
            tonights = self._night.journals.latest(
                lambda h: h.command == "run" and h.started and h.started.pid == os.getpid()
            )
            if tonights:
                tonights.record(SourcesFailed(problems))

    def _work(self) -> None:
        if self._options.analysis:
            self._take_up_given()
            return
        if branch := self._options.branch:
            self._go_on_with(branch)
            return
        if not isinstance(report := self._report, Report):
            self._carry_on(str(date.today()))
            if isinstance(report, CompoundError):
                self._outcome.failures.append(report)
                if self._reads_sources and not self._options.issue:
                    self._note(Ended("error", report.problem, report.fix))
            elif not self._outcome.runs:
                self._stay_idle(Analysis((), report.why, SOURCES, ""))
            return
        self._privacy.admit(report)  # The analysis would do this, but a resumed run skips it.
        self._carry_on(report.key)
        self._take_up(report)

    def _go_on_with(self, branch: str) -> None:
        """It needs no report."""
        journal = self._night.journals.latest(
            lambda h: h.is_whole_run and h.plan and h.plan.branch == branch
        )
        assert journal and journal.history.started
        report = None if self._reads_sources else self._report
        if isinstance(report, Report):
            self._privacy.admit(report)
        if self._options.retry:
            key = report.key if isinstance(report, Report) else None
            self._run(journal, _for_report(key) if key and self._is_of(journal, key) else _RETRY)
        elif earlier_runs.has_rested(journal):
            self._run(journal, Allowance("carried", str(date.today())))
        else:
            self._run(journal, journal.history.started.allowance or _RETRY)

    def preview(self) -> Analysis:
        """With --top, exactly what a run would take up. Without, it ranks the report regardless."""
        sync, top = self._sync, self._options.top
        if isinstance(report := self._load(keep=False), NothingOpen):
            return Analysis((), report.why, SOURCES, "")
        if why := self._why_not(report):
            if top:
                return Analysis((), why, report.name, "")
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
        return choice.still_open(self._sync, analysis, self._carried if report.items else ())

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
        analysis = choice.still_open(self._sync, stored.analysis_of(report), self._carried)
        if not analysis.priorities and stored.may_have_more_in(report):
            return None
        run.journal.record(Stage("The sources say nothing new, so the last ranking holds"))
        return analysis

    def _why_not(self, report: Report) -> str | None:
        is_new = self._options.report or report.items
        passed_over = None if is_new else choice.why_passed_over(self._sync, report)
        return passed_over or choice.why_no_room(self._sync)

    def _take_up(self, report: Report) -> None:
        night = self._night
        begun = self._runs_of(report.key)
        if not begun and (why := self._why_not(report)):
            self._stay_idle(Analysis((), why, report.name, ""))
            return

        def analyse(run: Run) -> Analysis:
            analysis = self._analyse(run, report, is_dry_run=False)
            run.journal.record(cited_in(report, analysis.priorities[:1]))
            return analysis

        for journal in begun:
            self._return_to(journal, report.key, analyse)
        if not begun:
            self._run(night.journals.start(), _for_report(report.key), analyse)
        self._take_up_runners_up(report)

    def _take_up_runners_up(self, report: Report) -> None:
        night, sync = self._night, self._sync
        top, spare = self._options.top or 1, _MOST_FRUITLESS_RUNS * bool(report.items)
        for _ in range(top - 1 + spare):
            runs = self._runs_of(report.key)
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
            choose = _always(rest, cited_in(report, rest.priorities[:1]))
            self._run(night.journals.start(), _for_report(report.key), choose)

    def _take_up_given(self) -> None:
        """One runner's share of an analysis that another machine made."""
        path, rank, project = self._options.analysis, self._options.rank, self._project
        assert path
        given = read_saved_analysis(text := read_text(path), path, project.config.branch_prefix)
        if given.priorities and rank > len(given.priorities):
            raise BadInput(f"{path} has no priority {rank}.", f"It has {len(given.priorities)}.")
        key = _key_of_given(text, rank)
        quotable = self._privacy.admit_behind(given)
        private = PrivateText(project, self._night.base)
        given = with_public_names(given, private, project.config.branch_prefix)
        given = replace(given, priorities=given.priorities[rank - 1 : rank], quotable=quotable)
        begun = self._runs_of(key)
        if given.first and given.first.items and not (begun and begun[0].history.analysed):
            given, cited = self._with_items_read_again(given)
        else:
            cited = self._privacy.cited_behind(given)
        if begun:
            self._return_to(begun[0], key, _always(given, cited))
        elif not (given := choice.still_open(self._sync, given)).priorities:
            self._stay_idle(given)
        elif why := choice.why_no_room(self._sync):
            self._stay_idle(replace(given, priorities=(), why_nothing=why))
        else:
            self._run(self._night.journals.start(), _for_report(key), _always(given, cited))

    def _with_items_read_again(self, given: Analysis) -> tuple[Analysis, Cited | None]:
        """The file has only their ids, and somebody may have taken one up since it was written."""
        assert given.first
        numbers = [item.number for item in given.first.items if item.source == "issues"]
        is_one_issue = len(numbers) == len(given.first.items) == 1
        gathering = gather(self._sync, numbers[0] if is_one_issue else None)
        report = day_report(self._sync, gathering, with_files=not is_one_issue)
        if isinstance(report, Report) and (found := found_again(given.first, report)):
            self._privacy.admit(report)
            return replace(given, priorities=(found,)), cited_in(report, [found])
        if gathering.failures:
            raise BadEnvironment(str(gathering.failures[0]), "`compound doctor` tries each source.")
        return replace(given, priorities=(), why_nothing="Its item is no longer open."), None

    def _carry_on(self, key: str) -> None:
        """Resumes the runs of earlier reports that a kill, a limit or an outage cut short."""
        if not self._options.is_routine:
            return
        night = self._night
        for journal in earlier_runs.to_carry_on(night, self._sync.pulls.values()):
            history = journal.history
            if not self._is_of(journal, key) and not night.used_up:
                self._project.notify(f"Going on with {earlier_runs.chosen_branch(history)}.")
                self._carried.append(earlier_runs.chosen_branch(history))
                kept_local = night.forge and history.started and not history.started.publishes
                self._run(journal, Allowance("carried", key), None, publishes=not kept_local)

    def _return_to(self, journal: Journal, key: str, choose: Choose) -> None:
        """Resumes a run of tonight's report. What it has spent so far counts for tonight."""
        night, history = self._night, journal.history
        spent = (list(journal.events), history.total.seconds)
        decision = earlier_runs.decision_on(history, self._sync.pulls.values())
        if (
            not self._options.retry
            and history.plan
            and (decision or earlier_runs.is_delivered(night, history))
        ):
            if decision and history.published and history.published.state != decision.state:
                journal.record(Resumed())
                journal.record(msgspec.structs.replace(history.published, state=decision.state))
            self._project.notify(f"This report is already dealt with, on {history.branch_name}.")
            self._note_idle("The newest report was already dealt with.")
            self._outcome.recalled += 1
            self._outcome.add(RunStatus(from_history(self._project, history), history))
        elif night.used_up:
            self._project.notify(f"Tonight's {night.used_up} is used up.")
        elif earlier_runs.has_rested(journal):
            self._run(journal, Allowance("carried", str(date.today())))
        else:
            self._run(journal, _for_report(key), choose)
        night.money.count(history.total.charges.values())
        night.charge(*spent)

    def _run(
        self,
        journal: Journal,
        allowance: Allowance,
        choose: Choose | None = None,
        publishes: bool = True,
    ) -> None:
        options = self._options
        named = self._project.display(options.report) if options.report else None
        publishes = publishes and options.open_pull_request
        request = RunRequest(
            allowance, named, publishes, options.scripted, options.retry, options.hint
        )
        try:
            result = run_priority(self._night, journal, request, choose)
        except CompoundError as error:
            self._outcome.failures.append(error)
            self._publish_what_is_done(journal)
            return
        self._outcome.add(result)
        if isinstance(result, RunStatus) and self._night.forge:
            self._make_known(result)

    def _publish_what_is_done(self, journal: Journal) -> None:
        """After an error a run waits to be resumed, but a runner's disk will not be there."""
        night, history = self._night, journal.history
        is_cut_short = earlier_runs.was_cut_short(history) and earlier_runs.awaits_publishing(
            history
        )
        if is_on_a_runner() and is_cut_short and night.remote and night.forge:
            status = RunStatus(from_history(self._project, history), history)
            try:
                publish(status, journal, night.remote, night.forge, asked=False)
            except CompoundError as error:
                self._outcome.failures.append(error)

    def _make_known(self, status: RunStatus) -> None:
        """Keeps later runs, here or on other machines, from choosing the same priority."""
        is_one_of_many = self._options.analysis or is_on_a_runner()
        is_for_others = is_one_of_many or earlier_runs.found_nothing(status.history)
        if status.history.published:
            self._sync.look_up(status.assignment.branch.name)
            self._sync.save()
        elif is_for_others and self._night.remote and not status.changed_files:
            leave_dead_end(self._night.remote, status)

    def _stay_idle(self, nothing: Analysis) -> None:
        self._note_idle(nothing.why_nothing)
        self._outcome.add(nothing)

    def _note_idle(self, why: str) -> None:
        self._note(Ended("idle", why))

    def _note(self, ending: Ended) -> None:
        journal = self._night.journals.start()
        journal.record(Started("run", pid=os.getpid(), directory=str(self._project.root)))
        journal.record(ending)

    @staticmethod
    def _is_of(journal: Journal, key: str) -> bool:
        return _for_report(key) in journal.history.allowances

    def _runs_of(self, key: str) -> list[Journal]:
        """Oldest first."""
        night = self._night
        found = [j for j in night.journals.newest_first(By.FIRST_EVENT) if self._is_of(j, key)]
        return [
            journal for journal in reversed(found) if earlier_runs.is_kept(night, journal.history)
        ]


def _for_report(key: str) -> Allowance:
    return Allowance("report", key)


def _key_of_given(text: str, rank: int) -> str:
    return f"{digest(text)}:{rank}"


def _always(analysis: Analysis, cited: Cited | None) -> Choose:
    def choose(run: Run) -> Analysis:
        if cited:
            run.journal.record(cited)
        return analysis

    return choose
