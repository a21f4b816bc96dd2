"""The result of an analysis. `schemas/analysis.schema.json` defines its JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.state.record import Metric
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json
from orchestrator.system.schema import load_schema, violations
from orchestrator.system.text import slug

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
    metric: Metric | None = None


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

    def to_json(self) -> dict[str, Any]:
        listed = [_priority_to_json(priority) for priority in self.priorities]
        first = listed[0] if listed else {"priority_item": None, "rationale": self.why_nothing}
        where = {"report": self.report, "source": self.source}
        where |= {"report_digest": self.report_digest, "report_day": self.report_day}
        return {"version": ANALYSIS_VERSION, **first, "runners_up": listed[1:], **where}

    def shareable(self) -> "Analysis":
        """What may be committed. Of a private report: the first priority, with line numbers."""
        if self.quotable or not self.priorities:
            return self
        first = self.priorities[0]
        citations = tuple(Citation(citation.line) for citation in first.citations)
        return replace(self, priorities=(replace(first, citations=citations, metric=None),))

    def on_branch(self, name: str) -> "Analysis":
        first, *rest = self.priorities
        return replace(self, priorities=(replace(first, branch_name=name), *rest))


def _priority_to_json(priority: Priority) -> dict[str, Any]:
    citations = [
        {key: value for key, value in asdict(citation).items() if value}
        for citation in priority.citations
    ]
    criteria = list(priority.acceptance_criteria)
    document = asdict(priority) | {"acceptance_criteria": criteria, "citations": citations}
    return {key: value for key, value in document.items() if value is not None}


def analysis_from_json(document: dict[str, Any], branch_prefix: str) -> Analysis:
    """The document must fit the schema."""
    listed = [document, *document.get("runners_up", ())] if document["priority_item"] else []
    return Analysis(
        priorities=tuple(_priority(item, branch_prefix) for item in listed),
        why_nothing="" if listed else document.get("rationale", ""),
        report=document.get("report", ""),
        source=document.get("source", ""),
        report_digest=document.get("report_digest", ""),
        report_day=document.get("report_day", ""),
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
        metric=_metric(item.get("metric", {})),
    )


def _metric(item: dict[str, Any]) -> Metric | None:
    wanted = item.get("wanted", "down").strip().lower()
    if not item.get("name") or "value" not in item or wanted not in ("down", "up"):
        return None
    texts = {key: str(item.get(key, "")) for key in ("quote", "section")}
    return Metric(item["name"], item["value"], wanted, int(item.get("line", 0)), **texts)


def branch_for(prefix: str, suggested: str, title: str) -> str:
    """As in compound-product, a wrong first segment gives way to the prefix."""
    name = suggested.strip()
    name = (
        name.removeprefix(prefix) if prefix and name.startswith(prefix) else name.split("/", 1)[-1]
    )
    return prefix + slug(name or title)


def read_saved_analysis(text: str, name: object, branch_prefix: str) -> Analysis:
    document = parse_json(text, name)
    if problems := violations(document, load_schema("analysis")):
        raise BadInput(f"{name} is no analysis: {'; '.join(problems)}.", "Run `compound analyze`.")
    return analysis_from_json(document, branch_prefix)
