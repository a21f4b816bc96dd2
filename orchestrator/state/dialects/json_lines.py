"""Reads JSON Lines with a task on each line, as the beads tracker keeps its issues."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from orchestrator.system.errors import BadInput
from orchestrator.system.files import parse_json

_STATES = {"tombstone": "skipped", "pinned": "skipped", "hooked": "in progress"}
"""Those of beads that no other tool has. A pinned issue is a standing note."""
_WAITS = ("blocks", "blocked-by", "waits-for")
"""Links such as "related" and "discovered-from" hold nothing up."""
_CHILD_OF = ("parent-child",)
_BOOKKEEPING = ("_at", "_by", "_count", "_hash", "owner", "assignee")

_Issue = dict[str, Any]


def as_array(text: str, name: object) -> str:
    """A JSON array in which each task keeps its line, so that errors name the right one."""
    if text.lstrip().startswith("["):
        return text
    lines = re.split(r"\r\n?|\n", text)
    issues = [_issue(line, number, name) for number, line in enumerate(lines, 1)]
    family = _Family({str(issue["id"]): issue for issue in issues if "id" in issue})
    return "[" + ",\n".join(json.dumps(_entry(issue, family)) for issue in issues) + "]"


def _issue(line: str, number: int, name: object) -> _Issue:
    try:
        issue = parse_json(line, name) if line.strip() else {}
    except BadInput:
        issue = None
    if not isinstance(issue, dict):
        raise BadInput(
            f"{name}, line {number}, is not one whole JSON object.",
            "Put each task on a line of its own, and resolve any merge conflict.",
        )
    return issue


def _links(issue: _Issue) -> list[dict[str, Any]]:
    listed = issue.get("dependencies")
    links = listed if isinstance(listed, list) else []
    return [link for link in links if isinstance(link, dict) and "depends_on_id" in link]


def _linked(issue: _Issue, kinds: tuple[str, ...]) -> list[str]:
    links = (link for link in _links(issue) if link.get("type", "blocks") in kinds)
    return [str(link["depends_on_id"]) for link in links]


class _Family:
    def __init__(self, issues: Mapping[str, _Issue]) -> None:
        self._issues = issues
        self.children: dict[str, list[str]] = defaultdict(list)
        for name, issue in issues.items():
            for parent in _linked(issue, _CHILD_OF)[:1]:
                self.children[parent].append(name)

    def lineage(self, name: str) -> list[str]:
        """The issue, its parent, and so on."""
        found: dict[str, None] = {}
        while name in self._issues and name not in found:
            found[name] = None
            name = next(iter(_linked(self._issues[name], _CHILD_OF)), "")
        return list(found)

    def blockers(self, name: str) -> Iterator[str]:
        """A parent waits for its children, and they wait for whatever else blocks the parent."""
        lineage = self.lineage(name)
        for member in lineage:
            for other in _linked(self._issues[member], _WAITS):
                if other not in lineage and member not in self.lineage(other):
                    yield other
        yield from self.children.get(name, ())


def _entry(issue: _Issue, family: _Family) -> _Issue:
    entry = {key: value for key, value in issue.items() if not key.endswith(_BOOKKEEPING)}
    entry |= {"completed_at": issue["completed_at"]} if "completed_at" in issue else {}
    name = str(issue.get("id"))
    if (state := str(issue.get("status"))) in _STATES:
        entry["status"] = _STATES[state]
    if _links(issue) or name in family.children:
        entry["dependencies"] = list(dict.fromkeys(family.blockers(name)))
    if issue.get("issue_type") == "epic" and name in family.children:
        entry["kind"] = "check"  # Its children do the work.
    return entry
