"""Secrets and huge files reach no commit, and secrets no log, prompt or pull request."""

import subprocess

import pytest

from support.repo import REPORT, adds, task

# Put together here, so that this file holds nothing that looks like a key.
SECRETS = {
    "GitHub": "ghp_" + "a1B2" * 9,
    "AWS": "AKIA" + "Q7" * 8,
    "Anthropic": "sk-ant-" + "api03-" + "x9Yz" * 12,
    "private key": "-----BEGIN " + "RSA PRIVATE KEY-----\n" + "MIIEow" * 10 + "\n",
    "from the environment": "correct-horse-battery-7",
}


def everything_stored(repo):
    objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
    stored = subprocess.run(objects, cwd=repo.root, capture_output=True, check=True).stdout
    return b"".join([stored, *(path.read_bytes() for path in repo.state_files())])


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
def test_a_secret_is_sent_back_and_stored_nowhere(repo, secret):
    repo.env["PAYMENT_API_KEY"] = SECRETS["from the environment"]
    repo.plan(task("T-1", "double"))
    repo.script(
        "T-1.1", f"{adds('double')}\necho '{secret}' | tee key.txt; git add -A; git commit -qm x"
    )
    repo.script("T-1.2", f"rm key.txt; echo '<learning>The key is {secret}</learning>'")
    result = repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}
    assert "key.txt, line 1, holds a secret" in repo.prompt("T-1", 2)
    telling = secret.strip().split("\n")[-1]
    assert telling not in result.text + repo.prompt("T-1", 2) + repo.pull_request_text()
    assert telling.encode() not in everything_stored(repo)


def test_a_password_that_the_agent_spells_out_reaches_no_commit_or_pull_request(repo):
    repo.plan(task("T-1", "double"))
    said = "I used password: hunter2222 <learning>The password is hunter2222</learning>"
    repo.script("T-1", f"{adds('double')}\necho '{said}'")
    repo.compound("loop")
    progress = repo.show("scripts/compound/progress.txt")
    assert "The password is [redacted]" in progress
    assert "hunter2222" not in progress + repo.pull_request_text()


def test_a_dummy_key_that_is_already_committed_may_be_used_again(repo):
    repo.commit({"tests/keys.txt": SECRETS["AWS"]})
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + "cp tests/keys.txt tests/more_keys.txt")
    repo.compound("loop")
    assert len(repo.calls()) == 1


def test_a_secret_in_the_report_reaches_no_prompt_or_pull_request(repo):
    repo.script_a_night()
    secret = SECRETS["GitHub"]
    line = f"missing ({secret}, postgres://app:hunter2@db/app)"
    repo.write({"reports/daily.md": REPORT.replace("missing", line)})
    repo.compound("run")
    seen = repo.prompt("analyze") + repo.prompt("prd") + repo.pull_request_text()
    assert "[redacted]" in repo.pull_request_text()
    for value in (secret, "hunter2"):
        assert value not in seen
        assert value.encode() not in everything_stored(repo)


def test_a_huge_file_is_sent_back(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", adds("double") + "head -c 6000000 /dev/zero > dump.bin")
    repo.script("T-1.2", "rm dump.bin")
    repo.compound("loop")
    assert "dump.bin has 6.0 MB; the limit is 5 MB" in repo.prompt("T-1", 2)
    assert len(everything_stored(repo)) < 1_000_000


def test_the_rest_of_a_blocked_tasks_work_is_saved_without_the_huge_file(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + "head -c 6000000 /dev/zero > dump.bin")
    repo.compound("loop", expect=1)
    (patch,) = (path.read_text() for path in repo.state_files("work.patch"))
    assert ("def double" in patch, "dump.bin" in patch) == (True, False)


def test_a_password_in_a_learning_is_not_committed(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + "echo '<learning>Use pg://app:hunter2@db/x</learning>'")
    repo.compound("loop")
    assert "pg://app:[redacted]@db/x" in repo.show("scripts/compound/progress.txt")


def test_a_large_file_that_was_there_before_may_change(repo):
    repo.configure(maxFileMegabytes=0.01)
    repo.commit({"data.txt": "x\n" * 10_000})
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + "echo y >> data.txt")
    repo.compound("loop")
    assert len(repo.calls()) == 1


@pytest.mark.parametrize("passed", [False, True])
def test_tokens_and_keys_are_withheld(repo, passed):
    token = "forge-token-value-123"
    repo.env |= {"GITHUB_TOKEN": token, "GH_TOKEN": token, "COPY": f"Bearer {token}"}
    repo.env |= {"SSH_AUTH_SOCK": "/nowhere", "OPENAI_API_KEY": "other-key-value", "TZ": "UTC"}
    repo.write({".env.local": "ANTHROPIC_API_KEY=analysis-key-value\nDATABASE=production\n"})
    (repo.home / ".gitconfig").write_text("[credential]\nhelper = store\n")
    repo.configure(
        qualityChecks=['env > "$OUT/check.env"'], passEnv=["ANTHROPIC_API_KEY"] if passed else None
    )
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + '(env; git config --list) > "$OUT/agent.env"')
    repo.compound("loop")
    agent, check = ((repo.base / f"{who}.env").read_text() for who in ("agent", "check"))
    for withheld in (token, "SSH_AUTH_SOCK", "other-key-value", "production", "helper=store"):
        assert withheld not in agent + check
    assert ("analysis-key-value" in agent) == passed
    assert "analysis-key-value" not in check
    assert "TZ=UTC" in agent
    assert "CI=true" in check


def test_a_key_that_is_only_a_name_is_no_secret(repo):
    repo.env["SONAR_PROJECT_KEY"] = "the-calculator"
    repo.plan(task("T-1", verify=["grep -q the-calculator NAME"]))
    repo.script("T-1", "echo the-calculator > NAME")
    repo.compound("loop")
    assert "the-calculator" in repo.show("scripts/compound/prd.json")
