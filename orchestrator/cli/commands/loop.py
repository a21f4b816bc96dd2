"""`loop`: works through a plan, or repeats one prompt."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

import click

from orchestrator.cli.console import say, say_json
from orchestrator.cli.options import (
    FILE,
    branch_option,
    hint_option,
    jobs_option,
    json_option,
    retry_option,
    this_project,
    tool_option,
)
from orchestrator.cli.results import finish, finish_night
from orchestrator.cli.retrying import for_a_loop, hint_given
from orchestrator.cli.run_display import journals_of
from orchestrator.cli.views.summary import Advice
from orchestrator.core.checks import list_checks
from orchestrator.core.turn_rules import DEFAULT_PROMISE, Goal
from orchestrator.gate.trees.workspace import checks_of
from orchestrator.night.options import NightOptions
from orchestrator.night.pipeline import loop_only, run_night
from orchestrator.run.loop.assignment import from_checkout
from orchestrator.run.prompt_loop import PromptOutcome, loop_on_prompt
from orchestrator.session.arguments import Refused, require_runnable, usable_promise
from orchestrator.system.errors import BadInput
from orchestrator.system.project import Project


@click.command(
    short_help="Work through prd.json, or repeat one prompt.",
    epilog="Example: compound loop 5 --tool codex --prd plans/export.json",
)
@click.argument("iterations", required=False, type=click.IntRange(min=1), metavar="[N]")
@click.option("--prd", type=FILE, metavar="FILE", help="Instead of <outputDir>/prd.json.")
@click.option("--prompt", metavar="TEXT", help="Repeat this prompt, instead of following a plan.")
@click.option(
    "--verify", metavar="CMD", multiple=True, help="With --prompt: it must pass. Repeatable."
)
@click.option("--completion-promise", metavar="TEXT", help="With --prompt: instead of COMPLETE.")
@click.option("--no-checks", is_flag=True, help="With --prompt: take the promise on trust.")
@click.option("--review", is_flag=True, help="Have a fresh agent give a second opinion at the end.")
@tool_option
@jobs_option
@retry_option
@branch_option
@hint_option
@json_option
def loop(
    iterations: int | None,
    prd: Path | None,
    prompt: str | None,
    verify: tuple[str, ...],
    completion_promise: str | None,
    no_checks: bool,
    review: bool,
    tool: str | None,
    jobs: int | None,
    retry: tuple[str, ...],
    branch: str | None,
    hint: str,
    as_json: bool,
) -> None:
    """Work through prd.json, or repeat one prompt, in at most N attempts.

    The commits go to a branch. It never changes your files, and never pushes.
    """
    if prompt is None and (verify or completion_promise is not None or no_checks):
        raise click.UsageError("--verify, --completion-promise and --no-checks need --prompt.")
    if prompt is not None and (prd or retry or jobs or branch):
        raise click.UsageError("--prd, --jobs, --retry and --branch are not for --prompt.")
    if prompt is not None and review:
        raise click.UsageError("--review is for a plan, not for --prompt.")
    if hint and not retry:
        raise click.UsageError("--hint needs --retry TASK.")
    project = this_project(tool, jobs)
    if prompt is None:
        hint, journals = hint_given(project, hint), journals_of(project)
        target = for_a_loop(project, prd, retry, branch) if retry or branch else None
        if target and target.status.history.is_whole_run:
            if iterations:
                raise click.UsageError("That is the work of a `compound run`, which takes no N.")
            options = NightOptions(
                open_pull_request=False, retry=target.tasks, hint=hint, branch=target.branch
            )
            finish_night(run_night(project, journals, options), as_json)
        project = replace(project, config=replace(project.config, review=review))
        plan = target.status.assignment if target else from_checkout(project, prd)
        retry = target.tasks if target else retry
        finish(loop_only(project, journals, plan, iterations, retry, hint), as_json)
    else:
        goal = _goal(project, prompt, iterations, verify, completion_promise, no_checks)
        _finish_prompt(loop_on_prompt(project, journals_of(project), goal), as_json)


def _goal(
    project: Project,
    prompt: str,
    iterations: int | None,
    verify: tuple[str, ...],
    promise: str | None,
    no_checks: bool,
) -> Goal:
    if not prompt.strip():
        raise BadInput("--prompt is empty.", "Say what the agent should do.")
    try:
        promise = DEFAULT_PROMISE if promise is None else usable_promise(promise)
        require_runnable(verify)
    except Refused as refusal:
        raise BadInput(str(refusal)) from refusal
    checks = [] if no_checks else list_checks(verify, checks_of(project))
    limit = iterations or project.config.max_iterations
    return Goal(prompt.strip(), promise, limit, checks, guards_tests=not no_checks)


def _finish_prompt(outcome: PromptOutcome, as_json: bool) -> None:
    if as_json:
        say_json(outcome.to_json())
    else:
        say("\n".join([outcome.summary, *_advice(outcome).lines()]))
    sys.exit(0 if outcome.reason == "complete" else 1)


def _advice(outcome: PromptOutcome) -> Advice:
    if outcome.branch:
        return Advice(f"git merge {shlex.quote(outcome.branch)}", ("The work is on a branch.",))
    if outcome.patch:
        take = f"To take the unfinished work as it is: git apply {shlex.quote(str(outcome.patch))}"
        again = shlex.join(["compound", *sys.argv[1:]])
        return Advice(again, (take, "The same command goes on with it."))
    return Advice(f"compound logs --run {outcome.run}", ("No file was changed.",))
