"""Go and Rust projects."""

from pathlib import Path


def checks(folder: Path) -> list[str]:
    found = []
    if (folder / "go.mod").is_file():
        found += ["go vet ./...", "go test ./..."]
    if (folder / "Cargo.toml").is_file():
        found.append("cargo test")
    return found


def setup(folder: Path) -> list[str]:
    found = []
    if (folder / "go.mod").is_file():
        found.append("go mod download")
    if (folder / "Cargo.toml").is_file():
        found.append("cargo fetch")
    return found
