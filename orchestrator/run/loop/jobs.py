"""The threads of a run: one for each agent at work, and one that lands work, a piece at a time."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Self

from orchestrator.gate.trees.workspace import Workspace
from orchestrator.run.loop.handing_in import HandedIn
from orchestrator.state.task import Task

# A signal that reaches another thread is handled only once the main one wakes.
_SECONDS_BETWEEN_WAKINGS = 0.5


@dataclass(frozen=True)
class Step:
    task: Task
    job: int | None
    """None at the gate."""
    outcome: Future[HandedIn | None]


class Jobs:
    """Only the main thread calls it. Leaving it ends all that is still under way."""

    def __init__(self, workspace: Workspace) -> None:
        self.steps: dict[str, Step] = {}
        """What is under way, by the task's id."""
        self._workspace = workspace
        self._count = workspace.project.config.jobs
        self._agents = ThreadPoolExecutor(self._count, "job")
        self._gate = ThreadPoolExecutor(1, "gate")
        self._last_tasks = dict.fromkeys(range(1, self._count + 1), "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        stopping = self._workspace.stopping
        stopping.begin(by_user=kind is KeyboardInterrupt)
        for pool in (self._gate, self._agents):
            pool.shutdown(cancel_futures=True)
        stopping.clear()

    def free_job(self, task: Task) -> int | None:
        """The one whose tree last held this task, if it is free."""
        if self._count == 1 and self.steps:  # Each task then starts from the one before it.
            return None
        taken = {step.job for step in self.steps.values()}
        free = [job for job in self._last_tasks if job not in taken]
        return min(free, key=lambda job: self._last_tasks[job] != task.id, default=None)

    def start(self, task: Task, job: int, work: Callable[[], HandedIn | None]) -> None:
        self._last_tasks[job] = task.id
        self.steps[task.id] = Step(task, job, self._agents.submit(self._as_job, job, work))

    def send_to_gate(self, task: Task, work: Callable[[], None]) -> None:
        self.steps[task.id] = Step(task, None, self._gate.submit(self._unless_stopping, work))

    def _as_job(self, job: int, work: Callable[[], HandedIn | None]) -> HandedIn | None:
        self._workspace.take_job(job)
        return self._unless_stopping(work)

    def _unless_stopping(self, work: Callable[[], HandedIn | None]) -> HandedIn | None:
        self._workspace.stopping.check()
        return work()

    def next_ended(self) -> Step:
        outcomes = [step.outcome for step in self.steps.values()]
        while not wait(outcomes, _SECONDS_BETWEEN_WAKINGS, FIRST_COMPLETED).done:
            continue
        return self.steps.pop(next(name for name, s in self.steps.items() if s.outcome.done()))
