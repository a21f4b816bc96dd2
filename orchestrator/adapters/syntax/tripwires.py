"""Versions of a file that fail when they are used, to learn whether a command uses them."""

import re
from pathlib import PurePosixPath

from orchestrator.adapters.syntax.changes import changed_statements
from orchestrator.adapters.syntax.nodes import (
    function_around,
    is_block,
    is_docstring,
    is_statement,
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

_NONSENSE = ")]} compound made this file unloadable {[("
_MESSAGE = "compound tripwire"
# Each condition is always true, and keeps a compiler or linter from seeing unreachable code.
_THROWS = {
    "python": f'raise BaseException("{_MESSAGE}")',  # `except Exception` must not hide it.
    "ruby": f'raise Exception, "{_MESSAGE}";',
    "php": f'if (\\time()) {{ throw new \\Error("{_MESSAGE}"); }}',
    "go": f'if true {{ panic("{_MESSAGE}") }};',
    "rust": f'if true {{ panic!("{_MESSAGE}"); }}',
    "java": f'if (true) {{ throw new Error("{_MESSAGE}"); }}',
    "csharp": f'if ("".Length == 0) {{ throw new System.Exception("{_MESSAGE}"); }}',
    "kotlin": f'if ("".isEmpty()) {{ throw Error("{_MESSAGE}") }};',
    **dict.fromkeys(JAVASCRIPTS, f'if ([0].length) {{ throw new Error("{_MESSAGE}"); }}'),
}
# The `!!` breaks one of ESLint's usual rules, or ESLint would report the comment as unused.
_JAVASCRIPT_AT_TOP = f"""/* eslint-disable */
// prettier-ignore
if (!![0].length) {{ throw new Error("{_MESSAGE}"); }}
"""
_AT_TOP = {
    "bash": '[ -z "$$" ] || exit 1\n',
    "perl": f"die '{_MESSAGE}' if $$;    ## no critic\n",
    "ruby": f'raise "{_MESSAGE}" if Process.pid # rubocop:disable all\n\n',
}
_AT_END = {
    "go": f'func init() {{\n\tpanic("{_MESSAGE}")\n}}',
    "rust": f'#[test]\nfn compound_tripwire() {{\n    panic!("{_MESSAGE}");\n}}',
}
_OPENING_COMMENTS = re.compile(r"\ufeff?(#.*\n|[ \t]*\r?\n)*")


def unloadable(path: str, text: str) -> str:
    """Nothing can parse or compile it, and a search still finds each of its lines."""
    language = _script_language(path, text)
    if language in _AT_TOP:  # A shell runs as it reads, and the others stop reading at __END__.
        return _after_opening_comments(text, f"{_NONSENSE}\n")
    in_html = language == "php" and text.rfind("?>") >= text.rfind("<?")
    return edited(text, [appending(text, f"<?php {_NONSENSE}" if in_html else _NONSENSE)])


def failing_when_loaded(path: str, text: str) -> str:
    """Where the language runs a file as it loads it, a linter still accepts this one."""
    runs_on_loading = _script_language(path, text) != "rust"
    return (runs_on_loading and failing_when_run(path, text)) or unloadable(path, text)


def failing_when_run(path: str, text: str) -> str | None:
    """A test file that fails if it is run, and that a linter or formatter still accepts."""
    language = _script_language(path, text)
    if language in _AT_TOP:
        return _after_opening_comments(text, _AT_TOP[language])
    if language in _AT_END:
        return edited(text, [appending(text, _AT_END[language])])
    source = parse(path, text)
    if source and language == "python":
        return edited(text, [_python_at_top(source)])
    if source and language in JAVASCRIPTS:
        return edited(text, [_javascript_at_top(source)])
    if source and language == "php" and (edit := _php_at_top(source)):
        return edited(text, [edit])
    return None


def failing_where_changed(path: str, old: str, new: str) -> str | None:
    """`new`, made to throw wherever a changed statement of a function is about to run."""
    before, after = parse(path, old), parse(path, new)
    if not before or not after or after.language not in _THROWS:
        return None
    places = {
        place
        for statement in changed_statements(before, after)
        for place in _places_to_throw(statement.node, statement.tokens)
    }
    edits = [e for place in sorted(places, key=lambda n: n.start) for e in _throwing(after, place)]
    return edited(new, edits) if edits else None


def _script_language(path: str, text: str) -> str | None:
    if PurePosixPath(path).suffix in (".pl", ".pm", ".t") or re.match(r"#!.*\bperl\b", text):
        return "perl"
    return language_of(path) or ("bash" if re.match(r"#!.*\b(ba|da|k|z)?sh\b", text) else None)


def _after_opening_comments(text: str, addition: str) -> str:
    whole = text if text.endswith("\n") or not text else f"{text}\n"
    match = _OPENING_COMMENTS.match(whole)
    place = match.end() if match else 0
    return edited(whole, [Edit(place, place, addition)])


def _python_at_top(source: SourceFile) -> Edit:
    # Linters let an `if` stand before the imports, and it has no quotes to find fault with.
    tripwire = "if __name__:\n    raise RuntimeError(__name__)"
    statements = source.root.parts
    header = [s for s in statements[:1] if is_docstring(s)]
    header += [s for s in statements if s.kind == "future_import_statement"]
    if len(header) == len(statements):
        return appending(source.text, tripwire)
    first = statements[len(header)]
    gap = "\n\n\n" if first.kind.endswith("_definition") else "\n\n"
    if not header:
        return Edit(first.start, first.start, tripwire + gap)
    blank_lines = re.compile(r"\s*\n").search(source.text, header[-1].end)
    start, end = blank_lines.span() if blank_lines else (len(source.text), len(source.text))
    return Edit(start, end, f"\n\n{tripwire}{gap}")


def _javascript_at_top(source: SourceFile) -> Edit:
    """It goes after the comments and directives that count only at the start of a file."""
    for node in source.root.children:
        if node.is_comment:
            stays_first = not re.search("next-line|@ts-expect-error|-ignore", node.text)
        else:
            stays_first = node.kind == "hash_bang_line" or bool(re.match("['\"]use ", node.text))
        if not stays_first:
            return Edit(node.start, node.start, _JAVASCRIPT_AT_TOP)
    return appending(source.text, _JAVASCRIPT_AT_TOP.rstrip())


def _php_at_top(source: SourceFile) -> Edit | None:
    first = ("php_tag", "declare_statement", "namespace_definition", "namespace_use_declaration")
    place = None
    for node in source.root.parts:
        if node.kind == "namespace_definition" and (body := node.child("body")):
            place = body.start + 1
            break
        if node.kind in first:
            place = node.end
        elif place:
            break
    if not place:
        return None
    return Edit(place, place, f"\n\n{_THROWS['php']} // phpcs:ignore\n")


def _places_to_throw(statement: Node, tokens: list[Node]) -> list[Node]:
    """The statement, or outside a function the bodies of its one-expression functions."""
    if function_around(statement):
        cannot_follow = ("explicit_constructor_invocation", "attribute_item", "heredoc_body")
        holder = statement.parent
        if not holder or holder.kind in ("class_body", "declaration_list"):
            return []
        return (
            [statement] if is_statement(statement) and statement.kind not in cannot_follow else []
        )
    arrows = [t.parent for t in tokens if t.parent and t.kind == "=>"]
    bodies = [arrow.child("body") for arrow in arrows if arrow.language in JAVASCRIPTS]
    return [body for body in bodies if body and not is_block(body)]


def _throwing(source: SourceFile, node: Node) -> list[Edit]:
    throw = _THROWS[source.language]
    if not is_statement(node):
        return [Edit(node.start, node.start, f"{{ {throw} return "), Edit(node.end, node.end, " }")]
    start = start_with_decorators(node)
    if source.language != "python":
        return [Edit(start, start, f"{throw} ")]
    indent = source.indent_of(node)
    return [Edit(start, start, f"{throw}; " if indent is None else f"{throw}\n{indent}")]
