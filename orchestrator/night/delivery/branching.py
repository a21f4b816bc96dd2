"""Where a run starts, and which branch its priority gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.forge.protocol import Forge
from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import count
from orchestrator.night.delivery.authorship import is_by_insider
from orchestrator.run.loop.assignment import prd_path
from orchestrator.run.loop.branch import Branch
from orchestrator.state.history import History
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.project import Project
from orchestrator.system.text import numbered


@dataclass(frozen=True)
class RunFiles:
    """Where a run's files lie on its branch. No two runs share one, so none ever conflict."""

    plan: Path
    prd: Path

    @property
    def analysis(self) -> Path:
        return self.plan.with_name("analysis.json")


def places_for(project: Project, branch: str) -> RunFiles:
    name = branch.removeprefix(project.config.branch_prefix)
    return RunFiles(project.output_dir / "runs" / name / "prd.json", prd_path(project, branch))


def starting_point(project: Project, remote: Remote | None) -> str:
    """The remote's default branch, so that the pull request holds nothing but the run's work."""
    head = project.head()
    default = remote.default_branch() if remote else None
    if remote is None or default is None:
        return head
    if (commit := remote.fetch(default)) is None:
        project.notify(f"Cannot fetch {default} from {remote.name}; starting from the last fetch.")
        commit = remote.last_seen(default) or head
    if ahead := int(project.git.ask("rev-list", "--count", f"{commit}..refs/heads/{default}") or 0):
        project.notify(
            f"The run starts from {remote.name}/{default}, without the "
            f"{count(ahead, 'commit')} that you have not pushed."
        )
    return commit


def choose_branch(
    project: Project, wanted: str, base: str, remote: Remote | None, forge: Forge | None,
    ours: Mapping[str, History],
) -> str:  # fmt: skip
    """The name itself, if it is free or an earlier run's unmerged work goes on there. Otherwise
    the first such name with a number. `ours` are the branches that runs here have made."""
    for name in numbered(wanted):
        places, branch = places_for(project, name), Branch(project, name)
        plan, prd = project.relative(places.plan), project.relative(places.prd)
        if any(path and project.git.read(base, path) is not None for path in (plan, prd)):
            continue  # An earlier run of this name was merged.
        pushed = remote.fetch(name) if remote else None
        tip = branch.tip() or pushed
        if tip is None:
            return name
        has_plan = plan is not None and project.git.read(tip, plan) is not None
        is_ours = _is_ours(branch, tip, ours.get(name), forge)
        if is_ours and (name in ours or has_plan) and _is_open(project, name, tip, base, forge):
            if branch.tip() is None:
                branch.create(tip)
            return name
    raise AssertionError("numbered() has no end")


def _is_ours(branch: Branch, tip: str, history: History | None, forge: Forge | None) -> bool:
    """Its plan would be run and its log read, and anybody can give a branch such a name."""
    if history and (branch.tip() or tip in history.our_commits):
        return True
    if "compound: start" in (branch.project.git.ask("reflog", "--format=%gs", branch.ref) or ""):
        return True
    try:
        pull = forge.find(branch.name) if forge else None
        if not (forge and pull) or pull.from_fork or pull.commit != tip:
            return False
        return bool(is_by_insider(branch.project, forge, pull))
    except BadEnvironment:
        return False


def _is_open(project: Project, name: str, tip: str, base: str, forge: Forge | None) -> bool:
    if project.git.is_ancestor(tip, base):
        return False
    try:
        existing = forge.find(name) if forge else None
    except BadEnvironment:
        return True
    return existing is None or existing.state == "open"
