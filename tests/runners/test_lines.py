import json

import pytest

from orchestrator.adapters.runners.lines import only_lints, runs_one_suite, starts_a_checker

SCRIPTS = {"test": "eslint . && vitest run", "types": "tsc --noEmit", "build": "tsc"}


@pytest.mark.parametrize(
    ("line", "is_one_suite", "lints"),
    [
        ("cd api && uv run pytest -x", True, False),
        ("npm test", True, False),
        ("npm test && ./smoke", False, False),
        ("pytest tests/unit && pytest tests/slow", False, False),
        ("mocha --bail", False, False),
        ("mvn test", False, False),
        ("npm run types", False, True),
        ("cargo clippy && echo fine", False, True),
        ("npm run types && npm run build", False, False),
    ],
)
def test_what_a_line_is_made_of(tmp_path, line, is_one_suite, lints):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": SCRIPTS}))
    assert (runs_one_suite(line, tmp_path), only_lints(line, tmp_path)) == (is_one_suite, lints)


def test_a_script_either_starts_a_runner_or_is_a_test_itself():
    assert starts_a_checker('#!/bin/sh\nset -e\npython -m pytest "$@"\n')
    assert not starts_a_checker('#!/bin/sh\n[ "$(./calc 1 2)" = 3 ]\n')
