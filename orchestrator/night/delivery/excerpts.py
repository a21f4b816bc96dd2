"""Picks the few lines of a failure, or of an agent's closing words, that a reader needs."""

import re

from orchestrator.adapters.runners.failures import telling_line
from orchestrator.core.checks import excerpt
from orchestrator.core.text import abridge, one_line

_COMPARED = re.compile(r"\s*(?:[Ee]xpected|[Rr]eceived|[Aa]ctual|got|left|right):? +\S")
_LINES_AFTER = 6
_PASSING_TEST = re.compile(
    r"^\s*(?:[✔✓√]|ok\b|PASS\b|--- PASS|=== RUN|\(pass\))|\bPASSED\b|\.\.\. ok$"
)
_CAVEAT = re.compile(
    r"n['\u2019]t\b|\b(?:not|no|never|nothing|cannot|un(?:tested|verified|checked|sure|able|clear)"
    r"|assum\w+|but|however|although|except|only|still|may|might|skipped|left|caveats?|risk\w*"
    r"|note|limitations?|todo)\b",
    re.IGNORECASE,
)
_LINE_START = re.compile(r"^\s*(?:#{1,6} +|> ?|[-*+] +(?:\[[ xX]\] +)?|\d{1,3}[.)] +)")
_BOLD = re.compile(r"(?<![\w`*(])\*\*(\w[^*\n]*)\*\*(?!\w)")
_LONGEST_OUTPUT = 1200
_WORDS_SHOWN = 450
_CAVEATS_SHOWN = 900


def assertion_in(failure: str) -> str:
    """One line that says what was wrong, with the values that were compared."""
    lines = without_passing_tests(failure).splitlines()
    if (at := telling_line(lines)) is None:
        return one_line(next((line for line in reversed(lines) if line.strip()), ""))
    compared = filter(_COMPARED.match, lines[at + 1 : at + 1 + _LINES_AFTER])
    return one_line(" ".join([re.sub(r"^E\s+", "", lines[at]), *compared]))


def without_passing_tests(output: str) -> str:
    return "\n".join(line for line in output.splitlines() if not _PASSING_TEST.search(line))


def of_output(output: str) -> str:
    return excerpt(without_passing_tests(output), _LONGEST_OUTPUT)


def statements(text: str) -> list[str]:
    """The paragraphs and list items of some Markdown, each on a line and without its marker."""
    found: list[str] = []
    is_open = False
    for line in text.splitlines():
        words = one_line(_BOLD.sub(r"\1", _LINE_START.sub("", line)))
        if not re.search(r"\w", words) or words.startswith("```"):
            is_open = False
        elif is_open and not _LINE_START.match(line):
            found[-1] += f" {words}"
        else:
            found.append(f"{words.rstrip(':')}:" if line.startswith("#") else words)
            is_open = not line.startswith("#")
    return found


def as_paragraph(text: str) -> str:
    unique = dict.fromkeys(statements(text))  # A second answer may repeat the first.
    return " ".join(each if each[-1] in ".!?:…。" else f"{each}." for each in unique)


def closing_words(text: str) -> str:
    """Long words keep their start, their last sentence and their caveats.

    A list under a line such as "Not tested:" is a caveat too.
    """
    if len(whole := as_paragraph(text)) <= _WORDS_SHOWN:
        return whole
    sentences = re.split(r"(?<=[.!?:。]) ", whole)
    kept, under_a_caveat = {0, len(sentences) - 1}, False
    for at, sentence in enumerate(sentences):
        is_caveat = bool(_CAVEAT.search(sentence))
        under_a_caveat = is_caveat if sentence.endswith(":") else under_a_caveat
        if is_caveat or under_a_caveat:
            kept.add(at)
    room = _WORDS_SHOWN - sum(len(sentences[at]) for at in kept)
    for at, sentence in enumerate(sentences):
        if at not in kept and (room := room - len(sentence)) >= 0:
            kept.add(at)
    parts = ("… " * (at > 0 and at - 1 not in kept) + sentences[at] for at in sorted(kept))
    return abridge(" ".join(parts), _WORDS_SHOWN + _CAVEATS_SHOWN)
