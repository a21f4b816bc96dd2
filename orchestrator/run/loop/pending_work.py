"""A task's unlanded work: taken from an agent's tree, and kept for the gate or the next attempt."""

from collections.abc import Collection
from dataclasses import dataclass

from orchestrator.adapters.agents.protocol import Reply
from orchestrator.core.settings import CONFIG_NAME
from orchestrator.gate.trees.local_files import AGENT_SETTINGS
from orchestrator.gate.trees.replay import replay
from orchestrator.gate.trees.store import GitStore, is_disk_full
from orchestrator.gate.trees.tree import Tree
from orchestrator.gate.verdict import Rejection
from orchestrator.learning.memory.forgetting import untouchable_paths
from orchestrator.run.loop.given_tests import load_files
from orchestrator.state.events import Accepted, Answer, FirstWorkStands, HandedIn
from orchestrator.state.journal import Journal
from orchestrator.state.patches import load_patch, patch_path, save_patch
from orchestrator.system.git import GitError
from orchestrator.system.project import Project


@dataclass(frozen=True)
class Unlanded:
    parent: str
    tree: str


class PendingWork:
    def __init__(self, journal: Journal, store: GitStore) -> None:
        self._journal = journal
        self._store = store
        self._work: dict[str, Unlanded] = {}

    def take(
        self,
        task_id: str,
        tree: Tree,
        parent: str,
        untouchable: Collection[str],
        answer: Answer,
        reply: Reply,
    ) -> Unlanded | Rejection:
        try:
            left, kept_out = tree.snapshot()
        except GitError as error:
            if is_disk_full(error):
                raise
            return Rejection("unreadable", "Git cannot read the tree.", error.stderr)
        kept = without_changes_to(untouchable, self._store, parent, left)
        work = Unlanded(parent, self.with_given_tests(task_id, kept))
        work = self._work[task_id] = (
            self._unless_it_lost_a_conflict(task_id, work) if reply.trouble else work
        )
        intact = save_patch(self._journal, task_id, self._store.patch(work.parent, work.tree))
        complete = intact and not (reply.trouble or kept_out)
        self._journal.record(HandedIn(task_id, answer, complete, work.parent))
        return Rejection(*kept_out) if kept_out else work

    def with_given_tests(self, task_id: str, tree: str) -> str:
        """A repair's tests are the reviewer's versions, whatever its agent made of them."""
        return self._store.overlay(tree, load_files(self._journal, self._store, task_id))

    def _unless_it_lost_a_conflict(self, task_id: str, work: Unlanded) -> Unlanded:
        """Keeps the earlier work if a call was cut short before it touched that work's conflicts.
        The tree then has only the branch's side of them."""
        if (earlier := self.of(task_id, work.parent)) is None:
            return work
        given = replay(self._store, earlier.parent, earlier.tree, work.parent)
        return earlier if given.conflicts and given.tree == work.tree else work

    def of(self, task_id: str, tip: str) -> Unlanded | None:
        if not (handed_in := self._journal.history.tasks[task_id].handed_in):
            return None
        if task_id in self._work:
            return self._work[task_id]
        if (patch := load_patch(self._journal, task_id)) is None:
            return None
        for parent in filter(None, (handed_in.parent, tip)):  # Git may have pruned the first.
            if self._store.git.commit_of(parent) and (tree := self._store.apply(parent, patch)):
                return Unlanded(parent, tree)
        return None

    def keep_as_first(self, task_id: str, work: Unlanded) -> None:
        save_patch(self._journal, task_id, self._store.patch(work.parent, work.tree), "first")

    def hand_in_first(self, task_id: str, why: str) -> bool:
        """Goes back to the work from before the try for stronger tests, if one is open."""
        if (first := self._journal.history.tasks[task_id].strengthening) is None:
            return False
        if (patch := load_patch(self._journal, task_id, "first")) is None:
            return False
        self._work.pop(task_id, None)
        save_patch(self._journal, task_id, patch)
        self._journal.record(FirstWorkStands(task_id, why))
        self._journal.record(HandedIn(task_id, first.answer, True, first.parent))
        return True

    def forget(self, task_id: str) -> None:
        patch_path(self._journal, task_id, "first").unlink(missing_ok=True)
        self._work.pop(task_id, None)
        patch_path(self._journal, task_id).unlink(missing_ok=True)


def untouchable_files(project: Project, may_change: Collection[str] = ()) -> set[str]:
    """An agent's changes to these are dropped, since they would change how it is judged or run."""
    config = project.relative(project.config_path) if project.config_path else None
    settings = {config or CONFIG_NAME, CONFIG_NAME, *AGENT_SETTINGS} - set(may_change)
    return {*settings, *untouchable_paths(project)}


def without_changes_to(paths: Collection[str], store: GitStore, parent: str, tree: str) -> str:
    undone = {change.path: change.old for change in store.changes(parent, tree)}
    return store.overlay(tree, {path: old for path, old in undone.items() if path in paths})


def save_accepted(journal: Journal, store: GitStore, accepted: Accepted) -> bool:
    """Keeps the work of a commit that is leaving the branch, without our own files."""
    files = accepted.files
    patch = store.patch(accepted.parent, accepted.commit, files) if files else b""
    return save_patch(journal, accepted.task, patch)
