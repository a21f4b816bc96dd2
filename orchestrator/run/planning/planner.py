"""Has the agent write the PRD and the task list, guided by the `prd` and `tasks` skills."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.adapters.stacks.node import has_agent_browser
from orchestrator.gate.checks import CheckResult
from orchestrator.gate.output import useful_part
from orchestrator.learning.memory.in_run import RunMemory
from orchestrator.learning.skills.in_run import RunSkills
from orchestrator.run.consulting import Consultant
from orchestrator.run.planning.answers import PlanReader, read_prd
from orchestrator.run.planning.may_change import files_at
from orchestrator.state.events import PrdWritten, SentBack, Stage
from orchestrator.state.plan import Plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import InvalidAnswer
from orchestrator.system.project import Project
from orchestrator.system.resources import render, resource

_CHARACTERS_OF_A_FAILURE = 1500

T = TypeVar("T")


class Planner:
    """Wherever a method takes `red`, those are the checks that fail at `commit`."""

    def __init__(self, consultant: Consultant, memory: RunMemory, skills: RunSkills) -> None:
        self.project = consultant.project
        self._consultant = consultant
        self._memory = memory
        self._skills = skills

    def write_prd(
        self, request: str, passages: str, commit: str, red: Sequence[CheckResult]
    ) -> PrdWritten:
        """`request` is an analysis as JSON, or a person's sentence."""
        self.announce("Writing the PRD")
        prompt = self.prompt("prd", commit, request, red, request=request, passages=passages)
        return self.ask("prd", commit, prompt, lambda answer, last_try: read_prd(answer))

    def write_plan(
        self, prd: PrdWritten, passages: str, branch: str, commit: str, red: Sequence[CheckResult]
    ) -> Plan:
        """A sound plan that came with the PRD is taken as it is, with no call."""
        project, fault = self.project, ""
        private, files = PrivateText(project, commit), files_at(project.git, commit)
        reader = PlanReader(project, branch, private, files, json_indent(project))
        if prd.plan:
            try:
                return reader.read(prd.plan, last_try=False)
            except InvalidAnswer as invalid:
                fault = str(invalid)
                self._consultant.journal.record(SentBack("prd", fault, last=False))
        self.announce("Splitting the PRD into tasks")
        prompt = self.prompt(
            "tasks", commit, prd.text, red, prd=prd, fault=fault, passages=passages, branch=branch
        )
        return self.ask("tasks", commit, prompt, reader.read)

    def announce(self, stage: str) -> None:
        self._consultant.journal.record(Stage(stage))

    def prompt(
        self, template: str, commit: str, topic: str, red: Sequence[CheckResult], **values: object
    ) -> str:
        """`topic` chooses the skills and the lessons that go into it."""
        return render(
            f"run/planning/{template}",
            skill=_skill,
            instructions=self._consultant.instructions_at(commit),
            has_private_text=bool(PrivateText(self.project, commit)),
            checks=self._consultant.checks,
            red={each.command: useful_part(each.output, _CHARACTERS_OF_A_FAILURE) for each in red},
            most=self.project.config.max_iterations,
            has_browser=has_agent_browser(self.project.root),
            skills=self._skills.for_planning(topic).text,
            brief=self._memory.for_topic(topic, commit).text,
            **values,
        )

    def ask(self, phase: str, commit: str, prompt: str, read: Callable[[str, bool], T]) -> T:
        agent = replace(self._consultant.agent(phase, commit), name="The agent")
        return self._consultant.consult(phase, agent, prompt, read)


def _skill(name: str) -> str:
    text = text_of(resource("skills", name, "SKILL.md")).split("---\n", 2)[2]
    return text.partition("\n## In a session")[0].strip()


def json_indent(project: Project) -> str:
    """As the project indents its own JSON."""
    own = re.search(r"(?m)^[ \t]+", text_of(project.root / "package.json"))
    return own[0] if own else "  "
