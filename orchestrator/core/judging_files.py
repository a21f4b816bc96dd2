"""Which files judge the work: tests, what they use, and the settings of the checks."""

import re

CASES = """test_* *_test.* test.py tests.py test.js test.mjs test-*.js test-*.mjs test.sh
    *.test.* *.spec.* *-test.* *_spec.rb *Test.java *Tests.swift"""
FIXTURES = """test/ tests/ __tests__/ e2e/ cypress/ testdata/ /fixtures/ __fixtures__/ __mocks__/
    __snapshots__/ *.snap spec/**/*.rb spec/**/*.js spec/**/*.ts spec/fixtures/"""
# These run before any test does, and so can mute them all.
HOOKS = "conftest.py jest.setup.* vitest.setup.* setupTests.* spec_helper.rb"
DEFINITIONS = """pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc
    ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pyrightconfig.json
    sitecustomize.py usercustomize.py /pytest.py /pytest/ /unittest.py /unittest/ /mypy.py /mypy/
    /src/pytest.py /src/pytest/ /ruff.py /flake8.py /coverage.py /_pytest/ /pluggy.py
    /node_modules/ /venv/bin/ /env/bin/
    Makefile makefile GNUmakefile *.mk justfile Taskfile.yml .pre-commit-config.yaml
    jest.config.* vitest.* vite.config.* .mocharc* playwright.config.* .nycrc* .c8rc* .npmrc
    .eslintrc* eslint.config.* .eslintignore biome.json* .prettierrc* prettier.config.*
    .prettierignore tsconfig*.json .golangci.* clippy.toml .cargo/config.toml /.github/workflows/
    karma.conf.* ava.config.* .rspec pylintrc
    package.json pyproject.toml setup.cfg Cargo.toml"""
PACKAGE_SECTIONS = (
    "scripts", "config", "jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig",
    "eslintIgnore", "prettier", "xo", "standard",
)  # fmt: skip
PYTHON_TOOL = re.compile(
    r"pytest|ruff|mypy|pyright|coverage|black|isort|pylint|flake8|tox|poe|taskipy|hatch|pdm|^ty$"
)
# Adding a test usually changes an import as well.
IMPORT = re.compile(r"(?:from \S+ import|import|use) |(?:const|let|var) .*\brequire\(")
ABOUT_CHECKING = re.compile(
    r"(?<![a-z])(?:tests?|checks?|verify|lint|specs?|ci|smoke|acceptance|e2e)(?![a-z])", re.I
)
