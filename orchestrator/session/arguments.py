"""Splits what follows `/compound-loop` into options and a prompt, which stays as it was typed."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from orchestrator.core.checks import syntax_error
from orchestrator.core.text import one_line, shorten, utf16_length

USAGE = (
    "/compound-loop PROMPT [--max-iterations N] [--completion-promise TEXT] [--verify CMD]... "
    "[--no-checks]\n/compound-loop --resume"
)
# With a failure's output beside it, this still reaches the model whole.
LONGEST_ARGUMENTS = 30_000
LONGEST_PROMISE = 500

_WITH_VALUE = ("--max-iterations", "--completion-promise", "--verify")
_FLAGS = (*_WITH_VALUE, "--no-checks")
# Easily guessed for ours. Taken as text, they would leave the loop without its limit.
_OTHER_NAMES = re.compile("limit|max-(?:turns|loops|tries|attempts|rounds|steps)")
_ENDS_THE_PROMPT = re.compile(r"(?:=|\s+)\d+\s*(?:$|--)")
_OPENS_A_VALUE = re.compile(r"""\s--(?:verify|completion-promise)(?:=|\s+)["']$""")
_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'|“[^“”]*”"""
_TOKEN = re.compile(
    rf"(?<!\w)(?:```.*?```|`[^`]*`|{_QUOTED})(?!\w)"
    r"|(?<!\S)(?P<flag>(?:--?|[\u2013\u2014])[A-Za-z][\w-]*|--)(?=[\s=:]|$)",
    re.DOTALL,
)
_VALUE = re.compile(rf"""(?:=|\s+)(?:({_QUOTED})|((?!--)[^\s"'“]\S*))(?!\S)""", re.DOTALL)
_AS_TEXT = "If it is part of the prompt, put it in `backticks`."


class Refused(Exception):
    """A loop cannot start as it was asked for. The message gives the cause and the next step."""


@dataclass(frozen=True)
class LoopRequest:
    prompt: str
    limit: int = 0
    promise: str = ""
    verify: tuple[str, ...] = ()
    no_checks: bool = False
    resume: bool = False


def parse_arguments(text: str) -> LoopRequest:
    if utf16_length(text) > LONGEST_ARGUMENTS:
        raise Refused(
            f"The prompt is longer than {LONGEST_ARGUMENTS:,} characters. "
            "Put it in a file, and name that file in the prompt."
        )
    if text.strip() == "--resume":
        return LoopRequest("", resume=True)
    prompt, options = _split("" if text.strip() == "--help" else text)
    if not prompt:
        raise Refused(f"Give a prompt:\n{USAGE}")
    limit = options.get("--max-iterations", ["0"])[-1]
    if not re.fullmatch("[0-9]{1,9}", limit):
        raise Refused(
            f'--max-iterations needs a whole number, and got "{shorten(limit, 40)}". '
            "Use 0 for no limit."
        )
    promise = options.get("--completion-promise")
    return LoopRequest(
        prompt,
        int(limit),
        usable_promise(promise[-1]) if promise else "",
        tuple(options.get("--verify", ())),
        no_checks="--no-checks" in options,
    )


def usable_promise(text: str) -> str:
    """The phrase as it is matched. One that was given with its tags loses them."""
    phrase = one_line(re.sub(r"(?s)^\s*<promise>(.*)</promise>\s*$", r"\1", text))
    if not phrase or len(phrase) > LONGEST_PROMISE or re.search("</?promise>", phrase):
        raise Refused(
            f"--completion-promise needs a phrase of 1 to {LONGEST_PROMISE} characters, "
            "with no <promise> tag inside it."
        )
    return phrase


def require_runnable(verify: Iterable[str]) -> None:
    """One that is blank would always pass, and one that the shell cannot read never would."""
    for command in verify:
        if not command.strip() or "\0" in command:
            raise Refused("--verify needs a shell command.")
        if error := syntax_error(command):
            fault = shorten(one_line(error), 300)
            raise Refused(
                f"--verify `{shorten(command, 200)}` is not valid shell: {fault}. Mend it."
            )


def _split(text: str) -> tuple[str, dict[str, list[str]]]:
    options: dict[str, list[str]] = {}
    prompt, taken, at = "", 0, 0
    while token := _TOKEN.search(text, at):
        flag, at = token["flag"], token.end()
        if not flag:
            # A stray quote, as in the '90s, must not pair with the one that opens a value.
            if _OPENS_A_VALUE.search(token[0]) and text[at : at + 1].strip():
                at = token.start() + 1
            continue
        before = text[taken : token.start()]
        has_begun = bool((prompt + before).strip())
        if flag == "--" and not has_begun:
            return text[at:].strip(), options
        if flag not in _FLAGS:
            is_last = bool(_ENDS_THE_PROMPT.match(text, at))
            _refuse_if_meant_as_option(flag, not before.strip(), is_last)
            continue
        value, at = _value(flag, text, at, has_begun)
        options.setdefault(flag, []).append(value)
        # Within a prompt, as in `git rev-parse --verify HEAD`, its value must not be run.
        if (
            flag in ("--verify", "--no-checks")
            and has_begun
            and re.match(r"\s*(?!--)\S", text[at:])
        ):
            raise Refused(f"{flag} goes before or after the prompt, not inside it. {_AS_TEXT}")
        prompt, taken = prompt + before.rstrip(" \t"), at
    prompt = (prompt + text[taken:]).strip()
    is_quoted = re.fullmatch(_QUOTED, prompt, re.DOTALL)
    return (_unquoted(prompt).strip() if is_quoted else prompt), options


def _value(flag: str, text: str, at: int, prompt_has_begun: bool) -> tuple[str, int]:
    if flag not in _WITH_VALUE:
        if text.startswith("=", at):
            raise Refused(f"{flag} takes no value. Leave out the `=` and what follows it.")
        return "", at
    found = _VALUE.match(text, at)
    value = found and (found[2] or _unquoted(found[1]))
    if not found or not value or not value.strip():
        raise Refused(
            f'{flag} needs a value: one word, or several in "quotes". Inside those, write \\" '
            "for a quote."
        )
    more_words = re.match(r"[ \t]+(?!--)\S", text[found.end() :])
    if found[2] and more_words and prompt_has_begun and flag != "--max-iterations":
        raise Refused(
            f'It is unclear where the value of {flag} ends. Put the value in "quotes". {_AS_TEXT}'
        )
    return value, found.end()


def _unquoted(quoted: str) -> str:
    inner = quoted[1:-1]
    return re.sub(r'\\(["\\])', r"\1", inner) if quoted[0] == '"' else inner


def _refuse_if_meant_as_option(
    word: str, stands_among_options: bool, ends_with_number: bool
) -> None:
    """Another program's flag, as in `git push --force`, is part of the prompt."""
    name = word.lstrip("-\u2013\u2014").lower().replace("_", "-")
    names = [flag[2:] for flag in _FLAGS]
    near = difflib.get_close_matches(name, names, n=1, cutoff=0.75) or [
        known for known in names[:2] if len(name) > 2 and name in known
    ]
    if near and name != "no-verify":
        raise Refused(f"{shorten(word, 40)} is no option. Did you mean --{near[0]}? {_AS_TEXT}")
    guessed = ends_with_number and _OTHER_NAMES.fullmatch(name)
    if (stands_among_options or guessed) and word.startswith("--") and name:
        raise Refused(f"{shorten(word, 40)} is no option. {_AS_TEXT}\n{USAGE}")
