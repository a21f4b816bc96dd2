"""The result of an analysis. `schemas/analysis.schema.json` defines its JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

import msgspec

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
    report_digest: str = ""
    report_day: str = ""

    @property
    def first(self) -> Priority | None:
        return self.priorities[0] if self.priorities else None

    def shareable(self) -> Self:
        """What may be committed. Of a private report: the first priority, with line numbers."""
        if self.quotable or not self.first:
            return self
        citations = tuple(Citation(citation.line) for citation in self.first.citations)
        return replace(self, priorities=(replace(self.first, citations=citations, metric=None),))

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
    return {key: value for key, value in document.items() if value is not None}
