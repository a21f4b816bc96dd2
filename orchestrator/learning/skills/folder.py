"""A skill's folder: SKILL.md and the files beside it. Hidden files are no part of the skill."""

import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.learning.skills.document import Document, normalised, parse
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_text, to_bytes

SKILL_FILE = "SKILL.md"
HINT_FILE, VERDICT_FILE, REASON_FILE = (
    ".verification_hint", ".verification_verdict", ".rejection_reason",
)  # fmt: skip
MAX_FILES, MAX_FOLDER_BYTES = 200, 5_000_000


@dataclass(frozen=True)
class Content:
    text: str
    others: Mapping[str, bytes]
    """By their paths in the folder."""

    @property
    def digest(self) -> str:
        import hashlib

        files = {**self.others, SKILL_FILE: to_bytes(normalised(self.text))}
        listing = [(path, hashlib.sha256(files[path]).hexdigest()) for path in sorted(files)]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()

    def checked(self, source: object) -> Document:
        """Raises unless it is a skill, and every file passes the scan."""
        from orchestrator.learning.skills.scan import require_clean

        _require_small(len(self.others), sum(map(len, self.others.values())), source)
        document = parse(self.text, source)
        require_clean(normalised(self.text), source)
        if document.description not in self.text:  # YAML's escapes could hide something.
            require_clean(document.description, f"The description in {source}")
        for path, content in self.others.items():
            try:
                text = content.decode("utf-8-sig")
            except UnicodeDecodeError:  # An image's bytes would read as invisible characters.
                text = content.translate(_ONLY_PRINTABLE).decode()
            require_clean(text, f"{path}, beside {source},")
        return document

    def write_to(self, folder: Path) -> None:
        for path, content in {**self.others, SKILL_FILE: to_bytes(normalised(self.text))}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
            if content.startswith(b"#!"):
                (folder / path).chmod(0o755)


_ONLY_PRINTABLE = bytes(byte if 32 <= byte < 127 else 10 for byte in range(256))


def members(folder: Path) -> list[str]:
    """Its files, its inner folders with a slash at their end, and "." for itself."""
    found, size = ["."], 0
    for inner in found:
        if _is_file(inner):
            continue
        for name in sorted(os.listdir(f"{folder}/{inner}")):  # noqa: PTH208
            if name.startswith(".") or name == "__pycache__":
                continue
            path = name if inner == "." else inner + name
            facts = os.lstat(f"{folder}/{path}")
            if not (stat.S_ISREG(facts.st_mode) or stat.S_ISDIR(facts.st_mode)):
                raise BadInput(f"{folder / path} is a link or a device.", "Put a real file there.")
            if not name.isprintable():
                raise BadInput(f"{folder} has a file named {name!a}.", "Rename it.")
            found.append(path + "/" if stat.S_ISDIR(facts.st_mode) else path)
            size += facts.st_size
            _require_small(len(found) - 2, size, folder)
    return found


def _is_file(member: str) -> bool:
    return member != "." and not member.endswith("/")


def read_folder(folder: Path, listed: Sequence[str] = ()) -> Content:
    """`listed` is its members, where the caller has them."""
    try:
        files = filter(_is_file, listed or members(folder))
        others = {path: (folder / path).read_bytes() for path in files if path != SKILL_FILE}
    except OSError as error:
        raise BadInput(f"Cannot read {error.filename}: {error.strerror}.", "Check it.") from error
    return Content(normalised(read_text(folder / SKILL_FILE)), others)


def stamp(folder: str, paths: Iterable[str]) -> str:
    """Changes whenever one of the files does, and reads none of them."""
    try:
        facts = [os.stat(f"{folder}/{path}") for path in paths]  # noqa: PTH116
    except OSError:
        return ""
    return " ".join(f"{each.st_ctime_ns}:{each.st_size}" for each in facts)


def sidecar(folder: Path, name: str) -> str:
    path = folder / name
    if not path.is_file() or path.is_symlink():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(10_000).strip()


def _require_small(files: int, size: int, source: object) -> None:
    if files > MAX_FILES or size > MAX_FOLDER_BYTES:
        raise BadInput(
            f"{source} has more than {MAX_FILES} files or {MAX_FOLDER_BYTES / 1e6:g} MB.",
            "Leave out what the skill does not need.",
        )
