"""What a run is doing: a line for each event worth telling, and its state at this moment."""

from dataclasses import asdict, dataclass
from typing import Any

from orchestrator.cli.views.attempts import attempts_in
from orchestrator.core.text import count, one_line, shorten
from orchestrator.run.loop.giving_up import last_attempt
from orchestrator.state import events
from orchestrator.state.activity import latest_step
from orchestrator.state.costs import Cost, cost_to_json
from orchestrator.state.journal import Journal
from orchestrator.state.times import clock, day, span
from orchestrator.system.config import PHASES, Config


@dataclass(frozen=True)
class AttemptUnderWay:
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
class RunProgress:
    stage: str
    doing: str
    """What an agent is doing for the stage, outside any task."""
    agents: tuple[AttemptUnderWay, ...]
    budget: BudgetUse

    def lines(self) -> list[str]:
        doing = [f"        {self.doing}"] if self.doing else []
        return [f"Now:    {self.stage}", *doing, f"Budget: {self.budget}"]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def progress_line(event: events.Event) -> str | None:
    line = _describe(event)
    return line and shorten(one_line(line), 400)


def _describe(event: events.Event) -> str | None:
    match event:
        case events.Started(at=at):
            return f"Started on {day(at)}"
        case events.Stage(text=text):
            return text
        case events.Preparing(commit=commit):
            return f"Setting up a fresh tree at {commit[:8]}, and checking it as it is"
        case events.BaselineTaken(red=red, failing_tests=tests) if red:
            return f"Already failing, so no task is blamed: {', '.join([*red, *tests])}"
        case events.Analysed(analysis) if analysis.first:
            return f"Priority: {analysis.first.priority_item}"
        case events.SentBack(why=why, last=False):
            return f"Answer sent back: {why}"
        case events.Planned(tasks=tasks, branch=branch):
            return f"Plan: {count(tasks, 'task')} on {branch}"
        case events.AttemptStarted(task=task, title=title, attempt=attempt):
            return f"{task} {title}" + (f" (attempt {attempt})" if attempt > 1 else "")
        case events.Rejected(kind="blocked" | "disputed"):
            return None  # The next event says it.
        case events.Rejected(task=task, summary=summary, promised=promised):
            claim = "claimed to be complete, and was rejected" if promised else "rejected"
            return f"{task} {claim}: {summary}"
        case events.Accepted(task=task, left_out=[_, *_] as paths):
            return f"{task}: a check objects to {', '.join(paths)}, which stays uncommitted"
        case events.Landed(task=task, commit=commit, grade=grade):
            return f"{task} done, {grade} ({commit[:8]})"
        case events.Conflicted(task=task, files=files):
            return f"{task} goes back to its agent, for conflicts in {', '.join(files)}"
        case events.ProbesSurvived(task=task, survivors=survivors):
            missed = count(len(survivors), "probe")
            places = ", ".join(f"{each.path}:{each.line}" for each in survivors)
            return f"{task} passed, but its tests missed {missed} ({places}), so it goes back once"
        case events.FirstWorkStands(task=task, why=why):
            return f"{task} keeps its first tests. {why}"
        case events.Withdrawn(task=task):
            return f"{task} is open again, since the branch changed"
        case events.Blocked(task=task, why=why):
            return f"{task} blocked. {why}"
        case events.TakingBack(tasks=tasks):
            return f"Taking back {', '.join(tasks)}"
        case events.Flaky(tests=[_, *_] as tests):
            return f"Flaky, so they prove nothing and blame no task: {', '.join(tests)}"
        case events.Flaky(command=command):
            return f"Flaky: `{command}` both failed and passed on the same code"
        case events.Waiting(why=why, until=until):
            return f"Waiting until {clock(until)} ({why})"
        case events.FellBack(to=to, instead_of=instead_of):
            return f"{to} takes over, since {instead_of} is at its usage limit"
        case events.Denied(subject=subject, steps=steps):
            return f"{subject}: the agent was denied {'; '.join(steps)}"
        case events.Reopened(task=task, hint=hint):
            return f"{task} gets another go" + (", with your hint" if hint else "")
        case events.NotReviewed(why=why):
            return f"Nobody reviewed it, so the gate's verdict stands. {why}"
        case events.FindingsTried(findings=findings):
            counted = [f"{found.repair} {found.title}" for found in findings if found.repair]
            idle = len(findings) - len(counted)
            others = f" ({count(idle, 'finding')} did not count)" if idle else ""
            return f"Second opinion: {'; '.join(counted) or 'nothing to repair'}{others}"
        case events.CriteriaTried(criteria=[_, *_] as criteria):
            shown = sum(criterion.is_shown for criterion in criteria)
            return f"Criteria shown by a test: {shown} of {len(criteria)}"
        case events.Learned(lessons=[first, *others]):
            return f"Learned: {shorten(first, 300)}" + f" (and {len(others)} more)" * bool(others)
        case events.SkillMoved(name=name, before=before, to=after, why=why):
            return f"Skill {name}: {before or 'new'} -> {after}. {why}"
    return None


def progress_of(journal: Journal, config: Config, at: float) -> RunProgress:
    elapsed = journal.seconds_worked()
    agents = tuple(_under_way(journal, config, elapsed))
    stage, since = _stage(journal, agents, at)
    # A call that belongs to no task logs its steps under the name of its phase.
    steps = [step for phase in PHASES if (step := latest_step(journal, phase, since))]
    doing = max(steps, key=lambda step: step.at).text if steps else ""
    return RunProgress(stage, doing, agents, _budget(journal, config, elapsed))


def _under_way(journal: Journal, config: Config, elapsed: float) -> list[AttemptUnderWay]:
    works = []
    for attempt in {attempt.task: attempt for attempt in attempts_in(journal.events)}.values():
        record = journal.history.tasks[attempt.task]
        if not record.running:
            continue
        step = latest_step(journal, attempt.task, attempt.began)
        doing = step.text if step else "the agent is at work"
        doing = "its work is at the gate" if attempt.handed_in else doing
        last = last_attempt(attempt.number, record, config)
        seconds = round(elapsed - attempt.start, 1)
        works.append(AttemptUnderWay(attempt.task, attempt.number, last, seconds, doing))
    return works


def _stage(journal: Journal, agents: tuple[AttemptUnderWay, ...], at: float) -> tuple[str, float]:
    """The current stage in words, and the time at which it began."""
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
