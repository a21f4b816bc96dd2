"""`run --analysis`: one runner's share of an analysis that another machine made."""

from dataclasses import replace
from pathlib import Path

from orchestrator.night.choosing import choice
from orchestrator.night.choosing.day_report import day_report, gather
from orchestrator.night.choosing.night_runs import NightRuns, already_chosen
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.run.analysis.answers import read_saved_analysis
from orchestrator.run.analysis.gathered import found_again
from orchestrator.run.analysis.passages import cited_in
from orchestrator.run.analysis.privacy import ReportPrivacy, with_public_names
from orchestrator.run.analysis.reports import Report
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Cited
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.files import read_text
from orchestrator.system.text import digest


def key_of_given(text: str, rank: int) -> str:
    return f"{digest(text)}:{rank}"


def take_up_given(
    path: Path, rank: int, sync: PullRequestSync, privacy: ReportPrivacy, runs: NightRuns
) -> None:
    project, text = sync.night.project, read_text(path)
    prefix, key = project.config.branch_prefix, key_of_given(text, rank)
    given = read_saved_analysis(text, path, prefix)
    if given.priorities and rank > len(given.priorities):
        raise BadInput(f"{path} has no priority {rank}.", f"It has {len(given.priorities)}.")
    quotable = privacy.admit_behind(given)
    given = with_public_names(given, PrivateText(project, sync.night.base), prefix)
    given = replace(given, priorities=given.priorities[rank - 1 : rank], quotable=quotable)
    begun = runs.begun_on(key)
    if given.first and given.first.items and not (begun and begun[0].history.analysed):
        given, cited = _with_items_read_again(given, sync, privacy)
    else:
        cited = privacy.cited_behind(given)
    if begun:
        runs.return_to(begun[0], key, already_chosen(given, cited))
    elif not (given := choice.still_open(sync, given)).priorities:
        runs.stay_idle(given)
    elif why := choice.why_no_room(sync):
        runs.stay_idle(replace(given, priorities=(), why_nothing=why))
    else:
        runs.start(key, already_chosen(given, cited))


def _with_items_read_again(
    given: Analysis, sync: PullRequestSync, privacy: ReportPrivacy
) -> tuple[Analysis, Cited | None]:
    """The file has only their ids, and somebody may have taken one up since it was written."""
    assert given.first
    numbers = [item.number for item in given.first.items if item.source == "issues"]
    is_one_issue = len(numbers) == len(given.first.items) == 1
    gathering = gather(sync, numbers[0] if is_one_issue else None)
    report = day_report(sync, gathering, with_files=not is_one_issue)
    if isinstance(report, Report) and (found := found_again(given.first, report)):
        privacy.admit(report)
        return replace(given, priorities=(found,)), cited_in(report, [found])
    if gathering.failures:
        raise BadEnvironment(str(gathering.failures[0]), "`compound doctor` tries each source.")
    return replace(given, priorities=(), why_nothing="Its item is no longer open."), None
