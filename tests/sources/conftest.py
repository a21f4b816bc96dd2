import json
from pathlib import Path

import pytest

from support.sentry import TOKEN, Sentry
from support.server import Response
from support.tracker import Tracker


@pytest.fixture
def tracker(repo, serve):
    """A GitHub project with no reports, whose agent takes up whatever the sources list."""
    agent = Path(__file__).with_name("tracker_agent.py")
    repo.configure(agentCommand=f"python3 {agent}", qualityChecks=["true"])
    repo.configure(sources=[{"type": "issues"}])
    repo.commit()
    forge = Tracker(repo, serve)
    yield forge
    assert forge.faults == []


@pytest.fixture
def sentry(repo, serve):
    server = Sentry(serve)
    repo.env["SENTRY_AUTH_TOKEN"] = TOKEN
    repo.configure(sources=[server.source])
    yield server
    assert server.faults == []


@pytest.fixture
def calls(repo):
    """The agent's calls since this was last asked, each with its phase, prompt and variables."""

    def since():
        path = repo.base / "calls.jsonl"
        lines = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    return since


@pytest.fixture
def chat(repo, serve):
    """The messages that reach a `notify` address."""
    messages = []
    server = serve(lambda request: messages.append(request.body) or Response({}))
    repo.env["TEAM_CHAT_URL"] = server.url.replace("http", "json") + "/hook-5be1c07d"
    repo.configure(notify=["$TEAM_CHAT_URL"])
    return messages


@pytest.fixture
def elsewhere(repo):
    """Runs compound in a fresh clone with an empty home."""

    def compound(*args, **options):
        base = repo.home.with_name(f"runner-{len(list(repo.home.parent.glob('runner-*')))}")
        (base / "home").mkdir(parents=True)
        repo.git("clone", "-q", str(repo.base / "remote.git"), str(base / "clone"))
        (base / "clone/compound.config.json").write_text(json.dumps(repo.config))
        return repo.compound(*args, cwd=base / "clone", HOME=str(base / "home"), **options)

    return compound
