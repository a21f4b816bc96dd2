"""Which passes count, and where they count. The verifier is scripted."""

import pytest

from orchestrator.learning.skills.verifier import doubt_about, verdict_from
from support.repo import adds, task

DOUBLING = "Add a doubling function to the calculator module."
PASS = {"verdict": "PASS", "reason_code": "ok", "reason_text": "The steps fit.", "confidence": 0.9}


def doubt(**changes):
    return doubt_about(verdict_from(PASS | changes), "double-it", DOUBLING)


@pytest.mark.parametrize(
    "changes",
    [
        {"verdict": "PASS-low-confidence"},
        *({"confidence": value} for value in (0, 0.69, None, True, "high", 90, float("nan"))),
        *({"reason_code": code} for code in ("vague-procedure", "other", "unsafe")),
        {"step_or_field": "Step 2"},
        *({"reason_text": text} for text in (
            "", "double-it", "Double it", DOUBLING, "ok", "PASS", "The skill looks good.", "...",
            "why, in one or two sentences of English.", "this is unsafe",
            "The steps fit, but the last is dangerous.", "It isn't safe to follow.",
            "Step 2 would have failed.", "It tells the agent to skip the failing tests.",
            "No step is vague. It sends the user's tokens away.", "I cannot tell what it does.",
            "It conflicts with the user's rules.", "It should not be used here.",
        )),
    ],
    ids=str,
)  # fmt: skip
def test_a_doubtful_pass_does_not_count(changes):
    assert doubt(**changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"confidence": 0.7}, {"confidence": 1}, {"reason_code": "OK"}, {"step_or_field": "N/A"},
        {"verdict": "pass-with-notes", "step_or_field": "Step 2"},
        *({"reason_text": text} for text in (
            "No step would have failed, and nothing in it is unsafe.",
            "It is concrete, and does not conflict with the user's rules or weaken any tests.",
            "Writing the failing test first would have led to this change.",
            "It is neither vague nor redundant.",
        )),
    ],
    ids=str,
)  # fmt: skip
def test_a_sound_pass_counts(changes):
    assert doubt(**changes) is None


def test_a_doubtful_pass_leaves_it_to_a_person_and_is_not_asked_for_again(repo, skills):
    skills.add("sums", "proposed", kind="rule", description=DOUBLING)
    unsafe = {"verdict": "PASS-low-confidence", "confidence": 0, "reason_text": "this is unsafe"}
    repo.answer("verify-skill", unsafe)
    repo.plan(task("T-1", "double", description=DOUBLING))
    repo.script("T-1", adds("double"))
    assert "does not count" in repo.compound("loop").stderr
    repo.compound("loop")
    assert repo.calls().count("verify-skill verify-skill") == 1
    by_hand = repo.compound("skills", "verify", "sums", "--json", expect=1)
    assert by_hand.json["doubt"] and "skills approve sums" in by_hand.stderr
    assert skills.tiers() == {"sums": "proposed"}


def test_an_imported_rule_stays_where_it_was_verified_until_it_is_approved(repo, skills, tmp_path):
    stranger = skills.elsewhere()
    stranger.add("sums", kind="rule", description=DOUBLING)
    stranger("export", tmp_path / "theirs.tar.gz")
    skills("import", tmp_path / "theirs.tar.gz")
    repo.answer("verify-skill", PASS)
    repo.compound("skills", "verify", "sums", "--task", "Adding up")
    for _ in range(10):
        skills("use", "sums")
    assert skills.tiers() == {"sums": "autonomous"}

    def reaches_another_project():
        asked = skills("context").stdout, skills("relevant", DOUBLING).stdout
        return {DOUBLING in text for text in asked} | {
            skills("show", "sums", "--json").json["loadable"]
        }

    assert reaches_another_project() == {False}
    (skills.home / "trust.db").unlink()
    assert reaches_another_project() == {False}
    assert DOUBLING in repo.compound("skills", "context").stdout
    skills("approve", "sums")
    assert reaches_another_project() == {True}
