"""`review`: repairs the open pull requests, or runs the proof of one again."""

import re
import sys
import textwrap
from dataclasses import asdict

import click

from orchestrator.cli.console import say, say_json
from orchestrator.cli.options import json_option, this_project, tool_option
from orchestrator.cli.results import raise_failures, reviews_text
from orchestrator.cli.run_display import journals_of
from orchestrator.night.pipeline import prove_again, pull_request_on, review_only
from orchestrator.night.review.replay import ProofReplay
from orchestrator.system.project import Project


@click.command(epilog="Example: compound review 42 --local")
@click.argument("pull_request", required=False, metavar="[PR]")
@click.option("--local", is_flag=True, help="Only run its proof again. No agent, and no push.")
@tool_option
@json_option
def review(pull_request: str | None, local: bool, tool: str | None, as_json: bool) -> None:
    """Repair the open pull requests, and answer their comments.

    Conflicts, failing CI and reviewers' comments become repairs that pass the gate. It pushes them,
    answers each comment and updates the evidence. It never merges, and never forces a push. PR is
    a number, a URL or a branch.
    """
    if local and pull_request is None:
        raise click.UsageError("--local needs a pull request: compound review 42 --local")
    project = this_project(tool)
    number = None if pull_request is None else _number(project, pull_request)
    if local and number is not None:
        replay = prove_again(project, journals_of(project), number)
        if as_json:
            say_json(asdict(replay) | {"holds": replay.holds})
        else:
            say(_replay_text(replay))
        sys.exit(0 if replay.holds else 1)
    outcome = review_only(project, journals_of(project), number)
    if as_json:
        say_json(outcome.to_json())
    else:
        say(reviews_text(outcome) or "No pull request of compound's is open.")
    raise_failures(outcome)
    sys.exit(1 if any(review.unfinished for review in outcome.reviews) else 0)


def _number(project: Project, written: str) -> int:
    if found := re.fullmatch(r"(?:#|\S+/pulls?/)?(\d{1,9})(?:[/#?]\S*)?", written.strip()):
        return int(found[1])
    is_a_branch = "/" in written or project.git.commit_of(f"refs/heads/{written}")
    if is_a_branch and "://" not in written and (number := pull_request_on(project, written)):
        return number
    raise click.UsageError(f'"{written}" is not the number, URL or branch of a pull request.')


def _replay_text(replay: ProofReplay) -> str:
    lines = [f"#{replay.number} {replay.priority}", replay.url]
    lines += [f"Draft: {reason}" for reason in replay.why_draft]
    for commit in replay.commits:
        claim = f"claimed: {commit.claimed}" if commit.task else "not made by compound"
        lines += ["", f"{commit.commit[:8]} {commit.subject}", f"  {claim}; here: {commit.here}"]
        lines += [f"  verify: {command}" for command in commit.verify]
        lines += [textwrap.indent(commit.said, "  ")] if commit.said else []
    lines += ["", f"At its head, {replay.commit[:8]}:"]
    for result in replay.at_head:
        lines.append(f"  {'passes' if result.passes else 'FAILS '}  {result.command}")
        lines += [f"    test: {test}" for test in result.tests]
        lines += [textwrap.indent(result.output, "    ")] if result.output else []
    verdict = "holds" if replay.holds else "does NOT hold"
    return "\n".join([*lines, "", f"The proof {verdict} on this machine."])
