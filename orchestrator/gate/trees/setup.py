"""Makes a tree workable, and runs setup again when what it depends on has changed."""

import re
import threading
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass

from orchestrator.adapters.services import lines_that_stop
from orchestrator.adapters.stacks.build_output import INSTALLS_A_COPY, is_build_output
from orchestrator.adapters.stacks.detection import detect_for
from orchestrator.adapters.stacks.findings import texts
from orchestrator.adapters.stacks.installs import split_setup
from orchestrator.adapters.stacks.manifests import MANIFEST
from orchestrator.core.checks import shell
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.install_copies import Copies, InstallResult, SharedInstall
from orchestrator.gate.trees.runner import Runner
from orchestrator.gate.trees.store import GitStore, TreeEntry
from orchestrator.gate.trees.virtualenv import Virtualenv
from orchestrator.system.commandline import scripts_run
from orchestrator.system.files import remove
from orchestrator.system.process import Finished
from orchestrator.system.text import digest

# With hard links to pnpm's store, an edit in one tree would show in every other.
_PNPM_COPIES = {
    f"{prefix}_config_package_import_method": "clone-or-copy" for prefix in ("npm", "pnpm")
}


@dataclass(frozen=True)
class SetupFailure:
    command: str
    finished: Finished


class Inputs:
    """The files that setup depends on: the manifests, and those that its commands name."""

    def __init__(self, store: GitStore) -> None:
        self._store = store
        lines = store.project.config.setup_commands
        self._has_setup = lines != ()
        self._named = scripts_run(lines or ()) | {w for line in lines or () for w in line.split()}
        self._named |= {"Makefile"} if "make" in self._named else set()
        self._lock = threading.Lock()
        self._source = ""
        self._entries: dict[str, TreeEntry] = {}

    def digest_of(self, source: str) -> str:
        """It lists the repository's files once, and from then on follows what changes."""
        if not self._has_setup:
            return "none"
        with self._lock:
            changed: Mapping[str, TreeEntry | None]
            if self._source:
                changed = {c.path: c.new for c in self._store.changes(self._source, source)}
            else:
                changed = self._store.entries(source)
            self._entries = {
                path: entry
                for path, entry in {**self._entries, **changed}.items()
                if entry and (path in self._named or MANIFEST.search(path))
            }
            self._source = source
            return digest(repr(sorted(self._entries.items())))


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
        self.installed_from = ""
        """A digest of the inputs of what is installed."""
        self._source = ""
        self._builds: list[str] = []
        self._installed: set[str] = set()
        self._built: set[str] = set()
        self._needs_teardown = False
        self._teardown: Sequence[str] = self._config.teardown_commands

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
        if needed:
            self._run_teardown(self._teardown)
            self._run_teardown(lines_that_stop(self._runner.temporary))
            self._runner.end_services()

    def _run_teardown(self, lines: Sequence[str]) -> None:
        for line in lines:
            finished = self._runner.shell(line, Role.SETUP, self._config.check_timeout_minutes * 60)
            if not finished.ok:
                self._tree.store.project.notify(f"The teardown command `{line}` failed.")

    def _install(self, source: str) -> SetupFailure | None:
        self.tear_down()
        self._discard(self._installed)
        self._discard(self._built)
        self.installed_from, self._source, self._builds = "", "", []
        lines: Sequence[str] | None = self._config.setup_commands
        if lines is None:
            detected = detect_for(self._tree.store.project, self._runner.checks, self._tree.path)
            lines = texts(detected.setup)
            self._teardown = self._config.teardown_commands or texts(detected.teardown)
        self._needs_teardown = True
        self._runner.virtualenv = Virtualenv(self._tree, self._runner.checks, lines)
        remove(self._runner.virtualenv.path)
        if failure := self._set_up(lines, source):
            return failure
        self.installed_from, self._source = self._inputs.digest_of(source), source
        return None

    def _set_up(self, lines: Sequence[str], source: str) -> SetupFailure | None:
        steps = split_setup(lines, self._runner.virtualenv.wanted)
        if not steps.installs:
            return self._make_virtualenv() or self._run_all(lines, source, note_builds=True)
        return (
            self._run_all(steps.before, source)
            or self._copy_or_run([install.line for install in steps.installs], source)
            or self._run_all(steps.after, source, note_builds=True)
        )

    def _copy_or_run(self, installs: Sequence[str], source: str) -> SetupFailure | None:
        bare = self._tree.store.overlay(source, dict.fromkeys(self._no_source))
        recipe = (self._inputs.digest_of(bare), installs, self._runner.virtualenv.recipe)
        key = digest(repr(recipe))
        shared = SharedInstall(self._runner, self._time_left, self._copies, key, bare)
        if copied := shared.receive():
            self._keep(copied.installed, self._installed)
            self._keep(copied.built, self._built)
            self._builds += copied.builds
            return None
        if failure := self._make_virtualenv() or self._run_all(installs, source, note_builds=True):
            return failure
        shared.give(
            InstallResult(frozenset(self._installed), frozenset(self._built), tuple(self._builds))
        )
        return None

    def _make_virtualenv(self) -> SetupFailure | None:
        virtualenv = self._runner.virtualenv
        if not virtualenv.wanted:
            return None
        virtualenv.seed_cache.mkdir(exist_ok=True)
        for line in virtualenv.lines(self._runner.variables(Role.SETUP)["PATH"]):
            finished = self._runner.run(
                shell(line), Role.SETUP, self._time_left(), writable=[virtualenv.seed_cache]
            )
            if not finished.ok:
                return SetupFailure(line, finished)
        before = self._tree.leftovers()
        virtualenv.link_where_named()
        self._keep(self._tree.leftovers() - before, self._installed)
        return None

    def _run_all(
        self, lines: Sequence[str], source: str, note_builds: bool = False
    ) -> SetupFailure | None:
        for line in lines:
            before = self._tree.leftovers()
            variables = _PNPM_COPIES if "pnpm" in line else {}
            finished = self._runner.run(
                shell(line), Role.SETUP, self._time_left(), variables=variables
            )
            made = {path for path in self._tree.leftovers() - before if "__pycache__" not in path}
            built = {path for path in made if is_build_output(self._tree.path, path, line)}
            self._keep(made - built, self._installed)
            self._keep(built, self._built)
            if not finished.ok:
                return SetupFailure(line, finished)
            if note_builds and (built or INSTALLS_A_COPY.search(line)):
                self._builds.append(line)
        if lines:
            self._tree.put_files(source)  # An installer may have rewritten its lock file.
        return None

    def _keep(self, paths: Set[str], group: set[str]) -> None:
        group |= paths
        self._tree.kept |= paths

    def _discard(self, group: set[str]) -> None:
        for path in group & self._tree.leftovers():  # One may have been committed since.
            remove(self._tree.path / path)
        self._tree.kept -= group
        group.clear()
