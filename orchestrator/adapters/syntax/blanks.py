"""Empty values that still compile in the place of a real one."""

import re

from orchestrator.adapters.syntax.incidental import assigned_name, is_incidental, is_raise
from orchestrator.adapters.syntax.nodes import (
    function_around,
    is_block,
    is_collection,
    is_function,
    is_number,
    is_string,
    statements_of,
)
from orchestrator.adapters.syntax.parsing import Edit, Node

_NULLS = {"python": "None", "javascript": "null", "ruby": "nil", "lua": "nil", "php": "null"}
_NULLS |= {"typescript": "null as never", "tsx": "null as never"}
_ZEROS = {
    **dict.fromkeys(("int", "number"), "0"),
    **dict.fromkeys(("str", "string"), '""'),
    **dict.fromkeys(("bool", "boolean"), "false"),
    **dict.fromkeys(("list", "array", "sequence"), "[]"),
    **{"float": "0.0", "bytes": 'b""', "dict": "{}"},
}
_GO_ZEROS = {"string": '""', "bool": "false", "int": "0", "error": "nil"}
_ALREADY_BLANK = re.compile(
    r"""None|null|nil|undefined|NotImplemented|false|0|0\.0|""|''|\[\]|\{\}|\(\)|\.\.\."""
    r"|Ok\(\(\)\)|(\w+::)+(new|default)\(\)",
    re.IGNORECASE,
)


def blank_result(node: Node) -> Edit | None:
    """If this is a `return`, or a function's last value, the edit that returns nothing of use."""
    function = function_around(node)
    if not function:
        return None
    if node.named and node.kind in ("return_statement", "return_expression", "return"):
        value = node.parts[0] if node.parts else None
    else:
        value = node if _is_last_value(node, function) else None
    if not value or all(_ALREADY_BLANK.fullmatch(v.strip()) for v in value.text.split(",")):
        return None
    if node.language == "go" and re.search(r"\berr\b", value.text):
        return None  # Tests rarely make each call fail whose error is only handed on.
    zero = _zero_result(function)
    if node.language == "python" and value.kind in ("expression_list", "tuple"):
        zero = f"({'None, ' * len(value.parts)})".replace(", )", ",)")  # Callers unpack it.
    if zero and node.language == "go":  # Go refuses a variable that is no longer used.
        return Edit(node.start, node.start, f"if true {{ return {zero} }}; ")
    return Edit(value.start, value.end, zero) if zero else None


def blank_constant(node: Node) -> Edit | None:
    """If this gives a name a value outside every function, the edit that empties the value."""
    name = assigned_name(node)
    value = node.child("right", "value") if name else None
    if node.kind == "const_element":
        name, value = node.parts[0].text, node.parts[-1]
    if not value or function_around(node) or any(map(is_collection, node.ancestors())):
        return None
    while value.parts and value.kind in (
        *("expression_list", "as_expression", "satisfies_expression", "reference_expression"),
        "composite_literal",
    ):
        value = value.child("body") or value.parts[0]
    if _ALREADY_BLANK.fullmatch(value.text) or is_function(value) or is_incidental(value):
        return None
    if is_number(value):
        return Edit(value.start, value.end, "0.0" if "." in value.text else "0")
    if is_collection(value) and value.text[-1] in ")]}":
        opening = next((c for c in value.children if c.kind in ("(", "[", "{")), None)
        return Edit(opening.end, value.end - 1, "") if opening and value.parts else None
    if name.isupper() and not is_string(value) and (null := _NULLS.get(node.language)):
        return Edit(value.start, value.end, null)
    return blank_string(value)


def blank_string(node: Node) -> Edit | None:
    if not is_string(node) or not node.parent or _ALREADY_BLANK.fullmatch(node.text):
        return None
    holder = node.parent
    is_key = holder.child("key") is node or holder.kind.startswith(("subscript", "index"))
    is_type = holder.parent is not None and re.match(r"(\w+\.)?cast\(", holder.parent.text)
    if is_key or is_type or "string" not in node.kind or holder.kind == "expression_statement":
        return None
    return Edit(node.start, node.end, 'b""' if node.text.startswith("b") else '""')


def _is_last_value(node: Node, function: Node) -> bool:
    body = function.child("body")
    if not body or is_block(node) or is_raise(node):
        return False
    if node is body:
        return node.kind not in ("block", "do_block", "function_body")
    if node.language not in ("rust", "ruby") or not is_block(body):
        return False
    if node.kind in ("assignment", "operator_assignment") or node.text.endswith(";"):
        return False
    if node.language == "ruby" and re.match(r"(puts|super)\b", node.text):
        return False
    return node.parent is body and statements_of(body)[-1:] == [node]


def _zero_result(function: Node) -> str | None:
    declared = function.child("return_type", "result", "returns", "type")
    kind = declared.text if declared else ""
    match function.language:
        case "go" if declared:
            kinds = [kind]
            if declared.kind == "parameter_list":
                kinds = [p.parts[-1].text for p in declared.parts for _ in p.parts[1:] or [p]]
            return ", ".join(_GO_ZEROS.get(each, f"*new({each})") for each in kinds)
        case "rust" if declared:
            default = "Default::default()"
            return f"Ok({default})" if re.match(r"(\w+::)*Result\b", kind) else default
        case "python" | "typescript" | "tsx" | "php" if zero := _zero_of(kind):
            # A null would crash the caller, which even a test that asserts nothing notices.
            return zero.title() if (zero, function.language) == ("false", "python") else zero
        case "php" if declared and not kind.startswith("?") and kind != "mixed":
            return None
        case "java" | "c" | "cpp" | "csharp" if declared:
            if kind in ("boolean", "bool"):
                return "false"
            is_primitive = kind in ("int", "long", "short", "byte", "char", "float", "double")
            return (
                "0"
                if is_primitive
                else {"java": "null", "csharp": "default"}.get(function.language, "0")
            )
    return _NULLS.get(function.language)


def _zero_of(annotation: str) -> str | None:
    plain = re.fullmatch(r"(?:: *)?(?:\w+\.)?(\w+)(\[.*\]|<.*>)?", annotation)
    return ("[]" if plain[2] == "[]" else _ZEROS.get(plain[1].lower())) if plain else None
