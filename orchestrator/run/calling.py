"""Calls the agent within the budget. If the agent itself is in trouble, as at a usage limit, the
call waits, goes to the fallback or stops the run."""

import threading
import time
from dataclasses import dataclass, replace
from functools import cached_property

from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.agents.protocol import Agent, AgentRequest, Metering, Reply, Trouble
from orchestrator.adapters.prices import load_table
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.trees.workspace import WorkTree
from orchestrator.run.budget import Budget
from orchestrator.run.instructions import users_instructions
from orchestrator.run.money import Meter, Money, Payee
from orchestrator.run.readiness import blaming, require_agent
from orchestrator.run.turns import MOST_FALSE_STARTS, CallTurn, Hold, Turns
from orchestrator.state.activity import ActivityLog
from orchestrator.state.events import Denied, FellBack, Waiting
from orchestrator.state.journal import Journal
from orchestrator.system.errors import BadEnvironment, HeldUp, NotLoggedIn
from orchestrator.system.process import Stopping
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact, redact_output
from orchestrator.system.resources import render

_WRITING_PHASES = ("implement", "repair", "review")
_INSTRUCTED_PHASES = ("prd", "tasks", "setup", *_WRITING_PHASES)
_MOST_DENIALS = 10
_INSTRUCTIONS_CHARACTERS = 30_000
_FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 900
# They add up to four minutes, which a limit on requests a minute does not outlast.
_WAITS_FOR_AN_UNTOLD_RESET = 5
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


@dataclass(frozen=True)
class _Worker:
    agent: Agent
    project: Project
    """With that agent as its `tool`."""


class AgentCaller:
    """All the jobs of a run share one, each from its own thread."""

    def __init__(
        self, project: Project, journal: Journal, budget: Budget, stopping: Stopping
    ) -> None:
        self.turns = Turns(budget.money.left_usd)
        self._first = self._worker = _Worker(agent_for(project), project)
        self._journal = journal
        self._budget = budget
        self._stopping = stopping
        self._changing = threading.Lock()

    @property
    def agent(self) -> Agent:
        return self._worker.agent

    @property
    def has_fallen_back(self) -> bool:
        return self._worker is not self._first

    def call(self, errand: Errand, tree: WorkTree) -> Reply:
        """Returns an answer, or a failure that is the attempt's own: it timed out, or crashed."""
        meant_for = worker = self._worker
        waits = 0
        while True:
            self._wait_out_a_hold()
            self._budget.require_time_and_money()
            if self._worker is not worker:
                worker, waits = self._worker, 0
            with self.turns.take() as turn:
                if turn is None:
                    self._stopping.sleep(_SECONDS_BETWEEN_TURNS)
                    continue
                prompt = self._whole_prompt(errand, tree, took_over=worker is not meant_for)
                reply = self._call_once(worker, replace(errand, prompt=prompt), tree, turn)
                self.turns.note(reply.trouble)
            match reply.trouble:
                case Trouble.USAGE_LIMIT | Trouble.OVERLOADED:
                    self._wait_or_fall_back(worker, reply.trouble, reply.resets_at, waits)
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
                    raise self._cannot_work(worker, trouble, reply.text, errand.log)

    def instructions_for(self, tree: WorkTree) -> str:
        """The project's AGENTS.md, where the agent would not read it by itself."""
        root = tree.path
        path = root / "AGENTS.md"
        if self.agent.loads_agents_md(root) or not path.resolve().is_relative_to(root):
            return ""
        return shorten(text_of(path).strip(), _INSTRUCTIONS_CHARACTERS)

    @cached_property
    def _users_instructions(self) -> str:
        return users_instructions(self._first.project)

    def _whole_prompt(self, errand: Errand, tree: WorkTree, took_over: bool) -> str:
        """Adds the user's instructions, and what a fallback must know of a prompt that was written
        for the agent before it."""
        agents_md = self.instructions_for(tree) if took_over else ""
        prompt = render(
            "run/call",
            instructions=self._users_instructions if errand.phase in _INSTRUCTED_PHASES else "",
            took_over=took_over and errand.phase in _WRITING_PHASES,
            agents_md="" if agents_md in errand.prompt else agents_md,
            prompt=errand.prompt,
        )
        return redact(prompt)

    def _call_once(self, worker: _Worker, errand: Errand, tree: WorkTree, turn: CallTurn) -> Reply:
        agent, config, money = worker.agent, worker.project.config, self._budget.money
        subject, relative = errand.task_id or errand.phase, tree.files.without_own_paths
        self._journal.log(f"{errand.log}/prompt.md", errand.prompt)
        tree.hand_to(worker.project)
        activity = ActivityLog(self._journal, subject, agent.name, relative)
        if agent.is_priced:
            load_table()
        # An errand's model is one of the first agent's.
        model = errand.model if worker is self._first else None
        payee = Payee(agent.name, errand.phase, errand.task_id)
        with money.call(self._journal, payee, sleep=self._stopping.sleep) as meter:
            turn.spent_usd = lambda: meter.usd
            watcher = _Watcher(money, meter, activity)
            request = AgentRequest(
                prompt=errand.prompt,
                phase=errand.phase,
                task_id=errand.task_id,
                read_only=errand.phase not in _WRITING_PHASES,
                model=config.model_for(errand.phase) if model is None else model,
                budget_usd=turn.budget_usd,
                seconds=min(
                    config.agent_timeout_minutes * 60, self._budget.deadline.seconds_left()
                ),
                silent_seconds=(config.agent_silence_minutes or 0) * 60 or None,
                watcher=watcher,
                command_seconds=config.check_timeout_minutes * 60,
            )
            reply = watcher.close(agent.call(request, tree))
        steps = list(dict.fromkeys(reply.denied))[:_MOST_DENIALS]
        denied = tuple(shorten(one_line(relative(redact_output(step))), 120) for step in steps)
        if denied:
            self._journal.record(Denied(subject, denied))
        reply = replace(reply, text=relative(reply.text), denied=denied)
        self._journal.log(f"{errand.log}/agent.log", reply.printed)
        self._journal.log(f"{errand.log}/answer.md", reply.text)
        return reply

    def _wait_or_fall_back(
        self, worker: _Worker, why: Trouble, resets_at: float | None, earlier_waits: int
    ) -> None:
        """Has the fallback take over, or else holds all jobs."""
        until = time.time() + min(_FIRST_WAIT_SECONDS * 3**earlier_waits, _LONGEST_WAIT_SECONDS)
        seems_lasting = earlier_waits >= _WAITS_FOR_AN_UNTOLD_RESET
        if resets_at and resets_at > time.time():
            until, seems_lasting = resets_at + 1, False
        is_in_time = self._is_within_time(until)
        with self._changing:
            if worker is not self._worker:
                return  # Another job has met the same limit.
            fallback = worker.project.for_the_fallback
            if fallback and why is Trouble.USAGE_LIMIT and (seems_lasting or not is_in_time):
                self._fall_back_on(fallback)
            elif self.turns.hold_until(Hold(until, why)) and is_in_time:
                self._journal.record(Waiting(why.value, until))

    def _fall_back_on(self, project: Project) -> None:
        with blaming("fallbackTool"):
            require_agent(project)
        self._journal.record(FellBack(project.config.tool, instead_of=self.agent.name))
        self._worker = _Worker(agent_for(project), project)
        self._budget.agent = self.agent
        self.turns.start_afresh()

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

    def _cannot_work(
        self, worker: _Worker, trouble: Trouble, text: str, log: str
    ) -> BadEnvironment:
        said = shorten(one_line(redact_output(text)), 500)
        fixes = {
            Trouble.LOGGED_OUT: worker.agent.login_fix,
            Trouble.NO_CREDIT: "Add credit to the agent's account.",
            Trouble.NO_MODEL: 'Mend "models" in the config.',
        }
        look = f"Its output is in {self._journal.log_path(log)}. An older CLI may need updating."
        look += ' Or it may not know one of your "agentArgs".' * bool(
            worker.project.config.agent_args
        )
        kind = NotLoggedIn if trouble is Trouble.LOGGED_OUT else BadEnvironment
        return kind(
            f"The agent cannot work ({worker.agent.name}: {trouble}): {said}",
            fixes.get(trouble, look),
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
