"""The result of an analysis. `schemas/analysis.schema.json` defines its JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from orchestrator.text import one_line, shorten, slug

ANALYSIS_VERSION = 1


@dataclass(frozen=True)
class Citation:
    line: int
    quote: str = ""


@dataclass(frozen=True)
class Priority:
    priority_item: str
    description: str
    rationale: str
    acceptance_criteria: tuple[str, ...]
    estimated_tasks: int
    branch_name: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class Analysis:
    priorities: tuple[Priority, ...]
    """Best first. Empty when nothing is worth doing."""
    why_nothing: str
    report: str
    source: str
    quotable: bool = True

    def to_json(self) -> dict[str, Any]:
        listed = [_priority_to_json(priority) for priority in self.priorities]
        first = listed[0] if listed else {"priority_item": None, "rationale": self.why_nothing}
        where = {"report": self.report, "source": self.source}
        return {"version": ANALYSIS_VERSION, **first, "runners_up": listed[1:], **where}

    def shareable(self) -> "Analysis":
        """What may be committed. Of a private report: the first priority, with line numbers."""
        if self.quotable or not self.priorities:
            return self
        first = self.priorities[0]
        citations = tuple(Citation(citation.line) for citation in first.citations)
        return replace(self, priorities=(replace(first, citations=citations),))

    def on_branch(self, name: str) -> "Analysis":
        first, *rest = self.priorities
        return replace(self, priorities=(replace(first, branch_name=name), *rest))


def _priority_to_json(priority: Priority) -> dict[str, Any]:
    citations = [
        {key: value for key, value in asdict(citation).items() if value}
        for citation in priority.citations
    ]
    criteria = list(priority.acceptance_criteria)
    return asdict(priority) | {"acceptance_criteria": criteria, "citations": citations}


def analysis_from_json(document: dict[str, Any], branch_prefix: str) -> Analysis:
    """The document must fit the schema."""
    listed = [document, *document.get("runners_up", ())] if document["priority_item"] else []
    return Analysis(
        priorities=tuple(_priority(item, branch_prefix) for item in listed),
        why_nothing="" if listed else document.get("rationale", ""),
        report=document.get("report", ""),
        source=document.get("source", ""),
    )


def _priority(item: dict[str, Any], branch_prefix: str) -> Priority:
    title = shorten(one_line(item["priority_item"]), 200)
    return Priority(
        priority_item=title,
        description=item.get("description", ""),
        rationale=item.get("rationale", ""),
        acceptance_criteria=tuple(item.get("acceptance_criteria", ())),
        estimated_tasks=int(item.get("estimated_tasks", 0)),
        branch_name=branch_for(branch_prefix, item.get("branch_name", ""), title),
        citations=tuple(
            Citation(int(cited["line"]), cited.get("quote", ""))
            for cited in item.get("citations", ())
        ),
    )


def branch_for(prefix: str, suggested: str, title: str) -> str:
    """As in compound-product, a wrong first segment gives way to the prefix."""
    name = suggested.strip()
    name = (
        name.removeprefix(prefix) if prefix and name.startswith(prefix) else name.split("/", 1)[-1]
    )
    return prefix + slug(name or title)
