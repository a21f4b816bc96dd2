"""Asks a model or the agent for a document, and sends an unusable answer back."""

from collections.abc import Callable
from typing import Any, TypeVar

from orchestrator.adapters.models.protocol import Model
from orchestrator.core.text import one_line, shorten
from orchestrator.run.loop.driver import call_agent
from orchestrator.run.loop.paying import paid_completion
from orchestrator.run.loop.run import Run
from orchestrator.system.errors import BadAnswer, InvalidAnswer
from orchestrator.system.redaction import redact, redact_output
from orchestrator.system.resources import render

TRIES = 3

T = TypeVar("T")
Ask = Callable[[str, str], str]
"""Takes a prompt and the name of a log folder. It may raise InvalidAnswer."""


def consult(
    run: Run, phase: str, who: str, ask: Ask, prompt: str, read: Callable[[str, bool], T]
) -> T:
    """`read` also learns whether this is the last try, on which it may overlook small faults."""
    question = prompt
    for number in range(1, TRIES + 1):
        answer = ""
        try:
            answer = ask(question, f"{phase}/try-{number}")
            return read(answer, number == TRIES)
        except InvalidAnswer as invalid:
            fault = redact_output(str(invalid))
            run.journal.record("sent_back", phase=phase, why=fault, last=number == TRIES)
            question = render(
                "run/loop/sent_back", prompt=prompt, answer=shorten(answer, 60_000), fault=fault
            )
    began = (
        f' It began: "{shorten(one_line(redact_output(answer)), 120)}"' if answer.strip() else ""
    )
    raise BadAnswer(
        f"{who} gave no usable answer in the {phase} phase, in {TRIES} tries: {fault}{began}",
        f"Read the answers in {run.journal.log_path(phase)}. Then run the same command again, or "
        'choose a stronger model in "models".',
    )


def agent_asker(run: Run, phase: str, commit: str, *, model: str | None = None) -> Ask:
    """The agent reads the repository at `commit`. Whatever it writes there is thrown away."""

    def ask(prompt: str, log: str) -> str:
        run.workspace.store.fetch_missing_files(commit)
        run.workspace.agent.show(commit)
        reply = call_agent(run, phase, prompt, log, model=model)
        if reply.trouble:
            raise InvalidAnswer(f"The agent {reply.trouble}. {shorten(one_line(reply.text), 300)}")
        return reply.text

    return ask


def model_asker(run: Run, phase: str, model: Model, schema: dict[str, Any]) -> Ask:
    def ask(prompt: str, log: str) -> str:
        run.check_time_and_money()
        run.journal.log(f"{log}/prompt.md", prompt)
        sleep = run.workspace.stopping.sleep
        completion = paid_completion(
            run.money, run.journal, phase, model, redact(prompt), schema, sleep
        )
        run.journal.log(f"{log}/answer.md", completion.text)
        return completion.whole_text()

    return ask
