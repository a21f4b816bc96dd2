"""What `doctor` finds out about the sources and `notify`. It sends no message."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from orchestrator.adapters.notifying import address_problems
from orchestrator.core.text import count
from orchestrator.night.choosing.gathering import Gatherer
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.project import Project
from orchestrator.system.source_settings import SourceSettings, variable_named_by


def source_checks(project: Project, base: Callable[[], str]) -> list[tuple[str, Callable[[], str]]]:
    """Each has a name, and returns what it found or raises what is wrong."""
    checks: list[tuple[str, Callable[[], str]]] = [
        (settings.title, partial(_try_source, project, settings, base))
        for settings in project.config.sources
    ]
    return checks + [("notify", partial(_try_addresses, project))] * bool(project.config.notify)


def _try_source(project: Project, settings: SourceSettings, base: Callable[[], str]) -> str:
    alone = replace(project, config=replace(project.config, sources=(settings,)))
    gathering = Gatherer(alone, base()).gather(most=1)
    for failure in gathering.failures:
        raise BadEnvironment(failure.problem, failure.fix)
    if not (listed := len(gathering.listed) or len(gathering.items)):
        return f"it answers. {settings.when_empty}"
    if gathering.left_alone and not gathering.items:
        name, why = next(iter(gathering.left_alone.items()))
        return f"it lists {count(listed, 'item')}, and none can be taken up; of {name}, {why}"
    return f"it lists {count(listed, 'item')}"


def _try_addresses(project: Project) -> str:
    if problems := address_problems(project):
        raise BadEnvironment(
            " ".join(problems), "Put an address such as slack://… into the variable, in .env.local."
        )
    if all(map(variable_named_by, project.config.notify)):
        return "each address can be read (nothing was sent)"
    return "each address can be read. One stands in the config, which agents see: use $NAME"
