"""Chooses finished work to hold a proposed skill against, and puts the question to a verifier."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from orchestrator.core.text import shorten
from orchestrator.learning.skills import selection
from orchestrator.learning.skills.database import Evidence, Skill
from orchestrator.learning.skills.home import find_home
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.verifier import (
    FinishedTask,
    SkillJudgement,
    SkillVerdict,
    matches,
    record_verdict,
    require_verifiable,
)
from orchestrator.state.costs import Cost, cost_to_json
from orchestrator.state.journal import Journal, Journals
from orchestrator.state.plan import parse_plan
from orchestrator.state.second_opinion import corrected_tasks
from orchestrator.system.errors import BadInput
from orchestrator.system.identity import Identity
from orchestrator.system.project import Project
from orchestrator.system.resources import render

_LONGEST_DIFF = 20_000
_LONGEST_TASK = 5000
_LONGEST_FILES = 20_000
_RUNS_SEARCHED = 50
_COMMITS_SEARCHED = 300


@dataclass(frozen=True)
class Question:
    skill: str
    prompt: str
    commit: str | None
    """The finished work, which an agent may look at."""
    preferred_model: str


@dataclass(frozen=True)
class Opinion:
    verdict: SkillVerdict
    by: str
    cost: Cost | None


AskVerifier = Callable[[Question], Opinion]


def verify(
    project: Project,
    here: Identity,
    skill: Skill,
    task: FinishedTask,
    ask: AskVerifier,
    evidence: Evidence,
) -> SkillJudgement:
    """The store is not held while the verifier thinks."""
    home, commit = find_home(), task.evidence.get("commit")
    diff = commit and project.git.ask(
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
        "learning/skills/verify_skill",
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
    model = home.settings.verifier_model
    opinion = ask(Question(skill.name, prompt, commit if diff else None, model))
    call = {"by": opinion.by, **cost_to_json(opinion.cost), "prompt_characters": len(prompt)}
    with open_store(home, evidence=evidence) as store:
        return record_verdict(store, skill, opinion.verdict, task, call, here.label)


def finished_tasks(journal: Journal) -> Iterator[FinishedTask]:
    saved, tasks = journal.folder / "prd.json", {}
    with suppress(OSError, BadInput):
        if journal.history.accepted:
            tasks = parse_plan(saved.read_text("utf-8"), saved).by_id
    corrected = corrected_tasks(journal.history)
    for accepted in (each for each in journal.history.accepted if each.task not in corrected):
        task = tasks.get(accepted.task)
        parts = [accepted.title, *((task.description, *task.criteria) if task else ())]
        evidence = {"run": journal.folder.name, "task": accepted.task, "commit": accepted.commit}
        yield FinishedTask("\n".join(filter(None, parts)), evidence, accepted.at)


def choose_work_for(
    project: Project, here: Identity, name: str, described: str | None
) -> tuple[Skill, FinishedTask]:
    """For `compound skills verify`: the work that a person `described`, or the best match."""
    tasks = [] if described else list(_finished_work(project))
    with open_store() as store:
        require_verifiable(skill := store.get(name))
        found = matches(store, [skill], tasks)
        is_here = selection.in_scope(store, [skill], lambda: here)
    if not is_here:
        raise BadInput(f"{name} belongs to another project.", "Verify it from there.")
    if not (described or found):
        raise BadInput(
            f"No finished task or recent commit of this project matches {name}.",
            f"Describe one with --task, or judge it yourself: `compound skills approve {name}`.",
        )
    return skill, FinishedTask(described, {}) if described else found[0][1]


def _finished_work(project: Project) -> Iterator[FinishedTask]:
    """The runs' tasks, and then the user's own commits."""
    for journal in islice(Journals(project.state_dir).newest_first(), _RUNS_SEARCHED):
        yield from finished_tasks(journal)
    by_people = ("--no-merges", "--invert-grep", "--grep=^Compound-Task:")
    log = project.git.fields(
        "log", "-z", *by_people, f"-{_COMMITS_SEARCHED}", "--format=%H %B", project.head(), "--"
    )
    for commit, _, message in (entry.partition(" ") for entry in log):
        yield FinishedTask(message.strip(), {"commit": commit})
