"""A script in the place of an agent. It calls no model, and its first fix is wrong on purpose."""

import json
import os
import sys
from pathlib import Path

PRIORITY = {
    "priority_item": "The + button turns 1 mug into 11",
    "rationale": "14 customers met it, and fewer baskets reach payment.",
    "branch_name": "compound/add-one-mug",
    "citations": [{"line": 7, "quote": "14 customers say that pressing +"}],
}
PRD = """# PRD: The + button adds one mug

Pressing + in the basket raises the quantity by one, and the total follows. Nothing else changes.
"""


def edit(old, new):
    script = Path("site/basket.js")
    script.write_text(script.read_text().replace(old, new))


def answer(phase):
    match phase:
        case "analyze":
            return json.dumps({"priorities": [PRIORITY]})
        case "prd":
            return PRD
        case "tasks":
            return Path(__file__).with_name("plan.json").read_text()
        case "review":
            return json.dumps({"summary": "The plus button joined text, and now counts up."})
        case "implement":
            # It counts on an input event, which stepUp() does not fire.
            edit("quantity.value += 1;\n  showTotal();", "quantity.stepUp();")
        case "repair":
            edit("quantity.stepUp();", "quantity.stepUp();\n  showTotal();")
    return "<promise>COMPLETE</promise>"


if __name__ == "__main__":
    sys.stdin.read()
    print(answer(os.environ["COMPOUND_PHASE"]))
