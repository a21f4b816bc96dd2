"""The prompt for one attempt. Its size does not grow with the plan or the progress log.

What changes least comes first, since a provider caches the start that prompts share.
"""

from dataclasses import dataclass

from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.core.text import shorten
from orchestrator.run.loop.run import Run
from orchestrator.state.plan import Plan
from orchestrator.state.task import Task
from orchestrator.system.resources import render

_INSTRUCTIONS_CHARACTERS = 30_000
_CONFLICT_CHARACTERS = 30_000


@dataclass(frozen=True)
class EarlierWork:
    is_in_tree: bool = False
    conflicts: tuple[str, ...] = ()
    """Its files that no longer fit the branch."""
    lost: str = ""
    """What it did to those, as a diff."""


def project_instructions(run: Run) -> str:
    """AGENTS.md, where the agent would not read it by itself."""
    tree = run.workspace.agent.tree.path
    path = tree / "AGENTS.md"
    if run.agent.loads_agents_md(tree) or not path.resolve().is_relative_to(tree):
        return ""
    return shorten(text_of(path).strip(), _INSTRUCTIONS_CHARACTERS)


def attempt_prompt(
    run: Run, plan: Plan, task: Task, own_files: list[str], skills: str, brief: str,
    earlier: EarlierWork,
) -> str:  # fmt: skip
    needed = [plan.by_id[name] for name in task.depends_on or ()]
    baseline = run.history.baseline or {}
    return render(
        "run/loop/attempt",
        instructions=project_instructions(run),
        checks=run.workspace.checks,
        already_failing=baseline.get("red", {}),
        own_files=own_files,
        plan=plan,
        skills=skills,
        brief=brief,
        hint=run.history.tasks[task.id].hint,
        findings=[other for other in needed if other.investigation and other.notes],
        task=task,
        rejection=run.history.tasks[task.id].last_rejection,
        work_kept=earlier.is_in_tree,
        conflicts=earlier.conflicts,
        lost=shorten(earlier.lost, _CONFLICT_CHARACTERS),
        side_by_side=run.project.config.jobs > 1,
        attempt=run.history.tasks[task.id].attempts_used + 1,
        max_attempts=run.project.config.max_attempts,
    )
