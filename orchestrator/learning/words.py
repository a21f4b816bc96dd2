"""What the skills and the memory both take for one word. Their stores hold the results."""

import re
from functools import lru_cache


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Only good enough to tell that "retry", "retries" and "retrying" are one word."""
    word = re.sub(r"(?<=\w{3})(?:ies|ied|ing|ed|(?<!s)s)$", "", word)
    word = re.sub(r"(?<=\w{3})(?:ion|[eyi])$", "", word)
    return re.sub(r"(?<=\w{2})(\D)\1$", r"\1", word)


def pairs(signs: str) -> list[str]:
    """They stand for words in a script that has no spaces."""
    return [signs[at : at + 2] for at in range(len(signs) - 1)]
