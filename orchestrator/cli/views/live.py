"""What a run is doing at this moment. Its own terminal and `compound status` show the same."""

from dataclasses import asdict, dataclass
from typing import Any

from orchestrator.cli.views.attempts import attempts_in
from orchestrator.cli.views.progress import progress_line
from orchestrator.cli.views.times import span
from orchestrator.core.text import one_line, shorten
from orchestrator.state import events
from orchestrator.state.activity import latest_step
from orchestrator.state.costs import Cost, cost_to_json
from orchestrator.state.journal import Journal
from orchestrator.system.config import Config

# The calls that belong to no task. `loop --prompt` makes the last two.
PHASES = ("analyze", "prd", "tasks", "distill", "brief", "verify-skill", "implement", "repair")


@dataclass(frozen=True)
class Work:
    """An attempt that is under way."""

    task: str
    attempt: int
    max_attempts: int
    seconds: float
    doing: str

    def __str__(self) -> str:
        return f"attempt {self.attempt} of {self.max_attempts}, {span(self.seconds)}: {self.doing}"


@dataclass(frozen=True)
class BudgetUse:
    iterations: int
    max_iterations: int
    seconds: float
    max_seconds: float
    cost_usd: float | None
    cost_is_estimate: bool
    max_cost_usd: float

    def __str__(self) -> str:
        limit = f"${self.max_cost_usd:g}"
        cost = f"{Cost(self.cost_usd or 0, self.cost_is_estimate)} of {limit}"
        return (
            f"{self.iterations} of {self.max_iterations} attempts, "
            f"{span(self.seconds)} of {span(self.max_seconds)}, "
            + (f"cost not reported (limit {limit})" if self.cost_usd is None else cost)
        )


@dataclass(frozen=True)
class Now:
    stage: str
    doing: str
    """What an agent is doing for the stage, outside any task."""
    agents: tuple[Work, ...]
    budget: BudgetUse

    def lines(self) -> list[str]:
        doing = [f"        {self.doing}"] if self.doing else []
        return [f"Now:    {self.stage}", *doing, f"Budget: {self.budget}"]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def now_of(journal: Journal, config: Config, at: float) -> Now:
    elapsed = journal.seconds_worked()
    agents = tuple(_under_way(journal, config, elapsed))
    stage, since = _stage(journal, agents, at)
    steps = [step for phase in PHASES if (step := latest_step(journal, phase, since))]
    doing = max(steps, key=lambda step: step.at).text if steps else ""
    return Now(stage, doing, agents, _budget(journal, config, elapsed))


def _under_way(journal: Journal, config: Config, elapsed: float) -> list[Work]:
    works = []
    for attempt in {attempt.task: attempt for attempt in attempts_in(journal.events)}.values():
        record = journal.history.tasks[attempt.task]
        if not record.running:
            continue
        step = latest_step(journal, attempt.task, attempt.began)
        doing = step.text if step else "the agent is at work"
        doing = "its work is at the gate" if attempt.handed_in else doing
        number, seconds = record.attempts_used + 1, round(elapsed - attempt.start, 1)
        works.append(Work(attempt.task, number, config.max_attempts, seconds, doing))
    return works


def _stage(journal: Journal, agents: tuple[Work, ...], at: float) -> tuple[str, float]:
    """Also returns since when."""
    wait, started = next(reversed(journal.events_of(events.Waiting)), None), journal.history.started
    if wait and started and wait.seq > started.seq and wait.until > at:
        return progress_line(wait) or "", at
    if agents:
        return shorten(f"Working on {one_line(', '.join(work.task for work in agents))}", 200), at
    for event in reversed(journal.events):
        match event:
            case events.Stage() | events.Preparing() | events.TakingBack():
                return progress_line(event) or "", event.at
            case events.Ended() | events.Resumed():
                return "Finishing", event.at
            case events.Started():
                return "Starting", event.at
            case events.BaselineTaken() | events.Planned() if not journal.history.total.iterations:
                return "Setting up the agent's tree", event.at
            case events.BaselineTaken() | events.Planned():
                return "Preparing the next step", event.at
            case events.Landed() | events.Rejected() | events.Conflicted() | events.Blocked():
                return "Preparing the next step", event.at
    return "Starting", at


def _budget(journal: Journal, config: Config, elapsed: float) -> BudgetUse:
    history = journal.history
    asked_for = history.started.iterations if history.started else None
    is_unpriced = history.calls and history.cost is None
    return BudgetUse(
        iterations=history.iterations_since_rest if asked_for else history.budget.iterations,
        max_iterations=asked_for or config.max_iterations,
        seconds=round(history.budget.seconds + elapsed - history.total.seconds, 1),
        max_seconds=config.max_minutes * 60,
        **cost_to_json(None if is_unpriced else history.budget.cost or Cost(0)),
        max_cost_usd=config.max_cost_usd,
    )
