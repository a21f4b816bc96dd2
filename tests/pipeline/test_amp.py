"""Amp cannot be run without its service, so a script prints the events that its manual shows."""

import json

import pytest

from support.repo import adds, task
from support.streams import result_event


@pytest.fixture(autouse=True)
def amp(repo):
    repo.program(
        "amp",
        'echo "$@" > "$OUT/arguments"; cp "$2" "$OUT/$COMPOUND_PHASE.json"\n'
        f"bash {repo.scripts}/agent",
    )
    repo.configure(tool="amp", agentArgs=["--fast"])
    repo.env["AMP_API_KEY"] = "dummy"
    repo.plan(task("T-1", "double"))


def test_it_works_unprompted_and_reads_without_write_tools(repo):
    settings = repo.home / ".config/amp/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"amp.tools.disable": ["web_search"]}')
    repo.write({"reports/a.md": "All is well."})
    repo.script("analyze", result_event(result='{"priorities": []}'))
    repo.script("T-1", adds("double") + result_event())
    repo.compound("analyze")
    repo.compound("loop")
    reading, working = (
        json.loads((repo.base / f"{p}.json").read_text()) for p in ("analyze", "implement")
    )
    assert "apply_patch" not in reading["amp.tools.enable"]
    assert working == {
        "amp.tools.disable": ["web_search", "mcp__*"],
        "amp.dangerouslyAllowAll": True,
    }
    assert (repo.base / "arguments").read_text().endswith("--fast -x --stream-json\n")


def test_a_failure_event_names_the_trouble(repo):
    repo.script("T-1", result_event(is_error=True, result="", errors="402 Insufficient credit"))
    assert "out of credit" in repo.compound("loop", expect=3).stderr


@pytest.mark.parametrize("place", ["home/.config/amp", "my project/.amp"])
@pytest.mark.parametrize("name", ["settings.json", "settings.jsonc"])
def test_deny_rules_hold_in_settings_with_comments(repo, place, name):
    rule = '{"tool": "Bash", "matches": {"cmd": "curl http://*"}, "action": "reject"}'
    (folder := repo.root.parent / place).mkdir(parents=True)
    (folder / name).write_text(f'\ufeff// Mine\r\n{{"amp.permissions": [{rule},], /* no more */}}')
    repo.script("T-1", adds("double") + result_event())
    repo.compound("loop")
    given = (repo.base / "implement.json").read_text()
    assert '"amp.dangerouslyAllowAll": false' in given
    assert rule in given


def test_settings_that_cannot_be_read_stop_the_run(repo):
    repo.write({".amp/settings.jsonc": '{"amp.permissions": ['})
    assert "settings.jsonc cannot be read: line 1" in repo.compound("loop", expect=2).stderr
    assert repo.calls() == []
