"""What a run's events add up to."""

from collections import defaultdict
from dataclasses import dataclass, field

from orchestrator.state import events
from orchestrator.state.analysis import Priority
from orchestrator.state.costs import Charge, Cost, added_up, charge_in

# An attempt that came to nothing through no fault of the agent's gives its iteration back.
_ITERATIONS: dict[type[events.Event], int] = {
    events.AttemptStarted: 1,
    events.AttemptVoid: -1,
    events.Conflicted: -1,
    events.ProbesSurvived: -1,
}


def iterations_of(event: events.Event) -> int:
    return _ITERATIONS.get(type(event), 0)


def seconds_of(event: events.Event) -> float:
    """The working time that it adds. The wait between two commands is none."""
    if isinstance(event, events.Started):
        return event.unrecorded_seconds
    return 0 if isinstance(event, events.Resumed) else event.worked


@dataclass
class TaskHistory:
    rejections: list[events.Rejected] = field(default_factory=list)
    """Every attempt that was turned down, for the record."""
    attempts_used: int = 0
    """The rejections that count against `maxAttempts`: those since the task was last reopened."""
    attempts_started: int = 0
    log: str = ""
    """The latest attempt's folder."""
    conflicts: int = 0
    """How often its work went back for not fitting the branch, since it was last reopened."""
    running: bool = False
    handed_in: events.HandedIn | None = None
    """The latest work, whose patch is saved."""
    awaits_verdict: bool = False
    accepted: events.Accepted | None = None
    landed: bool = False
    blocked: events.Blocked | None = None
    skills_given: dict[str, str] = field(default_factory=dict)
    """The tier of each skill that one of its prompts held."""
    lessons_given: set[str] = field(default_factory=set)
    hint: str = ""
    """What a person said on giving it another go."""
    broke: set[str] = field(default_factory=set)
    """Done tasks that an earlier commit of this task turned out to break."""
    had_survivors: bool = False
    """Its work has gone back for stronger tests, which happens only once."""
    strengthening: events.ProbesSurvived | None = None
    """Set while that try is open."""

    @property
    def last_rejection(self) -> events.Rejected | None:
        return self.rejections[-1] if self.attempts_used else None


@dataclass
class ReviewRound:
    answer: events.ReviewAnswered
    findings: tuple[events.TriedFinding, ...] | None = None
    """None until their commands have been run."""


@dataclass
class Spent:
    iterations: int = 0
    seconds: float = 0
    charges: dict[str, Charge] = field(default_factory=dict)
    """By call."""

    @property
    def cost(self) -> Cost | None:
        return added_up(charge.cost for charge in list(self.charges.values()))


@dataclass
class History:
    started: events.Started | None = None
    fell_back: events.FellBack | None = None
    allowances: set[events.Allowance] = field(default_factory=set)
    analysed: events.Analysed | None = None
    cited: events.Cited | None = None
    prd: events.PrdWritten | None = None
    plan: events.Planned | None = None
    branch: events.Branched | None = None
    first_baseline: events.BaselineTaken | None = None
    baseline: events.BaselineTaken | None = None
    tasks: defaultdict[str, TaskHistory] = field(default_factory=lambda: defaultdict(TaskHistory))
    accepted: list[events.Accepted] = field(default_factory=list)
    """Those that landed, in order, without those that were taken back."""
    our_commits: set[str] = field(default_factory=set)
    taking_back: events.TakingBack | None = None
    flaky: set[str] = field(default_factory=set)
    """Commands, and the ids of tests."""
    rechecked: events.Rechecked | None = None
    reviews: list[ReviewRound] = field(default_factory=list)
    not_reviewed: events.NotReviewed | None = None
    """Since the latest answer."""
    criteria: events.CriteriaTried | None = None
    prompt_committed: events.PromptCommitted | None = None
    ended: events.Ended | None = None
    described: events.Described | None = None
    published: events.Published | None = None
    total: Spent = field(default_factory=Spent)
    budget: Spent = field(default_factory=Spent)
    """What counts against the limits. A new allowance, or work after a complete plan, resets it."""
    iterations_since_rest: int = 0
    """Since the loop last ended by itself, which is what the N of `compound loop N` counts."""
    calls: int = 0
    last_event_at: float = 0

    @property
    def command(self) -> events.CommandName | None:
        return self.started.command if self.started else None

    @property
    def latest_commands_end(self) -> events.Ended | None:
        """None while that command is at work, and if it was killed."""
        is_its_own = self.started and self.ended and self.ended.seq > self.started.seq
        return self.ended if is_its_own else None

    @property
    def end_reason(self) -> events.EndReason | None:
        return self.ended.reason if self.ended else None

    @property
    def priority(self) -> Priority | None:
        """The one that the run took up, in words that may be published."""
        return self.analysed.shared.first if self.analysed else None

    @property
    def private_priority(self) -> Priority | None:
        """The same one as the analysis gave it, with all that it quotes."""
        return self.analysed.analysis.first if self.analysed else None

    @property
    def branch_name(self) -> str | None:
        return self.branch.name if self.branch else None

    @property
    def is_review(self) -> bool:
        return bool(self.plan and self.plan.origin == "review")

    @property
    def is_whole_run(self) -> bool:
        """It wrote its own plan, which lives on its branch."""
        return bool(self.plan and self.plan.origin == "run")

    @property
    def has_changed_files(self) -> bool:
        return any(event.files for event in self.accepted)

    @property
    def passed_checks(self) -> set[str]:
        """Those that passed on the commit of some task."""
        return {name for event in self.accepted for name, ok in event.checks.items() if ok}

    @property
    def red_checks(self) -> list[str]:
        """Those that failed before any change, and that no task has mended."""
        mended = self.passed_checks
        return [name for name in self.baseline.red if name not in mended] if self.baseline else []

    @property
    def latest_checks(self) -> events.BaselineTaken | events.Accepted | None:
        """The last event that says how the checks stand."""
        last = self.accepted[-1] if self.accepted else None
        is_later = last and last.blind_spots and self.baseline and last.seq > self.baseline.seq
        return last if is_later else self.baseline

    @property
    def cost(self) -> Cost | None:
        return self.total.cost

    @property
    def unpriced_calls(self) -> int:
        return sum(charge.cost is None for charge in self.total.charges.values())

    def apply(self, event: events.Event) -> None:
        self.last_event_at = event.at
        self.iterations_since_rest += iterations_of(event)
        for spent in (self.total, self.budget):
            spent.iterations += iterations_of(event)
            spent.seconds += seconds_of(event)
        match event:
            case events.TaskEvent():
                self._apply_to_task(event, self.tasks[event.task])
            case events.Started():
                self._start(event)
            case events.FellBack():
                self.fell_back = event
            case events.Analysed():
                self.analysed = event
            case events.Cited():
                self.cited = event
            case events.PrdWritten():
                self.prd = event
            case events.Planned():
                self.plan = event
            case events.Branched():
                self.branch = event
            case events.BaselineTaken():
                self.baseline = event
                self.first_baseline = self.first_baseline or event
            case events.Spending():
                charge = charge_in(event, self.started.night if self.started else None)
                self.total.charges[charge.call] = self.budget.charges[charge.call] = charge
                self.calls += isinstance(event, events.Called)
            case events.Flaky():
                self.flaky.update(event.tests or [event.command])
            case events.TakingBack():
                self.taking_back = event
                self.our_commits.add(event.commit)
            case events.TakenBack():
                self.taking_back = None
            case events.Rechecked():
                self.rechecked = event
            case events.ReviewAnswered():
                self.reviews.append(ReviewRound(event))
                self.not_reviewed = None
            case events.NotReviewed():
                self.not_reviewed = event
            case events.FindingsTried() if self.reviews:
                self.reviews[-1].findings = event.findings
            case events.CriteriaTried():
                self.criteria = event
            case events.PromptCommitted():
                self.prompt_committed = event
            case events.Ended():
                self._end(event)
            case events.Described():
                self.described = event
            case events.Published():
                self.published = event

    def _apply_to_task(self, event: events.TaskEvent, task: TaskHistory) -> None:
        task.running = isinstance(event, events.AttemptStarted | events.HandedIn)
        task.awaits_verdict = isinstance(event, events.HandedIn) and event.complete
        match event:
            case events.AttemptStarted():
                self.ended = None
                task.attempts_started += 1
                task.log = event.log
                task.skills_given.update(event.skills)
                task.lessons_given.update(event.lessons)
            case events.Conflicted():
                task.conflicts += 1
            case events.ProbesSurvived():
                task.had_survivors, task.strengthening = True, event
            case events.FirstWorkStands():
                task.strengthening = None
            case events.HandedIn():
                task.handed_in = event
            case events.Rejected():
                task.rejections.append(event)
                task.attempts_used += 1
                task.broke.update(event.broke)
                self._withdraw(task)
            case events.Accepted():
                self._withdraw(task)
                task.accepted = event
                self.our_commits.add(event.commit)
            case events.Landed() if task.accepted:
                task.landed = True
                self.accepted.append(task.accepted)
            case events.Withdrawn():
                self._withdraw(task)
            case events.Blocked():
                task.blocked = event
            case events.Reopened():
                task.blocked, task.attempts_used, task.handed_in = None, 0, None
                task.conflicts, task.had_survivors, task.strengthening = 0, False, None
                task.hint = event.hint or task.hint

    def _withdraw(self, task: TaskHistory) -> None:
        if task.landed and task.accepted:
            self.accepted.remove(task.accepted)
        task.accepted, task.landed, task.strengthening = None, False, None

    def _start(self, event: events.Started) -> None:
        # Not at the end itself, so that a run that is finishing still shows what it used.
        if ended := self.latest_commands_end:
            if ended.reason not in ("interrupted", "error"):
                self.iterations_since_rest = 0
            if ended.reason == "complete":
                self.budget = Spent()
        self.started = event
        self._nothing_is_running()
        if event.allowance and event.allowance not in self.allowances:
            self.allowances.add(event.allowance)
            self.budget = Spent()

    def _end(self, event: events.Ended) -> None:
        self.ended = event
        self._nothing_is_running()
        if event.reason == "continued":
            self.allowances.clear()

    def _nothing_is_running(self) -> None:
        for task in self.tasks.values():
            task.running = False
