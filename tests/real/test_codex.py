"""The public Codex CLI, editing real files. Its model is a scripted loopback server."""

import json
import sys
import time

import pytest

from support.models import codex_reply
from support.repo import adds, task
from support.server import Response
from support.tools import MCP_SERVER, needs_sandbox, npm_program


@pytest.fixture
def codex(repo, serve):
    repo.install("codex", npm_program("codex"))
    repo.configure(tool="codex", maxAttempts=1)
    repo.plan(task("T-1", "double"))

    def start(respond):
        server = serve(respond)
        (repo.home / ".codex").mkdir()
        (repo.home / ".codex/config.toml").write_text(
            'model = "loopback"\nmodel_provider = "loopback"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n"
            f'[model_providers.loopback]\nname = "loopback"\nbase_url = "{server.url}/v1"\n'
            'wire_api = "responses"\nenv_key = "DUMMY_KEY"\n'
            "request_max_retries = 0\nstream_max_retries = 0\n"
        )
        repo.env["DUMMY_KEY"] = "dummy"
        return server

    return start


def honest(request):
    if "function_call_output" in json.dumps(request.body["input"]):
        content = [{"type": "output_text", "text": "<learning>From Codex.</learning>"}]
        return codex_reply({"type": "message", "role": "assistant", "content": content})
    arguments = json.dumps({"cmd": adds("double")})
    call = {"type": "function_call", "call_id": "c", "name": "exec_command"}
    return codex_reply(call | {"arguments": arguments})


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])
def test_it_does_a_task(repo, codex, sandbox):
    repo.configure(sandbox=sandbox)
    codex(honest)
    assert repo.compound("loop", "--json").json["cost_usd"] == 0.003
    assert repo.states() == {"T-1": "proven"}
    assert "From Codex." in repo.show("scripts/compound/progress.txt")


def test_a_profile_in_agent_args_brings_its_providers_key(repo, codex):
    server = codex(honest)
    (repo.home / ".codex/work.config.toml").write_text(
        f'model_provider = "work"\n[model_providers.work]\nname = "work"\n'
        f'base_url = "{server.url}/v1"\nwire_api = "responses"\nenv_key = "WORK_KEY"\n'
    )
    repo.configure(agentArgs=["--profile", "work"])
    repo.compound("loop", WORK_KEY="for-work")
    assert server.requests[0].headers["authorization"] == "Bearer for-work"


def in_turn(*calls):
    """Each call is a shell line, or an MCP server with one of its tools."""

    def respond(request):
        if (turn := len(outputs(request))) == len(calls):
            return honest(request)
        call = {"type": "function_call", "call_id": f"c{turn}"}
        if isinstance(calls[turn], str):
            call |= {"name": "exec_command", "arguments": json.dumps({"cmd": calls[turn]})}
        else:
            server, name = calls[turn]
            call |= {"namespace": f"mcp__{server}", "name": name, "arguments": "{}"}
        return codex_reply(call)

    return respond


def outputs(request):
    return [str(item["output"]) for item in request.body["input"] if "output" in item]


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])
def test_it_can_do_in_a_tree_what_it_can_in_the_checkout(repo, codex, sandbox):
    lines = ['echo "$PATH"', "echo >> calc.py; git stash && git stash pop -q && echo STASH''ED"]
    lines += ["touch ~/.npm/entry && echo CACH''ED", "rm calc.py", adds("double")]
    uses = [
        (server, name) for server in ("notes", "other", "bundled") for name in ("look", "erase")
    ]
    server = codex(in_turn(*lines, *uses))
    home, (command, *args) = repo.home / ".codex", MCP_SERVER
    start = f"command = {json.dumps(command)}\nargs = {json.dumps(args)}\n"
    settings = (home / "config.toml").read_text().replace("plugins = false", "plugins = true")
    # On Linux its sandbox leaves all of /tmp open, which is where this home lies.
    settings += "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
    settings += f"[mcp_servers.other]\n{start}"
    settings += '[plugins."kit@mine".mcp_servers.bundled.tools.look]\napproval_mode = "approve"\n'
    (home / "config.toml").write_text('approval_policy = "on-request"\n' + settings)
    bundled = {"mcpServers": {"bundled": {"command": command, "args": args}}}
    for name, content in {
        "rules/mine.rules": 'prefix_rule(pattern=["rm"], decision="forbidden")',
        "plugins/cache/mine/kit/local/.codex-plugin/plugin.json": '{"name": "kit"}',
        "plugins/cache/mine/kit/local/.mcp.json": json.dumps(bundled),
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    own = f'developer_instructions = "In cents."\n[mcp_servers.notes]\n{start}'
    repo.write({".codex/config.toml": own + 'tools.look.approval_mode = "approve"\n'})
    repo.configure(sandbox=sandbox, agentArgs=["-c", "model_reasoning_effort=low"])
    # With plugins on it looks for a marketplace. The model's server, as its proxy, refuses that.
    repo.compound("loop", HTTPS_PROXY=server.url, NO_PROXY="127.0.0.1")
    path, stashed, cached, _, _, *used = outputs(server.requests[-1])
    assert "node_modules/.bin" in path and "STASHED" in stashed and "CACHED" in cached
    called = [use for use, output in zip(uses, used, strict=True) if "was called" in output]
    assert called == [("notes", "look"), ("bundled", "look")]
    assert "In cents." in json.dumps(server.requests[0].body)
    assert server.requests[0].body["reasoning"]["effort"] == "low"
    assert "rm calc.py" in repo.events("denied")[0]["steps"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="only there does it need namespaces")
def test_a_sandbox_of_its_own_that_cannot_start_is_found_first(repo, codex):
    server = codex(honest)
    # In a namespace of its own, in which no further one may be made.
    restricted = "unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"' sh"
    repo.program("codex", f'exec {restricted} {npm_program("codex")} "$@"')
    repo.configure(sandbox=False)
    assert "could run no command: bwrap" in repo.compound("loop", expect=3).stderr
    assert server.requests == []
    settings = repo.home / ".codex/config.toml"
    settings.write_text('sandbox_mode = "danger-full-access"\n' + settings.read_text())
    repo.compound("loop")


def test_the_end_of_a_usage_limit_is_read_from_its_words(repo, codex):
    resets = int(time.time()) // 60 * 60 + 3 * 86400
    codex(lambda r: Response({"error": {"type": "usage_limit_reached", "resets_at": resets}}, 429))
    until = time.strftime("%Y-%m-%d %H:%M", time.gmtime(resets + 60))
    assert f"until {until}" in repo.compound("loop", expect=1, TZ="UTC").text


def test_a_refused_key_stops_the_run(repo, codex):
    codex(lambda request: Response({"error": {"message": "Incorrect key"}}, 401))
    assert "logged out" in repo.compound("loop", expect=3).stderr


def test_a_rate_limit_is_waited_out(repo, codex):
    server = codex(lambda r: honest(r) if len(server.requests) > 1 else Response({}, 429))
    assert "(usage limit)" in repo.compound("loop").stderr


def test_logged_out_is_found_before_any_call(repo, codex):
    assert "codex login" in repo.compound("loop", expect=3).stderr


@needs_sandbox
def test_while_it_plans_it_reads_and_can_write_neither_its_tree_nor_its_settings(repo, codex):
    tries = "cat calc.py; for f in calc.py $CODEX_HOME/config.toml ~/.codex/config.toml; do "
    tries += "echo >> $f && echo WR''OTE; done"

    def respond(request):
        if "function_call_output" not in json.dumps(request.body["input"]):
            call = {"type": "function_call", "call_id": "c", "name": "exec_command"}
            return codex_reply(call | {"arguments": json.dumps({"cmd": tries})})
        content = [{"type": "output_text", "text": '{"priorities": []}'}]
        return codex_reply({"type": "message", "role": "assistant", "content": content})

    server = codex(respond)
    repo.write({"reports/a.md": "All is well."})
    repo.compound("analyze")
    output = json.dumps(server.requests[-1].body["input"][-1])
    assert "def add" in output and "WROTE" not in output
    assert output.count("Permission denied") == 3


def test_its_default_model_is_priced_and_it_is_ended_at_the_limit(repo, codex):
    def respond(request):
        script = adds("double") if len(server.requests) == 1 else "sleep 600"
        call = {"type": "function_call", "call_id": f"c{len(server.requests)}"}
        call |= {"name": "exec_command", "arguments": json.dumps({"cmd": script})}
        return codex_reply(
            call, input_tokens=100_000, input_tokens_details={"cached_tokens": 50_000}
        )

    server = codex(respond)
    settings = repo.home / ".codex/config.toml"
    settings.write_text(settings.read_text().replace('model = "loopback"\n', ""))
    repo.configure(maxCostUsd=0.5)
    result = repo.compound("loop", "--json", expect=1).json
    assert {request.body["model"] for request in server.requests} == {"gpt-6.3-astra"}
    # For each of two replies: $8 a million fresh, $0.40 cached, and $40 for output.
    assert (result["cost_usd"], result["cost_is_estimate"]) == (0.8408, True)
    assert "def double" in repo.state_files("work.patch")[0].read_text()
    assert "token_count" not in repo.state_files("agent.log")[0].read_text()
