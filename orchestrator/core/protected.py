"""Which files judge the work: tests, what they use, and the settings of the checks."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from orchestrator.core.patterns import Patterns
from orchestrator.core.settings import CONFIG_NAME, checking_keys

CASES = """test_* *_test.* test.py tests.py test.js test.mjs test-*.js test-*.mjs test.sh
    *.test.* *.spec.* *-test.* *_spec.rb *Test.java *Tests.java *IT.java *Test.kt *Tests.kt
    *Spec.groovy *Test.php *Cest.php *Tests.swift"""
FIXTURES = """test/ tests/ __tests__/ e2e/ cypress/ testdata/ /fixtures/ __fixtures__/ __mocks__/
    __snapshots__/ *.snap spec/**/*.rb spec/**/*.js spec/**/*.ts spec/fixtures/
    Tests/ **/src/integrationTest/ **/src/testFixtures/"""
# These run before any test does, and so can mute them all.
HOOKS = """conftest.py jest.setup.* vitest.setup.* setupTests.* spec_helper.rb rails_helper.rb
    test_helper.rb Pest.php"""
SETTINGS = """pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc
    ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pyrightconfig.json
    sitecustomize.py usercustomize.py /pytest.py /pytest/ /unittest.py /unittest/ /mypy.py /mypy/
    /src/pytest.py /src/pytest/ /ruff.py /flake8.py /coverage.py /_pytest/ /pluggy.py
    /node_modules/ /venv/bin/ /env/bin/
    Makefile makefile GNUmakefile *.mk justfile Taskfile.yml .pre-commit-config.yaml
    jest.config.* vitest.* vite.config.* .mocharc* playwright.config.* .nycrc* .c8rc* .npmrc
    .eslintrc* eslint.config.* .eslintignore biome.json* .prettierrc* prettier.config.*
    .prettierignore tsconfig*.json .golangci.* clippy.toml .cargo/config.toml /.github/workflows/
    karma.conf.* ava.config.* .rspec pylintrc bunfig.toml /.gitlab-ci.yml /.github/actions/
    Justfile .justfile Taskfile.yaml taskfile.yml Rakefile .rubocop*.yml .standard.yml .simplecov
    phpunit*.xml* phpstan*.neon* psalm.xml* phpcs.xml* pint.json .swiftlint.yml
    gradlew mvnw .mvn/ junit-platform.properties checkstyle.xml composer.json
    pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts Package.swift
    package.json pyproject.toml setup.cfg Cargo.toml"""
PACKAGE_MANIFESTS = ("package.json", "composer.json", "Cargo.toml", "pom.xml", "Package.swift")
"""A new one of these is a new package in a workspace, and changes no check."""
PACKAGE_SECTIONS = (
    "scripts", "config", "jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig",
    "eslintIgnore", "prettier", "xo", "standard",
)  # fmt: skip
IMPORT = re.compile(r"(?:from \S+ import|import|use) |(?:const|let|var) .*\brequire\(")
"""Adding a test usually changes such a line as well."""
ABOUT_CHECKING = re.compile(
    r"(?<![a-z])(?:tests?|checks?|verify|lint|specs?|ci|smoke|acceptance|e2e)(?![a-z])", re.I
)


class JudgingFiles:
    """Tells by a path alone what part a file has in judging the work."""

    def __init__(self, added: Sequence[str], more_settings: Sequence[str] = ()) -> None:
        """`added` are patterns for more tests. One that starts with ! takes out settings too."""
        removed = [pattern for pattern in added if pattern.startswith("!")]
        self.cases = Patterns(CASES.split())
        self.hooks = Patterns(HOOKS.split())
        self.tests = Patterns([*f"{CASES} {FIXTURES} {HOOKS}".split(), *added])
        self.settings = Patterns([*SETTINGS.split(), *more_settings, *removed])

    def covers(self, path: str) -> bool:
        return self.tests.match(path) or self.settings.match(path)


# Manifests

_PYTHON_TOOL = re.compile(
    r"pytest|ruff|mypy|pyright|coverage|black|isort|pylint|flake8|tox|taskipy|hatch|pdm"
    r"|^(?:poe|ty)$"
)
_CARGO_SWITCH = re.compile(r"(?:test|doctest|harness|autotests)\s*=\s*false")
_HEADING = re.compile(r"""\[+([\w.:"' -]+)\]+\s*(?:#.*)?""")
_KEY = re.compile(r"""[\w."' -]+(?==)""")
# These manifests can switch tests off in too many ways to list. So all but dependencies counts.
_FREE_IN_A_POM = re.compile(
    r"/project/(?:dependencies|dependencyManagement|name|description|(?:parent/)?version"
    r"|properties/[\w.-]*[vV]ersion)"
)
_FREE_IN_GRADLE = re.compile(
    r"//.*|version *= *['\"][\w.+-]*['\"]|(?:\w*(?:[iI]mplementation|Api|[cC]ompileOnly"
    r"|[rR]untimeOnly|[aA]nnotationProcessor)|api|kapt|ksp)[ (](?:[^;{}]|\$\{[\w.]+\})*"
)
_SWIFT_DEPENDENCY = re.compile(r"\.(?:package|product)\((?:[^()]|\([^()]*\))*\)|(?<!\S)//.*")


@dataclass(frozen=True)
class ManifestLine:
    keys: tuple[str, ...]
    """Its section and its own key, as in ("tool", "ruff", "select")."""
    text: str


def checking_part(name: str, text: str, read: Callable[[str], Iterable[ManifestLine]]) -> str:
    """Of a file of settings, only what defines checks: a new dependency changes none.

    `read` takes a TOML or INI file apart. A running loop has stored a checksum of the result.
    """
    if name in ("package.json", "composer.json", CONFIG_NAME):
        try:
            document = dict(json.loads(text or "{}"))
        except (ValueError, TypeError, RecursionError):
            return text
        sections = {key: document[key] for key in PACKAGE_SECTIONS if key in document}
        kept = checking_keys(document) if name == CONFIG_NAME else sections
        return json.dumps(kept, sort_keys=True)
    if name in ("pyproject.toml", "setup.cfg", "Cargo.toml"):
        return "\n".join(line.text for line in read(text) if _defines_a_check(name, line))
    if name == "pom.xml":
        return _pom_without_dependencies(text)
    if name.startswith("build.gradle"):
        lines = filter(None, map(str.strip, text.split("\n")))
        return "\n".join(line for line in lines if not _FREE_IN_GRADLE.fullmatch(line))
    if name == "Package.swift":
        bare = re.sub(r"[\s,]", "", _SWIFT_DEPENDENCY.sub("", text))
        return bare.replace("dependencies:[]", "")
    return text


def _pom_without_dependencies(text: str) -> str:
    from xml.etree.ElementTree import Element, ParseError, fromstring

    def values(element: Element, above: str) -> Iterator[str]:
        path = f"{above}/{element.tag.rpartition('}')[2]}"
        if not _FREE_IN_A_POM.fullmatch(path):
            if path != "/project/properties":
                yield f"{path} {element.attrib} {(element.text or '').strip()}"
            for child in element:
                yield from values(child, path)

    try:
        return "\n".join(values(fromstring(text), ""))
    except (ParseError, ValueError, RecursionError):
        return text


def lines_by_heading(text: str) -> Iterator[ManifestLine]:
    """Takes a manifest apart without a parser, since Python 3.9 has none for TOML."""
    section: tuple[str, ...] = ()
    for line in map(str.strip, text.split("\n")):
        if heading := _HEADING.fullmatch(line):
            section = _dotted(heading[1])
        if line and not line.startswith("#"):
            key = _KEY.match(line)
            yield ManifestLine(section + (_dotted(key[0]) if key else ()), line)


def _dotted(key: str) -> tuple[str, ...]:
    return tuple(part.strip("\"' ") for part in key.split("."))


def _defines_a_check(manifest: str, line: ManifestLine) -> bool:
    if manifest == "Cargo.toml":
        return "lints" in line.keys or bool(_CARGO_SWITCH.match(line.text))
    first, second = (*line.keys, "", "")[:2]
    tool = second if first == "tool" else first
    return bool(_PYTHON_TOOL.search(tool)) or "pytest11" in line.keys  # A plugin for pytest.
