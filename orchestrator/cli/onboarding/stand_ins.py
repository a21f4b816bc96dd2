"""Thin scripts in the place of compound-product's, so that a job which calls those goes on."""

import shlex
import shutil
import sys
from pathlib import Path

from jinja2 import Template

from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.system.files import write_text
from orchestrator.system.project import Project
from orchestrator.system.text import numbered

_COMMANDS = {"auto-compound.sh": "run", "loop.sh": "loop"}
_TEMPLATE = Path(__file__).with_name("stand_in.sh.j2")
_MARK = "# A stand-in for compound-product's"


def old_scripts(project: Project) -> dict[Path, bool]:
    """Where compound-product installs them, and whether each is a stand-in already."""
    folders = dict.fromkeys([project.root / "scripts/compound", project.output_dir])
    paths = (folder / name for folder in folders for name in _COMMANDS)
    return {path: _MARK in text_of(path) for path in paths if "compound" in text_of(path).lower()}


def write_stand_in(path: Path) -> None:
    names = (path.with_name(name) for name in numbered(f"{path.name}.orig"))
    shutil.copy2(path, next(name for name in names if not name.exists()))
    script = Template(text_of(_TEMPLATE), trim_blocks=True, keep_trailing_newline=True)
    write_text(path, script.render(mark=_MARK, name=path.name, command=_COMMANDS[path.name]))
    path.chmod(0o755)


def write_launcher(project: Project) -> None:
    """A job's PATH seldom has compound. This machine's path to it stays out of the commits."""
    path = project.git_dir / "compound/launch"
    write_text(path, f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m orchestrator "$@"\n')
    path.chmod(0o755)
