"""Moves the tests that live inside a source file from one version of it to another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from orchestrator.adapters.syntax.nodes import (
    function_around,
    is_docstring,
    is_function,
    is_inline_test,
    is_statement,
    name_of,
    preamble_of,
    start_with_decorators,
)
from orchestrator.adapters.syntax.parsing import (
    JAVASCRIPTS,
    Edit,
    Node,
    SourceFile,
    appending,
    edited,
    language_of,
    parse,
)

_SIGNS = {
    "python": (">>>",),
    "rust": ("(test", "test]", "test(", "```"),
    **dict.fromkeys(JAVASCRIPTS, ("import.meta.vitest",)),
}
_EXAMPLE = re.compile(r">>>.*(?:\n[ \t]*\S.*)*|```(?s:.*?)```")
_Name = tuple[str, ...]
"""The names of what an item is in, and its own."""


@dataclass(frozen=True)
class _Doc:
    """An item's documentation. If it has none, this is the empty place for it."""

    start: int
    end: int
    text: str
    separator: str
    """What goes between new documentation and the code after it."""

    @property
    def examples(self) -> list[list[str]]:
        text = self.text.replace("\r\n", "\n")
        if self.text.startswith("/"):
            found = [e for e in _EXAMPLE.findall(text) if e.startswith("```")]
        else:
            bare = re.sub(r"""\s*("{3}|'{3}|"|')$""", "", text).replace("```", "")
            found = _EXAMPLE.findall(bare)
        return [[line.strip() for line in example.split("\n")] for example in found]


def with_tests_of(path: str, code: str, other: str) -> str:
    """`code` with the inline tests of `other` in the place of its own."""
    signs = _SIGNS.get(language_of(path) or "", ())
    if code == other or not any(sign in code or sign in other for sign in signs):
        return code
    ours, theirs = parse(path, code), parse(path, other)
    if not ours or not theirs:
        return code
    return edited(code, [*_swapped_tests(ours, theirs), *_swapped_examples(ours, theirs)])


def examples_of(path: str, text: str, test: str) -> str | None:
    """The examples that make up a doctest, such as `dates.Day.next` or Rust's `doc Day::next`."""
    language, module = language_of(path), PurePosixPath(path).with_suffix("").parts
    item = re.sub(r"<.*>", "", re.split(r"::|\.", test.removeprefix("doc "))[-1])
    if language == "rust" and test.startswith("doc "):
        is_the_files = item in ("of the crate", *module[-2:])
    elif language == "python" and ">>>" in text and "::" not in test:
        is_the_files = item in module[-2:]
    else:
        return None
    examples = _examples_by_item(path, text)
    return examples.get(item) or (examples.get("") if is_the_files else None)


@lru_cache(maxsize=8)
def _examples_by_item(path: str, text: str) -> dict[str, str]:
    """By the item's own name. The file's own documentation has the empty one."""
    found: dict[str, str] = defaultdict(str)
    for name, doc in (_docs(source) if (source := parse(path, text)) else {}).items():
        labels = [label.rpartition(" ")[0] for label in name if label != "!"]
        found["".join(labels[-1:])] += "".join(
            f"{line}\n" for each in doc.examples for line in each
        )
    return dict(found)


def _items(source: SourceFile) -> dict[_Name, Node]:
    """The file, its tests, and what has a name outside those."""
    items: dict[_Name, Node] = {(): source.root}
    seen: Counter[_Name] = Counter()
    waiting: list[tuple[Node, _Name]] = [(n, ()) for n in reversed(source.root.children)]
    while waiting:
        node, name = waiting.pop()
        is_test = _is_test(node)
        if (label := _label(node)) or is_test:
            label = f"test {label}" if is_test else label
            seen[*name, label] += 1
            name = (*name, f"{label} {seen[*name, label]}")
            items[name] = node
        if not is_test:
            waiting.extend((child, name) for child in reversed(node.children) if child.children)
    return items


def _is_test(node: Node) -> bool:
    """A `#[cfg(test)]` statement inside a function belongs to that function's code."""
    return is_inline_test(node) and not function_around(node)


def _label(node: Node) -> str:
    if node.kind == "impl_item":
        return " for ".join(part.text for part in map(node.child, ("trait", "type")) if part)
    if node.language == "rust":
        is_item = is_statement(node) or node.kind in ("field_declaration", "enum_variant")
        return name_of(node) if is_item else ""
    return name_of(node) if is_function(node) or node.kind == "class_definition" else ""


def _swapped_tests(ours: SourceFile, theirs: SourceFile) -> Iterator[Edit]:
    items = _items(ours)
    wanted = {
        name: theirs.text[_start_of_test(node) : node.end]
        for name, node in _items(theirs).items()
        if _is_test(node)
    }
    for name, node in items.items():
        if _is_test(node):
            start, test = _start_of_test(node), wanted.pop(name, "")
            if not test:
                start = len(ours.text[:start].rstrip(" \t"))
            if test.splitlines() != ours.text[start : node.end].splitlines():
                yield Edit(start, node.end, test)
    for name, test in wanted.items():
        if len(name) == 1:
            yield appending(ours.text, test)
        elif (owner := items.get(name[:-1])) and (body := owner.child("body")):
            yield Edit(body.end - 1, body.end - 1, f"\n{test}\n")


def _start_of_test(node: Node) -> int:
    """A doc comment goes with its item, since Rust refuses one that describes nothing."""
    return min([start_with_decorators(node), *(n.start for n in _doc_comments(node, "outer"))])


def _swapped_examples(ours: SourceFile, theirs: SourceFile) -> Iterator[Edit]:
    wanted = _docs(theirs)
    for name, doc in _docs(ours).items():
        other = wanted.get(name, _Doc(0, 0, "", ""))
        if doc.examples == other.examples:
            continue
        if not doc.text:
            yield Edit(doc.start, doc.end, other.text + doc.separator)
        else:
            # Something must stay: it may be a whole body, or required by `deny(missing_docs)`.
            stub = '""' if ours.language == "python" else f"{doc.text[:3].replace('*', '/')} ."
            yield Edit(doc.start, doc.end, other.text or stub + "\n" * doc.text.startswith("/*"))


def _docs(source: SourceFile) -> dict[_Name, _Doc]:
    if source.language in JAVASCRIPTS:
        return {}
    docs = {}
    for name, node in _items(source).items():
        if source.language == "python":
            docs[name] = _docstring(source, node)
        elif not _is_test(node):
            if name:
                docs[name] = _doc_comment(source, node, "outer", start_with_decorators(node))
            body = node.child("body") if node.kind == "mod_item" else None
            if body or not name:
                start = body.start + 1 if body else source.line_start(0)
                docs[*name, "!"] = _doc_comment(source, body or node, "inner", start)
    return docs


def _docstring(source: SourceFile, owner: Node) -> _Doc:
    statements = (owner.child("body") or owner).parts
    if not statements:
        return _Doc(source.line_start(0), source.line_start(0), "", "\n")
    first = statements[0]
    if is_docstring(first):
        return _Doc(first.start, first.end, first.text, "")
    indent = source.indent_of(first)
    return _Doc(first.start, first.start, "", "; " if indent is None else f"\n{indent}")


def _doc_comments(node: Node, side: str) -> list[Node]:
    near = node.children if side == "inner" else preamble_of(node)
    marker = f"{side}_doc_comment_marker"
    return [n for n in near if any(part.kind == marker for part in n.children)]


def _doc_comment(source: SourceFile, node: Node, side: str, empty_place: int) -> _Doc:
    comments = _doc_comments(node, side)
    if not comments:
        indent = source.text[source.line_start(empty_place) : empty_place]
        return _Doc(empty_place, empty_place, "", "\n" + ("" if indent.strip() else indent))
    start = comments[0].start
    text = source.text[start : comments[-1].end].rstrip()
    return _Doc(start, start + len(text), text, "")
