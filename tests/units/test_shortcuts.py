"""The quick ways around two slow libraries give those libraries' answers."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from orchestrator.system import redaction
from orchestrator.system.schema import load_schema, plainly_fits
from support.repo import task

PATTERNS = [p for name in redaction._DETECTORS for _, p in redaction._detectors_patterns(name)]
ASCII = st.characters(codec="ascii")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 70) | st.sampled_from([0.5, 1.0, "", " ", "amp"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("default"), inner),
    max_leaves=3,
)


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


@settings(max_examples=300)
@given(st.data())
def test_nothing_plainly_fits_that_jsonschema_refuses(data):
    config, plan = load_schema("config"), load_schema("prd")
    key = data.draw(st.sampled_from(sorted(config["properties"])))
    field = data.draw(st.sampled_from(["id", "verify", "dependsOn", "priority", "passes", "kind"]))
    value = data.draw(VALUES)
    for document, schema in (
        ({key: value}, config),
        ({"tasks": [task("1") | {field: value}]}, plan),
    ):
        if plainly_fits(document, schema, schema):
            Draft202012Validator(schema).validate(document)


def test_ordinary_files_take_the_quick_way(repo):
    config, plan = load_schema("config"), load_schema("prd")
    assert plainly_fits(repo.config | {"maxMinutes": 0.5}, config, config)
    assert plainly_fits({"tasks": [task("T-1", "double", dependsOn=[], priority=1)]}, plan, plan)
