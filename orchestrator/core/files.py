"""Writes a file atomically."""

from __future__ import annotations

import os
from pathlib import Path

OWNER_ONLY = 0o600


def replace_file(path: Path, content: bytes, mode: int | None = None) -> None:
    """After a crash the file holds the old content or the new, never a part.

    Without a `mode`, the file gets the permissions of any new file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    # O_EXCL follows no link, which in an agent's folder could lead anywhere.
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(partial, flags, 0o666 if mode is None else OWNER_ONLY)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            if mode is not None:
                os.fchmod(descriptor, mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_private(path: Path, text: str) -> None:
    """A file that its owner alone may read."""
    replace_file(path, text.encode(errors="backslashreplace"), OWNER_ONLY)
