"""A scripted agent that ranks the report's items in order, and never words one the same way twice.

Words in an item steer it: UNCLEAR, HALF, PARTLY, and GUESS for a fix that shows no error first.
It repeats the heading of an item that says Globex, as a careless model might.
"""

import json
import os
import re
import sys
import uuid
from pathlib import Path

prompt, phase = sys.stdin.read(), os.environ["COMPOUND_PHASE"]
task = os.environ.get("COMPOUND_TASK_ID", "")
with Path(os.environ["OUT"], "calls.jsonl").open("a") as calls:
    print(json.dumps({"phase": phase, "prompt": prompt, "env": dict(os.environ)}), file=calls)


def analyze():
    report = prompt.rpartition("follows with line numbers")[2]
    priorities = [
        {
            "priority_item": f"Mend {uuid.uuid4().hex[:8]}, which fixes #7",
            "branch_name": "compound/mend" + ("" if quote[0] == "#" else f"-line-{line}"),
            "citations": [{"line": int(line), "quote": quote}],
            "partial": "PARTLY" in quote,
        }
        for line, quote in re.findall(r"(?m)^(\d+)\| (## \S+: .*|- .*)$", report)[:5]
    ]
    for priority in priorities:
        if "Globex" in (heading := priority["citations"][0]["quote"]):
            title = heading.partition(": ")[2]
            priority |= {"priority_item": title, "rationale": heading}
            priority["branch_name"] = "compound/" + title.lower().replace(" ", "-")
    print(json.dumps({"priorities": priorities}))


def plan():
    item = prompt.rpartition("# What the report says there")[2].partition("# Your answer")[0]
    name = f"F{uuid.uuid4().hex[:8]}"
    shown = re.search(r"\w+Error: \w+ \w+ \w+", item)
    error = shown[0] if shown and "GUESS" not in item else "no such file"
    verify = f"test -f fixes/{name} || {{ echo '{error}'; exit 1; }}"
    tasks = [{"id": "Q" if "UNCLEAR" in item else name, "title": "Fixes #7", "verify": [verify]}]
    tasks += [{"id": "Q", "title": "The rest", "verify": ["test -f rest"]}] * ("HALF" in item)
    for title in re.findall(r"Globex.*", item)[:1]:
        tasks[0]["title"] = title
    print(f"# PRD: Mend it\n\nIt is mended.\n\n```json\n{json.dumps({'tasks': tasks})}\n```")


if phase == "analyze":
    analyze()
elif phase == "prd":
    plan()
elif task == "Q":
    print("<blocked>Which browser was it?</blocked>")
elif phase == "implement":
    Path("fixes").mkdir(exist_ok=True)
    Path("fixes", task).write_text("Mended.\n")
else:
    print("{}")
