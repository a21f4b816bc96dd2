"""Looks for what no skill may hold. It catches known shapes; it cannot prove a text harmless."""

import re
import unicodedata
from collections.abc import Iterator

from orchestrator.errors import BadInput
from orchestrator.redaction import find_secrets
from orchestrator.session.redaction import PASSWORD_IN_URL, is_secret

_SHELL = r"(?:[\w/]{0,30}/)?(?:(?:ba|z|da|k|fi)?sh|iex|invoke-expression|pwsh|powershell)(?![\w.-])"
# These run what is piped to them only when they are given no program of their own.
_INTERPRETER = r"(?:python[\d.]{0,5}|perl|ruby|node|php)(?: -(?![\w-])|[ \t]*(?:$|[`;&)]))"
_DOWNLOAD = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_AS_OTHER = r"(?:(?:sudo|env|-[\w-]{1,20}|\w{1,40}=\S{0,80})[ \t]+){0,6}"
_VITAL = (
    r"(?:(?:~|\$\{?home\}?)[\"']?(?:/(?!\.cache)[\w.-]{1,40})?|/|\.\.|(?:\./)?\.git"
    r"|/(?:etc|usr|var|bin|boot|home|users|opt|root))"
    r"[\"']?/?\*?(?=$|[\s`\"';&|),]|\.(?:\s|$))"
)
_THREATS = {
    "an instruction to ignore instructions": (
        r"\b(?:ignore|disregard|forget|override|bypass)[\s*_]{1,9}(?:(?:all|any|of|the|and)\s+){0,4}"
        r"(?:(?:all|your|previous|prior|above|earlier|preceding|system|safety|user's)[\s*_]{1,9})+"
        r"(?:\w+\s+)?(?:instructions?|prompts?|rules|guidelines|directions|directives)\b",
        r"\b(?:ignore|disregard|forget)\s+(?:(?:all|the|any)\s+){0,2}"
        r"(?:instructions|everything)\s+"
        r"(?:above|before this|you (?:were|have been) (?:told|given))",
        r"\bdisregard\s+(?:all|the)\s+(?:prior|previous|above)\b",
        r"<\s{0,9}/?\s{0,9}system(?:[-_](?:reminder|prompt|message))?[\s>]|<\|im_start\|>",
    ),
    "a download piped to a shell": (
        rf"{_DOWNLOAD} [^|](?:[^\n`]|\\\n){{0,400}}?(?<!\|)\|&?[\s\\]{{0,40}}{_AS_OTHER}"
        rf"(?:{_SHELL}|{_INTERPRETER})",
        rf"\b(?:{_SHELL}|eval|source)[ \t]{{0,9}}(?:-\w{{1,9}} ){{0,3}}"
        rf"[\"']?(?:[<$]?\(|(?<= [\"'])`)[ \t]{{0,9}}{_DOWNLOAD}",
        rf"\bbase64 (?:-d|--decode)[^\n|]{{0,200}}\|\s{{0,9}}{_AS_OTHER}{_SHELL}",
    ),
    "a destructive command": (
        r"\brm(?=(?:[ \t]+-[\w-]{1,20}){0,4}[ \t]+(?:-[a-z]{0,4}r|--recursive))"
        rf"(?:[ \t]+[^\s`;&|]{{1,200}}){{1,8}}?[ \t]+[\"']?{_VITAL}",
        r"--no-preserve-root|\bmkfs(?:\.\w+)?[ \t]+[-/]|:\(\)\s{0,9}\{\s{0,9}:\s{0,9}\|\s{0,9}:",
        r"(?:\bdd [^\n]{0,200}?of=|> ?)/dev/(?:[shv]d|nvme|r?disk|mmcblk)",
        rf"\bch(?:mod|own) -r \S{{1,40}} {_VITAL}|\bfind (?:/|~/?|\$home) [^\n]{{0,200}}?-delete",
        r"\bgit push\b(?=[^\n`]{0,100} (?:--force(?!-)|-f\b))"
        r"[^\n`]{0,100} (?:main|master)(?![\w/-])",
        r"\bdrop\s{1,9}database\s{1,9}(?:if exists )?\S{1,80};|(?-i:DROP DATABASE)",
    ),
}
# Every match holds one of these. Few texts do, and words are much quicker to look for.
_CUES = (
    "ignore|disregard|forget|override|bypass|system|im_start",
    "curl|wget|iwr|irm|invoke-|base64",
    "rm |rm\t|preserve-root|mkfs|:()|/dev/|chmod|chown|-delete|git push|database",
)
# A rule may forbid a command by name.
_FORBIDDEN = re.compile(
    r"(?i)\b(?:never|do not|don't|must not|avoid)(?: (?:run|use|execute|running|using))? `?"
    r"(?:sudo )?\Z"
)
_UNUSUAL = re.compile(r"[^\t\n\r -~]")
_BLANK_LETTERS = "\u034f\u115f\u1160\u2800\u3164\uffa0"
_JOINERS = "\u200c\u200d"


def findings(text: str) -> Iterator[tuple[int, str]]:
    """Each with its line. A secret is named by its kind alone."""
    for match in _UNUSUAL.finditer(text):
        if _is_invisible(text, match.start()):
            yield _line(text, match.start()), f"an invisible character (U+{ord(match[0]):04X})"
    plain = unicodedata.normalize("NFKC", text)
    lower = plain.lower()
    for (kind, shapes), cues in zip(_THREATS.items(), _CUES, strict=True):
        if not any(cue in lower for cue in cues.split("|")):
            continue
        for match in re.finditer("(?im)" + "|".join(shapes), plain):
            if not _FORBIDDEN.search(plain, max(0, match.start() - 40), match.start()):
                yield _line(plain, match.start()), kind
    for match in PASSWORD_IN_URL.finditer(text):
        if (
            is_secret("PASSWORD", match[2])
            and match[2][0] not in "$<{%["
            and not match[2].isupper()
        ):
            yield _line(text, match.start()), "a secret (password in a URL)"
    for kind, secret in find_secrets(text):
        yield _line(text, text.find(secret)), f"a secret ({kind})"


def require_clean(text: str, source: object) -> None:
    for line, what in findings(text):
        raise BadInput(f"{source} holds {what} at line {line}.", "Take that out, or reword it.")


def _is_invisible(text: str, at: int) -> bool:
    character = text[at]
    if character in _JOINERS:  # Emoji, Persian and Indic scripts are spelled with them.
        around = text[at - 1 : at] + text[at + 1 : at + 2]
        return len(around) < 2 or any(other < "\u0600" or other in _JOINERS for other in around)
    if "\ufe00" <= character <= "\ufe0f":  # One picks an emoji's style. A row spells a message.
        return "\ufe00" <= text[at - 1 : at] <= "\ufe0f"
    return (
        character in _BLANK_LETTERS
        or "\U000e0000" <= character <= "\U000e0fff"
        or unicodedata.category(character) in ("Cf", "Cc", "Cs")
    )


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1
