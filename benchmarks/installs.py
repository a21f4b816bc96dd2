"""Times setup on a small npm project and a small Python project, with and without copies.

Usage: python benchmarks/installs.py [--rounds N]. It needs npm, uv and their registries.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from orchestrator.gate.trees.workspace import open_workspace
from orchestrator.system.project import open_project

PACKAGE = {"dependencies": {"express": "4"}, "devDependencies": {"eslint": "9", "typescript": "5"}}
PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "shop"
version = "1"
dependencies = ["flask", "requests", "sqlalchemy", "pytest"]
"""
INSTALLS = (
    ("npm", "web", "npm ci"),
    ("pip", "shop", "python -m pip install -e ."),
    ("uv", "shop", "uv pip install -e ."),
)
Seconds = tuple[float, float]
"""Of processor time, children included, and on the clock."""


def commit(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    who = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
    for command in (["init", "-q"], ["add", "-A"], [*who, "commit", "-qm", "Change"]):
        subprocess.run(["git", *command], cwd=root, check=True)


def set_up(root: Path, line: str) -> list[Seconds]:
    """One run's setup of the gate's tree, and then of an agent's."""
    config = {"setupCommands": [line], "qualityChecks": []}
    (root / "compound.config.json").write_text(json.dumps(config))
    project, times = open_project(root, print), []
    with open_workspace(project) as workspace:
        for bench in (workspace.gate_tree(), workspace.agent_tree()):
            used, started = sum(os.times()[:4]), time.perf_counter()
            if failure := bench.prepare(project.head()):
                sys.exit(failure.finished.output)
            times.append((sum(os.times()[:4]) - used, time.perf_counter() - started))
    return times


def one_round(home: Path) -> Iterator[tuple[str, str, Seconds]]:
    for tool, folder, line in INSTALLS:
        # Behind `sh -c` a command is not recognised, and runs as it stands in each tree.
        yield tool, "plain", set_up(home / folder, f"sh -c '{line}'")[0]
        gate, agent = set_up(home / folder, line)
        yield tool, "the gate's tree", gate
        yield tool, "each job's tree", agent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    uv = shutil.which("uv") or Path(sys.executable).with_name("uv")
    times: dict[tuple[str, str], list[Seconds]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        os.environ |= {"HOME": str(home), "XDG_CACHE_HOME": str(home / ".cache")}
        os.environ["XDG_DATA_HOME"] = str(home / ".local/share")
        os.environ["NPM_CONFIG_AUDIT"] = "false"
        (home / "bin").mkdir()
        (home / "bin/uv").symlink_to(uv)
        os.environ["PATH"] = f"{home / 'bin'}:{os.environ['PATH']}"
        commit(home / "shop", {"pyproject.toml": PYPROJECT, "shop/__init__.py": ""})
        commit(home / "web", {"package.json": json.dumps(PACKAGE)})
        lock = ["npm", "install", "--package-lock-only", "--silent"]
        subprocess.run(lock, cwd=home / "web", check=True)
        commit(home / "web", {})
        for number in range(rounds + 1):
            for tool, case, seconds in one_round(home):
                times[tool, case] += [seconds] if number else []  # The first fills their caches.
    print("Medians, and the ratio to the plain install: processor | clock")
    for (tool, case), found in times.items():
        cells = []
        for kind in (0, 1):
            plain, own = (
                statistics.median(seconds[kind] for seconds in listed)
                for listed in (times[tool, "plain"], found)
            )
            cells.append(f"{own:6.2f} s {own / plain:5.2f}")
        print(f"{tool:4}{case:30}{' | '.join(cells)}")


if __name__ == "__main__":
    main()
