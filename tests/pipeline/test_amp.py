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
    repo.configure(tool="amp")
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
    assert "Bash" not in reading["amp.tools.enable"]
    assert working == {"amp.tools.disable": ["web_search"], "amp.dangerouslyAllowAll": True}
    assert (repo.base / "arguments").read_text().endswith("-x --stream-json\n")


def test_a_failure_event_names_the_trouble(repo):
    repo.script("T-1", result_event(is_error=True, result="", errors="402 Insufficient credit"))
    assert "out of credit" in repo.compound("loop", expect=3).stderr
