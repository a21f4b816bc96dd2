"""Reads an analysis that a model, a command or a person wrote, where most fields are optional."""

from typing import Any

from orchestrator.core.text import one_line, shorten
from orchestrator.state.analysis import Analysis, Citation, Metric, Priority
from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json
from orchestrator.system.schema import load_schema, violations
from orchestrator.system.text import slug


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
