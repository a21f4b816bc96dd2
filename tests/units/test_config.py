"""A config as people type it."""

import json

import pytest

from orchestrator.system.config import load_config
from orchestrator.system.errors import BadInput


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
