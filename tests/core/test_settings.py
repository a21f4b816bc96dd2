"""A run and a session read the same checks from a config."""

import json

import pytest

from orchestrator.session.loop import read_check_settings
from orchestrator.system.config import load_config


@pytest.mark.parametrize(
    ("document", "checks"),
    [
        *[
            ({key: ["make"]}, ["make"])
            for key in ("qualityChecks", "quality-checks", "QUALITY_CHECKS", " Quality checks")
        ],
        ({"qualityChecks": ["make"], "quality-checks": ["true"]}, ["make"]),
        ({"quality-checks": ["make", " "], "quality_checks": None}, ["make"]),
        ({"quality.checks": ["make"]}, []),
    ],
)
def test_spellings_of_a_key(tmp_path, document, checks):
    path = tmp_path / "compound.config.json"
    path.write_text(json.dumps(document))
    in_a_run = load_config(path, warn=print).quality_checks or []
    assert list(in_a_run) == list(read_check_settings(path).quality_checks) == checks


@pytest.mark.parametrize(("written", "minutes"), [(10, 10), ("10", 10), (" 2.5 ", 2.5)])
def test_a_number_may_be_written_as_text(tmp_path, written, minutes):
    path = tmp_path / "compound.config.json"
    path.write_text(json.dumps({"checkTimeoutMinutes": written}))
    assert load_config(path, warn=print).check_timeout_minutes == minutes
    assert read_check_settings(path).check_timeout_minutes == minutes
