"""Recall at 5 on the model-labelled tasks of memory_labels.yaml, beside two baselines.

Usage: python benchmarks/memory_recall.py [tuning]
"""

import re
import sqlite3
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from statistics import mean

import yaml

from orchestrator.learning.memory.briefs import related
from orchestrator.learning.memory.sources import files_in
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.memory.sync import MemorySync
from orchestrator.system.identity import Identity

LABELS = yaml.safe_load(Path(__file__).with_name("memory_labels.yaml").read_text())
LESSONS = {number: text for *_, learned in LABELS["log"] for number, text in learned.items()}


def progress_log() -> str:
    lines = ["# Compound Product Progress Log", "---"]
    for number, (days, title, files, learned) in enumerate(LABELS["log"], 1):
        lines += ["", f"## {date.today() - timedelta(days)} 00:30 - T-{number}", f"- {title}"]
        lines += [f"- Files changed: {files}", "- **Learnings for future iterations:**"]
        lines += [*(f"  - {text}" for text in learned.values()), "---"]
    return "\n".join(lines)


def plain_bm25(tokenizer: str):
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE lessons USING fts5 (text, tokenize = '{tokenizer}')")
    db.executemany("INSERT INTO lessons VALUES (?)", [(text,) for text in LESSONS.values()])

    def find(task: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", task))
        query = "SELECT text FROM lessons WHERE lessons MATCH ? ORDER BY rank LIMIT 5"
        return [text for (text,) in db.execute(query, (words,))]

    return find


def main() -> None:
    halves = {"tuning": LABELS["tasks"][::2], "held out": LABELS["tasks"][1::2]}
    tail = "\n".join(progress_log().split("\n")[-50:])
    with tempfile.TemporaryDirectory() as name:
        log = Path(name, "progress.txt")
        log.write_text(progress_log())
        memory = Memory(Path(name, "memory"), Identity.named("shop"))
        MemorySync(memory, print).files(files_in(log, None, print))
        methods = {
            "the brief's first five": lambda task: [h.entry.text for h in related(memory, task)][
                :5
            ],
            "plain BM25": plain_bm25("unicode61"),
            "plain BM25 with stemming": plain_bm25("porter"),
            "all of the last 50 lines": lambda _: [t for t in LESSONS.values() if t in tail],
        }
        for half in sys.argv[1:] or halves:
            print(f"{half}: {len(halves[half])} tasks, {len(LESSONS)} lessons")
            for method, find in methods.items():
                found = [(find(task), wanted) for task, wanted in halves[half]]
                recall = mean(mean(LESSONS[n] in got for n in wanted) for got, wanted in found)
                given = mean(len(got) for got, _ in found)
                print(f"  {method}: recall {recall:.2f}, from {given:.1f} lessons a task")


if __name__ == "__main__":
    main()
