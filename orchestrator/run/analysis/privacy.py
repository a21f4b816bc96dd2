"""Decides which reports are private, and what of an analysis may be published."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.adapters.forge.discovery import find_forge
from orchestrator.adapters.forge.protocol import Forge
from orchestrator.adapters.forge.remote import Remote, find_remote
from orchestrator.run.analysis.answers import branch_for
from orchestrator.run.analysis.passages import cited_in, kept_citations
from orchestrator.run.analysis.reports import Report, load_report
from orchestrator.run.analysis.tried import normalised
from orchestrator.state.analysis import Analysis, Citation, Priority
from orchestrator.state.events import Cited
from orchestrator.state.items import Item
from orchestrator.state.journal import Journals
from orchestrator.state.privacy.index import PrivateIndex, Secrecy
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project
from orchestrator.system.remotes import parse_address
from orchestrator.system.text import digest, slug


@dataclass(frozen=True)
class ReportPrivacy:
    project: Project
    forge: Callable[[], Forge | None]
    """Called only for a report that is not pushed, to ask whether the repository is public."""

    def admit(self, report: Report) -> str | None:
        """Returns why the report is private, or None. Its text goes into the index that masking
        uses, unless it is pushed already. With items, the answer is that for its files."""
        project = self.project
        if report.items:
            _remember_items(project, [place.item for place in report.items])
            return self.admit(report.files) if report.files else None
        is_encrypted = any(map(project.encrypts, report.paths))
        if project.config.quote_ignored_reports and not is_encrypted:
            return None
        unpushed = [path for path in report.paths if not self._is_pushed(path)]
        if is_encrypted:
            why: str | None = "git-crypt encrypts it"
        elif any(project.relative(path) is None for path in report.paths):
            why = "it lies outside the repository"
        elif any(map(project.ignores, report.paths)):
            why = "git ignores it"
        elif not unpushed:
            return None
        else:
            why = self._why_unpushed_is_private()
        secrecy = (
            Secrecy.ALWAYS if is_encrypted else Secrecy.PRIVATE if why else Secrecy.ONCE_PUBLIC
        )
        PrivateIndex(project).add(report.name, "\n".join(report.lines), secrecy)
        return why

    def admit_behind(self, given: Analysis) -> bool:
        """Admits the report behind an analysis from a file, and says whether it may be quoted.
        A report that is missing or has changed counts as private."""
        if not given.report:
            return True
        report = _report_behind(self.project, given)
        if report and given.report_digest in ("", report.digest):
            return self.admit(report) is None
        remember_quotes(self.project, given)
        return self.project.config.quote_ignored_reports

    def cited_behind(self, given: Analysis) -> Cited | None:
        """What the first priority of an analysis from a file cites, if that can still be known."""
        if kept := kept_citations(Journals(self.project.state_dir), given):
            return kept
        report = _report_behind(self.project, given) if given.report_digest else None
        if report is None or report.digest != given.report_digest:
            return None
        self.admit(report)
        return cited_in(report, given.priorities[:1])

    def _is_pushed(self, path: Path) -> bool:
        """Whether the remote has exactly this version of the file."""
        git, name = self.project.git, self.project.relative(path)
        if name is None or (remote := find_remote(self.project)) is None:
            return False
        blob = git.ask("hash-object", "--", name)

        def is_in(commit: str | None) -> bool:
            return bool(commit and (found := git.object(f"{commit}:{name}")) and found.id == blob)

        later = ("rev-list", "-1", "HEAD", "--not", f"--remotes={remote.name}")
        return is_in(remote.known_base()) or (
            is_in("HEAD") and not git(*later, "--", f":(literal){name}")
        )

    def _why_unpushed_is_private(self) -> str | None:
        if (remote := find_remote(self.project)) is None:
            return None
        try:
            forge = self.forge()
            if forge is None and _is_a_folder(remote):
                return None
            is_public = forge.is_public() if forge else None
        except BadEnvironment:
            is_public = None
        if is_public is None:
            return "it is not pushed, and no forge has said that the repository is private"
        return "it is not pushed, and the repository is public" if is_public else None


def _remember_items(project: Project, items: Sequence[Item]) -> None:
    for source in {item.source for item in items if not item.is_public}:
        own = [item for item in items if item.source == source]
        texts = (f"{item.id}\n{item.title}\n{item.text}" for item in own)
        # The type of an error tells nothing, and its message is often quoted without it.
        titles = [item.title for item in own if item.key]
        titles += [item.error.partition(": ")[2] for item in own]
        PrivateIndex(project).add(source, "\n".join(texts), Secrecy.ALWAYS, titles)


def _report_behind(project: Project, given: Analysis) -> Report | None:
    try:
        return load_report(project, [project.root / name for name in given.report.split(" + ")])
    except BadInput:
        return None


def _is_a_folder(remote: Remote) -> bool:
    """The address as it is written must be a folder too, since `insteadOf` may redirect a public
    address to a local mirror."""
    git = remote.project.git
    written = git.ask("config", f"remote.{remote.name}.url") or ""
    pushed_to = git("remote", "get-url", "--push", "--all", "--", remote.name).split("\n")
    return not any(map(parse_address, [written, *pushed_to]))


def privacy_of(project: Project) -> ReportPrivacy:
    """For a command that has not looked up the forge already."""
    return ReportPrivacy(project, lambda: find_forge(find_remote(project)))


def remember_quotes(project: Project, analysis: Analysis) -> None:
    """Indexes an analysis's quotes as private, for when the report itself cannot be read."""
    of_files = (priority for priority in analysis.priorities if not priority.items)
    cited = {c.line: c.quote for priority in of_files for c in priority.citations}
    if any(cited.values()) and not project.config.quote_ignored_reports:
        PrivateIndex(project).add(analysis.report, "\n".join(map(cited.__getitem__, sorted(cited))))


def with_public_names(analysis: Analysis, private: PrivateText, branch_prefix: str) -> Analysis:
    """Titles and branches are masked at once, since they are compared with published ones."""

    def named(priority: Priority) -> Priority:
        title, branch = priority.priority_item, priority.branch_name
        if (masked := private.mask(title)) != title:  # Two that are masked alike must still differ.
            title = f"{masked} ({digest(normalised(title))[:6]})"
        hidden = _words(priority.priority_item) - _words(title)
        name = branch.removeprefix(branch_prefix)
        if private.leaks(branch, is_prose=True) or hidden & _words(name):
            branch = branch_for(branch_prefix, "", title)
        return replace(priority, priority_item=title, branch_name=branch)

    return replace(analysis, priorities=tuple(map(named, analysis.priorities)))


def _words(text: str) -> set[str]:
    """The words, spelled as they would be in a branch's name."""
    return {word for part in text.split() for word in slug(part).split("-")}


def to_publish(analysis: Analysis, private: PrivateText) -> Analysis:
    return Analysis.from_json(private.mask_document(analysis.shareable().to_json()))


def without_private_items(analysis: Analysis, private: PrivateText) -> Analysis:
    """For a file that travels between machines. The one that does the work reads them again."""
    shared = tuple(priority.shareable(may_quote_files=True) for priority in analysis.priorities)
    return Analysis.from_json(private.mask_document(replace(analysis, priorities=shared).to_json()))


def for_the_planner(analysis: Analysis) -> dict[str, Any]:
    return {**analysis.to_json(), "runners_up": []}


def with_kept_quotes(analysis: Analysis, cited: Cited | None) -> Analysis:
    """Puts a private report's quotes back, which analysis.json leaves out."""
    lacks_quotes = any(not c.quote for priority in analysis.priorities for c in priority.citations)
    if not (lacks_quotes and cited):
        return analysis

    def quoted(priority: Priority) -> Priority:
        lines = (citation.line for citation in priority.citations)
        citations = tuple(Citation(line, cited.quotes.get(str(line), "")) for line in lines)
        return replace(priority, citations=citations)

    return replace(analysis, priorities=tuple(map(quoted, analysis.priorities)), quotable=False)
