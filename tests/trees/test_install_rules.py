"""Which setup commands count as installs."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.adapters.stacks.installs import split_setup
from orchestrator.gate.trees.virtualenv import makes_a_virtualenv


@pytest.mark.parametrize(
    "lines, installs, after",
    [
        (
            ["cd 'my web' && npm ci && npm run x"],
            ["cd 'my web' && npm ci"],
            ["cd 'my web' && npm run x"],
        ),
        (["corepack enable", "HUSKY=0 yarn --immutable"], ["HUSKY=0 yarn --immutable"], []),
        (
            ["pip install -e '.[dev]' 'a>=3'", "make", "npm ci"],
            ["pip install -e '.[dev]' 'a>=3'"],
            ["make", "npm ci"],
        ),
        (["uv sync --inexact --group tests"], ["uv sync --inexact --group tests"], []),
    ],
)
def test_the_installs_at_the_start_are_set_apart(lines, installs, after):
    steps = split_setup(lines, has_virtualenv=True)
    assert ([install.line for install in steps.installs], steps.after) == (installs, after)


@pytest.mark.parametrize(
    "line",
    [
        "npm install -g",
        "npm install left-pad",
        "npm ci || true",
        "npm ci && serve &",
        "npm ci > log",
        "cd $APP && npm ci",
        "cd .. && npm ci",
        "pip install .",
        "pip install --target lib a",
        "pip install a.whl",
        "pip install a>=3",
        "uv sync --no-editable",
        "sh -c 'npm ci'",
        "yarn build",
    ],
)
def test_a_command_that_may_do_more_is_left_as_it_is(line):
    steps = split_setup([line], has_virtualenv=True)
    assert (steps.before, steps.installs, steps.after) == ([], [], [line])


COMMANDS = ["npm ci", "yarn", "pip install 'a && b'", "cd a", "cd ..", "cd -", "true", "false", "x"]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from([" && "] * 6 + ["; ", " || "]), st.sampled_from(COMMANDS)))
)
def test_the_parts_of_a_line_do_what_the_line_does(tmp_path_factory, parts):
    root = tmp_path_factory.mktemp("tree")
    (root / "/".join("a" * (len(parts) + 1))).mkdir(parents=True)
    noting = "".join(f'{n}() {{ echo "$PWD {n} $*" >&2; }}; ' for n in ("npm", "yarn", "pip", "x"))

    def effects(lines):
        script = noting + " && ".join(f"({line})" for line in lines)
        done = subprocess.run(
            ["bash", "-c", script], cwd=root, capture_output=True, text=True, env={}
        )
        return done.returncode, [
            line for line in done.stderr.splitlines() if line[0] == "/" and "cd:" not in line
        ]

    line = "npm ci" + "".join(joint + command for joint, command in parts)
    steps = split_setup([line], has_virtualenv=True)
    assert effects([*(install.line for install in steps.installs), *steps.after]) == effects([line])


@pytest.mark.parametrize(
    ("line", "makes_one"),
    [
        ("python3.12 -m venv .venv && .venv/bin/pip install .", True),
        ("cd api && /usr/bin/python3 -m virtualenv env", True),
        ("uv venv", True),
        ("pip install --upgrade virtualenv tox", False),
    ],
)
def test_whether_setup_makes_its_own_virtualenv(line, makes_one):
    assert makes_a_virtualenv(line) is makes_one
