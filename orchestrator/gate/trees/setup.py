"""Makes a tree workable, and runs setup again when what it depends on has changed."""

import re
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from orchestrator.adapters.stacks import detect_setup
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.inputs import Inputs
from orchestrator.gate.trees.leavings import INSTALLS_A_COPY, is_build_output
from orchestrator.gate.trees.runner import Runner
from orchestrator.gate.trees.virtualenv import Virtualenv
from orchestrator.system.files import remove
from orchestrator.system.process import Finished

if TYPE_CHECKING:
    from orchestrator.adapters.stacks.installs import Install
    from orchestrator.gate.trees.install_cache import Copy

Copies = dict[str, "Copy"]
"""What the gate's tree has installed in this run, for the other trees."""


@dataclass(frozen=True)
class SetupFailure:
    command: str
    finished: Finished


class Setup:
    """A command that only installs dependencies runs again when a manifest changes. One that
    leaves anything else has built from the source, and runs again for each new source."""

    def __init__(
        self,
        runner: Runner,
        time_left: Callable[[], float],
        inputs: Inputs,
        no_source: Collection[str],
        copies: Copies,
    ) -> None:
        self._runner = runner
        self._tree = runner.tree
        self._config = runner.tree.store.project.config
        self._time_left = time_left
        self._no_source = no_source
        self._inputs = inputs
        self._copies = copies
        self._is_first = True
        self.installed_from = ""
        """A digest of the inputs of what is installed."""
        self._source = ""
        self._builds: list[str] = []
        self._installed: set[str] = set()
        self._built: set[str] = set()
        self._needs_teardown = False

    def bring_up_to_date(self, source: str) -> SetupFailure | None:
        """`source` is the git tree that the files now match."""
        return self.rebuild(source) if self.is_installed_for(source) else self._install(source)

    def is_installed_for(self, source: str) -> bool:
        return self._inputs.digest_of(source) == self.installed_from

    def rebuild(self, source: str) -> SetupFailure | None:
        """Renews build output, and keeps the installed dependencies."""
        if self._builds and self._differs(source):
            expected = set(self._built)
            self._discard(self._built)
            # `npm ci` would start by deleting node_modules. This runs the same scripts.
            lines = [re.sub(r"\bnpm ci\b", "npm install --no-save", line) for line in self._builds]
            self._source = ""
            if failure := self._run_all(lines, source):
                return failure
            if expected and not expected & self._built:  # The installer saw nothing to do.
                return self._install(source)
        self._source = source
        return None

    def _differs(self, source: str) -> bool:
        if not self._source or source == self._source:
            return not self._source
        changes = self._tree.store.changes(self._source, source)
        return any(change.path not in self._no_source for change in changes)

    def tear_down(self) -> None:
        needed, self._needs_teardown = self._needs_teardown, False
        for line in self._config.teardown_commands if needed else ():
            finished = self._runner.shell(line, Role.SETUP, self._config.check_timeout_minutes * 60)
            if not finished.ok:
                self._tree.store.project.notify(f"The teardown command `{line}` failed.")
        if needed:
            self._runner.end_services()

    def _install(self, source: str) -> SetupFailure | None:
        self.tear_down()
        self._discard(self._installed)
        self._discard(self._built)
        self.installed_from, self._source, self._builds = "", "", []
        lines: Sequence[str] | None = self._config.setup_commands
        if lines is None:
            lines = detect_setup(self._tree.path, self._runner.checks)
        self._needs_teardown = True
        self._runner.virtualenv = Virtualenv(self._tree, self._runner.checks, lines)
        remove(self._runner.virtualenv.path)
        try:
            if failure := self._set_up(lines, source) if lines else self._make_virtualenv():
                return failure
        finally:
            self._is_first = False
        self.installed_from, self._source = self._inputs.digest_of(source), source
        return None

    def _set_up(self, lines: Sequence[str], source: str) -> SetupFailure | None:
        """Its imports wait until here, so that a run with no setup pays for none of them."""
        from orchestrator.adapters.stacks.installs import split_setup

        steps = split_setup(lines, self._runner.virtualenv.wanted)
        if not steps.installs:
            return self._make_virtualenv() or self._run_all(lines, source, classify=True)
        return (
            self._run_all(steps.before, source)
            or self._copy_or_run(steps.installs, source)
            or self._run_all(steps.after, source, classify=True)
        )

    def _copy_or_run(self, installs: Sequence["Install"], source: str) -> SetupFailure | None:
        from orchestrator.gate.trees.install_cache import Made
        from orchestrator.gate.trees.reuse import Reuse

        bare = self._tree.store.overlay(source, dict.fromkeys(self._no_source))
        means = (self._runner, self._inputs, self._copies, self._time_left)
        reuse = Reuse(*means, installs, bare, self._is_first)
        if copy := reuse.receive():
            self._keep(set(copy.made.installed), self._installed)
            self._keep(set(copy.made.built), self._built)
            self._builds += copy.made.builds
        elif failure := self._make_virtualenv():
            return failure
        lines = reuse.outdated(copy) if copy else [install.line for install in installs]
        if failure := self._run_all(lines, source, classify=True):
            return failure
        if lines:
            made = Made(sorted(self._installed), sorted(self._built), list(self._builds))
            reuse.give(made, is_fresh=copy is None)
        return None

    def _make_virtualenv(self) -> SetupFailure | None:
        virtualenv = self._runner.virtualenv
        if not virtualenv.wanted:
            return None
        virtualenv.seed_cache.mkdir(exist_ok=True)
        for argv in virtualenv.commands(self._runner.variables(Role.SETUP)["PATH"]):
            finished = self._runner.run(
                argv, Role.SETUP, self._time_left(), writable=[virtualenv.seed_cache]
            )
            if not finished.ok:
                return SetupFailure(shlex.join(argv), finished)
        before = self._tree.leftovers()
        virtualenv.link_where_named()
        self._keep(self._tree.leftovers() - before, self._installed)
        return None

    def _run_all(
        self, lines: Sequence[str], source: str, classify: bool = False
    ) -> SetupFailure | None:
        from orchestrator.gate.trees.installer import run_setup_line

        for line in lines:
            before = self._tree.leftovers()
            finished = run_setup_line(self._runner, line, self._time_left)
            made = {path for path in self._tree.leftovers() - before if "__pycache__" not in path}
            built = {path for path in made if is_build_output(self._tree.path, path, line)}
            self._keep(made - built, self._installed)
            self._keep(built, self._built)
            if not finished.ok:
                return SetupFailure(line, finished)
            if classify and (built or INSTALLS_A_COPY.search(line)):
                self._builds.append(line)
        if lines:
            self._tree.put_files(source)  # An installer may have rewritten its lock file.
        return None

    def _keep(self, paths: set[str], group: set[str]) -> None:
        group |= paths
        self._tree.kept |= paths

    def _discard(self, group: set[str]) -> None:
        for path in group & self._tree.leftovers():  # One may have been committed since.
            remove(self._tree.path / path)
        self._tree.kept -= group
        group.clear()
