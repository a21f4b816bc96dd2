"""What counts as a credential, and masking it in a check's output."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

MASK = "[redacted]"
_SECRET_WORD = (
    r"TOKEN(?!IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?"
    r"|(?:API|SECRET|ACCESS|PRIVATE|ENCRYPTION|SIGNING|MASTER)_?KEY(?!_?(?:ID|BOARD))"
    r"|^BUNDLE_(?!BUILD|MIRROR|LOCAL)\w+__\w+"
    r"|(?<!BY)(?<!ASK)(?<!COM)PASS(?![A-Z])|(?<=\w)(?<!OLD)PWD|_(?:PW|AUTH|PAT|SALT|COOKIE)$"
)
_MENTIONS_A_SECRET = re.compile(_SECRET_WORD, re.IGNORECASE)
_NAMES_A_SECRET = re.compile(
    rf"(?:{_SECRET_WORD})(?:_?\d+|_(?:PROD|STAG|DEV|TEST)[A-Z]*)?$", re.IGNORECASE
)
_ONLY_DESCRIBES = re.compile(
    r"_(?:URL|URI|FILE|PATH|DIR|NAME|HEADER|ENDPOINT|HOST|ISSUER|AUDIENCE|BACKEND|STORE|PROVIDERS?"
    r"|ALGORITHM|HASHER|TYPE|REGION|PREFIX)$",
    re.IGNORECASE,
)
_SHORTEST_SECRET, _LONGER_THAN_A_WORD = 6, 12
_WORD = re.compile(r"[A-Za-z][a-z]*|[A-Z]+|\d{1,7}|localhost|127\.0\.0\.1")
_PHRASE = re.compile(r"[a-z]+(?:[-_.:][a-z]+\d{0,2})+")
_MIXED = re.compile(r"(?=.*[a-z])(?=.*[A-Z]).*\d")
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)
_SHAPE = re.compile(
    r"\bsk-(?:ant|proj|svcacct|or)-[\w-]{24,}|\bsk-[A-Za-z0-9]{40,}|\bAIza[\w-]{35}"
    r"|\b(?:gh[pousr]_|github_pat_|npm_)\w{36,}|\bglpat-[\w-]{20,}|\bpypi-AgE[\w-]{50,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bxox[abposr]-[\w-]{10,}|\b[rs]k_live_\w{24,}"
    r"|-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[^-]{0,6}-----(?:[\s\\]+[\w+/=]{20,})*"
)
# The first group is what leads up to the password. What follows a port is none.
PASSWORD_IN_URL = re.compile(
    r"""(://[^\s/:@]{0,100}:(?!\d{1,5}[?#,;)])(?=[^\s/"'`\\]{1,300}@)"""
    r"""|[?&;](?i:password|passwd|pwd)=)"""
    r"""((?<=:)[^\s/"'`\\]{1,300}(?=@)|(?<==)[^\s&;"'`\\]{1,300})"""
)
# A variable holds one address and nothing else, so there a password may have any character.
_PASSWORD_IN_VALUE = re.compile(
    r"^[\w+:.-]+://[^\s/:@]*:(?!\d{1,5}[/?#])([^\s,]+)@|://((?=[^@]*\d)[\w.~-]{16,})@"
    r"|(?i:passw(?:or)?d|\bpwd|token|secret)=([^\s&;]+)"
)
_ASSIGNMENT = re.compile(r"""(?m)^(?:export +)?(\w+) *= *["']?((?<=["'])[^"'\n]+|[^\s"']+)""")


def redact(text: str, project: Path) -> str:
    variables = list(os.environ.items())
    for path in (project / ".env", project / ".env.local"):
        if path.is_file() and os.access(path, os.R_OK):
            variables += _ASSIGNMENT.findall(path.read_text("utf-8-sig", errors="replace"))
    secrets = [secret for name, value in variables for secret in secrets_in(name, value)]
    return PASSWORD_IN_URL.sub(rf"\1{MASK}", _SHAPE.sub(MASK, masked(text, secrets)))


def secrets_in(name: str, value: str) -> Iterator[str]:
    """What a variable holds that must not be seen, in each way that programs print it."""
    found = [value] if is_secret(name, value) else []
    passwords = [password for _, password in PASSWORD_IN_URL.findall(value)]
    passwords += ["".join(groups) for groups in _PASSWORD_IN_VALUE.findall(value)]
    found += [password for password in passwords if is_secret("PASSWORD", password)]
    for secret in found:
        spellings = (secret, unquote(secret), quote(secret, safe="", errors="replace"))
        yield from {*spellings, json.dumps(secret)[1:-1]}


def is_secret(name: str, value: str) -> bool:
    """Masking an ordinary word, such as the password "postgres", would garble plans and code."""
    if len(value) < _SHORTEST_SECRET or _ONLY_DESCRIBES.search(name):
        return False
    # A key in base64 may start with a slash too.
    is_path = value.startswith(("/", "~/", "./", "../"))
    if is_path and (value.islower() or "." in value or os.path.lexists(value)):
        return False
    is_mentioned = bool(_MENTIONS_A_SECRET.search(name))
    if len(value) < _LONGER_THAN_A_WORD:
        if _WORD.fullmatch(value) and not _UNSPEAKABLE.search(value):
            return False
        return is_mentioned and bool(_NAMES_A_SECRET.search(name) or _MIXED.match(value))
    # A plain KEY may be a project's or a cache's.
    is_random = any(map(str.isdigit, value)) and not _PHRASE.fullmatch(value)
    return is_mentioned or (name.upper().endswith("KEY") and is_random)


def pattern_for(secret: str) -> str:
    """A short one counts only where it stands alone, and not inside a hash or a longer name."""
    if len(secret) >= _LONGER_THAN_A_WORD:
        return re.escape(secret)
    # An escape may end in a letter or a digit, and so may `mysql -p`.
    before = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%\w\w)|(?<=-[pPa])|(?<=[\[\d]m))"
    return rf"{before}{re.escape(secret)}(?![^\W_])"


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if secret in text:
            text = re.sub(pattern_for(secret), MASK, text)
    return text
