"""Has a small model, or else the agent, judge a proposed skill against a finished task."""

import time
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace

from orchestrator.errors import BadInput, InvalidAnswer
from orchestrator.journal import Journal
from orchestrator.loop.consult import Ask, agent_asker, consult, json_in
from orchestrator.loop.run import Run
from orchestrator.models import PROVIDER_KEYS, configured_model
from orchestrator.models.protocol import Model
from orchestrator.plan import parse_plan
from orchestrator.redaction import redact
from orchestrator.templating import render
from orchestrator.text import shorten
from orchestrator.trust import selection
from orchestrator.trust.home import Home
from orchestrator.trust.opening import open_store
from orchestrator.trust.records import Evidence, Skill
from orchestrator.trust.store import Change
from orchestrator.trust.verifier import SCHEMA, FinishedTask, Verdict, read_verdict, record_verdict

PHASE = "verify-skill"
_SMALL_MODELS = {"ANTHROPIC_API_KEY": "claude-haiku-5-5", "OPENAI_API_KEY": "gpt-5-mini"}
_SMALL_ROUTED_MODEL = "anthropic/claude-haiku-5.5"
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
    run: Run, home: Home, skill: Skill, task: FinishedTask, project: str, evidence: Evidence
) -> tuple[Change, Verdict]:
    """The store is not held while the verifier thinks."""
    git, commit = run.project.git, task.evidence.get("commit")
    diff = commit and git.ask(
        "show", "--format=", "--stat", "--patch", "--no-ext-diff", "--no-textconv", commit, "--"
    )
    with open_store(home) as store:
        content, others = store.content(skill), selection.loadable(store, lambda: project)
    files = "\n\n".join(
        f"{path}:\n{data.decode(errors='replace')}"
        for path, data in content.others.items()
        if b"\0" not in data
    )
    prompt = render(
        "verify_skill",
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
    earlier = len(run.journal.events)
    verdict = consult(
        run, PHASE, who, lambda question, log: ask(question, f"{log}-{skill.name}"), prompt,
        lambda answer, _: read_verdict(json_in(answer, {"verdict"})),
    )  # fmt: skip
    costs = [e["cost_usd"] for e in run.journal.events[earlier:] if e.get("cost_usd") is not None]
    call = {"by": who, "cost_usd": sum(costs) if costs else None, "prompt_characters": len(prompt)}
    with open_store(home, evidence=evidence) as store:
        return record_verdict(store, skill, verdict, task, call), verdict


def small_model(variables: Mapping[str, str], preferred: str) -> str:
    """The home's choice serves every project, so it counts only where the provider knows it."""
    key = next((name for name in PROVIDER_KEYS if variables.get(name)), "")
    routed, claude = "/" in preferred, preferred.startswith("claude-")
    if key not in _SMALL_MODELS:
        return preferred if routed else _SMALL_ROUTED_MODEL
    known = preferred and not routed and claude == (key == "ANTHROPIC_API_KEY")
    return preferred if known else _SMALL_MODELS[key]


def _verifier(run: Run, home: Home, commit: str | None) -> tuple[str, Ask]:
    project, preferred = run.project, home.settings.verifier_model
    chosen = project.config.models.get(PHASE)
    if model := configured_model(
        project.variables, chosen or small_model(project.variables, preferred)
    ):
        return model.name, _model_asker(run, model)
    if project.config.tool == "claude":
        chosen = chosen or (preferred if preferred.startswith("claude-") else "haiku")
    elif project.config.tool == "command":
        chosen = chosen or preferred
    ask = agent_asker(_with_model(run, chosen), PHASE, commit or project.head())
    return f"the agent ({run.agent.name})", ask


def _with_model(run: Run, model: str | None) -> Run:
    """The same run and the same tree, but for the agent's model."""
    if not model:
        return run
    bench, workspace = run.workspace.agent, copy(run.workspace)
    config = replace(run.project.config, models={PHASE: model})
    workspace.project, workspace.store = replace(run.project, config=config), run.workspace.store
    workspace.agent = bench
    return replace(run, workspace=workspace)


def _model_asker(run: Run, model: Model) -> Ask:
    def ask(prompt: str, log: str) -> str:
        run.check_time_and_money()
        run.journal.log(f"{log}/prompt.md", prompt)
        started = time.monotonic()
        completion = model.complete(redact(prompt), SCHEMA)
        run.journal.record(
            "called",
            phase=PHASE,
            by=model.name,
            seconds=time.monotonic() - started,
            cost_usd=completion.cost_usd,
            trouble=completion.cut_short,
        )
        run.journal.log(f"{log}/answer.md", completion.text)
        if completion.cut_short:
            raise InvalidAnswer(f"The answer was cut short ({completion.cut_short}).")
        return completion.text

    return ask
