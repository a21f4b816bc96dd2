"""What a task's skills cost in stores of ten to ten thousand, and how fast `skills status` starts.

Usage: python benchmarks/skills.py [--sizes N…] [--rounds N]. It exits 1 if a target is missed.
The stores are synthetic: ten skills that the ten tasks need, amid others made of random words, a
third of which come from those same tasks.
"""

import argparse
import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from orchestrator.run.loop.skills import for_task
from orchestrator.state.task import Task

START_TARGET, PROMPT_TARGET = 8, 16_000
NEEDED = {
    "schema-migration": (
        "Add a column to a database table",
        "Migrate the orders table to hold a currency column",
    ),
    "retry-payment": (
        "Retry a payment without charging twice",
        "Retried payments charge the customer again",
    ),
    "csv-export": ("Export rows as CSV that Excel opens", "Let admins export invoices to CSV"),
    "flaky-test": (
        "Make a test that fails at random repeatable",
        "The login test is flaky and fails at random",
    ),
    "bump-dependency": (
        "Upgrade a dependency and its lock file",
        "Upgrade the image dependency to its next version",
    ),
    "release-notes": (
        "Draft release notes from merged commits",
        "Publish the notes for the spring release",
    ),
    "translate-strings": (
        "Add translations for new strings",
        "Translate the checkout strings into German",
    ),
    "slow-query": (
        "Find the missing index behind a slow query",
        "The search query is slow on large shops",
    ),
    "feature-flag": (
        "Put a feature behind a flag for rollout",
        "Hide the wishlist feature behind a flag",
    ),
    "email-template": (
        "Change an email template and preview it",
        "Put the logo into the receipt email template",
    ),
}


def fill(home: Path, size: int) -> None:
    chance = random.Random(size)
    shared = [word for pair in NEEDED.values() for word in " ".join(pair).lower().split()]
    other = ["".join(chance.choices("bcdfgklmnprtaeiou", k=7)) for _ in range(3000)]
    skills = [(name, description, "trusted", "") for name, (description, _) in NEEDED.items()]
    for number in range(size - len(skills)):
        words = chance.sample(shared, 4) + chance.sample(other, 8)
        chance.shuffle(words)
        tier = chance.choice(["verified", "trusted", "autonomous"])
        kind = "kind: rule\n" if number % 10 == 0 else ""
        skills.append((f"{words[0]}-{words[1]}-{number}", " ".join(words), tier, kind))
    for name, description, tier, kind in skills:
        folder = home / f"skills/.{tier}/{name}"
        folder.mkdir(parents=True)
        head = f"---\nname: {name}\ndescription: {description}\n{kind}---\n"
        (folder / "SKILL.md").write_text(head + "Do the next step with care.\n" * 70)


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def start_ratio(rounds: int) -> tuple[float, float]:
    """Turn by turn, so that both meet the same load."""
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    bare = partial(run, [sys.executable, "-c", "pass"])
    status = partial(run, [Path(sys.executable).with_name("compound"), "skills", "status"])
    status()
    pairs = [(seconds(bare), seconds(status)) for _ in range(rounds)]
    bare_seconds, status_seconds = map(statistics.median, zip(*pairs, strict=True))
    return status_seconds / bare_seconds, bare_seconds


def measure(folder: Path, size: int, rounds: int) -> bool:
    os.environ["COMPOUNDED_HOME"] = str(folder)
    if size:
        fill(folder, size)
    project = SimpleNamespace(root=folder, notify=sys.exit)
    run = SimpleNamespace(project=project, journal=SimpleNamespace(folder=folder))
    tasks = {name: Task("T-1", title) for name, (_, title) in NEEDED.items()}
    first = seconds(partial(for_task, run, tasks["csv-export"]))
    each = statistics.median(seconds(partial(for_task, run, task)) for task in tasks.values())
    offers = {name: for_task(run, task) for name, task in tasks.items()}
    found = sum(name in offer.tiers for name, offer in offers.items())
    longest = max(len(offer.text) for offer in offers.values())
    ratio, bare = start_ratio(rounds)
    print(
        f"{size:>6} {first / bare:>11.1f} {each / bare:>8.3f} {longest:>10} {found:>3}/10"
        f" {ratio:>7.1f} {bare * 1000:>8.1f}"
    )
    quick = size > 100 or ratio <= START_TARGET
    return quick and longest <= PROMPT_TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 10, 100, 1000, 10_000])
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    print("Times are multiples of a bare Python's start.")
    print("skills  first open   a task characters  found  status  bare ms")
    met = []
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            met.append(measure(Path(folder), size, options.rounds))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
