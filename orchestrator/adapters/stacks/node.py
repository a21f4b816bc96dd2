"""Node projects."""

import re
import shutil
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from orchestrator.adapters.ci.yaml_files import as_list, as_text, read_or_empty
from orchestrator.adapters.stacks.folders import files_in
from orchestrator.adapters.stacks.manifests import read, table, text_of

MANIFESTS = ("package.json",)
_LOCKS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_CHECK_SCRIPTS = (
    "format:check",
    "fmt:check",
    "lint",
    "typecheck",
    "type-check",
    "check-types",
)
_TEST_SCRIPTS = ("test", "test:ci", "test:unit", "test:run")
_TEST_FILE = re.compile(r"\.(?:test|spec)\.[cm]?[jt]sx?$")
_MOST_MEMBERS = 200
_FORMATTERS = {
    "@biomejs/biome": "biome format --write --no-errors-on-unmatched {files}",
    "prettier": "prettier --write --ignore-unknown {files}",
}


def _locked_install(folder: Path) -> str | None:
    install = next((line for lock, line in _LOCKS.items() if (folder / lock).is_file()), None)
    if install and install.startswith("yarn") and (folder / ".yarnrc.yml").is_file():
        return "yarn install --immutable"
    return install


def scripts(folder: Path) -> dict[str, str]:
    listed = table(read(folder / "package.json"), "scripts")
    return {name: line for name, line in listed.items() if isinstance(line, str)}


def workspace_members(folder: Path) -> list[Path]:
    declared = read(folder / "package.json").get("workspaces")
    patterns = [
        as_text(pattern).removeprefix("./").rstrip("/").replace("**", "*")
        for listed in (
            table(declared).get("packages", declared),
            read_or_empty(folder / "pnpm-workspace.yaml").get("packages"),
        )
        for pattern in as_list(listed)[:_MOST_MEMBERS]
    ]
    members = {
        path.parent
        for pattern in patterns
        if re.fullmatch(r"[\w*@][\w*@./ -]{0,100}", pattern) and ".." not in pattern
        for path in folder.glob(f"{pattern}/package.json")
        if "node_modules" not in path.relative_to(folder).parts
    }
    excluded = [str(folder / pattern[1:]) for pattern in patterns if pattern.startswith("!")]
    kept = (m for m in members if not any(fnmatchcase(str(m), pattern) for pattern in excluded))
    return sorted(kept)[:_MOST_MEMBERS]


def is_selected(member: Path, filters: Sequence[str]) -> bool:
    """A filter names packages by their name or their folder."""
    name = str(read(member / "package.json").get("name"))
    patterns = [text.strip(".^{}/") for text in filters]
    return any(fnmatchcase(name, p) or fnmatchcase(str(member), f"*/{p}") for p in patterns)


def checks(folder: Path, root: Path) -> list[str]:
    if not (folder / "package.json").is_file():
        return []
    named = {n: line for n, line in scripts(folder).items() if "no test specified" not in line}
    is_member = not _locked_install(folder) and folder in workspace_members(root)
    manager = _manager(root if is_member else folder)
    tests = [name for name in _TEST_SCRIPTS if name in named]
    tests = sorted(tests, key=lambda name: bool(re.search(r"--watch\b(?!=)", named[name])))[:1]
    test = named[tests[0]] if tests else ""
    names = [
        name
        for name in _CHECK_SCRIPTS
        if name in named and not re.search(rf"(?<![\w:-]){name}(?![\w:-])", test)
    ]
    unnamed = [] if tests else _tests_without_a_script(folder, manager)
    names += ["build"] if "build" in named and not (tests or unnamed) else tests
    # `bun test` is Bun's own runner, not the script.
    return [
        f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
        for name in names
    ] + unnamed


def _manager(folder: Path) -> str:
    declared = re.match(r"pnpm|yarn|bun", str(read(folder / "package.json").get("packageManager")))
    usual = "pnpm" if (folder / "pnpm-workspace.yaml").is_file() else "npm"
    return (_locked_install(folder) or (declared[0] if declared else usual)).split()[0]


def _tests_without_a_script(folder: Path, manager: str) -> list[str]:
    """The packages of a workspace answer for their own tests."""
    tests = (path for path in files_in(folder, MANIFESTS) if _TEST_FILE.search(path.name))
    units = (text for text in map(text_of, tests) if "@playwright/test" not in text)
    if (text := next(units, None)) is None:
        return []
    installed = table(read(folder / "package.json"), "devDependencies")
    if "node:test" in text and manager != "bun":
        return ["node --test"]
    if "vitest" in text or "vitest" in installed:
        return ["npx vitest run"]
    if "jest" in installed:
        return ["npx jest"]
    return ["bun test"] if manager == "bun" or "bun:test" in text else []


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    package = read(folder / "package.json")
    if package and (install := _locked_install(folder)):
        return [install]
    needs = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    if not (needs or workspace_members(folder)) or folder in workspace_members(root):
        return []
    manager = _manager(folder)
    return ["npm install --no-package-lock" if manager == "npm" else f"{manager} install"]


def formatters(root: Path) -> list[str]:
    package = read(root / "package.json")
    installed = table(package, "dependencies") | table(package, "devDependencies")
    # Biome goes last: where a project has both, Biome owns the JSON and Prettier the Markdown.
    return [line for name, line in reversed(_FORMATTERS.items()) if name in installed]


def has_agent_browser(root: Path) -> bool:
    return bool(shutil.which("agent-browser")) or "agent-browser" in text_of(root / "package.json")
