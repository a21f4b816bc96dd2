"""`compound plan --add-verify`: the agent derives `verify` and `dependsOn` for a person's plan."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.adapters.models.protocol import json_in
from orchestrator.run.loop.own_plan import read_from_checkout
from orchestrator.run.planning.archive import save_in_checkout
from orchestrator.run.planning.lint import verify_faults
from orchestrator.run.planning.planner import Planner
from orchestrator.state.dialects.fields import DEPENDENCY_KEYS, notes_in_verify, read_task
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
class MissingKeys:
    verify: bool
    depends_on: bool


@dataclass(frozen=True)
class AddedKeys:
    verify: tuple[str, ...] = ()
    depends_on: tuple[str, ...] | None = None
    """None if the key was not added. Empty says that the task depends on nothing."""

    def to_json(self) -> dict[str, list[str]]:
        members = {"verify": list(self.verify)} if self.verify else {}
        return members | ({} if self.depends_on is None else {"dependsOn": list(self.depends_on)})


@dataclass(frozen=True)
class AmendedPlan:
    plan: Plan
    keys_by_task: dict[str, AddedKeys]
    archive: Path | None = None


def missing_keys(plan: Plan, done: set[str]) -> dict[str, MissingKeys]:
    """What each open task lacks, by its id. What the person wrote is never replaced."""
    found = {}
    for task in plan.tasks:
        entry = plan.entry(task.id)
        verify = task.needs_verify and not as_text(entry.get("verify")).strip()
        depends_on = task.depends_on is None and all(
            entry.get(key) is None for key in DEPENDENCY_KEYS
        )
        if (verify or depends_on) and not (task.id in done or task.skipped):
            found[task.id] = MissingKeys(verify, depends_on)
    return found


def add_verify(
    planner: Planner, path: Path, plan: Plan, wanted: dict[str, MissingKeys]
) -> AmendedPlan:
    project, commit = planner.project, planner.project.head()
    planner.announce("Deriving verify and dependsOn from the criteria")

    def read(answer: str, last_try: bool) -> AmendedPlan:
        added, faults = _usable(_proposals(answer, plan), plan, wanted)
        text = plan.text_with({task_id: keys.to_json() for task_id, keys in added.items()})
        try:
            amended = parse_plan(text, project.display(path))
        except BadInput as error:
            raise InvalidAnswer(error.problem) from error
        # A cycle through the person's "blocks" key shows as a new flaw, and would disable that key.
        new_flaws = [str(flaw) for flaw in amended.flaws if flaw not in plan.flaws]
        cycles = [*structural_faults(amended), *new_flaws]
        if cycles or (faults and not (last_try and added)):
            raise InvalidAnswer(f"The answer has faults: {'; '.join([*cycles, *faults][:20])}.")
        for fault in faults:
            project.notify(f"Left out: {fault}.")
        return AmendedPlan(amended, added)

    shown = to_json({"description": plan.description, "tasks": _for_the_agent(plan, wanted)})
    prompt = planner.prompt("add_verify", commit, shown, red=(), plan=shown, wanted=wanted)
    result = planner.ask("tasks", commit, prompt, read)
    if read_from_checkout(project, path).file_text != plan.file_text:
        raise BadInput(
            f"{project.display(path)} was edited while the agent worked, so it is left as it is.",
            "Run the same command again.",
        )
    return replace(result, archive=save_in_checkout(project, {path: result.plan.file_text}))


def _for_the_agent(plan: Plan, wanted: dict[str, MissingKeys]) -> list[dict[str, Any]]:
    listed = []
    for task in plan.in_order:
        shown: dict[str, Any] = {"id": task.id, "title": task.title, "passes": task.passes}
        if task.id in wanted:
            said = {"description": task.description, "acceptanceCriteria": task.criteria}
            said |= {"kind": "" if task.needs_verify else task.kind}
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
    # The person's own notes under that key may come back in it.
    noted = (
        task.id for task, item in zip(tasks, items, strict=True) if notes_in_verify(item.value)
    )
    if any(name in plan.by_id and not plan.entry(name).get("verify") for name in noted):
        raise InvalidAnswer("In the answer, each verify must be a list of shell lines.")
    by_title = {task.title: task.id for task in plan.tasks}
    return {t.id if t.id in plan.by_id else by_title.get(t.title, t.id): t for t in reversed(tasks)}


def _usable(
    proposals: dict[str, Task], plan: Plan, wanted: dict[str, MissingKeys]
) -> tuple[dict[str, AddedKeys], list[str]]:
    """The sound parts of the proposals, and what is wrong with the rest."""
    added, faults = {}, []
    for task_id, missing in wanted.items():
        if (proposal := proposals.get(task_id)) is None:
            if missing.verify:
                faults.append(f"{task_id}: the answer has no entry for it")
            continue
        verify = proposal.verify if missing.verify else ()
        weak = verify_faults(verify)
        faults += [f"{task_id}: {fault}" for fault in weak]
        depends_on = proposal.depends_on if missing.depends_on else None
        unknown = [other for other in depends_on or () if other not in plan.by_id]
        faults += [f"{task_id}: it depends on {other}, which is no task" for other in unknown]
        keys = AddedKeys(() if weak else verify, None if unknown else depends_on)
        if keys != AddedKeys():
            added[task_id] = keys
    return added, faults
