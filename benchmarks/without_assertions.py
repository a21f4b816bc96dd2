"""Takes the checking out of Python and TypeScript tests, and keeps the calls that they make."""

import re
from collections.abc import Iterator

from orchestrator.adapters.syntax.nodes import (
    callee_of,
    is_call,
    is_function,
    start_with_decorators,
)
from orchestrator.adapters.syntax.parsing import Edit, Node, appending, edited, parse

_STAND_INS = {
    "python": {
        re.compile(r"pytest\.(raises|warns|deprecated_call)|self\.assert(Raises|Warns|Logs)\w*"): (
            "_tolerate"
        ),
        re.compile(r"pytest\.fail|self\.fail|(.*\.)?_?assert\w*", re.S): "_ignore",
    },
    "typescript": {re.compile(r"expect(\.(soft|assertions|hasAssertions))?"): "unchecked"},
}
_HELPERS = {
    "python": """
def _ignore(*values, **named):
    pass


def _tolerate(expected=None, *rest, **named):
    guard = __import__("unittest.mock").mock.MagicMock(**{"__exit__.return_value": True})
    for at, call in enumerate(rest):
        if callable(call):
            with guard:
                call(*rest[at + 1 :], **named)
            break
    return guard""",
    "typescript": """function unchecked(value?: any): any {
  const chain: any = new Proxy(() => {}, {
    apply: () => chain,
    get(_, key) {
      if (key === "then") return (done: any) => Promise.allSettled([value]).then(() => done());
      if (String(key).startsWith("toThrow")) try { value(); } catch {}
      return chain;
    },
  });
  return chain;
}""",
}


def without_assertions(path: str, text: str, spared: str = "") -> str:
    """A test or helper that also stands in `spared`, the file's earlier text, is left as it is."""
    source = parse(path, text)
    if not source or source.language not in _HELPERS:
        return text
    earlier = "".join(spared.split())
    edits = [
        edit
        for node in source.root.walk()
        for edit in _edits_of(node)
        if "".join(_definition_around(node, text).split()) not in earlier
    ]
    return edited(text, [*edits, appending(text, _HELPERS[source.language])]) if edits else text


def _edits_of(node: Node) -> Iterator[Edit]:
    if node.kind == "assert_statement":
        yield Edit(node.start, node.children[0].end, "_ =")
    elif is_call(node):
        callee = callee_of(node)
        names = (
            name for shape, name in _STAND_INS[node.language].items() if shape.fullmatch(callee)
        )
        if name := next(names, None):
            yield Edit(node.start, node.start + len(callee), name)


def _definition_around(node: Node, text: str) -> str:
    """In Python it is the outermost function. Otherwise it is the `it` or `test` call."""
    functions = [around for around in node.ancestors() if is_function(around)]
    tests = [a for a in node.ancestors() if is_call(a) and re.match(r"(it|test)\b", a.text)]
    found = (functions[-1:] if node.language == "python" else tests[:1] or functions[:1]) or [node]
    return text[start_with_decorators(found[0]) : found[0].end]
