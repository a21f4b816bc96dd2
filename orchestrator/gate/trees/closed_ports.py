"""Closes the usual port of a database that each tree has for itself. On that port a test could only
reach the user's own server."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from orchestrator.adapters.service_command import COMMAND, port_variable
from orchestrator.adapters.stacks.addresses import USUAL_PORTS
from orchestrator.system.project import Project


def closed_ports(project: Project, plain: Mapping[str, str]) -> frozenset[int]:
    """`plain` holds the variables of `env`. A port that the user names in one is left open."""
    config = project.config
    lines = "\n".join([*plain.values(), *(config.setup_commands or ())])
    named = [*plain.values(), *(project.variables.get(name, "") for name in config.pass_env)]
    return frozenset(
        int(port)
        for kind, port in USUAL_PORTS.items()
        if port_variable(kind) in lines or f"{COMMAND} start {kind}" in lines
        if not _is_in(named, port)
    )


def explain_closed_ports(output: str, closed: Collection[int]) -> Iterator[str]:
    for kind, port in USUAL_PORTS.items():
        if int(port) in closed and _is_in([output], port):
            yield (
                f"compound's sandbox closes port {port}, where the user's own {kind} would answer. "
                f"This tree's is on ${port_variable(kind)}: read the port from a variable, and set "
                'that in "env".'
            )


def _is_in(texts: Iterable[str], port: str) -> bool:
    return any(re.search(rf"\b{port}\b", text) for text in texts)
