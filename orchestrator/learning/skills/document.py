"""Reads a SKILL.md as people write it, which is not always as valid YAML."""

import re
from dataclasses import dataclass

from orchestrator.core.text import one_line, shorten
from orchestrator.system.errors import BadInput

MAX_BYTES = 65_536
_MAX_YAML_CHARACTERS = 8000
_NAME = re.compile(r"[a-z][a-z0-9-]{0,63}")
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"(?m)^([\w-]+)[ \t]*:(.*(?:\n[ \t].*|\n(?=\n[ \t]))*)")
_TITLE_AND_PARAGRAPH = re.compile(r"\s*+(?:#+ .*\n\s*+)++((?:[ \t]*[^\s#`].*\n?)+)")
_CODE_BLOCK = r"```.*\n(?:(?!```).*\n)*+```.*\n?"
_OCCASION = r"when to use|when this fires|triggers?\b"


@dataclass(frozen=True)
class Document:
    name: str
    description: str
    body: str
    rule: str
    """What is injected. Empty for a procedure."""
    occasion: str
    """What it says of when it applies, beside the description."""


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def require_name(name: str, source: object) -> None:
    if not is_name(name):
        raise BadInput(
            f"{source}: {shorten(name, 80)!r} cannot be a skill's name.",
            "Use up to 64 lowercase letters, digits and hyphens, starting with a letter.",
        )


def normalised(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse(text: str, source: object) -> Document:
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
    return Document(name, description, body, rule, f"{when} {_section(body, _OCCASION)}".strip())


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


def compose(name: str, description: str, body: str, rule: bool = False) -> str:
    import yaml

    fields = {"name": name, "description": one_line(description)}
    fields |= {"kind": "rule"} if rule else {}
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
