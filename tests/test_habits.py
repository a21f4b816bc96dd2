"""What people expect of any command: examples, a version, completion and a near miss."""

import os
import pty
import re
import runpy
import select
import shlex
import subprocess
import sys
import time

import click
import pytest
from click.testing import CliRunner

from orchestrator import __version__
from orchestrator.cli import compound
from orchestrator.cli.console import say_in_columns
from support.tools import ROOT, system_program

GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))
COMMANDS = {context.command_path: context.command for context in GENERATOR["commands"]()}


@pytest.mark.parametrize("path", COMMANDS)
def test_help_has_an_example_that_parses(path):
    assert "Example" in CliRunner().invoke(compound, [*path.split()[1:], "--help"]).stdout
    examples = re.findall(r"\bcompound .*", COMMANDS[path].epilog)
    assert examples[0].startswith(path)
    for example in examples:
        command, words = compound, shlex.split(re.split(r" [|<>] ", example)[0])[1:]
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_context(path, words, **compound.context_settings)


@pytest.mark.parametrize(
    ("word", "option"),
    [("help", "--help"), ("help skills pin", "skills pin --help"), ("version", "--version")],
)
def test_help_and_version_work_as_commands_too(word, option):
    result = CliRunner().invoke(compound, word.split())
    assert result.exit_code == 0
    assert result.stdout == CliRunner().invoke(compound, option.split()).stdout


def test_help_gives_each_commands_own_summary_whole():
    listed = CliRunner().invoke(compound, ["--help"]).stdout.partition("Commands:")[2]
    assert dict(re.findall(r"(?m)^  (\w+)  +(.+)", listed)) == {
        path.split()[1]: command.get_short_help_str(200)
        for path, command in COMMANDS.items()
        if len(path.split()) == 2
    }


def test_in_a_terminal_long_lines_wrap_under_their_column_and_commands_stay_whole(
    capsys, monkeypatch
):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    command = "Next: compound loop --prd plans/of/this/week.json --retry T-1"
    say_in_columns(f"  done     T-1  Give the numbers in the teens their suffix\n{command}")
    assert capsys.readouterr().out.splitlines() == [
        "  done     T-1  Give the numbers in the",
        "                teens their suffix",
        command,
    ]


def test_the_version():
    assert __version__ in CliRunner().invoke(compound, ["--version"]).stdout


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("stauts", "status"),
        ("schedule instal", "install"),
        ("skills aprove", "approve"),
        ("run --dryrun", "--dry-run"),
    ],
)
def test_a_near_miss_gets_a_suggestion(typed, meant):
    result = CliRunner().invoke(compound, typed.split())
    assert result.exit_code == 2
    assert meant in result.stderr.partition("Did you mean")[2]


@pytest.mark.parametrize(
    ("shell", "start"),
    [("bash --norc --noprofile -i", "true"), ("zsh -f -i", "autoload -U compinit; compinit -u -D")],
)
def test_the_manuals_line_makes_tab_complete(shell, start, repo):
    name, *flags = shell.split()
    [line] = re.findall(
        rf'eval "[^"]*={name}_source compound\)"', GENERATOR["COMMANDS"].read_text()
    )
    real = f'exec {shlex.quote(sys.executable)} -m orchestrator "$@"'
    repo.program("compound", f'[ -n "$_COMPOUND_COMPLETE" ] && {real}\necho "ran: $*."')
    keyboard, terminal = pty.openpty()
    child = subprocess.Popen(
        [system_program(name), *flags],
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        cwd=repo.root,
        env=repo.env | {"TERM": "xterm"},
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),  # Makes it the shell's own.
    )

    def answer(typed, pattern):
        os.write(keyboard, typed.encode())
        shown, deadline = "", time.monotonic() + 60
        while not (match := re.search(pattern, shown)):
            assert time.monotonic() < deadline, shown
            if select.select([keyboard], [], [], 0.1)[0]:
                shown += os.read(keyboard, 4096).decode(errors="replace")
        return match[1]

    try:
        answer(f"{start}; {line}; PS1=ready$((6*7))\n", "(ready42)")
        ran = answer("compound sche\tins\t--pri\tsys\t\n", r"ran: (.*)\.")
        assert ran == "schedule install --print systemd"
    finally:
        child.kill()
        child.wait()
        os.close(keyboard)
        os.close(terminal)


def test_the_command_reference_is_current():
    current = GENERATOR["commands_page"]() == GENERATOR["COMMANDS"].read_text()
    assert current, "Run `python docs/generate.py`."
