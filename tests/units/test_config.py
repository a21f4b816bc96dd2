"""A config as people type it."""

import json

import pytest

from orchestrator.config import load_config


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
