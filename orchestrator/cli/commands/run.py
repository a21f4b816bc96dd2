"""`run`, and its stages `analyze` and `publish` alone."""

from pathlib import Path

import click

from orchestrator.cli.console import say_json, tell
from orchestrator.cli.options import (
    FILE,
    TOP,
    branch_option,
    hint_option,
    jobs_option,
    json_option,
    retry_option,
    this_project,
    tool_option,
)
from orchestrator.cli.results import finish, finish_night, show_result
from orchestrator.cli.retrying import for_a_run, hint_given
from orchestrator.cli.run_display import journals_of
from orchestrator.night.options import NightOptions
from orchestrator.night.pipeline import (
    analyze_only,
    preview,
    publish_only,
    rehearse_publishing,
    run_night,
)
from orchestrator.night.scheduling.network import wait_for_network
from orchestrator.run.analysis.privacy import to_publish
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.system.files import to_json, write_text


@click.command(epilog="Example: compound run --report reports/today.md --no-pr")
@click.option("--dry-run", is_flag=True, help="Show the priority, and change nothing.")
@click.option("--report", type=FILE, metavar="FILE", help="Instead of the newest report.")
@click.option(
    "--issue", type=click.IntRange(1, 2**31 - 1), metavar="N", help="Take up this issue now."
)
@click.option("--no-pr", is_flag=True, help="Leave the branch and the pull request's text local.")
@click.option("--top", type=TOP, metavar="N", help="Take N priorities, within one budget.")
@click.option("--analysis", type=FILE, metavar="FILE", help="Instead of analysing a report.")
@click.option(
    "--rank",
    type=click.IntRange(min=1),
    metavar="I",
    help="With --analysis: only its I-th priority, for 1/N of maxCostUsd with --top N.",
)
@click.option(
    "--wait-for-network",
    "network_seconds",
    type=click.IntRange(1, 3600),
    metavar="SECONDS",
    help="First wait for the remote and the provider to answer, as after waking.",
)
@tool_option
@jobs_option
@retry_option
@branch_option
@hint_option
@json_option
def run(
    dry_run: bool,
    report: Path | None,
    issue: int | None,
    no_pr: bool,
    top: int | None,
    analysis: Path | None,
    rank: int | None,
    network_seconds: int | None,
    tool: str | None,
    jobs: int | None,
    retry: tuple[str, ...],
    branch: str | None,
    hint: str,
    as_json: bool,
) -> None:
    """Go from the newest report to a pull request.

    First it tends its open pull requests, and finishes what an earlier run left. On the same
    report it resumes. It reads the config's sources beside the report files.
    """
    if rank and not analysis:
        raise click.UsageError("--rank needs --analysis FILE.")
    if analysis and (report or dry_run):
        raise click.UsageError("--analysis goes with neither --report nor --dry-run.")
    if issue and (report or analysis or retry):
        raise click.UsageError("--issue goes with none of --report, --analysis and --retry.")
    if branch and (issue or analysis or top or dry_run):
        raise click.UsageError("--branch goes with none of --issue, --analysis, --top, --dry-run.")
    if hint and not retry:
        raise click.UsageError("--hint needs --retry TASK.")
    project = this_project(tool, jobs)
    if network_seconds:
        wait_for_network(project, network_seconds)
    if (retry or branch) and (target := for_a_run(project, retry, branch)):
        retry, branch = target.tasks, target.branch
    hint = hint_given(project, hint)
    options = NightOptions(
        report=report,
        open_pull_request=not no_pr,
        retry=retry,
        hint=hint,
        top=top,
        analysis=analysis,
        rank=rank or 1,
        issue=issue,
        branch=branch,
    )
    if dry_run:
        chosen = preview(project, journals_of(project), options)
        show_result(chosen, as_json)
        tell(
            "Nothing was changed."
            + " Without --dry-run it does the work." * bool(chosen.priorities)
        )
    else:
        finish_night(run_night(project, journals_of(project), options), as_json)


@click.command(epilog="Example: compound analyze reports/errors.md reports/feedback.md")
@click.argument("files", nargs=-1, type=FILE)
@tool_option
@json_option
def analyze(files: tuple[Path, ...], tool: str | None, as_json: bool) -> None:
    """Rank a report's priorities, and write analysis.json."""
    project = this_project(tool)
    analysis = analyze_only(project, journals_of(project), list(files))
    path = project.output_dir / "analysis.json"
    private = PrivateText(project, project.git.commit_of("HEAD"))
    write_text(path, to_json(to_publish(analysis, private).to_json()))
    show_result(analysis, as_json)
    tell(f"Wrote {project.display(path)}." + " Next: compound plan" * bool(analysis.priorities))


@click.command(epilog="Example: compound publish --branch compound/fix-checkout")
@click.option("--branch", metavar="NAME", help="Instead of the latest run's branch.")
@click.option("--check", is_flag=True, help="Only find out whether a run could be published.")
@json_option
def publish(branch: str | None, check: bool, as_json: bool) -> None:
    """Push a run's branch, and open or update its pull request."""
    project = this_project()
    if check:
        name = rehearse_publishing(project, journals_of(project))
        tell(f"Nothing that can be seen beforehand keeps a pull request from {name}.")
        if as_json:
            say_json({"repository": name})
        return
    finish(publish_only(project, journals_of(project), branch), as_json)
