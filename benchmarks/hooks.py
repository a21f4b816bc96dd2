"""Times the hooks as hooks.json starts them: in starts of a bare Python.

Usage: python benchmarks/hooks.py [--python PATH] [--rounds N] [--cpu]
It exits 1 if a hook on a routine turn takes more than four such starts.
"""

import argparse
import json
import platform
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOOKS = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
ROUTINE = {
    "UserPromptSubmit": {"prompt": "Now add a well-named test for the empty case, and run it."},
    "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}},
    "Stop": {"last_assistant_message": "It passes."},
    "SessionEnd": {},
}
RULE = "---\nname: rule-{0}\ndescription: Keep habit {0}.\nkind: rule\n---\n\nKeep it.\n"
MOST_BARE_STARTS = 4
_CALL = {"type": "tool_use", "name": "Read", "input": "x" * 900}
TOOL_CALL = json.dumps({"type": "assistant", "message": {"content": [_CALL]}}) + "\n"
MESSAGE = json.dumps({"type": "user", "message": {"content": "Go on."}}) + "\n"

Timer = Callable[[], float]


class Session:
    def __init__(
        self, python: str, clock: Timer, folder: Path, name: str, transcript_bytes: int
    ) -> None:
        self._python, self._clock, self._name = python, clock, name
        path = f"{Path(sys.executable).parent}:/usr/bin"  # It has `compound`.
        self._env = {"HOME": str(folder), "CLAUDE_PROJECT_DIR": str(folder), "PATH": path}
        self._transcript = folder / f"{name}.jsonl"
        turn = MESSAGE + TOOL_CALL * 3
        self._transcript.write_text(turn * (transcript_bytes // len(turn)))
        self.hook("SessionStart", "Keep habit")

    def python(self, *arguments: str, stdin: str = "", expect: str = "") -> float:
        started = self._clock()
        done = subprocess.run(
            [self._python, *arguments], input=stdin, env=self._env, capture_output=True, text=True
        )
        seconds = self._clock() - started
        if done.returncode or expect not in done.stdout or (done.stdout and not expect):
            sys.exit(f"Unexpected answer: {done.stdout}{done.stderr}")
        return seconds

    def hook(self, name: str, expect: str = "", **fields: object) -> float:
        listed = HOOKS[name][0]["hooks"][0]["args"]
        arguments = [item.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for item in listed]
        event = {"session_id": self._name, "transcript_path": str(self._transcript), **fields}
        stdin = json.dumps(event | {"hook_event_name": name})
        return self.python(*arguments, stdin=stdin, expect=expect)

    def start_loop(self) -> None:
        self.hook("UserPromptExpansion", "started", command_name="compound-loop", command_args="Go")

    def iterate(self) -> float:
        with self._transcript.open("a") as file:
            file.write(TOOL_CALL)
        return self.hook("Stop", "Loop iteration", last_assistant_message="More to do.")


def childrens_cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def medians(timers: dict[str, Timer], rounds: int) -> dict[str, float]:
    """Interleaved in a shuffled order, so that a busy machine slows all of them alike."""
    order, samples = random.Random(0), {name: [timer()] for name, timer in timers.items()}
    for _ in range(rounds):
        for name in order.sample(list(timers), len(timers)):
            samples[name].append(timers[name]())
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def measure(python: str, clock: Timer, folder: Path, rounds: int) -> dict[str, float]:
    timers: dict[str, Timer] = {}
    for number in range(10):
        rule = folder / f".claude/compounded/skills/.verified/rule-{number}"
        rule.mkdir(parents=True)
        (rule / "SKILL.md").write_text(RULE.format(number))
    for size, length in (("10 kB", 10_000), ("100 MB", 100_000_000)):
        idle = Session(python, clock, folder, f"idle-{length}", length)
        looping = Session(python, clock, folder, f"looping-{length}", length)
        looping.start_loop()
        for event, fields in ROUTINE.items():
            timers[f"{event}, routine, {size}"] = partial(idle.hook, event, **fields)
        timers[f"Stop, in a loop, {size}"] = looping.iterate
    timers["SessionStart, with ten rules"] = partial(idle.hook, "SessionStart", "Keep habit")
    timers["python -c pass"] = partial(idle.python, "-c", "pass")
    timers["python -I -S -c pass"] = partial(idle.python, "-I", "-S", "-c", "pass")
    return medians(timers, rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the hooks' interpreter")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    clock = childrens_cpu_seconds if options.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(options.python, clock, Path(folder), options.rounds)
    starts = {name: value / seconds["python -c pass"] for name, value in seconds.items()}
    print(f"{options.python} on {platform.platform()}, medians of {options.rounds}")
    for name, value in seconds.items():
        print(f"{value * 1000:6.1f} ms {starts[name]:6.2f} x  {name}")
    slowest = max(value for name, value in starts.items() if "routine" in name)
    print(f"The slowest routine hook takes {slowest:.2f} starts (at most {MOST_BARE_STARTS}).")
    return int(slowest > MOST_BARE_STARTS)


if __name__ == "__main__":
    sys.exit(main())
