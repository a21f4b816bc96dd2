"""The ladder's rules, by example and for any sequence of events."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.learning.skills.ladder import (
    ACTIVE,
    DAY,
    RANK,
    Cause,
    SkillStanding,
    Tier,
    step,
    uses_to_climb,
)

USE, CORRECT, BLOCK = Cause.USED, Cause.CORRECTED, Cause.BLOCKED
causes = st.sampled_from([*Cause, *Tier, *[USE] * 12])
starts = st.builds(
    SkillStanding, st.sampled_from(Tier), uses=st.integers(0, 12), rule=st.booleans()
)
lives = st.tuples(starts, st.lists(st.tuples(causes, st.integers(0, 20)), max_size=60))


def steps(life):
    before, now = life[0], 0
    for cause, days in life[1]:
        now += days * DAY
        after, why = step(before, cause, now)
        yield before, cause, now, after, why
        before = after


def after(tier, *events, days_apart=0):
    *_, (_, _, _, standing, _) = steps((SkillStanding(tier), [(e, days_apart) for e in events]))
    return standing.tier


@pytest.mark.parametrize(
    ("start", "events", "end"),
    [
        ("proposed", [USE] * 20, "proposed"),
        ("proposed", [Cause.PASSED], "verified"),
        ("proposed", [Cause.FAILED], "rejected"),
        ("proposed", [Cause.FAILED, Cause.RESTORED], "proposed"),
        ("proposed", [CORRECT], "proposed"),
        ("verified", [USE] * 2, "verified"),
        ("verified", [USE] * 3, "trusted"),
        ("verified", [USE] * 9, "trusted"),
        ("verified", [USE] * 10, "autonomous"),
        ("verified", [USE, USE, BLOCK, USE, USE], "verified"),
        ("verified", [*[USE] * 8, BLOCK, *[USE] * 4], "trusted"),
        ("verified", [*[USE] * 8, BLOCK, *[USE] * 5], "autonomous"),
        ("verified", [*[USE] * 10, Tier.TRUSTED, USE], "trusted"),
        ("verified", [CORRECT], "proposed"),
        ("verified", [Cause.FAILED], "verified"),
        ("autonomous", [CORRECT], "trusted"),
        ("autonomous", [Cause.EDITED, *[USE] * 20], "verified"),
        ("autonomous", [Cause.EDITED, Cause.EDITED, Cause.APPROVED], "autonomous"),
        ("autonomous", [Cause.EDITED, CORRECT, Cause.APPROVED], "verified"),
        ("autonomous", [Cause.PINNED, Cause.EDITED], "verified"),
    ],
)
def test_examples(start, events, end):
    assert after(Tier(start), *events) == end


@pytest.mark.parametrize(("days", "end"), [(7, "proposed"), (8, "trusted")])
def test_three_corrections_count_only_within_thirty_days(days, end):
    events = [CORRECT, Tier.AUTONOMOUS] * 2 + [CORRECT]
    assert after(Tier.AUTONOMOUS, *events, days_apart=days) == end


@given(lives)
def test_a_move_always_has_a_reason_and_a_pin_stops_it(life):
    for before, cause, _, after, why in steps(life):
        assert bool(why) == (after.tier != before.tier)
        if before.pinned and cause not in (Cause.EDITED, Cause.APPROVED):
            assert after.tier == before.tier


@given(lives)
def test_only_a_person_a_verdict_or_clean_uses_raise_it(life):
    latest = []
    for before, cause, _, after, _ in steps(life):
        latest += [cause] if before.tier in ACTIVE and cause in (USE, BLOCK, CORRECT) else []
        if RANK[after.tier] <= RANK[before.tier] or isinstance(cause, Tier):
            continue
        if cause is USE:
            needed = {Tier.TRUSTED: 3, Tier.AUTONOMOUS: 5}[after.tier]
            assert RANK[after.tier] == RANK[before.tier] + 1 and not before.held_from
            assert latest[-needed:] == [USE] * needed
            assert after.tier is Tier.TRUSTED or after.uses >= 10
        else:
            reached = {Cause.PASSED: Tier.VERIFIED, Cause.RESTORED: Tier.PROPOSED}
            reached[Cause.APPROVED] = before.held_from or Tier.VERIFIED
            assert after.tier is reached[cause]


@given(lives)
def test_a_correction_lowers_and_counters_never_fall(life):
    for before, cause, now, after, _ in steps(life):
        assert after.uses >= before.uses and after.corrections >= before.corrections
        assert after.streak <= after.uses
        if cause is CORRECT and before.tier in ACTIVE and not before.pinned:
            third = len([at for at in before.corrected_at if at >= now - 30 * DAY]) >= 2
            assert RANK[after.tier] == (RANK[Tier.PROPOSED] if third else RANK[before.tier] - 1)


@given(starts, st.booleans(), st.integers(0, 60))
def test_time_rejects_only_old_unpinned_procedures(start, pinned, days):
    after, _ = step(replace(start, pinned=pinned), Cause.TIME, days * DAY)
    stale = start.tier is Tier.PROPOSED and days >= 30 and not (pinned or start.rule)
    assert after.tier is (Tier.REJECTED if stale else start.tier)


@given(lives)
def test_the_forecast_of_uses_is_exact(life):
    for *_, now, standing, _ in steps(life):
        if (lacking := uses_to_climb(standing)) is not None:
            tier = standing.tier
            for _ in range(max(1, lacking)):
                assert standing.tier is tier
                standing, _ = step(standing, USE, now)
            assert RANK[standing.tier] == RANK[tier] + 1
