#!/usr/bin/env python3
"""Installs compound into an environment of its own, then sets a project up or runs the demo."""

import argparse
import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
# Where installers put a Python that may not be on PATH.
PYTHON_FOLDERS = ["~/.local/bin", "~/.local/share/uv/python/*/bin", "~/.pyenv/versions/*/bin"]
if sys.platform == "darwin":
    PYTHON_FOLDERS += ["/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"]
    PYTHON_FOLDERS += ["/Library/Frameworks/Python.framework/Versions/*/bin"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", type=Path, help="a git repository to set up")
    parser.add_argument("--demo", action="store_true", help="run the demo; it needs no key")
    parser.add_argument(
        "--prefix",
        type=Path,
        default=Path.home() / ".local",
        help="install to PREFIX/share/compound and PREFIX/bin (default: ~/.local)",
    )
    arguments = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036 - this file also meets older Pythons
        return start_again_with_a_newer_python()
    if not shutil.which("git"):
        return fail("git is not on PATH. Install git 2.32 or newer.", 3)
    if arguments.project and not arguments.project.is_dir():
        return fail(f"{arguments.project} is not a folder. Give your repository's path.", 2)

    prefix = Path(os.path.expanduser(arguments.prefix)).resolve()  # noqa: PTH111 - ~name may be no user
    try:
        command = install(prefix / "share/compound/venv")
        link(command, prefix / "bin/compound")
    except subprocess.CalledProcessError:
        return fail(
            "The installation failed; the cause is above. It needs the package index, and on "
            "Debian or Ubuntu the package python3-venv.",
            3,
        )
    except OSError as error:
        return fail(f"Cannot install to {prefix}: {error}. Choose another --prefix.", 3)
    if arguments.project and (status := subprocess.call([command, "init"], cwd=arguments.project)):
        return status
    return subprocess.call([command, "demo"]) if arguments.demo else 0


def start_again_with_a_newer_python() -> int:
    old = ".".join(map(str, sys.version_info[:2]))
    python = next(filter(is_new_enough, other_pythons()), None)
    if python is None:
        return fail(
            f"compound needs Python 3.11 or newer. This is {old}, and no newer one was found.\n"
            "Get one with `brew install python`, with `uv python install`, or from "
            "https://www.python.org/downloads/. Then run this command again.",
            3,
        )
    print(f"Python {old} is too old for compound, so {python} is used.", file=sys.stderr)
    return subprocess.call([python, __file__, *sys.argv[1:]])


def other_pythons() -> "Iterator[Path]":
    """Those on PATH come first, and in each place the newest."""
    patterns = [glob.escape(folder) for folder in os.get_exec_path()]
    patterns += [os.path.expanduser(folder) for folder in PYTHON_FOLDERS]  # noqa: PTH111
    for pattern in patterns:
        found = glob.glob(f"{pattern}/python3*")  # noqa: PTH207
        found.sort(key=lambda path: [int(n) for n in re.findall(r"\d+", path)], reverse=True)
        yield from (Path(path) for path in found if re.search(r"/python3(?:\.\d+)?$", path))


def is_new_enough(python: Path) -> bool:
    """It is asked, since a version manager's shim may stand for no Python at all."""
    question = [str(python), "-I", "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
    try:
        return subprocess.run(question, capture_output=True, timeout=30).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def install(venv: Path) -> Path:
    print(f"Installing compound into {venv}", file=sys.stderr)
    python = venv / "bin/python"
    if not (python.exists() and (venv / "bin/pip").exists()):
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
    pip = [str(python), "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, str(SOURCE)], check=True, stdout=sys.stderr)
    return venv / "bin/compound"


def link(command: Path, shortcut: Path) -> None:
    if not os.path.lexists(shortcut):
        shortcut.parent.mkdir(parents=True, exist_ok=True)
        shortcut.symlink_to(command)
    if shortcut.resolve() != command:
        print(f"{shortcut} exists and is kept. This copy is {command}", file=sys.stderr)
    elif str(shortcut.parent) not in os.get_exec_path():
        print(f'To run it by name: export PATH="{shortcut.parent}:$PATH"', file=sys.stderr)


def fail(message: str, status: int) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
