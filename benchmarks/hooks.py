"""Times the hooks as hooks.json starts them: against a bare Python, and by transcript size.

Usage: python benchmarks/hooks.py [--python PATH] [--rounds N]. It exits 1 if a target is missed.
"""

import argparse
import json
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

ROOT = Path(__file__).resolve().parents[1]
HOOKS = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
IDLE_EVENTS = [event for event in HOOKS if event != "UserPromptExpansion"]
IDLE_TARGET, TRANSCRIPT_TARGET = 1.5, 1.2
TOOL_CALL = json.dumps({"message": {"content": [{"type": "tool_use", "input": "x" * 950}]}}) + "\n"

Timer = Callable[[], float]


class Session:
    def __init__(self, python: str, folder: Path, name: str, transcript_bytes: int) -> None:
        self._python, self._name = python, name
        self._env = {"HOME": str(folder), "CLAUDE_PROJECT_DIR": str(folder), "PATH": "/usr/bin"}
        self._transcript = folder / f"{name}.jsonl"
        self._transcript.write_text(TOOL_CALL * (transcript_bytes // len(TOOL_CALL)))

    def python(self, *arguments: str, stdin: str = "", expect: str = "") -> float:
        started = time.perf_counter()
        done = subprocess.run(
            [self._python, *arguments], input=stdin, env=self._env, capture_output=True, text=True
        )
        seconds = time.perf_counter() - started
        if done.returncode or expect not in done.stdout or (done.stdout and not expect):
            sys.exit(f"Unexpected answer: {done.stdout}{done.stderr}")
        return seconds

    def hook(self, name: str, expect: str = "", **fields: str) -> float:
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


def medians(timers: dict[str, Timer], rounds: int) -> dict[str, float]:
    """Interleaved in a shuffled order, so that a busy machine slows all of them alike."""
    order, samples = random.Random(0), {name: [timer()] for name, timer in timers.items()}
    for _ in range(rounds):
        for name in order.sample(list(timers), len(timers)):
            samples[name].append(timers[name]())
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def measure(python: str, folder: Path, rounds: int) -> dict[str, float]:
    timers: dict[str, Timer] = {}
    for size, length in (("10 kB", 10_000), ("100 MB", 100_000_000)):
        idle = Session(python, folder, f"idle-{length}", length)
        looping = Session(python, folder, f"looping-{length}", length)
        looping.start_loop()
        timers |= {f"{event}, no loop, {size}": partial(idle.hook, event) for event in IDLE_EVENTS}
        timers[f"Stop, in a loop, {size}"] = looping.iterate
    timers["python -c pass"] = partial(idle.python, "-c", "pass")
    timers["python -I -S -c pass"] = partial(idle.python, "-I", "-S", "-c", "pass")
    return medians(timers, rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the hooks' interpreter")
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(options.python, Path(folder), options.rounds)
    pairs = [(f"{event}, no loop, 10 kB", "python -c pass", IDLE_TARGET) for event in IDLE_EVENTS]
    pairs += [
        (name, name.replace("100 MB", "10 kB"), TRANSCRIPT_TARGET)
        for name in seconds
        if "100 MB" in name
    ]
    print(f"{options.python} on {platform.platform()}, medians of {options.rounds}")
    for name, value in seconds.items():
        print(f"{value * 1000:6.1f} ms  {name}")
    for name, base, target in pairs:
        print(f"{seconds[name] / seconds[base]:6.2f} x   {name} / {base} (at most {target})")
    return int(any(seconds[name] / seconds[base] > target for name, base, target in pairs))


if __name__ == "__main__":
    sys.exit(main())
