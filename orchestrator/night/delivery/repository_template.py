"""Reads the repository's pull request template, and puts our answers under its headings.

Its text is data like any other, so it is written anew as inert Markdown, with no box ticked.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec
import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from orchestrator.core.text import fenced, unix_line_ends
from orchestrator.night.delivery import markdown
from orchestrator.system.git import Git

Topic = Literal["what", "why", "notes", "evidence"]

_FOLDERS = (".gitea/", ".forgejo/", ".github/", "", "docs/")
_FILE = re.compile(r"pull_request_template(?:\.(?:md|markdown|txt|ya?ml))?", re.IGNORECASE)
_LONGEST_TEMPLATE = 20_000
_LONGEST_FILLED = 12_000
_FRONT_MATTER = re.compile(r"\A-{3,}[ \t]*\n\w+:.*?\n-{3,}[ \t]*$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_BOX = re.compile(r"\[[ xX]?\] *")
_BOLD_LINE = re.compile(r"(?:[-*] )?(\*\*|__)([^*_\n]+)\1:?")
# The first that matches decides, so "Type of change" is not asked for the summary.
_TOPICS: tuple[tuple[Topic | None, str], ...] = (
    (None, r"check ?list|\b(?:types?|kind)\b|screenshot|breaking|release|changelog|user.facing"),
    ("evidence", r"\btest(?:s|ed|ing)?\b|verif|validat|\bqa\b|evidence|proof"),
    (None, r"(?:related|linked|which) issue|^(?:issues?|tickets?|fixes|closes)\W*$"),
    ("notes", r"reviewer|\bnotes?\b|additional|other info|anything else|\brisks?\b|caveat"),
    ("what", r"summary|descri|overview|\bwhat\b|\bchanges?\b|solution|purpose"),
    ("why", r"\bwhy\b|motivation|context|background|problem|rationale|reason"),
)
_UNANSWERED = "*Not answered by compound.*"


@dataclass
class TemplateSection:
    heading: str = ""
    level: int = 2
    blocks: list[str] = field(default_factory=list)
    """Its own text, already made inert."""

    @property
    def topic(self) -> Topic | None:
        return next((t for t, words in _TOPICS if re.search(words, self.heading.lower())), None)

    @property
    def boxes(self) -> list[str]:
        return [block for block in self.blocks if block.lstrip().startswith("- [ ] ")]


class _FormOption(msgspec.Struct):
    label: str = ""


class _FormAttributes(msgspec.Struct):
    label: str = ""
    options: list[_FormOption | str | int | float] = []


class _FormField(msgspec.Struct):
    attributes: _FormAttributes = msgspec.field(default_factory=_FormAttributes)


class _Form(msgspec.Struct):
    """Gitea's template in YAML."""

    body: list[_FormField]


def template_at(git: Git, commit: str) -> list[TemplateSection]:
    """Empty if there is none, or if it cannot be read."""
    folders = (folder for folder in _FOLDERS if folder)
    listed = git.fields("ls-tree", "-z", "--name-only", "--full-tree", commit, ".", *folders)
    for path in _candidates(listed):
        if (text := git.read(commit, path)) is None:
            path = _default_in(git, commit, path)
            text = git.read(commit, path) if path else None
        if text and len(text) <= _LONGEST_TEMPLATE:
            return form_sections(text) if re.search(r"(?i)\.ya?ml$", path) else sections_of(text)
    return []


def _candidates(paths: Sequence[str]) -> Iterator[str]:
    """A folder of templates comes after a file, since a forge applies only the file by itself."""
    named = [
        path
        for folder in _FOLDERS
        for path in paths
        if path.startswith(folder) and _FILE.fullmatch(path.removeprefix(folder))
    ]
    yield from sorted(named, key=lambda path: "." not in path.rpartition("/")[2])


def _default_in(git: Git, commit: str, folder: str) -> str:
    """Among several with other names, the choice is a person's."""
    paths = git.fields("ls-tree", "-z", "--name-only", "--full-tree", commit, f"{folder}/")
    usual = re.compile(r"(?i)/(?:default|pull_request_template)\.md$")
    return paths[0] if len(paths) == 1 else next(filter(usual.search, paths), "")


def form_sections(text: str) -> list[TemplateSection]:
    try:
        form = msgspec.convert(yaml.safe_load(text), _Form)
    except (yaml.YAMLError, ValueError, RecursionError):
        return []
    sections = []
    for asked in (each.attributes for each in form.body if each.attributes.label):
        labels = (o.label if isinstance(o, _FormOption) else str(o) for o in asked.options)
        sections.append(TemplateSection(asked.label, 3, [_item(f"[ ] {o}", 1) for o in labels]))
    return sections


def sections_of(text: str) -> list[TemplateSection]:
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", unix_line_ends(text)))
    tokens = MarkdownIt("commonmark").parse(text)
    sections, depth = [TemplateSection()], 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        depth += token.nesting if token.type.startswith("list_item") else 0
        blocks = sections[-1].blocks
        if token.type in ("fence", "code_block"):
            blocks.append(fenced(token.content, re.sub(r"[^\w-].*", "", token.info)))
        elif token.type == "html_block":
            blocks.append(markdown.plain(_TAG.sub("", token.content)))
        elif token.type == "inline" and before:
            words = _words_of(token)
            if before.type == "heading_open":
                sections.append(TemplateSection(words, int(before.tag[1])))
            elif depth <= 1 and _BOLD_LINE.fullmatch(token.content) and not _BOX.match(words):
                sections.append(TemplateSection(words, 3))
            else:
                blocks.append(_item(words, depth) if depth else markdown.prose(words))
    for section in sections:
        section.blocks = list(filter(None, section.blocks))
    return [section for section in sections if section.heading or section.blocks]


def _words_of(inline: Token) -> str:
    """Of a link only its label stays, and of an image or HTML nothing."""
    forms = {"text": "{}", "code_inline": "`{}`", "softbreak": " ", "hardbreak": " "}
    return "".join(forms.get(each.type, "").format(each.content) for each in inline.children or ())


def _item(words: str, depth: int) -> str:
    box = _BOX.match(words)
    text = markdown.prose(words[box.end() :] if box else words)
    return f"{'  ' * (depth - 1)}- {'[ ] ' * bool(box)}{text}"


def filled(sections: Sequence[TemplateSection], answers: Mapping[Topic, str]) -> str:
    """An answer that no heading asks for follows the one before it, or else comes first."""
    places: dict[Topic | None, int] = {}
    for at, section in enumerate(sections):
        is_only_a_title = not section.blocks and _has_subsections(sections, at)
        if not (is_only_a_title and section.topic in (s.topic for s in sections[at + 1 :])):
            places.setdefault(section.topic, at)
    under: dict[int, list[str]] = {}
    place = -1
    for topic, answer in answers.items():
        if answer.strip():
            place = places.get(topic, place)
            under.setdefault(place, []).append(answer.strip())
    parts, room = under.get(-1, []), _LONGEST_FILLED
    for at, section in enumerate(sections):
        own = _joined(section.boxes if at in under else section.blocks)
        if (room := room - len(own)) < 0:
            own = ""
        if section.heading:
            parts.append(f"{'#' * section.level} {markdown.prose(section.heading, 200)}")
        parts += [*under.get(at, ()), own]
        if section.heading and not (at in under or section.boxes or _has_subsections(sections, at)):
            parts.append(_UNANSWERED)
    return "\n\n".join(filter(None, parts))


def _has_subsections(sections: Sequence[TemplateSection], at: int) -> bool:
    return any(later.level > sections[at].level for later in sections[at + 1 : at + 2])


def _joined(blocks: Sequence[str]) -> str:
    """The items of a list stand on consecutive lines."""
    return re.sub(r"(?m)^( *- .*)\n(?=\n *- )", r"\1", "\n\n".join(blocks))
