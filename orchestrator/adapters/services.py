"""The lines of a config that give each tree a database server of its own."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orchestrator.adapters import service_command
from orchestrator.adapters.service_command import COMMAND, HOST, PID_FILE, SERVERS, port_variable
from orchestrator.system.files import write_text

ServiceKind = Literal["postgres", "mysql", "redis"]
SERVICE_PORTS = tuple(map(port_variable, SERVERS))
"""The variables that hold a free port of the tree's for each kind of server."""


@dataclass(frozen=True)
class ServiceRecipe:
    setup: tuple[str, ...]
    """They belong after the installs that setup starts with, which trees can then share."""
    teardown: tuple[str, ...]
    host: str
    port: str
    """A variable's reference, which `env` and shell lines can both hold."""
    missing_program: str | None
    """The server's program, if this machine lacks it."""


def service_recipe(
    kind: ServiceKind, user: str = "", password: str = "", database: str = ""
) -> ServiceRecipe:
    server = SERVERS[kind]
    given = {"user": user, "password": password, "database": database}
    options = [f"--{name}={given[name]}" for name in server.options if given[name]]
    return ServiceRecipe(
        setup=(shlex.join([COMMAND, "start", kind, *options]),),
        teardown=(_stop_line(kind),),
        host=HOST,
        port=f"${{{port_variable(kind)}}}",
        missing_program=None if server.find() else server.programs[0],
    )


def lines_that_stop(temporary: Path) -> list[str]:
    """For the servers that still run in a tree with this TMPDIR. A PostgreSQL that is killed leaves
    its shared memory behind, of which macOS has little."""
    return [_stop_line(kind) for kind in SERVERS if (temporary / kind / PID_FILE).exists()]


def _stop_line(kind: str) -> str:
    return f"{COMMAND} stop {kind}"


def write_service_command(folder: Path) -> None:
    """Puts the command that the recipes name into a folder of a tree's PATH."""
    argv = shlex.join([sys.executable, "-I", service_command.__file__])
    write_text(folder / COMMAND, f'#!/bin/sh\nexec {argv} "$@"\n')
    (folder / COMMAND).chmod(0o755)
