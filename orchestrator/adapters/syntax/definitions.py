"""Finds the source of a test from the name that its runner gives it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from orchestrator.adapters.runners import go_subtests
from orchestrator.adapters.syntax.inline_tests import examples_of
from orchestrator.adapters.syntax.nodes import (
    callee_of,
    is_call,
    is_function,
    is_string,
    name_of,
    start_with_decorators,
)
from orchestrator.adapters.syntax.parsing import Node, parse

_REPEAT = re.compile(r"(?<! data set) #(\d+)$")
_PARAMETERS = re.compile(
    r"((?:^|::)\w+)(?:(?:\([^()]*\))?\[.*\]|\([^()]*\)| with data set .*)$", re.S
)
_PLACEHOLDER = re.compile(r"%[sdifjoOp#$]|[$#]\{[^}]*\}|\$[\w.]+")
_GROUP_CALL = re.compile(r"(\w+\.)?[xf]?(describe|context|suite)\b")
_Likeness = tuple[int, int, int]
"""Larger with more groups that match, then fewer that do not, then a longer fixed title."""


@dataclass(frozen=True)
class _Definition:
    title: str
    groups: tuple[str, ...]
    start: int
    end: int


@dataclass(frozen=True)
class _Definitions:
    by_title: dict[str, list[_Definition]]
    templates: list[_Definition]
    """Their titles have placeholders, which the runner fills."""


def own_name(name: str) -> str:
    """The last part, without parameters."""
    return without_parameters(_REPEAT.sub("", name)).rpartition("::")[2]


def definition_of(path: str, text: str, name: str) -> str | None:
    """The function or call that defines the test, with its decorators, or a doctest's examples."""
    single = _REPEAT.sub("", name)
    if examples := examples_of(path, text, single):
        return examples
    definitions = _definitions(path, text)
    repeat = _REPEAT.search(name)
    nth = int(repeat[1]) if repeat else 1
    readings = [(name, 1), (single, nth), (without_parameters(single), 1)]
    best: tuple[_Likeness, _Definition] | None = None
    for reading, occurrence in readings:
        matches = _matches(definitions, reading.split("::"))
        closest = max((likeness for likeness, _ in matches), default=None)
        if closest and (not best or closest > best[0]):
            equals = [definition for likeness, definition in matches if likeness == closest]
            best = closest, equals[min(max(occurrence, 1), len(equals)) - 1]
    if best:
        return text[best[1].start : best[1].end]
    # A subtest of Go that is named by a table is defined by its function.
    function = go_subtests.function_of(name) if go_subtests.is_test_file(path) else name
    return definition_of(path, text, function) if function != name else None


def without_parameters(name: str) -> str:
    return _PARAMETERS.sub(r"\1", name)


def _matches(known: _Definitions, parts: list[str]) -> list[tuple[_Likeness, _Definition]]:
    matches = []
    for split in range(len(parts)):  # A title may hold `::` itself.
        title = "::".join(parts[split:])
        filled = [t for t in known.templates if t.title != title and _fits(t.title, title)]
        for definition in [*known.by_title.get(title, []), *filled]:
            matches.append((_likeness(definition, parts[:split]), definition))
    return matches


def _likeness(definition: _Definition, groups: list[str]) -> _Likeness:
    # Some runners put the module before a class's name.
    names = [*groups, *(re.split(r"[.\\$]", group)[-1] for group in groups)]
    shared = sum(any(_fits(group, name) for name in names) for group in definition.groups)
    return shared, shared - len(definition.groups), len(_PLACEHOLDER.sub("", definition.title))


def _fits(template: str, title: str) -> bool:
    first, *rest = (piece.replace("%%", "%") for piece in _PLACEHOLDER.split(template))
    if not rest or not title.startswith(first):
        return template == title
    title = title[len(first) :]
    for piece in rest[:-1]:
        if piece not in title:
            return False
        title = title[title.index(piece) + len(piece) :]
    return title.endswith(rest[-1])


@lru_cache(maxsize=8)
def _definitions(path: str, text: str) -> _Definitions:
    by_title: dict[str, list[_Definition]] = defaultdict(list)
    templates = []
    source = parse(path, text)
    waiting: list[tuple[Node, tuple[str, ...]]] = [(source.root, ())] if source else []
    while waiting:
        node, groups = waiting.pop()
        title = _title_of(node)
        if title and (is_function(node) or (is_call(node) and not _GROUP_CALL.match(node.text))):
            definition = _Definition(title, groups, start_with_decorators(node), node.end)
            by_title[title].append(definition)
            if _PLACEHOLDER.search(title):
                templates.append(definition)
        inner = (*groups, title) if title else groups
        waiting.extend((child, inner) for child in reversed(node.children) if child.children)
    return _Definitions(dict(by_title), templates)


def _title_of(node: Node) -> str:
    if not is_call(node):
        is_group = re.fullmatch(r"class(_definition|_declaration)?|module|mod_item", node.kind)
        return name_of(node).strip("`") if is_group or is_function(node) else ""
    arguments = node.child("arguments")
    if not arguments or not arguments.parts:
        return ""
    first, *others = (a.parts[-1] if a.kind == "argument" else a for a in arguments.parts)
    has_body = node.child("block") or any(map(is_function, others))
    if not has_body and not re.match(r"(it|test)\b", callee_of(node)):
        return ""
    if not is_string(first):
        return first.text if _GROUP_CALL.match(node.text) else ""
    return re.sub(r"\\([\\'\"`])", r"\1", first.text[1:-1])
