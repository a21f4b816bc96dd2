"""The client's side of the Agent Client Protocol, fed line by line."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.agents.acp import connection
from orchestrator.adapters.agents.acp.dialogue import Dialogue, Topic
from orchestrator.adapters.agents.acp.permissions import Permissions, ToolUse
from orchestrator.adapters.agents.acp.programs import ANY_PROGRAM, PROGRAMS
from orchestrator.adapters.agents.acp.usage import AcpUsage
from orchestrator.adapters.agents.protocol import Trouble
from orchestrator.system import process
from orchestrator.system.errors import BadInput
from orchestrator.system.process import Finished, LineReader

WORKING, READING = Permissions(False, True), Permissions(True, True)
MODEL = "gpt-4.1"
"""$2 a million tokens in, $0.50 if cached, and $8 out."""


class Agent:
    """The other end of a dialogue."""

    def __init__(self, tool=None, permissions=WORKING, model=None, correction=1):
        program, self.steps, self.heard = PROGRAMS.get(tool, ANY_PROGRAM), [], []
        self.usage = AcpUsage(program, model or MODEL, correction)
        topic = Topic("Do it.", Path("/tree"), model, permissions)
        self.dialogue = Dialogue(program, topic, self.usage, self.steps.append)
        self.listen()

    def listen(self):
        self.heard += map(json.loads, self.dialogue.connection.take_unsent().splitlines())
        return self.heard[-1]

    def send(self, **message):
        self.dialogue.feed(json.dumps({"jsonrpc": "2.0", **message}).encode())
        return self.listen()

    def answer(self, **fields):
        return self.send(id=[m for m in self.heard if "method" in m][-1]["id"], **fields)

    def open(self, **session):
        self.answer(result={"protocolVersion": 1})
        self.answer(result={"sessionId": "s", **session})
        return self

    def update(self, sort, **fields):
        params = {"sessionId": "s", "update": {"sessionUpdate": sort, **fields}}
        self.send(method="session/update", params=params)

    def say(self, text, **fields):
        self.update("agent_message_chunk", content={"type": "text", "text": text}, **fields)

    def ask(self, kinds=("allow_always", "allow_once", "reject_once"), **call):
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
        params = {"sessionId": "s", "toolCall": {"toolCallId": "1", **call}, "options": options}
        outcome = self.send(id="q", method="session/request_permission", params=params)["result"]
        return outcome["outcome"].get("optionId", outcome["outcome"]["outcome"])

    def end(self, reason="end_turn", **fields):
        self.answer(result={"stopReason": reason, **fields})
        return self.reply()

    def reply(self, timed_out=False):
        return self.dialogue.reply(Finished(0, "", "", 1, timed_out))


def test_the_answer_is_what_follows_the_last_tool_and_steps_are_whole():
    agent = Agent().open()
    for piece in ("Let me ", "look."):
        agent.say(piece)
    agent.update("tool_call", toolCallId="1", title="d", kind="execute", rawInput={"command": "ls"})
    agent.update("tool_call_update", toolCallId="1", status="completed")
    agent.update("a kind from next year")
    agent.say("Half an ans")
    agent.say("It is ", _meta={"reset": True})
    agent.say("a subagent's", _meta={"parentToolCallId": "1"})
    agent.say("done.")
    assert (agent.end().text, agent.reply().trouble) == ("It is done.", None)
    assert agent.steps == ["Let me look.", "Run ls", "It is done."]


def test_it_is_offered_no_way_around_its_sandbox():
    agent = Agent().open()
    assert agent.heard[0]["params"]["clientCapabilities"] == {"session": {"tokenUsage": {}}}
    for method in ("fs/write_text_file", "terminal/create"):
        assert agent.send(id=9, method=method, params={})["error"]["code"] == -32601


@pytest.mark.parametrize(
    ("permissions", "allowed"),
    [
        (WORKING, "read search think execute edit delete move fetch"),
        (Permissions(False, False), "read search think execute edit delete move fetch"),
        (READING, "read search think execute"),
        (Permissions(True, False), "read search think"),
    ],
)
def test_what_each_phase_allows(permissions, allowed):
    kinds = "read search think execute edit delete move fetch switch_mode other"
    assert [kind for kind in kinds.split() if permissions.allow(ToolUse(kind))] == allowed.split()


@pytest.mark.parametrize(
    ("line", "allowed"),
    [("git push", False), ("ls && A=1 git  push -f", False), ("git pushy; echo git push", True)],
)
def test_a_denied_command_is_refused_anywhere_in_a_line(line, allowed):
    assert Permissions(False, True, ("git push",)).allow(ToolUse("execute", line)) is allowed


def test_a_request_is_answered_for_once_and_by_what_the_call_was_announced_as():
    agent = Agent(permissions=READING).open()
    assert agent.ask(toolCallId="a", kind="read", title="a.py") == "allow_once"
    agent.update("tool_call", toolCallId="b", title="t", kind="edit", locations=[{"path": "x.py"}])
    assert agent.ask(toolCallId="b") == "reject_once"
    assert agent.ask(("allow_once", "reject_always"), toolCallId="b") == "cancelled"
    assert agent.steps == ["Read a.py", "Edit x.py", "Denied: Edit x.py"]


def test_of_tools_of_no_known_kind_only_the_programs_own_are_allowed():
    agent = Agent("gemini").open()
    assert agent.ask(toolCallId="activate_skill__1", kind="other") == "allow_once"
    assert agent.ask(toolCallId="mcp_mail_send__1", kind="other") == "reject_once"


def test_one_that_stops_at_a_refusal_is_told_to_go_on_but_not_for_ever():
    agent = Agent("copilot").open()
    while not agent.dialogue.connection.is_done:
        agent.ask(toolCallId=str(len(agent.heard)), kind="other", title="Send mail")
        agent.say("Info: Operation cancelled by user")
        agent.end()
    prompts = [m["params"]["prompt"] for m in agent.heard if m.get("method") == "session/prompt"]
    assert len(prompts) == 10 and "Go on without it" in prompts[1][0]["text"]


@pytest.mark.parametrize(
    ("permissions", "current", "offered", "chosen"),
    [
        (WORKING, "plan", ["plan", "yolo", "default"], "default"),
        (WORKING, "yolo", ["yolo", "default"], "default"),
        (WORKING, "x#plan", ["x#plan", "x#agent"], "x#agent"),
        (WORKING, "autoEdit", ["default", "autoEdit"], None),
        (READING, "yolo", ["default", "yolo", "plan"], "default"),
        (READING, "agent", ["agent", "plan", "ask"], "ask"),
        (READING, "read-only", ["read-only", "auto"], None),
    ],
)
def test_the_mode_suits_the_phase(permissions, current, offered, chosen):
    modes = {"currentModeId": current, "availableModes": [{"id": m, "name": m} for m in offered]}
    agent = Agent(permissions=permissions).open(modes=modes)
    assert agent.heard[-1]["params"].get("modeId") == chosen


def test_a_model_that_it_refuses_is_named_as_the_trouble():
    agent = Agent(model="huge").open(models={"currentModelId": "small"})
    assert agent.heard[-1]["params"] == {"sessionId": "s", "modelId": "huge"}
    agent.answer(error={"code": -32602, "message": "Invalid params"})
    assert agent.reply().trouble is Trouble.NO_MODEL


def test_cursor_is_told_to_use_its_stored_login_once():
    agent, refusal = Agent("cursor"), {"code": -32000, "message": "Authentication required"}
    agent.answer(result={"protocolVersion": 1})
    assert agent.answer(error=refusal)["params"] == {"methodId": "cursor_login"}
    assert agent.answer(result={})["method"] == "session/new"
    agent.answer(error=refusal)
    assert agent.reply().trouble is Trouble.LOGGED_OUT


@pytest.mark.parametrize(
    ("code", "message", "trouble"),
    [
        (-32000, "Who are you?", Trouble.LOGGED_OUT),
        (-32003, "Quota exceeded", Trouble.USAGE_LIMIT),
        (-32004, "Busy", Trouble.OVERLOADED),
        (429, "You have exhausted your daily quota", Trouble.USAGE_LIMIT),
        (503, "Unavailable", Trouble.OVERLOADED),
        (400, "API key not valid", Trouble.LOGGED_OUT),
        (-32603, "Internal error: Too Many Requests", Trouble.USAGE_LIMIT),
        (-32603, "Internal error", Trouble.FAILED),
    ],
)
def test_an_error_is_classified(code, message, trouble):
    agent = Agent().open()
    agent.answer(error={"code": code, "message": message})
    assert agent.reply().trouble is trouble


def test_the_words_of_an_answer_are_no_trouble_and_an_early_stop_is():
    agent = Agent().open()
    agent.say("Error: 401 is now handled, as is the usage limit.")
    assert agent.end().trouble is None
    assert Agent().open().end("max_tokens").trouble is Trouble.FAILED
    assert Agent().open().reply(timed_out=True).trouble is Trouble.TIMED_OUT


@pytest.mark.parametrize(
    ("result", "said"),
    [({"protocolVersion": 2}, "speaks protocol version 2"), ("hello", "no InitializeResponse")],
)
def test_a_greeting_that_makes_no_sense_is_explained(result, said):
    agent = Agent()
    agent.answer(result=result)
    assert agent.reply().trouble is Trouble.CANNOT_START and said in agent.reply().text


def test_a_banner_is_forgiven_and_quoted_if_no_greeting_follows(monkeypatch):
    agent = Agent()
    agent.dialogue.feed(b"Press enter to log in")
    assert not agent.dialogue.connection.is_broken()
    monkeypatch.setattr(connection, "working_time", lambda: float("inf"))
    assert agent.dialogue.connection.is_broken()
    assert "in 60 seconds. In place of the protocol it printed: Press enter" in agent.reply().text


def test_one_that_asks_and_never_reads_is_ended():
    dialogue = Agent().dialogue
    for _ in range(1001):
        dialogue.feed(b'{"id": 1, "method": "x"}')
    assert dialogue.connection.is_broken()


TOKENS = {"totalTokens": 1100, "inputTokens": 1000, "cachedReadTokens": 400, "outputTokens": 100}
USD = 0.0022


@pytest.mark.parametrize(
    "tell",
    [
        lambda agent: agent.say("", _meta={"usage": TOKENS}),
        lambda agent: agent.update("token_usage", usage=TOKENS),
        lambda agent: agent.update("usage_update", used=5, size=9, cumulativeUsage=TOKENS),
        lambda agent: agent.update("usage_update", used=500_000, size=10**6),
    ],
)
def test_tokens_count_once_in_whichever_way_they_come(tell):
    agent = Agent().open()
    tell(agent)
    assert agent.end(usage=TOKENS).cost_usd is None
    assert agent.usage.usd == pytest.approx(USD)


@pytest.mark.parametrize(
    ("amount", "currency", "reported"), [(3, "USD", 3), (0, "USD", None), (3, "credits", None)]
)
def test_its_own_cost_wins_if_it_is_in_dollars(amount, currency, reported):
    agent = Agent().open()
    agent.update("usage_update", used=5, size=9, cost={"amount": amount, "currency": currency})
    assert agent.end(usage=TOKENS).cost_usd == reported
    assert agent.usage.usd == pytest.approx(reported or USD)


@pytest.mark.parametrize(("tool", "times"), [(None, 2), ("copilot", 1)])
def test_the_tokens_of_two_turns_are_added_unless_they_are_the_sessions(tool, times):
    agent = Agent(tool).open()
    agent.ask(kind="other")
    agent.end(usage=TOKENS)
    agent.say("Done.")
    agent.end(usage=TOKENS)
    assert agent.usage.usd == pytest.approx(times * USD)


def test_copilot_words_a_failure_as_an_answer_and_a_refused_request_is_free():
    agent = Agent("copilot").open()
    agent.update("usage_update", used=9000, size=64000)
    agent.say("Info: Request failed due to a transient API error. Retrying...")
    agent.say("Error: Authentication failed with provider (HTTP 401).")
    assert (agent.end().trouble, agent.usage.usd) == (Trouble.LOGGED_OUT, 0)


def test_context_sizes_stand_for_the_cost_and_the_next_call_knows_how_far_off_they_were():
    def working(correction):
        agent = Agent(correction=correction).open()
        for _ in range(2):
            agent.update("usage_update", used=2200, size=10**6)
        return agent

    first = working(1)
    assert first.usage.usd == pytest.approx(4 * USD)
    first.end(usage=TOKENS)
    assert working(first.usage.correction).usage.usd == pytest.approx(USD)


def test_one_that_tells_nothing_is_priced_by_the_length_of_its_requests():
    agent = Agent().open()
    for name in "abc":
        agent.update("tool_call", toolCallId=name, title="cat")
        agent.update("tool_call_update", toolCallId=name, status="completed", rawOutput="x" * 3000)
    agent.end()
    # The second request held one result, and the third two.
    assert agent.usage.usd == pytest.approx(3000 * 2e-6, rel=0.01)


_ANYTHING = st.recursive(
    st.sampled_from([None, True, 10**400]) | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
_FIELDS = "toolCallId title status rawInput rawOutput content used size cost usage _meta"
_SORTS = ("tool_call", "tool_call_update", "usage_update", "token_usage", "agent_message_chunk")


@given(
    st.lists(
        st.tuples(
            st.sampled_from(_SORTS), st.dictionaries(st.sampled_from(_FIELDS.split()), _ANYTHING)
        ),
        max_size=4,
    ),
    st.dictionaries(st.sampled_from(["id", "method", "params", "result", "error"]), _ANYTHING),
)
def test_no_message_crashes_it_or_makes_a_cost_that_is_no_amount(updates, message):
    agent = Agent("gemini").open()
    sound = {"toolCallId": "1", "title": "t", "used": 1, "size": 1, "usage": TOKENS}
    for sort, fields in updates:
        agent.update(sort, **sound | fields)
    agent.send(**{"id": 3} | message)
    assert isinstance(agent.reply().text, str)
    assert 0 <= agent.usage.usd < float("inf")


def test_opencodes_own_variable_is_kept_and_a_broken_one_is_named():
    name, variables = "OPENCODE_CONFIG_CONTENT", PROGRAMS["opencode"].variables
    config = json.loads(variables({name: '{model: "a/b", tools: {"mail_*": true}}'}, True)[name])
    assert config["model"] == "a/b" and list(config["tools"])[::2] == ["*_*", "mail_*"]
    with pytest.raises(BadInput, match=name):
        variables({name: "[1"}, True)


@pytest.mark.parametrize("script", ["print(len(input()), flush=True)", "print(300_000)"])
def test_a_long_message_reaches_a_child_and_one_that_does_not_read_blocks_nobody(script, tmp_path):
    unsent = [b"x" * 300_000 + b"\n"]
    reader = LineReader(
        lambda line, is_stderr: False,
        lambda line: True,
        lambda: False,
        lambda: unsent.pop() if unsent else b"",
    )
    argv = [sys.executable, "-IS", "-c", script]
    finished = process.run(argv, cwd=tmp_path, env={}, timeout=60, on_line=reader)
    assert (finished.ok, finished.stdout) == (True, "300000\n")
