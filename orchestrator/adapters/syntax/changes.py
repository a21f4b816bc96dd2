"""What differs between two versions of a file, apart from comments and layout."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from orchestrator.adapters.syntax.nodes import (
    is_block,
    is_docstring,
    is_function,
    is_statement,
    is_string,
    statements_of,
)
from orchestrator.adapters.syntax.parsing import JAVASCRIPTS, Node, SourceFile, parse

_MOST_TOKENS_COMPARED = 2_000
"""Comparing takes quadratic time, so a longer stretch counts as rewritten."""
_EMPTY_STATEMENTS = {
    *("pass", "...", "return", "returnNone", "returnnil", "returnnull", "returnundefined"),
    *("export{}", "", "{}", "<?php", "?>", '"usestrict"', "from__future__importannotations"),
}
_STUB = re.compile(
    r'raiseNotImplementedError\b|(?:todo|unimplemented)!\(|(?:thrownew\w+|panic)\("(?i:'
    r"not(?:yet)?implemented|unimplemented|todo)"
)
_IMPORT = re.compile(r"import(?:_from)?_(?:statement|declaration)|use_declaration")
_WRAPPERS = {"export_statement", "lexical_declaration", "variable_declarator"}
_CONTAINERS = {"class_definition", "class_declaration", "class", "module", "mod_item"}


@dataclass
class Statement:
    node: Node
    depth: int
    tokens: list[Node] = field(default_factory=list)
    """Without those of the statements inside it."""

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(map(_word, self.tokens))


def changes_code(path: str, old: str, new: str) -> bool:
    """False where the two differ only in comments, docstrings and layout."""
    if old == new:
        return False
    before, after = parse(path, old), parse(path, new)
    if before and after:
        return list(_shape(before.root)) != list(_shape(after.root))
    return old.removeprefix("\ufeff").split() != new.removeprefix("\ufeff").split()


def adds_nothing(path: str, old: str, new: str) -> bool:
    """It removes no code, and what it adds does nothing."""
    before, after = parse(path, old), parse(path, new)
    if not before or not after:
        return not changes_code(path, old, new)
    known = {tuple(_shape(n)) for n in before.root.walk() if _is_empty_definition(n)}

    # Beside empty definitions an import does nothing, while a file of imports exports them.
    is_a_new_stub = not old and any(map(_is_empty_definition, filter(_defines, after.root.parts)))

    def is_addition(node: Node) -> bool:
        if is_a_new_stub and _IMPORT.fullmatch(node.kind):
            return True
        return _is_empty_definition(node) and tuple(_shape(node)) not in known

    remaining = _shape(after.root)
    if not all(word in remaining for word in _shape(before.root)):
        return False
    return list(_shape(before.root, is_addition)) == list(_shape(after.root, is_addition))


def changed_statements(before: SourceFile, after: SourceFile) -> list[Statement]:
    """Those of `after` that are new, edited or moved."""
    old, new = _statements(before), _statements(after)
    was, now = ([(s.depth, s.words) for s in side] for side in (old, new))
    matcher = SequenceMatcher(None, was, now)
    return [s for tag, _, _, i, j in matcher.get_opcodes() if tag != "equal" for s in new[i:j]]


def changed_tokens(before: SourceFile, after: SourceFile) -> set[Node]:
    """Those of `after` that are new or stand beside a deletion. Moving changes no token."""
    old, new = _statements(before), _statements(after)
    matcher = SequenceMatcher(None, [s.words for s in old], [s.words for s in new])
    hunks = [(old[a:b], new[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    left = Counter(s.words for removed, _ in hunks for s in removed)
    arrived = Counter(s.words for _, added in hunks for s in added)
    changed: set[Node] = set()
    for removed, added in hunks:
        gone = list(_not_among(arrived, removed))
        for statement in _not_among(left, added):
            changed.update(_new_tokens(statement, gone))
    return changed


def _not_among(moved: Counter[tuple[str, ...]], statements: list[Statement]) -> Iterator[Statement]:
    for statement in statements:
        moved[statement.words] -= 1
        if moved[statement.words] < 0:
            yield statement


def _new_tokens(statement: Statement, gone: list[Statement]) -> list[Node]:
    """Compares it with the most similar statement that is gone, which is then used up."""
    tokens, words = statement.tokens, statement.words
    matchers = {
        index: SequenceMatcher(None, old.words, words, autojunk=False)
        for index, old in enumerate(gone[:20])
        if old.node.kind == statement.node.kind and len(tokens) <= _MOST_TOKENS_COMPARED
    }
    best = max(matchers, key=lambda index: matchers[index].quick_ratio(), default=None)
    if best is None or matchers[best].ratio() < 0.5:
        return tokens
    del gone[best]
    return [
        token
        for tag, _, _, first, last in matchers[best].get_opcodes()
        if tag != "equal"
        for token in tokens[first:last] or tokens[max(first - 1, 0) : first + 1]
    ]


def _statements(source: SourceFile) -> list[Statement]:
    found = [Statement(source.root, 0)]
    waiting = [(child, found[0]) for child in reversed(source.root.children)]
    while waiting:
        node, owner = waiting.pop()
        if _is_layout(node):
            continue
        if is_statement(node):
            owner = Statement(node, owner.depth + 1)
            found.append(owner)
        if _is_token(node):
            owner.tokens.append(node)
        else:
            waiting.extend((child, owner) for child in reversed(node.children))
    return [statement for statement in found if statement.tokens]


def _shape(root: Node, leave_out: Callable[[Node], bool] = lambda _: False) -> Iterator[str]:
    """The tokens, between marks that show how they nest."""
    waiting: list[Node | None] = [*reversed(root.children)]
    while waiting:
        node = waiting.pop()
        if node is None:
            yield "\0"
        elif _is_layout(node) or leave_out(node):
            continue
        elif _is_token(node):
            yield _word(node)
        elif node.kind == "parenthesized_expression":
            waiting.extend(reversed(node.children))
        else:
            yield f"\0{node.kind}"
            waiting.extend([None, *reversed(node.children)])


def _is_token(node: Node) -> bool:
    if node.kind == "template_string":  # What it substitutes is code like any other.
        return False
    return not node.children or (is_string(node) and node.kind != "concatenated_string")


def _word(token: Node) -> str:
    text = token.text.replace("\r\n", "\n")
    if token.kind == "jsx_text":
        return " ".join(text.split())
    if token.kind == "string" and token.children and token.language in ("python", *JAVASCRIPTS):
        opening, closing = token.children[0].text, token.children[-1].text
        return opening.rstrip("'\"") + f'"{text[len(opening) : -len(closing)]}"'
    return text


def _is_layout(node: Node) -> bool:
    if node.is_comment:
        return not node.text.startswith("//go:")  # Go's compiler obeys these.
    if node.named or not node.parent:
        blank = node.kind == "jsx_text" and "\n" in node.text and node.text.isspace()
        return blank or node.kind == "line_continuation" or is_docstring(node)
    if node.kind in ("(", ")"):
        return node.parent.kind in ("parenthesized_expression", "import_from_statement")
    if node.kind == ",":
        last = [n for n in node.parent.children[-4:] if not n.is_comment][-2:]
        closes = last[0] is node and last[-1].kind in (")", "]", "}")
        return closes and node.parent.kind != "subscript"
    return node.kind in (";", "\n") and "for" not in node.parent.kind


def _is_empty_definition(node: Node) -> bool:
    """A statement outside every function that does nothing, or defines what does nothing."""
    if not is_statement(node) or any(map(is_function, node.ancestors())):
        return False
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if is_function(node) or node.kind in _CONTAINERS:
            if node.child("superclass", "superclasses") or any(
                part.kind == "class_heritage" for part in node.parts
            ):
                return False  # It inherits behaviour, as a new kind of exception does.
            body = node.child("body")
            waiting += [] if not body else statements_of(body) if is_block(body) else [body]
        elif node.kind.startswith("package_") or _says_nothing(node):
            continue
        elif node.kind in _WRAPPERS and node.parts:
            waiting.append(node.parts[-1])
        else:
            return False
    return True


def _defines(node: Node) -> bool:
    return any(is_function(part) or part.kind in _CONTAINERS for part in node.walk())


def _says_nothing(node: Node) -> bool:
    words = "".join(node.text.replace("'", '"').split()).rstrip(";")
    is_a_namespace = node.kind == "namespace_definition" and not node.child("body")
    return words in _EMPTY_STATEMENTS or is_a_namespace or bool(_STUB.match(words))
