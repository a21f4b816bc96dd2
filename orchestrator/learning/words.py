"""Splits text of any script into the words that the skills and the memory index and compare.

Both store the results, so a change here needs a new version of each one's index.
"""

import re
import unicodedata
from functools import lru_cache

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
# Snowball would take each for a word of another meaning, such as "contain" or "import".
_UNSTEMMED_WORDS = """
    container containers follower followers important positive presentation presentations settings
"""
_UNSTEMMED = frozenset(_UNSTEMMED_WORDS.split())


def indexed(text: str) -> list[str]:
    """Stems, with those of the parts of `camelCase` and `snake_case`.

    An unspaced script gives each character and each pair of characters.
    """
    found: list[str] = []
    for unspaced, word in _split(text):
        found += [*unspaced, *_pairs(unspaced)] if unspaced else map(stem, _with_parts(word))
    return found


def asked(text: str) -> list[str]:
    """What to look for among the `indexed`: no repeats, and common words only if that is all."""
    found: list[str] = []
    for unspaced, word in _split(text):
        found += (_pairs(unspaced) or [unspaced]) if unspaced else _with_parts(word)
    telling = [word for word in found if word not in COMMON]
    return list(dict.fromkeys(map(stem, telling or found)))


def in_order(text: str) -> list[str]:
    """Every word in lower case and unstemmed, with "n't" spelled out."""
    found: list[str] = []
    for unspaced, word in _split(_CONTRACTED_NOT.sub(" not", _unaccented(text).casefold())):
        found += list(unspaced) if unspaced else [word]
    return found


def stems(text: str) -> frozenset[str]:
    """Of all but the common words."""
    return frozenset(stem(word) for word in in_order(text) if word not in COMMON)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """What "retry", "retries" and "retrying" have in common. `word` is in lower case."""
    import snowballstemmer  # It loads every language, which `skills status` should not wait for.

    if word in _UNSTEMMED:
        return word.removesuffix("s")
    # A stemmer holds the word that it works on, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def _split(text: str) -> list[tuple[str, str]]:
    """Each is either a run of an unspaced script or a word, and the other half is empty."""
    return _WORD.findall(_unaccented(text))


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _pairs(characters: str) -> list[str]:
    return [characters[at : at + 2] for at in range(len(characters) - 1)]


def _with_parts(word: str) -> list[str]:
    whole = word.casefold()
    if "_" not in word and (word[1:] == whole[1:] or word.isupper()):
        return [whole]
    parts = _PART.findall(word) if word.isascii() else word.split("_")
    return list(dict.fromkeys([whole, *(part.casefold() for part in parts if part)]))
