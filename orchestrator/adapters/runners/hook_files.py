"""Puts the hooks where a confined command can read them, and names them to each language."""

import os
import shlex
import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from orchestrator.core.files import replace_file
from orchestrator.system.text import digest

_SHIPPED = Path(__file__).with_name("hooks")
_SUFFIXES = (".py", ".cjs", ".rb", ".php", ".sh")
_LAUNCHED = (
    "go", "cargo", "bun", "node",
    "python", "python3", "pytest", "coverage", "django-admin", "uv", "poetry", "pdm", "pipenv",
)  # fmt: skip
"""The first three have no variable that loads a hook. For the rest, a script may reset it."""


def install_hooks(given: Path) -> Path:
    """The folder is named for its content, so another release's hooks are never taken for these."""
    files = _shipped_files()
    folder = given.resolve() / f"hooks-{digest(repr(files))}"
    setting = f'auto_prepend_file="{folder}/phpunit.php"\n'
    _write_missing(folder, {**files, "php/compound.ini": os.fsencode(setting)})
    return folder


def hook_variables(hooks: Path, current: Mapping[str, str]) -> dict[str, str]:
    """Each keeps what the user has in it."""

    def extended(name: str, separator: str, ours: object) -> str:
        return separator.join(filter(None, (str(ours), current.get(name))))

    path = current.get("PATH", os.defpath)
    return {
        "PATH": f"{_install_launchers(hooks, path)}{os.pathsep}{path}",
        "PYTHONPATH": extended("PYTHONPATH", os.pathsep, hooks / "python"),
        "NODE_OPTIONS": extended("NODE_OPTIONS", " ", f'--require "{hooks}/node/preload.cjs"'),
        "SPEC_OPTS": extended("SPEC_OPTS", " ", shlex.join(["--require", f"{hooks}/rspec.rb"])),
        # To PHP an empty entry stands for its usual folder.
        "PHP_INI_SCAN_DIR": f"{current.get('PHP_INI_SCAN_DIR', '')}{os.pathsep}{hooks}/php",
    }


def _install_launchers(hooks: Path, path: str) -> Path:
    """Only for the programs that are there, since a script may ask whether one is."""
    names = [name for name in _LAUNCHED if shutil.which(name, path=path)]
    folder = hooks / f"launchers-{digest(' '.join(names))}"
    _write_missing(folder, dict.fromkeys(names, _shipped_files()["launcher.sh"]))
    return folder


def _write_missing(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        if not (folder / name).exists():
            replace_file(folder / name, content, 0o755)


@cache
def _shipped_files() -> dict[str, bytes]:
    paths = sorted(path for path in _SHIPPED.rglob("*") if path.suffix in _SUFFIXES)
    return {str(path.relative_to(_SHIPPED)): path.read_bytes() for path in paths}
