"""Sends a message to the Apprise addresses of the config's `notify`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from orchestrator.system.project import Project
from orchestrator.system.source_settings import variable_named_by

if TYPE_CHECKING:
    from apprise import Apprise

_SECONDS_EACH = 30


def send_message(project: Project, title: str, body: str, is_failure: bool) -> list[str]:
    """Returns a sentence for each address that did not get it. None of them quotes an address."""
    kind = "failure" if is_failure else "info"
    problems = []
    for name, service in _services(project):
        if isinstance(service, str):
            problems.append(service)
        elif not service.notify(body, title, kind, body_format="text", timeout=_SECONDS_EACH):
            problems.append(f"{name} did not take the message.")
    return problems


def address_problems(project: Project) -> list[str]:
    """It sends nothing."""
    return [service for _, service in _services(project) if isinstance(service, str)]


def _services(project: Project) -> Iterator[tuple[str, "Apprise | str"]]:
    """Each entry's name, with its service or the reason that it has none."""
    from apprise import Apprise

    for number, entry in enumerate(project.config.notify, 1):
        variable = variable_named_by(entry)
        name = f"${variable} in notify" if variable else f"Entry {number} of notify"
        address = (project.variables.get(variable, "") if variable else entry).strip()
        service = Apprise()
        if not address:
            yield name, f"{name} is not set."
        else:
            yield name, service if service.add(address) else f"{name} is no Apprise address."
