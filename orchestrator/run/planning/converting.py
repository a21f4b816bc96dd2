"""`compound plan FILE` for a file that lists tasks already. No agent is needed."""

from dataclasses import replace
from pathlib import Path

from orchestrator.run.analysis.answers import branch_for
from orchestrator.run.planning.archive import save_in_checkout
from orchestrator.run.planning.planner import json_indent
from orchestrator.run.planning.standalone import SavedPlan, unused_branch
from orchestrator.state.dialects.reader import PlanReading
from orchestrator.state.plan import structural_faults
from orchestrator.state.plan_files import converted
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project


def convert_in_checkout(project: Project, source: Path, reading: PlanReading) -> SavedPlan:
    about = reading.description or source.name.partition(".")[0]
    branch = unused_branch(project, branch_for(project.config.branch_prefix, "", about))
    reading = replace(reading, description=about)
    plan = converted(reading, project.root.name, branch, json_indent(project))
    if faults := structural_faults(plan):
        raise BadInput(f"{source}: {'; '.join(faults)}.", "Mend that, and convert it again.")
    for notice in (*reading.flaws, *reading.remarks):
        project.notify(f"{source}: {notice}")
    target = project.output_dir / "prd.json"
    return SavedPlan(plan, [target], save_in_checkout(project, {target: plan.text}))
