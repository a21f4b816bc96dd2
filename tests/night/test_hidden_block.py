"""The pull request's hidden block, and the reasons for a draft in it and in the saved list."""

import json
import re
from dataclasses import replace

import pytest

from orchestrator.state.analysis import Metric
from orchestrator.state.draft_reasons import (
    BrokenVerify,
    ChangedTests,
    CommentsWaiting,
    ConflictsWithBase,
    FailingCi,
    NotVerifiedAgain,
    OtherReason,
    RepairNotMade,
    ReviewFailed,
    TasksNotDone,
    UnverifiedCode,
    mask_reason,
)
from orchestrator.state.pull_requests import (
    PullRequestState,
    load_pull_requests,
    save_pull_requests,
)
from orchestrator.state.record import LONGEST_BLOCK, PullRequestRecord, RecordedTask, split_record
from orchestrator.system.schema import load_schema, violations

# The sentences are those that release f9572da writes and recognises.
WHY_DRAFT = {
    "Not done: T-2, T-3 (2 of 5 tasks).": TasksNotDone(("T-2", "T-3"), 2, 5),
    "T-1 changed what existing tests expect.": ChangedTests("T-1"),
    "T 4 changed code that no check could verify.": UnverifiedCode("T 4"),
    "The verify of T-5 no longer passes.": BrokenVerify("T-5"),
    "The done tasks were not verified again on the latest commit.": NotVerifiedAgain(),
    "A person wrote this.": OtherReason("A person wrote this."),
}
PROBLEMS = {
    "It conflicts with main in a.py, b in c.py.": ConflictsWithBase("main", "a.py, b in c.py"),
    "CI fails: lint, test (3.11).": FailingCi("lint, test (3.11)"),
}
NEEDS = (
    WHY_DRAFT
    | PROBLEMS
    | {
        "Address the review by ann: not made. CI fails: x.": RepairNotMade(
            "Address the review by ann", "CI fails: x."
        ),
        "1 comment not yet acted on.": CommentsWaiting(1),
        "2 comments not yet acted on.": CommentsWaiting(2),
        "It could not be tended. Cannot fetch b.": ReviewFailed("Cannot fetch b."),
    }
)
RECORD = PullRequestRecord(
    "Add double()",
    "compound/work",
    commit="e" * 40,
    evidence=(RecordedTask("T-1", "done", "needs review", verify=("make test",)),),
    metric=Metric("errors", 12, "down", 5),
    skills={"by-hand": "verified"},
    why_draft=tuple(WHY_DRAFT.values()),
    rounds=1,
    repairs=(RecordedTask("M-1234567", "blocked", said="No."),),
    problems=tuple(PROBLEMS.values()),
    approved=("T-1",),
)
AS_F9572DA_WROTE_IT = {
    "version": 1,
    "priority": "Add double()",
    "branch": "compound/work",
    "report": None,
    "commit": "e" * 40,
    "evidence": [{"id": "T-1", "state": "done", "grade": "needs review", "verify": ["make test"]}],
    "report_digest": "",
    "report_day": "",
    "metric": {
        "name": "errors",
        "value": 12,
        "wanted": "down",
        "line": 5,
        "quote": "",
        "section": "",
    },
    "skills": {"by-hand": "verified"},
    "lessons": [],
    "red_checks": [],
    "why_draft": list(WHY_DRAFT),
    "rounds": 1,
    "repairs": [{"id": "M-1234567", "state": "blocked", "grade": None, "said": "No."}],
    "problems": list(PROBLEMS),
    "others": [],
    "approved": ["T-1"],
}


def written(record):
    return json.loads(re.search(r"\{.*\}", record.block())[0])


def read(document):
    return split_record(f"Text\n\n<!-- compound {json.dumps(document)} -->\n")[1]


def test_the_sentences_of_an_older_block_become_types():
    record = read(AS_F9572DA_WROTE_IT)
    assert record == RECORD
    assert ChangedTests("T-1") not in record.reasons_for_draft


def test_a_block_fits_its_schema_and_gives_an_older_release_all_that_it_wrote():
    document = written(RECORD)
    assert violations(document, load_schema("record")) == []
    assert document.pop("typed_reasons")
    assert {key: document[key] for key in AS_F9572DA_WROTE_IT} == AS_F9572DA_WROTE_IT


def test_the_typed_form_counts_where_there_is_one():
    assert read(written(RECORD) | {"problems": ["Reworded.", "Too."]}) == RECORD


def test_a_later_releases_kind_of_reason_is_kept_as_its_sentence():
    document = written(RECORD)
    document["typed_reasons"]["problems"][0] = {"kind": "later"}
    assert read(document).problems == (OtherReason(document["problems"][0]), RECORD.problems[1])


def test_the_typed_form_never_takes_a_block_past_its_limit():
    record = replace(RECORD, why_draft=(ChangedTests("T" * (LONGEST_BLOCK // 2)),))
    assert len(record.block()) <= LONGEST_BLOCK
    assert read(written(record)) == record


def test_half_of_a_surrogate_pair_survives():
    record = replace(
        RECORD, priority="\ud83d", skills={"\ud83d": "x"}, problems=(FailingCi("\ud83d"),)
    )
    assert read(written(record)) == record


@pytest.mark.parametrize(
    "damage",
    [
        {"version": 2},
        {"version": True},
        {"rounds": -1},
        {"commit": "--upload-pack=x"},
        {"repairs": [{"id": "R-1", "state": "done", "commit": "HEAD"}]},
        {"metric": {"name": "n", "value": float("nan"), "wanted": "down", "line": 1}},
        {"metric": {"name": "n", "value": 1, "wanted": "\ud83d", "line": 1}},
        {"why_draft": [7]},
        {"typed_reasons": {"problems": []}},
        {"typed_reasons": {"problems": [{"kind": "failing_ci", "jobs": 7}] * 2}},
    ],
    ids=ascii,
)
def test_a_damaged_block_gives_no_record(damage):
    assert read(written(RECORD) | damage) is None


def test_a_block_that_is_nested_too_deeply_gives_no_record():
    body = '<!-- compound {"version": ' + "[" * 30_000 + "]" * 30_000 + "} -->"
    assert split_record(body) == (body, None)


@pytest.mark.parametrize(
    ("reason", "masked"),
    [
        (FailingCi("mail Ann, Lee"), FailingCi("mail [private]")),
        (TasksNotDone(("T-1", "Ann, Lee"), 2, 2), TasksNotDone(("T-1", "[private]"), 2, 2)),
        (TasksNotDone(("Ann", "Lee"), 2, 2), OtherReason("Not done: [private] (2 of 2 tasks).")),
    ],
)
def test_private_text_is_masked_within_a_field_and_across_fields(reason, masked):
    assert mask_reason(reason, lambda text: text.replace("Ann, Lee", "[private]")) == masked


def test_the_saved_list_keeps_the_sentences_and_reads_with_or_without_their_types(tmp_path):
    pull = PullRequestState(1, "u", "b", "P", "open", True, 9, needs=tuple(NEEDS.values()))
    save_pull_requests(tmp_path, [pull])
    assert load_pull_requests(tmp_path) == [pull]

    document = json.loads((path := tmp_path / "pull-requests.json").read_text())
    (stored,) = document["pull_requests"]
    assert stored["needs"] == pull.to_json()["needs"] == list(NEEDS)
    del stored["typed_needs"]
    path.write_text(json.dumps(document))
    assert load_pull_requests(tmp_path) == [pull]


def test_a_commit_with_a_line_break_after_it_is_no_commit():
    assert split_record(PullRequestRecord("P", "b", commit="a" * 40).block())[1]
    assert split_record(PullRequestRecord("P", "b", commit="a" * 40 + "\n").block())[1] is None
