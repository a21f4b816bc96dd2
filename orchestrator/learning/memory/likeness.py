"""Decides when two wordings are one entry. If in doubt they stay two, so no lesson is lost."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

from orchestrator.learning.words import COMMON, in_order, stem
from orchestrator.system.identity import first_commit_of

_MOST_EXTRA_WORDS = 3
_LEAST_SHARE = 0.7
_NEGATING_WORDS = """
    not no never avoid without dont off except neither nor none rarely seldom stop
    nicht nie kein keine ohne pas jamais sans nunca sin nao sem non niet нет никогда
"""
_NEGATIONS = {*_NEGATING_WORDS.split(), "\u043d\u0435", *"不没沒別别勿非未无無禁なずん안않못말"}
_COMPARISON = re.compile(r"[=!<>]==?|(?<= )[<>](?= )|&&|\|\|")
# What follows these tells "A before B" from "B before A".
_PIVOTS = {"before", "after", "instead", "than", "from", "into", "over", "unless"}


@dataclass(frozen=True)
class WordingShape:
    words: frozenset[str]
    decisive: tuple[str, ...]
    """Numbers, operators, and negations and pivots with the word that each governs, in order."""

    def is_like(self, other: "WordingShape") -> bool:
        """One says all that the other does, and little more. A swapped word makes them differ."""
        fewer, more = sorted((self.words, other.words), key=len)
        return (
            self.decisive == other.decisive
            and bool(fewer)
            and fewer <= more
            and len(more) - len(fewer) <= _MOST_EXTRA_WORDS
            and len(fewer) >= _LEAST_SHARE * len(more)
        )

    def word_groups(self) -> list[list[str]]:
        """A shape that is like this one has every word of at least one group.

        That holds because there is one group more than it may lack words.
        """
        words = sorted(self.words)
        may_lack = min(_MOST_EXTRA_WORDS, len(words) - math.ceil(_LEAST_SHARE * len(words)))
        return [words[start :: may_lack + 1] for start in range(may_lack + 1)]


@lru_cache(maxsize=4096)
def shape_of(text: str) -> WordingShape:
    words, decisive, governor = set(), [], ""
    for word in in_order(text):
        if word in _NEGATIONS or word in _PIVOTS:
            governor += "not " if word in _NEGATIONS else f"{word} "
        elif word not in COMMON:
            words.add(stem(word))
            if stem(word) == "run":  # "Before running tests" is "before tests".
                continue
            if governor or word.isdigit():
                decisive.append(governor + stem(word))
            governor = ""
    return WordingShape(frozenset(words), (*decisive, governor, *_COMPARISON.findall(text)))


def wording_id(project: str, text: str) -> str:
    """The same on every machine, whatever the remote, the letter case and the final full stop."""
    key = f"{first_commit_of(project)}\0{text.casefold().rstrip('.!。 ')}"
    return blake2b(key.encode(), digest_size=6).hexdigest()


def fingerprint(text: str) -> str:
    """It stands for a wording in the committed forgotten.txt, so it must never change."""
    return wording_id("", text)


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, len(one | other))
