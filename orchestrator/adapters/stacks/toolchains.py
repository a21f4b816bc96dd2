"""The versions of languages that a project asks for, against those on this machine."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nodesemver

from orchestrator.adapters.ci import pull_request_jobs
from orchestrator.adapters.stacks import python
from orchestrator.adapters.stacks.folders import project_folders
from orchestrator.adapters.stacks.manifests import read, table, text_of
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment

_SECONDS_TO_ANSWER = 10
_LONGEST_VERSION = 100
# Asking for a version must not make a version manager download the pinned one.
_NO_DOWNLOADS = {
    "GOTOOLCHAIN": "local",
    "RUSTUP_AUTO_INSTALL": "0",
    "MISE_NOT_FOUND_AUTO_INSTALL": "0",
}


@dataclass(frozen=True)
class _Toolchain:
    asks_version: tuple[str, ...]
    release_parts: int
    """How many numbers name a release line: one in Node 22, and two in Python 3.12."""
    version_files: tuple[str, ...]


_TOOLCHAINS = {
    "node": _Toolchain(("node", "--version"), 1, (".nvmrc", ".node-version")),
    "bun": _Toolchain(("bun", "--version"), 2, (".bun-version",)),
    "python": _Toolchain(("python3", "--version"), 2, (".python-version",)),
    "go": _Toolchain(("go", "version"), 2, (".go-version",)),
    "ruby": _Toolchain(("ruby", "--version"), 2, (".ruby-version",)),
    "php": _Toolchain(("php", "--version"), 2, (".php-version",)),
    "java": _Toolchain(("java", "-version"), 1, (".java-version",)),
    "rust": _Toolchain(("rustc", "--version"), 2, ("rust-toolchain",)),
    "swift": _Toolchain(("swift", "--version"), 2, (".swift-version",)),
}
_OTHER_NAMES = {"nodejs": "node", "golang": "go"}
_NUMBER = re.compile(r"\d+(?:\.\d+){0,2}")


@dataclass(frozen=True)
class Pin:
    tool: str
    """One of node, bun, python, go, ruby, php, java, rust and swift."""
    version: str
    """As the project writes it, such as "22", "3.12.1" or ">=20"."""
    source: str
    """The path of the file that says so, from the repository's root."""
    allowed: str
    """The versions that will do, as a range of npm's."""


@dataclass(frozen=True)
class Mismatch:
    pin: Pin
    installed: str | None
    """None if the program is missing, or tells no version."""

    @property
    def sentence(self) -> str:
        pin = self.pin
        here = f"has {self.installed}" if self.installed else f"has no working {pin.tool} on PATH"
        return f"{pin.source} asks for {pin.tool} {pin.version}, and this machine {here}."


def pinned_toolchains(root: Path) -> list[Pin]:
    """The first pin of a tool is the one to install. Names such as lts/* are no pins."""
    folders = project_folders(root)
    pins = [
        *(pin for folder in folders for pin in _in_version_files(root, folder)),
        *_in_ci(root),
        *(pin for folder in folders for pin in _in_manifests(root, folder)),
    ]
    return [
        pin
        for pin in dict.fromkeys(pins)
        if len(pin.version) <= _LONGEST_VERSION
        and pin.allowed
        and nodesemver.valid_range(pin.allowed, True)
    ]


def toolchain_mismatches(root: Path, search_path: str | None = None) -> list[Mismatch]:
    """For each tool, the first pin that the program on PATH, or on `search_path`, does not meet."""
    pins = pinned_toolchains(root)
    path = os.environ.get("PATH", os.defpath) if search_path is None else search_path
    mismatches = []
    for tool in dict.fromkeys(pin.tool for pin in pins):
        installed = _installed_version(tool, root, path)
        mismatches += [
            Mismatch(pin, installed)
            for pin in pins
            if pin.tool == tool
            and not (installed and nodesemver.satisfies(installed, pin.allowed, loose=True))
        ][:1]
    return mismatches


def _installed_version(tool: str, root: Path, search_path: str) -> str | None:
    name, *arguments = _TOOLCHAINS[tool].asks_version
    program = shutil.which(name, path=search_path)
    if tool == "python":
        program = python.users_interpreter(root, project_folders(root)) or program
    if program is None:
        return None
    variables = {**os.environ, **_NO_DOWNLOADS, "PATH": search_path}
    try:
        answer = process.run(
            [program, *arguments], cwd=root, env=variables, timeout=_SECONDS_TO_ANSWER
        )
    except BadEnvironment:
        return None
    # Java may first print its options, and Swift its driver's version.
    labelled = re.search(r'(?:Swift version |version ")([\d.]+)', answer.output)
    numbers = _numbers(tool, labelled[1] if labelled else answer.output) if answer.ok else []
    return ".".join([*numbers, "0", "0"][:3]) if numbers else None


def _numbers(tool: str, text: str) -> list[str]:
    found = _NUMBER.search(text)
    numbers = found[0].split(".") if found else []
    return numbers[1:] if tool == "java" and numbers[:1] == ["1"] else numbers  # 1.8 is Java 8.


def _release_line(tool: str, version: str) -> str:
    """Another patch release is not worth a warning."""
    if re.match(r"[<>^~]", version):
        return version
    return ".".join(_numbers(tool, version)[: _TOOLCHAINS[tool].release_parts])


def _in_version_files(root: Path, folder: str) -> Iterator[Pin]:
    place = root / folder
    written = [
        (tool, line.strip(), name)
        for tool, toolchain in _TOOLCHAINS.items()
        for name in toolchain.version_files
        for line in re.findall(r"(?m)^\s*([^#\s]+)\s*(?:#.*)?$", text_of(place / name))[:1]
    ]
    listed = re.findall(r"(?m)^(\w+)[ \t]+([^#\s]+)", text_of(place / ".tool-versions"))
    written += [(tool, version, ".tool-versions") for tool, version in listed]
    for name in ("mise.toml", ".mise.toml"):
        written += [(*pair, name) for pair in table(read(place / name), "tools").items()]
    channel = table(read(place / "rust-toolchain.toml"), "toolchain").get("channel")
    written.append(("rust", channel, "rust-toolchain.toml"))
    written.append(
        ("node", table(read(place / "package.json"), "volta").get("node"), "package.json")
    )
    for tool, version, name in written:
        tool = _OTHER_NAMES.get(tool, tool)
        is_named = not isinstance(version, str) or re.match(r"lts|nightly|beta|pypy|jruby", version)
        if tool in _TOOLCHAINS and not is_named:
            yield Pin(tool, version, Path(folder, name).as_posix(), _release_line(tool, version))


def _in_ci(root: Path) -> Iterator[Pin]:
    """Any version that some job uses will do. The pin names the newest."""
    used: dict[str, list[tuple[str, str]]] = {}
    for job in pull_request_jobs(root).jobs:
        for each in job.toolchains:
            used.setdefault(_OTHER_NAMES.get(each.tool, each.tool), []).append(
                (each.version, job.file)
            )
    for tool, found in used.items():
        pins = [(version, file) for version, file in found if re.match(r"[v>=^~ ]*\d", version)]
        if pins:
            version, file = max(pins, key=lambda pin: [int(n[:9]) for n in _numbers(tool, pin[0])])
            lines = dict.fromkeys(_release_line(tool, version) for version, _ in pins)
            yield Pin(tool, version, file, " || ".join(lines))


def _in_manifests(root: Path, folder: str) -> Iterator[Pin]:
    place = root / folder
    engines = table(read(place / "package.json"), "engines")
    pyproject, cargo = read(place / "pyproject.toml"), read(place / "Cargo.toml")
    poetry = table(pyproject, "tool", "poetry", "dependencies")

    def stated(name: str, pattern: str, operator: str = "") -> str | None:
        found = re.search(pattern, text_of(place / name))
        return found and operator + found[1]

    rust = table(cargo, "package").get("rust-version")
    java = r"<(?:java\.version|maven\.compiler\.(?:release|source))>(?:1\.)?(\d+)<"
    ranges = [
        ("node", engines.get("node"), "package.json"),
        ("bun", engines.get("bun"), "package.json"),
        ("python", table(pyproject, "project").get("requires-python"), "pyproject.toml"),
        ("python", poetry.get("python"), "pyproject.toml"),
        ("php", table(read(place / "composer.json"), "require").get("php"), "composer.json"),
        ("rust", f">={rust}" if isinstance(rust, str) else None, "Cargo.toml"),
        ("go", stated("go.mod", r"(?m)^go ([\d.]+)", ">="), "go.mod"),
        ("ruby", stated("Gemfile", r"""(?m)^ruby[ (]+["']([^"']+)"""), "Gemfile"),
        ("java", stated("pom.xml", java, ">="), "pom.xml"),
        ("swift", stated("Package.swift", r"tools-version: ?([\d.]+)", ">="), "Package.swift"),
        *(
            ("java", stated(name, r"JavaLanguageVersion\.of\((\d+)"), name)
            for name in ("build.gradle", "build.gradle.kts")
        ),
    ]
    for tool, version, name in ranges:
        if isinstance(version, str):
            allowed = version if name == "package.json" else _as_npm_range(tool, version)
            yield Pin(tool, version, Path(folder, name).as_posix(), allowed)


def _as_npm_range(tool: str, written: str) -> str:
    """Python's ~=, Ruby's ~> and Composer's ~ let the last number that is written grow."""
    grows = r"~[=>]?" if tool == "php" else "~[=>]"
    written = re.sub(rf"{grows} *(\d+\.\d+)(?![.\d])", r"^\1", written[: _LONGEST_VERSION + 1])
    written = re.sub(r"!= *[\w.*]+|={2,3}|(?<=~)[=>]", "", written)
    return " ".join(re.sub(r"\|+", " || ", written).replace(",", " ").split())
