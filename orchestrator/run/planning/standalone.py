"""`compound plan`: planning alone, with its files left in the checkout to look over."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.run.analysis.analyze import analyze
from orchestrator.run.analysis.priorities import branch_for
from orchestrator.run.analysis.privacy import (
    for_the_planner,
    keep_quotes,
    privacy_of,
    to_publish,
    with_kept_quotes,
)
from orchestrator.run.analysis.reports import load_report
from orchestrator.run.analysis.saved import analysis_behind, read_analysis
from orchestrator.run.loop.assignment import from_checkout, prd_path
from orchestrator.run.loop.branch import Branch
from orchestrator.run.planning.archive import save_in_checkout
from orchestrator.run.run import Run
from orchestrator.state.analysis import Analysis
from orchestrator.state.history import History
from orchestrator.state.plan import Plan
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_text, to_json
from orchestrator.system.project import Project
from orchestrator.system.text import numbered, title_of

_MAX_PRD_BYTES = 300_000
_LOOKS_LIKE_A_PATH = re.compile(r"\S+\.(?:md|markdown|txt|json)|[./~]\S+", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """One of the two texts is given. With neither, the newest report is analysed."""

    wish: str = ""
    prd: str = ""
    name: str = ""


@dataclass(frozen=True)
class SavedPlan:
    plan: Plan
    files: list[Path]
    archive: Path | None


def read_request(project: Project, source: str) -> Request | Analysis:
    """`source` is a PRD's path, an analysis.json, a sentence, or empty."""
    saved = project.output_dir / "analysis.json"
    if not source.strip():
        return _next_analysis(project, saved) if _is_current(project, saved) else Request()
    if not (os.path.isfile(source) or _LOOKS_LIKE_A_PATH.fullmatch(source)):  # noqa: PTH113
        return Request(wish=source)
    path = Path(source)
    if path.suffix.lower() == ".json":
        return read_analysis(project, path)
    if not (prd := read_text(path, _MAX_PRD_BYTES)).strip():
        raise BadInput(f"The PRD {path} is empty.", "Write it, or give a sentence instead.")
    named = path.stem.removeprefix("prd-") if path.stem.startswith("prd-") else ""
    return Request(prd=prd, name=named or title_of(prd) or path.stem)


def _next_analysis(project: Project, saved: Path) -> Analysis:
    analysis = read_analysis(project, saved)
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


def plan_in_checkout(run: Run, request: Request | Analysis) -> SavedPlan | Analysis:
    """An Analysis comes back if nothing is worth doing."""
    project, prefix = run.project, run.project.config.branch_prefix
    head = project.head()
    if request == Request():
        request = analyze(
            run.consultant, run.memory, load_report(project, []), privacy_of(project), head
        )
        keep_quotes(run.journal, request)
    elif isinstance(request, Analysis):
        request = with_kept_quotes(project, request)
    private = PrivateText(project, head)
    analysis = request if isinstance(request, Analysis) else None
    if isinstance(request, Analysis):
        if not request.priorities:
            return request
        name = request.priorities[0].branch_name.removeprefix(prefix)
        request = Request(wish=to_json(for_the_planner(request)), name=name)
    prd = request.prd or run.planner.write_prd(request.wish, head)
    wanted = branch_for(prefix, "", private.mask(request.name or title_of(prd) or request.wish))
    # On an earlier plan's branch, its done tasks would pass for this plan's.
    branch = next(name for name in numbered(wanted) if Branch(project, name).tip() is None)
    plan = run.planner.write_plan(prd, branch, head)
    files = {project.output_dir / "prd.json": plan.text}
    if not request.prd:
        files[prd_path(project, branch)] = private.mask(prd)
    if analysis:  # So that it stays the analysis of the plan beside it.
        shared = to_publish(analysis.on_branch(branch), private).to_json()
        files[project.output_dir / "analysis.json"] = to_json(shared)
    return SavedPlan(plan, list(files), save_in_checkout(project, files))
