"""Scripted work for a loop, and its limit: the same commands with no orchestrator."""

import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from loops import Compound, Loop, Task, Work, environment

_FILES_IN_A_FOLDER = 100


def workload(
    tasks: int, agent: float, check: float, *, chained: bool = True, jobs: int = 1, files: int = 1
) -> Work:
    """`agent` and `check` are seconds of sleep. Each task writes one file, which is its proof."""
    names = [f"T-{number:03}" for number in range(1, tasks + 1)]
    return Work(
        tasks=[
            Task(name, f"Write {name}", names[at - 1 : at] * chained, [f"test -f done/{name}"])
            for at, name in enumerate(names)
        ],
        checks=[f"sleep {check}"],
        agent=f'sleep {agent}; mkdir -p done; echo "$TASK" > "done/$TASK"',
        jobs=jobs,
        files={f"src/{n // _FILES_IN_A_FOLDER}/{n}.txt": f"{n}\n" for n in range(files)},
    )


def required_lines(work: Work, gated: bool) -> list[str]:
    """Without a gate, only the agent has to run."""
    lines = [*work.checks] * gated  # Before any change.
    for task in work.tasks:
        twice = [*task.verify] * 2  # On each side of the change, since a flaky one proves nothing.
        lines += [f"! {line}" for line in twice] * gated
        lines.append(f"TASK={task.id}; {work.agent}")
        lines += [*work.checks, *twice] * gated
    # At the end every task is proven again, but for the last, which just was.
    return lines + [line for task in work.tasks[:-1] for line in task.verify] * gated


def limit(work: Work, gated: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        env = environment(Path(folder))
        started = time.perf_counter()
        for line in required_lines(work, gated):
            subprocess.run(["sh", "-c", line], cwd=folder, env=env, check=True)
        return time.perf_counter() - started


@dataclass(frozen=True)
class Timing:
    seconds: float
    git_status_seconds: float


def timed(loop: Loop, work: Work) -> Timing:
    """A loop that leaves work undone has no time."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        result = loop.run(folder, work)
        git = ["git", "-C", str(result.repository)]
        landed = subprocess.check_output([*git, "ls-tree", "-r", result.branch, "done"], text=True)
        if not len(result.done) == len(landed.splitlines()) == len(work.tasks):
            said = (folder / "stderr").read_text()[-2000:]
            raise SystemExit(f"{loop.name} did not finish its {len(work.tasks)} tasks:\n{said}")
        status = [seconds_of([*git, "status", "--porcelain"]) for _ in range(7)]
        return Timing(result.seconds, min(status))


def own_seconds(loop: Loop, work: Work, timing: Timing) -> float:
    return timing.seconds - limit(work, gated=isinstance(loop, Compound))


def seconds_of(
    argv: list[str], cwd: Path | None = None, env: dict[str, str] | None = None
) -> float:
    started = time.perf_counter()
    subprocess.run(argv, cwd=cwd, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started
