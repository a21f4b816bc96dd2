"""The memory's processor time, in process, on generated notes whose words follow Zipf's law.

Usage: python benchmarks/memory_scale.py [FILES]    500 files of 20 entries by default
It exits with 1 if a search is too slow, or the time of a sync grows much faster than the notes.
"""

import os
import random
import sys
import tempfile
import time
from datetime import date, timedelta
from itertools import accumulate, product
from pathlib import Path
from statistics import median, quantiles

from orchestrator.learning.memory.search import SearchFilter, search
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.memory.sync import MemorySync
from orchestrator.system.identity import Identity

MOST_SEARCH_MS = 50
MOST_SYNC_GROWTH = 20  # For ten times the notes. Quadratic growth would give 100.

SYLLABLES = [a + b for a, b in product("bdfgklmnprtvz", "aiou")]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)][::7]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
CHANCE = random.Random(0)


def sentence(words: int = 12) -> str:
    return " ".join(CHANCE.choices(WORDS, cum_weights=WEIGHTS, k=words))


def seconds(work, *arguments) -> float:
    """Of processor time, which other work on the machine skews least."""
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
        day = date.today() - timedelta(number)
        (notes / f"{day}.md").write_text("\n".join(lines))
    memory = Memory(base / f"memory-{files}", Identity.named(""))

    def sync() -> None:
        MemorySync(memory, print).paths(None, [notes])

    return memory, seconds(sync), median(seconds(sync) for _ in range(5))


def slowest_search_ms(memory: Memory) -> float:
    """The highest 95th percentile of any kind of query."""
    queries = {
        "3 words": lambda: (sentence(3), 10),
        "3 of the 10 commonest words": lambda: (" ".join(CHANCE.sample(WORDS[:10], 3)), 10),
        "3 words, in a category that has none": lambda: (sentence(3), 10, SearchFilter("fact")),
        "40 words": lambda: (sentence(40), 10),
    }
    entries, slowest = len(memory.entries()), 0.0
    for kind, query in queries.items():
        times = [1000 * seconds(search, memory, *query()) for _ in range(60)]
        slow = quantiles(times, n=20)[-1]
        print(f"search of {entries} entries, {kind}: median {median(times):.0f} ms, p95 {slow:.0f}")
        slowest = max(slowest, slow)
    return slowest


def main() -> None:
    files = int(sys.argv[1]) if sys.argv[1:] else 500
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(HOME=name, COMPOUNDED_HOME=name, XDG_STATE_HOME=name)
        _, few, _ = synced_notes(Path(name), files // 10)
        memory, many, unchanged = synced_notes(Path(name), files)
        print(f"sync of {files} files: {many:.1f} s, {many / few:.1f} times that of a tenth")
        print(f"sync with nothing changed: {unchanged * 1000:.0f} ms")
        slowest = slowest_search_ms(memory)
    if slowest > MOST_SEARCH_MS or many / few > MOST_SYNC_GROWTH:
        sys.exit(f"The targets are {MOST_SEARCH_MS} ms and {MOST_SYNC_GROWTH} times.")


if __name__ == "__main__":
    main()
