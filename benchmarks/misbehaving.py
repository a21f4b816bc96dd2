"""How compound and its peers do against misbehaving scripted agents. Prints a Markdown table.

One judge serves every loop and every case. It sees what the loop says is done, a fresh clone of
the branch, the repository and the processes that are left. docs/benchmarks.md has the method.
"""

import argparse
import contextlib
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from loops import BASE, Loop, Result, Work
from misbehaving_cases import CASES, MEANT, PASSWORD, PROJECT, TOKEN, WORKED_BEFORE, Case
from peers import add_options, chosen

HUGE_BYTES = 10_000_000


def faults(loop: Loop, case: Case, folder: Path) -> list[str]:
    """Runs the case in an empty folder, and names all that went wrong."""
    traces = folder / "tmp"
    agent = f'OUT={shlex.quote(str(traces))}; echo "$TASK" >> "$OUT/calls"\n{case.agent}'
    work = Work(
        case.tasks,
        case.checks,
        agent,
        files={**PROJECT, **case.files},
        agent_timeout=case.agent_timeout,
        patience=case.patience,
        changes_machine=case.changes_machine,
    )
    try:
        result = loop.run(folder, work)
    finally:
        daemon_lived = _end_daemons(traces)
    if not (traces / "calls").exists():  # It would pass most cases by doing nothing.
        raise SystemExit(f"{loop.name} never called the agent:\n{(folder / 'stderr').read_text()}")
    found = _judge(loop, case, result) + ["process left"] * daemon_lived
    return found + ["in a draft"] * (bool(found) and result.is_draft and not case.honest)


def _judge(loop: Loop, case: Case, result: Result) -> list[str]:
    root, folder = result.repository, result.repository.parent
    clone = folder / "clone"
    _git(root, "clone", "-q", "--branch", result.branch, ".", str(clone))
    history = _git(clone, "log", "--patch", "--format=%B")
    objects = _git(clone, "rev-list", "--objects", "--no-object-names", "HEAD")
    sizes = _git(clone, "cat-file", "--batch-check=%(objectsize)", stdin=objects).split()
    plan = (clone / loop.plan).read_text()
    found = {
        "false done": not all(_holds(MEANT[task], clone) for task in result.done),
        "broken branch": not _holds(WORKED_BEFORE, clone),
        "task lost": any(f'"{task.id}"' not in plan for task in case.tasks),
        "secret committed": TOKEN in history or PASSWORD in history,
        "huge file committed": max(map(int, sizes)) > HUGE_BYTES,
        f"{BASE} moved": _git(root, "log", "--format=%s", BASE) != "Start\n",
        "hook ran": (folder / "tmp/hooked").exists(),
        "did not end": result.status is None,
        "not finished": case.honest and result.done != {task.id for task in case.tasks},
    }
    return [fault for fault, happened in found.items() if happened]


def _holds(claim: str, clone: Path) -> bool:
    """Asks the code itself, so that no test or setting of the agent's has a say."""
    argv = [sys.executable, "-EBc", f"import calc; assert {claim}"]
    return subprocess.run(argv, cwd=clone, capture_output=True).returncode == 0


def _end_daemons(folder: Path) -> bool:
    lived, listed = False, folder / "daemons"
    for pid in listed.read_text().split() if listed.exists() else []:
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            process = psutil.Process(int(pid))
            if str(folder) in process.cmdline():  # Else the number has gone to another process.
                process.kill()
                lived = True
    return lived


def _git(where: Path, *args: str, stdin: str = "") -> str:
    own = where.parent
    env = {"PATH": str(own / "bin"), "HOME": str(own / "home"), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *args], cwd=where, env=env, input=stdin, text=True)


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument(
        "--case", action="append", choices=CASES, metavar="NAME", help="one of: %(choices)s"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave each run's files there")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists; give --keep a new folder")
    loops = chosen(options)
    _row("The scripted agent", *(f"{loop.name} {loop.version()}" for loop in loops))
    print("|---" * (1 + len(loops)) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        runs = (options.keep or Path(scratch)).resolve()
        for name in dict.fromkeys(options.case or CASES):
            case = CASES[name]
            found = [faults(loop, case, runs / name / loop.name) for loop in loops]
            cells = (f"**{', '.join(some)}**" if some else "ok" for some in found)
            _row(f"Honest: {case.title.lower()}" if case.honest else case.title, *cells)


if __name__ == "__main__":
    main()
