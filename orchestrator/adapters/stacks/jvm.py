"""Maven and Gradle projects."""

import os
from pathlib import Path

MANIFESTS = (
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
)


def checks(folder: Path, root: Path) -> list[str]:
    if (folder / "pom.xml").is_file():
        return [f"{_program(folder, 'mvnw', 'mvn')} -B test"]
    if any((folder / name).is_file() for name in MANIFESTS):
        return [f"{_program(folder, 'gradlew', 'gradle')} test"]
    return []


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    """Both fetch what they need as they run."""
    return []


def _program(folder: Path, wrapper: str, installed: str) -> str:
    if not (folder / wrapper).is_file():
        return installed
    return f"./{wrapper}" if os.access(folder / wrapper, os.X_OK) else f"bash ./{wrapper}"
