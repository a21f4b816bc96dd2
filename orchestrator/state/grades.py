"""How much is known of a done task."""

from enum import StrEnum


class Grade(StrEnum):
    PROVEN = "proven"
    CHECKED = "checked"
    NEEDS_REVIEW = "needs review"
    UNVERIFIED = "unverified"


def grade(*, changed: bool, failed_before: bool, checks_ran: bool, needs_review: bool) -> Grade:
    if needs_review:
        return Grade.NEEDS_REVIEW
    if changed and failed_before:
        return Grade.PROVEN
    return Grade.CHECKED if checks_ran else Grade.UNVERIFIED
