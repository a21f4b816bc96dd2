"""Writes a file atomically."""

import os
from pathlib import Path


def replace_text(path: Path, text: str) -> None:
    """After a crash the file holds the old text or the new. A new file is its owner's alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.touch(0o600)
        partial.write_bytes(text.encode(errors="backslashreplace"))
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
