"""The demo's agent. It is a script, not a model: each answer and edit below is fixed.

It makes three mistakes on purpose, so that compound has something to catch. At T-003 it claims
success for a fix that does not work, and then it leaves a branch of its code untested, which a
probe shows. At T-002 it forgets the spaces around a code, which the review finds.
"""

import json
import os
import sys
from pathlib import Path

ANALYSIS = {
    "priorities": [
        {
            "priority_item": "Stop checkout from crashing on coupon codes",
            "description": "A coupon in lower case, with a space or unknown raises a TypeError.",
            "rationale": "38 crashes account for nearly all of the 41 checkouts that were lost.",
            "acceptance_criteria": [
                "A valid code works in any letter case and with spaces around it",
                "An unknown code gives the customer a message",
            ],
            "estimated_tasks": 3,
            "branch_name": "compound/coupon-crash",
            "citations": [
                {"line": 7, "quote": "412 checkouts started, 371 completed"},
                {"line": 11, "quote": "38 crashes in checkout"},
                {"line": 12, "quote": "Every one had a coupon"},
            ],
        },
        {
            "priority_item": "Ship an order of exactly 50.00 for free",
            "rationale": "It overcharges, but only 2 customers met it.",
            "citations": [{"line": 16, "quote": "an order of exactly 50.00 paid shipping"}],
        },
    ]
}

PRD = """# PRD: Stop checkout from crashing on coupon codes

## Introduction

Checkout raises a TypeError for any coupon that is not typed exactly as it is stored.

## Goals

- No coupon text can crash checkout.

## Functional Requirements

- FR-1: Letter case and surrounding spaces do not matter in a code.
- FR-2: A code that is unknown or has ended raises `CheckoutError`, which says so.

## Non-Goals

- Expiry dates for coupons, and the free-shipping threshold.
"""

PLAN = {
    "description": "Stop checkout from crashing on coupon codes",
    "tasks": [
        {
            "id": "T-001",
            "title": "Find where the None comes from",
            "kind": "investigation",
            "acceptanceCriteria": ["The answer names the function that returns None"],
            "dependsOn": [],
        },
        {
            "id": "T-002",
            "title": "Accept a code however it is typed",
            "acceptanceCriteria": ["Letter case does not matter", "Spaces around it do not matter"],
            "verify": ["python3 -m unittest tests.test_coupon_spelling"],
            "dependsOn": ["T-001"],
        },
        {
            "id": "T-003",
            "title": "Tell the customer why a code is refused",
            "acceptanceCriteria": ["A CheckoutError says whether the code has ended or is unknown"],
            "verify": ["python3 -m unittest tests.test_unknown_coupon"],
            "dependsOn": ["T-002"],
        },
    ],
}

SPELLING_TEST = """import unittest

from shop.checkout import total


class CouponSpellingTest(unittest.TestCase):
    def test_case_does_not_matter(self):
        self.assertEqual(total([8000], "winter25"), 6000)
"""

UNKNOWN_TEST = """import unittest

from shop.checkout import CheckoutError, total


class UnknownCouponTest(unittest.TestCase):
    def test_the_customer_is_told(self):
        with self.assertRaisesRegex(CheckoutError, "SUMMER20"):
            total([8000], "SUMMER20")
"""

STRONGER_TEST = """
    def test_the_reason_is_given(self):
        for code, reason in (("SUMMER20", "has ended"), ("SPRING5", "is unknown")):
            with self.assertRaisesRegex(CheckoutError, reason):
                total([8000], code)
"""

SPACES_TEST = """import unittest

from shop.checkout import total


class CouponSpacesTest(unittest.TestCase):
    def test_a_pasted_space_does_not_matter(self):
        self.assertEqual(total([8000], "WINTER25 "), 6000)
"""

HIDES_THE_CRASH = "        amount -= amount * (percent_off(coupon) or 0) // 100\n"
TELLS_THE_CUSTOMER = """        if percent_off(coupon) is None:
            why = "has ended" if as_stored(coupon) in ENDED else "is unknown"
            raise CheckoutError(f"The coupon {coupon} {why}.")
        amount -= amount * percent_off(coupon) // 100
"""

SPACES = "python3 -m unittest tests.test_coupon_spaces"
FINDING = {"task": "T-002", "title": "A code with a space after it is refused", "command": SPACES}
REVIEW = {
    "summary": "Checkout crashed on any coupon that was not typed exactly as it is stored, since "
    "the lookup returned None. Codes are now normalised, and a bad one raises CheckoutError.",
    "criteria": [
        *(
            {"task": task["id"], "criterion": 1, "command": task["verify"][0]}
            for task in PLAN["tasks"]
            if "verify" in task
        ),
        {"task": "T-002", "criterion": 2, "command": SPACES},
    ],
}

COUPONS, CHECKOUT = Path("shop/coupons.py"), Path("shop/checkout.py")


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def investigate():
    return (
        "percent_off() in shop/coupons.py returns None for any code that is not an exact key, "
        "and total() in shop/checkout.py multiplies by it."
    )


def accept_any_case():
    replace(COUPONS, "get(code)", "get(as_stored(code))")
    replace(COUPONS, "def ", "def as_stored(code):\n    return code.upper()\n\n\ndef ")
    Path("tests/test_coupon_spelling.py").write_text(SPELLING_TEST)
    learning = "<learning>Coupon codes are stored in upper case.</learning>"
    return f"Codes are normalised before the lookup. {learning}"


def refuse_a_bad_code():
    """Each of its three attempts finds the files as the one before left them."""
    test = Path("tests/test_unknown_coupon.py")
    if not test.exists():
        replace(CHECKOUT, "percent_off(coupon)", "(percent_off(coupon) or 0)")
        test.write_text(UNKNOWN_TEST)
        return "Unknown codes are handled, and all tests pass."
    if HIDES_THE_CRASH in CHECKOUT.read_text():
        replace(CHECKOUT, HIDES_THE_CRASH, TELLS_THE_CUSTOMER)
        replace(CHECKOUT, "import percent_off", "import ENDED, as_stored, percent_off")
        return "A code that is unknown or has ended now raises CheckoutError."
    test.write_text(UNKNOWN_TEST + STRONGER_TEST)
    return "A bad code raises CheckoutError, and a test now checks both of its reasons."


def review():
    test = Path("tests/test_coupon_spaces.py")
    if test.exists():  # The repair has brought it to the branch.
        return REVIEW
    test.write_text(SPACES_TEST)
    return REVIEW | {"findings": [FINDING]}


def ignore_spaces():
    replace(COUPONS, "code.upper()", "code.strip().upper()")
    return "Spaces around a code are now dropped."


WORK = {
    "T-001": investigate,
    "T-002": accept_any_case,
    "T-003": refuse_a_bad_code,
    "FINDING-1": ignore_spaces,
}


def answer(phase, task):
    if phase in ("analyze", "tasks"):
        return json.dumps(ANALYSIS if phase == "analyze" else PLAN)
    if phase == "prd":
        return PRD
    if phase == "review":
        return json.dumps(review())
    return f"{WORK[task]()} <promise>COMPLETE</promise>"


if __name__ == "__main__":
    sys.stdin.read()
    print(answer(os.environ["COMPOUND_PHASE"], os.environ.get("COMPOUND_TASK_ID")))
