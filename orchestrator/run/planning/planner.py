"""Has the agent write the PRD and the task list, guided by the `prd` and `tasks` skills."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from orchestrator.adapters.models.protocol import json_in
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.adapters.stacks.node import has_agent_browser
from orchestrator.core.text import printable
from orchestrator.learning.memory.in_run import RunMemory
from orchestrator.learning.skills.in_run import RunSkills
from orchestrator.run.consulting import Consultant
from orchestrator.run.planning.lint import weaknesses
from orchestrator.state.events import Stage
from orchestrator.state.plan import Plan, parse_plan, structural_faults
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadInput, InvalidAnswer
from orchestrator.system.files import to_json
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact
from orchestrator.system.resources import render, resource
from orchestrator.system.schema import load_schema, violations

T = TypeVar("T")


class Planner:
    def __init__(self, consultant: Consultant, memory: RunMemory, skills: RunSkills) -> None:
        self.project = consultant.project
        self._consultant = consultant
        self._memory = memory
        self._skills = skills

    def write_prd(self, request: str, commit: str) -> str:
        """`request` is an analysis as JSON, or a person's sentence."""
        self.announce("Writing the PRD")
        prompt = self.prompt("prd", "prd", commit, request, request=request)
        return self.ask("prd", commit, prompt, _read_prd)

    def write_plan(self, prd: str, branch: str, commit: str) -> Plan:
        self.announce("Splitting the PRD into tasks")
        project, most = self.project, self.project.config.max_iterations
        private = PrivateText(project, commit)

        def read(answer: str, last_try: bool) -> Plan:
            plan = _read_plan(project, answer, branch)
            plan = _without_private_text(project, plan, private, last_try)
            flaws = [flaw.problem for flaw in plan.flaws]
            faults, weak = [*flaws, *structural_faults(plan)], weaknesses(plan)
            if len(plan.tasks) > most and not last_try:
                weak.append(f"it has more tasks than the run's {most} iterations")
            if faults or (weak and not last_try):
                raise InvalidAnswer(f"The plan has faults: {'; '.join([*faults, *weak])}.")
            # A weak plan is better than none, since the gate's grade shows what a task lacks.
            for weakness in weak:
                project.notify(f"The plan is kept with a weakness. {weakness}.")
            return plan

        prompt = self.prompt("tasks", "tasks", commit, prd, prd=prd, branch=branch, most=most)
        return self.ask("tasks", commit, prompt, read)

    def announce(self, stage: str) -> None:
        self._consultant.journal.record(Stage(stage))

    def prompt(self, phase: str, template: str, commit: str, topic: str, **values: object) -> str:
        """`topic` chooses the skills and the lessons that go into it."""
        skill = text_of(resource("skills", phase, "SKILL.md")).split("---\n", 2)[2]
        return render(
            f"run/planning/{template}",
            skill=skill.partition("\n## In a session")[0].strip(),
            instructions=self._consultant.instructions_at(commit),
            has_private_text=bool(PrivateText(self.project, commit)),
            checks=self._consultant.checks,
            has_browser=has_agent_browser(self.project.root),
            skills=self._skills.for_planning(topic).text,
            brief=self._memory.for_topic(topic, commit).text,
            **values,
        )

    def ask(self, phase: str, commit: str, prompt: str, read: Callable[[str, bool], T]) -> T:
        agent = replace(self._consultant.agent(phase, commit), name="The agent")
        return self._consultant.consult(phase, agent, prompt, read)


def _read_prd(answer: str, last_try: bool) -> str:
    text = redact(printable(answer)).strip()
    heading = re.search(r"(?m)^#{1,3} +\S", text)
    if heading is None:
        raise InvalidAnswer("The answer is no PRD: it has no Markdown heading.")
    preamble, prd = text[: heading.start()], text[heading.start() :]
    if fence := re.search(r"(?m)^(`{3,})\w*\s*\Z", preamble):
        prd = prd.rpartition(f"\n{fence[1]}")[0] or prd
    return "".join(f"{line.rstrip()}\n" for line in prd.rstrip().split("\n"))


def _read_plan(project: Project, answer: str, branch: str) -> Plan:
    document = json_in(redact(answer), {"tasks"})
    listed = document["tasks"] if isinstance(document["tasks"], list) else []
    # The agent does not get to choose the branch, or to mark a task as done.
    for at, task in enumerate(listed):
        if isinstance(task, dict):
            task = {key: value for key, value in task.items() if value is not None}
            listed[at] = task | {"passes": False, "notes": task.get("notes", "")}
            listed[at].setdefault("priority", at + 1)
    ours = {"project": project.root.name, "branchName": branch}
    document = ours | document | {"branchName": branch}
    # Unlike a person's plan, the agent's must fit the schema, since it was given the format.
    if problems := violations(document, load_schema("prd")):
        raise InvalidAnswer(f"The plan: {'; '.join(problems)}.")
    try:
        return parse_plan(to_json(document, json_indent(project)), "The plan")
    except BadInput as error:
        raise InvalidAnswer(error.problem) from error


def _without_private_text(
    project: Project, plan: Plan, private: PrivateText, last_try: bool
) -> Plan:
    """Prose is masked. Masking would change what a command or a path means, so private text in
    one sends the plan back, and on the last try that line is dropped."""
    faults: list[str] = []
    members: dict[str, dict[str, list[str]]] = {}
    for task in plan.tasks if private else ():
        for key, lines in (("verify", task.verify), ("mayChange", task.may_change)):
            if leaks := private.leaks("\n".join(lines)):
                faults.append(f"{task.id}: its {key} holds {leaks[0].kind} from a private report")
                kept = [line for line in lines if not private.leaks(line)]
                members.setdefault(task.id, {})[key] = (
                    [] if private.leaks("\n".join(kept)) else kept
                )
    if faults and not last_try:
        raise InvalidAnswer(f"The plan is published. {'; '.join(faults)}. Make up other data.")
    for fault in faults:
        project.notify(f"{fault}, so that part of it is left out.")
    try:
        return parse_plan(private.mask_json(plan.text_with(members)), "The plan")
    except BadInput as error:
        raise InvalidAnswer(error.problem) from error


def json_indent(project: Project) -> str:
    """As the project indents its own JSON."""
    own = re.search(r"(?m)^[ \t]+", text_of(project.root / "package.json"))
    return own[0] if own else "  "
