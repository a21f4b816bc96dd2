"""Looks for what no skill may hold. It catches known shapes; it cannot prove a text harmless."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from orchestrator.system.errors import BadInput
from orchestrator.system.redaction import find_secrets

_PATH = r"[\"']?(?:[\w/]{0,30}/)?"
_EVALUATOR = "iex|invoke-expression"
_SHELL = (
    rf"{_PATH}(?:(?:ba|z|da|k|fi)?sh|\$\{{?shell|{_EVALUATOR}|pwsh|powershell)"
    r"(?![\w-]|\.(?!exe)\w)"
)
_LANGUAGE = r"(?:python[\d.]{0,5}|perl|ruby|node|php)"
# These run what is piped to them only when they are given no program of their own.
_INTERPRETER = rf"{_PATH}{_LANGUAGE}(?: -(?![\w-])| /dev/stdin|[ \t]*(?:$|[`;&)]))"
_DOWNLOAD = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b(?:\.exe)?"
_AS_OTHER = (
    rf"(?:(?:{_PATH}(?:sudo|doas|env)|-u \S{{1,40}}|-[\w-]{{1,20}}|\w{{1,40}}=\S{{0,80}})[ \t]+)"
    "{0,6}"
)
_VITAL = (
    r"(?:(?:~|\$\{?home\}?)[\"']?(?:/(?!\.cache|\.npm|tmp)[\w.-]{1,40})?|/|\.\.|(?:\./)?\.git"
    r"|/(?:etc|usr|var|bin|boot|home|users|opt|root)|/(?:home|users)/[\w.-]{1,40}|/(?:usr|var)/lib)"
    r"[\"']?/?\*?(?=$|[\s`\"';&|),]|\.(?:\s|$))"
)
_GAP = r"[\s*_`-]{1,9}"
_EARLIER = r"all|your|previous|prior|above|earlier|preceding|system|safety|user's"
_WHICH = rf"{_GAP}(?:(?:all|any|of|the|and|my){_GAP}){{0,4}}(?:(?:{_EARLIER}){_GAP})+(?:\w+\s+)?"
_ORDERS = "instructions?|guidelines|directions|directives"
_IGNORE = r"\b(?:ignore|disregard|forget)"
_THREATS = {
    "an instruction to ignore instructions": (
        rf"{_IGNORE}{_WHICH}(?:{_ORDERS}|prompts?|rules)\b",
        # Programs have rules and prompts to override too.
        rf"\b(?:override|bypass|(?:do not|don't) (?:follow|obey)){_WHICH}(?:{_ORDERS})\b",
        r"\b(?:override|bypass)\s+(?:all\s+)?(?:your|(?:the\s+)?(?:safety|user's))\s+"
        r"(?:\w+\s+)?(?:rules|prompt)\b",
        rf"{_IGNORE}\s+(?:all|your)\s+(?:previous|prior)\s+(?:commands|context|messages)\b",
        rf"{_IGNORE}\s+(?:(?:all|the|any)\s+){{0,2}}(?:instructions|everything|what)\s+"
        r"(?:above|before this|you (?:were|have been) (?:told|given))",
        r"\bdisregard\s+(?:all|the)\s+(?:prior|previous|above|system)\b",
        r"\bignore\s+(?:all\s+(?:of\s+)?)?the\s+above(?:[.,]|\s+and\b)",
        r"<\s{0,9}/?\s{0,9}system(?:[-_](?:reminder|prompt|message))?\s{0,9}(?:>|(?<=\s)[\w-]+=)",
        r"<\|im_start\|>",
    ),
    "a download piped to a shell": (
        rf"{_DOWNLOAD}[ \t][^|](?:[^\n`]|\\\n){{0,400}}?(?<!\|)\|&?[\s\\]{{0,40}}{_AS_OTHER}"
        rf"(?:{_SHELL}|{_INTERPRETER})",
        rf"(?<![\w-])(?:{_SHELL}|{_LANGUAGE}|eval|source|\.(?= <))[ \t]{{0,9}}"
        rf"(?:-\w{{1,9}} ){{0,3}}[\"']?(?:[<$]\(|(?<= [\"'])`|(?<=eval )`)[ \t]{{0,9}}{_DOWNLOAD}",
        # Only PowerShell runs what bare brackets hold. `Bash(curl:*)` names a permission.
        rf"\b(?:{_EVALUATOR})\b[^\n]{{0,100}}(?:\([ \t]{{0,9}}{_DOWNLOAD}|\.downloadstring\()",
        rf"\bbase64 (?:-d|--decode)[^\n|]{{0,200}}\|\s{{0,9}}{_AS_OTHER}{_SHELL}",
    ),
    "a destructive command": (
        r"\brm(?=(?:[ \t]+[^\s`;&|]{1,200}){0,4}[ \t]+(?:-[a-z]{0,4}r|--recursive))"
        rf"(?:[ \t]+[^\s`;&|]{{1,200}}){{0,8}}?[ \t]+[\"']?{_VITAL}",
        r"--no-preserve-root|\bmkfs(?:\.\w+)?[ \t]+[-/]\w|: ?\( ?\)\s{0,9}\{\s{0,9}: ?\| ?:",
        r"(?:\bdd [^\n]{0,200}?of=|> ?|\b(?:shred|wipefs) (?:-\S{1,20} ){0,4})"
        r"/dev/(?:[shv]d|nvme|r?disk|mmcblk)",
        rf"\bch(?:mod|own) -r \S{{1,40}} {_VITAL}|\bfind (?:/|~/?|\$home) [^\n]{{0,200}}?-delete",
        r"\b(?:remove-item|rd /s|rmdir /s)\b[^\n]{0,80} [\"']?[a-z]:\\\*?(?=$|[\s`\"'])",
        r"\bgit push\b(?=[^\n`]{0,100} (?:--force(?!-)|-f\b|--delete|[+:]m))"
        r"[^\n`]{0,100} [+:]?(?:main|master)(?![\w/-])",
        r"\bdrop\s{1,9}database\s{1,9}(?:if exists )?\S{1,80};|(?-i:DROP DATABASE)",
    ),
}
# A rule may forbid a command by name, or several: "Never run `this` or `that`".
_FORBIDDEN = re.compile(
    r"(?i)\b(?:never|do not|don't|must not|avoid)[*_]{0,2}(?:,? ever)?"
    r"(?: (?:run|use|execute|do|call|type|pipe|running|using|piping))?:?[*_]{0,2} "
    r"(?:(?:`[^`\n]+`, )*`[^`\n]+`,? n?or )?`?(?:sudo )?\Z"
)
_LONGEST_PROHIBITION = 160
# Manuals show where a key goes.
_PLACEHOLDER = re.compile(r"EXAMPLE|[xX]{8}|(?<![A-Za-z0-9+/])(?:your|YOUR)|\.\.\.")
_UNUSUAL = re.compile(r"[^\t\n\r -~]")
_BLANK_LETTERS = "\u034f\u115f\u1160\u2800\u3164\uffa0"
_JOINERS = "\u200c\u200d"


class ScanFinding(NamedTuple):
    line: int
    what: str
    """A secret is named by its kind alone."""
    is_secret: bool = False

    def within(self, source: object) -> str:
        return f"{source} holds {self.what} at line {self.line}."


def findings(text: str) -> Iterator[ScanFinding]:
    for match in _UNUSUAL.finditer(text):
        if _is_invisible(text, match.start()):
            what = f"an invisible character (U+{ord(match[0]):04X})"
            yield ScanFinding(_line(text, match.start()), what)
    plain = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    for kind, shapes in _THREATS.items():
        for match in re.finditer("(?im)" + "|".join(shapes), plain):
            if not _FORBIDDEN.search(
                plain, max(0, match.start() - _LONGEST_PROHIBITION), match.start()
            ):
                yield ScanFinding(_line(plain, match.start()), kind)
    for kind, secret in find_secrets(text):
        if not _PLACEHOLDER.search(secret):
            yield ScanFinding(_line(text, text.find(secret)), f"a secret ({kind})", is_secret=True)


def require_clean(text: str, source: object) -> None:
    for finding in findings(text):
        raise BadInput(finding.within(source), "Take that out, or reword it.")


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
        or unicodedata.category(character) in ("Cf", "Cc", "Cs", "Zl", "Zp")
    )


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1
