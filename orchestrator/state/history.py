"""What a run's events add up to. docs/formats.md lists the events."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from orchestrator.state.costs import Charge, Cost, added_up, charge_in

Event = dict[str, Any]
"""Its `at` is for showing. Order events by `seq`, and measure with `elapsed`."""

# Other events may name a task too, and say nothing of where it stands.
_STEPS_OF_A_TASK = {
    "attempt_started", "attempt_void", "handed_in", "conflicted", "rejected", "accepted", "landed",
    "withdrawn", "blocked", "reopened",
}  # fmt: skip
# An attempt that came to nothing through no fault of the agent's gives its iteration back.
_ITERATIONS = {"attempt_started": 1, "attempt_void": -1, "conflicted": -1}


@dataclass
class TaskHistory:
    rejections: list[Event] = field(default_factory=list)
    """Every attempt that was turned down, for the record."""
    attempts_used: int = 0
    """The rejections that count against `maxAttempts`: those since the task was last reopened."""
    attempts_started: int = 0
    log: str = ""
    """The latest attempt's folder."""
    conflicts: int = 0
    """How often its work went back for not fitting the branch, since it was last reopened."""
    running: bool = False
    handed_in: Event | None = None
    """The latest work, whose patch is saved."""
    awaits_verdict: bool = False
    accepted: Event | None = None
    landed: bool = False
    blocked: Event | None = None
    skills_given: dict[str, str] = field(default_factory=dict)
    """The tier of each skill that one of its prompts held."""
    lessons_given: set[str] = field(default_factory=set)
    hint: str = ""
    """What a person said on giving it another go."""
    broke: set[str] = field(default_factory=set)
    """Done tasks that an earlier commit of this task turned out to break."""

    @property
    def last_rejection(self) -> Event | None:
        return self.rejections[-1] if self.attempts_used else None


@dataclass
class Spent:
    iterations: int = 0
    seconds: float = 0
    charges: dict[str, Charge] = field(default_factory=dict)
    """By call."""

    @property
    def cost(self) -> Cost | None:
        return added_up(charge.cost for charge in list(self.charges.values()))

    def charge(self, event: Event) -> None:
        """Adds the event's iterations. Its time depends on the event before it."""
        self.iterations += _ITERATIONS.get(event["event"], 0)


@dataclass
class History:
    started: Event | None = None
    reports: set[str] = field(default_factory=set)
    """Digests of the reports that led to this run."""
    analysis: Event | None = None
    prd: str = ""
    plan: Event | None = None
    branch: Event | None = None
    first_baseline: Event | None = None
    baseline: Event | None = None
    tasks: defaultdict[str, TaskHistory] = field(default_factory=lambda: defaultdict(TaskHistory))
    accepted: list[Event] = field(default_factory=list)
    """In order, without those that were taken back."""
    our_commits: set[str] = field(default_factory=set)
    taking_back: Event | None = None
    flaky: set[str] = field(default_factory=set)
    rechecked: Event | None = None
    ended: Event | None = None
    described: Event | None = None
    published: Event | None = None
    total: Spent = field(default_factory=Spent)
    budget: Spent = field(default_factory=Spent)
    """What counts against the limits. It starts anew with a new report, or a complete plan."""
    iterations_since_rest: int = 0
    """Since the loop last ended by itself, which is what the N of `compound loop N` counts."""
    calls: int = 0
    last_event_at: float = 0

    @property
    def branch_name(self) -> str | None:
        return str(self.branch["name"]) if self.branch else None

    @property
    def is_review(self) -> bool:
        return bool(self.plan and self.plan["origin"] == "review")

    @property
    def is_whole_run(self) -> bool:
        """It wrote its own plan, which lives on its branch."""
        return bool(self.plan and self.plan["origin"] == "run")

    @property
    def cost(self) -> Cost | None:
        return self.total.cost

    @property
    def unpriced_calls(self) -> int:
        return sum(charge.cost is None for charge in self.total.charges.values())

    def apply(self, event: Event) -> None:
        if event["event"] not in ("started", "resumed") and self.last_event_at:
            # Earlier releases noted only the time of day.
            self._spend_time(event.get("worked", max(0, event["at"] - self.last_event_at)))
        self.last_event_at = event["at"]
        self.total.charge(event)
        self.budget.charge(event)
        self.iterations_since_rest += _ITERATIONS.get(event["event"], 0)
        if event["event"] in _STEPS_OF_A_TASK:
            self._apply_to_task(event, self.tasks[event["task"]])
            return
        match event["event"]:
            case "started":
                self.started = event
                self._spend_time(event["unrecorded_seconds"])
                if event.get("report") and event["report"] not in self.reports:
                    self.reports.add(event["report"])
                    self.budget = Spent()
                self._nothing_is_running()
            case "analysed":
                self.analysis = event
            case "prd_written":
                self.prd = event["text"]
            case "planned":
                self.plan = event
            case "branched":
                self.branch = event
            case "baseline":
                self.baseline = event
                self.first_baseline = self.first_baseline or event
            case "spending" | "called":
                started = self.started or {}
                charge = charge_in(event, self.calls, started.get("night") or started.get("report"))
                self.total.charges[charge.call] = self.budget.charges[charge.call] = charge
                self.calls += event["event"] == "called"
            case "flaky":
                self.flaky.add(event["command"])
            case "taking_back":
                self.taking_back = event
                self.our_commits.add(event["commit"])
            case "taken_back":
                self.taking_back = None
            case "rechecked":
                self.rechecked = event
            case "ended":
                self._end(event)
            case "described":
                self.described = event
            case "published":
                self.published = event

    def _apply_to_task(self, event: Event, task: TaskHistory) -> None:
        task.running = event["event"] in ("attempt_started", "handed_in")
        task.awaits_verdict = event["event"] == "handed_in" and event["complete"]
        match event["event"]:
            case "attempt_started":
                self.ended = None
                task.attempts_started += 1
                task.log = event.get("log", "")
                task.skills_given.update(event.get("skills", {}))
                task.lessons_given.update(event.get("lessons", ()))
            case "conflicted":
                task.conflicts += 1
            case "handed_in":
                task.handed_in = event
            case "rejected":
                task.rejections.append(event)
                task.attempts_used += 1
                task.broke.update(event.get("broke", ()))
                self._withdraw(task)
            case "accepted":
                self._withdraw(task)
                task.accepted = event
                self.our_commits.add(event["commit"])
            case "landed" if task.accepted:
                task.landed = True
                self.accepted.append(task.accepted)
            case "withdrawn":
                self._withdraw(task)
            case "blocked":
                task.blocked = event
            case "reopened":
                task.blocked, task.attempts_used, task.handed_in = None, 0, None
                task.conflicts = 0
                task.hint = event.get("hint") or task.hint

    def _withdraw(self, task: TaskHistory) -> None:
        if task.landed and task.accepted:
            self.accepted.remove(task.accepted)
        task.accepted, task.landed = None, False

    def _end(self, event: Event) -> None:
        self.ended = event
        self._nothing_is_running()
        if event["reason"] not in ("interrupted", "error"):
            self.iterations_since_rest = 0
        if event["reason"] == "continued":
            self.reports.clear()
        if event["reason"] == "complete":
            self.budget = Spent()

    def _nothing_is_running(self) -> None:
        for task in self.tasks.values():
            task.running = False

    def _spend_time(self, seconds: float) -> None:
        self.total.seconds += seconds
        self.budget.seconds += seconds
