"""What counts as a secret, by its variable, its shape or the words before it, and masking it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

MASK = "[redacted]"

# Secrets in variables

CREDENTIAL_NAME = re.compile(
    r"(?:TOKEN|SECRET|PASS(?:WORD|PHRASE)?|KEY(?:_ID)?|AUTH(?:_IDENT)?|HEADERS|CREDENTIALS?)$",
    re.IGNORECASE,
)
"""Enough to withhold a variable. Masking its value garbles text, and so needs `is_secret`."""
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
_ASSIGNMENT = re.compile(r"""(?m)^(?:export +)?(\w+) *= *["']?((?<=["'])[^"'\n]+|[^\s"']+)""")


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


def secrets_in(name: str, value: str) -> Iterator[str]:
    """What a variable holds that must not be seen, in each way that programs print it."""
    found = [value] if is_secret(name, value) else []
    passwords = [password for _, password in _PASSWORD_IN_URL.findall(value)]
    passwords += ["".join(groups) for groups in _PASSWORD_IN_VALUE.findall(value)]
    found += [password for password in passwords if is_secret("PASSWORD", password)]
    for secret in found:
        spellings = (secret, unquote(secret), quote(secret, safe="", errors="replace"))
        yield from {*spellings, json.dumps(secret)[1:-1]}


def pattern_for(secret: str) -> str:
    """A short one counts only where it stands alone, and not inside a hash or a longer name."""
    if len(secret) >= _LONGER_THAN_A_WORD:
        return re.escape(secret)
    # An escape may end in a letter or a digit, and so may `mysql -p`.
    before = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%\w\w)|(?<=-[pPa])|(?<=[\[\d]m))"
    return rf"{before}{re.escape(secret)}(?![^\W_])"


# Logins in URLs

LOGIN_IN_URL = re.compile(r"://([^\s/]*)@")
"""Its group is the user's name with any password, or a token in their place."""
_SHORTEST_TOKEN = 20
_URL = re.compile(r"""://[^\s"'`]+""")
# The first group is what leads up to the password. What follows a port is no password.
_PASSWORD_IN_URL = re.compile(
    r"""(://[^\s/:@]{0,100}:(?!\d{1,5}[?#,;)])(?=[^\s/"'`\\]{1,300}@)"""
    r"""|[?&;](?i:password|passwd|pwd)=)"""
    r"""((?<=:)[^\s/"'`\\]{1,300}(?=@)|(?<==)[^\s&;"'`\\]{1,300})"""
)
# A variable holds one address and nothing else, so there a password may have any character.
_PASSWORD_IN_VALUE = re.compile(
    r"^[\w+:.-]+://[^\s/:@]*:(?!\d{1,5}[/?#])([^\s,]+)@|://((?=[^@]*\d)[\w.~-]{16,})@"
    r"|(?i:passw(?:or)?d|\bpwd|token|secret)=([^\s&;]+)"
)
# What people write in the place of a password: a template, plain words, or a well-known dummy.
_STAND_IN = re.compile(
    r"(?:[<{%\[(#:]|\$[A-Za-z_(]).*|.*[$#]\{.*|[\W_xX]+|[A-Z_.-]+"
    r"|[A-Z]?[a-z_.-]+(?:[A-Z][a-z]{2,})*(?:123\d*)?"
    r"|(?i:(?:my|your|test|pass(?:word)?|secret|admin|root|postgres|dummy|example|[_-])+\d*!?)"
)


def has_token_in_url(text: str) -> bool:
    return any(len(login) >= _SHORTEST_TOKEN for login in LOGIN_IN_URL.findall(text))


def may_hold_login(address: str) -> bool:
    """A proxy's address may lack its scheme, and a query may hold a token under any name."""
    return bool(re.search(r"^(?!/)[^/]*@|://[^/]*@|://.*\?", address))


# Secrets with a shape of their own

# Nothing here guesses from entropy, which would object to lock files and ordinary tests.
_SHAPES = {
    "AWS Access Key": r"(?:A[KS]IA|ABIA|ACCA|A3T[A-Z\d])[A-Z\d]{16}",
    "AWS secret key": r"""(?i:aws.{0,20}?(?:key|token|pass|pw).{0,24}?["'][a-z\d/+]{40}["'])""",
    "Azure Storage Account access key": r"AccountKey=[A-Za-z\d/+=]{88}",
    "GitHub Token": r"gh[oprsu]_\w{36,}|\bgithub_pat_\w{40,}",
    "GitLab Token": r"(?:gl(?:agent|cbt|dt|ft|imt|oas|pat|ptt|rt|soat)-|GR1348941)[\w-]{20,}",
    "PyPI Token": r"pypi-AgE[\w-]{80,}",
    "SendGrid API Key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "Square OAuth Secret": r"sq0csp-[\w\\-]{43}",
    "Slack Token": r"(?i:xox[aboprs](?:-\d+)+-[a-z\d]+)",
    "Slack webhook": r"(?i:https://hooks\.slack\.com/services/T\w+/B\w+/\w+)",
    "Stripe Access Key": r"[rs]k_live_[A-Za-z\d]{24,}",
    "Anthropic, OpenAI or OpenRouter key": r"\bsk-(?:ant|proj|svcacct|or)-[\w-]{24,}",
    "OpenAI key": r"\bsk-[A-Za-z\d]{40,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "npm token": r"\bnpm_[A-Za-z\d]{36}\b",
    "private key": (
        r"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[\s\S]{20,10000}?(?=-----END)|(?:[\s\\]+[\w+/=]{20,})+)"
    ),
}
# These only resemble a secret. Output loses nothing by masking them, but code may hold them.
_NEAR_SHAPES = (
    r"\b(?:github_pat_|npm_)\w{36,}|\bpypi-AgE[\w-]{50,}|\bxox[aboprs]-[\w-]{10,}"
    r"|\b[rs]k_live_\w{24,}",
    r"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:[\s\\]+[\w+/=]{20,})*",
)
# Tests and examples are full of these, so they are masked in prose alone.
_SHAPES_IN_PROSE = (
    r"(?<![\w-])(?:eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]*|[rs]k_test_\w{24,}|hf_[A-Za-z\d]{30,})",
)


def find_by_shape(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each secret that no commit may hold."""
    for url in _URL.findall(text):
        for _, password in _PASSWORD_IN_URL.findall(url):
            if is_secret("PASSWORD", password) and not _STAND_IN.fullmatch(password):
                yield "password in a URL", password
    for kind, shape in _SHAPES.items():
        for match in re.finditer(shape, text, re.ASCII):
            yield kind, match.group()


# Secrets that only the words before them give away

_PASSWORD = "pass(?:word|wd|phrase)|(?-i:_PASS|_PWD)|密码|密碼|パスワード|비밀번호"
_SECRET = rf"{_PASSWORD}|secret|token|(?:api|access|private|secret)[ _-]?key|(?-i:_KEY)|密钥"
_IS = r"[\"'`*]{0,3} {0,3}[:=\uff1a][ *]{0,4}"
_IN_WORDS = r" (?:(?:for|of|on) (?:\S{1,40} ){1,3})?is:? |\**[ ]{0,20}\|[ ]{0,20}|[是は] ?"
_SIGN = r"[^\s\"'`\u3000-\u9fff\uff0c]"
_NO_PLACEHOLDER = r"(?![$<{\[*]|required|optional)"
# In each, the first group stays and the rest is the secret.
_GIVEN_AWAY = (
    rf"((?:{_PASSWORD}){_IS}([\"'])){_NO_PLACEHOLDER}[^\"'\n]{{6,200}}(?=\2)",
    rf"((?:{_PASSWORD}){_IS}`?){_NO_PLACEHOLDER}[\w!@#%^&+-]{{8,200}}(?=[`.]? ?$)",
    rf"((?:(?:{_SECRET})(?:{_IS}|{_IN_WORDS})|--(?:{_SECRET}) |bearer )[\"'`]?)"
    rf"(?={_SIGN}{{0,40}}\d)(?={_SIGN}{{0,40}}[a-z]){_SIGN}{{6,}}",
    r"(authorization: basic |curl [^\n]{0,200}?(?:-u|--user) [\"']?[\w.@-]{1,60}:)"
    rf"{_NO_PLACEHOLDER}{_SIGN}{{6,}}",
)


# Masking. Each of these masks what the one before it does, and more. `known` are values that
# `secrets_in` gave.


def mask_code(text: str, known: Iterable[str]) -> str:
    """For a plan, a patch or a prompt, where a made-up password has to stay."""
    for secret in sorted(known, key=len, reverse=True):
        if secret in text:
            text = re.sub(pattern_for(secret), MASK, text)
    return _mask_shapes(text, _SHAPES.values())


def mask_output(text: str, known: Iterable[str]) -> str:
    """For what is only read, such as a log."""
    text = _mask_shapes(mask_code(text, known), _NEAR_SHAPES)
    return _PASSWORD_IN_URL.sub(rf"\1{MASK}", text)


def mask_prose(text: str, known: Iterable[str]) -> str:
    """For what an agent or a report says, where "the password is" often is the only sign."""
    text = _mask_shapes(mask_output(text, known), _SHAPES_IN_PROSE)
    for pattern in _GIVEN_AWAY:
        text = re.sub(pattern, rf"\1{MASK}", text, flags=re.IGNORECASE | re.MULTILINE)
    return text


def mask_outside_a_run(text: str, project: Path) -> str:
    """`mask_output` where no run has gathered the secrets, as in a hook. It reads them itself."""
    variables = list(os.environ.items())
    for path in (project / ".env", project / ".env.local"):
        if path.is_file() and os.access(path, os.R_OK):
            variables += _ASSIGNMENT.findall(path.read_text("utf-8-sig", errors="replace"))
    known = [secret for name, value in variables for secret in secrets_in(name, value)]
    return mask_output(text, known)


def _mask_shapes(text: str, shapes: Iterable[str]) -> str:
    for shape in shapes:
        # A key of several lines keeps its line ends, so that line numbers stay true.
        text = re.sub(shape, lambda key: MASK + "\n" * key[0].count("\n"), text, flags=re.ASCII)
    return text
