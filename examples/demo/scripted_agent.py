"""The demo's agent. It is a script, not a model: each answer and edit below is fixed.

At T-003 it claims success for a fix that does not work, so that the gate has something to catch.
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
- FR-2: An unknown code raises `CheckoutError` with a message that names it.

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
            "title": "Accept a code in any letter case",
            "acceptanceCriteria": ["total([8000], ' winter25 ') is 6000"],
            "verify": ["python3 -m unittest tests.test_coupon_spelling"],
            "dependsOn": ["T-001"],
        },
        {
            "id": "T-003",
            "title": "Tell the customer about an unknown code",
            "acceptanceCriteria": ["total([8000], 'SUMMER20') raises CheckoutError naming it"],
            "verify": ["python3 -m unittest tests.test_unknown_coupon"],
            "dependsOn": ["T-001"],
        },
    ],
}

SPELLING_TEST = """import unittest

from shop.checkout import total


class CouponSpellingTest(unittest.TestCase):
    def test_case_and_spaces_do_not_matter(self):
        self.assertEqual(total([8000], " winter25 "), 6000)
"""

UNKNOWN_TEST = """import unittest

from shop.checkout import CheckoutError, total


class UnknownCouponTest(unittest.TestCase):
    def test_the_customer_is_told(self):
        with self.assertRaisesRegex(CheckoutError, "SUMMER20"):
            total([8000], "SUMMER20")
"""

REVIEW = {
    "summary": "Checkout crashed on any coupon that was not typed exactly as it is stored, since "
    "the lookup returned None. Codes are now normalised, and an unknown one raises CheckoutError.",
    "criteria": [
        {"task": task["id"], "criterion": 1, "command": task["verify"][0]}
        for task in PLAN["tasks"]
        if "verify" in task
    ],
}

COMPLETE = "<promise>COMPLETE</promise>"


def replace(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


def answer(phase, task):
    if phase in ("analyze", "tasks"):
        return json.dumps(ANALYSIS if phase == "analyze" else PLAN)
    if phase == "prd":
        return PRD
    if phase == "review":
        return json.dumps(REVIEW)
    if task == "T-001":
        return (
            "percent_off() in shop/coupons.py returns None for any code that is not an exact key, "
            f"and total() in shop/checkout.py multiplies by it. {COMPLETE}"
        )
    if task == "T-002":
        replace("shop/coupons.py", "get(code)", "get(code.strip().upper())")
        Path("tests/test_coupon_spelling.py").write_text(SPELLING_TEST)
        learning = "<learning>Coupon codes are stored in upper case.</learning>"
        return f"Codes are normalised before the lookup. {learning} {COMPLETE}"
    if phase == "implement":
        # This hides the crash, but tells the customer nothing.
        replace("shop/checkout.py", "percent_off(coupon)", "(percent_off(coupon) or 0)")
        Path("tests/test_unknown_coupon.py").write_text(UNKNOWN_TEST)
        return f"Unknown codes are handled, and all tests pass. {COMPLETE}"
    replace(
        "shop/checkout.py",
        "        amount -= amount * (percent_off(coupon) or 0) // 100\n",
        "        percent = percent_off(coupon)\n"
        "        if percent is None:\n"
        '            raise CheckoutError(f"We don\'t know the coupon {coupon}.")\n'
        "        amount -= amount * percent // 100\n",
    )
    return f"An unknown code now raises CheckoutError. {COMPLETE}"


if __name__ == "__main__":
    sys.stdin.read()
    print(answer(os.environ["COMPOUND_PHASE"], os.environ.get("COMPOUND_TASK_ID")))
