"""The files that setup depends on."""

import threading

from orchestrator.adapters.stacks.manifests import MANIFEST
from orchestrator.gate.trees.store import GitStore, TreeEntry
from orchestrator.system.commandline import scripts_run
from orchestrator.system.text import digest


class Inputs:
    """Lists a repository's files once, and from then on follows what changes."""

    def __init__(self, store: GitStore) -> None:
        self._store = store
        lines = store.project.config.setup_commands
        self._has_setup = lines != ()
        self._named = scripts_run(lines or ()) | {w for line in lines or () for w in line.split()}
        self._named |= {"Makefile"} if "make" in self._named else set()
        self._lock = threading.Lock()
        self._source = ""
        self._entries: dict[str, TreeEntry | None] = {}

    def digest_of(self, source: str) -> str:
        return digest(repr(sorted(self.entries_of(source).items()))) if self._has_setup else "none"

    def entries_of(self, source: str) -> dict[str, TreeEntry]:
        with self._lock:
            if self._source:
                changed = {c.path: c.new for c in self._store.changes(self._source, source)}
                self._entries |= {path: new for path, new in changed.items() if self._counts(path)}
            else:
                names = ("ls-tree", "-r", "-z", "--name-only", "--full-tree", source)
                paths = filter(self._counts, self._store.git.fields(*names))
                self._entries = {path: self._store.entry(source, path) for path in paths}
            self._source = source
            return {path: entry for path, entry in self._entries.items() if entry}

    def _counts(self, path: str) -> bool:
        return path in self._named or bool(MANIFEST.search(path))
