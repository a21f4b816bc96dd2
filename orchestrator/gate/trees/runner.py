"""Runs commands in a tree, in that tree's environment."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from orchestrator.adapters.sandbox.confining import confined
from orchestrator.adapters.sandbox.places import pnpm_store, redirections
from orchestrator.adapters.sandbox.rules import Access, Rules, granting
from orchestrator.adapters.services import SERVICE_PORTS, write_service_command
from orchestrator.adapters.stacks.detection import variables_of
from orchestrator.core.checks import shell
from orchestrator.gate.trees.closed_ports import closed_ports, explain_closed_ports
from orchestrator.gate.trees.environment import Role, inherited
from orchestrator.gate.trees.folders import Folders
from orchestrator.gate.trees.sandbox import Sandbox
from orchestrator.gate.trees.stand_in_logins import without_git_access
from orchestrator.gate.trees.tree import Tree
from orchestrator.gate.trees.virtualenv import Virtualenv
from orchestrator.system import process
from orchestrator.system.commandline import commands_by_folder
from orchestrator.system.orphans import end_strays, running_now
from orchestrator.system.ports import FreePorts, is_listened_on, is_unavailable
from orchestrator.system.process import Finished, LineReader, Stopping
from orchestrator.system.project import Project

PORT_VARIABLES = ("COMPOUND_PORT", *SERVICE_PORTS)
_OWN_VARIABLE = re.compile(r"\$(COMPOUND_\w+)|\$\{(COMPOUND_\w+)\}")


class Runner:
    def __init__(
        self,
        tree: Tree,
        checks: Sequence[str],
        folders: Folders,
        job: int,
        stopping: Stopping,
        sandbox: Sandbox | None,
        ports: FreePorts,
        project: Project,
    ) -> None:
        self.tree = tree
        self.job = job
        self.stopping = stopping
        self.checks = checks
        self.virtualenv = Virtualenv(tree, (), ())
        self.name = f"{tree.home.parent.name}-{tree.home.name}"
        self._project = project
        self._marker = folders.marker
        self.temporary = folders.temporary / tree.home.name
        self.temporary.mkdir(mode=0o700)
        self._plain = variables_of(self._project, checks)
        self._sandbox = sandbox
        self._closed_ports = closed_ports(project, self._plain)
        self._told: set[str] = set()
        self._calls = count()
        self._may_have_services = False
        self._free_ports = ports
        self._ports = {name: ports.take() for name in PORT_VARIABLES}
        self._inherited = {role: inherited(self._project, role, tree.path) for role in Role}

    @property
    def out_of_reach(self) -> Path:
        """A folder for files that a confined command reads, and must not change."""
        return self.tree.home.with_suffix(".given")

    @cached_property
    def _setup_programs(self) -> Path:
        write_service_command(folder := self.out_of_reach / "bin")
        return folder

    def hand_to(self, project: Project, sandbox: Sandbox | None) -> None:
        """From now on the agent's commands get the login of that project's `tool`, and no other."""
        self._sandbox = sandbox
        self._inherited[Role.AGENT] = inherited(project, Role.AGENT, self.tree.path)

    def variables(self, role: Role) -> dict[str, str]:
        folders = commands_by_folder(self.checks)
        own = [
            *self.virtualenv.bin_folders(),
            *(self.tree.path / folder / "node_modules/.bin" for folder in folders),
        ]
        if role is Role.SETUP:
            own.append(self._setup_programs)
        # The tree keeps its ports, so that the checks find a service that setup started on one.
        for name, port in self._ports.items():
            if is_unavailable(port) and not is_listened_on(port):
                self._ports[name] = self._free_ports.take()
        ours = {name: str(n) for name, n in {"COMPOUND_JOB": self.job, **self._ports}.items()}
        plain = {
            name: _OWN_VARIABLE.sub(lambda match: ours.get(match[1] or match[2], match[0]), value)
            for name, value in self._plain.items()
        }
        variables = self._inherited[role] | ({} if role is Role.AGENT else {"CI": "true"})
        if self._sandbox:
            tools = self.tree.home / ".tools"
            own.append(tools / "bin")
            variables |= redirections(tools) | {"CHROME_CONFIG_HOME": str(self.temporary)}
            if any((self.tree.path / name / "pnpm-lock.yaml").exists() for name in folders):
                variables = pnpm_store() | variables
        variables |= plain
        settings = self.tree.store.settings
        return {
            **variables,
            **self.virtualenv.variables(),
            **({} if role is Role.SETUP else without_git_access(self.temporary, settings)),
            **ours,
            "PATH": os.pathsep.join([*map(str, own), variables.get("PATH", os.defpath)]),
            "PWD": str(self.tree.path),
            "TMPDIR": str(self.temporary),
            "CLAUDE_CODE_TMPDIR": str(self.temporary),
            "GIT_TERMINAL_PROMPT": "0",
            "AGENT_BROWSER_SESSION": self.name,  # Not the browser that the user has open.
        }

    def end_services(self) -> None:
        if self._may_have_services:
            end_strays(self._marker, f"{self.name}-", [self.tree.home, self.temporary])

    def shell(self, line: str, role: Role, timeout: float) -> Finished:
        return self.run(shell(line), role, timeout)

    def run(
        self,
        argv: Sequence[str],
        role: Role,
        timeout: float,
        *,
        variables: Mapping[str, str] | None = None,
        writable: Sequence[Path] = (),
        read_only: bool = False,
        stdin: str = "",
        silence: float | None = None,
        on_line: LineReader | None = None,
    ) -> Finished:
        """Only setup may leave a service running, until the tree is removed."""
        self.stopping.check()
        call = f"{self.name}-{next(self._calls)}."
        env = {**self.variables(role), **(variables or {}), self._marker: call}
        self.tree.note_use()
        self._may_have_services |= role is Role.SETUP
        earlier, finished = running_now(), None
        with (
            self._opened(role, writable, read_only) as (rules, more),
            confined(argv, rules, frozenset(self._closed_ports)) as launch,
        ):
            try:
                finished = process.run(
                    launch.argv,
                    cwd=self.tree.path,
                    env=env | more,
                    timeout=timeout,
                    stdin=stdin,
                    silence=silence,
                    on_line=on_line,
                    merge_stderr=role is not Role.AGENT,
                    keep_children=role is Role.SETUP,
                    stopping=self.stopping,
                    before_exec=launch.before_exec,
                )
            finally:
                if not (role is Role.SETUP and finished and finished.ok):
                    end_strays(self._marker, call, [self.tree.path], earlier)
        return self._with_refusals(finished, role, rules)

    def _opened(
        self, role: Role, writable: Sequence[Path], read_only: bool
    ) -> AbstractContextManager[tuple[Rules | None, dict[str, str]]]:
        if self._sandbox is None:
            return nullcontext((None, {}))
        own = granting(Access.WRITE, [self.temporary, *writable])
        own[self.tree.home] = Access.READ if read_only else Access.WRITE
        return self._sandbox.opened(role, own)

    def _with_refusals(self, finished: Finished, role: Role, rules: Rules | None) -> Finished:
        """An agent goes on after a refusal and ends well, so the user is told of it apart."""
        if not (self._sandbox and rules) or (finished.ok and role is not Role.AGENT):
            return finished
        sentences = self._sandbox.explain(finished.output, rules, role)
        if not finished.ok:
            sentences += explain_closed_ports(finished.output, self._closed_ports)
            stderr = "\n".join([finished.stderr, *sentences])
            return replace(finished, stderr=stderr, was_refused=bool(sentences))
        for sentence in sorted(set(sentences) - self._told):
            self._told.add(sentence)
            self._project.notify(f"While the agent worked, {sentence}")
        return finished
