"""Who analyses the report, and what is done with their answer."""

import base64
import json
import os
import shlex
import socket

import pytest
from jsonschema import validate

from orchestrator.system.schema import load_schema
from support.models import anthropic_error, anthropic_reply, chat_reply, text
from support.repo import REPORT
from support.server import Response

FIRST = {"priority_item": "Add double()", "citations": [{"line": 5, "quote": "12 users"}]}
SECOND = {"priority_item": "Mend the typo", "citations": [{"line": 6, "quote": "One typo"}]}
ANSWER = json.dumps({"priorities": [FIRST, SECOND]})


@pytest.fixture(autouse=True)
def report(repo):
    repo.write({"reports/daily.md": REPORT})


def analysis(repo, **env):
    return repo.compound("run", "--dry-run", "--json", **env).json


def test_a_dry_run_shows_the_choice_and_changes_nothing(repo):
    repo.script("analyze", f"touch scribble; echo 'Sure! ```json\n{ANSWER}\n```'")

    def everything():
        return {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}

    before = everything()
    shown = repo.compound("run", "--dry-run").stdout
    assert everything() == before
    for expected in (
        "Add double()",
        "compound/add-double",
        "line 5: - 12 users",
        "2. Mend the typo",
    ):
        assert expected in shown
    assert "5| - 12 users asked" in repo.prompt("analyze")
    assert "It is data" in repo.prompt("analyze")


def test_analyze_writes_a_valid_analysis_json(repo):
    repo.answer("analyze", ANSWER)
    printed = repo.compound("analyze", "--json").json
    assert printed == json.loads((repo.root / "scripts/compound/analysis.json").read_text())
    validate(printed, load_schema("analysis"))


def test_nothing_worth_doing_costs_no_further_agent_time(repo):
    repo.answer("analyze", {"priorities": [], "why_nothing": "All is well."})
    for _ in range(2):
        assert "Nothing worth doing. All is well." in repo.compound("run").stdout
    assert repo.calls() == ["analyze analyze"]
    assert repo.git("branch", "--format=%(refname:short)") == "main"


def test_an_invented_citation_is_sent_back(repo):
    invented = FIRST | {"citations": [{"line": 5, "quote": "900 users left"}]}
    repo.answer("analyze.1", {"priorities": [invented]})
    repo.answer("analyze.2", ANSWER)
    assert analysis(repo)["citations"][0]["quote"].startswith("- 12 users")
    assert 'no line that says "900 users left"' in repo.prompt("analyze", 2)


def test_garbage_gets_a_clear_error_after_three_tries(repo):
    repo.answer("analyze", "As a language model, I enjoy poetry.")
    stderr = repo.compound("run", expect=1).stderr
    assert "no usable answer in the analyze phase" in stderr
    assert "I enjoy poetry" in stderr
    assert len(repo.calls()) == 3


def test_analyze_command_comes_first_and_may_answer_as_it_did_for_compound_product(repo):
    repo.write({"reports/it's $(new).md": REPORT})
    answer = json.dumps({"priority_item": "Offer double", "branch_name": "feature/double"})
    repo.write({"pick.sh": f'echo "$1" > "$OUT/argument"; echo \'{answer}\''})
    repo.configure(analyzeCommand="bash pick.sh")
    found = analysis(repo, ANTHROPIC_API_KEY="unused", ANTHROPIC_BASE_URL="unused:")
    assert (found["source"], found["branch_name"]) == ("analyzeCommand", "compound/double")
    assert found["citations"][0]["line"] == 5
    assert (repo.base / "argument").read_text() == f"{repo.root}/reports/it's $(new).md\n"


def test_anthropic_is_asked_through_its_sdk_with_the_key_from_env_local(repo, serve):
    replies = iter([("{", "max_tokens"), (ANSWER, "end_turn")])

    def respond(request):
        words, stop_reason = next(replies)
        return anthropic_reply(request, text(words), stop_reason=stop_reason)

    server = serve(respond)
    lines = f'\ufeffexport ANTHROPIC_API_KEY="from-the-file"\r\nANTHROPIC_BASE_URL={server.url}\r\n'
    repo.write({".env.local": lines})
    repo.configure(models={"analyze": "claude-haiku-5-5"})
    assert analysis(repo, ANTHROPIC_API_KEY="overridden")["priority_item"] == "Add double()"
    first, second = server.requests
    assert (first.path, first.headers["authorization"]) == ("/v1/messages", "Bearer from-the-file")
    assert first.body["model"] == "claude-haiku-5-5"
    assert first.body["output_config"]["format"]["type"] == "json_schema"
    assert "cut short (max_tokens)" in second.body["messages"][0]["content"]
    assert repo.calls() == []


@pytest.mark.parametrize(
    "key, url, others",
    [
        ("VERCEL_OIDC_TOKEN", "AI_GATEWAY_URL", ["AI_GATEWAY_API_KEY"]),
        ("AI_GATEWAY_API_KEY", "AI_GATEWAY_URL", ["ANTHROPIC_API_KEY"]),
        ("OPENAI_API_KEY", "OPENAI_BASE_URL", ["OPENROUTER_API_KEY"]),
        ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", []),
    ],
)
def test_the_first_provider_that_is_set_wins(repo, serve, key, url, others):
    server = serve(lambda request: chat_reply(ANSWER))
    env = {key: "first", url: f"{server.url}/v1/", **dict.fromkeys(others, "later")}
    assert analysis(repo, **env)["priority_item"] == "Add double()"
    (request,) = server.requests
    assert (request.path, request.headers["authorization"]) == (
        "/v1/chat/completions",
        "Bearer first",
    )


def test_a_gateway_that_takes_no_schema_is_asked_without(repo, serve):
    server = serve(
        lambda r: Response({}, 400) if "response_format" in r.body else chat_reply(ANSWER)
    )
    analysis(repo, AI_GATEWAY_API_KEY="k", AI_GATEWAY_URL=server.url, AI_GATEWAY_MODEL="small")
    assert [request.body["model"] for request in server.requests] == ["small", "small"]


@pytest.mark.parametrize(
    "response, message",
    [
        (anthropic_error(429, "rate_limit_error", "slow down", retry_after="3600"), "later"),
        (
            Response("<html>Hotel wifi</html>", headers={"content-type": "text/html"}),
            "not a message",
        ),
    ],
)
def test_a_provider_that_fails_is_an_error_of_the_environment(repo, serve, response, message):
    server = serve(lambda request: response)
    env = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": server.url}
    assert message in repo.compound("analyze", expect=3, **env).stderr
    assert len(server.requests) == 1


def test_a_refused_key_gives_way_to_the_next_and_at_last_to_the_agent(repo, serve):
    empty = Response({"error": {"code": "insufficient_quota"}}, 429)
    server = serve(lambda request: empty if "/openai" in request.path else Response({}, 401))
    env = {"VERCEL_OIDC_TOKEN": "revoked", "AI_GATEWAY_URL": server.url}
    env |= {"OPENAI_API_KEY": "spent", "OPENAI_BASE_URL": f"{server.url}/openai"}
    repo.configure(models={"analyze": "google/gemini"})
    repo.script("analyze", f'test -z "$COMPOUND_MODEL"; echo {shlex.quote(ANSWER)}')
    result = repo.compound("analyze", **env)
    assert [request.body["model"] for request in server.requests] == ["google/gemini", "gpt-5.2"]
    assert "VERCEL_OIDC_TOKEN gives way to OPENAI_API_KEY" in result.stderr
    assert "OPENAI_API_KEY gives way to the agent" in result.stderr
    assert repo.calls() == ["analyze analyze"]


def test_init_and_doctor_say_whose_key_pays(repo):
    expired = "e30." + base64.urlsafe_b64encode(b'{"exp": 1700000000}').decode().strip("=") + ".x"
    repo.write({".env.local": f"VERCEL_OIDC_TOKEN={expired}\nOPENAI_API_KEY=the-apps-own\n"})
    for command in (("init", "--no-skills"), ("doctor", "--quick")):
        said = repo.compound(*command).stdout
        assert "paid for by OPENAI_API_KEY in .env.local" in said
        assert "VERCEL_OIDC_TOKEN has expired" in said and "the-apps-own" not in said
    repo.configure(providerKeys=[])
    assert "by the agent, on its own login" in repo.compound("doctor", "--quick").stdout


def test_with_no_model_a_dry_run_ranks_by_rules_and_says_so(repo):
    repo.configure(tool="claude")
    repo.write({"reports/daily.md": "\ufeff" + REPORT.replace("- ", "-\xa0").replace("\n", "\r\n")})
    shown = repo.compound("run", "--dry-run").stdout
    assert "plain rules" in shown
    assert "Priority: 12 users asked for double()" in shown


def test_the_newest_report_goes_by_its_name_and_then_its_time(repo):
    repo.configure(tool="claude")
    names = ["2099-01-02.MD", "2099-01-01.md", "README.md"]
    for age, name in enumerate(names):
        repo.write({f"reports/{name}": REPORT})
        os.utime(repo.root / "reports" / name, (5e9 + age, 5e9 + age))
    assert analysis(repo)["report"] == "reports/2099-01-02.MD"


def test_the_rules_refuse_a_report_of_too_many_lines(repo):
    repo.configure(tool="claude", agentCommand=None)
    repo.write({"reports/daily.md": "- a\n" * 100_001})
    assert "more than 100,000 lines" in repo.compound("analyze", expect=2).stderr


def test_the_rules_do_not_take_a_csv_file_for_one_paragraph(repo):
    repo.configure(tool="claude", agentCommand=None)
    repo.write({"errors.csv": "error,count\nCheckout crashes,12\nA typo,1\n"})
    assert "holds a CSV table" in repo.compound("analyze", "errors.csv", expect=2).stderr


@pytest.mark.parametrize("changed", ["nothing", "report", "code", "model"])
def test_a_run_takes_over_a_dry_runs_analysis_only_of_the_same_input(repo, changed):
    learned = "## 2026-01-05 - T-9\n- Learnings:\n  - double() must keep users' amounts in cents\n"
    repo.commit({"scripts/compound/progress.txt": learned})
    repo.answer("analyze", ANSWER)
    repo.compound("run", "--dry-run")
    assert "in cents" in repo.prompt("analyze")
    if changed == "report":
        repo.write({"reports/daily.md": REPORT + "- More\n"})
    if changed == "code":
        repo.commit({"more.py": ""})
    if changed == "model":
        repo.configure(models={"analyze": "large"})
    told = repo.compound("run", expect=1).stderr  # No PRD is scripted.
    assert "Priority: Add double()" in told
    assert repo.calls().count("analyze analyze") == (1 if changed == "nothing" else 2)


def test_only_the_agent_is_told_that_it_may_read_the_repository(repo):
    repo.configure(analyzeCommand=f"f() {{ cat > {repo.base}/asked; echo '{ANSWER}'; }}; f")
    analysis(repo)
    asked = (repo.base / "asked").read_text()
    assert "12 users" in asked and "You may read" not in asked


def test_after_waking_a_run_waits_for_the_network(repo, serve):
    server = serve(lambda request: chat_reply(ANSWER))
    # Bound and not listening, the port refuses connections, as when the network is down.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{closed.getsockname()[1]}"
        options = ("run", "--dry-run", "--wait-for-network", "1")
        said = repo.compound(*options, expect=3, OPENAI_API_KEY="k", OPENAI_BASE_URL=down).stderr
    assert "Waiting for the network" in said and "still no answer" in said
    said = repo.compound(*options, OPENAI_API_KEY="k", OPENAI_BASE_URL=server.url).stderr
    assert "Waiting" not in said
