"""The forge that a command will speak to."""

from orchestrator.adapters.forge.discovery import find_forge
from orchestrator.adapters.forge.protocol import Forge, ForgeUnavailable
from orchestrator.adapters.forge.remote import Remote
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.project import Project


def reachable_forge(project: Project, remote: Remote | None) -> Forge | None:
    """A bad token stops the run. A forge that is down does not: it may be back by morning."""
    forge = find_forge(remote)
    try:
        if forge:
            forge.check_access()
    except ForgeUnavailable as outage:
        project.notify(f"{outage.problem} The run goes on, and will try again at its end.")
    return forge


def forge_if_any(project: Project, remote: Remote | None) -> Forge | None:
    """For a command that can do without."""
    try:
        return find_forge(remote)
    except BadEnvironment:
        project.notify("There is no token for the forge, so its pull requests are not looked at.")
        return None
