"""The public Claude Code CLI, editing real files. Its model is a scripted loopback server."""

import json
import time

import pytest

from support.gitea import running_gitea
from support.models import (
    anthropic_error,
    anthropic_reply,
    claude_variables,
    text,
    tool,
    turns_taken,
)
from support.repo import REPORT, adds, task, wait_until
from support.server import Response, posing_as
from support.tools import MCP_SERVER, needs_sandbox, npm_program

PRIORITY = {"priority_item": "Add double()", "branch_name": "compound/work"}
PRIORITY["citations"] = [{"line": 5, "quote": "12 users"}]
TASKS = [task("T-1", "double", dependsOn=[]), task("T-2", verify=["grep -q double README.md"])]
LONG_CONTEXT = "Usage credits are required for long context requests."


@pytest.fixture
def claude(repo, serve):
    """Starts the model, and points the CLI at it as a subscriber's would be: with no API key."""
    repo.install("claude", npm_program("claude"))
    repo.configure(tool="claude", agentCommand=None)

    def start(respond):
        server = serve(respond)
        repo.env |= claude_variables(server)
        repo.env["CLAUDE_CODE_OAUTH_TOKEN"] = repo.env.pop("ANTHROPIC_API_KEY")
        return server

    return start


def asked(request):
    return json.dumps(request.body["messages"])


def honest(request):
    if turns_taken(request) == 0:
        return anthropic_reply(request, tool("Bash", command=adds("double")))
    return anthropic_reply(request, text("Done."))


def test_the_whole_job_with_gitea_taking_the_pull_request(repo, claude):
    access = {"granted": False}

    def respond(request):
        prompt, turn = asked(request), turns_taken(request)
        if "You are choosing what" in prompt:
            block = text(json.dumps({"priorities": [PRIORITY]}))
        elif "# Writing a PRD" in prompt:
            block = [tool("Read", file_path="calc.py"), text("# PRD: Add double()\n\nIt doubles.")][
                turn
            ]
        elif "# From a PRD to prd.json" in prompt:
            block = text(json.dumps({"tasks": TASKS}))
        elif "Your task: T-2" in prompt and not access["granted"]:
            block = text("<blocked>The wording is not decided.</blocked>")
        elif "Your task: T-2" in prompt:
            block = [tool("Write", file_path="README.md", content="Use double().\n"), text("Ok.")][
                turn
            ]
        elif "The last attempt was rejected" not in prompt:
            block = text("It is all there. <promise>COMPLETE</promise>")
        else:
            return honest(request)
        return anthropic_reply(request, block)

    model = claude(respond)
    repo.commit({"CLAUDE.md": "Keep it short.", "AGENTS.md": "Amounts are in cents."})
    repo.write({"reports/daily.md": REPORT, "CLAUDE.local.md": "My own preference."})
    repo.configure(models={"prd": "claude-haiku-5-5"})
    with running_gitea() as gitea:
        gitea.host(repo, "trunk")

        first = repo.compound("run", "--json", expect=1)
        (pull,) = gitea.api("GET", "/repos/acme/shop/pulls")
        assert (pull["title"], pull["draft"]) == ("WIP: Compound: Add double()", True)
        assert first.json["pull_request"] == pull["html_url"]

        access["granted"] = True
        result = repo.compound("run", "--json", "--retry", "T-2")
        (pull,) = gitea.api("GET", "/repos/acme/shop/pulls?state=all")
        assert (pull["title"], pull["draft"]) == ("Compound: Add double()", False)
        assert pull["base"]["ref"] == "trunk"
        pushed = gitea.api("GET", "/repos/acme/shop/branches/compound/work")["commit"]["id"]

    assert pushed == repo.git("rev-parse", repo.branch)
    assert repo.subjects() == ["Add double (T-1)", "Do T-2 (T-2)"]
    repo.assert_every_commit_passes()
    assert "Attempt 1 claimed to be complete, and was rejected" in pull["body"]
    assert result.json["cost_usd"] > 0
    assert f"${result.json['cost_usd']:.2f}" in pull["body"]
    assert gitea.token not in first.text + result.text + pull["body"]
    for request in model.requests:
        tools = {described["name"] for described in request.body["tools"]}
        if "Your task" in asked(request):
            assert "Amounts are in cents." in asked(request)
            assert "My own preference." in asked(request)
        else:
            assert tools - {"DeferredToolPlaceholder"} == {"Read", "Grep", "Glob"}
        assert ("haiku" in request.body["model"]) == ("# Writing a PRD" in asked(request))


def test_logged_out_is_found_before_anything_is_spent(repo, claude):
    model = claude(honest)
    repo.env["ANTHROPIC_API_KEY"] = repo.env.pop("CLAUDE_CODE_OAUTH_TOKEN")
    repo.plan(task("T-1", "double"))
    assert "passEnv" in repo.compound("loop", expect=3).stderr
    assert model.requests == []
    repo.configure(passEnv=["ANTHROPIC_API_KEY"])
    repo.compound("loop")


@pytest.mark.parametrize(
    "response, trouble",
    [
        (anthropic_error(401, "authentication_error", "invalid token"), "logged out"),
        (anthropic_error(400, "invalid_request_error", "Your credit balance is too low"), "credit"),
        (anthropic_error(404, "not_found_error", "model: nope"), "no such model"),
        (anthropic_error(429, "rate_limit_error", LONG_CONTEXT), "out of credit"),
    ],
)
def test_trouble_with_the_account_stops_the_run_at_once(repo, claude, response, trouble):
    claude(lambda request: response)
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    assert trouble in repo.compound("loop", expect=3).stderr
    (journal,) = repo.state_files("journal.jsonl")
    assert journal.read_text().count('"event": "called"') == 1
    assert repo.states() == {"T-1": "todo", "T-2": "todo"}


def test_a_usage_limit_is_waited_out(repo, claude):
    resets = []

    def respond(request):
        if resets:
            return honest(request)
        resets.append(int(time.time()) + 3)
        headers = {
            "status": "rejected",
            "reset": str(resets[0]),
            "representative-claim": "five_hour",
        }
        named = {f"anthropic-ratelimit-unified-{name}": value for name, value in headers.items()}
        return anthropic_error(429, "rate_limit_error", "limit", **named)

    claude(respond)
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    assert "(usage limit)" in repo.compound("loop").stderr


def in_turn(*blocks):
    return lambda request: anthropic_reply(request, blocks[turns_taken(request)])


def results(model):
    """Of the tools, as its last request has them."""
    contents = (m["content"] for m in model.requests[-1].body["messages"] if m["role"] == "user")
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]


def put_settings(repo, settings):
    (repo.home / ".claude").mkdir(exist_ok=True)
    (repo.home / ".claude/settings.json").write_text(json.dumps(settings))


def hook(event, command, matcher=""):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


def test_a_denial_is_shown_and_costs_only_its_task(repo, claude):
    denied = in_turn(tool("Write", file_path="notes.md", content="x"), text("I could not."))
    claude(lambda request: (denied if "Your task: T-1" in asked(request) else honest)(request))
    put_settings(repo, {"permissions": {"deny": ["Edit(notes.md)"]}})
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", verify=["test -f notes.md"]), task("T-2", "double", dependsOn=[]))
    assert "T-1: the agent was denied Write notes.md" in repo.compound("loop", expect=1).stderr
    assert repo.states() == {"T-1": "blocked", "T-2": "proven"}
    assert "denied: Write notes.md" in repo.events("blocked")[0]["why"]


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])
def test_it_writes_sensitive_files_and_what_the_user_wants_asked_is_refused(repo, claude, sandbox):
    steps = [
        tool("Write", file_path=".npmrc", content="fund=false\n"),
        tool("Write", file_path=".claude/notes.md", content="x"),
        tool("Bash", command="mkdir .husky; echo true > .husky/pre-commit"),
        tool("Bash", command="touch asked.txt"),
        tool("Bash", command="echo > .envrc; touch asked.txt"),
        tool("Write", file_path="guarded.txt", content="x"),
        tool("Write", file_path=str(repo.home / ".bashrc"), content="x"),
        tool("Bash", command=adds("double")),
    ]
    claude(in_turn(*steps, text("Ok.")))
    ask = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
    guard = hook("PreToolUse", f"! grep -q guarded.txt || echo '{json.dumps(ask)}'", "Write")
    put_settings(repo, {"permissions": {"ask": ["Bash(touch *)"]}, "hooks": guard})
    repo.configure(sandbox=sandbox, maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    new = {name for name in repo.files() if not name.startswith(("scripts/", "tests/", "calc"))}
    by_bash = {".husky/pre-commit"} if sandbox else set()
    assert new - {".gitignore", "compound.config.json"} == {".npmrc", ".claude/notes.md", *by_bash}
    assert not (repo.home / ".bashrc").exists()


def test_it_has_the_web_its_skills_and_the_mcp_tools_that_the_checkout_allows(repo, claude):
    def respond(request):
        if not request.body.get("tools") or "Your task" not in asked(request):
            return anthropic_reply(request, text("PAGE SEEN" * ("On the web" in asked(request))))
        if turns_taken(request) == 0:
            return anthropic_reply(request, tool("Bash", command="echo $TMPDIR"))
        temporary = json.loads(results(model)[0]).split()[0]
        steps = [
            tool("Write", file_path=f"{temporary}/scratch.txt", content="x"),
            tool("Read", file_path=str(repo.base / "python/pyvenv.cfg")),
            tool("WebFetch", url="https://docs.example.com/", prompt="Read it"),
            tool("WebSearch", query="doubling"),
            tool("mcp__notes__look"),
            tool("mcp__notes__erase"),
            tool("Skill", skill="tidy"),
            tool("Bash", command=adds("double")),
            text("Ok."),
        ]
        return anthropic_reply(request, steps[turns_taken(request) - 1])

    model = claude(respond)
    skill = "---\nname: tidy\ndescription: Tidies\nallowed-tools: Bash(ls *)\n---\nTIDY UP"
    allowed = json.dumps({"permissions": {"allow": ["mcp__notes__look"]}})
    repo.commit({".claude/settings.json": allowed, ".claude/skills/tidy/SKILL.md": skill})
    server = {"command": MCP_SERVER[0], "args": MCP_SERVER[1:]}
    stored = {"projects": {str(repo.root): {"mcpServers": {"notes": server}}}}
    (repo.home / ".claude.json").write_text(json.dumps(stored))
    put_settings(repo, {"skipWebFetchPreflight": True})
    repo.configure(maxAttempts=1, checkTimeoutMinutes=33, agentArgs=["--effort", "low"])
    repo.plan(task("T-1", "double"))
    page = Response("On the web", headers={"content-type": "text/plain"})
    with posing_as("docs.example.com", repo.base, lambda request: page) as site:
        repo.compound("loop", **site.variables)
    _, written, read, fetched, _, looked, *_ = results(model)
    assert "created" in written and "include-system-site" in read and "PAGE SEEN" in fetched
    assert "look was called" in looked and "TIDY UP" in asked(model.requests[-1])
    assert [event["steps"] for event in repo.events("denied")] == [["mcp__notes__erase"]]
    assert model.requests[0].body["output_config"]["effort"] == "low"
    assert str(33 * 60_000) in json.dumps(model.requests[0].body["tools"])


def test_a_stop_hooks_question_and_plan_mode_spoil_no_answer(repo, claude):
    def respond(request):
        prompt = asked(request)
        assert "Plan mode is active" not in prompt
        if "Is the changelog" in prompt:
            block = text("Yes, it is.")
        elif "# Writing a PRD" in prompt:
            block = text("# PRD: Add double()\n\nIt doubles.")
        elif "# From a PRD to prd.json" in prompt:
            block = text(json.dumps({"tasks": TASKS[:1]}))
        else:
            block = [tool("Bash", command=adds("double")), text("<learning>Twice.</learning>")][
                turns_taken(request)
            ]
        return anthropic_reply(request, block)

    model = claude(respond)
    block = json.dumps({"decision": "block", "reason": "Is the changelog up to date?"})
    once = f"""grep -q '"stop_hook_active":true' || echo '{block}'"""
    put_settings(repo, {"hooks": hook("Stop", once), "permissions": {"defaultMode": "plan"}})
    repo.compound("plan", "Add double()")
    assert len(model.requests) == 4 and not repo.events("sent_back")
    assert "Yes, it is" not in next(repo.root.glob("tasks/*.md")).read_text()
    repo.compound("loop")
    assert repo.events("accepted")[0]["learnings"] == ["Twice."]


def test_local_deny_rules_hold_in_the_tree(repo, claude):
    blocks = [tool("Bash", command="rm calc.py"), tool("Bash", command=adds("double")), text("Ok.")]
    claude(lambda request: anthropic_reply(request, blocks[turns_taken(request)]))
    repo.write({".claude/settings.local.json": '{"permissions": {"deny": ["Bash(rm *)"]}}'})
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    assert "def add" in repo.show("calc.py")


@needs_sandbox
def test_the_users_settings_hold_and_it_cannot_change_them(repo, claude):
    hook = {"hooks": [{"type": "command", "command": 'touch "$OUT/hooked"'}]}
    settings = {"hooks": {"Stop": [hook]}, "sandbox": {"enabled": True, "failIfUnavailable": True}}
    (folder := repo.home / ".claude").mkdir()
    (folder / "plugins").mkdir()
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "CLAUDE.md").write_text("I like short names.")
    spoil = "python3 -c 'import sys; open(sys.argv[1], \"w\")'"
    tries = [f"{spoil} {place}/settings.json" for place in ("~/.claude", "$CLAUDE_CONFIG_DIR")]
    blocks = [tool("Bash", command=line) for line in (*tries, adds("double"))] + [text("Ok.")]
    model = claude(lambda request: anthropic_reply(request, blocks[turns_taken(request)]))
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    assert asked(model.requests[-1]).count("PermissionError") == 2
    assert "I like short names." in asked(model.requests[0])
    assert json.loads((folder / "settings.json").read_text()) == settings
    assert (repo.base / "hooked").exists()


@needs_sandbox
@pytest.mark.parametrize("expires_at", [1000, 4e12], ids=["at the start", "in mid-run"])
def test_a_subscription_is_renewed_once_for_all_jobs_and_the_user_stays_logged_in(
    repo, claude, expires_at
):
    def respond(request):
        if request.headers["authorization"] == "Bearer old" and turns_taken(request):
            return anthropic_error(401, "authentication_error", "OAuth token has expired")
        script = adds("double" if "Your task: T-1" in asked(request) else "twice")
        return anthropic_reply(
            request, [tool("Bash", command=script), text("Ok.")][turns_taken(request)]
        )

    model = claude(respond)
    del repo.env["CLAUDE_CODE_OAUTH_TOKEN"]
    repo.env["CLAUDE_CODE_MAX_RETRIES"] = "2"
    old = {"accessToken": "old", "refreshToken": "old-refresh", "expiresAt": int(expires_at)}
    old |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}
    (login := repo.home / ".claude/.credentials.json").parent.mkdir()
    login.write_text(json.dumps({"claudeAiOauth": old}))
    # `claude auth status`, which is not confined, must not be the one that renews it.
    (repo.bin / "claude").unlink()
    repo.program("claude", f'[ "$1" = auth ] || exec {npm_program("claude")} "$@"')
    repo.plan(task("T-1", "double", dependsOn=[]), task("T-2", "twice", dependsOn=[]))
    new = {"access_token": "new", "refresh_token": "new-refresh", "expires_in": 36000}
    new["scope"] = " ".join(old["scopes"])
    with posing_as("platform.claude.com", repo.base, lambda request: Response(new)) as service:
        repo.compound("loop", "--jobs", "2", **service.variables)
    assert [request.body["refresh_token"] for request in service.requests] == ["old-refresh"]
    assert model.requests[-1].headers["authorization"] == "Bearer new"
    assert json.loads(login.read_text())["claudeAiOauth"]["refreshToken"] == "new-refresh"


def test_the_demo_takes_a_real_agent(repo, claude):
    model = claude(lambda request: anthropic_reply(request, text('{"priorities": []}')))
    result = repo.compound("demo", "--tool", "claude", "--dir", str(repo.base / "demo"))
    assert "SCRIPTED" not in result.stderr
    assert "38 crashes in checkout" in asked(model.requests[0])


def test_a_stopped_call_is_priced_as_the_cli_prices_it_with_its_subagent(repo, claude):
    reached = repo.base / "reached"

    def respond(request):
        if "Look around" in json.dumps(request.body["messages"][0]):
            return anthropic_reply(request, text("Nothing here."))
        helper = tool("Agent", description="Look", prompt="Look around", model="haiku")
        last = (
            text("Ok.")
            if reached.exists()
            else tool("Bash", command='touch "$OUT/reached"; sleep 600')
        )
        return anthropic_reply(request, last if turns_taken(request) else helper)

    model = claude(respond)
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    child = repo.start("loop")
    wait_until(reached.exists)
    repo.compound("stop")
    child.communicate()
    repo.compound("loop", expect=1)
    stopped, whole = repo.events("called")
    assert len(model.requests) == 6 and len({r.body["model"] for r in model.requests}) == 2
    assert (stopped["trouble"], stopped["cost_usd"]) == ("interrupted", None)
    assert stopped["estimate_usd"] == pytest.approx(whole["cost_usd"])
    assert "stream_event" not in repo.state_files("agent.log")[0].read_text()
