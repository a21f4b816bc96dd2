"""Splits text of any script into the words that are indexed, asked for and compared."""

import re
import unicodedata
from zlib import crc32

from orchestrator.learning.words import pairs, stem

# Scripts that put no space between words, or glue endings on: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+(?:\+\+|(?<=\b[A-Za-z])#)?)")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f]")
_CONTRACTED_NOT = re.compile(r"(?:can|won|n)['\u2019]t\b|cannot\b")
_COMMON_WORDS = """
    a about after all already also always an and any are as at be because been before being but by
    can could did do does each every first for from had has have here how i if in into is it its
    just let may me more most must my need needed needs no not now of on one only or other our
    please remember require required requires s should so some sure than that the their them then
    there these they this those to too us use used uses using very was we were what when where which
    while who why will with would you your
"""
COMMON = frozenset(_COMMON_WORDS.split())
FAILURE = "#failure"


def tag(name: str, value: str) -> str:
    """A word of the index that no text can hold, for filters that FTS5 applies by itself."""
    return f"#{name}{crc32(value.encode(errors='replace'))}"


def indexed(text: str) -> list[str]:
    """With the parts of `camelCase` and `snake_case`, and each unspaced character and pair."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(_plain(text)):
        found += [*unspaced, *pairs(unspaced)] if unspaced else _with_parts(word)
    return found


def asked(text: str) -> list[str]:
    """Without repeats, and without common words unless there are no others."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(_plain(text)):
        found += (pairs(unspaced) or [unspaced]) if unspaced else _with_parts(word)
    return list(dict.fromkeys([word for word in found if word not in COMMON] or found))


def in_order(text: str) -> list[str]:
    found: list[str] = []
    text = _plain(text).casefold()
    for unspaced, word in _WORD.findall(_CONTRACTED_NOT.sub(" not", text)):
        found += list(unspaced) if unspaced else [word]
    return found


def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in in_order(text) if word not in COMMON)


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _with_parts(word: str) -> list[str]:
    whole = word.casefold()
    if "_" not in word and (word[1:] == whole[1:] or word.isupper()):
        return [whole]
    parts = _PART.findall(word) if word.isascii() else word.split("_")
    return list(dict.fromkeys([whole, *(part.casefold() for part in parts if part)]))
