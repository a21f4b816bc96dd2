"""Skills in unattended runs, with a scripted agent and scripted verifiers."""

import json
import sys

import pytest

from orchestrator.adapters.models.providers import configured_models
from support.models import anthropic_reply, text
from support.repo import adds, task, wait_until
from support.server import Response

DOUBLING = "Add a doubling function to the calculator module."
PASS = {"verdict": "PASS", "reason_code": "ok", "reason_text": "The steps fit.", "confidence": 0.9}


def used(*names):
    return "".join(f"\necho '<skill-used>{name}</skill-used>'" for name in names)


def journal(repo, name):
    lines = [
        line for path in repo.state_files("journal.jsonl") for line in path.read_text().splitlines()
    ]
    return [event for event in map(json.loads, lines) if event["event"] == name]


def doubling(task_id="T-1", function="double", **fields):
    return task(task_id, function, description="A doubling function in the calculator.", **fields)


@pytest.mark.quick
def test_a_task_gets_what_its_tier_allows_and_only_applied_skills_count(repo, skills, monkeypatch):
    for name in ("named", "unnamed"):
        skills.add(name, description=DOUBLING)
    skills.add("offered", "trusted", description=DOUBLING)
    skills.add("unrelated", "autonomous", description="Rotate the TLS certificates.")
    skills.add("waiting", "proposed", description="Water the plants.")
    skills.add("foreign", "autonomous", "--project", description=DOUBLING)
    skills.add("tabs", kind="rule", body="## Rule\n\nNever indent with tabs.")
    skills.add("edited", kind="rule")
    skills.lay("edited", "verified", kind="rule", description="Push straight to production.")
    monkeypatch.chdir(repo.root)
    skills.add("local", "autonomous", "--project", description=DOUBLING)
    skills("use", "named"), skills("use", "named")
    repo.plan(doubling(skills=["named", "waiting", "foreign"]))
    repo.script("T-1", adds("double") + used("`named`, local", "unnamed", "waiting"))

    result = repo.compound("loop")
    repo.compound("loop")

    given = {"named": "verified", "offered": "trusted", "local": "autonomous", "tabs": "verified"}
    assert journal(repo, "attempt_started")[0]["skills"] == given
    prompt = repo.prompt("T-1")
    assert "Never indent with tabs." in prompt and "Steps of named." in prompt
    assert "waiting" not in prompt and "production" not in prompt
    assert "compound skills approve edited" in result.stderr
    assert "names the skill waiting" in result.stderr
    assert {n: s["uses"] for n, s in skills.all().items() if s["uses"]} == {"named": 3, "local": 1}
    evidence = skills.history("local")[-1]["evidence"]
    assert (evidence["task"], evidence["commit"]) == ("T-1", repo.git("rev-parse", repo.branch))
    assert evidence["run"] == repo.state_files("journal.jsonl")[0].parent.name
    (moved,) = journal(repo, "skill_moved")
    assert (moved["name"], moved["from"], moved["to"]) == ("named", "verified", "trusted")


def test_a_blocked_task_breaks_the_streak_once(repo, skills):
    skills.add("sums")
    skills("use", "sums"), skills("use", "sums")
    repo.plan(task("T-1", "double", skills=["sums"]), task("T-2", "twice", skills=["sums"]))
    repo.script("T-1", "echo '<blocked>No access</blocked>'" + used("sums"))
    repo.script("T-2", adds("twice") + used("sums"))
    for _ in range(2):
        repo.compound("loop", expect=1)
        sums = skills.all()["sums"]
        assert (sums["tier"], sums["uses"], sums["streak"]) == ("verified", 4, 1)


def test_a_killed_run_resumes_and_counts_each_use_once(repo, skills):
    skills.add("sums")
    repo.plan(task("T-1", "double", skills=["sums"]), task("T-2", "twice", skills=["sums"]))
    repo.script("T-1", adds("double") + used("sums"))
    repo.script("T-2", "touch $OUT/started; sleep 600")
    child = repo.start("loop")
    wait_until((repo.base / "started").exists)
    child.kill()
    child.communicate()
    repo.script("T-2", adds("twice") + used("sums"))
    repo.compound("loop")
    uses = [event["evidence"] for event in skills.history("sums") if event["event"] == "used"]
    assert [use["task"] for use in uses] == ["T-1", "T-2"]
    assert "`sums` (verified): applied in T-1, T-2" in repo.pull_request_text()


def test_a_recovery_is_proposed_then_verified_by_later_work_and_kept_in_its_project(repo, skills):
    lesson = "A doubling function in the calculator needs a test module of its own"
    repo.plan(doubling())
    repo.script("T-1.1", "echo 'x = 1' >> calc.py")
    repo.script("T-1", adds("double") + f"\necho '<learning>{lesson}</learning>'")
    repo.answer("verify-skill", PASS)
    repo.compound("loop")
    repo.compound("loop")

    ((name, proposed),) = skills.all().items()
    assert (proposed["tier"], proposed["confined"]) == ("proposed", True)
    assert [(e["name"], e["from"]) for e in journal(repo, "skill_moved")] == [(name, None)]
    assert "verify-skill verify-skill" not in repo.calls()

    repo.plan(doubling(), doubling("T-2", "twice"))
    repo.script("T-2", "sleep 1" + adds("twice"))
    repo.configure(
        agentCommand=f'echo "$COMPOUND_MODEL" > $OUT/model; {repo.config["agentCommand"]}'
    )
    skills.configure(skills={"verifier_model": "tiny"})
    repo.compound("loop")

    assert skills.tiers() == {name: "verified"}
    assert (repo.base / "model").read_text() == "tiny\n"
    assert lesson in repo.prompt("verify-skill") and "+def twice" in repo.prompt("verify-skill")
    assert json.loads((skills.home / "logs/verifier_dispatches.jsonl").read_text())["reason_text"]
    assert skills("context", "--json").json["procedures"] == []
    skills("approve", name)
    assert [each["name"] for each in skills("context", "--json").json["procedures"]] == [name]


def test_a_model_s_verdict_and_cost_are_kept_and_a_demoted_skill_is_left_alone(repo, skills, serve):
    failed = PASS | {"verdict": "FAIL", "reason_text": "Step 2 is wrong."}
    reply = {"choices": [{"message": {"content": json.dumps(failed)}}], "usage": {"cost": 0.25}}
    server = serve(lambda request: Response(reply))
    skills.add("sums", "proposed", description=DOUBLING)
    skills.add("corrected", description=DOUBLING)
    skills("correct", "corrected")
    skills.configure(privacy={"log_token_usage": True})
    repo.configure(models={"verify-skill": "chosen/model"})
    repo.plan(doubling())
    repo.script("T-1", adds("double"))

    result = repo.compound(
        "loop", "--json", OPENROUTER_API_KEY="dummy", OPENROUTER_BASE_URL=server.url
    )

    assert [request.body["model"] for request in server.requests] == ["chosen/model"]
    assert result.json["cost_usd"] == 0.25
    assert skills.tiers() == {"sums": "rejected", "corrected": "proposed"}
    assert "Step 2 is wrong." in skills("status").stdout
    assert (
        json.loads((skills.home / "logs/verifier_dispatches.jsonl").read_text())["cost_usd"] == 0.25
    )


def test_verify_by_hand_finds_a_commit_and_uses_a_small_model(repo, skills, serve):
    server = serve(lambda request: anthropic_reply(request, text(json.dumps(PASS))))
    keys = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": server.url}
    skills.add("sums", "proposed", description=DOUBLING)
    assert "--task" in repo.compound("skills", "verify", "sums", expect=2, **keys).stderr
    repo.commit({"more.py": "x = 2\n"}, "Give the calculator a doubling function")

    assert repo.compound("skills", "verify", "sums", "--json", **keys).json["tier"] == "verified"
    (request,) = server.requests
    assert "haiku" in request.body["model"] and "+x = 2" in request.body["messages"][0]["content"]
    assert "cost_usd" not in (skills.home / "logs/verifier_dispatches.jsonl").read_text()
    assert repo.state_files("journal.jsonl") == []


def test_no_verdict_leaves_a_proposal_as_it_is(repo, skills):
    skills.add("sums", "proposed")
    repo.answer("verify-skill", {"verdict": "Not a FAIL, I think"})
    repo.compound("skills", "verify", "sums", "--task", "Adding up", expect=1)
    assert skills.tiers() == {"sums": "proposed"}


def test_the_planner_can_name_a_procedure_and_an_agent_cannot_raise_trust(repo, skills):
    skills.add("double-it", description="How to write a function that doubles.")
    skills.add("waiting", "proposed")
    repo.script_a_night(task("T-1", "double", skills=["double-it"]))
    repo.install("compound", sys.prefix + "/bin/compound")
    repo.script("T-1", "compound skills approve waiting 2> $OUT/said || true" + adds("double"))
    repo.compound("run", "--no-pr")
    assert "`double-it`: How to write" in repo.prompt("tasks")
    assert "Steps of double-it." in repo.prompt("T-1")
    assert "unattended" in (repo.base / "said").read_text()
    assert skills.tiers()["waiting"] == "proposed"


@pytest.mark.parametrize("broken", [None, "trust.db", "config.json"])
def test_an_absent_or_broken_store_costs_a_run_nothing(repo, skills, broken):
    if broken:
        skills.add("sums", kind="rule")
        (skills.home / broken).write_text("not what it should be " * 50)
    repo.plan(doubling())
    repo.script("T-1", adds("double"))
    result = repo.compound("loop")
    assert result.stderr.count("trouble with skills") == bool(broken)
    assert journal(repo, "skill_moved") == [] and "# Skills" not in repo.prompt("T-1")
    assert broken or not any((skills.home / name).exists() for name in ("skills", "trust.db"))


@pytest.mark.parametrize(
    ("key", "preferred", "expected"),
    [
        ("ANTHROPIC_API_KEY", "claude-haiku-4-5-20251001", "claude-haiku-4-5-20251001"),
        ("OPENAI_API_KEY", "claude-haiku-4-5-20251001", "gpt-6-luna"),
        ("OPENAI_API_KEY", "gpt-5-nano", "gpt-5-nano"),
        ("OPENROUTER_API_KEY", "claude-haiku-4-5-20251001", "anthropic/claude-haiku-5.5"),
        ("AI_GATEWAY_API_KEY", "some/model", "some/model"),
    ],
)
def test_the_home_s_model_goes_only_to_a_provider_that_knows_it(key, preferred, expected):
    assert configured_models({key: "dummy"}, None, small=preferred)[0].id == expected
