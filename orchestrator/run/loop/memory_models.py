"""Who distils and sums up for the memory within a run: an API's model, or else the agent."""

from itertools import count
from typing import Any

from orchestrator.learning.memory.asking import Asker, model_for
from orchestrator.run.loop.consult import agent_asker, model_asker
from orchestrator.run.loop.run import Run
from orchestrator.system.errors import BadEnvironment, InvalidAnswer


def asker_for(run: Run, phase: str, commit: str) -> Asker:
    model = model_for(run.project.variables, run.project.config.models.get(phase))
    numbers = count(1)

    def ask(prompt: str, schema: dict[str, Any]) -> str:
        log = f"{phase}/call-{next(numbers)}"
        if model:
            return model_asker(run, phase, model, schema)(prompt, log)
        return agent_asker(run, phase, commit)(prompt, log)

    return Asker(model.name if model else f"the agent ({run.agent.name})", ask)


def optional_asker(run: Run, phase: str, commit: str) -> Asker | None:
    """Only if the config names a model for the phase. If that is out of reach, the run goes on."""
    if not run.project.config.models.get(phase):
        return None
    asker = asker_for(run, phase, commit)
    troubles: list[str] = []

    def ask(prompt: str, schema: dict[str, Any]) -> str:
        if not troubles:
            try:
                return asker.ask(prompt, schema)
            except BadEnvironment as error:
                troubles.append(error.problem)
        raise InvalidAnswer(troubles[0])

    return Asker(asker.name, ask)
