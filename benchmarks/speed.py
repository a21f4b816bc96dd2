"""What compound costs beyond the agent and the checks, beside its peers. The agent is scripted.

Usage: python benchmarks/speed.py [--only PART…] [--ralph-tui PATH] [--compound-product PATH].
It prints a Markdown table, and exits 1 if a target is missed.
"""

import argparse
import os
import platform
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from loops import BRANCH, Compound, Loop, environment
from peers import add_options, chosen
from workloads import limit, own_seconds, seconds_of, timed, workload

_START_ROUNDS = 21
_LONG_ROUNDS = 3


@dataclass(frozen=True)
class Row:
    work: str
    figure: str
    target: str = ""
    met: bool = True


def chain(loops: Sequence[Loop]) -> Iterator[Row]:
    work = workload(12, agent=2, check=0.5)
    with_gate, without = limit(work, gated=True), limit(work, gated=False)
    ours, *theirs = (timed(loop, work).seconds for loop in loops)
    ratio, own = ours / with_gate, (ours - with_gate) / 12
    yield Row("12 tasks in a chain", f"{ratio:.3f}x the limit", "at most 1.10", ratio <= 1.10)
    yield Row("Own time for each of them", f"{own:.3f} s")
    for peer, seconds in zip(loops[1:], theirs, strict=True):
        peers_own = (seconds - without) / 12
        yield Row(f"… against {peer.name}'s {peers_own:.3f} s", f"{own / peers_own:.2f}x")


def parallel(loops: Sequence[Loop]) -> Iterator[Row]:
    work = workload(12, agent=8, check=0.5, chained=False)
    for loop in (loop for loop in loops if loop.parallel):
        one, four = (timed(loop, replace(work, jobs=jobs)).seconds for jobs in (1, 4))
        figure = f"{one / four:.2f}x as fast ({four:.1f} s)"
        row = Row(f"12 independent tasks, 4 jobs against 1: {loop.name}", figure)
        is_ours = isinstance(loop, Compound)
        yield replace(row, target="at least 3.3", met=one / four >= 3.3) if is_ours else row


def _own_and_peak(tasks: int) -> tuple[float, float]:
    work = workload(tasks, agent=0, check=0)
    own = own_seconds(Compound(), work, timed(Compound(), work))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return own, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def long_plan(loops: Sequence[Loop]) -> Iterator[Row]:
    # In a process of its own, whose children's peak owes nothing to the other parts.
    with ProcessPoolExecutor(1) as apart:
        runs = list(apart.map(_own_and_peak, (1, 20, 200) * _LONG_ROUNDS))
    one, few, many = (statistics.median(own for own, _ in runs[at::3]) for at in range(3))
    peak = runs[-1][1]
    ratio, steady = (many / 200) / (few / 20), ((many - one) / 199) / ((few - one) / 19)
    work = "Own time for each task, 200 tasks against 20"
    yield Row(work, f"{ratio:.2f}x", "at most 1.5", ratio <= 1.5)
    yield Row("… less the time of a run of one task", f"{steady:.2f}x")
    yield Row("Peak memory of the 200-task run", f"{peak:.0f} MB", "under 150", peak < 150)


def large_tree(loops: Sequence[Loop]) -> Iterator[Row]:
    own, status = [], []
    for files in (5000, 50_000):
        work = workload(20, agent=0, check=0, files=files)
        timing = timed(Compound(), work)
        own.append(own_seconds(Compound(), work, timing) / 20)
        status.append(timing.git_status_seconds)
    ours, gits = own[1] / own[0], status[1] / status[0]
    yield Row(
        "Own time for each task, 50,000 files against 5,000",
        f"{ours:.1f}x ({own[1]:.2f} s)",
        f"at most `git status`'s {gits:.1f}",
        ours <= gits,
    )


def start(loops: Sequence[Loop]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        root = Compound().run(Path(name), workload(12, agent=0, check=0)).repository
        fresh = environment(Path(name, "fresh"))
        used = fresh | {"HOME": str(Path(name, "home"))}
        yield _start_of("--help", "", root, used)
        yield _start_of("skills status", "", root, used)
        yield _start_of("status", ", after a run of 12 tasks", root, used)
        seconds_of(["git", "branch", "-D", BRANCH], root, fresh)
        yield _start_of("status", ", before it", root, fresh)


def _start_of(words: str, when: str, root: Path, env: dict[str, str]) -> Row:
    program = str(Path(sys.executable).with_name("compound"))
    commands = [sys.executable, "-c", "pass"], [program, *words.split()]
    # Turn by turn, so that both meet the same load.
    pairs = [[seconds_of(argv, root, env) for argv in commands] for _ in range(_START_ROUNDS)]
    bare, ours = map(statistics.median, zip(*pairs, strict=True))
    figure = f"{ours / bare:.1f}x a bare Python start ({ours * 1000:.0f} ms)"
    row = Row(f"`compound {words}`{when}", figure)
    return replace(row, target="at most 20", met=ours / bare <= 20) if words == "status" else row


PARTS: dict[str, Callable[[Sequence[Loop]], Iterator[Row]]] = {
    part.__name__: part for part in (chain, parallel, long_plan, large_tree, start)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    add_options(parser)
    options = parser.parse_args()
    loops = chosen(options)
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    machine = f"Python {platform.python_version()}, {git}, {sys.platform}, {os.cpu_count()} cores"
    print(f"{machine}. {', '.join(f'{loop.name} {loop.version()}' for loop in loops)}.\n")
    for loop in loops:  # So that no figure pays for a cold cache.
        timed(loop, workload(1, agent=0, check=0))
    print("| Work | Measured | Target |\n|---|---|---|")
    all_met = True
    for row in (row for name in options.only for row in PARTS[name](loops)):
        target = row.target if row.met else f"{row.target}: **missed**"
        print(f"| {row.work} | {row.figure} | {target} |", flush=True)
        all_met &= row.met
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()
