"""The scripted agent of the thirty nights. It ignores what it is told was tried before."""

import json
import os
import re
import sys
from pathlib import Path

prompt, phase = sys.stdin.read(), os.environ["COMPOUND_PHASE"]
task = os.environ.get("COMPOUND_TASK_ID", "")
skills = sorted(set(re.findall(r"\bhandlers-[a-z0-9-]+", prompt)))


def analyze():
    report = prompt.rpartition("follows with line numbers")[2]
    found = re.findall(r"(?m)^(\d+)\| (- (\d+) errors in (\w+))$", report)
    priorities = [
        {
            "priority_item": f"Guard the {page} handler",
            "branch_name": f"compound/{page}",
            "citations": [{"line": int(line), "quote": quote}],
            "metric": {"name": f"errors in {page}", "value": int(errors), "wanted": "down"},
        }
        for line, quote, errors, page in sorted(found, key=lambda item: -int(item[2]))
    ]
    print(json.dumps({"priorities": priorities}))


def plan():
    page = re.search(r"The branch is `compound/(\w+)", prompt)[1]
    item = {"id": f"T-{page}", "title": f"Guard the {page} handler", "skills": skills}
    item["description"] = "Handlers end with a guard line, or the check fails."
    print(json.dumps({"tasks": [item | {"verify": [f"grep -q guard handlers/{page}"]}]}))


def work():
    if task.startswith("T-"):
        knows = skills or phase == "repair"
        Path("handlers", task[2:]).write_text("guard\n" if knows else "broken guard\n")
        if phase == "repair":
            print("<learning>Handlers end with a guard line, or the check fails.</learning>")
        print(*(f"<skill-used>{name}</skill-used>" for name in skills))
    elif task.startswith("M-"):
        for path in Path("handlers").iterdir():
            path.write_text(re.sub(r"(?m)^[<=>|]{7}.*\n", "", path.read_text()))
    else:
        Path("notes").mkdir(exist_ok=True)
        Path("notes", task).write_text("Repaired.\n")


with Path(os.environ["OUT"], "calls").open("a") as calls:
    calls.write(f"{phase} {task}\n")
if phase == "analyze":
    analyze()
elif phase == "prd":
    print("# PRD:", re.search(r"Guard the \w+ handler", prompt.rpartition("# The request")[2])[0])
elif phase == "tasks":
    plan()
elif phase == "verify-skill":
    print(json.dumps({"verdict": "PASS", "reason_text": "It fits the task.", "confidence": 0.9}))
else:
    work()
