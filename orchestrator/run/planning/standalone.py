"""`compound plan`: planning alone, with its files left in the checkout to look over."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.gate.checks import CheckResult
from orchestrator.run.analysis.analyze import analyze
from orchestrator.run.analysis.answers import analysis_behind, branch_for, load_analysis
from orchestrator.run.analysis.passages import cited_in, passage_for
from orchestrator.run.analysis.privacy import (
    for_the_planner,
    privacy_of,
    to_publish,
    with_kept_quotes,
)
from orchestrator.run.analysis.reports import load_report
from orchestrator.run.loop.assignment import from_checkout, prd_path
from orchestrator.run.loop.branch import Branch
from orchestrator.run.planning.archive import save_in_checkout
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.events import Cited, PrdWritten
from orchestrator.state.history import History
from orchestrator.state.plan import Plan
from orchestrator.state.plan_files import MAX_DOCUMENT_BYTES, load_plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.files import parse_json, read_prose, read_text, to_json
from orchestrator.system.project import Project
from orchestrator.system.text import numbered, title_of

_LOOKS_LIKE_A_PATH = re.compile(r"\S+\.(?:md|markdown|txt|jsonl?)|[./~]\S+", re.IGNORECASE)


@dataclass(frozen=True)
class PlanRequest:
    """A wish in a sentence, or a PRD's text. With neither, the newest report is analysed."""

    wish: str = ""
    prd: str = ""
    name: str = ""
    """What to name the branch after."""


@dataclass(frozen=True)
class SavedPlan:
    plan: Plan
    files: list[Path]
    archive: Path | None


def read_request(project: Project, source: str) -> PlanRequest | Analysis:
    """`source` is a PRD's path, an analysis.json, a sentence, or empty."""
    saved = project.output_dir / "analysis.json"
    if not source.strip():
        return _next_analysis(project, saved) if _is_current(project, saved) else PlanRequest()
    if (path := file_named(source)) is None:
        return PlanRequest(wish=source)
    if path.suffix.lower() == ".json":
        return _analysis_in(project, path)
    if not (prd := read_prose(path, MAX_DOCUMENT_BYTES)).strip():
        raise BadInput(f"The PRD {path} is empty.", "Write it, or give a sentence instead.")
    named = path.stem.removeprefix("prd-") if path.stem.startswith("prd-") else ""
    return PlanRequest(prd=prd, name=named or title_of(prd) or path.stem)


def file_named(source: str) -> Path | None:
    """None for a sentence."""
    is_path = os.path.isfile(source) or _LOOKS_LIKE_A_PATH.fullmatch(source)  # noqa: PTH113
    return Path(source) if is_path else None


def _analysis_in(project: Project, path: Path) -> Analysis:
    document = parse_json(read_text(path), path)
    if isinstance(document, dict) and "priority_item" in document:
        return load_analysis(project, path)
    load_plan(path, str(path))
    raise BadInput(
        f"{path} is a plan already, and needs no converting.",
        f"Work through it with `compound loop --prd {shlex.quote(str(path))}`.",
    )


def unused_branch(project: Project, wanted: str) -> str:
    """On an earlier plan's branch, its done tasks would pass for this plan's."""
    return next(name for name in numbered(wanted) if Branch(project, name).tip() is None)


def _next_analysis(project: Project, saved: Path) -> Analysis:
    analysis = load_analysis(project, saved)
    with suppress(BadInput):
        previous = from_checkout(project, None, quietly=True)
        done = all(task.passes or task.skipped for task in previous.joined(History()).tasks)
        if done and analysis_behind(project, previous.branch.name):
            project.notify(f"The first priority is done, on {previous.branch.name}.")
            why = "The analysis has no other priority."
            analysis = replace(analysis, priorities=analysis.priorities[1:], why_nothing=why)
    project.notify(f"Planning from {project.display(saved)}.")
    return analysis


def _is_current(project: Project, analysis: Path) -> bool:
    reports = project.path(project.config.reports_dir).rglob("*")
    newest = max((path.lstat().st_mtime for path in reports if path.is_file()), default=0)
    return analysis.exists() and analysis.stat().st_mtime >= newest


def plan_in_checkout(run: Run, request: PlanRequest | Analysis) -> SavedPlan | Analysis:
    """An Analysis comes back if nothing is worth doing."""
    project, planner, prefix = run.project, run.planner, run.project.config.branch_prefix
    head, privacy = project.head(), privacy_of(project)
    cited: Cited | None = None
    if request == PlanRequest():
        report = load_report(project, [])
        request = analyze(run.consultant, run.memory, report, privacy, head)
        run.journal.record(cited := cited_in(report, request.priorities))
    elif isinstance(request, Analysis):
        cited = privacy.cited_behind(request)
        request = with_kept_quotes(request, cited)
    private, passages = PrivateText(project, head), ""
    analysis = request if isinstance(request, Analysis) else None
    if isinstance(request, Analysis):
        if not request.first:
            return request
        name, passages = request.first.branch_name, passage_for(request.first, cited)
        request = PlanRequest(to_json(for_the_planner(request)), name=name.removeprefix(prefix))
    red = _red_checks(run, head)
    written = (
        PrdWritten(request.prd)
        if request.prd
        else planner.write_prd(request.wish, passages, head, red)
    )
    prd = written.text
    wanted = branch_for(prefix, "", private.mask(request.name or title_of(prd) or request.wish))
    branch = unused_branch(project, wanted)
    plan = planner.write_plan(written, passages, branch, head, red)
    files = {project.output_dir / "prd.json": plan.text}
    if not request.prd:
        files[prd_path(project, branch)] = private.mask(prd)
    if analysis:  # It gets the plan's branch, by which `analysis_behind` finds it again.
        shared = to_publish(analysis.on_branch(branch), private).to_json()
        files[project.output_dir / "analysis.json"] = to_json(shared)
    return SavedPlan(plan, list(files), save_in_checkout(project, files))


def _red_checks(run: Run, commit: str) -> Sequence[CheckResult]:
    """A plan is only a document, so it can be written even where the checks cannot run."""
    try:
        return run.gate.baseline(commit).red if run.gate.checks else ()
    except BadEnvironment as error:
        why = error.problem.partition("\n")[0].rstrip(":.")
        run.project.notify(f"The planner is not told which checks fail. {why}.")
        return ()
