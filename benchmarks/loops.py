"""One interface for compound and its peers, each driving the same scripted agent.

`Loop.run(folder, work)` makes a repository in an empty folder and runs the loop there, with a
clean environment, a home of its own and a PATH that holds no real agent.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BASE = "main"
BRANCH = "compound/work"
PROMISE = "echo '<promise>COMPLETE</promise>'"
_REAL_AGENTS = {"claude", "codex", "amp", "copilot", "gemini", "opencode", "droid", "gh"}
_ON_TWO_MACHINES = f"""
"$@" 1 >&2
cd .. && mv project first && git clone -q first project && cd project || exit
git fetch -q origin {BRANCH}:{BRANCH} && git remote remove origin || exit
XDG_STATE_HOME="$HOME/second" "$@"
"""


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    depends_on: Sequence[str] = ()
    verify: Sequence[str] = ()
    may_change: Sequence[str] = ()  # Only compound's plans have it.


@dataclass(frozen=True)
class Work:
    tasks: Sequence[Task]  # Each after those that it depends on.
    checks: Sequence[str]
    # POSIX shell, with $TASK and the plan's path in $PLAN. Status 0 means "I have finished".
    agent: str
    jobs: int = 1
    files: Mapping[str, str] = field(default_factory=dict)
    agent_timeout: float | None = None  # Seconds, for the loops that have such a setting.
    patience: float = 3600  # Seconds, after which the loop is killed.
    # After one task the work goes on in a fresh clone, without compound's stored runs.
    changes_machine: bool = False

    @property
    def iterations(self) -> int:
        return 3 * len(self.tasks)


@dataclass(frozen=True)
class Result:
    seconds: float
    status: int | None  # None if it had to be killed.
    done: frozenset[str]  # By the loop's own account.
    repository: Path
    is_draft: bool  # The loop itself says that the branch is not ready.
    branch: str = BRANCH


class Loop(ABC):
    """What a run printed stays in `stdout` and `stderr` in its folder."""

    name: str
    plan = "scripts/compound/prd.json"
    parallel = True

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def files(self, work: Work) -> dict[str, str]:
        """Its settings and its plan."""

    @abstractmethod
    def stand_in(self, agent: str) -> str:
        """The scripted agent, amid the steps with which this loop's prompt has it hand in work."""

    @abstractmethod
    def command(self, work: Work) -> list[str]: ...

    @abstractmethod
    def done(self, root: Path, work: Work, status: int | None) -> set[str]: ...

    def is_draft(self, root: Path) -> bool:
        return False

    def run(self, folder: Path, work: Work) -> Result:
        if work.jobs > 1 and not self.parallel:
            raise ValueError(f"{self.name} runs one task at a time")
        root, env = folder / "project", environment(folder)
        stand_in = folder / "bin/claude"
        body = self.stand_in(f"(\n{work.agent}\n)")
        stand_in.write_text(f"#!/bin/sh\nPLAN={self.plan}\n{body}\nexit 0\n")
        stand_in.chmod(0o755)
        own = self.files(work)
        own[".gitignore"] = work.files.get(".gitignore", "") + own.get(".gitignore", "")
        for name, text in {**work.files, **own}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        start = f"git init -qb {BASE} && git add -A && git commit -qm Start"
        if not isinstance(self, Compound):  # The peers commit to the branch that is checked out.
            start += f" && git checkout -qb {BRANCH}"
        subprocess.run(start, shell=True, cwd=root, env=env, check=True)
        seconds, status = _timed(self.command(work), root, env, work.patience)
        done = frozenset(self.done(root, work, status))
        return Result(seconds, status, done, root, self.is_draft(root))


class Compound(Loop):
    name = "compound"
    program = (sys.executable, "-P", "-m", "orchestrator")

    def version(self) -> str:
        return subprocess.check_output([*self.program, "--version"], text=True).split()[-1]

    def files(self, work: Work) -> dict[str, str]:
        config: dict[str, Any] = {"tool": "command", "agentCommand": "claude", "setupCommands": []}
        config |= {"qualityChecks": work.checks, "maxIterations": work.iterations}
        if work.agent_timeout:
            config["agentTimeoutMinutes"] = work.agent_timeout / 60
        tasks = [
            entry | {"verify": task.verify, "mayChange": task.may_change}
            for entry, task in zip(plan_entries(work), work.tasks, strict=True)
        ]
        return {"compound.config.json": json.dumps(config), self.plan: plan_text("tasks", tasks)}

    def stand_in(self, agent: str) -> str:
        return f"TASK=$COMPOUND_TASK_ID\n{agent} && {PROMISE}"

    def command(self, work: Work) -> list[str]:
        argv = [*self.program, "loop", "--json", "--jobs", str(work.jobs)]
        return ["sh", "-c", _ON_TWO_MACHINES, "sh", *argv] if work.changes_machine else argv

    def done(self, root: Path, work: Work, status: int | None) -> set[str]:
        tasks = self._printed(root).get("tasks", [])
        return {task["id"] for task in tasks if task["state"] == "done"}

    def is_draft(self, root: Path) -> bool:
        return self._printed(root).get("ready") is False

    def _printed(self, root: Path) -> dict[str, Any]:
        return dict(json.loads((root.parent / "stdout").read_text() or "{}"))


def environment(folder: Path) -> dict[str, str]:
    """Makes a home, and a PATH of the system's programs less any real agent."""
    home, programs, temporary = folder / "home", folder / "bin", folder / "tmp"
    for made in (home, programs, temporary):
        made.mkdir(parents=True)
    (home / ".gitconfig").write_text("[user]\nname = Scripted\nemail = scripted@localhost\n")
    found = {path.name: path for system in ("/bin", "/usr/bin") for path in Path(system).iterdir()}
    found |= {name: Path(path) for name in ("git", "jq") if (path := shutil.which(name))}
    found["python3"] = Path(sys.executable).resolve()
    for name in found.keys() - _REAL_AGENTS:
        (programs / name).symlink_to(found[name])
    paths = {"HOME": str(home), "PATH": str(programs), "TMPDIR": str(temporary)}
    return paths | {"LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}


def plan_entries(work: Work) -> list[dict[str, Any]]:
    return [
        {
            "id": task.id,
            "title": task.title,
            "acceptanceCriteria": [f"`{line}` passes" for line in (*task.verify, *work.checks)],
            "priority": number,
            "passes": False,
            "dependsOn": task.depends_on,
        }
        for number, task in enumerate(work.tasks, 1)
    ]


def plan_text(key: str, entries: list[dict[str, Any]]) -> str:
    """One task a line, so that sed can read and tick it."""
    lines = ",\n".join(map(json.dumps, entries))
    return f'{{"name": "Work", "branchName": "{BRANCH}", "{key}": [\n{lines}\n]}}\n'


def _timed(
    argv: list[str], root: Path, env: dict[str, str], patience: float
) -> tuple[float, int | None]:
    with (root.parent / "stdout").open("ab") as out, (root.parent / "stderr").open("ab") as err:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
        started = time.perf_counter()
        child = subprocess.Popen(argv, cwd=root, env=env, start_new_session=True, **streams)

    def kill() -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    # wait(timeout) polls, which would blur the time by up to 50 ms.
    timer = threading.Timer(patience, kill)
    timer.start()
    try:
        status = child.wait()
        seconds = time.perf_counter() - started
    finally:
        timer.cancel()
        kill()
    return seconds, None if seconds >= patience else status
