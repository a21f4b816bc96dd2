"""What the `memory` commands share: the project if there is one, its memory, and a model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.adapters.models.providers import Providers, configured_models
from orchestrator.cli.console import tell
from orchestrator.cli.run_display import journals_of
from orchestrator.learning.memory.archive import memory_folder
from orchestrator.learning.memory.asking import Asker, synthesis
from orchestrator.learning.memory.entries import SHARED
from orchestrator.learning.memory.index import discard_index, explaining_failures
from orchestrator.learning.memory.opening import open_memory
from orchestrator.learning.memory.sources import own_files
from orchestrator.learning.memory.store import Memory
from orchestrator.run.consulting import paid_completion
from orchestrator.run.money import Money
from orchestrator.run.readiness import require_agent
from orchestrator.run.run import running
from orchestrator.state.costs import Cost
from orchestrator.state.events import Started
from orchestrator.state.history import History
from orchestrator.state.journal import Journals
from orchestrator.state.pull_requests import load_pull_requests
from orchestrator.state.weeks import Week, by_week
from orchestrator.system.config import Config
from orchestrator.system.errors import BadEnvironment, InvalidAnswer, NotInRepository
from orchestrator.system.identity import Identity, identify
from orchestrator.system.project import Project, open_project
from orchestrator.system.redaction import remember_secrets


@dataclass(frozen=True)
class MemoryContext:
    project: Project | None
    memory: Memory
    stack: ExitStack
    """It is closed when the command has done its work."""

    def asker(self, phase: str, wanted: bool = False) -> Asker | None:
        """An API's model. With no key it is the agent, if `wanted` or the config names a model."""
        project = self.project
        named = project.config.models.get(phase) if project else None
        variables = _with_compound_minds_key(project.variables if project else os.environ)
        keys = project.config.provider_keys if project else Config.provider_keys
        if not (models := configured_models(variables, named, "", keys)):
            return self._agent(project, phase) if project and (named or wanted) else None

        providers = Providers(models, tell)
        money = Money(project.config.max_cost_usd if project else Config.max_cost_usd)
        self.stack.callback(lambda: _tell_cost(providers.models[0].name, money.spent))

        def ask(prompt: str, schema: dict[str, Any]) -> str:
            try:
                return providers.use(
                    lambda model: paid_completion(money, None, phase, model, prompt, schema)
                ).whole_text()
            except BadEnvironment as error:
                without = "add --no-llm" if phase == "distill" else "leave --llm out"
                error.fix = f'Check the key and "models": {{"{phase}": …}}, or {without}.'
                raise

        return Asker(models[0].name, ask)

    def _agent(self, project: Project, phase: str) -> Asker:
        @cache
        def started() -> Asker:  # It needs a tree, which is not made until there is a question.
            require_agent(project)
            journal = journals_of(project).start()
            work = running(project, journal, Started("memory"))
            return self.stack.enter_context(work).consultant.memory_asker(phase, project.head())

        return Asker(f"the agent ({project.config.tool})", lambda *asked: started().ask(*asked))

    def summary(self, template: str, **values: object) -> str:
        if (asker := self.asker("brief", wanted=True)) is None:
            raise BadEnvironment(
                "--llm needs a model, and no API key is set.",
                "Set ANTHROPIC_API_KEY or another provider's key, or leave --llm out.",
            )
        try:
            return synthesis(asker, template, **values)
        except InvalidAnswer as invalid:
            raise BadEnvironment(
                f"{asker.name} gave no synthesis. {invalid}", "Try again, or leave --llm out."
            ) from invalid

    def weeks(self) -> list[Week]:
        if self.project is None:
            return []
        state_dir = self.project.state_dir
        return by_week(_histories(state_dir), load_pull_requests(state_dir))

    def hint_if_empty(self) -> None:
        """It also speaks up if there are only shared notes, and a clone's own logs are unread."""
        project, memory = self.project, self.memory
        if memory.is_empty():
            how = "compound memory sync" + ("" if project else " FOLDER")
            tell(f"The memory holds nothing for this place yet. `{how}` fills it.")
        elif project and not memory.has_read_its_project() and own_files(project):
            tell("This project's logs have not been read yet. `compound memory sync` reads them.")


@contextmanager
def memory_context(anew: bool = False) -> Iterator[MemoryContext]:
    """`anew` makes the index again from the archive."""
    remember_secrets(os.environ)
    project, folder = _project_here(), memory_folder()
    if anew:
        discard_index(folder)
    with explaining_failures(folder), ExitStack() as stack:
        here = identify(project.root) if project else Identity.named(SHARED)
        memory = stack.enter_context(closing(open_memory(here, project, tell)))
        yield MemoryContext(project, memory, stack)


def _tell_cost(who: str, cost: Cost) -> None:
    if cost.usd:
        tell(f"The calls of {who} cost {cost}.")


def _project_here() -> Project | None:
    try:
        return open_project(Path.cwd(), tell, needs_config=False)
    except NotInRepository:
        return None


def _with_compound_minds_key(variables: Mapping[str, str]) -> Mapping[str, str]:
    """A key goes only to the provider that issued it."""
    key = variables.get("COMPOUND_MIND_LLM_KEY", "")
    return {"ANTHROPIC_API_KEY": key, **variables} if key.startswith("sk-ant-") else variables


def _histories(state_dir: Path) -> Iterator[History]:
    journals = Journals(state_dir)
    for folder in journals.folders():
        try:
            if journal := journals.open(folder):
                yield journal.history
        except BadEnvironment as error:
            tell(f"{error.problem} Its run is left out.")
