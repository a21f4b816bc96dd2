"""What a night reads: the sources' open items, beside the newest report file."""

from dataclasses import dataclass, replace
from datetime import date

from orchestrator.core.text import count
from orchestrator.night.choosing import choice
from orchestrator.night.choosing.gathering import Gatherer, Gathering
from orchestrator.night.review.metric_effects import counted_by_commands
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.run.analysis.gathered import report_of
from orchestrator.run.analysis.reports import Report, load_report
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.text import digest

_MOST_REASONS = 5


@dataclass(frozen=True)
class NothingOpen:
    why: str


def gather(sync: PullRequestSync, issue: int | None = None) -> Gathering:
    night = sync.night
    gatherer = Gatherer(night.project, night.base, choice.tried(sync))
    return gatherer.gather_issue(issue) if issue else gatherer.gather()


def count_again(sync: PullRequestSync, gathering: Gathering) -> None:
    """Notes what the commands say today of the things that merged work was meant to mend."""
    items = [*gathering.listed.values(), *gathering.items]
    for number, pull in list(sync.pulls.items()):
        if effect := counted_by_commands(sync.night, pull, items):
            sync.pulls[number] = replace(pull, effect=effect)
            sync.save()


def day_report(
    sync: PullRequestSync, gathering: Gathering, with_files: bool = True
) -> Report | NothingOpen:
    """Raises BadEnvironment if there is nothing to read because every source failed."""
    project = sync.night.project
    for problem in gathering.problems:
        project.notify(str(problem))
    files = _newest_file(sync) if with_files else None
    if gathering.items:
        report = report_of(gathering.items, files)
        tried = sorted(earlier.branch for earlier in choice.tried(sync) if not earlier.may_return)
        versions = sorted((item.key, item.version) for item in gathering.items)
        occasion = digest(repr((date.today(), files and files.digest, versions, tried)))
        unread, titles = frozenset(gathering.unread), tuple(gathering.open_pulls)
        return replace(report, occasion=occasion, unread=unread, open_pulls=titles)
    if files:
        return files
    if gathering.has_failed:
        said = "\n".join(map(str, gathering.failures))
        raise BadEnvironment(f"No source could be read.\n{said}", "`compound doctor` tries each.")
    # This goes into notices and a workflow's artifact, where a command's id may not.
    keys = {item.id: key for key, item in gathering.listed.items()}
    left_alone = gathering.left_alone.items()
    reasons = [f"{keys.get(id, id)} is left alone: {why}." for id, why in left_alone]
    if more := len(reasons[_MOST_REASONS:]):
        reasons[_MOST_REASONS:] = [f"`compound report` names {count(more, 'other')}."]
    return NothingOpen(" ".join(["The sources have nothing to take up.", *reasons]))


def _newest_file(sync: PullRequestSync) -> Report | None:
    project = sync.night.project
    if not sync.report_folder.reports:
        return None
    try:
        report = load_report(project, [], sync.report_folder)
    except BadInput as error:
        project.notify(f"{error.problem} The sources are read without it.")
        return None
    if why := choice.why_stale(project, report):
        project.notify(why)
        return None
    return report
