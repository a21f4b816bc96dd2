"""The quick checks that a run makes before it spends anything."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.stacks.node import has_agent_browser
from orchestrator.gate.trees.environment import Role, inherited
from orchestrator.run.instructions import users_instructions
from orchestrator.state.plan import Plan
from orchestrator.system.errors import BadEnvironment, BadInput, CompoundError
from orchestrator.system.project import Project

INSTALL_BROWSER = (
    "Run `npm install -g agent-browser --allow-scripts=agent-browser`, "
    "then `agent-browser install`."
)


def require_agent(project: Project) -> None:
    """Installed, and logged in with what it will be given."""
    users_instructions(project)
    agent_for(project).check_ready(inherited(project, Role.AGENT, project.root))


def require_other_agents(project: Project) -> None:
    for key, other in project.other_agents.items():
        with blaming(key):
            require_agent(other)


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Names the config's key for the agent that an error is about."""
    try:
        yield
    except CompoundError as error:
        error.problem = f"{key} cannot be used. {error.problem}"
        error.fix += f' Or take "{key}" out of the config.'
        raise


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
    for line in config.quality_checks or ():
        if f"{project.root}/" in line:  # It may be a helper that is not committed.
            project.notify(
                f"The check `{line}` names a path in your checkout, where the agent's changes are "
                "not. Unless that is meant, write it relative to the repository's root."
            )


def require_browser(project: Project, plan: Plan) -> None:
    open_tasks = [task for task in plan.tasks if not (task.passes or task.skipped)]
    users = [task.id for task in open_tasks if any("agent-browser" in line for line in task.verify)]
    if users and not has_agent_browser(project.root):
        raise BadEnvironment(
            f"The verify of {users[0]} uses agent-browser, which is not on PATH.",
            INSTALL_BROWSER,
        )
