"""Decides when a tree gets a copy of an install instead of running it.

Only the gate's tree gives. An agent's tree takes what the gate installed in this run. The gate
itself gives to later runs, and takes from earlier ones, only before any check has run in it.
"""

import os
import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from orchestrator.adapters.stacks.further_inputs import EVERYTHING, further_inputs
from orchestrator.adapters.stacks.installs import Install
from orchestrator.gate.trees import copies
from orchestrator.gate.trees.circumstances import circumstances
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.inputs import Inputs
from orchestrator.gate.trees.install_cache import Copy, InstallCache, Made
from orchestrator.gate.trees.leavings import DEPENDENCIES
from orchestrator.gate.trees.runner import Runner
from orchestrator.system import process
from orchestrator.system.files import remove
from orchestrator.system.text import digest

_MOST_FOR_A_RUN = 2
_POINTS_AT_THE_SOURCE = re.compile(r"/site-packages/.*(?:\.pth|\.egg-link|/direct_url\.json)$")


@dataclass
class Reuse:
    """For one install in one tree."""

    runner: Runner
    inputs: Inputs
    of_this_run: dict[str, Copy]
    time_left: Callable[[], float]
    installs: Sequence[Install]
    source: str
    """The git tree that the files match, less our own files."""
    is_first: bool
    """Nothing has run in the tree yet."""

    def __post_init__(self) -> None:
        self._tree, self._store = self.runner.tree, self.runner.tree.store
        project, is_gate = self._store.project, self.runner.job == 0
        # An installer builds on dependencies that `copyFiles` brought, and they are the tree's own.
        self._applies = not any(DEPENDENCIES.search(path) for path in self._tree.kept)
        self._gives = is_gate and self._applies
        self._lasts = self._gives and self.is_first and self._stands_alone()
        self._key = digest(
            repr((self.inputs.digest_of(self.source), self.installs, self.runner.virtualenv.recipe))
        )
        self._cache = InstallCache(
            project.trees_dir.parent / "installs", project.key, self._tree.home.parent
        )

    def _stands_alone(self) -> bool:
        """pip leaves out what a virtualenv sees of the system's packages, and those change."""
        uses_pip = any(install.is_python for install in self.installs)
        return self.runner.virtualenv.is_isolated or not uses_pip

    @cached_property
    def _lasting_key(self) -> str:
        found = circumstances(self.runner, self.installs, self.time_left())
        project = self._store.project
        return digest(repr((self._key, found, str(project.trees_dir), project.root.name)))

    def receive(self) -> Copy | None:
        """Lays a copy into the tree, if there is one that fits."""
        if self._lasts:
            copy = self._cache.find(self._lasting_key)
            fits = copy and copy.reads == self._objects_at(copy.reads)
        else:
            copy = self.of_this_run.get(self._key) if self.runner.job and self._applies else None
            fits = copy and (copy.source == self.source or not copy.made.builds)
        if not (copy and fits and self._has_room_for(copy)):
            return None
        self._tree.note_use()
        if not copies.lay(copy.contents, copy.files, self._tree.home, self._succeeds):
            return None
        if self._gives:
            self._share(copy)
        return copy

    def outdated(self, copy: Copy) -> list[str]:
        """An editable install holds the project's version and layout, so it follows the source."""
        is_editable = any(map(_POINTS_AT_THE_SOURCE.search, copy.contents.mentions))
        is_due = self._gives and is_editable and copy.source != self.source
        return [install.line for install in self.installs if is_due and install.is_python]

    def give(self, made: Made, is_fresh: bool) -> None:
        """Call it straight after the installs. `is_fresh` says that they started from nothing."""
        if not self._gives:
            return
        home = self._tree.home
        places = [self._tree.path / path for path in (*made.installed, *made.built)]
        places += filter(Path.exists, [self.runner.virtualenv.path])
        # Plug'n'Play leaves the packages in a cache outside the tree.
        if not places or any(place.name.startswith(".pnp.") for place in places):
            return
        paths = [str(place.relative_to(home)) for place in places]
        folder = home.with_name(f"copy-{os.urandom(4).hex()}")
        try:
            contents = copies.take(home, paths, folder / "files", self._succeeds)
        except OSError:
            contents = None
        if contents is None:
            remove(folder)
            return
        reads = self._reads(made) if self._lasts and is_fresh else None
        copy = Copy(folder, contents, made, self.source, self._objects_at(reads or ()), time.time())
        self._share(copy if reads is None else self._cache.add(self._lasting_key, copy))

    def _reads(self, made: Made) -> set[str] | None:
        """None if the installs read something outside the repository."""
        entries = self.inputs.entries_of(self.source)
        texts = {path: self._store.text(entry).lstrip("\ufeff") for path, entry in entries.items()}
        paths = further_inputs(self.installs, texts, self._exists) | self._searched()
        if any(path.startswith(("..", "/", "~")) for path in paths) or self._has_foreign_package():
            return None
        return {EVERYTHING} if made.builds or EVERYTHING in paths else paths

    def _searched(self) -> set[str]:
        """The tree's own folders in which an installer looks for programs and modules."""
        variables, root = self.runner.variables(Role.SETUP), self._tree.path
        names = ["PATH", *["PYTHONPATH"] * any(install.is_python for install in self.installs)]
        entries = (entry for name in names for entry in variables.get(name, "").split(os.pathsep))
        places = [root / entry for entry in entries if entry]
        return {os.path.relpath(place, root) for place in places if place.is_relative_to(root)}

    def _has_foreign_package(self) -> bool:
        site = self.runner.virtualenv.path.glob("lib/*/site-packages/*/direct_url.json")
        records = (record.read_text(errors="replace") for record in site)
        return any(
            "file://" in text and self._tree.home.parent.name not in text for text in records
        )

    def _exists(self, path: str) -> bool:
        return self._store.entry(self.source, path) is not None

    def _objects_at(self, paths: Collection[str]) -> dict[str, str]:
        def object_at(path: str) -> str:
            if path == EVERYTHING:  # A build may take its version from the tags.
                return digest(self.source + self._store.tags)
            found = self._store.git.object(f"{self.source}:{path}")
            return found.id if found else ""

        return {path: object_at(path) for path in paths}

    def _has_room_for(self, copy: Copy) -> bool:
        """No committed file may be in the way."""
        paths = [*copy.made.installed, *copy.made.built]
        return not any(self._objects_at(paths).values())

    def _share(self, copy: Copy) -> None:
        dropped = [self.of_this_run.pop(self._key, None)]
        self.of_this_run[self._key] = copy
        dropped += [self.of_this_run.pop(key) for key in list(self.of_this_run)[:-_MOST_FOR_A_RUN]]
        for old in dropped:
            if old and old.folder.parent == self._tree.home.parent:
                remove(old.folder)

    def _succeeds(self, argv: Sequence[str]) -> bool:
        return process.run(
            argv,
            cwd=self._tree.home,
            env={"PATH": os.environ.get("PATH", os.defpath)},
            timeout=self.time_left(),
            stopping=self.runner.stopping,
        ).ok
