"""Code in which nobody expects a test to notice a fault."""

import re

from orchestrator.adapters.syntax.nodes import (
    callee_of,
    is_block,
    is_call,
    is_function,
    is_inline_test,
    is_statement,
    statements_of,
)
from orchestrator.adapters.syntax.parsing import Node

_DECLARATIVE_KIND = re.compile(
    r"(\w+_)?(import|use|package|decorator|annotation|assert)(_\w+)?|(inner_)?attribute_(item|list)"
    r"|type|type_(alias_\w+|arguments|parameters?|item)|(literal|array)_type|ambient_declaration"
    r"|preproc_include|declare_statement|enum_(body|variant)|(include|require)(_once)?_expression"
)
_REPORTING_CALL = re.compile(
    r"(^|[^a-z])(_*log(ger|ging)?|slog|tracing|warnings|stderr|std_err)(\W|$)|^console\.(?!log)"
    r"|(^|\W)_*(log_\w+|warn\w*|deprecat\w*|debug\w*|trace|error_log|trigger_error|eprint\w*|dbg)!?$"
    r"|^(info|error)!?$|^system\.err\.|(^|\W)(debug_)?assert|^invariant$"
    r"|^(require|import|require_relative|type_?var|param_?spec|new_?type)$"
    r"|(^|\W)(errors\.(new|wrapf?)|errorf|expect|anyhow!?)$|error$|exception$"
)
_STDERR = re.compile(r"stderr|err=True", re.IGNORECASE)
_INCIDENTAL_NAME = re.compile(
    r"time_?out|deadline|delay|sleep|interval|backoff|capacity|(buf|buffer|chunk|cache|pool)_?size"
    r"|maxsize|stacklevel|(^|[^a-z])(ttl|reserve|version|msg|message|help|logger|log)_*$"
    r"|^__(all|slots|author)__$"
)
_ENVIRONMENT = re.compile(
    r"TYPE_CHECKING|__name__\s*==|require\.main|import\.meta\.main|__FILE__\s*==|version_info"
    r"|(sys|process|os)\.platform|os\.name\b|platform\.\w+\(|process\.version|runtime\.GO|cfg!"
    r"|(RUBY|PHP)_(VERSION|PLATFORM|OS|ENGINE)|\b_?(IS_)?(WIN(DOWS|32)?|PYPY|PY\d+|MACOS)\b"
    r"|\bis_?[wW]indows\b"
)
_NEVER_REACHED = re.compile(r"NotImplemented|AssertionError|unreachable|unimplemented|todo!")
_RAISE = re.compile(r"(raise|throw)\b|(panic|bail|unreachable|unimplemented|todo)!?\(")


def is_incidental(node: Node) -> bool:
    """Logging, types, messages, time-outs, tests, and what depends on the machine."""
    within = [node, *node.ancestors()]
    if any(is_inline_test(around) or _depends_on_machine(around) for around in within):
        return True
    if is_raise(node):
        return bool(_NEVER_REACHED.search(node.text))
    for inner, around in zip([node, *within], within, strict=False):
        if is_function(around):
            break
        is_receiver = is_call(around) and inner is not around and inner.start == around.start
        if is_raise(around) or (_is_aside(around) and not is_receiver):
            return True
        if is_statement(around):
            break
    return False


def only_reports(branching: Node) -> bool:
    """Whichever way this `if` goes, it only logs or warns."""
    blocks = [n for n in branching.walk(lambda n: not is_block(n)) if is_block(n)]
    statements = [statement for block in blocks for statement in statements_of(block)]
    if not blocks and (body := branching.child("consequence", "body")):
        statements = [body]
    return bool(statements) and all(_is_aside(expression_of(s)) for s in statements)


def expression_of(statement: Node) -> Node:
    while statement.kind in ("expression_statement", "await", "await_expression"):
        if len(statement.parts) != 1:
            break
        statement = statement.parts[0]
    return statement


def is_raise(node: Node) -> bool:
    if node.kind.startswith(("raise_", "throw_")):
        return True
    return is_call(node) and bool(_RAISE.match(node.text))


def assigned_name(node: Node) -> str:
    """The name that an assignment, a declaration, a keyword argument or a pair gives a value."""
    if not any(child.kind in ("=", ":=", ":", "=>", "+=") for child in node.children[:5]):
        return ""
    if is_function(node) or node.child("body"):
        return ""
    target = node.child("left", "name", "key", "pattern", "property")
    return target.text.strip("'\"") if target else ""


def _is_aside(node: Node) -> bool:
    if node.named and _DECLARATIVE_KIND.fullmatch(node.kind):
        return True
    if (declared := node.child("type")) and declared.text.endswith("TypeAlias"):
        return True
    if not is_call(node):
        return bool(_INCIDENTAL_NAME.search(_snake_case(assigned_name(node))))
    if is_raise(node):
        return False
    callee = _snake_case(callee_of(node))
    if _REPORTING_CALL.search(callee) and not re.match(r"(math|np|numpy)\.", callee):
        return True
    if re.search(r"print|echo|puts|write", callee) and _STDERR.search(node.text):
        return True
    return bool(_INCIDENTAL_NAME.search(callee))


def _depends_on_machine(node: Node) -> bool:
    condition = node.child("condition")
    if node.kind == "conditional_expression" and not condition:
        condition = node.parts[1]
    if not condition and node.kind.startswith(("comparison", "binary", "boolean_op", "not_op")):
        return node.end - node.start < 200 and bool(_ENVIRONMENT.search(node.text))
    return bool(condition and _ENVIRONMENT.search(condition.text))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
