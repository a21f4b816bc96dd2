"""Has a small model, or else the agent, judge a proposed skill: in a run, or on its own."""

from orchestrator.adapters.models.protocol import json_in
from orchestrator.adapters.models.providers import has_a_key, providers_of
from orchestrator.core.text import one_line, shorten
from orchestrator.learning.skills.verifier import SCHEMA, SkillJudgement, SkillVerdict, read_verdict
from orchestrator.learning.skills.verifying import (
    AskVerifier,
    Opinion,
    Question,
    choose_work_for,
    verify,
)
from orchestrator.run.consulting import Adviser, Consultant
from orchestrator.run.run import running
from orchestrator.state.costs import added_up
from orchestrator.state.events import Stage, Started
from orchestrator.state.journal import Journal, new_folder_name
from orchestrator.system.identity import identify
from orchestrator.system.project import Project

PHASE = "verify-skill"


def verifier_for(consultant: Consultant) -> AskVerifier:
    history = consultant.journal.history

    def ask(question: Question) -> Opinion:
        consultant.budget.require_time_and_money()
        return providers_of(consultant.project, PHASE, small=question.preferred_model).use(
            lambda model: ask_of(consultant.model(PHASE, model, SCHEMA), question),
            lambda: ask_of(_agent(consultant, question), question),
        )

    def ask_of(chosen: Adviser, question: Question) -> Opinion:
        name = question.skill
        adviser = Adviser(chosen.name, lambda prompt, log: chosen.ask(prompt, f"{log}-{name}"))
        consultant.journal.record(Stage(f"Verifying the skill {name} with {adviser.name}"))
        earlier = set(history.total.charges)
        verdict = consultant.consult(PHASE, adviser, question.prompt, _read)
        cost = added_up(c.cost for c in history.total.charges.values() if c.call not in earlier)
        return Opinion(verdict, adviser.name, cost)

    return ask


def _read(answer: str, last_try: bool) -> SkillVerdict:
    return read_verdict(json_in(answer, {"verdict"}))


def _agent(consultant: Consultant, question: Question) -> Adviser:
    project, preferred = consultant.project, question.preferred_model
    chosen = "" if has_a_key(project) else project.config.models.get(PHASE)
    if project.config.tool == "claude":
        chosen = chosen or (preferred if preferred.startswith("claude-") else "haiku")
    elif project.config.tool == "command":
        chosen = chosen or preferred or None
    return consultant.agent(PHASE, question.commit or project.head(), chosen)


def verify_alone(project: Project, name: str, described: str | None) -> SkillJudgement:
    """`compound skills verify`."""
    here = identify(project.root)
    skill, task = choose_work_for(project, here, name, described)
    project.notify(f"Verifying {name} against: {shorten(one_line(task.text), 100)}")
    # Apart from the runs' journals, so that `status` and the digest do not take it for a run.
    journal = Journal(project.state_dir / "verifications" / new_folder_name())
    with running(project, journal, Started("skills verify")) as run:
        return verify(project, here, skill, task, verifier_for(run.consultant), {})
