"""`compound init` as the way to /compound-loop without the plugin."""

import json
import subprocess

import pytest

from support.tools import ROOT

THEIRS = {"matcher": "", "hooks": [{"type": "command", "command": "say 'fertig ✓'"}]}


@pytest.fixture
def settings(repo):
    repo.program("claude", "exit 0")
    (repo.home / ".claude").mkdir()
    return repo.home / ".claude/settings.json"


def test_it_installs_the_plugins_hooks_and_commands(repo, settings):
    assert repo.compound("init", "--json").json["session_hooks"] == {str(settings): "installed"}

    def outline(path):
        hooks = json.loads(path.read_text())["hooks"]
        return {e: (g.get("matcher"), g["hooks"][0].get("timeout")) for e, (g,) in hooks.items()}

    assert outline(settings) == outline(ROOT / "hooks/hooks.json")
    assert (settings.parent / "skills/cancel-compound/SKILL.md").exists()


def test_an_earlier_installation_is_brought_up_to_date(repo, settings):
    repo.compound("init")
    current = json.loads(settings.read_text())
    earlier = json.loads(settings.read_text())
    del earlier["hooks"]["PreToolUse"], earlier["hooks"]["PostToolUse"]
    earlier["hooks"]["UserPromptExpansion"][0]["matcher"] = "^(compound-loop|cancel-compound)$"
    settings.write_text(json.dumps(earlier))
    repo.compound("init")
    assert json.loads(settings.read_text()) == current
    assert (settings.parent / "skills/compound-write-skill/example/SKILL.md").exists()


def test_the_users_settings_stay_as_they_are_and_a_second_run_changes_nothing(repo, settings):
    real = repo.base / "dotfiles.json"
    start = '{\r\n\t"env": {"A":   1.50},\r\n\t"hooks": '
    real.write_bytes((start + json.dumps({"Stop": [THEIRS], "Other": []}) + "\r\n}").encode())
    real.chmod(0o640)
    settings.symlink_to(real)
    repo.compound("init")
    written = real.read_bytes()
    hooks = json.loads(written)["hooks"]
    assert written.startswith(start.encode()) and written.count(b"\n") == written.count(b"\r\n")
    assert hooks["Stop"][0] == THEIRS and len(hooks["Stop"]) == 2 and hooks["Other"] == []
    assert settings.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert "up to date" in repo.compound("init").stdout and real.read_bytes() == written


def test_the_hook_of_a_removed_installation_is_harmless_and_gets_replaced(repo, settings):
    repo.compound("init")
    current = settings.read_text()
    settings.write_text(current.replace(str(ROOT), "/gone"))
    command = json.loads(settings.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert "/gone" in command and subprocess.run(command, shell=True, env=repo.env).returncode == 0
    repo.compound("init")
    assert settings.read_text() == current


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_be_used_are_left_alone(repo, settings, content):
    settings.write_text(content)
    result = repo.compound("init")
    assert str(settings) in result.stderr and "has no hooks" in result.stdout
    assert settings.read_text() == content


def test_no_skills_leaves_the_agents_folders_alone(repo, settings):
    repo.compound("init", "--no-skills")
    assert list(settings.parent.iterdir()) == []
