"""The rules by which a skill gains and loses trust, as one pure function: `step`."""

from dataclasses import dataclass, replace
from enum import StrEnum

from orchestrator.core.text import count

DAY = 86400
TRUSTED_STREAK = 3
AUTONOMOUS_USES, AUTONOMOUS_STREAK = 10, 5
MOST_CORRECTIONS, CORRECTION_DAYS = 3, 30
PROPOSAL_DAYS = 30


class Tier(StrEnum):
    REJECTED = "rejected"
    PROPOSED = "proposed"
    VERIFIED = "verified"
    TRUSTED = "trusted"
    AUTONOMOUS = "autonomous"


RANK = {tier: rank for rank, tier in enumerate(Tier)}
ACTIVE = (Tier.VERIFIED, Tier.TRUSTED, Tier.AUTONOMOUS)


class Cause(StrEnum):
    USED = "used"
    BLOCKED = "blocked"
    """It was applied in a task that ended blocked."""
    CORRECTED = "corrected"
    APPROVED = "approved"
    PASSED = "passed"
    DOUBTED = "doubted"
    """The verifier passed it in a way that does not count."""
    FAILED = "failed"
    RESTORED = "restored"
    EDITED = "edited"
    """Its text changed outside the store's commands."""
    PINNED = "pinned"
    UNPINNED = "unpinned"
    TIME = "time"


@dataclass(frozen=True)
class SkillStanding:
    tier: Tier = Tier.PROPOSED
    proposed_at: int = 0
    """When it last became a proposal."""
    uses: int = 0
    streak: int = 0
    """How many of the latest uses were clean."""
    corrections: int = 0
    corrected_at: tuple[int, ...] = ()
    pinned: bool = False
    rule: bool = False
    held_from: Tier | None = None
    """After an outside edit: the tier that approval gives back."""


def step(
    before: SkillStanding, cause: Cause | Tier, now: int, proposal_days: float = PROPOSAL_DAYS
) -> tuple[SkillStanding, str]:
    """The next standing and, if the tier changes, why. A tier as the cause is a person's choice."""
    after, tier, why = before, before.tier, ""
    active, proposed = tier in ACTIVE, tier is Tier.PROPOSED
    match cause:
        case Cause.USED if active:
            after = replace(before, uses=before.uses + 1, streak=before.streak + 1)
            if uses_to_climb(after) == 0:
                why = f"{after.uses} uses, the last {after.streak} clean"
                return replace(after, tier=neighbour(tier, 1)), why
        case Cause.BLOCKED if active:
            after = replace(before, uses=before.uses + 1, streak=0)
        case Cause.CORRECTED:
            times = (*before.corrected_at, now)
            after = replace(
                before, streak=0, corrections=before.corrections + 1, corrected_at=times
            )
            if active and (recent := recent_corrections(after, now)) >= MOST_CORRECTIONS:
                tier, why = Tier.PROPOSED, f"{recent} corrections in {CORRECTION_DAYS} days"
            elif active:
                tier, why = neighbour(tier, -1), "a person corrected it"
        case Cause.EDITED if active:
            # A pin vouches for the text that was pinned, so it does not hold here.
            after = replace(before, tier=Tier.VERIFIED, held_from=before.held_from or tier)
            return after, "" if tier is Tier.VERIFIED else "it changed outside the store"
        case Cause.APPROVED if before.held_from:
            after = replace(before, tier=before.held_from, held_from=None)
            return after, "" if after.tier is tier else "a person approved the change"
        case Cause.APPROVED if not active:
            tier, why = Tier.VERIFIED, "a person approved it"
        case Cause.PASSED if proposed:
            tier, why = Tier.VERIFIED, "the verifier passed it"
        case Cause.DOUBTED if active:
            tier, why = Tier.PROPOSED, "the verifier's pass does not count"
        case Cause.FAILED if proposed:
            tier, why = Tier.REJECTED, "the verifier failed it"
        case Cause.RESTORED if tier is Tier.REJECTED:
            tier, why = Tier.PROPOSED, "a person restored it"
        case Cause.TIME if (end := expires_at(before, proposal_days)) is not None and now >= end:
            tier, why = Tier.REJECTED, f"unverified for {count(round(proposal_days), 'day')}"
        case Cause.PINNED | Cause.UNPINNED:
            after = replace(before, pinned=cause is Cause.PINNED)
        case Tier():
            tier, why = cause, "a person set its tier"
    if tier is before.tier or before.pinned:
        return after, ""
    proposed_at = now if tier is Tier.PROPOSED else before.proposed_at
    return replace(after, tier=tier, proposed_at=proposed_at, streak=0, held_from=None), why


def is_a_persons_move(why: str) -> bool:
    """A stored move has only its reason, so each that `step` gives for a person starts alike."""
    return why.startswith("a person")


def neighbour(tier: Tier, offset: int) -> Tier:
    return list(Tier)[RANK[tier] + offset]


def uses_to_climb(standing: SkillStanding) -> int | None:
    """The clean uses that it lacks for the next tier. None where uses cannot lift it."""
    if standing.pinned or standing.held_from:
        return None
    if standing.tier is Tier.VERIFIED:
        return max(0, TRUSTED_STREAK - standing.streak)
    if standing.tier is Tier.TRUSTED:
        return max(0, AUTONOMOUS_USES - standing.uses, AUTONOMOUS_STREAK - standing.streak)
    return None


def recent_corrections(standing: SkillStanding, now: int) -> int:
    return sum(now - at <= CORRECTION_DAYS * DAY for at in standing.corrected_at)


def expires_at(standing: SkillStanding, proposal_days: float) -> float | None:
    if standing.tier is not Tier.PROPOSED or standing.rule or standing.pinned:
        return None
    return standing.proposed_at + proposal_days * DAY
