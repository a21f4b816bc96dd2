"""A config as people type it."""

import json
from itertools import product

import pytest

from orchestrator.system.config import load_config
from orchestrator.system.errors import BadInput
from orchestrator.system.schema import load_schema, violations

pytestmark = pytest.mark.quick


def load(tmp_path, document):
    path, warnings = tmp_path / "compound.config.json", []
    path.write_text(json.dumps(document))
    return load_config(path, warnings.append), warnings


@pytest.mark.parametrize(
    "document, meant",
    [
        ({"maxIteration": 3}, "maxIterations"),
        ({"REPORT-DIR": "x"}, "reportsDir"),
        ({"checks": []}, "qualityChecks"),
        ({"agent": "amp"}, "tool"),
        ({"models": {"execute": "small"}}, "implement"),
    ],
)
def test_an_unknown_key_warns_and_suggests_the_near_one(tmp_path, document, meant):
    (warning,) = load(tmp_path, document)[1]
    assert warning.endswith(f'Did you mean "{meant}"?')


def test_quoted_numbers_and_comment_keys_are_no_trouble(tmp_path):
    document = {"maxIterations": "7", "jobs": 2.0, "maxCostUsd": "2.50", "sandbox": "False"}
    config, warnings = load(tmp_path, document | {"//": "ours", "_comment": "too"})
    assert repr((config.max_iterations, config.jobs, config.max_cost_usd)) == "(7, 2, 2.5)"
    assert (config.sandbox, warnings) == (False, [])


def test_a_key_may_have_hyphens(tmp_path):
    config, warnings = load(tmp_path, {"quality-checks": ["npm test"]})
    assert (config.quality_checks, warnings) == (("npm test",), [])


def test_a_near_miss_of_a_tool_or_a_prefix_gets_a_suggestion(tmp_path):
    assert load(tmp_path, {"branchPrefix": "bot"})[1][0].endswith('Did you mean "bot/"?')
    with pytest.raises(BadInput, match='Did you mean "claude"'):
        load(tmp_path, {"tool": "claude-code"})


# They lie on both sides of every bound and type, and none is a quoted number or a blank entry.
VALUES = [
    *(-1, 0, 0.5, 1, 64, 65, 1000, 1001, 10**6, 10**6 + 1, 10**400, True, "amp", " ", "\ud800"),
    *([], ["x"], [1], ["\0"], {}, {"A": "x"}, {"A": 1}, {"A": False}, {"A": None}, {"A": "\0"}),
]


def test_the_published_schema_allows_the_same_values_as_the_code(tmp_path):
    def is_refused(key, value):
        try:
            load(tmp_path, {key: value})
        except BadInput as error:
            return f"{key} must be " in error.problem or " is not one of " in error.problem
        return False

    schema = load_schema("config")
    for key, value in product(schema["properties"].keys() - {"$schema"}, VALUES):
        assert is_refused(key, value) == bool(violations({key: value}, schema)), (key, value)


@pytest.mark.parametrize(
    "document, fault",
    [
        ({"jobs": "many"}, 'jobs must be a whole number from 1 to 64, not "many"'),
        ({"qualityChecks": "make"}, 'qualityChecks must be an array of strings, not "make"'),
        (
            {"passEnv": ["A", 1]},
            "passEnv must be an array of strings, and its entry 2 does not fit",
        ),
        ({"env": {"A": "secret", "B": ["secret"]}}, 'and its entry "B" does not fit'),
        ({"env": ["A=secret"]}, "not a list"),
        ({"sandbox": 0, "outputDir": " "}, "true or false, not 0; outputDir must be a string that"),
    ],
)
def test_a_wrong_value_is_named_with_what_is_wanted(tmp_path, document, fault):
    with pytest.raises(BadInput, match=r"compound\.config\.json: ") as refused:
        load(tmp_path, document)
    assert fault in refused.value.problem and "secret" not in refused.value.problem


@pytest.mark.parametrize(
    "document",
    [
        {"qualityChecks": ["npm\xa0test", "a\nb"]},
        {"teardownCommands": ["make\xa0stop"]},
        {"agentCommand": "agent\xa0--yes"},
        {"formatCommand": "black\xa0{files}"},
        {"sources": [{"type": "command", "command": "cat\xa0errors.md"}]},
    ],
)
def test_a_no_break_space_in_a_command_is_named(tmp_path, document):
    (tmp_path / "c.json").write_text(json.dumps(document))
    told = []
    load_config(tmp_path / "c.json", told.append)
    assert len(told) == 1 and "U+00A0" in told[0]
