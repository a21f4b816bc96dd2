"""Prices, the readers of the agents' token counts, and what the journal makes of costs."""

import json
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.agents.amp import AmpUsage
from orchestrator.adapters.agents.claude import ClaudeUsage
from orchestrator.adapters.agents.codex import CodexUsage
from orchestrator.adapters.agents.protocol import Metering
from orchestrator.adapters.models import apis
from orchestrator.adapters.prices import Tokens, chat_tokens, price, reported_usd
from orchestrator.run.consulting import paid_completion
from orchestrator.run.money import Money, Payee
from orchestrator.state.costs import Cost
from orchestrator.state.journal import Journal
from support.models import chat_reply
from support.mornings import write_events
from support.server import Response

THOUSAND_EACH = Tokens(1000, 1000, 1000, 1000, 1000)


@pytest.mark.parametrize(
    ("model", "usd"),
    [
        ("claude-opus-5-6", 0.0372),
        ("anthropic/claude-opus-5.6", 0.0372),
        ("us.anthropic.claude-opus-5-6-v1:0", 0.04092),
        ("our-own-model", 0.094),
        ("gemma-3", 0.094),  # The table names it, with no price.
        (None, 0.094),
    ],
)
def test_a_price(model, usd):
    assert price(THOUSAND_EACH, model) == pytest.approx(usd)


@pytest.mark.parametrize("model", ["claude-opus-5-6", "gpt-6.3-astra", "gpt-5.2"])
def test_an_unknown_model_is_no_cheaper_than_a_default_one(model):
    for tokens in (Tokens(fresh=1000), Tokens(cache_read=1000), Tokens(output=1000)):
        assert price(tokens, None) >= price(tokens, model)


def test_pricing_opens_no_socket():
    script = """
import sys
from orchestrator.adapters.prices import Tokens, price
sys.addaudithook(lambda name, _: name in ("socket.connect", "socket.getaddrinfo") and print(name))
print(price(Tokens(fresh=10**6), "gpt-5.2"), price(Tokens(fresh=10**6), "unheard-of"))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1.75 10.0\n"


def test_cached_tokens_are_not_also_fresh():
    usage = {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 90}}
    assert chat_tokens(usage) == Tokens(fresh=10, cache_read=90)


@pytest.mark.parametrize("value", [-1, float("nan"), float("inf"), 10**400, "1", None])
def test_a_reported_cost_that_is_no_amount_is_not_believed(value):
    assert reported_usd(value) is None


def fed(tool, *events, model=None):
    usage = {"claude": ClaudeUsage(), "codex": CodexUsage(model), "amp": AmpUsage()}[tool]
    for event in events:
        usage.feed(json.dumps(event).encode(), False)
    return usage


def part(kind, **fields):
    return {"type": "stream_event", "event": {"type": kind, **fields}}


MESSAGE = {"id": "m", "model": "claude-opus-5-6", "usage": {"input_tokens": 1000}}


def test_a_reply_that_is_cut_off_is_priced_by_its_length_and_a_whole_one_by_its_count():
    begun = [
        part("message_start", message=MESSAGE),
        part("content_block_delta", delta={"thinking": "x" * 3000}),
        *[{"type": "assistant", "message": MESSAGE}] * 2,
    ]
    assert fed("claude", *begun).usd == pytest.approx(0.004 + 0.02)
    ended = part("message_delta", usage={"output_tokens": 500})
    assert fed("claude", *begun, ended).usd == pytest.approx(0.004 + 0.01)


def test_amps_replies_have_no_id_or_model_and_each_counts():
    reply = {"type": "assistant", "message": {"usage": {"output_tokens": 1000}}}
    assert fed("amp").metering is Metering.AT_THE_END
    usage = fed("amp", reply, reply)
    assert (usage.usd, usage.metering) == (pytest.approx(0.1), Metering.AS_IT_WORKS)


def test_what_codexs_log_missed_is_taken_from_its_total():
    total = {"type": "turn.completed", "usage": {"input_tokens": 3000}}
    assert fed("codex", total, model="gpt-5.2").usd == pytest.approx(3 * 0.00175)
    usage = fed("codex", total)
    line = b"\x1b[32mINFO\x1b[0m codex_otel.trace_safe: input_token_count=1000 model=gpt-5.2"
    assert not usage.feed(line, False) and usage.feed(line, True)
    assert usage.usd == pytest.approx(3 * 0.00175)


WORDS = ["assistant", "user", "result", "stream_event", "message_start", "message_delta", "gpt-5"]
KEYS = ["type", "message", "event", "usage", "model", "id", "input_tokens", "cached_input_tokens"]
ANY = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from([*WORDS, "turn.completed"]),
    lambda inner: st.dictionaries(st.sampled_from(KEYS), inner),
)
COUNTS = st.dictionaries(st.sampled_from(["input_tokens", "output_tokens"]), ANY)
REPLIES = st.builds(
    lambda usage, model: {"type": "assistant", "message": {"usage": usage, "model": model}},
    COUNTS,
    ANY,
)


@given(st.sampled_from(["claude", "codex", "amp"]), st.lists(ANY | REPLIES, max_size=5))
def test_any_events_give_an_amount(tool, events):
    assert 0 <= fed(tool, *events).usd < float("inf")


def test_the_calls_of_a_journal_that_gave_them_no_ids_add_up(tmp_path):
    costs = ((1, 0), (2, 0), (None, 0.5), (None, 0))
    called = {"v": 1, "event": "called", "at": 1}
    lines = [called | {"cost_usd": cost, "estimate_usd": estimate} for cost, estimate in costs]
    write_events(tmp_path / "journal.jsonl", lines)
    history = Journal(tmp_path).history
    assert (history.cost, history.unpriced_calls) == (Cost(3.5, is_estimate=True), 1)


@given(st.lists(st.tuples(st.lists(st.floats(0, 5), max_size=4), st.booleans()), max_size=4))
def test_a_journal_never_trails_the_meter_by_more_than_a_step(tmp_path_factory, calls):
    money, journal = Money(100), Journal(tmp_path_factory.mktemp("run"))
    for amounts, is_reported in calls:
        with money.call(journal, Payee("agent", "implement")) as meter:
            meter.show(0, streamed=True)
            for usd in sorted(amounts):
                meter.show(usd, streamed=True)
                on_disk = Journal(journal.folder).history.cost or Cost(0)
                assert on_disk.usd == pytest.approx(money.spent.usd, abs=0.2)
            meter.close(None, 1 if is_reported else None)
    expected = sum(1 if is_reported else max(usd, default=0) for usd, is_reported in calls)
    assert money.spent.usd == pytest.approx(expected, abs=1e-6)


def test_a_request_that_timed_out_counts_beside_the_one_that_was_answered(serve, monkeypatch):
    answered = threading.Event()

    def respond(request):
        if len(server.requests) == 1:
            answered.wait(60)
        return Response(chat_reply("Yes.").body | {"usage": {"cost": 1}})

    server, money = serve(respond), Money(25)
    monkeypatch.setattr(apis, "TIMEOUT_SECONDS", 1)
    model = apis.ChatModel("OpenAI", server.url, "KEY", "dummy", "gpt-5.2")
    paid_completion(money, None, "analyze", model, "x" * 300_000, {})
    answered.set()
    assert money.spent == Cost(pytest.approx(1.175, abs=0.001), is_estimate=True)
