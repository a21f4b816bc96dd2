"""Reads users' files with errors that they can act on, and writes ours atomically."""

import json
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchestrator.core.files import replace_file
from orchestrator.system.errors import BadInput

MAX_FILE_BYTES = 5_000_000
BOM = "\ufeff"
"""The byte order mark, with which some editors on Windows start a file."""


def expand_home(path: str | Path) -> Path:
    """As a shell does it. `Path.expanduser` raises on a name such as ~notes, which is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_text(path: Path, limit: int = MAX_FILE_BYTES, keep_bom: bool = False) -> str:
    """`keep_bom` is for a file that will be written back."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    return decode_text(content, path, limit, keep_bom)


def decode_text(content: bytes, name: object, limit: int, keep_bom: bool = False) -> str:
    if len(content) > limit:
        raise BadInput(
            f"{name} is larger than the limit of {limit / 1e6:g} MB.", "Shorten or split it."
        )
    try:
        return content.decode("utf-8" if keep_bom else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{name} is not UTF-8 text (line {line}).", "Save it with the UTF-8 encoding."
        ) from error


def parse_json(text: str, name: object) -> Any:
    if not text.strip():
        raise BadInput(f"{name} is empty.", "It should hold a JSON object.")
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith("```"):
            raise BadInput(
                f"{name} is wrapped in a Markdown code fence.", "Delete the ``` lines."
            ) from error
        raise BadInput(
            f"{name} is not valid JSON: {error.msg.removesuffix(' at')} at line {error.lineno}, "
            f"column {error.colno}.",
            _json_advice(text, error.pos),
        ) from error
    except RecursionError as error:
        raise BadInput(f"{name} is nested too deeply.", "Flatten it.") from error
    except ValueError as error:
        raise BadInput(f"{name} is not valid JSON: {error}.", "Use an ordinary number.") from error


def _json_advice(text: str, at: int) -> str:
    before, rest = text[:at].rstrip(), text[at:].lstrip()
    if not before and not rest.startswith(("/", "[", "{")):
        return "It should hold JSON, which starts with { or [."
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "Resolve the merge conflict there."
    if rest.startswith(("//", "/*", "#")):
        return "Delete the comment. JSON allows no comments."
    if re.match(r".?,\s*[\]}]", before[-1:] + rest):
        return "Delete the comma before it. JSON allows no comma after the last item."
    if rest.startswith(("True", "False", "None")):
        return "Write true, false and null in lower case."
    if rest.startswith(("'", "\u2018", "“", "”")):
        return 'Use straight double quotes (").'
    if before.endswith(("}", "]", '"')) and rest.startswith(("{", '"')):
        return "A comma is missing before it, or the [ ] around a list."
    return "Mend it there." if rest else "The file ends too early."


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a JSON number")


def to_json(value: object, indent: int | str = 2) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False) + "\n"


def to_bytes(text: str) -> bytes:
    # JSON from a model can hold half of a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="backslashreplace")


def write_text(path: Path, text: str) -> None:
    """After a crash the file holds the old text or the new, never a part."""
    replace_file(path, to_bytes(text))


def remove(path: Path) -> None:
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # Go's module cache, for one, is made of read-only folders.
        open_up(path)
        shutil.rmtree(path, ignore_errors=True)


def open_up(path: Path) -> None:
    """Gives the owner every right to each folder in it."""
    for folder, names, _ in os.walk(path):
        for child in (Path(folder), *(Path(folder, name) for name in names)):
            with suppress(OSError):
                if not child.is_symlink():
                    child.chmod(child.stat().st_mode | stat.S_IRWXU)
