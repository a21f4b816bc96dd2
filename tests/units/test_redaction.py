"""The shapes by which a secret is known."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.system import redaction

PATTERNS = [p for name in redaction._DETECTORS for _, p in redaction._detectors_patterns(name)]
ASCII = st.characters(codec="ascii")


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.pattern[:16])
@settings(max_examples=15)
@given(data=st.data())
def test_a_detector_is_loaded_for_all_that_it_matches(pattern, data):
    secret = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=ASCII))
    assert pattern in [found for _, found in redaction._patterns_for(secret)]


def test_a_shape_counts_only_at_the_start_of_a_word():
    tail = "-" + "a1" * 20
    assert redaction.redact(f"task{tail} sk{tail}") == f"task{tail} [redacted]"
    assert re.fullmatch(r"\[redacted\]", redaction.redact(f"sk{tail}"))
