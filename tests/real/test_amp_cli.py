"""The public Amp CLI, as far as it runs without its service. A loopback server refuses it all."""

import json
import subprocess

import pytest

from orchestrator.adapters.agents.amp import unattended
from support.repo import task
from support.server import Response, serving
from support.tools import npm_program


@pytest.fixture
def amp(repo):
    repo.install("amp", npm_program("amp"))
    repo.configure(tool="amp", agentCommand=None)
    repo.plan(task("T-1", "double"))
    with serving(lambda request: Response({}, 401)) as server:
        repo.env |= {"AMP_URL": server.url, "HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1"}
        repo.env["AMP_SKIP_UPDATE_CHECK"] = "1"

        def ask(settings, *words):
            (path := repo.base / "settings.json").write_text(json.dumps(settings))
            argv = [repo.bin / "amp", "--settings-file", path, *words]
            env = repo.env | {"AMP_API_KEY": "dummy"}
            return subprocess.run(
                argv, cwd=repo.root, env=env, capture_output=True, text=True
            ).stdout

        yield ask


def test_its_login_flow_is_cut_short_and_named(repo, amp):
    assert "Amp is not logged in" in repo.compound("loop", expect=3).stderr
    repo.program("xdg-open", "true")
    (repo.home / ".local/share/amp/secrets.json").write_text("{}")
    error = repo.compound("loop", expect=3).stderr
    assert "logged out" in error and "amp login" in error and "authToken" not in error
    assert len(repo.events("called")) == 1


def test_a_reader_keeps_one_of_its_tools(amp):
    settings = unattended({}, {}, reads_only=True)
    assert "shell_command*" in settings["amp.tools.enable"]
    assert " shell_command " in amp(settings, "tools", "list")


def test_it_takes_our_rules_as_they_are_meant(amp):
    push = {"tool": "shell_command", "matches": {"command": "git push*"}, "action": "ask"}
    users = {"amp.permissions": [{"tool": "mcp__notes__look", "action": "allow"}]}
    settings = unattended(users, {"amp.permissions": [push]}, reads_only=False)
    for action, call in (
        ("reject", ["shell_command", "--command", "git push"]),
        ("allow", ["shell_command", "--command", "make test"]),
        ("allow", ["mcp__notes__look"]),
        ("reject", ["mcp__notes__erase"]),
    ):
        assert f"action: {action}" in amp(settings, "permissions", "test", *call)
