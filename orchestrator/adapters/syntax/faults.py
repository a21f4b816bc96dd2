"""Small faults in the lines that a change touched, which a decent test of it would notice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto

from orchestrator.adapters.syntax.blanks import blank_constant, blank_result, blank_string
from orchestrator.adapters.syntax.changes import changed_tokens
from orchestrator.adapters.syntax.incidental import (
    expression_of,
    is_incidental,
    is_raise,
    only_reports,
)
from orchestrator.adapters.syntax.nodes import (
    callee_of,
    function_around,
    is_call,
    is_collection,
    is_number,
    is_statement,
    is_string,
)
from orchestrator.adapters.syntax.parsing import Edit, Node, edited, has_syntax_error, parse

_MOST_FAULTS = 14
"""Each is parsed to see that it is sound, and the gate runs about half as many."""
_OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "is": "is not", "in": "not in"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_CONNECTIVES = {"and": "or", "or": "and", "&&": "||", "||": "&&", "??": "&&"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+="}
_BOOLEANS = {"true": "false", "True": "False", "TRUE": "FALSE"}
_BOOLEANS |= {second: first for first, second in _BOOLEANS.items()}
_OPERATION = re.compile(r"binary|boolean_op|comparison|equality|additive|multiplic|.*assignment")
_CLEANUP = re.compile(r"(?i)(close|flush|dispose|release|unlock|lock|free|drop|unref|done)$")


@dataclass(frozen=True)
class Fault:
    path: str
    line: int
    before: str
    after: str
    text: str
    """The whole file, with the fault in it."""


class _Rank(IntEnum):
    """The most telling come first. The last ones are the likeliest to change nothing."""

    BLANK_RESULT = auto()
    BLANK_CONSTANT = auto()
    CONDITION = auto()
    COMPARISON = auto()
    RAISE = auto()
    ARITHMETIC = auto()
    STATEMENT = auto()
    BOOLEAN = auto()
    CONNECTIVE = auto()
    NUMBER = auto()
    BLANK_STRING = auto()


def faults_in(path: str, old: str, new: str, blank_values: bool) -> list[Fault]:
    """At most one for each changed line, the most telling first."""
    before, after = parse(path, old), parse(path, new)
    if not before or not after:
        return []
    tokens = changed_tokens(before, after)
    lines = {after.line_at(token.start) for token in tokens}
    touched = _holding(tokens)
    logic = _holding({token for token in tokens if not _is_data(token)})
    candidates = []
    for node in after.root.walk(touched.__contains__):
        found = list(_blanks(node)) if blank_values and node in touched else []
        if node in logic:
            found += _mistakes(node, touched)
        candidates += [(rank, edit, node) for rank, edit in found]
    faults: dict[int, Fault] = {}
    for _, edit, node in sorted(candidates, key=lambda each: (each[0], each[1].start)):
        line = after.line_at(edit.start)
        if line in faults or line not in lines or len(faults) == _MOST_FAULTS:
            continue
        if is_incidental(expression_of(node)):
            continue
        text = edited(new, [edit])
        if text != new and not has_syntax_error(after.language, text):
            start = after.line_start(edit.start)
            was, now = (version[start:].partition("\n")[0].strip() for version in (new, text))
            faults[line] = Fault(path, line, was, now, text)
    return list(faults.values())


def _holding(tokens: set[Node]) -> set[Node]:
    found = set(tokens)
    for token in tokens:
        for node in token.ancestors():
            if node in found:
                break
            found.add(node)
    return found


def _is_data(token: Node) -> bool:
    """It is part of a string, a pattern, a type or a table."""
    if is_string(token) or token.kind in ("string_fragment", "escape_sequence", "jsx_text", ","):
        return True
    if any(node.kind in ("type", "type_annotation") for node in token.ancestors()):
        return True
    return not function_around(token) and any(map(is_collection, token.ancestors()))


def _blanks(node: Node) -> Iterator[tuple[_Rank, Edit]]:
    for rank, blank in (
        (_Rank.BLANK_RESULT, blank_result),
        (_Rank.BLANK_CONSTANT, blank_constant),
        (_Rank.BLANK_STRING, blank_string),
    ):
        if edit := blank(node):
            yield rank, edit


def _mistakes(node: Node, touched: set[Node]) -> Iterator[tuple[_Rank, Edit]]:
    if not node.parent or _decides_only_a_report(node):
        return
    if _is_condition(node) and (wrong := _wrong_condition(node)):
        yield _Rank.CONDITION, wrong
    if _OPERATION.match(node.kind):
        yield from _wrong_operators(node)
    if affirmed := _without_not(node):
        yield _Rank.COMPARISON, affirmed
    if removal := _removal(node):
        yield removal
    if not node.children and not _is_new_default(node, touched):
        if node.text in _BOOLEANS and not _is_condition(_with_parentheses(node)):
            yield _Rank.BOOLEAN, Edit(node.start, node.end, _BOOLEANS[node.text])
        elif is_number(node) and (digits := re.fullmatch(r"(0|[1-9]\d?)(\.\d+)?", node.text)):
            # A larger number is mostly a limit, which a test rarely holds to the unit.
            wrong_number = f"{int(digits[1]) + 1}{digits[2] or ''}"
            yield _Rank.NUMBER, Edit(node.start, node.end, wrong_number)


def _is_condition(node: Node) -> bool:
    parent = node.parent
    if not parent or not node.named:
        return False
    if node.language == "python" and parent.kind in ("conditional_expression", "if_clause"):
        return parent.parts[parent.kind != "if_clause"] is node
    return parent.child("condition") is node


def _with_parentheses(node: Node) -> Node:
    """The node with the parentheses, or the literal's own wrapper, around it."""
    while node.parent and node.parent.kind in ("parenthesized_expression", "boolean_literal"):
        node = node.parent
    return node


def _decides_only_a_report(node: Node) -> bool:
    for around in (node, *node.ancestors()):
        if around.parent and _is_condition(around):
            return only_reports(around.parent)
        if is_statement(around):
            break
    return False


def _wrong_condition(condition: Node) -> Edit | None:
    is_loop = bool(condition.parent and re.match("while|for|do|until", condition.parent.kind))
    while condition.kind in ("parenthesized_expression", "condition_clause") and condition.parts:
        condition = condition.parts[-1]
    text, python = condition.text, condition.language == "python"
    if text in _BOOLEANS or condition.kind.startswith("let_") or condition.language == "bash":
        return None
    wordy = python or condition.language == "lua"
    if is_loop:  # Negated, it might never end.
        if text.endswith(";") or (condition.parent and "until" in condition.parent.kind):
            return None
        false = "False and" if python else "false and" if wordy else "false &&"
        return Edit(condition.start, condition.end, f"{false} ({text})")
    negated = f"not ({text})" if wordy else f"!({text})"
    return _without_not(condition) or Edit(condition.start, condition.end, negated)


def _without_not(node: Node) -> Edit | None:
    if node.kind.startswith(("not_op", "unary")) and node.text.startswith(("not", "!")):
        return Edit(node.start, node.children[-1].start, "")
    return None


def _wrong_operators(node: Node) -> Iterator[tuple[_Rank, Edit]]:
    for operator in node.children[1:-1]:
        word = " ".join(operator.text.split()) if not operator.named else ""
        if word in _OPPOSITES and (node.language == "python" or word not in ("in", "is")):
            yield _Rank.COMPARISON, Edit(operator.start, operator.end, _OPPOSITES[word])
        elif word in _CONNECTIVES:
            yield _Rank.CONNECTIVE, Edit(operator.start, operator.end, _CONNECTIVES[word])
        elif word in _ARITHMETIC and not _may_end_a_loop(node) and not _joins_text(node):
            yield _Rank.ARITHMETIC, Edit(operator.start, operator.end, _ARITHMETIC[word])


def _joins_text(operation: Node) -> bool:
    """With text or a list, another operator is a type error and not a wrong value."""
    return any(is_string(part) or is_collection(part) for part in operation.walk())


def _may_end_a_loop(node: Node) -> bool:
    """It may be the step towards the end of a loop, so that a fault would hang the test."""
    if "assignment" not in node.kind and not is_call(node):
        return False
    if node.parent and node.parent.kind in ("for_statement", "for_clause"):
        return True
    return any(
        around.kind.startswith(("while", "loop", "until", "do_statement"))
        or (around.kind == "for_statement" and around.language == "go" and _is_go_while(around))
        for around in node.ancestors()
    )


def _is_go_while(loop: Node) -> bool:
    return not loop.parts[0].kind.endswith("_clause")


def _removal(node: Node) -> tuple[_Rank, Edit] | None:
    if node.language == "ruby":
        stands_alone = is_statement(node) or (
            node.parent is not None
            and node.parent.kind.endswith("_modifier")
            and node.parent.child("body") is node
        )
    else:
        stands_alone = node.kind.endswith("_statement")
    if not stands_alone or not function_around(node):
        return None
    action = expression_of(node)
    target = action.child("left") if "assignment" in action.kind else None
    calls = is_call(action) and not _CLEANUP.search(callee_of(action))
    stores = target and re.search(r"[.@\[]|->", target.text)
    if not is_raise(action) and (not (calls or stores) or _may_end_a_loop(action)):
        return None
    rank = _Rank.RAISE if is_raise(action) else _Rank.STATEMENT
    if node.language in ("go", "rust"):  # The names that it uses must stay in use.
        return rank, Edit(node.start, node.end, f"if false {{ {node.text} }}")
    return rank, Edit(
        node.start, node.end, {"python": "pass", "ruby": "nil"}.get(node.language, ";")
    )


def _is_new_default(literal: Node, touched: set[Node]) -> bool:
    """A new parameter's tests give it a value. Its default is there for the old tests."""
    for around in literal.ancestors():
        if "parameter" in around.kind or around.kind == "assignment_pattern":
            return around.children[0] in touched
        if is_statement(around):
            break
    return False
