"""Opens the memory for a project, and takes over what was stored under its first commit alone.

Several products can share a first commit, so that may include a sibling product's things, and
logs from anybody's branch. Those stay where they are, and no prompt reads them.
"""

import re
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from orchestrator.adapters.forge.base_tips import default_tips
from orchestrator.learning.memory.archive import FolderMark, Mark, ObjectionMark, memory_folder
from orchestrator.learning.memory.entries import DistilledSource, MemorySource
from orchestrator.learning.memory.forgetting import read_forgotten
from orchestrator.learning.memory.sources import SourceFile, is_log_place, own_logs
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.memory.sync import MemorySync
from orchestrator.state.provenance import Provenance
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.system.errors import BadInput
from orchestrator.system.identity import Checkout, Identity
from orchestrator.system.project import Project
from orchestrator.system.text import digest

_MOST_VERSIONS = 200


def open_memory(
    here: Identity, project: Project | None, notify: Callable[[str], None], patience: float = 10
) -> Memory:
    """The caller closes it. `patience` is how many seconds to wait for another writer."""
    memory = Memory(memory_folder(), here, patience)
    try:
        memory.catch_up(notify)
        if project:
            _inherit(memory, project)
            _hide_forgotten(memory, project)
    except BaseException:
        memory.close()
        raise
    return memory


def _hide_forgotten(memory: Memory, project: Project) -> None:
    try:
        memory.hide(read_forgotten(project))
    except BadInput as error:
        project.notify(error.with_fix)


def _inherit(memory: Memory, project: Project) -> None:
    step = f"inherited by {memory.identity.label}"
    if (checkout := memory.identity.checkout) and not memory.has_applied(step):
        _Inheritance(memory, project, checkout).take_over()
        memory.note_applied(step)


class _Inheritance:
    def __init__(self, memory: Memory, project: Project, checkout: Checkout) -> None:
        self._memory, self._project, self._first = memory, project, checkout.first
        self._provenance = Provenance(checkout)
        self._sources = memory.sources_of(checkout.first)
        self._runs = [s.name.removeprefix("run ") for s in self._sources if s.kind == "journal"]

    def take_over(self) -> None:
        memory, archive = self._memory, self._memory.archive
        reviews = self._take_marks()
        stored = filter(None, map(archive.load, self._sources))
        ours = [distilled for distilled in stored if self._is_ours(distilled)]
        with memory.writer() as writer:
            for distilled in ours:
                taken = replace(distilled, source=replace(distilled.source, project=memory.project))
                archive.save(taken)
                writer.put(taken)
        # A log that is still there is read again, which keeps only the pieces that it still has.
        names = {distilled.source.name for distilled in ours if distilled.source.kind == "progress"}
        logs = [self._logs[name] for name in sorted(names) if name in self._logs]
        MemorySync(memory, self._project.notify).files(logs)
        memory.drop([*(distilled.source for distilled in ours), *reviews])
        memory.catch_up(self._project.notify)

    def _take_marks(self) -> list[MemorySource]:
        """Returns the sources of the objections that moved."""
        archive, moved = self._memory.archive, []
        for mark in archive.marks():
            if mark.project != self._first or not self._is_our_mark(mark):
                continue
            archive.mark(replace(mark, project=self._memory.project))
            # The other kinds are only copied, so that a sibling too forgets what was forgotten.
            if isinstance(mark, ObjectionMark | FolderMark):
                archive.unmark(mark)
            if isinstance(mark, ObjectionMark):
                moved.append(MemorySource(self._first, mark.url, "review"))
        return moved

    def _is_our_mark(self, mark: Mark) -> bool:
        if isinstance(mark, ObjectionMark):
            pull = mark.key.partition(" ")[0]
            return self._provenance.hosts(mark.url) or pull in self._pulls or not self._has_sibling
        return self._is_our_path(mark.key) if isinstance(mark, FolderMark) else True

    def _is_ours(self, distilled: DistilledSource) -> bool:
        name, kind = distilled.source.name, distilled.source.kind
        if kind == "journal":
            return self._provenance.made_run(name.removeprefix("run ")) is not False
        # The log of another branch is named `branch:path`.
        if kind == "progress" and is_log_place(self._project, path := name.rpartition(":")[2]):
            return path == name and (name in self._logs or self._was_our_log(distilled))
        return self._is_our_path(name)

    def _is_our_path(self, name: str) -> bool:
        if name.startswith("/"):
            return not self._provenance.is_anothers(self._runs)
        return not self._has_sibling or (self._project.root / name).exists()

    def _was_our_log(self, distilled: DistilledSource) -> bool:
        """A deleted log was ours if the default branch had it, or git never tracked it."""
        project, name = self._project, distilled.source.name
        is_from_a_commit = bool(re.search(r"[0-9a-f]{40}", distilled.stamp))
        if project.relative(project.root / name) is None or project.ignores(project.root / name):
            return not is_from_a_commit and not self._has_sibling
        tips = default_tips(project)
        commits = tips and project.git.ask("rev-list", f"-{_MOST_VERSIONS}", *tips, "--", name)
        texts = (project.git.read(commit, name) for commit in (commits or "").split())
        return any(text is not None and digest(text) == distilled.digest for text in texts)

    @cached_property
    def _logs(self) -> dict[str, SourceFile]:
        return {log.name: log for log in own_logs(self._project)}

    @cached_property
    def _pulls(self) -> set[str]:
        return {pull.url for pull in load_pull_requests(self._project.state_dir)}

    @cached_property
    def _has_sibling(self) -> bool:
        return any(self._provenance.made_run(run) is False for run in self._runs)
