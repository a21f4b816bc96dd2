"""Calls the agent within the budget, and waits or stops when the trouble is not the task's."""

import time
from dataclasses import dataclass, replace

from orchestrator.adapters.agents.protocol import Agent, AgentRequest, Metering, Reply, Trouble
from orchestrator.adapters.prices import load_table
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.trees.workspace import WorkTree
from orchestrator.run.budget import Budget
from orchestrator.run.money import Meter, Money, Payee
from orchestrator.run.turns import MOST_FALSE_STARTS, CallTurn, Hold, Turns
from orchestrator.state.activity import ActivityLog
from orchestrator.state.events import Waiting
from orchestrator.state.journal import Journal
from orchestrator.system.config import Config
from orchestrator.system.errors import BadEnvironment, HeldUp, NotLoggedIn
from orchestrator.system.process import Stopping
from orchestrator.system.redaction import redact, redact_output

_WRITING_PHASES = ("implement", "repair", "review")
_INSTRUCTIONS_CHARACTERS = 30_000
_FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 900
_SECONDS_BETWEEN_TURNS = 0.05
# For an agent that keeps to its budget to say so, and to report its own figure.
_SECONDS_TO_END_ITSELF = 2
_MAY_HAVE_WORKED = (None, Trouble.TIMED_OUT, Trouble.FAILED)


@dataclass(frozen=True)
class Errand:
    """What an agent is called for."""

    phase: str
    prompt: str
    log: str
    """The folder for its prompt, its output and its answer."""
    task_id: str | None = None
    model: str | None = None
    """None for the phase's model in the config, and empty for the agent's own choice."""
    is_optional: bool = False
    """The work can do without it, so an agent that cannot start is not tried again."""


class AgentCaller:
    """All the jobs of a run share one, each from its own thread."""

    def __init__(
        self, agent: Agent, config: Config, journal: Journal, budget: Budget, stopping: Stopping
    ) -> None:
        self.agent = agent
        self.turns = Turns(budget.money.left_usd)
        self._config = config
        self._journal = journal
        self._budget = budget
        self._stopping = stopping

    def call(self, errand: Errand, tree: WorkTree) -> Reply:
        """Returns an answer, or a failure that is the attempt's own: it timed out, or crashed."""
        errand = replace(errand, prompt=redact(errand.prompt))
        self._journal.log(f"{errand.log}/prompt.md", errand.prompt)
        waits = 0
        while True:
            self._wait_out_a_hold()
            self._budget.require_time_and_money()
            with self.turns.take() as turn:
                if turn is None:
                    self._stopping.sleep(_SECONDS_BETWEEN_TURNS)
                    continue
                reply = self._call_once(errand, tree, turn)
                self.turns.note(reply.trouble)
            match reply.trouble:
                case Trouble.USAGE_LIMIT | Trouble.OVERLOADED:
                    self._hold_all_jobs(reply.trouble, reply.resets_at, waits)
                    waits += 1
                case Trouble.CANNOT_START if errand.is_optional:
                    return reply
                case Trouble.CANNOT_START if self.turns.false_starts < MOST_FALSE_STARTS:
                    continue
                case Trouble.OVER_BUDGET if not turn.has_all_the_money:
                    continue  # Only its share is spent. It goes on in the same tree with a new one.
                case Trouble.OVER_BUDGET:
                    raise self._budget.money.used_up()
                case Trouble.TIMED_OUT:
                    self._budget.deadline.require_time()
                    return reply
                case None | Trouble.FAILED:
                    return reply
                case trouble:
                    raise self._cannot_work(trouble, reply.text, errand.log)

    def instructions_for(self, tree: WorkTree) -> str:
        """The project's AGENTS.md, where the agent would not read it by itself."""
        root = tree.tree.path
        path = root / "AGENTS.md"
        if self.agent.loads_agents_md(root) or not path.resolve().is_relative_to(root):
            return ""
        return shorten(text_of(path).strip(), _INSTRUCTIONS_CHARACTERS)

    def _call_once(self, errand: Errand, tree: WorkTree, turn: CallTurn) -> Reply:
        config, money, name = self._config, self._budget.money, self.agent.name
        root, relative = tree.tree.path, tree.tree.without_own_paths
        activity = ActivityLog(self._journal, errand.task_id or errand.phase, name, relative)
        if self.agent.is_priced:
            load_table()
        payee = Payee(name, errand.phase, errand.task_id)
        with money.call(self._journal, payee, sleep=self._stopping.sleep) as meter:
            turn.spent_usd = lambda: meter.usd
            watcher = _Watcher(money, meter, activity)
            request = AgentRequest(
                prompt=errand.prompt,
                phase=errand.phase,
                task_id=errand.task_id,
                read_only=errand.phase not in _WRITING_PHASES,
                model=config.model_for(errand.phase) if errand.model is None else errand.model,
                budget_usd=turn.budget_usd,
                seconds=min(
                    config.agent_timeout_minutes * 60, self._budget.deadline.seconds_left()
                ),
                silent_seconds=(config.agent_silence_minutes or 0) * 60 or None,
                watcher=watcher,
            )
            reply = watcher.close(self.agent.call(request, tree))
        # Being kept from writing outside its tree stops no task.
        denied = [path for path in reply.denied_writes if (root / path).is_relative_to(root)]
        reply = replace(
            reply, text=relative(reply.text), denied_writes=tuple(map(relative, denied))
        )
        self._journal.log(f"{errand.log}/agent.log", reply.printed)
        self._journal.log(f"{errand.log}/answer.md", reply.text)
        return reply

    def _hold_all_jobs(self, why: Trouble, resets_at: float | None, earlier_waits: int) -> None:
        until = time.time() + min(_FIRST_WAIT_SECONDS * 3**earlier_waits, _LONGEST_WAIT_SECONDS)
        if resets_at and resets_at > time.time():
            until = resets_at + 1
        if self.turns.hold_until(Hold(until, why)) and self._is_within_time(until):
            self._journal.record(Waiting(why.value, until))

    def _wait_out_a_hold(self) -> None:
        while (hold := self.turns.hold) and (left := hold.until - time.time()) > 0:
            if not self._is_within_time(hold.until):
                when = time.strftime("%Y-%m-%d %H:%M", time.localtime(hold.until))
                raise HeldUp(
                    f"The agent is held up ({hold.why}) until {when}, which is past maxMinutes.",
                    "Wait until then.",
                )
            self._stopping.sleep(min(left, 30))  # In steps, since a laptop may sleep.

    def _is_within_time(self, moment: float) -> bool:
        return moment - time.time() < self._budget.deadline.seconds_left()

    def _cannot_work(self, trouble: Trouble, text: str, log: str) -> BadEnvironment:
        said = shorten(one_line(redact_output(text)), 500)
        fixes = {
            Trouble.LOGGED_OUT: self.agent.login_fix,
            Trouble.NO_CREDIT: "Add credit to the agent's account.",
            Trouble.NO_MODEL: 'Mend "models" in the config.',
        }
        look = f"Its output is in {self._journal.log_path(log)}. An older CLI may need updating."
        kind = NotLoggedIn if trouble is Trouble.LOGGED_OUT else BadEnvironment
        return kind(
            f"The agent cannot work ({self.agent.name}: {trouble}): {said}",
            fixes.get(trouble, look),
        )


def denied_writing(agent: str, reply: Reply) -> BadEnvironment:
    return BadEnvironment(
        f"{agent} was denied writing to {', '.join(reply.denied_writes[:5])}, so the work could "
        "not be done. No attempt was used.",
        "Allow it in the agent's permission settings, or reword the task.",
    )


class _Watcher:
    """Puts what one call uses on its meter, and ends the call when the money is gone."""

    def __init__(self, money: Money, meter: Meter, activity: ActivityLog) -> None:
        self._money = money
        self._meter = meter
        self._activity = activity
        self._usd = 0.0
        self._metering = Metering.NEVER
        self._limit_met: tuple[float, float] | None = None
        """When, and at what cost of this call."""
        self._has_ended_it = False

    @property
    def _streams(self) -> bool:
        return self._metering in (Metering.AS_IT_WORKS, Metering.SELF_LIMITED)

    def doing(self, step: str) -> None:
        self._activity.add(step)

    def used(self, usd: float, metering: Metering) -> None:
        self._usd, self._metering = usd, metering
        if usd or self._streams:
            self._meter.show(usd, self._streams)

    def must_end(self) -> bool:
        if not self._streams or self._money.affords():
            self._limit_met = None
            return False
        now, usd = time.monotonic(), self._meter.usd
        at, usd_then = self._limit_met = self._limit_met or (now, usd)
        may_end_itself = usd == usd_then and now < at + _SECONDS_TO_END_ITSELF
        self._has_ended_it = not (may_end_itself and self._metering is Metering.SELF_LIMITED)
        return self._has_ended_it

    def close(self, reply: Reply) -> Reply:
        if self._has_ended_it and reply.trouble is Trouble.TIMED_OUT:
            reply = replace(reply, trouble=Trouble.OVER_BUDGET)
        if not self._usd and reply.trouble not in _MAY_HAVE_WORKED:
            self._meter.show(0, self._streams)
        # Where tokens were used, a zero says only that the agent has no price for them.
        reported = None if self._usd and not reply.cost_usd else reply.cost_usd
        self._meter.close(reply.trouble, reported)
        return reply
