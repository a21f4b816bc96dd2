"""Recognises secrets, so that they stay out of logs, commits, prompts and pull requests."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module

from orchestrator.core.secrets import (
    MASK,
    PASSWORD_IN_URL,
    is_secret,
    masked,
    pattern_for,
    secrets_in,
)

# Only detect-secrets' detectors for tokens with a shape of their own. The ones that guess from
# entropy or from a keyword object to lock files and ordinary tests.
# Each comes with words, one of which is in all that it matches. Few texts hold any, and looking
# for them is much quicker than loading and running the patterns.
_DETECTORS = {
    "aws.AWSKeyDetector": "a3t abia acca akia asia aws",
    "azure_storage_key.AzureStorageKeyDetector": "accountkey=",
    "github_token.GitHubTokenDetector": "ghp_ gho_ ghu_ ghs_ ghr_",
    "gitlab_token.GitLabTokenDetector": (
        "glpat- gldt- glft- glsoat- glrt- gr1348941 glcbt- glimt- glptt- glagent- gloas-"
    ),
    "pypi_token.PypiTokenDetector": "pypi-age",
    "sendgrid.SendGridDetector": "sg.",
    "square_oauth.SquareOAuthDetector": "sq0csp-",
    "slack.SlackDetector": "xox hooks.slack.com",
    "stripe.StripeDetector": "k_live_",
}
# Shapes that detect-secrets 1.5 lacks, or matches only in part. Each starts with plain text,
# which a regular expression finds quickly, and only then looks back for the word's start.
_SHAPES = {
    "Anthropic, OpenAI or OpenRouter key": r"sk-(?<!\wsk-)(?:ant|proj|svcacct|or)-[\w-]{24,}",
    "OpenAI key": r"sk-(?<!\wsk-)[A-Za-z0-9]{40,}",
    "GitHub token": r"github_pat_(?<!\wgithub_pat_)\w{40,}",
    "Google API key": r"AIza(?<!\wAIza)[\w-]{35}",
    "npm token": r"npm_(?<!\wnpm_)[A-Za-z0-9]{36}\b",
    "private key": (
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[\s\S]{20,10000}?(?=-----END)|[\s\\]+[\w+/=]{20,}(?:[\s\\]+[\w+/=]{20,})*)"
    ),
}
_SHORTEST_MATCH = 8
_URL = re.compile(r"""://[^\s"'`]+""")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z]{2})[\w+/=]{16,}")
# What people write in the place of a password: a template, plain words, or a well-known dummy.
_STAND_IN = re.compile(
    r"(?:[<{%\[(#:]|\$[A-Za-z_(]).*|.*[$#]\{.*|[\W_xX]+|[A-Z_.-]+"
    r"|[A-Z]?[a-z_.-]+(?:[A-Z][a-z]{2,})*(?:123\d*)?"
    r"|(?i:(?:my|your|test|pass(?:word)?|secret|admin|root|postgres|dummy|example|[_-])+\d*!?)"
)

_Patterns = list[tuple[str, re.Pattern[str]]]
_known: dict[str, str] = {}
_dummy_tests: list[Callable[[str], bool]] = []


def remember_secrets(variables: Mapping[str, str], passed: bool = False) -> None:
    """From now on the credentials in these variables count as secrets, in any shape.

    One that the user had to pass on purpose is a credential under any name, if it looks random.
    """
    for name, value in variables.items():
        is_random = passed and _RANDOM.fullmatch(value)
        for secret in secrets_in("SECRET" if is_random else name, value):
            _known[secret] = f"{'value of' if secret == value else 'password in'} {name}"


def pass_over_dummies(is_committed: Callable[[str], bool]) -> None:
    """A value that the project itself has committed is a dummy, whatever variable holds it too."""
    _dummy_tests.append(cache(is_committed))


def _known_in(text: str) -> list[str]:
    found = (value for value in list(_known) if value in text)
    return [value for value in found if not any(is_dummy(value) for is_dummy in _dummy_tests)]


@cache
def _own_patterns() -> _Patterns:
    return [(kind, re.compile(shape)) for kind, shape in _SHAPES.items()]


@cache
def _detectors_patterns(detector: str) -> _Patterns:
    module, name = detector.split(".")
    found = getattr(import_module(f"detect_secrets.plugins.{module}"), name)()
    return [(found.secret_type, pattern) for pattern in found.denylist]


def _patterns_for(text: str) -> _Patterns:
    if len(text) < _SHORTEST_MATCH:
        return []
    patterns, folded = list(_own_patterns()), text.casefold()
    for detector, words in _DETECTORS.items():
        if any(map(folded.__contains__, words.split())):
            patterns += _detectors_patterns(detector)
    return patterns


def find_secrets(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each secret."""
    for value in _known_in(text):
        if re.search(pattern_for(value), text):
            yield _known[value], value
    for url in _URL.findall(text):
        for _, password in PASSWORD_IN_URL.findall(url):
            if is_secret("PASSWORD", password) and not _STAND_IN.fullmatch(password):
                yield "password in a URL", password
    for kind, pattern in _patterns_for(text):
        for match in pattern.finditer(text):
            yield kind, match.group()


def redact(text: str) -> str:
    text = masked(text, _known_in(text))
    for _, pattern in _patterns_for(text):
        # A key of several lines keeps its line ends, so that line numbers stay true.
        text = pattern.sub(lambda match: MASK + "\n" * match.group().count("\n"), text)
    return text


def redact_output(text: str) -> str:
    """Also masks every password in a URL. In a plan or in code, a made-up one has to stay."""
    return PASSWORD_IN_URL.sub(rf"\1{MASK}", redact(text))
