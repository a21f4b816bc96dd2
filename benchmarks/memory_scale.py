"""How the memory's costs grow, in process, on generated notes whose words follow Zipf's law.

Usage: python benchmarks/memory_scale.py [FILES]    5,000 files of 20 entries by default
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from itertools import accumulate, product
from pathlib import Path
from statistics import median, quantiles

from orchestrator.gate.trees.workspace import Workspace
from orchestrator.learning.memory import in_run as lessons
from orchestrator.learning.memory.distiller import Distiller
from orchestrator.learning.memory.mistakes import all_mistakes
from orchestrator.learning.memory.search import Among, search
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.memory.sync import Sync
from orchestrator.learning.memory.upkeep import sync_paths
from orchestrator.run.run import Run
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.identity import Identity
from orchestrator.system.project import open_project

SYLLABLES = [a + b for a, b in product("bdfgklmnprtvz", "aiou")]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)][::7]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
CHANCE = random.Random(0)


def sentence(words: int = 12) -> str:
    return " ".join(CHANCE.choices(WORDS, cum_weights=WEIGHTS, k=words))


def quiet(line: str) -> None:
    pass


def seconds(work, *arguments) -> float:
    """Of processor time, user and system, which other work on the machine skews least."""
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def synced_notes(base: Path, files: int) -> tuple[Memory, float, float]:
    """The memory, and the seconds of its first sync and of one that finds no change."""
    notes = base / f"notes-{files}"
    notes.mkdir()
    for number in range(files):
        lines = ["## Lessons", *(f"- {sentence()}" for _ in range(15))]
        lines += ["## Mistakes", *(f"- {sentence()}" for _ in range(5))]
        day = date.today() - timedelta(number % 700)
        (notes / f"{day}-{number}.md").write_text("\n".join(lines))
    memory = Memory(base / f"memory-{files}", Identity.named(""))

    def sync() -> None:
        sync_paths(memory, Sync(memory, Distiller(memory, quiet)), None, [notes])

    return memory, seconds(sync), median(seconds(sync) for _ in range(5))


def notes_and_searches(base: Path, files: int) -> None:
    small, small_sync, _ = synced_notes(base, files // 10)
    large, first, again = synced_notes(base, files)
    print(f"{files} files: {first:.1f} s; unchanged, {again * 1000:.0f} ms ({again / first:.2%})")
    few, many = (median(seconds(all_mistakes, m) for _ in range(3)) for m in (small, large))
    print(f"ten times the notes: sync {first / small_sync:.1f} times, mistakes {many / few:.1f}")
    queries = {
        "3 words": lambda: (sentence(3), 10),
        "3 of the 10 commonest words": lambda: (" ".join(CHANCE.sample(WORDS[:10], 3)), 10),
        "3 words, in a category that has none": lambda: (sentence(3), 10, Among("fact")),
        "40 words": lambda: (sentence(40), 10),
    }
    entries = len(large.known())
    for kind, query in queries.items():
        times = [1000 * seconds(search, large, *query()) for _ in range(100)]
        slow = quantiles(times, n=20)[-1]
        print(f"search of {entries} entries, {kind}: median {median(times):.0f} ms, p95 {slow:.0f}")


def tasks_of_a_run(base: Path, log_lines: int, tasks: int = 300) -> None:
    root = base / f"project-{log_lines}"
    commit = f"git -c user.name=b -c user.email=b@localhost commit -qm {log_lines} --allow-empty"
    subprocess.run(f"git init -q {root} && cd {root} && {commit}", shell=True, check=True)
    project = open_project(root, quiet)
    run = Run(Workspace(project, base), Journal(project.state_dir / "runs/one"), "loop")
    run.journal.record("branched", name="work", base=project.head())
    entry = "## 2026-01-01 00:30 - T-{}\n- {}\n- **Learnings:**\n  - {}\n---\n"
    log = "".join(entry.format(n, sentence(4), sentence()) for n in range(log_lines // 5))
    times, sizes = [], []
    for number in range(tasks):
        task = Task(f"N-{number}", sentence(5), sentence(20))
        asking = seconds(lambda t: sizes.append(len(lessons.for_task(run, t, log).text)), task)
        details = {"title": task.title, "commit": task.id, "files": [], "finding": ""}
        run.journal.record("accepted", task=task.id, learnings=[sentence()], **details)
        run.journal.record("landed", task=task.id)
        times.append(1000 * (asking + seconds(lessons.learn_from_task, run, task)))
    print(
        f"a log of {log_lines} lines: first task {times[0]:.0f} ms, tasks 2-51 "
        f"{median(times[1:51]):.1f} ms, the last 50 of {tasks} {median(times[-50:]):.1f} ms; "
        f"briefs up to {max(sizes)} characters"
    )


def main() -> None:
    files = int(sys.argv[1]) if sys.argv[1:] else 5000
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(HOME=name, COMPOUNDED_HOME=name, XDG_STATE_HOME=name)
        for lines in (10, 20 * files):
            tasks_of_a_run(Path(name), lines)
        notes_and_searches(Path(name), files)


if __name__ == "__main__":
    main()
