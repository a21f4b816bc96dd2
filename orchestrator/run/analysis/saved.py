"""The analysis.json that `compound analyze` leaves in the checkout."""

from pathlib import Path

from orchestrator.run.analysis.priorities import read_saved_analysis
from orchestrator.state.analysis import Analysis
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_text
from orchestrator.system.project import Project


def read_analysis(project: Project, path: Path) -> Analysis:
    return read_saved_analysis(read_text(path), path, project.config.branch_prefix)


def analysis_behind(project: Project, branch: str) -> Analysis | None:
    """What `compound analyze` saved, if the plan on this branch came from it."""
    try:
        analysis = read_analysis(project, project.output_dir / "analysis.json")
    except BadInput:
        return None
    is_its_source = analysis.priorities and analysis.priorities[0].branch_name == branch
    return analysis if is_its_source else None
