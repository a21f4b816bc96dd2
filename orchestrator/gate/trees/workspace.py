"""The store and the trees of one command, from creation to removal."""

import glob
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from orchestrator.adapters.stacks.detection import detect_for
from orchestrator.adapters.stacks.findings import texts
from orchestrator.core.working_time import working_time
from orchestrator.gate.output import useful_part
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.folders import Folders, claimed_folders
from orchestrator.gate.trees.install_copies import Copies
from orchestrator.gate.trees.local_files import AGENT_FILES, copy_local_files
from orchestrator.gate.trees.runner import Runner
from orchestrator.gate.trees.sandbox import Sandbox
from orchestrator.gate.trees.setup import Inputs, Setup, SetupFailure
from orchestrator.gate.trees.store import GitStore
from orchestrator.gate.trees.tree import Tree
from orchestrator.system.commandline import scripts_run
from orchestrator.system.config import Config
from orchestrator.system.errors import BadEnvironment, LimitReached
from orchestrator.system.ports import FreePorts
from orchestrator.system.process import Finished, LineReader, Stopping
from orchestrator.system.project import Project


class WorkTree:
    """A tree's files, with what runs commands in them and what sets them up."""

    def __init__(
        self, workspace: "Workspace", job: int, copied: Sequence[str], project: Project
    ) -> None:
        """`project` has as its tool the agent whose login the tree's commands get."""
        self.job = job
        """The gate's is 0."""
        name = {0: "gate", 1: "agent"}.get(job, f"agent{job}")
        self.files = Tree(workspace.store, workspace.folder / name)
        self.runner = Runner(
            self.files,
            workspace.checks,
            workspace.folders,
            job,
            workspace.stopping,
            workspace.sandbox_for(project),
            workspace.ports,
            project,
        )
        self.setup = Setup(
            self.runner,
            workspace.check_timeout,
            workspace.inputs,
            workspace.no_source,
            workspace.copies,
        )
        self.is_confined = workspace.sandbox is not None
        self._deadline = workspace.deadline
        self._copied = copied
        self._workspace = workspace
        self._tool = project.config.tool

    @property
    def path(self) -> Path:
        return self.files.path

    @property
    def home(self) -> Path:
        return self.files.home

    @property
    def out_of_reach(self) -> Path:
        return self.runner.out_of_reach

    @property
    def temporary(self) -> Path:
        return self.runner.temporary

    def hand_to(self, project: Project) -> None:
        """Gives the tree, with its files as they are, to the agent that is that project's
        `tool`."""
        if project.config.tool != self._tool:
            self.runner.hand_to(project, self._workspace.sandbox_for(project))
            self._tool = project.config.tool

    def run_agent(
        self,
        argv: Sequence[str],
        *,
        stdin: str,
        variables: Mapping[str, str],
        read_only: bool,
        timeout: float,
        silence: float,
        on_line: LineReader,
    ) -> Finished:
        return self.runner.run(
            argv,
            Role.AGENT,
            timeout,
            stdin=stdin,
            variables=variables,
            read_only=read_only,
            silence=silence,
            on_line=on_line,
        )

    def show(self, commit: str) -> None:
        """Puts the commit's files there, on whatever setup has made so far."""
        self.files.reset(commit)
        copy_local_files(self.files, self._copied)

    def show_unless_shown(self, commit: str) -> None:
        if not (self.files.is_pristine and self.files.commit == commit):
            self.show(commit)

    def prepare(self, commit: str) -> SetupFailure | None:
        self.show(commit)
        return self.setup.bring_up_to_date(self.files.store.tree_of(commit))

    def prepare_for_an_agent(self, commit: str) -> None:
        """Setup has worked in the gate's tree by now, so a failure is the config's fault."""
        if failure := self.prepare(commit):
            self._deadline.require_time()
            raise BadEnvironment(
                f"The setup command `{failure.command}` worked in the gate's tree and failed "
                f"in the agent's:\n{useful_part(failure.finished.output, 1500)}",
                "Setup must work in several trees at once. $COMPOUND_PORT is a free port, and "
                "$COMPOUND_JOB the tree's number.",
            )

    def put_work(self, tree: str) -> None:
        """Lays earlier work over the commit. If it breaks setup, the agent is there to mend it."""
        self.files.put_files(tree)
        self.setup.bring_up_to_date(tree)


class Deadline:
    """When a run's time is up, in working time. There is none until it is set."""

    def __init__(self, max_minutes: float) -> None:
        self._max_minutes = max_minutes
        self._at = float("inf")

    def set_in(self, seconds: float) -> None:
        self._at = working_time() + seconds

    def seconds_left(self) -> float:
        return self._at - working_time()

    def require_time(self) -> None:
        if self.seconds_left() <= 0:
            raise LimitReached(
                f"The run used its {self._max_minutes:g} minutes.", "Raise maxMinutes to go on."
            )


class Workspace:
    def __init__(self, project: Project, folders: Folders) -> None:
        self.project = project
        self.folders = folders
        self.folder = folders.main
        self.checks = checks_of(project)
        self.deadline = Deadline(project.config.max_minutes)
        """No command outlasts it."""
        self.stopping = Stopping()
        self.ports = FreePorts()
        self.no_source: set[str] = set()
        """Files that no build reads: our own."""
        self.copies: Copies = {}
        self.trees: dict[int, WorkTree] = {}
        """Those that were made so far, by job."""
        self._other_sandboxes: dict[str, Sandbox] = {}
        self._sandboxes_lock = threading.Lock()

    @cached_property
    def store(self) -> GitStore:
        return GitStore(self.project, self.folder / "store.git")

    @cached_property
    def sandbox(self) -> Sandbox | None:
        """Raises unless it is shown to hold."""
        return Sandbox(self.project, self.folder) if self.project.config.sandbox else None

    def sandbox_for(self, project: Project) -> Sandbox | None:
        """Each agent has one sandbox, since its jobs must share one copy of its login."""
        tool = project.config.tool
        with self._sandboxes_lock:
            if self.sandbox is None or tool == self.project.config.tool:
                return self.sandbox
            if tool not in self._other_sandboxes:
                self._other_sandboxes[tool] = Sandbox(project, self.folder)
            return self._other_sandboxes[tool]

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.store)

    def agent_tree(self, job: int = 1) -> WorkTree:
        return self._tree(job, self._agents_files(self.project.config), self.project)

    def reviewers_tree(self) -> WorkTree:
        """Another vendor's agent has a tree to itself, where the first one's login is hidden."""
        project = self.project.for_the_reviewer
        job = 1 if project is self.project else project.config.jobs + 1
        return self._tree(job, self._agents_files(project.config), project)

    def _agents_files(self, config: Config) -> tuple[str, ...]:
        # Like the config that names it, the agent's own script need not be committed.
        agents = filter(None, (config, config.for_the_fallback))
        scripts = scripts_run([each.agent_line for each in agents if each.agent_line])
        own = [
            glob.escape(path)
            for path in scripts
            if path[0] != "/" and path.partition("/")[0].strip(".")
        ]
        return (*config.copy_files, *AGENT_FILES, *own)

    def gate_tree(self) -> WorkTree:
        return self._tree(0, self.project.config.copy_files, self.project)

    def _tree(self, job: int, copied: Sequence[str], project: Project) -> WorkTree:
        if job not in self.trees:
            self.trees[job] = WorkTree(self, job, copied, project)
        return self.trees[job]

    def check_timeout(self) -> float:
        return min(self.project.config.check_timeout_minutes * 60, self.deadline.seconds_left())


def checks_of(project: Project) -> tuple[str, ...]:
    configured = project.config.quality_checks
    return tuple(texts(detect_for(project, None).checks)) if configured is None else configured


@contextmanager
def open_workspace(project: Project) -> Iterator[Workspace]:
    with claimed_folders(project) as folders:
        workspace = Workspace(project, folders)
        try:
            yield workspace
        finally:
            for tree in workspace.trees.values():
                tree.setup.tear_down()
