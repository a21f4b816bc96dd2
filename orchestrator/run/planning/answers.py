"""Reads a planner's answers: a PRD, which may end in a plan, and a plan."""

import re
from dataclasses import dataclass

from orchestrator.adapters.models.protocol import json_in
from orchestrator.core.text import printable
from orchestrator.run.planning.lint import weaknesses
from orchestrator.run.planning.may_change import RepositoryFiles, why_too_wide
from orchestrator.state.events import PrdWritten
from orchestrator.state.plan import Plan, parse_plan, structural_faults
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadInput, InvalidAnswer
from orchestrator.system.files import to_json
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact
from orchestrator.system.schema import load_schema, violations

_HEADING = re.compile(r"(?m)^#{1,3} +\S")
# A Markdown parser would lose this block in an answer that is itself wrapped in a fence.
_JSON_BLOCK = re.compile(r"(?ims)^ {0,3}(```+|~~~+) *json[ \t]*\n(.*?)(?:^ {0,3}\1+[ \t]*$|\Z)")
_LEADS_TO_NOTHING = re.compile(r"(?i)(?:\n+(?:---+|#+ .*(?:plan|json).*))+\Z")


def read_prd(answer: str) -> PrdWritten:
    text = redact(printable(answer.replace("\r\n", "\n"))).strip()
    text, plan = _without_the_plan(text)
    heading = _HEADING.search(text)
    if heading is None:
        raise InvalidAnswer("The answer is no PRD: it has no Markdown heading.")
    preamble, prd = text[: heading.start()], text[heading.start() :]
    if fence := re.search(r"(?m)^(`{3,})\w*\s*\Z", preamble):
        prd = prd.rpartition(f"\n{fence[1]}")[0] or prd
    prd = _LEADS_TO_NOTHING.sub("", prd.rstrip()) if plan else prd.rstrip()
    return PrdWritten("".join(f"{line.rstrip()}\n" for line in prd.split("\n")), plan)


def _without_the_plan(text: str) -> tuple[str, str]:
    """Other JSON, and any that comes before the last section, is an example within the PRD."""
    for block in list(_JSON_BLOCK.finditer(text))[-1:]:
        if '"tasks"' in block[2] and not _HEADING.search(text, block.end()):
            return text[: block.start()].rstrip() + text[block.end() :], block[2]
    return text, ""


@dataclass(frozen=True)
class PlanReader:
    project: Project
    branch: str
    private: PrivateText
    files: RepositoryFiles
    indent: str

    def read(self, answer: str, last_try: bool) -> Plan:
        """Raises InvalidAnswer with every fault. On the last try it mends or bears what it can."""
        plan = self._without_private_text(self._parsed(answer), last_try)
        faults = [*(flaw.problem for flaw in plan.flaws), *structural_faults(plan)]
        weak, (narrowed, too_wide) = weaknesses(plan), self._narrowed(plan)
        if not last_try:
            faults += [*weak, *too_wide]
            if len(plan.tasks) > (most := self.project.config.max_iterations):
                faults.append(f"it has more tasks than the run's {most} iterations")
        if faults:
            raise InvalidAnswer(f"The plan has faults: {'; '.join(faults)}.")
        # A weak plan is better than none, since the gate's grade shows what a task lacks.
        for weakness in weak:
            self.project.notify(f"The plan is kept with a weakness. {weakness}.")
        for fault in too_wide:
            self.project.notify(f"An entry is left out of the plan. {fault}.")
        return narrowed

    def _narrowed(self, plan: Plan) -> tuple[Plan, list[str]]:
        """The plan without the entries of `mayChange` that open too much, and their faults."""
        faults: list[str] = []
        members: dict[str, dict[str, list[str]]] = {}
        for task in plan.tasks:
            whys = {e: why for e in task.may_change if (why := why_too_wide(e, self.files))}
            faults += [f"{task.id}: `{e}` in its mayChange {why}" for e, why in whys.items()]
            if whys:
                members[task.id] = {"mayChange": [e for e in task.may_change if e not in whys]}
        return _as_plan(plan.text_with(members)), faults

    def _parsed(self, answer: str) -> Plan:
        document = json_in(redact(answer), {"tasks"})
        listed = document["tasks"] if isinstance(document["tasks"], list) else []
        # The agent does not get to choose the branch, or to mark a task as done.
        for at, task in enumerate(listed):
            if isinstance(task, dict):
                task = {key: value for key, value in task.items() if value is not None}
                listed[at] = task | {"passes": False, "notes": task.get("notes", "")}
                listed[at].setdefault("priority", at + 1)
        ours = {"project": self.project.root.name, "branchName": self.branch}
        document = ours | document | {"branchName": self.branch}
        # Unlike a person's plan, the agent's must fit the schema, since it was given the format.
        if problems := violations(document, load_schema("prd")):
            raise InvalidAnswer(f"The plan: {'; '.join(problems)}.")
        return _as_plan(to_json(document, self.indent))

    def _without_private_text(self, plan: Plan, last_try: bool) -> Plan:
        """Prose is masked. Masking would change what a command or a path means, so private text in
        one sends the plan back, and on the last try that line is dropped."""
        private = self.private
        faults: list[str] = []
        members: dict[str, dict[str, list[str]]] = {}
        for task in plan.tasks if private else ():
            for key, lines in (("verify", task.verify), ("mayChange", task.may_change)):
                if leaks := private.leaks("\n".join(lines)):
                    kind = leaks[0].kind
                    faults.append(f"{task.id}: its {key} holds {kind} from a private report")
                    kept = [line for line in lines if not private.leaks(line)]
                    members.setdefault(task.id, {})[key] = (
                        [] if private.leaks("\n".join(kept)) else kept
                    )
        if faults and not last_try:
            raise InvalidAnswer(f"The plan is published. {'; '.join(faults)}. Make up other data.")
        for fault in faults:
            self.project.notify(f"{fault}, so that part of it is left out.")
        return _as_plan(private.mask_json(plan.text_with(members)))


def _as_plan(text: str) -> Plan:
    try:
        return parse_plan(text, "The plan")
    except BadInput as error:
        raise InvalidAnswer(error.problem) from error
