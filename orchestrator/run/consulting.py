"""Asks a model or the agent for a document, and sends an unusable answer back."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from orchestrator.adapters.models.protocol import Completion, Model
from orchestrator.adapters.models.providers import has_a_key, providers_of
from orchestrator.adapters.prices import CHARACTERS_A_TOKEN, Tokens, price
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.trees.workspace import Workspace, WorkTree
from orchestrator.learning.memory.asking import Asker
from orchestrator.run.budget import Budget
from orchestrator.run.calling import AgentCaller, Errand
from orchestrator.run.money import Money, Payee
from orchestrator.state.events import SentBack
from orchestrator.state.journal import Journal
from orchestrator.system.errors import BadAnswer, BadEnvironment, InvalidAnswer
from orchestrator.system.redaction import redact, redact_output
from orchestrator.system.resources import render

TRIES = 3

T = TypeVar("T")


@dataclass(frozen=True)
class Adviser:
    """An API's model, the agent or a command."""

    name: str
    ask: Callable[[str, str], str]
    """Takes a prompt and the name of a log folder. It may raise InvalidAnswer."""


class Consultant:
    def __init__(
        self, workspace: Workspace, journal: Journal, budget: Budget, caller: AgentCaller
    ) -> None:
        self.project = workspace.project
        self.checks = workspace.checks
        self.journal = journal
        self.budget = budget
        self._workspace = workspace
        self._caller = caller

    def consult(
        self, phase: str, adviser: Adviser, prompt: str, read: Callable[[str, bool], T]
    ) -> T:
        """`read` raises InvalidAnswer to send an answer back. It also learns whether this is the
        last try, on which it may overlook small faults."""
        question = prompt
        for number in range(1, TRIES + 1):
            answer = ""
            try:
                answer = adviser.ask(question, f"{phase}/try-{number}")
                return read(answer, number == TRIES)
            except InvalidAnswer as invalid:
                fault = redact_output(str(invalid))
                self.journal.record(SentBack(phase, fault, last=number == TRIES))
                question = render(
                    "run/sent_back", prompt=prompt, answer=shorten(answer, 60_000), fault=fault
                )
        start = shorten(one_line(redact_output(answer)), 120)
        began = f' It began: "{start}"' if answer.strip() else ""
        raise BadAnswer(
            f"{adviser.name} gave no usable answer in the {phase} phase, in {TRIES} tries: "
            f"{fault}{began}",
            f"Read the answers in {self.journal.log_path(phase)}. Then run the same command again, "
            'or choose a stronger model in "models".',
        )

    def agent(self, phase: str, commit: str, model: str | None = None) -> Adviser:
        """It reads the repository at `commit`. Whatever it writes there is thrown away."""

        def ask(prompt: str, log: str) -> str:
            reply = self._caller.call(Errand(phase, prompt, log, model=model), self._tree(commit))
            if reply.trouble:
                said = shorten(one_line(reply.text), 300)
                raise InvalidAnswer(f"The agent {reply.trouble}. {said}")
            return reply.text

        return Adviser(f"the agent ({self._caller.agent.name})", ask)

    def agent_for_a_model(self, phase: str, commit: str) -> Adviser:
        """Where a key is set, the phase's entry in "models" names its provider's model, which
        the agent may not know."""
        default = self.project.config.models.get("default", "")
        return self.agent(phase, commit, default if has_a_key(self.project) else None)

    def model(self, phase: str, model: Model, schema: dict[str, Any]) -> Adviser:
        def ask(prompt: str, log: str) -> str:
            self.budget.require_time_and_money()
            self.journal.log(f"{log}/prompt.md", prompt)
            sleep = self._workspace.stopping.sleep
            completion = paid_completion(
                self.budget.money, self.journal, phase, model, redact(prompt), schema, sleep
            )
            self.journal.log(f"{log}/answer.md", completion.text)
            return completion.whole_text()

        return Adviser(model.name, ask)

    def instructions_at(self, commit: str) -> str:
        return self._caller.instructions_for(self._tree(commit))

    def memory_asker(self, phase: str, commit: str) -> Asker:
        """Who distils and sums up for the memory: an API's model, or else the agent."""
        providers = providers_of(self.project, phase, small="")
        agent, numbers = self.agent_for_a_model(phase, commit), itertools.count(1)

        def ask(prompt: str, schema: dict[str, Any]) -> str:
            log = f"{phase}/call-{next(numbers)}"
            return providers.use(
                lambda model: self.model(phase, model, schema).ask(prompt, log),
                lambda: agent.ask(prompt, log),
            )

        return Asker(providers.models[0].name if providers.models else agent.name, ask)

    def optional_memory_asker(self, phase: str, commit: str) -> Asker | None:
        """Only if the config names a model for the phase. The run goes on if that is out of
        reach."""
        if not self.project.config.models.get(phase):
            return None
        asker = self.memory_asker(phase, commit)
        troubles: list[str] = []

        def ask(prompt: str, schema: dict[str, Any]) -> str:
            if not troubles:
                try:
                    return asker.ask(prompt, schema)
                except BadEnvironment as error:
                    troubles.append(error.problem)
            raise InvalidAnswer(troubles[0])

        return Asker(asker.name, ask)

    def _tree(self, commit: str) -> WorkTree:
        self._workspace.store.fetch_missing_files(commit)
        tree = self._workspace.agent_tree()
        tree.show(commit)
        return tree


def paid_completion(
    money: Money,
    journal: Journal | None,
    phase: str,
    model: Model,
    prompt: str,
    schema: dict[str, Any],
    sleep: Callable[[float], None] = time.sleep,
) -> Completion:
    asked = Tokens(fresh=len(prompt) // CHARACTERS_A_TOKEN + 1)
    with money.call(journal, Payee(model.name, phase), price(asked, model.id), sleep) as meter:
        try:
            completion = model.complete(prompt, schema, on_timeout=meter.ask_again)
        except BadEnvironment:  # What a service refuses, it does not bill.
            meter.show(0, streamed=False)
            raise
        guess = asked + Tokens(output=len(completion.text) // CHARACTERS_A_TOKEN)
        if completion.cost_usd is None:
            meter.show(price(completion.tokens or guess, model.id), streamed=False)
        meter.close(completion.cut_short, completion.cost_usd)
        return completion
