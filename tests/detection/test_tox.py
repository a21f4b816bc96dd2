"""tox's settings, and its lines from CI."""

import pytest

from orchestrator.adapters.stacks import tox
from orchestrator.adapters.stacks.meaning import meaning_of
from orchestrator.adapters.stacks.programs import Purpose, Refusal
from support.files import write_files

INI = """
[tox]
envlist = py{311,312}-django{4,5}, lint
[testenv]
commands =
    !lint: pytest {posargs}
    lint: flake8
[testenv:{disk,tape}]
commands_pre = {[prepare]commands}
[prepare]
commands = sudo mount a b
"""
TOML = """
env_list = ["3.12", "lint"]
env_run_base.commands = [["pytest", {replace = "posargs"}]]
env.lint.commands = [["flake8"]]
env.disk.commands_pre = [["sudo", "mount", "a", "b"]]
"""


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": INI},
        {"tox.ini": "[flake8]", "setup.cfg": INI.replace("[tox]", "[tox:tox]")},
        {"pyproject.toml": f"[tool.tox]\nlegacy_tox_ini = '''{INI}'''"},
        {"pyproject.toml": f"[tool.tox]{TOML}"},
        {"tox.toml": TOML},
    ],
)
def test_an_environment_means_what_its_commands_do_in_any_of_toxs_files(tmp_path, files):
    root = write_files(tmp_path, files)
    assert meaning_of("tox -c pyproject.toml -e lint", root).purpose is Purpose.LINT
    tests = meaning_of("tox -e py", root)
    assert ([call.words for call in tests.calls], tests.refusal) == ([("pytest",)], None)
    assert meaning_of("tox -e disk", root).refusal is Refusal.SYSTEM


@pytest.mark.parametrize(
    "line, variable, expected",
    [
        ("tox", "", "tox -e py-django5"),
        ("tox -q", "py310", "tox -e py -q"),
        ("tox", "lint", "tox -e lint"),
        ("uv run tox run -e py3.10,3.13t,lint -- -x", "", "uv run tox run -e py,lint -- -x"),
        ("python -m tox -epy311-mypy", "py39", "python -m tox -e py-mypy"),
        ("tox -m tests", "", "tox -m tests"),
        ("pip install tox", "py310", "pip install tox"),
    ],
)
def test_tox_runs_on_the_trees_python(tmp_path, line, variable, expected):
    root = write_files(tmp_path, {"tox.ini": INI})
    assert tox.for_the_trees_python(line, variable, root) == expected
