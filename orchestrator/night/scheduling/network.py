"""A night that starts as the machine wakes begins before the network is back."""

import time

from orchestrator.adapters.forge.remote import find_remote
from orchestrator.adapters.models.providers import providers_of
from orchestrator.system.project import Project
from orchestrator.system.remotes import parse_address

_SECONDS_BETWEEN_TRIES = 3
_SECONDS_TO_ANSWER = 10


def wait_for_network(project: Project, seconds: float) -> None:
    """Until the remote and the first provider answer. After that the run goes on regardless."""
    remote = find_remote(project)
    remote = remote if remote and parse_address(remote.url) else None
    models = [] if project.config.analyze_command else providers_of(project, "analyze").models
    deadline, is_told = time.monotonic() + seconds, False
    while not (
        all(_answers(model.url) for model in models[:1]) and (remote is None or remote.answers())
    ):
        if time.monotonic() >= deadline:
            project.notify("There is still no answer. The run goes on all the same.")
            return
        if not is_told:
            project.notify(f"Waiting for the network, for {seconds:g} seconds at most.")
            is_told = True
        time.sleep(_SECONDS_BETWEEN_TRIES)


def _answers(url: str) -> bool:
    """Any status will do. No key is sent."""
    import requests

    try:
        requests.head(url, timeout=_SECONDS_TO_ANSWER)
    except requests.RequestException:
        return False
    return True
