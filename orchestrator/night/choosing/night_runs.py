"""Starts and resumes a night's runs, and notes in its outcome what came of each.

A `key` stands for the report that a run is about, so the same key resumes the same runs.
"""

import os
from datetime import date

import msgspec

from orchestrator.night import earlier_runs
from orchestrator.night.delivery.dead_ends import leave_dead_end
from orchestrator.night.delivery.priority import Choose, RunRequest, run_priority
from orchestrator.night.delivery.publishing import publish
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.night.delivery.unpushed import is_on_a_runner
from orchestrator.night.options import NightOptions
from orchestrator.night.outcome import NightOutcome
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.run.loop.assignment import from_history
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Allowance, Cited, Ended, Resumed, SourcesFailed, Started
from orchestrator.state.journal import Journal
from orchestrator.state.run_order import By
from orchestrator.system.errors import CompoundError

_RETRY = Allowance("retry")


class NightRuns:
    def __init__(self, sync: PullRequestSync, options: NightOptions, outcome: NightOutcome) -> None:
        self._sync, self._night, self._project = sync, sync.night, sync.night.project
        self._options, self._outcome = options, outcome
        self.carried: list[str | None] = []
        """The branches that tonight has gone on with already."""

    def begun_on(self, key: str) -> list[Journal]:
        """Oldest first."""
        night = self._night
        found = [j for j in night.journals.newest_first(By.FIRST_EVENT) if _is_about(j, key)]
        return [j for j in reversed(found) if earlier_runs.is_kept(night, j.history)]

    def start(self, key: str, choose: Choose) -> None:
        self._run(self._night.journals.start(), _for_report(key), choose)

    def carry_on(self, key: str) -> None:
        """Resumes the runs of earlier reports that a kill, a limit or an outage cut short."""
        if not self._options.is_routine:
            return
        night = self._night
        for journal in earlier_runs.to_carry_on(night, self._sync.pulls.values()):
            history = journal.history
            if not _is_about(journal, key) and not night.used_up:
                branch = earlier_runs.chosen_branch(history)
                self._project.notify(f"Going on with {branch}.")
                self.carried.append(branch)
                kept_local = night.forge and history.started and not history.started.publishes
                self._run(journal, Allowance("carried", key), publishes=not kept_local)

    def go_on_with(self, branch: str, key: str | None) -> None:
        """Resumes the run that the user named. `key` is that of tonight's report, if any."""
        journal = self._night.journals.latest(
            lambda h: h.is_whole_run and h.plan and h.plan.branch == branch
        )
        assert journal and journal.history.started
        if self._options.retry:
            self._run(journal, _for_report(key) if key and _is_about(journal, key) else _RETRY)
        elif earlier_runs.has_rested(journal):
            self._run(journal, _for_a_further_night())
        else:
            self._run(journal, journal.history.started.allowance or _RETRY)

    def return_to(self, journal: Journal, key: str, choose: Choose) -> None:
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
            self.record_ending(Ended("idle", "The newest report was already dealt with."))
            self._outcome.recalled += 1
            self._outcome.add(RunStatus(from_history(self._project, history), history))
        elif night.used_up:
            self._project.notify(f"Tonight's {night.used_up} is used up.")
        elif earlier_runs.has_rested(journal):
            self._run(journal, _for_a_further_night())
        else:
            self._run(journal, _for_report(key), choose)
        night.money.count(history.total.charges.values())
        night.charge(*spent)

    def stay_idle(self, nothing: Analysis) -> None:
        self.record_ending(Ended("idle", nothing.why_nothing))
        self._outcome.add(nothing)

    def record_ending(self, ending: Ended) -> None:
        """For a night that starts no run, so that `status` and the digest still tell of it."""
        journal = self._night.journals.start()
        journal.record(Started("run", pid=os.getpid(), directory=str(self._project.root)))
        journal.record(ending)

    def record_failed_sources(self) -> None:
        if problems := tuple(self._outcome.failed_sources):
            tonights = self._night.journals.latest(
                lambda h: h.command == "run" and h.started and h.started.pid == os.getpid()
            )
            if tonights:
                tonights.record(SourcesFailed(problems))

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
        waits = earlier_runs.was_cut_short(history) and earlier_runs.awaits_publishing(history)
        if is_on_a_runner() and waits and night.remote and night.forge:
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


def already_chosen(analysis: Analysis, cited: Cited | None) -> Choose:
    def choose(run: Run) -> Analysis:
        if cited:
            run.journal.record(cited)
        return analysis

    return choose


def _is_about(journal: Journal, key: str) -> bool:
    return _for_report(key) in journal.history.allowances


def _for_report(key: str) -> Allowance:
    return Allowance("report", key)


def _for_a_further_night() -> Allowance:
    return Allowance("carried", str(date.today()))
