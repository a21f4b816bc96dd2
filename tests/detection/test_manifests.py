"""Checks and setup of projects that have no CI."""

import pytest

from orchestrator.adapters.stacks.detection import detect
from orchestrator.adapters.stacks.findings import texts
from support.files import write_files

PACKAGE = "[build-system]\n[project]\nname = 'a'\n"
GROUPS = "[dependency-groups]\ntests = ['pytest']\ndocs = ['sphinx']\n"
PIP = "python -m pip install"
BUNDLE = "bundle config set --local path vendor/bundle && bundle install"
RUFF_HOOK = "repos:\n- repo: https://github.com/astral-sh/ruff-pre-commit\n  rev: v0.4.1\n"
PYTHON_APP = {"requirements.txt": "flask", "tests/test_a.py": ""}
PYTHON_SETUP = [f"{PIP} -r requirements.txt pytest"]


@pytest.mark.parametrize(
    "files, checks, setup",
    [
        (
            {
                "pyproject.toml": f"{PACKAGE}{GROUPS}[tool.ruff]\n[tool.mypy]\n",
                "src/tests/test_a.py": "",
            },
            ["ruff check .", "mypy src", "python -m pytest"],
            [f"{PIP} -e . --group tests mypy pytest ruff"],
        ),
        (
            {"pyproject.toml": f"{PACKAGE}{GROUPS}", "uv.lock": "", "tests/test_a.py": ""},
            ["python -m pytest"],
            ["uv sync --inexact --group tests"],
        ),
        (
            {"pyproject.toml": f"{PACKAGE}optional-dependencies = {{dev = [], gui = []}}"},
            [],
            [f"{PIP} -e '.[dev]'"],
        ),
        (
            {"pyproject.toml": "[project]\ndependencies = ['flask>=3']", "test_app.py": ""},
            ["python -m pytest"],
            [f"{PIP} pytest 'flask>=3'"],
        ),
        (
            {"requirements.txt": "", "requirements-dev.txt": "", "requirements-gpu.txt": ""},
            [],
            [f"{PIP} -r requirements-dev.txt -r requirements.txt"],
        ),
        (
            {
                "package.json": '{"scripts": {"test": "run-s lint x", "lint": "y"}}',
                "pnpm-lock.yaml": "",
            },
            ["pnpm test"],
            ["pnpm install --frozen-lockfile"],
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, [], []),
        ({"package.json": "{broken", "pyproject.toml": "= broken"}, [], []),
        ({"go.mod": ""}, ["go vet ./...", "go test ./..."], ["go mod download"]),
        ({"Cargo.toml": ""}, ["cargo test"], ["cargo fetch"]),
        (
            {"Makefile": "lint:\n\truff check\ntest: lint\n"},
            ["make lint", "make test"],
            [f"{PIP} ruff"],
        ),
        (
            {"my web/package.json": '{"scripts": {"test": "x"}}', "my web/package-lock.json": ""},
            ["cd 'my web' && npm test"],
            ["cd 'my web' && npm ci"],
        ),
        (
            {"package.json": {"scripts": {"lint": "x"}}, "bun.lock": "", "tests/a.test.ts": ""},
            ["bun run lint", "bun test"],
            ["bun install --frozen-lockfile"],
        ),
        (
            {
                "package.json": {"scripts": {"lint": "eslint ."}},
                "package-lock.json": "",
                "backend/pyproject.toml": PACKAGE,
                "backend/tests/test_a.py": "",
            },
            ["npm run lint", "cd backend && python -m pytest"],
            ["npm ci", f"cd backend && {PIP} -e . pytest"],
        ),
        (
            {
                "package.json": {"scripts": {"lint": "eslint ."}},
                "pnpm-workspace.yaml": "packages: ['packages/*', 'tools/x/*', '!packages/old']",
                "pnpm-lock.yaml": "",
                "packages/a/package.json": {"scripts": {"test": "vitest", "lint": "eslint ."}},
                "packages/b/package.json": {"scripts": {"build": "tsc"}},
                "tools/x/c/package.json": {"scripts": {"test": "jest"}},
            },
            ["pnpm run lint", "cd packages/a && pnpm test", "cd tools/x/c && pnpm test"],
            ["pnpm install --frozen-lockfile"],
        ),
        (
            {
                "package.json": {"workspaces": ["apps/*"], "scripts": {"test": "turbo run test"}},
                "apps/a/package.json": {"scripts": {"test": "vitest", "pretest": "rm -r coverage"}},
            },
            ["npm test"],
            ["npm install --no-package-lock"],
        ),
        (
            {
                "composer.json": {"require-dev": {"phpunit/phpunit": "11"}},
                "phpunit.xml.dist": "",
                "package.json": {"scripts": {"build": "vite build"}},
            },
            ["npm run build", "vendor/bin/phpunit"],
            ["composer install --no-interaction"],
        ),
        (
            {"Gemfile": "gem 'rails'", "bin/rails": "", "test/models/a_test.rb": ""},
            ["bundle exec rails test"],
            [BUNDLE],
        ),
        ({"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}, ["bundle exec rspec"], [BUNDLE]),
        ({"Gemfile": "gem 'jekyll'"}, [], []),
        ({"pom.xml": "", "core/pom.xml": ""}, ["mvn -B test"], []),
        (
            {"settings.gradle": "", "gradlew": "", "app/build.gradle": ""},
            ["bash ./gradlew test"],
            [],
        ),
        ({"justfile": "test *args:\n  ./check {{args}}\n"}, ["just test"], []),
        ({"Taskfile.yml": "tasks: {test: {cmds: [./check]}}"}, ["task test"], []),
        (
            {"pyproject.toml": f"{PACKAGE}[tool.poe.tasks]\ntest = ['unit']\nunit = 'pytest'"},
            ["poe test"],
            [f"{PIP} -e . poethepoet pytest"],
        ),
        (
            {"tox.ini": "[testenv]\ndeps = pytest\ncommands = pytest {posargs}"},
            ["tox -e py"],
            [f"{PIP} tox"],
        ),
        (
            {
                "pyproject.toml": f"{PACKAGE}dependencies = ['flask']",
                "tox.ini": "[tox]\nskipsdist=True\n[testenv]\ndeps = pytest\ncommands = pytest",
            },
            ["tox -e py"],
            [f"{PIP} tox flask"],
        ),
        (
            {
                "Makefile": "check:\n\tpython setup.py test",
                "tox.ini": "[tox]\nenvlist = py39,style\n[testenv]\ncommands = pytest\n"
                "[testenv:style]\ncommands = pycodestyle",
            },
            ["tox -e style", "tox -e py"],
            [f"{PIP} tox"],
        ),
        (
            PYTHON_APP | {"Makefile": "test: up\n\tpytest\nup:\n\tdocker compose up -d\n"},
            ["python -m pytest"],
            PYTHON_SETUP,
        ),
        (
            PYTHON_APP | {"ruff.toml": "", ".pre-commit-config.yaml": RUFF_HOOK},
            ["ruff check .", "python -m pytest"],
            [*PYTHON_SETUP, f"{PIP} ruff==0.4.1"],
        ),
        (
            {
                "requirements.txt": "ruff==0.9",
                "ruff.toml": "",
                ".pre-commit-config.yaml": RUFF_HOOK,
            },
            ["ruff check ."],
            [f"{PIP} -r requirements.txt ruff"],
        ),
    ],
)
def test_checks_and_setup(tmp_path, files, checks, setup):
    found = detect(write_files(tmp_path, files))
    assert texts(found.checks) == checks
    assert texts(found.setup) == setup
    assert detect(tmp_path, checks).setup == found.setup


@pytest.mark.parametrize("system, flag", [("linux", ""), ("darwin", " --disable-sandbox")])
def test_a_swift_package(tmp_path, monkeypatch, system, flag):
    monkeypatch.setattr("sys.platform", system)
    found = detect(write_files(tmp_path, {"Package.swift": '.testTarget(name: "A")'}))
    assert texts(found.checks) == [f"swift test{flag}"]
