"""The plan in the user's checkout, and the branch that its work goes to."""

from pathlib import Path

from orchestrator.adapters.forge.remote import find_remote
from orchestrator.run.loop.branch import Branch
from orchestrator.state.history import History
from orchestrator.state.journal import Journals
from orchestrator.state.plan import Plan, parse_plan
from orchestrator.state.plan_files import load_plan
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project
from orchestrator.system.text import slug

_USUAL_DEFAULTS = ("main", "master", "trunk", "head")
_MOST_SUGGESTED = 3


def read_from_checkout(project: Project, path: Path) -> Plan:
    if not path.exists():
        raise BadInput(f"There is no plan at {project.display(path)}.", _where_else(project))
    return load_plan(path, project.display(path))


def _where_else(project: Project) -> str:
    listed = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    found = project.git.fields(*listed, "--", ":(glob)**/prd.json")
    current = [name for name in found if {"archive", "runs"}.isdisjoint(name.split("/"))]
    seen = f" This project has {', '.join(current[:_MOST_SUGGESTED])}." if current else ""
    return f"Write one with `compound plan`, or name one with `--prd FILE`.{seen}"


def branch_of(project: Project, plan: Plan, path: Path) -> str:
    name, prefix = plan.branch_name.strip(), project.config.branch_prefix
    if not name or _is_default(project, name):
        own = prefix + slug(plan.description or project.display(path))
        return own if Branch(project, own).tip() else _branch_so_far(project, plan, path) or own
    if project.git.ask("check-ref-format", f"refs/heads/{name}") is None or name[0] == "-":
        raise BadInput(
            f'{project.display(path)}: branchName "{name}" is not a valid git branch name.',
            f'Use one such as "{prefix}{slug(name)}".',
        )
    return name


def _is_default(project: Project, name: str) -> bool:
    name = name.removeprefix("refs/heads/").removeprefix("origin/")
    if name.lower() in _USUAL_DEFAULTS or name == project.config.base_branch:
        return True
    if name.startswith(project.config.branch_prefix or "/"):
        return False
    remote = find_remote(project)
    if remote and name == remote.known_base_branch():
        return True
    if default := remote and remote.known_default_branch():
        return name == default
    # Nothing records which is the default, but a repository's only branch is.
    branches = project.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    users_own = [each for each in branches if not each.startswith(project.config.branch_prefix)]
    return users_own == [name]


def _branch_so_far(project: Project, plan: Plan, path: Path) -> str | None:
    """Rewording the description, which names the branch, must not start the work afresh."""
    titles = {task.title for task in plan.tasks}

    def is_this_plan(history: History) -> bool:
        if not history.plan or history.plan.path != project.display(path):
            return False
        earlier = parse_plan(history.plan.text, history.plan.path)
        kept = sum(task.title in titles for task in earlier.tasks)
        return earlier.branch_name == plan.branch_name and 2 * kept > len(earlier.tasks)

    journal = Journals(project.state_dir).latest(is_this_plan)
    name = journal.history.plan.branch if journal and journal.history.plan else None
    return name if name and Branch(project, name).tip() else None
