"""Recognises secrets, so that they stay out of logs, commits, prompts and pull requests."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from orchestrator.session.redaction import MASK, PASSWORD_IN_URL, is_secret

# Only detect-secrets' detectors for tokens with a shape of their own. The ones that guess from
# entropy or from a keyword object to lock files and ordinary tests.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "square_oauth": "SquareOAuthDetector",
    "slack": "SlackDetector",
    "stripe": "StripeDetector",
}
# Shapes that detect-secrets 1.5 lacks, or matches only in part.
_SHAPES = {
    "Anthropic, OpenAI or OpenRouter key": r"\bsk-(?:ant|proj|svcacct|or)-[\w-]{24,}",
    "OpenAI key": r"\bsk-[A-Za-z0-9]{40,}",
    "GitHub token": r"\bgithub_pat_\w{40,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "npm token": r"\bnpm_[A-Za-z0-9]{36}\b",
    "private key": (
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[\s\S]{20,10000}?(?=-----END)|[\s\\]+[\w+/=]{20,}(?:[\s\\]+[\w+/=]{20,})*)"
    ),
}

_known: dict[str, str] = {}


def remember_secrets(variables: Mapping[str, str]) -> None:
    """From now on the values of secret-sounding variables count as secrets, in any shape."""
    for name, value in variables.items():
        if is_secret(name, value):
            _known[value] = f"value of {name}"
        for _, password in PASSWORD_IN_URL.findall(value):
            if is_secret("PASSWORD", password):
                _known[password] = f"password in {name}"


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    patterns = [(kind, re.compile(shape)) for kind, shape in _SHAPES.items()]
    for module, name in _DETECTORS.items():
        detector = getattr(import_module(f"detect_secrets.plugins.{module}"), name)()
        patterns += [(detector.secret_type, pattern) for pattern in detector.denylist]
    return patterns


def find_secrets(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each secret."""
    for value, kind in _known.items():
        if value in text:
            yield kind, value
    for kind, pattern in _patterns():
        for match in pattern.finditer(text):
            yield kind, match.group()


def redact(text: str) -> str:
    for value in sorted(_known, key=len, reverse=True):
        text = text.replace(value, MASK)
    for _, pattern in _patterns():
        # A key of several lines keeps its line ends, so that line numbers stay true.
        text = pattern.sub(lambda match: MASK + "\n" * match.group().count("\n"), text)
    return text


def redact_output(text: str) -> str:
    """Also masks passwords in URLs, which in source code are too often made up to object to."""
    return PASSWORD_IN_URL.sub(rf"\1{MASK}", redact(text))
