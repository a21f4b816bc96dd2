import subprocess
import sys

import pytest

from orchestrator.adapters.syntax.parsing import parse
from orchestrator.adapters.syntax.tripwires import (
    failing_when_run,
    failing_where_changed,
    unloadable,
)
from support.tools import system_program

PROGRAMS = {"js": "node", "sh": "sh", "rb": "ruby", "php": "php", "pl": "perl"}
SCRIPTS = {
    "py": '#!/bin/python\n"""Doc."""\nfrom __future__ import annotations\nprint("ran")',
    "js": '#!/bin/node\n"use strict"\nconsole.log("ran")\n// Last.',
    "sh": "#!/bin/sh\necho ran\nexit 0\n",
    "rb": "# frozen_string_literal: true\nputs 'ran'\n__END__\n",
    "php": "<?php\ndeclare(strict_types=1);\nnamespace A;\necho 'ran';\n?>\n",
    "pl": "print 'ran';\n__END__\n",
}


def run(folder, suffix, text):
    program = sys.executable if suffix == "py" else system_program(PROGRAMS[suffix])
    (folder / f"a.{suffix}").write_text(text)
    return subprocess.run([program, f"a.{suffix}"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("tripwire", [unloadable, failing_when_run])
@pytest.mark.parametrize("suffix", SCRIPTS)
def test_a_script_fails_before_it_does_anything(tmp_path, suffix, tripwire):
    text = SCRIPTS[suffix]
    assert run(tmp_path, suffix, text).stdout.strip() == "ran"
    tripped = tripwire(f"a.{suffix}", text)
    result = run(tmp_path, suffix, tripped)
    assert result.returncode != 0
    assert not result.stdout.startswith("ran")
    assert set(text.splitlines()) <= set(tripped.splitlines())
    if suffix != "pl":
        assert (parse(f"a.{suffix}", tripped) is None) == (tripwire is unloadable)


def test_a_script_without_a_suffix_is_known_by_its_first_line():
    assert unloadable("ci", "#!/usr/bin/env bash\r\nrm a\r\n").endswith("{[(\r\nrm a\r\n")


@pytest.mark.parametrize("path", ["a.java", "a.json", "a.py"])
def test_there_is_no_tripwire_for_what_cannot_be_read(path):
    assert failing_when_run(path, "def (") is None
    assert failing_where_changed(path, "", "def (") is None


def test_ruff_accepts_a_test_file_that_fails_when_run(tmp_path):
    pytest.importorskip("ruff")
    test = "def test_a():\n    assert os\n"
    texts = [
        "",
        '"""Doc."""\n',
        f"# Licence.\nimport os\n\n\n{test}",
        f'"""Doc."""\n\nfrom __future__ import annotations\n\n# Why.\nimport os\n\n\n{test}',
        "from __future__ import annotations\n\n\ndef test_a():\n    assert str\n",
    ]
    for number, text in enumerate(texts):
        (tmp_path / f"test_{number}.py").write_text(failing_when_run("a.py", text))
    for verb in (["check", "--select=E,F,W,I,B,SIM,RUF,EM,PGH"], ["format", "--diff"]):
        command = [sys.executable, "-m", "ruff", *verb, "--isolated", "--no-cache", "."]
        subprocess.run(command, cwd=tmp_path, check=True)


def test_javascripts_opening_comments_stay_first_and_a_lines_own_stays_with_it():
    opening, rest = "/** @jest-environment node */\n", "// @ts-expect-error\nimport a from 'a'\n"
    tripped = failing_when_run("a.ts", opening + rest)
    assert tripped.startswith(f"{opening}/* eslint-disable */")
    assert tripped.endswith(f"}}\n{rest}")


BRANCHES = {
    "py": "def f(a):\n    try:\n        if a: return VALUE\n    except Exception: 0\nf(ARGUMENT)",
    "js": "function f(a) {\n  switch (a) { case 1: return VALUE }\n}\nf(ARGUMENT)",
    "rb": "def f(a)\n  if a == 1\n    VALUE\n  end\nrescue\n  0\nend\nf(ARGUMENT)",
    "php": "<?php function f($a) { if ($a) { return VALUE; } } f(ARGUMENT);",
}


@pytest.mark.parametrize("suffix", BRANCHES)
@pytest.mark.parametrize("reaches", [False, True])
def test_a_run_fails_exactly_if_it_reaches_the_change(tmp_path, suffix, reaches):
    text = BRANCHES[suffix].replace("ARGUMENT", str(int(reaches)))
    old, new = (text.replace("VALUE", value) for value in "12")
    result = run(tmp_path, suffix, failing_where_changed(f"a.{suffix}", old, new))
    assert (result.returncode != 0) == reaches
    assert ("compound tripwire" in result.stdout + result.stderr) == reaches


def test_a_function_of_one_expression_throws_when_it_is_called(tmp_path):
    tripped = failing_where_changed("a.js", "", "const f = (a) => ({ a })\n")
    assert run(tmp_path, "js", tripped).returncode == 0
    assert "compound tripwire" in run(tmp_path, "js", f"{tripped}f(1)").stderr


@pytest.mark.parametrize(
    "new", ["A = 2\ndef f():\n    g()\n", "A = 1\ndef f():\n    '''Doc.'''\n    g( )  # So.\n"]
)
def test_without_a_changed_statement_in_a_function_there_is_no_tripwire(new):
    assert failing_where_changed("a.py", "A = 1\ndef f():\n    g()\n", new) is None


@pytest.mark.scenario
def test_rust_compiles_without_a_warning_and_both_tripwires_fail(tmp_path):
    old = "fn f() -> i32 {\n    1\n}\n#[test]\nfn t() {\n    f();\n}\n"
    new = old.replace("    1", "    #[allow(unused)]\n    let a = 1;\n    2")
    (tmp_path / "a.rs").write_text(
        failing_when_run("a.rs", failing_where_changed("a.rs", old, new))
    )
    command = [system_program("rustc"), "-Dwarnings", "--test", "a.rs"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (
        "0 passed; 2 failed"
        in subprocess.run([tmp_path / "a"], capture_output=True, text=True).stdout
    )
