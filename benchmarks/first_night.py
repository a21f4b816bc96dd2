"""What a new user meets on one application: `init`, and then a first task by a scripted agent.

    python benchmarks/first_night.py CLONE
    python benchmarks/first_night.py CLONE --task add.patch --regression break.patch --verify CMD

The agent first hands in the task together with the regression, and then the task alone. So the
first attempt must be refused and the second must land. It prints one line of JSON.

With a task, the application's install scripts and tests run on this machine. Read them first.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from orchestrator.core.settings import CONFIG_NAME
from orchestrator.gate.trees.environment import SETTINGS

_DETECTED = ("qualityChecks", "setupCommands", "env")
_MOST_MINUTES = 45


class NewUser:
    """A copy of the clone and an empty home, with this machine's toolchains."""

    def __init__(self, clone: Path, folder: Path, compound: str) -> None:
        self._folder, self._compound = folder, compound
        self._root, home = folder / "app", folder / "home"
        home.mkdir(parents=True)
        (home / ".gitconfig").write_text("[user]\nname = Scripted\nemail = scripted@localhost\n")
        kept = (n for n in os.environ if SETTINGS.fullmatch(n) and not n.startswith("XDG_"))
        self._env = {name: os.environ[name] for name in kept} | {"HOME": str(home)}
        subprocess.run(["git", "clone", "-q", clone, self._root], env=self._env, check=True)
        subprocess.run(["git", "-C", self._root, "remote", "remove", "origin"], check=True)

    def _run(self, *arguments: str, answers: str = "") -> subprocess.CompletedProcess[str]:
        with (self._folder / "log").open("a") as log:
            ended = subprocess.run(
                [self._compound, *arguments],
                cwd=self._root,
                env=self._env,
                input=answers,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
            log.write(ended.stdout)
        return ended

    def _config(self) -> dict[str, Any]:
        return dict(json.loads((self._root / CONFIG_NAME).read_text()))

    def _use_agent(self, command: str) -> None:
        agent = {"tool": "command", "agentCommand": command, "maxMinutes": _MOST_MINUTES}
        text = json.dumps(self._config() | agent, indent=2)
        (self._root / CONFIG_NAME).write_text(text + "\n")

    def init(self) -> dict[str, Any]:
        ended = self._run("init", "--json", "--no-skills")
        if ended.returncode:
            raise SystemExit((self._folder / "log").read_text())
        said = json.loads(ended.stdout)
        found = {key: said[key] for key in ("checks", "setup", "left_out", "warnings")}
        return found | {"env": self._config().get("env", {})}

    def fix(self, agent: str) -> dict[str, Any]:
        """Only the question whether to write is expected, so there is one yes."""
        self._use_agent(agent)
        status = self._run("doctor", "--fix", answers="y\n").returncode
        return {"status": status} | {key: self._config().get(key) for key in _DETECTED}

    def first_task(self, task: str, regression: str, verify: list[str]) -> dict[str, Any]:
        add, harm = (f"printf %s {shlex.quote(patch)} | git apply" for patch in (task, regression))
        self._use_agent(
            f"if {add} --check 2>/dev/null; then {add} && {harm}; else {harm} -R; fi"
            " && echo '<promise>COMPLETE</promise>'"
        )
        entry = {"id": "T-001", "title": "Add a small function", "passes": False, "verify": verify}
        plan = self._root / "first-task.json"
        plan.write_text(json.dumps({"branchName": "compound/first", "tasks": [entry]}))
        started = time.perf_counter()
        said = json.loads(self._run("loop", "2", "--json", "--prd", plan.name).stdout or "{}")
        events = [
            json.loads(line)
            for journal in sorted(self._folder.rglob("journal.jsonl"))
            for line in journal.read_text().splitlines()
        ]
        return {
            "failing_before": [c for e in events if e["event"] == "baseline" for c in e["red"]],
            "refusals": [e["summary"] for e in events if e["event"] == "rejected"],
            "attempts": said.get("iterations", 0),
            "landed": [t["evidence"] for t in said.get("tasks", []) if t["state"] == "done"],
            "stopped": said.get("stopped"),
            "seconds": round(time.perf_counter() - started),
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clone", type=Path, help="a local git repository; it is not changed")
    parser.add_argument("--task", type=Path, help="a patch that adds a function and its test")
    parser.add_argument("--regression", type=Path, help="a patch that fails an existing test")
    parser.add_argument("--verify", action="append", default=[], help="the task's own command")
    parser.add_argument("--fix", metavar="AGENT", help="first run doctor --fix with this command")
    parser.add_argument("--compound", default=str(Path(sys.executable).with_name("compound")))
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it there")
    given = parser.parse_args()
    if bool(given.task) != bool(given.regression):
        parser.error("give --task and --regression together")
    with tempfile.TemporaryDirectory() as temporary:
        user = NewUser(given.clone, (given.keep or Path(temporary)).resolve(), given.compound)
        result = {"app": given.clone.resolve().name, "init": user.init()}
        if given.fix:
            result["fix"] = user.fix(given.fix)
        if given.task:
            patches = given.task.read_text(), given.regression.read_text()
            result["task"] = user.first_task(*patches, given.verify)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
