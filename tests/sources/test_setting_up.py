"""What `init` and the Actions workflow do for the sources."""

import json
import subprocess

import yaml

from support.tools import tool_program


def test_init_turns_on_the_issues_and_ci_of_a_github_project(repo, tracker):
    (config := repo.root / "compound.config.json").unlink()
    del repo.env["GITHUB_TOKEN"]
    assert 'label an issue "compound"' in repo.compound("init", "--no-skills").stdout
    assert json.loads(config.read_text())["sources"] == [{"type": "issues"}, {"type": "ci"}]


def test_the_workflow_gets_the_permissions_and_the_secrets(repo, sentry, chat):
    jira = {"type": "command", "command": "true", "secrets": ["JIRA"]}
    repo.configure(sources=[{"type": "issues"}, {"type": "ci"}, sentry.source, jira])
    repo.compound("schedule", "install", "--github")

    path = repo.root / ".github/workflows/compound.yml"
    subprocess.run([tool_program("actionlint", "actionlint"), path], check=True)
    for job in map(yaml.safe_load(path.read_text())["jobs"].get, ("analyse", "work")):
        assert {"issues", "actions", "checks", "statuses"} <= set(job["permissions"])
        (step,) = [step for step in job["steps"] if "compound run" in step.get("run", "")]
        assert {"SENTRY_AUTH_TOKEN", "JIRA", "TEAM_CHAT_URL"} <= set(step["env"])
