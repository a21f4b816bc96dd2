"""What an issue's page does not show, and so the person who put the label on has not read."""

import re
from typing import Any

from markdown_it import MarkdownIt

from orchestrator.core.text import unix_line_ends

_OPENING = re.compile("<!--")
_MARK = "\ue000"
_NUMBERED = re.compile(f"<!--{_MARK}([0-9]+){_MARK}")
_CODE = ("fence", "code_block", "code_inline")
_PARSER = MarkdownIt("commonmark", {"store_labels": True}).enable("table")


def without_hidden(text: str) -> str:
    """Without HTML comments and unused link definitions. In code, both are shown, and stay."""
    text = _without_unused_definitions(unix_line_ends(text).replace(_MARK, ""))
    in_code, pieces, at = _openings_in_code(text), [], 0
    for opening in _OPENING.finditer(text):
        if opening.start() >= at and opening.start() not in in_code:
            pieces.append(text[at : opening.start()])
            end = text.find("-->", opening.start() + 2)
            at = end + 3 if end >= 0 else len(text)
    return "".join([*pieces, text[at:]])


def _openings_in_code(text: str) -> set[int]:
    """The parser tells no offsets, so each opening carries its own through it."""
    numbered = _OPENING.sub(lambda opening: f"<!--{_MARK}{opening.start()}{_MARK}", text)
    tokens = (t for block in _PARSER.parse(numbered) for t in (block, *(block.children or ())))
    code = (token.content for token in tokens if token.type in _CODE)
    return {int(offset) for content in code for offset in _NUMBERED.findall(content)}


def _without_unused_definitions(text: str) -> str:
    found: dict[str, Any] = {}
    blocks = _PARSER.parse(text, found)
    used = {token.meta.get("label") for block in blocks for token in block.children or ()}
    unused = [each for label, each in found.get("references", {}).items() if label not in used]
    unused += found.get("duplicate_refs", ())
    hidden = {line for each in unused for line in range(*each["map"])}
    return "\n".join(line for at, line in enumerate(text.split("\n")) if at not in hidden)
