"""Which commands count as installs, what they read, and what the cache keeps."""

import json
import os
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.adapters.stacks.further_inputs import EVERYTHING, further_inputs
from orchestrator.adapters.stacks.installs import Install, split_setup
from orchestrator.adapters.stacks.pip_settings import for_uv
from orchestrator.gate.trees.copies import Contents
from orchestrator.gate.trees.install_cache import MOST_BYTES_IN_ALL, Copy, InstallCache, Made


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


def scripts(**named):
    return {"package.json": json.dumps({"scripts": named})}


@pytest.mark.parametrize(
    "files, reads_everything",
    [
        (scripts(test="node x.js", prepare="is-ci || husky install"), False),
        (scripts(postinstall="patch-package && node x.js"), True),
        (scripts() | {"binding.gyp": ""}, True),
        ({".npmrc": "node-options=--require ./x.js"}, True),
        (
            {
                "requirements.txt": "# Ours\r\n-r base-requirements.txt\n-e .[dev]\n\n"
                "a==1 \\\n  --hash=sha256:0",
                "base-requirements.txt": "-r requirements.txt\nb @ git+https://example.com  # a/b",
            },
            False,
        ),
        ({"requirements.txt": "-r pins.txt"}, True),
        ({"requirements.txt": "./vendor/a"}, True),
        ({"requirements.txt": "--find-links wheels"}, True),
        ({"setup.py": "", "__init__.py": ""}, True),
        ({"shop/setup.py": "", "shop/__init__.py": ""}, False),
        ({"pyproject.toml": "[tool.hatch.build.hooks.vcs]"}, False),
        ({"pyproject.toml": "[tool.hatch.build.hooks.custom]"}, True),
        ({"pyproject.toml": "[tool.setuptools.dynamic]\nversion = {attr = 'shop.VERSION'}"}, True),
        ({"pyproject.toml": "[build-system]\nbuild-backend = 'maturin'"}, True),
        ({"uv.lock": 'source = { editable = "." }'}, False),
        ({"uv.lock": 'source = { directory = "lib" }'}, True),
    ],
)
def test_an_install_that_may_run_or_copy_the_source_reads_everything(files, reads_everything):
    installs = [Install(".", "npm ci"), Install(".", "pip install -r requirements.txt")]
    files = {"requirements.txt": ""} | files
    assert (EVERYTHING in further_inputs(installs, files, files.__contains__)) == reads_everything


def test_pips_environment_beats_its_files_and_a_password_stays_off_the_command_line():
    listing = (
        ":env:.index-url='https://me:secret@example.com/simple'\n:env:.no-index='false'\n"
        "global.index-url='https://example.org'\nglobal.no-index='1'\nlist.format='columns'\n"
        "install.find-links='\\n/a\\n/b'\n"
    )
    uv = for_uv(listing)
    assert uv.variables == {
        "UV_INDEX_URL": "https://me:secret@example.com/simple",
        "UV_FIND_LINKS": "/a,/b",
    }
    assert uv.options == for_uv("").options


def test_all_projects_together_stay_within_the_bound_and_the_least_used_goes(tmp_path):
    def cache(project):
        return InstallCache(tmp_path / "installs", project, tmp_path)

    for age, project in ((300, "a"), (200, "b"), (100, "c")):
        (tmp_path / project).mkdir()
        contents = Contents("", [], [], MOST_BYTES_IN_ALL // 2, "")
        copy = Copy(tmp_path / project, contents, Made([], [], []), "", {}, time.time())
        assert project != "c" or cache("a").find("key")
        os.utime(cache(project).add("key", copy).folder, (time.time() - age,) * 2)
    assert [bool(cache(project).find("key")) for project in "abc"] == [True, False, True]
    assert list(tmp_path.iterdir()) == [tmp_path / "installs"]
