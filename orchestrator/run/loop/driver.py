"""Calls the agent, and waits or stops when the trouble is not the task's."""

import time
from dataclasses import replace

from orchestrator.adapters.agents import agent_for
from orchestrator.adapters.agents.protocol import Call, Reply, Trouble
from orchestrator.adapters.agents.usage import usage_for
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.examiner import out_of_time
from orchestrator.gate.trees.environment import Role, inherited
from orchestrator.run.loop.activity import following
from orchestrator.run.loop.paying import paying_agent
from orchestrator.run.loop.run import Run
from orchestrator.run.loop.turns import MOST_FALSE_STARTS, Hold, Turn
from orchestrator.system.errors import BadEnvironment, HeldUp
from orchestrator.system.process import LineReader
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact, redact_output

_STREAM_SILENCE_MINUTES = 20
_FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 900
_SECONDS_BETWEEN_TURNS = 0.05


def require_agent(project: Project) -> None:
    """Installed, and logged in with what it will be given."""
    agent_for(project).check_ready(inherited(project, Role.AGENT, project.root))


def call_agent(
    run: Run, phase: str, prompt: str, log: str, task_id: str | None = None, *,
    model: str | None = None,
) -> Reply:  # fmt: skip
    """Returns an answer, or a failure that is the attempt's own: it timed out, or crashed."""
    prompt, model = redact(prompt), model or run.project.config.model_for(phase)
    run.journal.log(f"{log}/prompt.md", prompt)
    waits = 0
    while True:
        _wait_out_a_hold(run)
        run.check_time_and_money()
        with run.turns.take() as turn:
            if turn is None:
                run.workspace.stopping.sleep(_SECONDS_BETWEEN_TURNS)
                continue
            reply = _call_once(run, phase, prompt, log, task_id, model, turn)
            run.turns.note(reply.trouble)
        said = shorten(one_line(redact_output(reply.text)), 500) if reply.trouble else ""
        match reply.trouble:
            case Trouble.USAGE_LIMIT | Trouble.OVERLOADED:
                _hold_all_jobs(run, reply.trouble, reply.resets_at, waits)
                waits += 1
            case Trouble.CANNOT_START if run.turns.false_starts < MOST_FALSE_STARTS:
                continue
            case Trouble.OVER_BUDGET if not turn.has_all_the_money:
                continue  # Only its share is spent. It goes on in the same tree with a new one.
            case Trouble.CANNOT_START | Trouble.LOGGED_OUT | Trouble.NO_CREDIT | Trouble.NO_MODEL:
                raise BadEnvironment(
                    f"The agent cannot work ({run.agent.name}: {reply.trouble}): {said}",
                    _fix(run, reply.trouble, log),
                )
            case Trouble.OVER_BUDGET:
                raise run.money.used_up()
            case Trouble.TIMED_OUT if run.workspace.seconds_left() <= 0:
                raise out_of_time(run.workspace)
            case _:
                return reply


def denied_writing(run: Run, reply: Reply) -> BadEnvironment:
    return BadEnvironment(
        f"{run.agent.name} was denied writing to {', '.join(reply.denied_writes[:5])}, so the "
        "work could not be done. No attempt was used.",
        "Allow it in the agent's permission settings, or reword the task.",
    )


def _call_once(
    run: Run, phase: str, prompt: str, log: str, task_id: str | None, model: str | None,
    turn: Turn,
) -> Reply:  # fmt: skip
    config, agent, runner = run.project.config, run.agent, run.workspace.agent.runner
    call = Call(
        read_only=phase not in ("implement", "repair"),
        model=model,
        budget_usd=turn.budget_usd,
        scratch=runner.out_of_reach,
        writable=(runner.tree.home,),
        sandboxed=config.sandbox,
    )
    silence = config.agent_silence_minutes or (_STREAM_SILENCE_MINUTES if agent.streams else 0)
    transcript, relative = agent.transcript(), runner.tree.without_own_paths
    read = following(run.journal, task_id or phase, agent, transcript, relative)
    details = {"phase": phase} | ({"task": task_id} if task_id else {})
    with paying_agent(run, turn, usage_for(config.tool, model), details) as meter:
        finished = runner.run(
            agent.command(call),
            Role.AGENT,
            min(config.agent_timeout_minutes * 60, run.workspace.seconds_left()),
            variables={"COMPOUND_PHASE": phase}
            | ({"COMPOUND_TASK_ID": task_id} if task_id else {}),
            # An agentCommand has no way to only read. What it writes then is thrown away.
            read_only=call.read_only and config.tool != "command",
            stdin=prompt,
            silence=silence * 60,
            on_line=LineReader(meter.feed, read, meter.must_end),
        )
        reply = meter.close(transcript.reply(finished))
    # Being kept from writing outside its tree stops no task.
    denied = [
        path
        for path in reply.denied_writes
        if (runner.tree.path / path).is_relative_to(runner.tree.path)
    ]
    reply = replace(reply, text=relative(reply.text), denied_writes=tuple(map(relative, denied)))
    run.journal.log(f"{log}/agent.log", finished.output)
    run.journal.log(f"{log}/answer.md", reply.text)
    return reply


def _hold_all_jobs(run: Run, why: Trouble, resets_at: float | None, earlier_waits: int) -> None:
    until = time.time() + min(_FIRST_WAIT_SECONDS * 3**earlier_waits, _LONGEST_WAIT_SECONDS)
    if resets_at and resets_at > time.time():
        until = resets_at + 1
    if run.turns.hold_until(Hold(until, why)) and _is_within_time(run, until):
        run.journal.record("waiting", why=why, until=until)


def _wait_out_a_hold(run: Run) -> None:
    while (hold := run.turns.hold) and (left := hold.until - time.time()) > 0:
        if not _is_within_time(run, hold.until):
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(hold.until))
            raise HeldUp(
                f"The agent is held up ({hold.why}) until {when}, which is past maxMinutes.",
                "Wait until then.",
            )
        run.workspace.stopping.sleep(min(left, 30))  # In steps, since a laptop may sleep.


def _is_within_time(run: Run, moment: float) -> bool:
    return moment - time.time() < run.workspace.seconds_left()


def _fix(run: Run, trouble: Trouble, log: str) -> str:
    return {
        Trouble.LOGGED_OUT: run.agent.login_fix,
        Trouble.NO_CREDIT: "Add credit to the agent's account.",
        Trouble.NO_MODEL: 'Mend "models" in the config.',
    }.get(trouble, f"Its output is in {run.journal.log_path(log)}. An older CLI may need updating.")
