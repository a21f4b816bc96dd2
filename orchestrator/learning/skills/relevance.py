"""Which skills fit a piece of work, by the words that they share with it."""

import math
from collections import Counter
from collections.abc import Sequence

from orchestrator.learning.words import COMMON, asked, stem

_MOST_CHARACTERS = 20_000
_LONGEST_STEM = 8  # Enough to tell long words apart, and "transcribe" meets "transcription".
_LEAST_SHARE = 0.15
# Nearly every task and every skill's description has some of these.
_WORDS_OF_ANY_TASK = """
    add again agent change code create done file fix get like make never new out project run same
    set skill such task up update user want whenever without work write
"""


def keywords(text: str) -> set[str]:
    # In lower case "GitHub" stays one word. With its parts, it alone would make a skill fit.
    words = asked(text[:_MOST_CHARACTERS].casefold().replace("_", " "))
    common = set(map(stem, [*COMMON, *_WORDS_OF_ANY_TASK.split()]))
    telling = (word for word in words if len(word) > 1 and not word.isdigit())
    return {word[:_LONGEST_STEM] for word in telling if word not in common}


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
