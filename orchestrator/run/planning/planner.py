"""Has the agent write the PRD and the task list, guided by the `prd` and `tasks` skills."""

import re

from orchestrator.adapters.models.protocol import json_in
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.adapters.stacks.node import has_agent_browser
from orchestrator.core.text import printable
from orchestrator.run.loop import lessons, skills
from orchestrator.run.loop.consult import agent_asker, consult
from orchestrator.run.loop.prompt import project_instructions
from orchestrator.run.loop.run import Run
from orchestrator.run.planning.lint import weaknesses
from orchestrator.state.plan import Plan, parse_plan, structural_faults
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadInput, InvalidAnswer
from orchestrator.system.files import to_json
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact
from orchestrator.system.resources import render, resource
from orchestrator.system.schema import load_schema, violations


def write_prd(run: Run, request: str, commit: str) -> str:
    """`request` is an analysis as JSON, or a person's sentence."""
    run.journal.record("stage", text="Writing the PRD")
    prompt = planning_prompt(run, "prd", "prd", commit, request, request=request)
    return consult(run, "prd", "The agent", agent_asker(run, "prd", commit), prompt, _read_prd)


def write_plan(run: Run, prd: str, branch: str, commit: str) -> Plan:
    run.journal.record("stage", text="Splitting the PRD into tasks")
    config, private = run.project.config, PrivateText(run.project, commit)

    def read(answer: str, last_try: bool) -> Plan:
        plan = _without_private_text(run, _read_plan(run, answer, branch), private, last_try)
        flaws = [flaw.partition(". ")[0] for flaw in plan.flaws]
        faults, weak = [*flaws, *structural_faults(plan)], weaknesses(plan)
        if len(plan.tasks) > config.max_iterations and not last_try:
            weak.append(f"it has more tasks than the run's {config.max_iterations} iterations")
        if faults or (weak and not last_try):
            raise InvalidAnswer(f"The plan has faults: {'; '.join([*faults, *weak])}.")
        # The gate still grades such a task honestly, so a weak plan is better than a lost night.
        for weakness in weak:
            run.project.notify(f"The plan is kept with a weakness. {weakness}.")
        return plan

    values = {"prd": prd, "branch": branch, "most": config.max_iterations}
    prompt = planning_prompt(run, "tasks", "tasks", commit, prd, **values)
    return consult(run, "tasks", "The agent", agent_asker(run, "tasks", commit), prompt, read)


def planning_prompt(
    run: Run, phase: str, template: str, commit: str, topic: str, **values: object
) -> str:
    run.workspace.store.fetch_missing_files(commit)
    run.workspace.agent.show(commit)
    skill = text_of(resource("skills", phase, "SKILL.md")).split("---\n", 2)[2]
    return render(
        f"run/planning/{template}",
        skill=skill.partition("\n## In a session")[0].strip(),
        instructions=project_instructions(run),
        has_private_text=bool(PrivateText(run.project, commit)),
        checks=run.workspace.checks,
        has_browser=has_agent_browser(run.project.root),
        skills=skills.for_planning(run, topic).text,
        brief=lessons.for_topic(run, topic, commit).text,
        **values,
    )


def _read_prd(answer: str, last_try: bool) -> str:
    text = redact(printable(answer)).strip()
    heading = re.search(r"(?m)^#{1,3} +\S", text)
    if heading is None:
        raise InvalidAnswer("The answer is no PRD: it has no Markdown heading.")
    preamble, prd = text[: heading.start()], text[heading.start() :]
    if fence := re.search(r"(?m)^(`{3,})\w*\s*\Z", preamble):
        prd = prd.rpartition(f"\n{fence[1]}")[0] or prd
    return "".join(f"{line.rstrip()}\n" for line in prd.rstrip().split("\n"))


def _read_plan(run: Run, answer: str, branch: str) -> Plan:
    document = json_in(redact(answer), {"tasks"})
    listed = document["tasks"] if isinstance(document["tasks"], list) else []
    # The branch and what is done are the orchestrator's to say.
    for at, task in enumerate(listed):
        if isinstance(task, dict):
            task = {key: value for key, value in task.items() if value is not None}
            listed[at] = task | {"passes": False, "notes": task.get("notes", "")}
            listed[at].setdefault("priority", at + 1)
    ours = {"project": run.project.root.name, "branchName": branch}
    document = ours | document | {"branchName": branch}
    # A person's plan may be in any dialect. The agent was told the format.
    if problems := violations(document, load_schema("prd")):
        raise InvalidAnswer(f"The plan: {'; '.join(problems)}.")
    try:
        return parse_plan(to_json(document, json_indent(run.project)), "The plan")
    except BadInput as error:
        raise InvalidAnswer(error.problem) from error


def _without_private_text(run: Run, plan: Plan, private: PrivateText, last_try: bool) -> Plan:
    """Prose is masked. A masked command or path would mean something else, so it goes back."""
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
        run.project.notify(f"{fault}, so that part of it is left out.")
    try:
        return parse_plan(private.mask_json(plan.text_with(members)), "The plan")
    except BadInput as error:
        raise InvalidAnswer(error.problem) from error


def json_indent(project: Project) -> str:
    """As the project indents its own JSON."""
    own = re.search(r"(?m)^[ \t]+", text_of(project.root / "package.json"))
    return own[0] if own else "  "
