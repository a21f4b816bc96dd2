"""Children get the listed variables and no others. The agents are scripted."""

import json
import os
from unittest.mock import patch

import pytest

from orchestrator.adapters.agents.logins import login_of
from orchestrator.gate.trees.environment import Role, inherited
from orchestrator.night.scheduling.environment import job_environment
from orchestrator.system import redaction
from orchestrator.system.project import open_project
from support.repo import CHECK, adds, task

pytestmark = pytest.mark.quick

ALL, NOBODY = "agent setup check", ""
AWS = {"AWS_SECRET_ACCESS_KEY": "a-cloud-key-of-9", "AWS_REGION": "eu-west-1"}


@pytest.fixture
def given(repo, monkeypatch):
    """What each role gets from a shell with these variables."""
    monkeypatch.setattr(redaction, "_known", {})
    monkeypatch.setattr(redaction, "_dummy_tests", [])

    def by_role(shell, **config):
        repo.configure(**{"tool": "claude", "agentCommand": None} | config)
        with patch.dict(os.environ, repo.env | shell, clear=True):
            project = open_project(repo.root, print)
            found = {role.value: inherited(project, role, repo.base) for role in Role}
            return found | {"job": job_environment(os.environ, login_of(project).variables)}

    return by_role


def who_has(name, found):
    return " ".join(role for role in ALL.split() if name in found[role])


@pytest.mark.parametrize(
    ("name", "value", "roles", "is_in_a_job"),
    [
        ("DATABASE_URL", "postgres://db/production", NOBODY, False),
        ("DB_PASS", "x", NOBODY, False),
        ("PGHOST", "production", NOBODY, False),
        ("AWS_PROFILE", "production", NOBODY, False),
        ("ANYTHING_ELSE", "1", NOBODY, False),
        ("UV_PUBLISH_TOKEN", "word", NOBODY, False),
        ("HOMEBREW_GITHUB_API_TOKEN", "word", NOBODY, False),
        ("ANTHROPIC_API_KEY", "word", NOBODY, False),
        ("AMP_API_KEY", "another-agents", NOBODY, False),
        ("LC_TIME", "C", ALL, True),
        ("https_proxy", "http://proxy:80", ALL, True),
        ("SSL_CERT_FILE", "/etc/ca.pem", ALL, True),
        ("JAVA_HOME", "/opt/jdk", ALL, True),
        ("GOPRIVATE", "git.example", ALL, True),
        ("npm_config_registry", "https://npm.example", ALL, True),
        ("PIP_INDEX_URL", "https://me:pw-of-9@index.example", ALL, False),
        ("PIP_INDEX_URL", "https://tok3nTok3nTok3n12@index.example", ALL, False),
        ("NPM_TOKEN", "word", NOBODY, False),
        ("UV_INDEX_OURS_PASSWORD", "word", "setup", False),
        ("SSH_AUTH_SOCK", "/tmp/agent", "setup", False),
        ("CLAUDE_CODE_OAUTH_TOKEN", "word", "agent", False),
        ("ANTHROPIC_BASE_URL", "https://gateway.example", "agent", True),
        ("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "32000", "agent", True),
    ],
)
def test_who_gets_a_variable(given, name, value, roles, is_in_a_job):
    found = given({name: value})
    assert (who_has(name, found), name in found["job"]) == (roles, is_in_a_job)


def test_setup_gets_the_token_that_npms_settings_name(repo, given):
    repo.write({".npmrc": "//npm.example/:_authToken=${NPM_TOKEN}\n"})
    assert who_has("NPM_TOKEN", given({"NPM_TOKEN": "word"})) == "setup"


def test_pass_env_reaches_the_checks_except_for_forge_tokens_and_model_keys(given):
    shell = {"DB_PASS": "x", "GH_TOKEN": "a-forge-token", "OPENAI_API_KEY": "k"}
    shell["NPM_TOKEN"] = shell["GH_TOKEN"]
    found = given(shell, passEnv=list(shell))
    assert [who_has(name, found) for name in shell] == [ALL, *["agent setup"] * 3]


@pytest.mark.parametrize("switched_on_in", ["the shell", "its settings"])
def test_bedrocks_keys_are_the_agents_login_only_where_it_uses_bedrock(repo, given, switched_on_in):
    assert not AWS.keys() & given(AWS)["agent"].keys()
    switch = {"CLAUDE_CODE_USE_BEDROCK": "1"}
    if switched_on_in == "its settings":
        (repo.home / ".claude").mkdir()
        (repo.home / ".claude/settings.json").write_text(json.dumps({"env": switch}))
    found = given(AWS | (switch if switched_on_in == "the shell" else {}))
    assert [who_has(name, found) for name in AWS] == ["agent", "agent"]
    assert AWS.keys() & found["job"].keys() == {"AWS_REGION"}


def test_vertex_keeps_its_project_and_key_file(given):
    shell = {"CLAUDE_CODE_USE_VERTEX": "1", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}
    shell |= {"CLOUD_ML_REGION": "global", "GOOGLE_APPLICATION_CREDENTIALS": "/keys/shop.json"}
    found = given(shell)
    assert {who_has(name, found) for name in shell} == {"agent"}
    assert shell.items() <= found["job"].items()


def test_the_apps_own_keys_and_gateway_in_env_local_are_not_the_agents(repo, given):
    apps = "AWS_SECRET_ACCESS_KEY=the-apps\nANTHROPIC_BASE_URL=https://gateway.example\n"
    repo.write({".env.local": apps})
    agent = given({"CLAUDE_CODE_USE_BEDROCK": "1"})["agent"]
    assert not {"AWS_SECRET_ACCESS_KEY", "ANTHROPIC_BASE_URL"} & agent.keys()
    repo.write({".env.local": f"{apps}CLAUDE_CODE_USE_BEDROCK=1\nANTHROPIC_AUTH_TOKEN=t\n"})
    assert {"AWS_SECRET_ACCESS_KEY", "ANTHROPIC_BASE_URL"} <= given({})["agent"].keys()


def test_env_sets_plain_values_for_every_command(repo):
    repo.env["DATABASE_URL"] = "postgres://db/production"
    plain = {"DATABASE_URL": "pg://localhost:$COMPOUND_PORT/t${COMPOUND_JOB}$$HOME", "WORKERS": 2}
    wanted = r"pg://localhost:$COMPOUND_PORT/t$COMPOUND_JOB\$\$HOME 2"
    right = f'test "$DATABASE_URL $WORKERS" = "{wanted}"'
    repo.configure(env=plain, setupCommands=[right], qualityChecks=[right], maxAttempts=1)
    repo.plan(task("T-1", verify=[f"{right} && test -e done"]))
    repo.script("T-1", f"{right}; echo yes > done")
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}


def test_doctor_wipes_no_database_and_names_the_variable_that_the_tests_lack(repo):
    (database := repo.base / "production.db").write_text("customers")
    repo.env |= {"DATABASE_URL": str(database), "UNMENTIONED": "1"}
    repo.commit({"tests/test_db.py": "import os\nopen(os.environ['DATABASE_URL'], 'w')\n"})
    advice = 'withheld: DATABASE_URL. Give one a value for testing in "env"'
    findings = repo.compound("doctor", "--json", expect=3).json["findings"]
    (fix,) = (finding["fix"] for finding in findings if finding["name"] == "checks")
    assert advice in fix
    repo.configure(agentCommand='cat >> "$OUT/prompts"')
    repo.compound("doctor", "--fix", expect=3)
    prompts = (repo.base / "prompts").read_text()
    assert (advice in prompts, str(database) in prompts) == (True, False)
    assert database.read_text() == "customers"


def test_passed_passwords_reach_no_commit_log_or_pull_request_and_a_dummy_trips_nothing(repo):
    passwords = ("hunter2", "Tr0ub4dor", "w1nter-9")
    passed = {"DB_PASS": "hunter2", "MYSQL_PWD": "Tr0ub4dor", "DUMMY_PASS": "local-dev-1"}
    passed["DATABASE_URL"] = "postgres://app:w1nter-9@db/shop"
    repo.env |= passed
    repo.commit({"compose.yml": "password: local-dev-1\n"})
    shows = 'echo "$DB_PASS $MYSQL_PWD $DATABASE_URL $DUMMY_PASS"'
    repo.configure(passEnv=list(passed), qualityChecks=[CHECK, f"{shows}; false"])
    repo.plan(task("T-1", verify=[f"{shows}; grep local-dev-1 .env.example"]))
    repo.script("T-1.1", f"{adds('double')}\n{shows} | tee .env.example")
    repo.script("T-1.2", 'echo "$DUMMY_PASS" > .env.example')
    result = repo.compound("loop")
    assert ".env.example, line 1, holds a secret" in repo.prompt("T-1", 2)
    assert repo.show(".env.example") == "local-dev-1"
    assert "grep local-dev-1" in repo.pull_request_text()
    seen = result.text + repo.git("log", "-p", repo.branch) + repo.prompt("T-1", 2)
    seen += "".join(path.read_text() for path in repo.state_files())
    assert [password for password in passwords if password in seen] == []


@pytest.mark.parametrize("keys", [{"passEnv": ["DB_PASS=hunter2"]}, {"env": {"A B": "1"}}])
def test_what_is_no_name_is_refused_without_showing_a_value(repo, keys):
    repo.configure(**keys)
    said = repo.compound("doctor", expect=2).stderr
    assert "compound.config.json" in said and "hunter2" not in said
