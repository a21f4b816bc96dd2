"""Takes over what was stored under a first commit alone, as far as it is this project's.

That may hold a sibling product's things, and logs from anybody's branch. Those stay where they
are, where no prompt reads them.
"""

import re
from dataclasses import replace
from functools import cached_property

from orchestrator.learning.memory.archive import Mark
from orchestrator.learning.memory.distiller import Distiller
from orchestrator.learning.memory.documents import Document
from orchestrator.learning.memory.entries import Record, Source
from orchestrator.learning.memory.own_logs import default_tips, is_log_place, own_logs
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.memory.sync import Sync
from orchestrator.state.provenance import Provenance
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.system.identity import Checkout
from orchestrator.system.project import Project
from orchestrator.system.text import digest

_MOST_VERSIONS = 200


def inherit(memory: Memory, project: Project) -> None:
    step = f"inherited by {memory.identity.label}"
    if (checkout := memory.identity.checkout) and not memory.has_applied(step):
        _Heir(memory, project, checkout).take_over()
        memory.note_applied(step)


class _Heir:
    def __init__(self, memory: Memory, project: Project, checkout: Checkout) -> None:
        self._memory, self._project, self._first = memory, project, checkout.first
        self._provenance = Provenance(checkout)
        self._sources = memory.sources_of(checkout.first)
        self._runs = [s.name.removeprefix("run ") for s in self._sources if s.kind == "journal"]

    def take_over(self) -> None:
        memory, archive = self._memory, self._memory.archive
        reviews = self._take_marks()
        records = filter(None, map(archive.load, self._sources))
        ours = [record for record in records if self._is_ours(record)]
        with memory.merging() as merger:
            for record in ours:
                taken = replace(record, source=replace(record.source, project=memory.project))
                archive.save(taken)
                merger.put(taken)
        # A log that is still there is read again, which keeps only the pieces that it still has.
        names = {record.source.name for record in ours if record.source.kind == "progress"}
        logs = [self._logs[name] for name in sorted(names) if name in self._logs]
        Sync(memory, Distiller(memory, self._project.notify)).update(logs)
        memory.drop([*(record.source for record in ours), *reviews])
        memory.catch_up(self._project.notify)

    def _take_marks(self) -> list[Source]:
        """Returns the sources of the objections that moved."""
        archive, moved = self._memory.archive, []
        for mark in filter(None, map(archive.read_mark, sorted(archive.mark_names()))):
            if mark.get("project") != self._first or not self._is_our_mark(mark):
                continue
            details = {
                k: v for k, v in mark.items() if k not in ("version", "kind", "project", "key")
            }
            archive.mark(mark["kind"], self._memory.project, mark["key"], **details)
            if mark["kind"] in (
                "review",
                "folder",
            ):  # What was forgotten stays so for siblings too.
                archive.unmark(mark["kind"], self._first, mark["key"])
            if mark["kind"] == "review":
                moved.append(Source(self._first, mark["url"], "review"))
        return moved

    def _is_our_mark(self, mark: Mark) -> bool:
        match mark:
            case {"kind": "review", "key": str(key), "url": str(url)}:
                pull = key.partition(" ")[0]
                return self._provenance.hosts(url) or pull in self._pulls or not self._has_sibling
            case {"kind": "folder", "key": str(name)}:
                return self._is_our_path(name)
        return mark.get("kind") in ("forget", "credit") and "key" in mark

    def _is_ours(self, record: Record) -> bool:
        name, kind = record.source.name, record.source.kind
        if kind == "journal":
            return self._provenance.made_run(name.removeprefix("run ")) is not False
        # A branch's name comes before the colon.
        if kind == "progress" and is_log_place(self._project, path := name.rpartition(":")[2]):
            return path == name and (name in self._logs or self._was_our_log(record))
        return self._is_our_path(name)

    def _is_our_path(self, name: str) -> bool:
        if name.startswith("/"):
            return not self._provenance.is_anothers(self._runs)
        return not self._has_sibling or (self._project.root / name).exists()

    def _was_our_log(self, record: Record) -> bool:
        """A deleted one keeps its lessons if the default branch had it, or no branch could have."""
        project, name = self._project, record.source.name
        is_from_a_commit = bool(re.search(r"[0-9a-f]{40}", record.stamp))
        if project.relative(project.root / name) is None or project.ignores(project.root / name):
            return not is_from_a_commit and not self._has_sibling
        tips = default_tips(project)
        commits = tips and project.git.ask("rev-list", f"-{_MOST_VERSIONS}", *tips, "--", name)
        texts = (project.git.read(commit, name) for commit in (commits or "").split())
        return any(text is not None and digest(text) == record.digest for text in texts)

    @cached_property
    def _logs(self) -> dict[str, Document]:
        return {log.name: log for log in own_logs(self._project)}

    @cached_property
    def _pulls(self) -> set[str]:
        return {fate.url for fate in load_pull_requests(self._project.state_dir)}

    @cached_property
    def _has_sibling(self) -> bool:
        return any(self._provenance.made_run(run) is False for run in self._runs)
