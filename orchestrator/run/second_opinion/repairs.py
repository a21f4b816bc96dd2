"""Turns the findings that count into repairs, each with the tests that it must make pass."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from orchestrator.gate.output import useful_part
from orchestrator.run.loop.given_tests import Files
from orchestrator.run.second_opinion.added_tests import AddedTests
from orchestrator.run.second_opinion.commands import ReviewCommands
from orchestrator.run.second_opinion.findings import Judged
from orchestrator.state.events import TriedFinding
from orchestrator.state.second_opinion import repair_id

_MOST_TESTS = 50


@dataclass(frozen=True)
class PlannedRepairs:
    findings: tuple[TriedFinding, ...]
    files: dict[str, Files]
    """By the repair's id."""


def plan_repairs(
    judged: Sequence[Judged],
    commands: ReviewCommands,
    added: AddedTests,
    tip: str,
    taken: Collection[str],
) -> PlannedRepairs:
    """`taken` are the ids that other tasks have."""
    names = (name for name in map(repair_id, itertools.count(1)) if name not in taken)
    counted = {test.id for each in judged for test in each.counted}
    uncounted = [test for each in judged for test in each.failed if test.id not in counted]
    tried = {each.claim: _as_tried(each) for each in judged}
    files = {}
    for group in _sharing_a_file([each for each in judged if each.counted]):
        name = next(names)
        whole = {path: entry for each in group for path, entry in each.files.items()}
        files[name] = added.without(
            whole, uncounted, [test for each in group for test in each.counted]
        )
        commit = commands.store.variant(tip, files[name]) if files[name] != whole else None
        if commit and not _still_fail(group, commands, commit):
            files[name] = whole
        for each in group:
            foreign = [t for t in each.failed if t.id not in counted and t.file not in whole]
            is_verify = not foreign and each.claim.command not in commands.whole_suites
            tried[each.claim] = _as_tried(each, name, tuple(files[name]), is_verify)
    return PlannedRepairs(tuple(tried.values()), files)


def _sharing_a_file(findings: Sequence[Judged]) -> list[list[Judged]]:
    """A file lands only once all its tests pass, so its findings are repaired together."""
    groups: list[list[Judged]] = []
    for finding in findings:
        places = _places([finding])
        joined = [each for group in groups if places & _places(group) for each in group]
        groups = [group for group in groups if not places & _places(group)]
        groups.append([*joined, finding])
    return groups


def _places(findings: Sequence[Judged]) -> set[str]:
    return {test.file or test.id for each in findings for test in each.counted}


def _still_fail(group: Sequence[Judged], commands: ReviewCommands, commit: str) -> bool:
    for each in group:
        ran = commands.afresh("a finding, by itself", commit, each.claim.command, each.counted)
        if not {test.id for test in each.counted} <= {test.id for test in ran.result.failed}:
            return False
    return True


def _as_tried(
    judged: Judged, repair: str = "", files: tuple[str, ...] = (), is_verify: bool = False
) -> TriedFinding:
    claim, first = judged.claim, next(iter([*judged.counted, *judged.failed]), None)
    return TriedFinding(
        claim.task,
        claim.title,
        claim.command,
        test=first.id if first else "",
        assertion=useful_part(first.message, 1000) if first else "",
        is_regression=judged.is_regression,
        repair=repair,
        files=files,
        why_not=judged.why_not,
        tests=tuple(test.id for test in judged.counted[:_MOST_TESTS]),
        is_verify=is_verify,
    )
