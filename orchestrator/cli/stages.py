"""`run`, and its stages `analyze` and `publish` alone."""

from pathlib import Path

import click

from orchestrator.cli.console import journals_of, tell, this_project
from orchestrator.cli.options import FILE, jobs_option, json_option, retry_option, tool_option
from orchestrator.cli.results import finish, show_result


@click.command(epilog="Example: compound run --report reports/today.md --no-pr")
@click.option("--dry-run", is_flag=True, help="Show the priority, and change nothing.")
@click.option("--report", type=FILE, metavar="FILE", help="Instead of the newest report.")
@click.option("--no-pr", is_flag=True, help="Leave the branch and the pull request's text local.")
@tool_option
@jobs_option
@retry_option
@json_option
def run(
    dry_run: bool, report: Path | None, no_pr: bool, tool: str | None, jobs: int | None,
    retry: tuple[str, ...], as_json: bool,
) -> None:  # fmt: skip
    """Go from the newest report to a pull request.

    On the same report it resumes, and updates the pull request.
    """
    from orchestrator.pipeline import Options, analyze_only, run_all

    project = this_project(tool, jobs)
    if dry_run:
        analysis = analyze_only(project, journals_of(project), [report] if report else [])
        show_result(analysis, as_json)
        tell(
            "Nothing was changed."
            + " Without --dry-run it does the work." * bool(analysis.priorities)
        )
        return
    finish(run_all(project, journals_of(project), Options(report, not no_pr, retry)), as_json)


@click.command(epilog="Example: compound analyze reports/errors.md reports/feedback.md")
@click.argument("files", nargs=-1, type=FILE)
@tool_option
@json_option
def analyze(files: tuple[Path, ...], tool: str | None, as_json: bool) -> None:
    """Rank a report's priorities, and write analysis.json."""
    from orchestrator.files import to_json, write_text
    from orchestrator.pipeline import analyze_only

    project = this_project(tool)
    analysis = analyze_only(project, journals_of(project), list(files))
    path = project.output_dir / "analysis.json"
    write_text(path, to_json(analysis.shareable().to_json()))
    show_result(analysis, as_json)
    tell(f"Wrote {project.display(path)}." + " Next: compound plan" * bool(analysis.priorities))


@click.command(epilog="Example: compound publish --branch compound/fix-checkout")
@click.option("--branch", metavar="NAME", help="Instead of the latest run's branch.")
@json_option
def publish(branch: str | None, as_json: bool) -> None:
    """Push a run's branch, and open or update its pull request."""
    from orchestrator.pipeline import publish_only

    project = this_project()
    finish(publish_only(project, journals_of(project), branch), as_json)
