"""The result of an analysis. `schemas/analysis.schema.json` defines its JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

import msgspec

from orchestrator.state.items import Item

ANALYSIS_VERSION = 1


@dataclass(frozen=True)
class Citation:
    line: int
    quote: str = ""


@dataclass(frozen=True)
class Metric:
    """The report's number that the work should move."""

    name: str
    value: int | float
    wanted: Literal["down", "up"]
    line: int
    quote: str = ""
    section: str = ""


@dataclass(frozen=True)
class Priority:
    priority_item: str
    description: str
    rationale: str
    acceptance_criteria: tuple[str, ...]
    estimated_tasks: int
    branch_name: str
    citations: tuple[Citation, ...]
    metric: Metric | None = None
    items: tuple[Item, ...] = ()
    """What it cites of the sources. With none, it comes from a report file."""
    partial: bool = False
    """It is not known to settle its items."""

    @property
    def issue_settled(self) -> int | None:
        """Of several issues, nothing tells which were really worked on."""
        issues = [item for item in self.items if item.source == "issues"]
        is_certain = len(issues) == 1 and not (self.partial or issues[0].is_cut)
        return issues[0].number if is_certain else None

    def shareable(self, may_quote_files: bool) -> Self:
        """What may not be quoted keeps only its line numbers."""
        bare = replace(self, items=tuple(item.reference() for item in self.items))
        if self.may_be_quoted(may_quote_files):
            return bare
        citations = tuple(Citation(citation.line) for citation in self.citations)
        return replace(bare, citations=citations, metric=None)

    def may_be_quoted(self, may_quote_files: bool) -> bool:
        return all(item.is_public for item in self.items) if self.items else may_quote_files

    @property
    def is_quoted(self) -> bool:
        """What is published of a private report has line numbers and no quotes."""
        return any(citation.quote for citation in self.citations)


@dataclass(frozen=True)
class Analysis:
    priorities: tuple[Priority, ...]
    """Best first. Empty when nothing is worth doing."""
    why_nothing: str
    report: str
    source: str
    quotable: bool = True
    """Of the report files. Each of the sources' items says so for itself."""
    report_digest: str = ""
    report_day: str = ""

    @classmethod
    def not_made(cls, why: str, report: str = "") -> Self:
        """For a night that has nothing to do, and needed no analysis to tell."""
        return cls((), why, report, source="")

    @property
    def first(self) -> Priority | None:
        return self.priorities[0] if self.priorities else None

    def shareable(self) -> Self:
        """What may be committed. Of a private report: the first priority, with line numbers."""
        if not self.first:
            return self
        others = (other for other in self.priorities[1:] if other.may_be_quoted(self.quotable))
        shared = tuple(priority.shareable(self.quotable) for priority in (self.first, *others))
        sources = " + ".join(dict.fromkeys(item.source for item in self.first.items))
        return replace(self, priorities=shared, report=sources or self.report)

    def on_branch(self, name: str) -> Self:
        first, *rest = self.priorities
        return replace(self, priorities=(replace(first, branch_name=name), *rest))

    def to_json(self) -> dict[str, Any]:
        """The first priority's fields stand at the top, where compound-product has them."""
        listed = [_priority_to_json(priority) for priority in self.priorities]
        first = listed[0] if listed else {"priority_item": None, "rationale": self.why_nothing}
        where = {"report": self.report, "source": self.source}
        where |= {"report_digest": self.report_digest, "report_day": self.report_day}
        return {"version": ANALYSIS_VERSION, **first, "runners_up": listed[1:], **where}

    @classmethod
    def from_json(cls, document: Any) -> Self:
        """Reads what `to_json` wrote, and raises ValueError for anything else."""
        top = msgspec.convert(document, _TopOfTheJson)
        is_empty = top.priority_item is None
        return cls(
            priorities=() if is_empty else (msgspec.convert(document, Priority), *top.runners_up),
            why_nothing=top.rationale if is_empty else "",
            report=top.report,
            source=top.source,
            report_digest=top.report_digest,
            report_day=top.report_day,
        )


class _TopOfTheJson(msgspec.Struct):
    priority_item: str | None
    rationale: str
    runners_up: tuple[Priority, ...]
    report: str
    source: str
    report_digest: str = ""
    report_day: str = ""


def _priority_to_json(priority: Priority) -> dict[str, Any]:
    citations = [
        {key: value for key, value in asdict(citation).items() if value}
        for citation in priority.citations
    ]
    criteria = list(priority.acceptance_criteria)
    document = asdict(priority) | {"acceptance_criteria": criteria, "citations": citations}
    document["items"] = msgspec.to_builtins(list(priority.items)) or None
    document["partial"] = priority.partial or None
    return {key: value for key, value in document.items() if value is not None}
