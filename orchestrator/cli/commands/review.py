"""`review`."""

import re
import sys
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from orchestrator.cli.console import journals_of, say, say_json, tell, this_project
from orchestrator.cli.options import json_option, tool_option

if TYPE_CHECKING:
    from orchestrator.night.nightly.outcome import Outcome
    from orchestrator.night.nightly.reproof import Reproof


@click.command(epilog="Example: compound review 42 --local")
@click.argument("pull_request", required=False, metavar="[PR]")
@click.option("--local", is_flag=True, help="Only run its proof again. No agent, and no push.")
@tool_option
@json_option
def review(pull_request: str | None, local: bool, tool: str | None, as_json: bool) -> None:
    """Tend the open pull requests, or one of them.

    Conflicts, failing CI and reviewers' comments become repairs that pass the gate. It pushes them,
    answers each comment and updates the evidence. It never merges, and never forces a push.
    """
    from orchestrator.night.pipeline import prove_again, review_only

    number = _number(pull_request)
    if local and number is None:
        raise click.UsageError("--local needs a pull request: compound review 42 --local")
    project = this_project(tool)
    if local and number is not None:
        reproof = prove_again(project, journals_of(project), number)
        if as_json:
            say_json(asdict(reproof) | {"holds": reproof.holds})
        else:
            say(_reproof_text(reproof))
        sys.exit(0 if reproof.holds else 1)
    outcome = review_only(project, journals_of(project), number)
    if as_json:
        say_json(outcome.to_json())
    else:
        say(tended_text(outcome) or "No pull request of compound's is open.")
    raise_failures(outcome)
    sys.exit(1 if any(tended.unfinished for tended in outcome.tended) else 0)


def _number(written: str | None) -> int | None:
    if written is None:
        return None
    if found := re.fullmatch(r"(?:#|\S+/pulls?/)?(\d{1,9})(?:[/#?]\S*)?", written.strip()):
        return int(found[1])
    raise click.UsageError(f'"{written}" is neither the number nor the URL of a pull request.')


def raise_failures(outcome: "Outcome") -> None:
    for failure in outcome.failures[:-1]:
        tell(f"Error: {failure.problem}\n{failure.fix}".rstrip())
    outcome.raise_failure()


def tended_text(outcome: "Outcome") -> str:
    lines = []
    for tended in outcome.tended:
        state = "draft" if tended.draft else "ready"
        lines += [f"#{tended.number} {tended.priority} ({state})", f"  {tended.url}"]
        lines += [
            f"  repaired: {repair.title} [{repair.grade}] {(repair.commit or '')[:8]}"
            for repair in tended.repairs
            if repair.state == "done"
        ]
        lines += [f"  needs you: {need}" for need in tended.needs]
        lines += [] if tended.repairs or tended.needs else ["  Nothing to repair."]
    return "\n".join(lines)


def _reproof_text(reproof: "Reproof") -> str:
    lines = [f"#{reproof.number} {reproof.priority}", reproof.url]
    lines += [f"Draft: {reason}" for reason in reproof.why_draft]
    for retrial in reproof.commits:
        claim = f"claimed: {retrial.claimed}" if retrial.task else "not made by compound"
        lines += ["", f"{retrial.commit[:8]} {retrial.subject}", f"  {claim}; here: {retrial.here}"]
        lines += [f"  verify: {command}" for command in retrial.verify]
        lines += [textwrap.indent(retrial.said, "  ")] if retrial.said else []
    lines += ["", f"At its head, {reproof.commit[:8]}:"]
    for result in reproof.at_head:
        lines.append(f"  {'passes' if result.passes else 'FAILS '}  {result.command}")
        lines += [textwrap.indent(result.output, "    ")] if result.output else []
    verdict = "holds" if reproof.holds else "does NOT hold"
    return "\n".join([*lines, "", f"The proof {verdict} on this machine."])
