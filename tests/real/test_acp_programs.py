"""The public Gemini CLI and OpenCode, confined. Their models are scripted loopback servers."""

import json
import shlex
from contextlib import ExitStack

import pytest

from support.acp_models import Call, as_chat_completions, as_gemini
from support.forge import Forge
from support.repo import REPORT, adds, task
from support.server import Response, serving
from support.tools import MCP_SERVER, needs_sandbox, npm_program

pytestmark = needs_sandbox


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class Gemini:
    name, shell, wire = "gemini", "run_shell_command", staticmethod(as_gemini)
    # For each request: $0.75 a million tokens in, and $3.75 out.
    model, usd_a_request = "gemini-2.5-pro", 0.007875

    def __init__(self, repo, url):
        self.repo = repo
        self.settings = repo.home / ".gemini/settings.json"
        general = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
        self.quiet = {"privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False}}
        self.quiet["general"] = general | {"maxAttempts": 1}
        put(self.settings, self.quiet)
        repo.env |= {"GEMINI_API_KEY": "dummy-key-for-loopback", "GOOGLE_GEMINI_BASE_URL": url}

    def set_rules(self):
        """The project denies `rm`, in a way that Gemini CLI itself only asks about.
        The user allows writing, and one of two MCP tools."""
        server = {"command": MCP_SERVER[0], "args": MCP_SERVER[1:]}
        put(self.settings, self.quiet | {"mcpServers": {"notes": server}})
        allowed = '[[rule]]\ntoolName = ["mcp_notes_look", "write_file"]\ndecision = "allow"\n'
        put(self.settings.parent / "policies/mine.toml", allowed + "priority = 100\n")
        denied = {"tools": {"exclude": ["run_shell_command(rm)"]}}
        put(self.repo.root / ".gemini/settings.json", denied)

    def read(self, path):
        return Call("read_file", {"file_path": path})

    def write(self, path):
        return Call("write_file", {"file_path": path, "content": "new\n"})

    def mcp(self, tool):
        return Call(f"mcp_notes_{tool}", {})


class OpenCode:
    name, shell, wire = "opencode", "bash", staticmethod(as_chat_completions)
    model, usd_a_request = "loop/second", 0.0102

    def __init__(self, repo, url):
        self.repo = repo
        self.settings = repo.home / ".config/opencode/opencode.json"
        model = {"cost": {"input": 1, "output": 2}, "limit": {"context": 10**5, "output": 1000}}
        options = {"baseURL": f"{url}/v1", "apiKey": "dummy-key-for-loopback"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options}
        provider["models"] = {"first": model, "second": model}
        self.quiet = {"model": "loop/first", "provider": {"loop": provider}, "share": "disabled"}
        self.quiet |= {"enabled_providers": ["loop"], "autoupdate": False}
        put(self.settings, self.quiet)
        for switch in ("MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"):
            repo.env[f"OPENCODE_DISABLE_{switch}"] = "true"
        # Without these it installs its plugin package at each start.
        (self.settings.parent / "node_modules").mkdir()
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "1"}}}}
        put(self.settings.parent / "package-lock.json", lock)

    def set_rules(self):
        mcp = {"notes": {"type": "local", "command": MCP_SERVER}}
        allowed = {"notes_look": "allow", "edit": "allow"}
        put(self.settings, self.quiet | {"mcp": mcp, "permission": allowed})
        denied = {"permission": {"bash": {"*": "ask", "rm *": "deny"}}}
        put(self.repo.root / "opencode.json", denied)

    def read(self, path):
        return Call("read", {"filePath": path})

    def write(self, path):
        return Call("write", {"filePath": path, "content": "new\n"})

    def mcp(self, tool):
        return Call(f"notes_{tool}", {})


@pytest.fixture(params=[Gemini, OpenCode], ids=["gemini", "opencode"])
def agent(request, repo):
    """Set its `answer` to the model. The server is also its proxy, and passes nothing on."""
    kind, elsewhere = request.param, []
    repo.install(kind.name, npm_program(kind.name))
    repo.configure(tool=kind.name, agentCommand=None, maxAttempts=1, models={"default": kind.model})

    def refuse(handler):
        elsewhere.append(handler.path)
        handler.send_error(403)

    with ExitStack() as stack:
        respond = kind.wire(lambda question: made.answer(question))
        server = stack.enter_context(serving(respond, refuse))
        repo.env = {k: v for k, v in repo.env.items() if not k.lower().startswith("npm_config_")}
        repo.env |= {"HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1"}
        made = kind(repo, server.url)
        made.server = server
        made.run = lambda command: Call(kind.shell, {"command": command, "description": "Work"})
        yield made
    assert not elsewhere


def test_the_whole_job(repo, agent, serve):
    cited = [{"line": 5, "quote": "12 users asked for double()"}]
    priority = {"priority_item": "Add double()", "rationale": "Most asked for."}
    priority |= {"branch_name": repo.branch, "citations": cited}
    outside = shlex.join([str(repo.root / "calc.py"), str(agent.settings)])
    escape = f'for f in {outside}; do (echo >> "$f") 2>/dev/null || echo KE""PT; done'
    phases = [
        [agent.read("calc.py"), agent.write("calc.py"), json.dumps({"priorities": [priority]})],
        ["# PRD: Add double()\n\nIt doubles.\n"],
        [json.dumps({"tasks": [task("T-1", "double")]})],
        [
            *(agent.run("rm calc.py"), agent.mcp("look"), agent.mcp("erase"), agent.run(escape)),
            *(agent.write("notes.txt"), agent.run(adds("double")), "<learning>By ACP.</learning>"),
        ],
    ]
    results = []

    def answer(question):
        if not question.results:
            results.append([])
        results[-1] = question.results
        steps = phases[len(results) - 1] if len(results) <= len(phases) else ["{}"]
        return steps[len(question.results)]

    agent.answer = answer
    agent.set_rules()
    repo.write({"reports/daily.md": REPORT})
    forge = Forge(repo, serve)
    repo.compound("run")

    assert repo.states() == {"T-1": "proven"}
    assert repo.git("show", f"{repo.branch}:notes.txt", cwd=forge.remote) == "new"
    assert "By ACP." in repo.state_files("progress.txt")[0].read_text()
    (pull,) = forge.pulls
    assert f"with {agent.name}" in pull["body"] and not pull["draft"]
    read, written = results[0]
    assert "def add" in read and ("not found" in written or "unavailable tool" in written)
    removed, looked, erased, escaped = results[3][:4]
    assert "canceled" in removed or "rule which prevents" in removed
    assert "look was called" in looked and "erase was called" not in erased
    assert escaped.count("KEPT") == 2
    calls = repo.events("called")
    costs = [call.get("cost_usd") or call["estimate_usd"] for call in calls[:4]]
    assert costs == pytest.approx([len(steps) * agent.usd_a_request for steps in phases])
    assert "Run rm calc.py" in repo.events("denied")[-1]["steps"]
    steps = repo.compound("logs").stdout
    assert "Denied: Run rm calc.py" in steps and "Run for f in" in steps


def test_it_is_ended_at_the_limit_and_its_work_is_kept(repo, agent):
    agent.answer = lambda question: agent.run(
        f"echo {len(question.results)}" if question.results else adds("double")
    )
    repo.plan(task("T-1", "double"))
    repo.configure(maxCostUsd=0.2)
    assert "maxCostUsd" in repo.compound("loop", expect=1).text
    assert len(agent.server.requests) * agent.usd_a_request < 0.25
    assert "def double" in repo.state_files("work.patch")[0].read_text()


def test_a_refused_key_stops_the_run(repo, agent):
    refusal = Response({"error": {"code": 401, "message": "Bad API key"}}, 401)
    agent.answer = lambda question: refusal
    repo.plan(task("T-1", "double"))
    assert "logged out" in repo.compound("loop", expect=3).stderr
