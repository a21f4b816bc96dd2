"""Has a small model, or else the agent, judge a proposed skill against a finished task."""

from collections.abc import Iterator

from orchestrator.adapters.models.protocol import json_in
from orchestrator.adapters.models.providers import configured_model, small_model
from orchestrator.core.text import shorten
from orchestrator.learning.skills import selection
from orchestrator.learning.skills.database import Evidence, Skill
from orchestrator.learning.skills.home import SkillHome
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.verifier import (
    SCHEMA,
    FinishedTask,
    SkillJudgement,
    read_verdict,
    record_verdict,
)
from orchestrator.run.loop.consult import Ask, agent_asker, consult, model_asker
from orchestrator.run.loop.run import Run
from orchestrator.state.costs import added_up, cost_to_json
from orchestrator.state.journal import Journal
from orchestrator.state.plan import parse_plan
from orchestrator.system.errors import BadInput
from orchestrator.system.identity import Identity
from orchestrator.system.resources import render

PHASE = "verify-skill"
_LONGEST_DIFF, _LONGEST_TASK, _LONGEST_FILES = 20_000, 5000, 20_000


def finished_tasks(journal: Journal) -> Iterator[FinishedTask]:
    saved = journal.folder / "prd.json"
    try:
        tasks = (
            parse_plan(saved.read_text("utf-8"), saved).by_id if journal.history.accepted else {}
        )
    except (OSError, BadInput):
        tasks = {}
    for accepted in journal.history.accepted:
        task = tasks.get(accepted["task"])
        parts = [accepted["title"], *((task.description, *task.criteria) if task else ())]
        evidence = {
            "run": journal.folder.name,
            "task": accepted["task"],
            "commit": accepted["commit"],
        }
        yield FinishedTask("\n".join(filter(None, parts)), evidence, accepted["at"])


def verify(
    run: Run, home: SkillHome, skill: Skill, task: FinishedTask, here: Identity, evidence: Evidence
) -> SkillJudgement:
    """The store is not held while the verifier thinks."""
    git, commit = run.project.git, task.evidence.get("commit")
    diff = commit and git.ask(
        "show", "--format=", "--stat", "--patch", "--no-ext-diff", "--no-textconv", commit, "--"
    )
    with open_store(home) as store:
        content, others = store.content(skill), selection.loadable(store, lambda: here)
    files = "\n\n".join(
        f"{path}:\n{data.decode(errors='replace')}"
        for path, data in content.others.items()
        if b"\0" not in data
    )
    prompt = render(
        "run/loop/verify_skill",
        skill=content.text,
        files=shorten(files, _LONGEST_FILES),
        task=shorten(task.text, _LONGEST_TASK),
        diff=shorten(diff or "", _LONGEST_DIFF),
        user=home.user_text()[: home.settings.user_char_limit],
        rules=selection.rules(others, skill.description),
        similar=selection.listing(
            selection.ranked([s for s in others if not s.rule], skill.description)[:5]
        ),
    )
    who, ask = _verifier(run, home, commit if diff else None)
    run.journal.record("stage", text=f"Verifying the skill {skill.name} with {who}")
    earlier = set(run.history.total.charges)
    verdict = consult(
        run, PHASE, who, lambda question, log: ask(question, f"{log}-{skill.name}"), prompt,
        lambda answer, _: read_verdict(json_in(answer, {"verdict"})),
    )  # fmt: skip
    cost = added_up(c.cost for c in run.history.total.charges.values() if c.call not in earlier)
    call = {"by": who, **cost_to_json(cost), "prompt_characters": len(prompt)}
    with open_store(home, evidence=evidence) as store:
        return record_verdict(store, skill, verdict, task, call, here.label)


def _verifier(run: Run, home: SkillHome, commit: str | None) -> tuple[str, Ask]:
    project, preferred = run.project, home.settings.verifier_model
    chosen = project.config.models.get(PHASE)
    if model := configured_model(
        project.variables, chosen or small_model(project.variables, preferred)
    ):
        return model.name, model_asker(run, PHASE, model, SCHEMA)
    if project.config.tool == "claude":
        chosen = chosen or (preferred if preferred.startswith("claude-") else "haiku")
    elif project.config.tool == "command":
        chosen = chosen or preferred
    ask = agent_asker(run, PHASE, commit or project.head(), model=chosen)
    return f"the agent ({run.agent.name})", ask
