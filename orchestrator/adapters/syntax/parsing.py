"""A file's syntax tree, in any language that ast-grep knows."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SUFFIXES = {
    "bash": "sh bash",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp",
    "csharp": "cs",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php",
    "python": "py pyi",
    "ruby": "rb rake",
    "rust": "rs",
    "scala": "scala",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
}
_LANGUAGES = {f".{end}": language for language, ends in _SUFFIXES.items() for end in ends.split()}
JAVASCRIPTS = ("javascript", "typescript", "tsx")
_MOST_CHARACTERS = 500_000
_MOST_CHARACTERS_A_LINE = 5_000
_DEEPEST = 500
"""A longer line or deeper nesting is minified or generated."""


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """Unlike ast-grep's own node, it can be a key, and it finds its parent without a search."""

    kind: str
    start: int
    end: int
    named: bool
    parent: "Node | None"
    language: str
    _file: str
    _raw: "SgNode"
    children: "list[Node]" = field(default_factory=list)

    @property
    def text(self) -> str:
        return self._file[self.start : self.end]

    @property
    def is_comment(self) -> bool:
        return self.kind.endswith("comment")

    @property
    def parts(self) -> "list[Node]":
        """Its children, without punctuation, keywords and comments."""
        return [child for child in self.children if child.named and not child.is_comment]

    def child(self, *fields: str) -> "Node | None":
        """The child in the first of these fields of the grammar that it has."""
        for name in fields:
            if found := self._raw.field(name):
                span = found.range()
                place = (span.start.index, span.end.index)
                return next((c for c in self.children if (c.start, c.end) == place), None)
        return None

    def ancestors(self) -> "Iterator[Node]":
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self, enter: "Callable[[Node], bool]" = lambda _: True) -> "Iterator[Node]":
        """Itself and what it holds, in the order of the text."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            if node.children and enter(node):
                waiting.extend(reversed(node.children))


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True, eq=False)
class SourceFile:
    language: str
    text: str
    root: Node

    @cached_property
    def _line_starts(self) -> list[int]:
        first = int(self.text.startswith("\ufeff"))
        return [first, *(match.end() for match in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> int:
        return max(1, bisect_right(self._line_starts, offset))

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line_at(offset) - 1]

    def indent_of(self, node: Node) -> str | None:
        """None if something else stands before it on its line."""
        before = self.text[self.line_start(node.start) : node.start]
        return None if before.strip() else before


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def is_code(path: str) -> bool:
    return language_of(path) is not None


@lru_cache(maxsize=4)
def parse(path: str, text: str) -> SourceFile | None:
    """None for what is not code, has a syntax error, or is minified or huge."""
    language = language_of(path)
    if not language or len(text) > _MOST_CHARACTERS:
        return None
    if max(map(len, text.split("\n"))) > _MOST_CHARACTERS_A_LINE:
        return None
    raw = _raw_tree(language, text)
    root = Node(raw.kind(), 0, len(text), True, None, language, text, raw)
    waiting = [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        if (node.kind == "ERROR" and not _is_raw_escape(node._raw)) or depth > _DEEPEST:
            return None
        for child in node._raw.children():
            span = child.range()
            start, end, named = span.start.index, span.end.index, child.is_named()
            if start == end and not named:
                if child.kind().strip("\0\n"):  # The parser made up a token that is missing.
                    return None
                continue  # Go's last line needs no newline.
            node.children.append(Node(child.kind(), start, end, named, node, language, text, child))
        waiting.extend((child, depth + 1) for child in node.children)
    return SourceFile(language, text, root)


def has_syntax_error(language: str, text: str) -> bool:
    return not all(map(_is_raw_escape, _raw_tree(language, text).find_all(kind="ERROR")))


def _is_raw_escape(error: "SgNode") -> bool:
    """The grammar stumbles over a path in `String.raw`, where any letter may follow a backslash."""
    return error.text().startswith("\\") and any(
        around.kind() == "template_string" for around in error.ancestors()
    )


def _raw_tree(language: str, text: str) -> "SgNode":
    from ast_grep_py import SgRoot

    # A byte that was not UTF-8 becomes one "?", so that every offset stays the same.
    return SgRoot(text.encode(errors="replace").decode(), language).root()


def edited(text: str, edits: Iterable[Edit]) -> str:
    """What the edits put in takes the text's own line endings. They must not overlap."""
    newline = "\r\n" if "\r\n" in text else "\n"
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[done : edit.start], re.sub(r"\r?\n", newline, edit.text)]
        done = edit.end
    return "".join([*pieces, text[done:]])


def appending(text: str, addition: str) -> Edit:
    """Adds a paragraph at the end."""
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return Edit(len(text), len(text), f"{gap}{addition}\n")
