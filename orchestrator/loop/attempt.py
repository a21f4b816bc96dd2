"""One attempt at a task: a fresh agent works in its tree, and hands in what it leaves there."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from orchestrator.agents.protocol import Reply, Trouble
from orchestrator.errors import BadEnvironment, CompoundError, HeldUp
from orchestrator.files import write_text
from orchestrator.gate.output import useful_part
from orchestrator.gate.verdict import Rejection
from orchestrator.git import GitError
from orchestrator.loop import lessons, skills
from orchestrator.loop.answer import Answer, parse_answer
from orchestrator.loop.driver import call_agent, denied_writing
from orchestrator.loop.landing import BranchMoved, Lander
from orchestrator.loop.patches import load_patch, log_folder, save_patch
from orchestrator.loop.prompt import attempt_prompt
from orchestrator.plan import Plan, Task
from orchestrator.redaction import redact, redact_output
from orchestrator.trees.tree import remove

_MOST_IDLE_FAILURES = 3


@dataclass(frozen=True)
class _Unfinished:
    """What the agent's tree holds."""

    task_id: str
    parent: str
    work: str | None = None


class Attempts:
    def __init__(self, lander: Lander) -> None:
        self._lander = lander
        self._run = lander.run
        self._store = lander.run.workspace.store
        self._bench = lander.run.workspace.agent
        self._in_tree: _Unfinished | None = None
        self._idle_failures: list[str] = []

    def make(self, plan: Plan, task: Task) -> None:
        """Ends with the task landed or the attempt rejected, unless the branch moved under it."""
        journal, record = self._run.journal, self._run.history.tasks[task.id]
        parent = self._lander.tip()
        log = f"{log_folder(task)}/attempt-{len(record.rejections) + 1}"
        self._run.log_gate_to(log)
        work, answer, reply = None, Answer(), Reply("")
        try:
            # What was handed in just before a kill is judged, and not paid for again.
            if record.awaits_verdict and record.handed_in:
                work, answer = self._saved_work(task, parent), Answer(**record.handed_in["answer"])
            if work is None:
                reply = self._let_agent_work(plan, task, parent, log)
                answer = parse_answer("" if reply.trouble else redact_output(reply.text))
                work = self._hand_in(task, parent, answer, reply)
                self._watch_for_a_broken_agent(task, reply, work == self._store.tree_of(parent))
            self._require_finished(reply, answer)
            self._lander.land(task, parent, work, answer)
            self._in_tree = None
        except BranchMoved:
            self._in_tree = None
            journal.record("withdrawn", task=task.id)
        except Rejection as rejection:
            if reply.denied_writes:
                journal.record("attempt_void", task=task.id)
                raise denied_writing(self._run, reply) from rejection
            journal.record(
                "rejected",
                task=task.id,
                kind=rejection.kind,
                summary=rejection.summary,
                output=rejection.output,
                promised=answer.promised,
                work=work,
                unseen=self._unseen_files() if rejection.kind in ("check", "verify") else [],
                log=log,
            )

    def _let_agent_work(self, plan: Plan, task: Task, parent: str, log: str) -> Reply:
        run, own_files = self._run, self._lander.own_files
        record = run.history.tasks[task.id]
        run.check_iterations()
        run.check_time_and_money()
        kept = self._prepare_tree(task, parent)
        for name, text in own_files.for_reading(plan, parent).items():
            self._put(name, redact(text))
        progress = own_files.progress(parent)
        offer, brief = skills.for_task(run, task), lessons.for_task(run, task, progress)
        prompt = attempt_prompt(run, plan, task, own_files.names, offer.text, brief.text, kept)
        run.journal.record(
            "attempt_started",
            task=task.id,
            title=task.title,
            attempt=record.attempts_used + 1,
            skills=offer.tiers,
            lessons=brief.ids,
            log=log,
        )
        try:
            return call_agent(
                run, "repair" if record.last_rejection else "implement", prompt, log, task.id
            )
        except (CompoundError, KeyboardInterrupt) as stop:
            with suppress(Rejection, CompoundError, OSError):  # What was paid for is kept.
                self._hand_in(task, parent, Answer(), Reply("", trouble=Trouble.FAILED))
            if isinstance(stop, BadEnvironment | HeldUp):
                run.journal.record("attempt_void", task=task.id)
            raise

    def _prepare_tree(self, task: Task, parent: str) -> bool:
        """Returns whether the tree holds the last attempt's work."""
        bench, held = self._bench, self._in_tree
        if held and (held.task_id, held.parent) == (task.id, parent):
            work, kept = held.work, True
        else:
            if failure := bench.prepare(parent):
                self._run.check_time_and_money()
                raise BadEnvironment(
                    f"The setup command `{failure.command}` worked in the gate's tree and failed "
                    f"in the agent's:\n{useful_part(failure.finished.output, 1500)}",
                    "Setup must work in two trees at once. $COMPOUND_PORT is a free port.",
                )
            work = self._saved_work(task, parent)
            kept = work is not None
        if work:
            bench.tree.put_files(work)
            bench.setup.bring_up_to_date(work)  # If it fails, the agent is there to mend it.
        self._in_tree = _Unfinished(task.id, parent)
        return kept and work != self._store.tree_of(parent)

    def _put(self, name: str, text: str) -> None:
        tree = self._bench.tree.path
        for folder in (tree / up for up in reversed(Path(name).parents)):
            if folder.is_symlink() or folder.is_file():
                folder.unlink()
        remove(tree / name)
        write_text(tree / name, text)

    def _hand_in(self, task: Task, parent: str, answer: Answer, reply: Reply) -> str:
        try:
            left, oversize = self._bench.tree.snapshot()
        except GitError as error:
            if "No space left" in error.stderr:
                raise
            raise Rejection("unreadable", "Git cannot read the tree.", error.stderr) from error
        untouchable = self._lander.untouchable(task.may_change)
        undone = {c.path: c.old for c in self._store.changes(parent, left) if c.path in untouchable}
        work = self._store.overlay(left, undone)
        self._in_tree = _Unfinished(task.id, parent, work)
        intact = save_patch(self._run.journal, task, self._store.patch(parent, work))
        complete = intact and not (reply.trouble or reply.denied_writes or oversize)
        self._run.journal.record(
            "handed_in", task=task.id, answer=asdict(answer), complete=complete
        )
        if oversize:
            raise Rejection("size", oversize)
        return work

    def _saved_work(self, task: Task, parent: str) -> str | None:
        if not self._run.history.tasks[task.id].handed_in:
            return None
        patch = load_patch(self._run.journal, task)
        return None if patch is None else self._store.apply(parent, patch)

    def _watch_for_a_broken_agent(self, task: Task, reply: Reply, idle: bool) -> None:
        """A custom agent that is logged out can only fail. Failing at everything tells."""
        failed = idle and reply.trouble is Trouble.FAILED
        self._idle_failures = [*self._idle_failures, task.id] if failed else []
        if len(self._idle_failures) == _MOST_IDLE_FAILURES:
            for task_id in dict.fromkeys(self._idle_failures):
                self._run.journal.record("reopened", task=task_id)
            raise BadEnvironment(
                f"The agent failed {_MOST_IDLE_FAILURES} times in a row without changing a file. "
                + useful_part(reply.text, 1000),
                "Try it by hand: it may be logged out, or out of credit.",
            )

    def _require_finished(self, reply: Reply, answer: Answer) -> None:
        if reply.trouble is Trouble.TIMED_OUT:
            raise Rejection("timeout", "The agent ran out of time, or fell silent, and was ended.")
        if reply.trouble:
            raise Rejection("crash", "The agent failed.", useful_part(reply.text, 1500))
        if answer.blocked:
            raise Rejection("blocked", f"The agent says: {answer.blocked}")

    def _unseen_files(self) -> list[str]:
        if self._in_tree is None:
            return []
        ours = self._lander.own_files.names
        paths = self._bench.tree.ignored_additions()
        return [path for path in paths if not any(name.startswith(path) for name in ours)][:10]
