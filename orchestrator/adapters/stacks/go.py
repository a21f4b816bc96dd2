"""Go projects."""

from pathlib import Path


def checks(folder: Path) -> list[str]:
    return ["go vet ./...", "go test ./..."] if (folder / "go.mod").is_file() else []


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    return ["go mod download"] if (folder / "go.mod").is_file() else []
