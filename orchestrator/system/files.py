"""Reads users' files with errors that they can act on, and writes ours atomically."""

import json
import logging
import os
import re
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchestrator.core.files import replace_file
from orchestrator.system.errors import BadInput

MAX_FILE_BYTES = 5_000_000
BOM = "\ufeff"
"""The byte order mark, with which some editors on Windows start a file."""
_BYTES_PER_STRAY_NUL = 20

_log = logging.getLogger(__name__)


def expand_home(path: str | Path) -> Path:
    """As a shell does it. `Path.expanduser` raises on a name such as ~notes, which is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    _require_within(limit, content, path)
    return content


def read_text(path: Path, limit: int = MAX_FILE_BYTES, keep_bom: bool = False) -> str:
    """For JSON and settings, where a replaced byte could change a command or a path.

    `keep_bom` is for a file that will be written back.
    """
    content = read_bytes(path, limit)
    _require_few_nuls(content, path)
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{path} is not UTF-8 text (line {line}).", "Save it with the UTF-8 encoding."
        ) from error
    return text if keep_bom else text.removeprefix(BOM)


def read_prose(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode_prose(read_bytes(path, limit), path, limit)


def decode_prose(content: bytes, name: object, limit: int = MAX_FILE_BYTES) -> str:
    """For reports, logs, notes and skills, which a bad byte does not spoil. The user is told."""
    _require_within(limit, content, name)
    _require_few_nuls(content, name)
    text = to_text(content)
    written, read = content.removeprefix(BOM.encode()), text.encode()
    if read != written:
        pairs = enumerate(zip(written.splitlines(), read.splitlines(), strict=True), 1)
        first, *others = (number for number, (before, after) in pairs if before != after)
        _log.warning(
            "%s is not UTF-8 in line %d%s. Each bad byte is read as \ufffd. Save it as UTF-8.",
            name,
            first,
            f" and {len(others)} more" if others else "",
        )
    return text


def to_text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def edited(content: bytes, edit: Callable[[str], str]) -> bytes:
    """What the edit leaves alone keeps its bytes, even those that are not UTF-8."""
    return edit(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _require_within(limit: int, content: bytes, name: object) -> None:
    if len(content) > limit:
        raise BadInput(
            f"{name} is larger than the limit of {limit / 1e6:g} MB.", "Shorten or split it."
        )


def _require_few_nuls(content: bytes, name: object) -> None:
    """Pasted output may hold a stray one."""
    if content.count(0) * _BYTES_PER_STRAY_NUL > len(content):
        raise BadInput(
            f"{name} is not UTF-8 text: it is full of NUL bytes, as UTF-16 is.",
            "Save it with the UTF-8 encoding.",
        )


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
