"""Node projects."""

import re
import shutil
from pathlib import Path

from orchestrator.adapters.stacks.manifests import read, table, text_of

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
    "test",
)
_FORMATTERS = {
    "@biomejs/biome": "biome format --write --no-errors-on-unmatched {files}",
    "prettier": "prettier --write --ignore-unknown {files}",
}


def _locked_install(folder: Path) -> str | None:
    install = next((line for lock, line in _LOCKS.items() if (folder / lock).is_file()), None)
    if install and install.startswith("yarn") and (folder / ".yarnrc.yml").is_file():
        return "yarn install --immutable"
    return install


def checks(folder: Path) -> list[str]:
    scripts = table(read(folder / "package.json"), "scripts")
    manager = (_locked_install(folder) or "npm").split()[0]
    test = str(scripts.get("test", ""))
    names = [
        name
        for name in _CHECK_SCRIPTS
        if name in scripts
        and "no test specified" not in str(scripts[name])
        and (name == "test" or not re.search(rf"(?<![\w:-]){name}(?![\w:-])", test))
    ]
    if "build" in scripts and "test" not in names:
        names.append("build")
    # `bun test` is Bun's own runner, not the script.
    return [
        f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
        for name in names
    ]


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    package = read(folder / "package.json")
    if package and (install := _locked_install(folder)):
        return [install]
    in_workspace = folder != root and (
        "workspaces" in read(root / "package.json") or (root / "pnpm-workspace.yaml").is_file()
    )
    needs = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    return ["npm install --no-package-lock"] if needs and not in_workspace else []


def formatters(root: Path) -> list[str]:
    package = read(root / "package.json")
    installed = table(package, "dependencies") | table(package, "devDependencies")
    # Biome goes last: where a project has both, Biome owns the JSON and Prettier the Markdown.
    return [line for name, line in reversed(_FORMATTERS.items()) if name in installed]


def has_agent_browser(root: Path) -> bool:
    return bool(shutil.which("agent-browser")) or "agent-browser" in text_of(root / "package.json")
