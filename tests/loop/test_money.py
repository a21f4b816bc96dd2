"""maxCostUsd binds, with scripted agents that tell their tokens."""

import json
import signal
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.run.turns import share_of
from support.models import anthropic_reply, chat_reply, text
from support.repo import adds, once_started, task, wait_until
from support.server import Response
from support.streams import (
    fake_claude,
    fake_codex,
    result_event,
    spendings,
    turn_completed,
    uses_tokens,
)

HANGS = "sleep 600"


def notes(repo, *names):
    repo.plan(*(task(name, verify=[f"test -f {name}"], dependsOn=[]) for name in names))


def cost(result):
    return result.json["cost_usd"], result.json["cost_is_estimate"]


def stop_with(how, repo, child):
    if how == "stop":
        repo.compound("stop")
    else:
        child.send_signal(getattr(signal, how))
    child.communicate()


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL", "stop"])
def test_an_interrupted_call_counts_and_the_next_is_ended_at_the_limit(repo, how):
    fake_claude(repo)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", uses_tokens(20) + HANGS)
    child = repo.start("loop")
    wait_until(lambda: spendings(repo))
    assert "$20.00 (estimated) of $25" in repo.compound("status").stdout
    stop_with(how, repo, child)
    assert cost(repo.compound("status", "--json")) == (20, True)

    for _ in range(2):
        assert cost(repo.compound("loop", "--json", expect=1)) == (40, True)
    assert len(repo.calls()) == 2
    assert "--max-budget-usd 5.00" in (repo.base / "arguments").read_text()


def test_an_interrupted_prompt_loop_counts_too(repo):
    fake_claude(repo)
    repo.script("implement", uses_tokens(20) + HANGS)
    child = repo.start("loop", "--prompt", "Go")
    wait_until(lambda: spendings(repo))
    stop_with("SIGINT", repo, child)
    result = repo.compound("loop", "--prompt", "Go", "--json", expect=1)
    assert (result.json["ended"], cost(result)) == ("limit", (40, True))


def test_a_call_that_is_ended_at_the_limit_keeps_its_work(repo):
    repo.program("amp", f"exec bash {repo.scripts / 'agent'}")
    repo.env["AMP_API_KEY"] = "dummy"
    repo.configure(tool="amp", maxCostUsd=1, maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", adds("double") + uses_tokens(0.6, "a") + uses_tokens(0.6, "b") + HANGS)
    repo.script("T-1.2", result_event())
    assert "$1.20 (estimated) of its $1" in repo.compound("loop", expect=1).stdout
    repo.configure(maxCostUsd=2)
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}
    for shown in (repo.pull_request_text(), repo.compound("status").stdout):
        assert "$1.20 (estimated)" in shown
    assert "notional" in repo.pull_request_text()
    page = repo.compound("digest", "--json").json["path"]
    assert "$1.20 <small>estimated</small>" in Path(page).read_text("utf-8")


@pytest.mark.parametrize(("reported", "counted"), [(0.5, (0.5, False)), (0, (3, True))])
def test_the_agents_own_figure_wins_unless_it_calls_tokens_free(repo, reported, counted):
    fake_claude(repo)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + uses_tokens(3) + result_event(total_cost_usd=reported))
    assert cost(repo.compound("loop", "--json")) == counted


def test_all_jobs_are_ended_when_together_they_reach_the_limit(repo):
    fake_claude(repo)
    repo.configure(maxCostUsd=10, jobs=3)
    notes(repo, "T-1", "T-2", "T-3", "T-4")
    for name in ("T-1", "T-2", "T-3"):
        repo.script(name, once_started("T-1", "T-2", "T-3") + uses_tokens(4) + HANGS)
    assert cost(repo.compound("loop", "--json", expect=1)) == (12, True)
    assert len(repo.calls()) == 3


def test_tokens_of_a_model_that_nobody_names_are_not_free(repo):
    fake_codex(repo)
    repo.configure(maxCostUsd=1, jobs=1)
    notes(repo, "T-1", "T-2")
    repo.script("T-1", "echo 1 > T-1" + turn_completed(input_tokens=66_000_000))
    assert cost(repo.compound("loop", "--json", expect=1)) == (660, True)
    assert repo.states() == {"T-1": "proven", "T-2": "todo"}


def four_dollar_tasks(repo, limit):
    fake_codex(repo)
    repo.configure(maxCostUsd=limit, jobs=1)
    notes(repo, *(names := [f"T-{number}" for number in range(1, 6)]))
    for name in names:
        repo.script(name, f"touch {name}" + turn_completed(input_tokens=400_000))


@pytest.mark.parametrize("jobs", [1, 4])
def test_no_call_starts_that_the_dearest_would_take_past_the_limit(repo, jobs):
    four_dollar_tasks(repo, limit=15)
    repo.compound("loop", "1", expect=1)
    repo.configure(jobs=jobs)
    for _ in range(2):
        result = repo.compound("loop", "--json", expect=1)
        assert cost(result) == (12, True)
        assert "the next call may cost $4.00" in result.json["stopped"]["why"]
    assert len(repo.calls()) == 3


def test_a_killed_call_that_told_nothing_counts_as_the_dearest(repo):
    four_dollar_tasks(repo, limit=11)
    repo.script("T-2", HANGS)
    child = repo.start("loop")
    wait_until(lambda: len(repo.calls()) == 2)
    stop_with("SIGKILL", repo, child)
    assert cost(repo.compound("loop", "--json", expect=1)) == (8, True)
    assert len(repo.calls()) == 2


def test_where_nothing_can_be_priced_it_says_what_holds(repo):
    repo.configure(maxIterations=7)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    first_lines = " ".join(repo.compound("loop").stderr.splitlines()[:3])
    for said in (first_lines, repo.compound("doctor", "--quick", expect=None).stdout):
        assert "maxCostUsd does not bound it" in said and "maxIterations (7)" in said
    fake_claude(repo)
    assert "notional" in repo.compound("doctor", "--quick", expect=None).stdout


NOTHING = json.dumps({"priorities": [], "why_nothing": "All is well."})
MILLION = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
OWN_KEY = {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}


def provider(repo, serve, respond, key="OPENAI_API_KEY", address="OPENAI_BASE_URL"):
    repo.script_a_night()
    server = serve(respond)
    repo.env |= {key: "dummy-key-for-loopback", address: server.url}
    return server


def answering(content, usage):
    return lambda request: Response(chat_reply(content).body | {"usage": usage})


@pytest.mark.parametrize(
    ("key", "address", "usage", "counted"),
    [
        ("OPENAI_API_KEY", "OPENAI_BASE_URL", MILLION, (None, 1.75)),
        ("AI_GATEWAY_API_KEY", "AI_GATEWAY_URL", MILLION, (None, 4)),
        ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", MILLION | {"cost": 0.3}, (0.3, 0)),
        ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", MILLION | OWN_KEY, (2.1, 0)),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", None, (None, 0.005)),
    ],
)
def test_each_providers_answer_is_priced(repo, serve, key, address, usage, counted):
    respond = answering(NOTHING, usage) if usage else lambda r: anthropic_reply(r, text(NOTHING))
    provider(repo, serve, respond, key, address)
    repo.compound("analyze")
    (called,) = repo.events("called")
    assert (called["cost_usd"], called["estimate_usd"]) == counted


def test_an_answer_without_usage_is_priced_by_its_length(repo, serve):
    provider(repo, serve, answering(NOTHING, None))
    repo.compound("analyze")
    assert 0 < repo.events("called")[0]["estimate_usd"] < 0.1


def test_a_provider_is_not_asked_again_past_the_limit(repo, serve):
    server = provider(repo, serve, answering("No JSON.", MILLION))
    repo.configure(maxCostUsd=3)
    assert "may cost $1.75" in repo.compound("analyze", expect=1).stderr
    assert len(server.requests) == 1


def test_a_request_that_a_kill_cuts_off_counts(repo, serve):
    killed = threading.Event()
    server = provider(repo, serve, lambda request: killed.wait(60) and Response({}))
    child = repo.start("analyze")
    wait_until(lambda: server.requests)
    stop_with("SIGKILL", repo, child)
    killed.set()
    assert repo.events("spending")[0]["estimate_usd"] > 0


def test_distilling_by_hand_stops_at_the_limit(repo, serve):
    usage = {"cost": 0.4}
    server = provider(repo, serve, answering(json.dumps({"lessons": []}), usage))
    repo.configure(maxCostUsd=1)
    repo.write({f"notes/{n}.md": f"# Day {n}\n\nLesson: retry {n} times.\n" for n in range(5)})
    result = repo.compound("memory", "sync", "notes", expect=1)
    assert "Raise maxCostUsd" in result.stderr and len(server.requests) == 2
    repo.configure(maxCostUsd=5)
    assert "cost $1.20" in repo.compound("memory", "sync", "notes").stderr


@given(st.floats(0.01, 1000), st.integers(1, 8), st.integers(1, 12))
def test_the_shares_of_calls_under_way_never_pass_the_money_that_is_left(left, sharers, calls):
    promised = []
    for _ in range(calls):
        promised += filter(None, [share_of(left, promised, sharers)])
    assert promised and sum(promised) <= left + 1e-6
