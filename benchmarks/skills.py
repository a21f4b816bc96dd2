"""What choosing skills for a prompt costs, and how often it is right, in stores of several sizes.

Usage: python benchmarks/skills.py [--sizes N…] [--rounds N]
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

from orchestrator.learning.skills import reports
from orchestrator.learning.skills.opening import open_store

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


def chosen(prompt: str) -> list[str]:
    with open_store() as store:
        report = reports.for_prompt(store, store.sound_skills(), prompt)
    return [skill.name for skill in report.skills]


def measure(folder: Path, size: int, rounds: int) -> None:
    os.environ["COMPOUNDED_HOME"] = str(folder)
    fill(folder, size)
    prompts = {name: prompt for name, (_, prompt) in NEEDED.items()}
    first = seconds(partial(chosen, prompts["csv-export"]))
    each = statistics.median(seconds(partial(chosen, prompt)) for prompt in prompts.values())
    found = sum(name in chosen(prompt) for name, prompt in prompts.items())
    ratio, bare = start_ratio(rounds)
    print(
        f"{size:>6} {first / bare:>11.1f} {each / bare:>9.1f} {found:>3}/10"
        f" {ratio:>7.1f} {bare * 1000:>8.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 100, 500])
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    print("Times are multiples of a bare Python's start.")
    print("skills  first open  a prompt  found  status  bare ms")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), size, options.rounds)


if __name__ == "__main__":
    main()
