"""A skill's folder: its SKILL.md, and the files beside it. Hidden files are no part of the skill.

SKILL.md is read as people write it, which is not always as valid YAML.
"""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core.tags import SKILL_NAME
from orchestrator.core.text import one_line, shorten, unix_line_ends
from orchestrator.learning.skills.scan import findings
from orchestrator.system.errors import BadInput
from orchestrator.system.files import BOM, read_prose, to_bytes, to_text

SKILL_FILE = "SKILL.md"
HINT_FILE = ".verification_hint"
VERDICT_FILE = ".verification_verdict"
REASON_FILE = ".rejection_reason"
MAX_FILES, MAX_FOLDER_BYTES = 200, 5_000_000
MAX_BYTES = 65_536
_ONLY_PRINTABLE = bytes(byte if 32 <= byte < 127 else 10 for byte in range(256))
_MAX_YAML_CHARACTERS = 8000
_MAX_SIDECAR_BYTES = 40_000
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"(?m)^([\w-]+)[ \t]*:(.*(?:\n[ \t].*|\n(?=\n[ \t]))*)")
_TITLE_AND_PARAGRAPH = re.compile(r"\s*+(?:#+ .*\n\s*+)++((?:[ \t]*[^\s#`].*\n?)+)")
_CODE_BLOCK = r"```.*\n(?:(?!```).*\n)*+```.*\n?"
_OCCASION = r"when to use|when this fires|triggers?\b"
_HOW_TO_FORCE = (
    "Take that out, or reword it. If you have read the skill and trust it, "
    "run `compound skills propose` on it with --force."
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SkillDocument:
    name: str
    description: str
    body: str
    rule: str
    """What is injected. Empty for a procedure."""
    occasion: str
    """What it says of when it applies, beside the description."""


@dataclass(frozen=True)
class SkillContent:
    text: str
    others: Mapping[str, bytes]
    """By their paths in the folder."""

    @property
    def digest(self) -> str:
        files = {**self.others, SKILL_FILE: to_bytes(normalised(self.text))}
        listing = [(path, hashlib.sha256(files[path]).hexdigest()) for path in sorted(files)]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()

    def checked(self, source: object, forced: bool = False) -> SkillDocument:
        """Raises unless it is a skill, and every file passes the scan.

        If a person has `forced` it, they are told what the scan finds. A secret is still refused,
        since a skill's text goes into prompts and archives.
        """
        _require_small(len(self.others), sum(map(len, self.others.values())), source)
        document = parse(self.text, source)
        for name, text in self._texts(document, source):
            for finding in findings(text):
                if finding.is_secret:
                    raise BadInput(finding.within(name), "Put a placeholder there: YOUR_KEY.")
                if not forced:
                    raise BadInput(finding.within(name), _HOW_TO_FORCE)
                _log.warning("%s It is let through, as you asked.", finding.within(name))
        return document

    def _texts(self, document: SkillDocument, source: object) -> Iterator[tuple[object, str]]:
        yield source, normalised(self.text)
        if document.description not in self.text:  # YAML's escapes could hide something.
            yield f"The description in {source}", document.description
        for path, content in self.others.items():
            yield f"{path}, beside {source},", _scannable(content)

    def write_to(self, folder: Path) -> None:
        for path, content in {**self.others, SKILL_FILE: to_bytes(normalised(self.text))}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
            if content.startswith(b"#!"):
                (folder / path).chmod(0o755)


def is_skill_file(name: str) -> bool:
    """In any letter case, as on the Mac or PC where it may have been written."""
    return name.lower() == SKILL_FILE.lower()


def read_folder(folder: Path) -> SkillContent:
    try:
        paths = _files_in(folder)
        main = min(filter(is_skill_file, paths), default=SKILL_FILE)
        others = {path: (folder / path).read_bytes() for path in paths if path != main}
    except OSError as error:
        raise BadInput(f"Cannot read {error.filename}: {error.strerror}.", "Check it.") from error
    return SkillContent(normalised(read_prose(folder / main)), others)


def sidecar(folder: Path, name: str) -> str:
    """The text of one of the hidden files, or "" if it is not there."""
    path = folder / name
    if not path.is_file() or path.is_symlink():
        return ""
    with path.open("rb") as file:
        return normalised(to_text(file.read(_MAX_SIDECAR_BYTES))).strip()


def saved_verdict(folder: Path) -> dict[str, object]:
    """Empty if there is none that can be read."""
    with suppress(ValueError, OSError):
        if isinstance(saved := json.loads(sidecar(folder, VERDICT_FILE)), dict):
            return saved
    return {}


def is_name(name: str) -> bool:
    return re.fullmatch(SKILL_NAME, name) is not None


def require_name(name: str, source: object) -> None:
    if not is_name(name):
        raise BadInput(
            f"{source}: {shorten(name, 80)!r} cannot be a skill's name.",
            "Use up to 64 lowercase letters, digits and hyphens, starting with a letter.",
        )


def normalised(text: str) -> str:
    return unix_line_ends(text.removeprefix(BOM))


def parse(text: str, source: object) -> SkillDocument:
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise BadInput(f"{source} is larger than 64 KiB.", "Move details to files beside it.")
    text = normalised(text)
    frontmatter = _FRONTMATTER.match(text)
    if frontmatter is None:
        raise BadInput(
            f"{source} has no frontmatter.",
            "Start it with `name:` and `description:` between two lines of `---`.",
        )
    fields = _fields(frontmatter)
    name, description, kind, when = (
        _value(fields.get(key, "")) for key in ("name", "description", "kind", "when_to_use")
    )
    body = text[frontmatter.end() :].strip()
    for part, value in (("name", name), ("description", description)):
        if not value:
            raise BadInput(f"{source} has no {part}.", f"Add `{part}:` to its frontmatter.")
    if not body:
        raise BadInput(f"{source} has nothing below its frontmatter.", "Write the skill there.")
    rule = (_section(body, r"rule[ \t:]*$") or description) if kind.lower() == "rule" else ""
    return SkillDocument(
        name, description, body, rule, f"{when} {_section(body, _OCCASION)}".strip()
    )


def renamed(text: str, name: str) -> str:
    return re.sub(r"(?mi)^name[ \t]*:.*(?:\n[ \t].*)*", f"name: {name}", text, count=1)


def completed(text: str, name: str) -> str:
    """As Claude Code reads a skill: the folder names it, and the first paragraph describes it."""
    text = normalised(text)
    if not is_name(name):
        return text
    if frontmatter := _FRONTMATTER.match(text):
        named = "name" in _fields(frontmatter)
        return text if named else re.sub(r"---[ \t]*\n", f"---\nname: {name}\n", text, count=1)
    opening = _TITLE_AND_PARAGRAPH.match(text[:MAX_BYTES])
    return compose(name, shorten(one_line(opening[1]), 1024), text) if opening else text


def compose(name: str, description: str, body: str) -> str:
    import yaml  # It is slow to load, and `skills status` seldom needs it.

    fields = {"name": name, "description": one_line(description)}
    frontmatter = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\n{frontmatter}---\n\n{body.strip()}\n"


def _fields(frontmatter: re.Match[str]) -> dict[str, str]:
    return {key.lower(): value for key, value in _FIELD.findall(frontmatter[1] or "")}


def _value(written: str) -> str:
    """Each field is read alone, so that a stray colon in one spoils no other."""
    value = written.strip()
    if value.startswith(("'", '"', "|", ">")) and len(value) < _MAX_YAML_CHARACTERS:
        import yaml

        try:
            read = yaml.load(f"field: {value}", yaml.BaseLoader)["field"]
        except (yaml.YAMLError, RecursionError):
            read = value
        return one_line(read if isinstance(read, str) else value)
    # In a sentence "#" is more likely a word, as in "issue #12", than the start of a comment.
    return one_line(re.sub(r"^(\S+)[ \t]+#[ \t].*", r"\1", value))


def _section(body: str, heading: str) -> str:
    found = re.search(rf"(?im)^##+[ \t]+(?:{heading}).*\n((?:{_CODE_BLOCK}|(?!##? ).*\n?)*)", body)
    return found[1].strip() if found else ""


def _files_in(folder: Path) -> list[str]:
    """Their paths in it. It stops as soon as the folder is too large to be a skill."""
    files, folders, entries, size = [], [folder], 0, 0
    while folders:
        for path in sorted(folders.pop().iterdir()):
            if path.name.startswith(".") or path.name == "__pycache__":
                continue
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                raise BadInput(f"{path} is a link or a device.", "Put a real file there.")
            if not path.name.isprintable():
                raise BadInput(f"{folder} has a file named {path.name!a}.", "Rename it.")
            entries, size = entries + 1, size + path.stat().st_size
            _require_small(entries - 1, size, folder)  # SKILL.md does not count.
            if path.is_dir():
                folders.append(path)
            else:
                files.append(path.relative_to(folder).as_posix())
    return files


def _scannable(content: bytes) -> str:
    """Of a binary file only the printable bytes, since the rest would read as hidden characters."""
    readable = content.translate(_ONLY_PRINTABLE) if b"\0" in content else content
    return to_text(readable).replace("\ufffd", " ")


def _require_small(files: int, size: int, source: object) -> None:
    if files > MAX_FILES or size > MAX_FOLDER_BYTES:
        raise BadInput(
            f"{source} has more than {MAX_FILES} files or {MAX_FOLDER_BYTES / 1e6:g} MB.",
            "Leave out what the skill does not need.",
        )
