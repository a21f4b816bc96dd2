"""The gate and a session's loop protect the same files, and the same part of a manifest."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from orchestrator.core import protected
from orchestrator.core.patterns import Patterns
from orchestrator.core.protected import JudgingFiles, checking_part, lines_by_heading
from orchestrator.gate.protected import settings_differ

PYPROJECT = '[project]\ndependencies = [\n"a",\n]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n'
CARGO = '[package]\nname = "a"\n\n[[bin]]\nname = "b"\n'
SETUP = "[metadata]\nname = a\n\n[flake8]\nignore = E1\n"
PACKAGE = '{"scripts": {"test": "jest"}, "dependencies": {}}'
MANIFESTS = {
    "pyproject.toml": PYPROJECT,
    "Cargo.toml": CARGO,
    "setup.cfg": SETUP,
    "package.json": PACKAGE,
    "tox.ini": SETUP,
}


@pytest.mark.parametrize(
    ("name", "new", "matters"),
    [
        ("pyproject.toml", PYPROJECT.replace('"a",', '"a",\n"pytest==8",'), False),
        ("pyproject.toml", PYPROJECT + "# Why.\n[tool.setuptools]\npackages = []\n", False),
        ("pyproject.toml", PYPROJECT.replace("-q", "--co"), True),
        ("pyproject.toml", PYPROJECT + "[tool.mypy]\n", True),
        ("pyproject.toml", PYPROJECT + "[tool.poe.tasks]\ntest = 'true'\n", True),
        ("pyproject.toml", PYPROJECT + "[tool.poetry.dependencies]\nrich = '*'\n", False),
        ("pyproject.toml", PYPROJECT + "[tool]\nmypy.ignore_errors = true\n", True),
        ("pyproject.toml", PYPROJECT + '[project.entry-points.pytest11]\na = "mute"\n', True),
        ("Cargo.toml", CARGO + '[dependencies]\nserde = "1"\n', False),
        ("Cargo.toml", CARGO + "test = false\n", True),
        ("Cargo.toml", CARGO + '[workspace.lints.clippy]\nall = "allow"\n', True),
        ("setup.cfg", SETUP.replace("name = a", "name = b"), False),
        ("setup.cfg", SETUP + "  E2\n", True),
        ("setup.cfg", SETUP + "[tool:pytest]\naddopts = --co\n", True),
        ("setup.cfg", SETUP + "[options.entry_points]\npytest11 = a = mute\n", True),
        ("setup.cfg", SETUP + "no value\n", True),
        ("package.json", PACKAGE.replace("{}", '{"left-pad": "1"}'), False),
        ("package.json", PACKAGE.replace("jest", "true"), True),
        ("package.json", PACKAGE[:-1], True),
        ("tox.ini", SETUP.replace("name = a", "name = b"), True),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_which_changes_to_a_manifest_matter(name, new, matters):
    old = MANIFESTS[name]
    before, after = (checking_part(name, text, lines_by_heading) for text in (old, new))
    assert (before != after) is settings_differ(name, old, new) is matters


def test_the_gate_takes_another_layout_for_no_change():
    inline = "[tool]\npytest = { ini_options = { addopts = '-q' } }\n"
    assert not settings_differ("pyproject.toml", PYPROJECT, inline)


def test_the_text_whose_checksum_a_running_loop_has_stored_stays_the_same():
    parts = {name: checking_part(name, text, lines_by_heading) for name, text in MANIFESTS.items()}
    assert parts["pyproject.toml"] == '[tool.pytest.ini_options]\naddopts = "-q"'
    assert parts["setup.cfg"] == "[flake8]\nignore = E1"
    assert parts["package.json"] == '{"scripts": {"test": "jest"}}'


@pytest.mark.parametrize(
    ("added", "path", "is_covered"),
    [
        ([], "src/calc.py", False),
        (["golden/"], "golden/out.txt", True),
        (["./app/[id]/page.txt"], "app/[id]/page.txt", True),
        (["!Makefile"], "Makefile", False),
        (["!tests/old/"], "tests/old/data.csv", False),
        (["!tests/old/"], "tests/old/test_a.py", True),
        (["!tests/old/**"], "tests/old/a/test_a.py", False),
    ],
)
def test_the_config_adds_files_and_takes_some_out(added, path, is_covered):
    assert JudgingFiles(added).covers(path) is is_covered


DEFAULTS = f"{protected.CASES} {protected.FIXTURES} {protected.SETTINGS}".split()
WRITTEN = "a/** **/a /a/*.rb [ab] [!a]/ [^a] [.a]* ?.rb src/**/b a a/ a/* tests/ *.rb * ** #a"
PATTERNS = st.sampled_from(DEFAULTS) | st.sampled_from(WRITTEN.split())
NAMES = "tests spec src fixtures a b a.rb test_a.py a.test.js pytest.py .github workflows"
PATHS = st.lists(st.sampled_from(NAMES.split()), min_size=1, max_size=4).map("/".join)


@given(st.lists(PATTERNS | PATTERNS.map("!{}".format), max_size=3), st.lists(PATHS, min_size=20))
def test_patterns_agree_with_pathspec(patterns, paths):
    ours, theirs = Patterns(patterns).match, GitIgnoreSpec.from_lines(patterns).match_file
    assert list(filter(ours, paths)) == list(filter(theirs, paths))


@given(st.text("ab/*?[]!^-\\.", max_size=8))
def test_any_pattern_compiles(pattern):
    assert Patterns([pattern, "!c"]).match("c") is False
