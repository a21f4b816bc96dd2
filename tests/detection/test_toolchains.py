"""The toolchains that a project pins, against the machine's."""

import pytest

from orchestrator.adapters.stacks.toolchains import pinned_toolchains, toolchain_mismatches
from support.files import write_files

MACHINE = {
    "node": "v22.3.0",
    "python3": "Python 3.11.9",
    "go": "go version go1.22.1 linux/amd64",
    "ruby": "ruby 3.2.2 (2023-03-30 revision e51014f9c0)",
    "php": "PHP 8.2.7 (cli)",
    "java": 'openjdk version "1.8.0_392"',
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    folder = tmp_path / ".bin"
    write_files(folder, {name: f"#!/bin/sh\necho '{says}'\n" for name, says in MACHINE.items()})
    for program in folder.iterdir():
        program.chmod(0o755)
    return str(folder)


@pytest.mark.parametrize(
    "name, text, fits, does_not",
    [
        ("package.json", '{"engines": {"node": "%s"}}', "^20 || >=22", "24"),
        ("web/.nvmrc", "\ufeff%s\r\n", "v22.11.0", "v20"),
        (".nvmrc", "%s", "lts/iron", "18.1"),
        (".python-version", "# Ours\n%s\n", "3.11.2", "3.1"),
        (".tool-versions", "terraform 1.0\nnodejs %s\n", "22.0.0", "21.7.0"),
        ("mise.toml", '[tools]\npython = "%s"', "latest", "3.13"),
        ("pyproject.toml", '[project]\nrequires-python = "%s"', "~=3.9", "~=3.9.0"),
        ("pyproject.toml", '[project]\nrequires-python = "%s"', ">=3.9,!=3.10.*,<4", "==3.12.*"),
        ("go.mod", "module a\n\ngo %s\n", "1.21", "1.23.0"),
        ("Gemfile", 'ruby "%s"', "~> 3.1", "3.3.0"),
        ("composer.json", '{"require": {"php": "%s"}}', "^7.4|~8.1", "^8.3"),
        ("pom.xml", "<java.version>%s</java.version>", "1.8", "17"),
    ],
)
def test_a_pin_that_the_machine_does_not_meet_is_named(
    tmp_path, machine, name, text, fits, does_not
):
    write_files(tmp_path, {name: text % fits})
    assert toolchain_mismatches(tmp_path, machine) == []
    write_files(tmp_path, {name: text % does_not})
    [mismatch] = toolchain_mismatches(tmp_path, machine)
    assert mismatch.sentence.startswith(f"{name} asks for ")
    assert f"{does_not}, and this machine has {mismatch.installed}." in mismatch.sentence


def test_a_version_file_goes_before_a_range_and_a_missing_program_is_said(tmp_path, machine):
    write_files(tmp_path, {"package.json": '{"engines": {"bun": ">=1"}}', ".bun-version": "1.2.3"})
    assert [pin.version for pin in pinned_toolchains(tmp_path)] == ["1.2.3", ">=1"]
    [mismatch] = toolchain_mismatches(tmp_path, machine)
    assert "has no working bun on PATH" in mismatch.sentence
