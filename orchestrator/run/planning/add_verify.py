"""`compound plan --add-verify`: the agent derives `verify` and `dependsOn` for a person's plan."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.adapters.models.protocol import json_in
from orchestrator.run.loop.own_plan import read_from_checkout
from orchestrator.run.planning.archive import save_in_checkout
from orchestrator.run.planning.lint import verify_faults
from orchestrator.run.planning.planner import Planner
from orchestrator.state.dialects.fields import DEPENDENCY_KEYS, read_task
from orchestrator.state.dialects.json_values import Unreadable, as_text, describe
from orchestrator.state.dialects.lists import find_tasks
from orchestrator.state.dialects.reader import decode
from orchestrator.state.plan import Plan, parse_plan, structural_faults
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput, InvalidAnswer
from orchestrator.system.files import to_json
from orchestrator.system.redaction import redact

_LISTS = {"tasks", "userStories", "stories", "features", "phases"}


@dataclass(frozen=True)
class Added:
    plan: Plan
    members: dict[str, dict[str, list[str]]]
    """What each task got, by its id."""
    archive: Path | None = None


def lacking(plan: Plan, done: set[str]) -> dict[str, list[str]]:
    """The keys that each open task lacks. What the person wrote is never replaced."""
    found = {}
    for task in plan.tasks:
        entry = plan.entry(task.id)
        is_written = as_text(entry.get("verify")).strip()
        keys = [] if is_written or task.investigation else ["verify"]
        if task.depends_on is None and all(entry.get(key) is None for key in DEPENDENCY_KEYS):
            keys.append("dependsOn")
        if keys and not (task.id in done or task.skipped):
            found[task.id] = keys
    return found


def add_verify(planner: Planner, path: Path, plan: Plan, wanted: dict[str, list[str]]) -> Added:
    project, commit = planner.project, planner.project.head()
    planner.announce("Deriving verify and dependsOn from the criteria")

    def read(answer: str, last_try: bool) -> Added:
        members, faults = _usable(_proposals(answer, plan), plan, wanted)
        try:
            amended = parse_plan(plan.text_with(members), project.display(path))
        except BadInput as error:
            raise InvalidAnswer(error.problem) from error
        # A cycle through the person's "blocks" is only a flaw, which would drop that key.
        cycles = [*structural_faults(amended), *(set(amended.flaws) - set(plan.flaws))]
        if cycles or (faults and not (last_try and members)):
            raise InvalidAnswer(f"The answer has faults: {'; '.join([*cycles, *faults][:20])}.")
        for fault in faults:
            project.notify(f"Left out: {fault}.")
        return Added(amended, members)

    shown = to_json({"description": plan.description, "tasks": _for_the_agent(plan, wanted)})
    prompt = planner.prompt("tasks", "add_verify", commit, shown, plan=shown, wanted=wanted)
    added = planner.ask("tasks", commit, prompt, read)
    if read_from_checkout(project, path).file_text != plan.file_text:
        raise BadInput(
            f"{project.display(path)} was edited while the agent worked, so it is left as it is.",
            "Run the same command again.",
        )
    return Added(added.plan, added.members, save_in_checkout(project, {path: added.plan.file_text}))


def _for_the_agent(plan: Plan, wanted: dict[str, list[str]]) -> list[dict[str, Any]]:
    listed = []
    for task in plan.in_order:
        shown: dict[str, Any] = {"id": task.id, "title": task.title, "passes": task.passes}
        if task.id in wanted:
            said = {"description": task.description, "acceptanceCriteria": task.criteria}
            said |= {"notes": task.notes, "other": task.details, "verify": task.verify}
            shown |= {key: value for key, value in said.items() if value}
        listed.append(shown | ({} if task.depends_on is None else {"dependsOn": task.depends_on}))
    return listed


def _proposals(answer: str, plan: Plan) -> dict[str, Task]:
    """An agent may well answer with the whole file, in its dialect."""
    try:
        found, _ = find_tasks(decode(to_json(json_in(redact(answer), _LISTS))))
        items = [item for phase in found.phases for item in phase]
        tasks = [read_task(item.value, item.place, "open", 0) for item in items]
    except Unreadable as fault:
        raise InvalidAnswer(f"In the answer, {describe(fault.place)} {fault.cause}.") from fault
    by_title = {task.title: task.id for task in plan.tasks}
    return {t.id if t.id in plan.by_id else by_title.get(t.title, t.id): t for t in reversed(tasks)}


def _usable(
    proposals: dict[str, Task], plan: Plan, wanted: dict[str, list[str]]
) -> tuple[dict[str, dict[str, list[str]]], list[str]]:
    members, faults = {}, []
    for task_id, keys in wanted.items():
        if (proposal := proposals.get(task_id)) is None:
            faults += [f"{task_id}: the answer has no entry for it"] * ("verify" in keys)
            continue
        added: dict[str, list[str]] = {}
        if "verify" in keys and proposal.verify:
            weak = verify_faults(proposal.verify)
            faults += [f"{task_id}: {fault}" for fault in weak]
            added |= {} if weak else {"verify": list(proposal.verify)}
        if "dependsOn" in keys and proposal.depends_on is not None:
            unknown = [other for other in proposal.depends_on if other not in plan.by_id]
            faults += [f"{task_id}: it depends on {other}, which is no task" for other in unknown]
            added |= {} if unknown else {"dependsOn": list(proposal.depends_on)}
        if added:
            members[task_id] = added
    return members, faults
