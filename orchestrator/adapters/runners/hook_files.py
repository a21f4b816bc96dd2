"""Puts the hooks where a confined command can read them."""

from functools import cache
from pathlib import Path

from orchestrator.core.files import replace_file
from orchestrator.system.text import digest

_SHIPPED = Path(__file__).with_name("hooks")
_SUFFIXES = (".py", ".cjs", ".rb", ".php", ".sh")


def install_hooks(given: Path) -> Path:
    """The folder is named for its content, so another release's hooks are never taken for these."""
    files = _shipped_files()
    folder = given.absolute() / f"hooks-{digest(repr(files))}"
    for name, content in files.items():
        if not (folder / name).exists():
            replace_file(folder / name, content, 0o755)
    return folder


@cache
def _shipped_files() -> dict[str, bytes]:
    paths = sorted(path for path in _SHIPPED.rglob("*") if path.suffix in _SUFFIXES)
    return {str(path.relative_to(_SHIPPED)): path.read_bytes() for path in paths}
