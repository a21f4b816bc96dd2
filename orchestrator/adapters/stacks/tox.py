"""tox's environments, from whichever file holds its settings."""

import configparser
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from orchestrator.adapters.ci.yaml_files import as_list, as_text
from orchestrator.adapters.stacks.manifests import read, table, text_of

_Section = Mapping[str, list[str]]
"""Each setting's lines."""

_SPELLINGS = {"envlist": "env_list", "setenv": "set_env", "skipsdist": "no_package"}
_ONE_PYTHON = re.compile(r"(?<![^-])(?:(?:py|pypy)?3\.?\d+t?|pypy3?|py[23]|py27)(?![^-])")
_CONDITION = re.compile(r"([\w!,{}.-]+):\s+(.*)")
_ENVIRONMENT_FLAG = re.compile(r"(?<!\S)-e ?(['\"]?)([\w.,-]+)\1(?!\S)")
_MOST_ENVIRONMENTS = 200


@dataclass(frozen=True)
class ToxSettings:
    base: _Section
    named: Mapping[str, _Section]
    core: _Section
    """The settings of tox itself."""

    @property
    def listed(self) -> list[str]:
        """The environments that a plain `tox` runs."""
        return _expanded(",".join(self.core.get("env_list", [])))

    @property
    def builds_no_package(self) -> bool:
        return [line.lower() for line in self.core.get("no_package", [])] == ["true"]

    def setting(self, environment: str, key: str) -> list[str]:
        """A line that starts with factors, as in `lint: ruff check`, is only for those."""
        factors = set(environment.split("-"))
        return [
            condition[2] if condition else line
            for line in self.named.get(environment, {}).get(key, self.base.get(key, []))
            for condition in [_CONDITION.fullmatch(line)]
            if not condition or any(_holds(each, factors) for each in _expanded(condition[1]))
        ]

    def commands(self, environment: str) -> list[str]:
        keys = ("commands_pre", "commands", "commands_post")
        lines = (line for key in keys for line in self.setting(environment, key))
        return [
            re.sub(r"\{[^{}]*\}", " ", re.sub(r"\{env_?python\}", "python", line)).lstrip("-! ")
            for line in lines
        ]


def settings_in(folder: Path) -> ToxSettings:
    """tox takes the first of these that has any."""
    in_pyproject = table(read(folder / "pyproject.toml"), "tool", "tox")
    found = (
        _from_ini(text_of(folder / "tox.ini")),
        _from_ini(text_of(folder / "setup.cfg")),
        _from_ini(as_text(in_pyproject.get("legacy_tox_ini"))),
        _from_toml(in_pyproject),
        _from_toml(read(folder / "tox.toml")),
    )
    return next((each for each in found if each.base or each.named), found[0])


def environments_called(arguments: Sequence[str], settings: ToxSettings) -> list[str]:
    own = " ".join(arguments).partition(" -- ")[0]
    named = [name for _, names in _ENVIRONMENT_FLAG.findall(own) for name in names.split(",")]
    return named or settings.listed or ["py"]


def for_the_trees_python(line: str, chosen_by_variable: str, folder: Path) -> str:
    """CI has a machine for each version of Python. A tree has one, which tox calls "py"."""
    program = re.match(r"(?:.* )?tox(?: (?:r|run|p|run-parallel))?(?= |$)", line)
    if program is None or re.search(r"\b(?:install|add)\b", program[0]):
        return line
    start, rest = program[0], line[program.end() :]
    if not _ENVIRONMENT_FLAG.search(rest) and not re.search(r" -[efm]\b", rest):
        versioned = [name for name in settings_in(folder).listed if _ONE_PYTHON.search(name)]
        if chosen := chosen_by_variable or "".join(versioned[-1:]):
            rest = f" -e {chosen}{rest}"

    def unversioned(flag: re.Match[str]) -> str:
        names = (_ONE_PYTHON.sub("py", name) for name in flag[2].split(","))
        return "-e " + ",".join(dict.fromkeys(names))

    return start + _ENVIRONMENT_FLAG.sub(unversioned, rest)


def _from_ini(text: str) -> ToxSettings:
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        ini.read_string(text)
    except configparser.Error:
        return ToxSettings({}, {}, {})

    def referred_to(reference: re.Match[str]) -> str:
        return ini.get(reference[1], reference[2], fallback="")[:2000]

    def section(name: str) -> _Section:
        return {
            _SPELLINGS.get(key, key): [line.strip() for line in lines if line.strip()]
            for key, value in (ini[name].items() if name in ini else ())
            for whole in [re.sub(r"\{\[([^\]]+)\](\w+)\}", referred_to, value, count=20)]
            for lines in [whole.replace("\\\n", " ").splitlines()]
        }

    named = {
        name: section(heading)
        for heading in ini
        if heading.startswith("testenv:")
        for name in _expanded(heading.removeprefix("testenv:"))
    }
    return ToxSettings(section("testenv"), named, section("tox") or section("tox:tox"))


def _from_toml(document: Mapping[str, object]) -> ToxSettings:
    def line(item: object) -> str:
        if not isinstance(item, list):
            return "true" if item is True else as_text(item)
        # A table among a command's words stands for the user's own arguments.
        return shlex.join(word for word in item if isinstance(word, str))

    def section(settings: object) -> _Section:
        items = table(settings).items()
        return {_SPELLINGS.get(key, key): [*map(line, as_list(value))] for key, value in items}

    named = {name: section(each) for name, each in table(document, "env").items()}
    return ToxSettings(section(document.get("env_run_base")), named, section(document))


def _holds(condition: str, factors: set[str]) -> bool:
    return all((f.lstrip("!") in factors) != f.startswith("!") for f in condition.split("-"))


def _expanded(text: str) -> list[str]:
    """`py{311,312}-x, lint` is three names."""

    def names(pattern: str) -> Iterator[str]:
        if braces := re.search(r"\{([^{}]*)\}", pattern):
            for choice in braces[1].split(","):
                yield from names(pattern.replace(braces[0], choice.strip(), 1))
        else:
            yield pattern

    patterns = re.findall(r"(?:[^\s,{}]|\{[^{}]*\}){1,100}", text)
    return [*islice((name for pattern in patterns for name in names(pattern)), _MOST_ENVIRONMENTS)]
