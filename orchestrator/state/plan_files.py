"""Opens a person's list of tasks: a prd.json as it is, and any other kind by converting it."""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator.state.dialects.checklists import checklist_entries
from orchestrator.state.dialects.json_lines import as_array
from orchestrator.state.dialects.reader import PlanReading, read_plan
from orchestrator.state.plan import Plan, parse_plan
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_prose, read_text, to_json
from orchestrator.system.text import title_of

MAX_DOCUMENT_BYTES = 300_000
"""Of a PRD or a checklist."""
_JSON_LINES = (".jsonl", ".ndjson")


def load_plan(path: Path, name: str) -> Plan:
    """A file that is no JSON is refused as what it is, with the command that makes a plan of it."""
    try:
        return parse_plan(read_text(path, keep_bom=True), name)
    except BadInput as error:
        command = f"`compound plan {shlex.quote(name)}`"
        convert = f"{command} converts it to one, and keeps what is done."
        if path.suffix.lower() in _JSON_LINES and path.is_file():
            problem = f"{name} is JSON Lines, as beads writes its issues, and not a prd.json."
            raise BadInput(problem, convert) from error
        if path.suffix.lower() == ".json" or (text := read_prose(path)).lstrip()[:1] in "{[":
            raise
        if checklist_entries(text[:MAX_DOCUMENT_BYTES]):
            raise BadInput(f"{name} is a Markdown task list, not a prd.json.", convert) from error
        raise BadInput(
            f"{name} is a document, not a prd.json.", f"{command} has the agent plan from it."
        ) from error


def read_task_list(path: Path, tag: str = "") -> PlanReading | None:
    """None for a file that is no list of tasks, such as a PRD. `tag` is a key of a JSON file."""
    if tag:
        reading = read_plan(read_text(path), path, tag)
        return replace(reading, description=reading.description or tag)
    if path.suffix.lower() in _JSON_LINES:
        return read_plan(as_array(read_text(path), path), path)
    if path.suffix.lower() == ".json":
        return None
    if entries := checklist_entries(text := read_prose(path, MAX_DOCUMENT_BYTES)):
        return replace(read_plan(json.dumps(entries), path), description=title_of(text))
    return None


def converted(reading: PlanReading, project: str, branch: str, indent: str) -> Plan:
    """In compound's own format, with the order of phases and priorities as one numbering."""
    ordered = sorted(reading.tasks, key=lambda task: (task.phase, task.priority))
    tasks = [_written(task, rank) for rank, task in enumerate(ordered, 1)]
    about = {"project": project, "branchName": branch, "description": reading.description}
    return parse_plan(to_json(about | {"tasks": tasks}, indent), "The converted plan")


def _written(task: Task, rank: int) -> dict[str, Any]:
    optional = {
        "description": task.description,
        "details": task.details,
        "acceptanceCriteria": task.criteria,
        "kind": "" if task.kind == "fix" else task.kind,
        "verify": task.verify,
        "mayChange": task.may_change,
        "skills": task.skills,
        "skip": task.skipped,
    }
    return {
        "id": task.id,
        "title": task.title,
        **{key: value for key, value in optional.items() if value},
        **({} if task.depends_on is None else {"dependsOn": task.depends_on}),
        "priority": rank,
        "passes": task.passes,
        "notes": task.notes,
    }
