"""The quick checks that a run makes before it spends anything."""

import re

from orchestrator.errors import BadEnvironment, BadInput
from orchestrator.forge.discovery import find_forge
from orchestrator.forge.protocol import Forge, ForgeUnavailable
from orchestrator.forge.remote import Remote
from orchestrator.plan import Plan
from orchestrator.project import Project
from orchestrator.stacks.node import has_agent_browser

INSTALL_BROWSER = "Run `npm install -g agent-browser`, then `agent-browser install`."


def require_own_commands(project: Project) -> None:
    config = project.config
    into_checkout = re.compile(
        re.escape(str(project.root)) + r"""(?:/(?:\.?venv|node_modules)/|/?['"]?\s*&&)"""
    )
    for line in (*(config.quality_checks or ()), *(config.setup_commands or ())):
        if into_checkout.search(line):
            raise BadInput(
                f"{project.config_path}: `{line}` would use your checkout, not a fresh tree.",
                "Write its paths relative to the repository's root.",
            )


def require_browser(project: Project, plan: Plan) -> None:
    open_tasks = [task for task in plan.tasks if not (task.passes or task.skipped)]
    users = [task.id for task in open_tasks if any("agent-browser" in line for line in task.verify)]
    if users and not has_agent_browser(project.root):
        raise BadEnvironment(
            f"The verify of {users[0]} uses agent-browser, which is not on PATH.",
            INSTALL_BROWSER,
        )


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
