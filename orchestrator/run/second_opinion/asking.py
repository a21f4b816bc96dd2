"""Calls the reviewer in a scratch tree, and keeps its answer and the tests that it added."""

from collections.abc import Sequence

from msgspec.structs import replace

from orchestrator.adapters.runners.results import CaseResult
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.gate import Gate
from orchestrator.gate.screening import screen
from orchestrator.gate.trees.store import LINK_MODE, SUBMODULE_MODE, FileChange, is_disk_full
from orchestrator.gate.trees.workspace import Workspace, WorkTree
from orchestrator.run.analysis.passages import cited_passages
from orchestrator.run.calling import AgentCaller, Errand
from orchestrator.run.loop.given_tests import Files, save_files
from orchestrator.run.loop.landing import Lander
from orchestrator.run.second_opinion.answer import MOST_FINDINGS, read_review
from orchestrator.state.events import NotReviewed, ReviewAnswered, Stage
from orchestrator.state.journal import Journal
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.second_opinion import MOST_REMARKS, opinion_of, tests_task_id
from orchestrator.state.task import Task
from orchestrator.system.errors import InvalidAnswer
from orchestrator.system.git import GitError
from orchestrator.system.redaction import redact, redact_output
from orchestrator.system.resources import render

_MOST_FILES = 50
_MOST_TASKS = 40
_LONGEST_DIFF = 60_000
_LONGEST_PRD = 12_000


class Reviewer:
    def __init__(
        self,
        workspace: Workspace,
        journal: Journal,
        gate: Gate,
        caller: AgentCaller,
        lander: Lander,
    ) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._journal = journal
        self._history = journal.history
        self._gate = gate
        self._caller = caller
        self._lander = lander

    def ask(self, tasks: Sequence[Task], base: str) -> ReviewAnswered | NotReviewed:
        """One call, whatever comes of it. `tasks` are the done ones."""
        tip, name = self._lander.tip(), self._caller.agent.name
        self._journal.record(Stage("Asking a fresh agent for a second opinion"))
        scratch, tree = self._scratch_commit(base, tip), self._workspace.reviewers_tree()
        tree.prepare_for_an_agent(scratch)
        prompt = redact(self._prompt(tasks, base, scratch, tree))
        log = f"review/round-{len(self._history.reviews) + 1}"
        reply = self._caller.call(Errand("review", prompt, log, is_optional=True), tree)
        if reply.trouble:
            said = shorten(one_line(redact_output(reply.text)), 200)
            return NotReviewed(tip, f"The reviewer gave no answer: {said or reply.trouble}", True)
        mask = PrivateText(self._workspace.project, tip).mask
        try:
            # A command that only repeats its input would otherwise answer with the example.
            answer = read_review(reply.text.replace(prompt.strip(), ""), tasks, mask, tip, name)
        except InvalidAnswer:
            return NotReviewed(tip, "The reviewer's answer was not in the format asked for.", True)
        files = self._added_tests(tree, scratch, tip)
        save_files(self._journal, self._store, tests_task_id(tip), files)
        return replace(answer, files=tuple(files))

    def _scratch_commit(self, base: str, tip: str) -> str:
        """The work as one commit, without the notes and trailers that hold the author's claims."""
        store = self._store
        store.fetch_missing_files(base)
        as_before = {name: store.entry(base, name) for name in self._lander.own_files.names}
        return store.draft(store.overlay(tip, as_before), base)

    def _prompt(self, tasks: Sequence[Task], base: str, scratch: str, tree: WorkTree) -> str:
        history, store = self._history, self._store
        diff = store.patch(base, scratch, binary=False).decode(errors="replace")
        changed = {change.path for change in store.changes(base, scratch)}
        checks = history.latest_checks
        return render(
            "run/second_opinion/review",
            instructions=self._caller.instructions_for(tree),
            checks=self._workspace.checks,
            already_failing=history.red_checks,
            failing_tests=checks.failing_tests if checks else (),
            examples=list(dict.fromkeys(line for task in tasks for line in task.verify))[:3],
            tests=[test.id for test in self._tests_in(changed)][:20],
            passages=cited_passages(history),
            prd=shorten(self._lander.prd, _LONGEST_PRD),
            goal=self._lander.plan().description,
            tasks=tasks[:_MOST_TASKS],
            not_done=[task for task in self._lander.plan().tasks if not task.passes][:_MOST_TASKS],
            diff=diff[:_LONGEST_DIFF],
            is_cut=len(diff) > _LONGEST_DIFF,
            retired=[test for event in history.accepted for test in event.retired][:30],
            edited=sorted(
                {path for e in history.accepted for path in (*e.edited_tests, *e.advanced)}
            )[:30],
            earlier=[finding for finding in opinion_of(history).findings if finding.counts],
            most_findings=MOST_FINDINGS,
            most_remarks=MOST_REMARKS,
        )

    def _tests_in(self, paths: set[str]) -> list[CaseResult]:
        """Those that prove the change come first, since a long file would crowd them out."""
        proving = {test.id for event in self._history.accepted for test in event.proof}
        tests = self._gate.standing(self._lander.tip()).tests.values()
        touched = [test for test in tests if test.file in paths and test.name]
        return sorted(touched, key=lambda test: test.id not in proving)

    def _added_tests(self, tree: WorkTree, scratch: str, tip: str) -> Files:
        store = self._store
        try:
            left, _ = tree.files.snapshot()
        except GitError as error:
            if is_disk_full(error):
                raise
            return {}
        submission = self._lander.submission(Task(tests_task_id(tip), ""), tip, tip)
        added = submission.protected.added_tests(store.changes(scratch, left))
        files = {}
        for change in list(filter(self._is_plain_test, added))[:_MOST_FILES]:
            assert change.new
            work = store.overlay(tip, {change.path: change.new})
            replaces = any(each.old for each in store.changes(tip, work))
            if replaces or change.path in submission.untouchable:
                continue
            if rejection := screen(store, submission, work):
                self._workspace.project.notify(
                    f"A test file of the reviewer's is left out. {rejection.summary}"
                )
            else:
                files[change.path] = change.new
        return files

    def _is_plain_test(self, change: FileChange) -> bool:
        """A package's `__init__.py` runs before its tests, as a hook does."""
        if change.new is None or change.new.mode in (LINK_MODE, SUBMODULE_MODE):
            return False
        if change.path.endswith("/__init__.py") and self._store.content(change.new).strip():
            return False
        return not self._lander.ledger.protected.can_mute(change.path)
