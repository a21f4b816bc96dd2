"""The store and the trees of one command, from creation to removal."""

import glob
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from orchestrator.adapters.stacks import detect_checks
from orchestrator.core.working_time import working_time
from orchestrator.gate.trees.install_copies import Copies
from orchestrator.gate.trees.runner import Runner
from orchestrator.gate.trees.sandbox import Sandbox
from orchestrator.gate.trees.setup import Inputs, Setup, SetupFailure
from orchestrator.gate.trees.store import GitStore
from orchestrator.gate.trees.tree import AGENT_FILES, Tree, copy_local_files
from orchestrator.system.commandline import scripts_run
from orchestrator.system.files import remove
from orchestrator.system.orphans import end_strays, watchdog
from orchestrator.system.ports import FreePorts
from orchestrator.system.process import Stopping
from orchestrator.system.project import Project


class Bench:
    """A tree with the means to work in it."""

    def __init__(self, workspace: "Workspace", job: int, copied: Sequence[str]) -> None:
        self.job = job
        """The gate's is 0."""
        name = {0: "gate", 1: "agent"}.get(job, f"agent{job}")
        self.tree = Tree(workspace.store, workspace.folder / name)
        marker = _marker(workspace.project)
        self.runner = Runner(
            self.tree,
            workspace.checks,
            marker,
            job,
            workspace.stopping,
            workspace.sandbox,
            workspace.ports,
        )
        self.setup = Setup(
            self.runner,
            workspace.check_timeout,
            workspace.inputs,
            workspace.no_source,
            workspace.copies,
        )
        self._copied = copied

    def show(self, commit: str) -> None:
        """Puts the commit's files there, on whatever setup has made so far."""
        self.tree.reset(commit)
        copy_local_files(self.tree, self._copied)

    def show_unless_shown(self, commit: str) -> None:
        if not (self.tree.is_pristine and self.tree.commit == commit):
            self.show(commit)

    def prepare(self, commit: str) -> SetupFailure | None:
        self.show(commit)
        return self.setup.bring_up_to_date(self.tree.store.tree_of(commit))


class Workspace:
    def __init__(self, project: Project, folder: Path) -> None:
        self.project = project
        self.folder = folder
        self.checks = checks_of(project)
        self.deadline = float("inf")
        """In working time. No command outlasts it."""
        self.stopping = Stopping()
        self.ports = FreePorts()
        self.no_source: set[str] = set()
        """Files that no build reads: our own."""
        self.copies: Copies = {}
        self.benches: dict[int, Bench] = {}
        self._thread = threading.local()

    @cached_property
    def store(self) -> GitStore:
        return GitStore(self.project, self.folder / "store.git")

    @cached_property
    def sandbox(self) -> Sandbox | None:
        """Raises unless it is shown to hold."""
        return Sandbox(self.project, self.folder) if self.project.config.sandbox else None

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.store)

    def take_job(self, job: int) -> None:
        """From now on `agent` is, in this thread, that job's tree."""
        self._thread.job = job

    @property
    def agent(self) -> Bench:
        return self._bench(getattr(self._thread, "job", 1), self._agents_files)

    @cached_property
    def _agents_files(self) -> tuple[str, ...]:
        config = self.project.config
        # Like the config that names it, the agent's own script need not be committed.
        scripts = scripts_run([config.agent_command]) if config.tool == "command" else ()
        own = [
            glob.escape(path)
            for path in scripts
            if path[0] != "/" and path.partition("/")[0].strip(".")
        ]
        return (*config.copy_files, *AGENT_FILES, *own)

    @property
    def gate(self) -> Bench:
        return self._bench(0, self.project.config.copy_files)

    def _bench(self, job: int, copied: Sequence[str]) -> Bench:
        if job not in self.benches:
            self.benches[job] = Bench(self, job, copied)
        return self.benches[job]

    def seconds_left(self) -> float:
        return self.deadline - working_time()

    def check_timeout(self) -> float:
        return min(self.project.config.check_timeout_minutes * 60, self.seconds_left())


def checks_of(project: Project) -> tuple[str, ...]:
    configured = project.config.quality_checks
    return tuple(detect_checks(project.root)) if configured is None else configured


@contextmanager
def open_workspace(project: Project) -> Iterator[Workspace]:
    project.trees_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    _remove_abandoned(project)
    folder = project.trees_dir / os.urandom(4).hex()
    with FileLock(folder.with_suffix(".lock")):
        workspace = Workspace(project, folder)
        try:
            with watchdog(_marker(project), folder.name):
                try:
                    yield workspace
                finally:
                    for bench in workspace.benches.values():
                        bench.setup.tear_down()
        finally:
            _remove(folder)


def _marker(project: Project) -> str:
    return f"COMPOUND_OWNER_{project.key.upper()}"


def _remove_abandoned(project: Project) -> None:
    for folder in [path for path in project.trees_dir.iterdir() if path.is_dir()]:
        try:
            with FileLock(folder.with_suffix(".lock"), blocking=False):
                end_strays(_marker(project), folder.name)
                _remove(folder)
        except Timeout:
            continue


def _remove(folder: Path) -> None:
    for path in (*Path(tempfile.gettempdir()).glob(f"compound-{folder.name}-*"), folder):
        remove(path)
    folder.with_suffix(".lock").unlink(missing_ok=True)
