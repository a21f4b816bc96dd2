"""Swift packages."""

import re
import sys
from pathlib import Path

from orchestrator.adapters.stacks.manifests import text_of

MANIFESTS = ("Package.swift",)


def checks(folder: Path, root: Path) -> list[str]:
    package = text_of(folder / "Package.swift")
    line = "swift test" if ".testTarget" in package else "swift build"
    return [without_its_sandbox(line)] if package else []


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    has_dependencies = ".package(" in text_of(folder / "Package.swift")
    return [without_its_sandbox("swift package resolve")] if has_dependencies else []


def without_its_sandbox(line: str) -> str:
    """On macOS, SwiftPM's sandbox cannot start inside the one that confines a tree."""
    if sys.platform != "darwin" or "--disable-sandbox" in line:
        return line
    return re.sub(r"^swift (?:test|build|package)\b", r"\g<0> --disable-sandbox", line)
