"""What a node is, in words that hold for every grammar."""

import re

from orchestrator.adapters.syntax.parsing import Node

_FUNCTION = re.compile(
    r"(generator_|anonymous_|arrow_|local_)?function"
    r"(_definition|_declaration|_item|_expression|_statement)?"
    r"|(singleton_)?method(_definition|_declaration)?|(compact_)?constructor_declaration"
    r"|func_literal|closure_expression|lambda(_expression|_literal)?"
)
_CALL = re.compile(r"(\w+_)?(call|invocation)(_expression)?|(new|object_creation)_expression")
_STRING = re.compile(
    r"(\w+_)?string(_literal)?|regex|heredoc(_body)?|nowdoc|char(acter)?_literal|rune_literal"
)
_NUMBER = re.compile(r"integer|float|number|(\w+_)?(int|integer|float|number|real|point)_literal")
_COLLECTION = re.compile(
    r"list|tuple|set|dictionary|hash|object|array(_expression|_initializer|_creation_expression)?"
    r"|literal_value|initializer_list"
)
_BLOCKS = {
    *("block", "statement_block", "compound_statement", "statement_list", "statements"),
    *("constructor_body", "class_body", "declaration_list", "colon_block", "do_group"),
}
_RUBY_BLOCKS = {"body_statement", "block_body", "then", "else", "do", "begin", "ensure"}
_NOT_STATEMENTS = {"statement_list", "rescue", "else", "ensure", "case_clause", "label"}
_CASES = {"switch_case", "switch_default", "switch_block_statement_group"}
_CASES |= {"case_statement", "default_statement"}
_RUST_TEST = re.compile(r"#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(test|rstest|test_case)\b)")


def is_function(node: Node) -> bool:
    return node.named and bool(_FUNCTION.fullmatch(node.kind))


def is_call(node: Node) -> bool:
    return bool(_CALL.fullmatch(node.kind))


def is_string(node: Node) -> bool:
    return node.named and bool(_STRING.fullmatch(node.kind))


def is_number(node: Node) -> bool:
    return node.named and bool(_NUMBER.fullmatch(node.kind))


def is_collection(node: Node) -> bool:
    return node.named and bool(_COLLECTION.fullmatch(node.kind))


def is_block(node: Node) -> bool:
    kinds = _RUBY_BLOCKS if node.language == "ruby" else _BLOCKS
    return node.named and (node.kind in kinds or not node.parent)


def is_statement(node: Node) -> bool:
    """It is one of the things that a file, a class, a block or a case lists."""
    if not node.parent or not node.named or node.is_comment or node.kind in _NOT_STATEMENTS:
        return False
    if node.parent.kind in _CASES:
        return node.kind.endswith(("_statement", "_declaration"))
    return is_block(node.parent)


def is_docstring(node: Node) -> bool:
    """A statement of Python that is only a string, which may also describe an attribute."""
    if node.language != "python" or node.kind != "expression_statement":
        return False
    return all(map(is_string, node.parts)) and all(n.kind != "interpolation" for n in node.walk())


def function_around(node: Node) -> Node | None:
    return next(filter(is_function, node.ancestors()), None)


def statements_of(block: Node) -> list[Node]:
    """Without comments and docstrings."""
    inside = block.walk(lambda node: node is block or not is_statement(node))
    return [n for n in inside if n is not block and is_statement(n) and not is_docstring(n)]


def name_of(node: Node) -> str:
    name = node.child("name")
    return name.text if name else ""


def callee_of(call: Node) -> str:
    """What stands before a call's arguments."""
    if arguments := call.child("arguments"):
        return call.text[: arguments.start - call.start].strip()
    return re.split(r"[({\[]", call.text, maxsplit=1)[0].strip()


def preamble_of(node: Node) -> list[Node]:
    """The attributes and comments before an item of Rust, which its grammar puts beside it."""
    if node.language != "rust" or not node.parent or not is_statement(node):
        return []
    siblings = node.parent.children
    first = last = siblings.index(node)
    while first and (
        siblings[first - 1].kind == "attribute_item" or siblings[first - 1].is_comment
    ):
        first -= 1
    return siblings[first:last]


def start_with_decorators(node: Node) -> int:
    if node.parent and node.parent.kind == "decorated_definition":
        return node.parent.start
    return next((n for n in preamble_of(node) if not n.is_comment), node).start


def is_inline_test(node: Node) -> bool:
    """Rust's `#[test]` and `#[cfg(test)]` items, and Vitest's `if (import.meta.vitest)`."""
    if node.kind == "if_statement":
        condition = node.child("condition")
        return bool(condition and re.match(r"\(\s*import\.meta\.vitest\b", condition.text))
    if node.kind == "attribute_item":
        return False
    return any(_RUST_TEST.match(before.text) for before in preamble_of(node))
