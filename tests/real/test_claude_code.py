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
from support.tools import needs_sandbox, npm_program

PRIORITY = {"priority_item": "Add double()", "branch_name": "compound/work"}
PRIORITY["citations"] = [{"line": 5, "quote": "12 users"}]
TASKS = [task("T-1", "double", dependsOn=[]), task("T-2", verify=["grep -q double README.md"])]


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


def test_a_denied_write_is_an_error_of_the_environment(repo, claude):
    blocks = [tool("Write", file_path=".claude/notes.md", content="x"), text("I could not.")]
    claude(lambda request: anthropic_reply(request, blocks[turns_taken(request)]))
    repo.plan(task("T-1", verify=["test -f .claude/notes.md"]))
    assert "denied writing to .claude/notes.md" in repo.compound("loop", expect=3).stderr
    assert repo.compound("status", "--json").json["iterations"] == 0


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
def test_a_subscription_is_renewed_once_for_all_jobs_and_the_user_stays_logged_in(repo, claude):
    def respond(request):
        script = adds("double" if "Your task: T-1" in asked(request) else "twice")
        return anthropic_reply(
            request, [tool("Bash", command=script), text("Ok.")][turns_taken(request)]
        )

    model = claude(respond)
    del repo.env["CLAUDE_CODE_OAUTH_TOKEN"]
    old = {"accessToken": "old", "refreshToken": "old-refresh", "expiresAt": 1000}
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
    assert {request.headers["authorization"] for request in model.requests} == {"Bearer new"}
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
