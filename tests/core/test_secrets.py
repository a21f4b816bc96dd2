"""A run and a hook mask the same secrets."""

import os
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.core import secrets
from orchestrator.system import redaction
from orchestrator.system.redaction import find_secrets, redact, redact_output, without_secrets

DETECTORS = """aws.AWSKeyDetector azure_storage_key.AzureStorageKeyDetector slack.SlackDetector
    github_token.GitHubTokenDetector gitlab_token.GitLabTokenDetector stripe.StripeDetector
    pypi_token.PypiTokenDetector sendgrid.SendGridDetector square_oauth.SquareOAuthDetector"""
PUBLISHED = [
    pattern
    for module, name in (detector.split(".") for detector in DETECTORS.split())
    for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
]
KEY_HEAD = "-----BEGIN RSA PRIVATE " + "KEY-----"


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(redaction, "_known", {})
    monkeypatch.setattr(redaction, "_dummy_tests", [])


@pytest.mark.parametrize(
    ("secret", "is_refused"),
    [
        ("sk-ant-" + "a1" * 20, True),
        ("sk-" + "a1" * 20, True),
        ("AIza" + "b" * 35, True),
        ("ghp_" + "a1" * 20, True),
        ("github_pat_" + "a1" * 30, True),
        ("npm_" + "a1" * 18, True),
        ("gldt-" + "a1" * 10, True),
        ("AKIA" + "A1" * 8, True),
        ("SG." + "a" * 22 + "." + "b" * 43, True),
        ("xoxb-" + "12-34-abc", True),
        (f"{KEY_HEAD} {'A' * 64}", True),
        ("value-of-a-variable-7", True),
        ("xoxb-" + "your-token-here", False),
        ("npm_package_dependencies_left_pad_and_more", False),
        (KEY_HEAD, False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_output_is_masked_alike_and_only_a_sure_secret_is_refused(
    secret, is_refused, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "environ", {"SHOP_TOKEN": "value-of-a-variable-7"})
    redaction.remember_secrets(os.environ)
    line, masked = f"got {secret} there", "got [redacted] there"
    assert secrets.mask_outside_a_run(line, tmp_path) == masked
    assert redact_output(line) == without_secrets(line) == masked
    assert any(find_secrets(line)) is is_refused
    assert redact(line) == (masked if is_refused else line)


@pytest.mark.parametrize("pattern", PUBLISHED, ids=lambda pattern: pattern.pattern[:16])
@settings(max_examples=15, deadline=None)
@given(data=st.data())
def test_a_token_that_detect_secrets_knows_by_its_shape_is_refused_and_masked(pattern, data):
    token = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="ascii")))
    assert any(secrets.find_by_shape(token))
    assert secrets.MASK in redact(token) and not pattern.search(redact(token))


def test_a_short_prefix_counts_only_at_the_start_of_a_word():
    tail = "-" + "a1" * 20
    assert redact(f"task{tail} sk{tail}") == f"task{tail} [redacted]"


@pytest.mark.parametrize(
    ("address", "may_hold_login", "has_token"),
    [
        ("https://proxy.example:3128/a@b", False, False),
        ("/home/ann@work/certs", False, False),
        ("ssh://git@forge.example/a", True, False),
        ("ann:pw@proxy.example:3128", True, False),
        ("https://index.example/simple?key=1", True, False),
        (f"https://{'a1' * 10}@forge.example/a", True, True),
    ],
)
def test_logins_in_addresses(address, may_hold_login, has_token):
    assert secrets.may_hold_login(address) is may_hold_login
    assert secrets.has_token_in_url(address) is has_token
