"""Rust projects."""

from pathlib import Path

MANIFESTS = ("Cargo.toml",)


def checks(folder: Path, root: Path) -> list[str]:
    return ["cargo test"] if (folder / "Cargo.toml").is_file() else []


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    return ["cargo fetch"] if (folder / "Cargo.toml").is_file() else []
