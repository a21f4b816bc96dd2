"""Reads an analysis: the answer of a model or a command, or a saved analysis.json."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from orchestrator.adapters.models.protocol import json_in
from orchestrator.core.text import one_line, shorten
from orchestrator.run.analysis import metrics
from orchestrator.state.analysis import Analysis, Citation, Metric, Priority
from orchestrator.state.items import Item
from orchestrator.system.errors import BadInput, InvalidAnswer
from orchestrator.system.files import parse_json, read_text
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact
from orchestrator.system.schema import load_schema, violations
from orchestrator.system.text import slug

_MOST_PRIORITIES = 10
_MOST_CITATIONS = 12
_LONGEST_QUOTE = 500
_COMMON_WORDS = frozenset(
    "the and for with that this from are was not fix has have when should report".split()  # noqa: SIM905
)


def answer_schema() -> dict[str, Any]:
    """What a model is asked for: a list of analysis.json's priorities. No key is optional and
    nothing has bounds, since the APIs' strict modes allow neither."""
    listed = {"type": "array", "items": load_schema("analysis")["$defs"]["priority"]}
    why = {"type": "string", "description": "If the list is empty, why."}
    return _strict({"type": "object", "properties": {"priorities": listed, "why_nothing": why}})


def read_answer(answer: str, lines: Sequence[str], branch_prefix: str, must_cite: bool) -> Analysis:
    """The answer is a list of priorities, or a whole analysis.json as compound-product prints it.
    Its citations and metrics are checked against the report's `lines`."""
    document = json_in(redact(answer), {"priorities", "priority_item"})
    if "priority_item" not in document:
        listed = document["priorities"]
        if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
            raise InvalidAnswer('"priorities" must be a list of objects.')
        nothing = {"priority_item": None, "rationale": str(document.get("why_nothing") or "")}
        document = {**listed[0], "runners_up": listed[1:_MOST_PRIORITIES]} if listed else nothing
    document = {k: v for k, v in document.items() if v is not None or k == "priority_item"}
    document.pop("version", None)
    phrases = _pop_metric_phrases(document)
    for entry in _entries(document):  # Only its citations say which items it is about.
        entry.pop("items", None)
    if problems := violations(document, load_schema("analysis")):
        raise InvalidAnswer(f"The answer does not fit the schema: {'; '.join(problems)}.")
    analysis = _analysis(document, branch_prefix)
    if document["priority_item"] is not None and not document["priority_item"].strip():
        raise InvalidAnswer('"priority_item" is blank.')
    cited = (_with_citations(priority, lines, must_cite) for priority in analysis.priorities)
    measured = (_with_metric(*pair, lines) for pair in zip(cited, phrases, strict=False))
    return replace(analysis, priorities=tuple(measured))


def read_saved_analysis(text: str, name: object, branch_prefix: str) -> Analysis:
    document = parse_json(text, name)
    if problems := violations(document, load_schema("analysis")):
        raise BadInput(f"{name} is no analysis: {'; '.join(problems)}.", "Run `compound analyze`.")
    try:
        return _analysis(document, branch_prefix)
    except msgspec.ValidationError as error:
        raise BadInput(f"{name} has a broken item: {error}.", "Run `compound analyze`.") from error


def load_analysis(project: Project, path: Path) -> Analysis:
    return read_saved_analysis(read_text(path), path, project.config.branch_prefix)


def analysis_behind(project: Project, branch: str) -> Analysis | None:
    """What `compound analyze` saved, if the plan on this branch came from it."""
    try:
        analysis = load_analysis(project, project.output_dir / "analysis.json")
    except BadInput:
        return None
    is_its_source = analysis.priorities and analysis.priorities[0].branch_name == branch
    return analysis if is_its_source else None


def branch_for(prefix: str, suggested: str, title: str) -> str:
    """As in compound-product, the prefix replaces a suggested first segment such as "fix/"."""
    name = suggested.strip()
    name = (
        name.removeprefix(prefix) if prefix and name.startswith(prefix) else name.split("/", 1)[-1]
    )
    return prefix + slug(name or title)


def cite(lines: Sequence[str], number: int) -> Citation:
    """The quote is always the report's own text, never the model's."""
    return Citation(number, shorten(lines[number - 1].strip(), _LONGEST_QUOTE))


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    strict: dict[str, Any] = {key: schema[key] for key in ("type", "description") if key in schema}
    if "items" in schema:
        strict["items"] = _strict(schema["items"])
    if "properties" in schema:
        strict["properties"] = {key: _strict(value) for key, value in schema["properties"].items()}
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict


def _analysis(document: dict[str, Any], branch_prefix: str) -> Analysis:
    """The document has been checked against the schema, in which most fields are optional."""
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
        items=msgspec.convert(item.get("items", ()), tuple[Item, ...]),
        partial=item.get("partial", False),
    )


def _metric(item: dict[str, Any]) -> Metric | None:
    wanted = item.get("wanted", "down").strip().lower()
    if not item.get("name") or "value" not in item or wanted not in ("down", "up"):
        return None
    texts = {key: str(item.get(key, "")) for key in ("quote", "section")}
    return Metric(item["name"], item["value"], wanted, int(item.get("line", 0)), **texts)


def _entries(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The priorities of a document that is not yet checked."""
    others = document.get("runners_up")
    listed = (document, *(others if isinstance(others, list) else ()))
    return [entry for entry in listed if isinstance(entry, dict)]


def _pop_metric_phrases(document: dict[str, Any]) -> list[str | None]:
    """A model may give a `metric` in words, such as "12 errors", which the schema does not allow.
    Returns those words for each priority, or None where the metric is a proper object."""
    phrases: list[str | None] = []
    for item in _entries(document):
        if not isinstance(item.get("metric"), dict):
            phrases.append(str(item.pop("metric", None) or ""))
        else:
            phrases.append(None)
    return phrases


def _with_metric(priority: Priority, phrase: str | None, lines: Sequence[str]) -> Priority:
    """A number that the report does not hold is dropped."""
    cited = [citation.line for citation in priority.citations]
    if phrase is not None:
        return replace(priority, metric=metrics.guessed(lines, cited, phrase))
    metric = priority.metric and metrics.confirmed(priority.metric, lines, cited)
    return replace(priority, metric=metric)


def _with_citations(priority: Priority, lines: Sequence[str], must_cite: bool) -> Priority:
    numbers = [_line_of(cited, lines) for cited in priority.citations[:_MOST_CITATIONS]]
    if not numbers:
        numbers = _closest_line(priority, lines)
        # A guess tells what was tried. Only one that is beyond doubt may close an issue.
        is_sure = numbers == _headings_like(priority, lines)
        priority = replace(priority, partial=priority.partial or not is_sure)
    if must_cite and not numbers:
        raise InvalidAnswer(f'"{priority.priority_item}" cites no line of the report.')
    return replace(priority, citations=tuple(cite(lines, n) for n in sorted(set(numbers))))


def _line_of(citation: Citation, lines: Sequence[str]) -> int:
    """The line that holds the quote. Models miscount, so the nearest such line will do."""
    first_line = citation.quote.strip().partition("\n")[0]
    quote = _plain(re.sub(r"^\d+ ?\| ", "", first_line)).rstrip("….")
    if not quote:
        if citation.line > len(lines) or not lines[citation.line - 1].strip():
            raise InvalidAnswer(f"Line {citation.line} of the report is blank or does not exist.")
        return citation.line
    holding = [number for number, line in enumerate(lines, 1) if quote in _plain(line)]
    if not holding:
        raise InvalidAnswer(f'The report has no line that says "{shorten(citation.quote, 200)}".')
    return min(holding, key=lambda number: abs(number - citation.line))


def _plain(text: str) -> str:
    return one_line(re.sub(r"[*_`~]", "", text)).casefold()


def _closest_line(priority: Priority, lines: Sequence[str]) -> list[int]:
    """For an answer in compound-product's format, which has no citations."""
    title = _words(priority.priority_item)
    rest = _words(f"{priority.description} {priority.rationale}")
    scores = [3 * len(title & words) + len(rest & words) for words in map(_words, lines)]
    best = max(scores)
    return [scores.index(best) + 1] if best else []


def _headings_like(priority: Priority, lines: Sequence[str]) -> list[int]:
    """Those that hold at least half of its title's words."""
    title = _words(priority.priority_item)
    headings = ((at, line) for at, line in enumerate(lines, 1) if line.startswith("## "))
    return [at for at, line in headings if 2 * len(title & _words(line)) >= len(title) > 0]


def _words(text: str) -> set[str]:
    found = re.findall(r"[^\W_]{3,}", text.casefold())
    return {word.removesuffix("s")[:6] for word in found if word not in _COMMON_WORDS}
