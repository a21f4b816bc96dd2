"""Closes the usual port of a database that each tree has for itself, and the one that it has in CI.
On those a test could only reach the user's own server."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from orchestrator.adapters.ci import pull_request_jobs
from orchestrator.adapters.service_command import COMMAND, port_variable
from orchestrator.adapters.services import ServiceKind
from orchestrator.adapters.stacks.addresses import USUAL_PORTS, kind_named
from orchestrator.system.project import Project

_PORT = re.compile(r"[1-9][0-9]{3,4}")


def closed_ports(project: Project, plain: Mapping[str, str]) -> dict[int, ServiceKind]:
    """`plain` holds the variables of `env`. A port that the user names in one is left open."""
    config = project.config
    lines = "\n".join([*plain.values(), *(config.setup_commands or ())])
    own = [k for k in USUAL_PORTS if port_variable(k) in lines or f"{COMMAND} start {k}" in lines]
    named = [*plain.values(), *(project.variables.get(name, "") for name in config.pass_env)]
    return {
        int(port): kind
        for kind in own
        for port in (USUAL_PORTS[kind], *_ports_in_ci(project.root, kind))
        if not _is_in(named, port)
    }


def _ports_in_ci(root: Path, kind: ServiceKind) -> list[str]:
    services = (service for job in pull_request_jobs(root).jobs for service in job.services)
    ports = (port for each in services if kind_named(each.image) == kind for port in each.ports)
    return [port for port in ports if _PORT.fullmatch(port) and int(port) < 2**16]


def explain_closed_ports(output: str, closed: Mapping[int, ServiceKind]) -> Iterator[str]:
    for port, kind in closed.items():
        if _is_in([output], str(port)):
            yield (
                f"compound's sandbox closes port {port}, where the user's own {kind} would answer. "
                f"This tree's is on ${port_variable(kind)}: read the port from a variable, and set "
                'that in "env".'
            )


def _is_in(texts: Iterable[str], port: str) -> bool:
    return any(re.search(rf"\b{port}\b", text) for text in texts)
