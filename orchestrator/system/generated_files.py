"""The lines of a .gitattributes that make a forge fold our own files in a diff."""

import re
from collections.abc import Iterable

ATTRIBUTE = "linguist-generated"
ATTRIBUTES_FILE = ".gitattributes"
_NOTE = "# compound writes these files, so a pull request shows them folded."
_MARK = re.compile(rf"#.*|\S+ {ATTRIBUTE}=true|")


def with_marks(existing: str | None, patterns: Iterable[str]) -> str | None:
    """None if the file is to stay as it is. Our lines come first, since later ones win."""
    if existing and (_NOTE in existing or "\ufffd" in existing):
        return None
    if not (marked := list(patterns)):
        return None
    if existing is None:
        marked.append(f"/{ATTRIBUTES_FILE}")
    line_end = "\r\n" if "\r\n" in (existing or "") else "\n"
    lines = [_NOTE, *(f"{pattern} {ATTRIBUTE}=true" for pattern in marked)]
    return line_end.join([*lines, existing or ""])


def differ_only_in_marks(old: str, new: str) -> bool:
    """Then git writes every file the same way under both."""

    def rules(text: str) -> list[str]:
        return [line for line in text.splitlines() if not _MARK.fullmatch(line)]

    return rules(old) == rules(new)
