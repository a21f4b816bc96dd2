"""Go projects."""

from pathlib import Path

MANIFESTS = ("go.mod",)


def checks(folder: Path, root: Path) -> list[str]:
    return ["go vet ./...", "go test ./..."] if (folder / "go.mod").is_file() else []


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    return ["go mod download"] if (folder / "go.mod").is_file() else []
