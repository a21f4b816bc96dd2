"""Turns a conflict, failing CI and reviewers' requests into tasks of a plan."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from orchestrator.adapters.forge.protocol import PullRequest, Remark
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.output import useful_part
from orchestrator.night.nightly.conflicts import MergeConflict
from orchestrator.night.nightly.remarks import ReviewRequest
from orchestrator.system.resources import render

TaskDocument = dict[str, Any]

REPAIR_ID = re.compile(r"[CRN]-\d+|(?:CI|M)-[0-9a-f]{7}")
_LONGEST_REMARK = 6000
_MOST_IN_CONTEXT = 6


def ci_id(commit: str) -> str:
    return f"CI-{commit[:7]}"


def title_of_request(request: ReviewRequest) -> str:
    first = request.asking[0]
    place = f" on {first.path}" if first.path else ""
    return shorten(one_line(f"Address the review by {first.author.login}{place}"), 100)


def for_conflict(
    pull: PullRequest, conflict: MergeConflict, must_pass: Sequence[str]
) -> TaskDocument:
    no_markers = f"! grep -sqE '^(<{{7}}|>{{7}}) ' -- {shlex.join(conflict.paths)}"
    text = render("night/nightly/repair_conflict", pull=pull, conflict=conflict)
    return _item(conflict.id, f"Merge {pull.base}", text, [no_markers, *must_pass])


def for_ci(commit: str, logs: dict[str, str], must_pass: Sequence[str]) -> TaskDocument:
    """One task for all the jobs, since those of a matrix tend to fail alike."""
    excerpts = {one_line(name): useful_part(log, 12_000 // len(logs)) for name, log in logs.items()}
    title = shorten(f"Mend the failing CI: {', '.join(excerpts)}", 100)
    return _item(ci_id(commit), title, render("night/nightly/repair_ci", logs=excerpts), must_pass)


def for_request(request: ReviewRequest, must_pass: Sequence[str]) -> TaskDocument:
    first = request.asking[0]
    text = render(
        "night/nightly/repair_request",
        first=first,
        hunk="\n".join(first.hunk.split("\n")[-15:])[-2000:],
        context=list(map(_said, request.context[-_MOST_IN_CONTEXT:])),
        asking=list(map(_said, request.asking[-_MOST_IN_CONTEXT:])),
    )
    item = _item(request.id, title_of_request(request), text, must_pass)
    # A reviewer who comments on a test may well want it changed.
    literal = "/" + re.sub(r"[\\*?\[\]!# ]", r"\\\g<0>", first.path)
    return item | {"mayChange": [literal]} if first.path and not first.author.is_bot else item


def _said(remark: Remark) -> str:
    return f"{remark.author.login}: {shorten(remark.text, _LONGEST_REMARK)}"


def _item(name: str, title: str, description: str, verify: Sequence[str]) -> TaskDocument:
    item = {"id": name, "title": title, "description": description.strip(), "passes": False}
    return item | {"verify": list(dict.fromkeys(verify))}
