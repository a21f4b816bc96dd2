"""The sources that a project's first config turns on."""

from orchestrator.adapters.forge.discovery import find_forge
from orchestrator.adapters.forge.remote import find_remote
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project


def first_sources(project: Project) -> dict[str, list[dict[str, str]]]:
    try:
        has_forge = find_forge(find_remote(project)) is not None
    except BadEnvironment:  # It is GitHub, and there is no token yet.
        has_forge = True
    except BadInput:
        has_forge = False
    return {"sources": [{"type": "issues"}, {"type": "ci"}]} if has_forge else {}
