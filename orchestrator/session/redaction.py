"""Masks secrets in a check's output, before that goes to the model or into a log."""

from __future__ import annotations

import os
import re
from pathlib import Path

MASK = "[redacted]"
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|API_?KEY", re.IGNORECASE)
_NAMES_A_PLACE = re.compile(r"_(?:URL|URI|FILE|PATH|DIR|NAME|HEADER|ENDPOINT)$", re.IGNORECASE)
_SHORTEST_SECRET = 12
_SHAPE = re.compile(
    r"\bsk-(?:ant|proj|svcacct|or)-[\w-]{24,}|\bsk-[A-Za-z0-9]{40,}|\bAIza[\w-]{35}"
    r"|\b(?:gh[pousr]_|github_pat_|npm_)\w{36,}|\bglpat-[\w-]{20,}|\bpypi-AgE[\w-]{50,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bxox[abposr]-[\w-]{10,}|\b[rs]k_live_\w{24,}"
    r"|-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[^-]{0,6}-----(?:[\s\\]+[\w+/=]{20,})*"
)
PASSWORD_IN_URL = re.compile(r"(?<=://)([^\s/:@]{0,100}:)([^\s/@]{1,300})(?=@)")
_ASSIGNMENT = re.compile(r"""(?m)^(?:export +)?(\w+) *= *["']?((?<=["'])[^"'\n]+|[^\s"']+)""")


def redact(text: str, project: Path) -> str:
    variables = list(os.environ.items())
    for path in (project / ".env", project / ".env.local"):
        if path.is_file() and os.access(path, os.R_OK):
            variables += _ASSIGNMENT.findall(path.read_text("utf-8-sig", errors="replace"))
    secrets = [value for name, value in variables if is_secret(name, value)]
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return PASSWORD_IN_URL.sub(rf"\1{MASK}", _SHAPE.sub(MASK, text))


def is_secret(name: str, value: str) -> bool:
    """Masking an ordinary word, such as the password "postgres", would garble plans and code."""
    if len(value) < _SHORTEST_SECRET or _NAMES_A_PLACE.search(name):
        return False
    # A key in base64 may start with a slash too.
    if value[0] in "/~." and (value.islower() or "." in value or os.path.lexists(value)):
        return False
    # A plain KEY may be a project's or a cache's.
    random_key = name.upper().endswith("KEY") and any(map(str.isdigit, value))
    return random_key or bool(_SECRET_NAME.search(name))
