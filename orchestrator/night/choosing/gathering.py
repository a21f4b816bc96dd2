"""Reads the config's sources, and sorts what they list into what is open and what is not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from orchestrator.adapters.forge.discovery import confirmed_remote, find_forge
from orchestrator.adapters.forge.protocol import PullRequest
from orchestrator.adapters.sources.command import CommandSource
from orchestrator.adapters.sources.protocol import LeftOut, ListedItem, Source, TimeLimit
from orchestrator.core.closing_keywords import issues_closed_by
from orchestrator.core.text import count
from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.run.analysis.tried import TriedPriority
from orchestrator.state.items import Item
from orchestrator.state.record import has_block
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project
from orchestrator.system.source_settings import (
    CiSettings,
    CommandSettings,
    IssuesSettings,
    SentrySettings,
    SourceSettings,
)

if TYPE_CHECKING:
    from orchestrator.adapters.forge.github import GitHub

MOST_ITEMS = 50
"""From each source, on one night."""
_MOST_READ = 150
_NAME_OR_LINK = re.compile(r"https?://[^\s<>()\[\]?#\"'`]+|\w[\w-]*")


@dataclass(frozen=True)
class SourceProblem:
    source: str
    problem: str
    fix: str = ""
    is_failure: bool = True
    """Otherwise the source answered, and this is only worth knowing."""

    def __str__(self) -> str:
        return f"{self.source}: {self.problem} {self.fix}".strip()


@dataclass
class Gathering:
    items: list[Item] = field(default_factory=list)
    problems: list[SourceProblem] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)
    """The reason, by the item's id."""
    listed: dict[str, Item] = field(default_factory=dict)
    """Everything by its key, as the lists have it, whether it was read or not."""
    unread: list[str] = field(default_factory=list)
    """The keys of those for which there was no room tonight."""
    open_pulls: list[str] = field(default_factory=list)
    """The titles of everybody's."""
    has_failed: bool = False
    """No source could be read."""

    @property
    def failures(self) -> list[SourceProblem]:
        return [problem for problem in self.problems if problem.is_failure]

    def to_json(self) -> dict[str, Any]:
        names = ("id", "source", "title", "text", "url", "count", "numbers")
        return {
            "items": [{name: getattr(item, name) for name in names} for item in self.items],
            "problems": list(map(str, self.problems)),
            "left_alone": [{"id": id, "why": why} for id, why in self.left_alone.items()],
        }


class Gatherer:
    def __init__(self, project: Project, base: str, tried: Sequence[TriedPriority] = ()) -> None:
        self._project, self._base = project, base
        self._tried: dict[str, list[TriedPriority]] = {}
        for earlier in (earlier for earlier in tried if not earlier.may_return):
            for item in earlier.items:
                self._tried.setdefault(item.key, []).append(earlier)
        self._found = Gathering()
        self._closed_by: dict[int, int] = {}
        self._named_by: dict[str, int] = {}

    def gather(self, most: int = MOST_ITEMS) -> Gathering:
        """A source that fails is named, what it gave so far is kept, and the others go on."""
        try:
            self._read_open_pulls()
        except BadEnvironment as error:
            problem = f"{error.problem} Work that others have begun may be listed."
            self._found.problems.append(SourceProblem("pull requests", problem, error.fix, False))
        for settings in self._project.config.sources:
            try:
                self._take(settings, self._source(settings).entries(), most)
            except BadEnvironment as error:
                self._found.problems.append(SourceProblem(settings.title, error.problem, error.fix))
        sources = len(self._project.config.sources)
        self._found.has_failed = len(self._found.failures) == sources and not self._found.items
        return self._found

    def gather_issue(self, number: int) -> Gathering:
        from orchestrator.adapters.sources.issues import IssueSource

        configured = (s for s in self._project.config.sources if isinstance(s, IssuesSettings))
        settings = next(configured, IssuesSettings())
        source = IssueSource(self._required_forge, settings.label, _limit_of(settings))
        self._read_open_pulls()
        try:
            entry = source.entry(number)
            if not self._is_left_alone(entry.item, entry):
                self._keep(settings, entry.read(), entry)
        except LeftOut as why:
            raise BadInput(
                f"Issue {number} is not taken up: {why}.",
                f'Name an open issue that a maintainer wrote, or has labelled "{settings.label}".',
            ) from why
        return self._found

    def _source(self, settings: SourceSettings) -> Source:
        """The imports wait until here, since they bring in PyGithub and requests."""
        project, limit = self._project, _limit_of(settings)
        match settings:
            case IssuesSettings():
                from orchestrator.adapters.sources.issues import IssueSource

                return IssueSource(self._required_forge, settings.label, limit)
            case CiSettings():
                from orchestrator.adapters.sources.ci import COMMITS_READ, CiSource

                commits = project.git("rev-list", "--first-parent", f"-{COMMITS_READ}", self._base)
                return CiSource(self._required_forge, commits.split(), WORKFLOW, limit)
            case SentrySettings():
                from orchestrator.adapters.sources.sentry import SentrySource

                return SentrySource(settings, project.variables, limit)
            case CommandSettings():
                return CommandSource(settings, project, limit)

    def _take(self, settings: SourceSettings, entries: Iterable[ListedItem], most: int) -> None:
        found, listed, read = self._found, 0, 0
        items, unread = len(found.items), len(found.unread)
        for entry in entries:
            listed += 1
            if key := entry.item.key:
                if key in found.listed:
                    continue
                found.listed[key] = entry.item
            if self._is_left_alone(entry.item, entry):
                continue
            if len(found.items) - items >= most or read >= _MOST_READ:
                found.unread.append(key)
                continue
            read += 1
            try:
                self._keep(settings, entry.read(), entry)
            except LeftOut as why:
                found.left_alone[entry.item.id] = str(why)
        if not listed:
            self._note(settings, settings.when_empty)
        elif more := len(found.unread) - unread:
            self._note(settings, f"It has {count(more, 'more item')}, ranked too low for today.")

    def _keep(self, settings: SourceSettings, item: Item, entry: ListedItem) -> None:
        if not self._is_left_alone(item, entry):
            self._found.items.append(item)
            if item.is_cut:
                self._note(
                    settings,
                    f"Part of {item.id} is left out: it is too long, or may have been edited since "
                    "it was labelled. No pull request will close it.",
                    "Read it, take the label off and put it on again.",
                )

    def _is_left_alone(self, item: Item, entry: ListedItem) -> bool:
        pulls = [self._named_by.get(name.casefold()) for name in entry.names]
        pulls += [self._closed_by.get(item.number or 0)] * (item.source == "issues")
        tried = (t for t in self._tried.get(item.key, ()) if t.covers(item))
        if earlier := next(tried, None):
            why = f"it is {earlier.outcome}"
        elif pull := next(filter(None, pulls), None):
            why = f"the open pull request #{pull} addresses it"
        elif entry.is_assigned:
            why = "a person is assigned to it"
        else:
            return False
        self._found.left_alone[item.id] = why
        return True

    def _note(self, settings: SourceSettings, text: str, fix: str = "") -> None:
        self._found.problems.append(SourceProblem(settings.title, text, fix, is_failure=False))

    def _read_open_pulls(self) -> None:
        for pull in self._forge.pulls("open") if self._forge else ():
            self._found.open_pulls.append(pull.title)
            self._closed_by |= dict.fromkeys(_issues_of(pull, self._required_forge), pull.number)
            # Ours are known by their items, and also name the priorities that ranked lower.
            body = "" if has_block(pull.body) else pull.body
            names = _NAME_OR_LINK.findall(f"{pull.title}\n{body}".casefold())
            names += re.findall(r"[a-z]+-\d+", pull.branch.casefold())
            self._named_by |= dict.fromkeys((name.rstrip("/.,") for name in names), pull.number)

    @cached_property
    def _forge(self) -> "GitHub | None":
        from orchestrator.adapters.forge.github import GitHub

        forge = find_forge(confirmed_remote(self._project))
        return forge if isinstance(forge, GitHub) else None

    @property
    def _required_forge(self) -> "GitHub":
        if self._forge is None:
            raise BadEnvironment(
                "No GitHub remote was found.", "For Enterprise or Gitea, set GITHUB_API_URL."
            )
        return self._forge


def _limit_of(settings: SourceSettings) -> TimeLimit:
    return TimeLimit(settings.timeout_seconds)


def _issues_of(pull: PullRequest, forge: "GitHub") -> set[int]:
    """A mention in passing does not count, except in the title."""
    in_title = map(int, re.findall(r"(?<![\w/])#(\d{1,18})\b", pull.title))
    return {*in_title, *issues_closed_by(f"{pull.title}\n{pull.body}", forge.name)}
