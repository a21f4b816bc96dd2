"""Masks the secrets in prose, where the word before one often is all that gives it away."""

import re

from orchestrator.core.secrets import MASK
from orchestrator.core.text import printable
from orchestrator.system.redaction import redact_output

_PASSWORD = "pass(?:word|wd|phrase)|(?-i:_PASS|_PWD)|密码|密碼|パスワード|비밀번호"
_SECRET = rf"{_PASSWORD}|secret|token|(?:api|access|private|secret)[ _-]?key|(?-i:_KEY)|密钥"
_IS = r"[\"'`*]{0,3} {0,3}[:=\uff1a][ *]{0,4}"
_IN_WORDS = r" (?:(?:for|of|on) (?:\S{1,40} ){1,3})?is:? |\**[ ]{0,20}\|[ ]{0,20}|[是は] ?"
_SIGN = r"[^\s\"'`\u3000-\u9fff\uff0c]"
_NO_PLACEHOLDER = r"(?![$<{\[*]|required|optional)"
# In each, the first group stays and the rest is the secret.
_GIVEN_AWAY = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"((?:{_PASSWORD}){_IS}([\"'])){_NO_PLACEHOLDER}[^\"'\n]{{6,200}}(?=\2)",
        rf"((?:{_PASSWORD}){_IS}`?){_NO_PLACEHOLDER}[\w!@#%^&+-]{{8,200}}(?=[`.]? ?$)",
        rf"((?:(?:{_SECRET})(?:{_IS}|{_IN_WORDS})|--(?:{_SECRET}) |bearer )[\"'`]?)"
        rf"(?={_SIGN}{{0,40}}\d)(?={_SIGN}{{0,40}}[a-z]){_SIGN}{{6,}}",
        r"(authorization: basic |curl [^\n]{0,200}?(?:-u|--user) [\"']?[\w.@-]{1,60}:)"
        rf"{_NO_PLACEHOLDER}{_SIGN}{{6,}}",
    )
]
_SHAPED = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]*|[rs]k_test_\w{24,}|hf_[A-Za-z0-9]{30,})"
)
# Few texts hold any of these, and looking for them is far quicker than the patterns are.
_TELLTALES = ("pass", "pwd", "secret", "token", "key", "bearer", "basic", "curl", "密", "パ", "비")


def without_secrets(text: str) -> str:
    """It keeps the text's lines. A colour code inside a key would hide it, so those go first."""
    text = _SHAPED.sub(MASK, redact_output(printable(text)))
    if any(map(text.lower().__contains__, _TELLTALES)):
        for pattern in _GIVEN_AWAY:
            text = pattern.sub(rf"\1{MASK}", text)
    return text
