#!/usr/bin/env python3
"""Installs compound into an environment of its own, then sets a project up or runs the demo."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent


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
        return fail("compound needs Python 3.11 or newer. Run this file with that.", 3)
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
