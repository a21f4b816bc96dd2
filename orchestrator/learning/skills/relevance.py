"""Which skills fit a piece of work, by the words that they share with it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from orchestrator.learning.words import pairs, stem

_MOST_CHARACTERS = 20_000
_LONGEST_STEM = 8  # Enough to tell long words apart, and "transcribe" meets "transcription".
_LEAST_SHARE = 0.15
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_COMMON_WORDS = """
    about add after again agent all also always an and any are as at be because been before being
    but by can change code could create did do does done each every file fix for from get had has
    have how if in into is it its just let like make may me more must my need never new no not now
    of on one only or other our out please project run same set should skill so some such task than
    that the their them then there these they this those to up update use used user using want was
    we were what when whenever where which while who will with without work would write you your
"""


def _stem(word: str) -> str:
    return stem(word)[:_LONGEST_STEM]


@lru_cache(maxsize=1)
def _common() -> frozenset[str]:
    return frozenset(map(_stem, _COMMON_WORDS.split()))


def keywords(text: str) -> set[str]:
    found = set()
    for word in _WORD.findall(text[:_MOST_CHARACTERS].casefold()):
        if word[0] >= "\u3040":
            found.update(pairs(word))
        elif len(word) > 1 and not word.isdigit():
            found.add(_stem(word))
    return found - _common()


def index(name: str, *about: str) -> str:
    """What is stored of a skill: the words of its name, a slash, and its other words."""
    named = keywords(name)
    others = keywords(" ".join(text[:1000] for text in about)) - named
    return " ".join([*sorted(named), "/", *sorted(others)])


def scores(topic: str, indexes: Sequence[str]) -> list[float]:
    """0 for a skill that does not fit. Rare words count more, and those of the name twice."""
    wanted = keywords(topic)
    shared = [wanted.intersection(each.split()) for each in indexes]
    holders = Counter(word for words in shared for word in words)
    weight = {word: math.log(1 + len(indexes) / number) for word, number in holders.items()}

    def score(words: set[str], stored: str) -> float:
        name = stored.partition("/")[0].split()
        in_name, size = words.intersection(name), stored.count(" ")
        enough = len(words) >= _LEAST_SHARE * min(size, len(wanted)) or 2 * len(in_name) > len(name)
        if len(words) + len(in_name) < 2 or not enough:
            return 0
        return math.fsum(weight[word] for word in (*words, *in_name)) / math.sqrt(size + 10)

    return [
        score(words, stored) if words else 0 for words, stored in zip(shared, indexes, strict=True)
    ]
