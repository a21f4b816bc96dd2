"""Finds and masks what a private report said, in anything that is about to be published."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

from orchestrator.state.privacy.fingerprints import (
    TITLE,
    Decoded,
    Fingerprint,
    RunFinder,
    identifiers_in,
    print_of_having_titles,
    prints_in,
    titles_in,
)
from orchestrator.state.privacy.index import PrivateIndex
from orchestrator.system.git import Git
from orchestrator.system.project import Project

MASK = "[private]"
# A mask stays within one of these, so that lines, code spans, tables and JSON keep their shape.
_PLAIN_STRETCH = re.compile(r"[^\n\r`|]+")
_JSON_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?')
_KEYS_OF_COMMANDS = ("verify", "mayChange")
_TAG = re.compile(r"<style.*?</style>|<[^>]*>", re.DOTALL)
_LARGEST_SOURCE_FILE = 2_000_000
_ASKED_AT_ONCE = 5000
_MOST_TESTED_QUICKLY = 1000

_Span = tuple[int, int]


@dataclass(frozen=True)
class Leak:
    start: int
    end: int
    kind: str
    """Such as "an address"."""


class PrivateText:
    def __init__(self, project: Project, code: str | None, is_off: bool = False) -> None:
        """What the commit `code` already holds, such as an error message, is not private.

        With `is_off` it finds nothing, for a page that stays on this machine.
        """
        self._is_off = is_off
        self._project = project
        self._code = code
        self._index = PrivateIndex(project)
        self._in_code: dict[int, bool] = {}

    @cached_property
    def _owners(self) -> list[int]:
        return [] if self._is_off else self._index.guarded_owners()

    def __bool__(self) -> bool:
        """Whether there is anything to look for."""
        return bool(self._owners)

    @cached_property
    def _has_titles(self) -> bool:
        return bool(self._index.known([print_of_having_titles()], self._owners))

    def allow_titles_in(self, output: str) -> None:
        """An error that the committed tests print is there for anybody who runs them."""
        if self._has_titles:
            self._in_code |= {item.value: True for item in titles_in(Decoded(output).text)}

    def leaks(self, text: str, known: str = "", is_prose: bool = False) -> list[Leak]:
        """In order, and apart from each other. `known` is a file of the code to look in first.

        An item's short title counts only in prose. Code may need it, as a label or an error.
        """
        if not self:
            return []
        decoded = Decoded(text)
        found = list(self._known(prints_in(decoded.text)))
        found += self._known(titles_in(decoded.text)) if is_prose and self._has_titles else ()
        self._look_in_code(
            [item for item in found if item.value not in self._in_code], decoded, known
        )
        # A few of the report's words around an error message make no run with it.
        held = _merged(item for item in found if item.words and self._in_code[item.value])
        ends = [leak.end for leak in held]

        def is_private(item: Fingerprint) -> bool:
            after = bisect_right(ends, item.start)
            touches = item.words and after < len(held) and held[after].start < item.end
            return not (self._in_code[item.value] or touches)

        leaks = _merged(filter(is_private, found))
        return [Leak(*decoded.written_span(leak.start, leak.end), leak.kind) for leak in leaks]

    def mask(self, text: str) -> str:
        stretches = (match.span() for match in _PLAIN_STRETCH.finditer(text))
        return _masked(text, self.leaks(text, is_prose=True), stretches)

    def mask_json(self, text: str) -> str:
        """Only within values that are strings."""
        text = _masked(text, self.leaks(text), _values_in(text))
        if not self._has_titles:
            return text
        return _masked(text, self.leaks(text, is_prose=True), _values_in(text, _KEYS_OF_COMMANDS))

    def mask_document(self, document: dict[str, Any]) -> dict[str, Any]:
        masked: dict[str, Any] = json.loads(
            self.mask_json(json.dumps(document, ensure_ascii=False))
        )
        return masked

    def mask_html(self, page: str) -> str:
        """Only between tags."""
        shown = _TAG.sub(lambda tag: "<" * len(tag[0]), page)
        stretches = (match.span() for match in re.finditer(r"[^<\n]+", shown))
        return _masked(page, self.leaks(shown, is_prose=True), stretches)

    def _known(self, prints: Iterator[Fingerprint]) -> Iterator[Fingerprint]:
        while batch := list(islice(prints, _ASKED_AT_ONCE)):
            known = self._index.known({item.value for item in batch}, self._owners)
            yield from (item for item in batch if item.value in known)

    def _look_in_code(self, found: list[Fingerprint], decoded: Decoded, first: str) -> None:
        wanted = {item.value for item in found}
        runs = {item.words: item.value for item in found if item.words}
        titles = {item.value for item in found if item.kind == TITLE}
        finder, identifiers = RunFinder(runs), wanted - set(runs.values()) - titles
        missing, may_hold = set(wanted), _quick_test(found, decoded.text)
        for text in chain([first], self._source_texts()) if wanted else ():
            if not may_hold(text):
                continue
            plain = Decoded(text).text
            missing.difference_update(runs[run] for run in finder.found_in(plain))
            if not identifiers.isdisjoint(missing):
                missing.difference_update(item.value for item in identifiers_in(plain))
            if not titles.isdisjoint(missing):
                missing.difference_update(item.value for item in titles_in(plain))
            if not missing:
                break
        self._in_code |= {value: value not in missing for value in wanted}

    @cached_property
    def _pushed(self) -> str:
        """The latest ancestor of the code that a remote has, or else a name that is no commit's."""
        code = self._code or "HEAD"
        listed = self._project.git("rev-list", "--boundary", code, "--not", "--remotes").split()
        boundary = (name[1:] for name in listed if name[0] == "-")
        return next(boundary, "0" * 40) if listed else code

    def _source_texts(self) -> Iterator[str]:
        """The paths, and each file. Of a private report that is committed, only what is pushed."""
        git, reports = self._project.git, self._index.names()
        files = dict(_files_of(git, self._code)) if self._code else {}
        yield "\n".join(files)
        for path, blob in files.items():
            found = git.object(f"{self._pushed}:{path}" if path in reports else blob)
            if found and b"\0" not in found.content[:8000]:
                yield found.content.decode(errors="replace")


def find_private_text(
    git: Git, private: PrivateText, old: str, new: str, only: Collection[str] | None = None
) -> str | None:
    """A sentence on the first find between two trees, in words that may be published."""
    listed = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", old, new)
    for path in git.fields(*listed) if private else ():
        if only is not None and path not in only:
            continue
        before = git.read(old, path)
        if before is None and (leaks := private.leaks(path)):
            return f"The name {private.mask(path)} holds {leaks[0].kind} from a private report."
        text = git.read(new, path) or ""
        if leaks := private.leaks(text, known=before or ""):
            line = text.count("\n", 0, leaks[0].start) + 1
            return f"{path}, line {line}, holds {leaks[0].kind} from a private report."
    return None


def _values_in(document: str, but_for: Collection[str] = ()) -> Iterator[_Span]:
    """The JSON's strings that are no keys, and do not stand under one of `but_for`."""
    key = ""
    for match in _JSON_STRING.finditer(document):
        if match[2]:
            key = match[1]
        elif key not in but_for:
            yield match.span(1)


def _quick_test(found: list[Fingerprint], text: str) -> Callable[[str], bool]:
    """Whether a file has enough of the words of any find. Few have, which spares reading them."""
    if len(found) > _MOST_TESTED_QUICKLY:
        return bool
    needs = [
        (set(re.findall(r"[a-z]{3,}", text[item.start : item.end].lower())), 2 if item.words else 0)
        for item in found
    ]
    vocabulary = {word for words, _ in needs for word in words}

    def may_hold(source: str) -> bool:
        lowered = source.lower().replace("'", "")
        absent = {word for word in vocabulary if word not in lowered}
        return any(len(words & absent) <= spare for words, spare in needs)

    return may_hold


def _files_of(git: Git, commit: str) -> Iterator[tuple[str, str]]:
    for item in git.fields("ls-tree", "-r", "-z", "-l", "--full-tree", commit):
        described, _, path = item.partition("\t")
        _, kind, blob, size = described.split()
        if kind == "blob" and size.isdigit() and int(size) <= _LARGEST_SOURCE_FILE:
            yield path, blob


def _merged(prints: Iterable[Fingerprint]) -> list[Leak]:
    leaks: list[Leak] = []
    for item in sorted(prints, key=lambda item: item.start):
        if leaks and item.start < (last := leaks[-1]).end:
            leaks[-1] = Leak(last.start, max(last.end, item.end), last.kind)
        else:
            leaks.append(Leak(item.start, item.end, item.kind))
    return leaks


def _masked(text: str, leaks: list[Leak], stretches: Iterable[_Span]) -> str:
    pieces, at = [], 0
    ends, starts = [leak.end for leak in leaks], [leak.start for leak in leaks]
    for first, last in stretches if leaks else ():
        for leak in leaks[bisect_right(ends, first) : bisect_left(starts, last)]:
            start, end = max(first, leak.start), min(last, leak.end)
            # A list's bullet or a quotation's mark at the start of a line stays.
            if word := re.search(r"[\w\\&%+(]", text[start:end]):
                pieces += [text[at : start + word.start()], MASK]
                at = end
    return "".join([*pieces, text[at:]])
