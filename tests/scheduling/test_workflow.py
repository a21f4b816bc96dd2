"""The workflow that `schedule install --github` writes."""

import subprocess
from datetime import UTC, datetime

import pytest
import yaml

from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.night.scheduling.workflow import Workflow, source_of
from support.schedulers import actionlint_program

SOURCE = "git+https://git.example/tools/compound.git@abc"


def test_it_fits_the_project_and_holds_no_secret(repo):
    repo.configure(tool="codex", agentCommand=None, passEnv=["NPM_TOKEN", "GITHUB_X"])
    repo.configure(qualityChecks=["pnpm test"])
    repo.write({".env.local": "OPENAI_API_KEY=a-key-of-the-users\n", "reports/daily.md": "# Day"})
    repo.write({".nvmrc": "v20.11.1\n", "go.mod": "go 1.22\n", ".swift-version": "6.0\n"})
    repo.write({".tool-versions": "java temurin-21.0.2+13\npython 3.10.4\nrust 1.80.0\n"})
    flags = ("--github", "--at", "2:10", "--top", "3", "--json")
    result = repo.compound("schedule", "install", *flags, TZ="Asia/Tokyo")
    text = (repo.root / WORKFLOW).read_text()
    subprocess.run([actionlint_program(), repo.root / WORKFLOW], check=True)
    assert datetime.fromtimestamp(result.json["next_run"]["starts_at"], UTC).hour == 17
    assert "a-key-of-the-users" not in text
    assert "add CODEX_API_KEY, OPENAI_API_KEY, NPM_TOKEN." in result.stderr
    assert f"Commit {WORKFLOW} and reports," in result.stderr
    for line in ("--top 3", "npm install -g @openai/codex", "corepack enable"):
        assert line in text
    assert "--allow-scripts=@openai/codex" in text and "rustup default 1.80.0" in text
    for job in yaml.safe_load(text)["jobs"].values():
        last = {name: value for s in job["steps"] for name, value in s.get("with", {}).items()}
        versions = [last[f"{tool}-version"] for tool in ("node", "python", "go", "java")]
        assert versions == ["20.11.1", "3.10.4", ">=1.22", "21"]
    assert "install swift 6.0, which .swift-version asks for" in result.stderr


def test_it_keeps_to_least_privilege(tmp_path):
    text = Workflow("00:30", "UTC", 2, SOURCE, ("AMP_API_KEY",), ("amp",)).text
    subprocess.run([actionlint_program(), "-"], input=text, text=True, check=True)
    workflow = yaml.safe_load(text)
    assert (workflow["permissions"], workflow["concurrency"]["cancel-in-progress"]) == ({}, False)
    assert set(workflow["jobs"]["analyse"]["permissions"].values()) == {"read"}
    needs_keys = ("Rehearse publishing", "Tend", "Analyse", "Work")
    for job in workflow["jobs"].values():
        assert job["steps"][0]["with"]["persist-credentials"] is False
        for step in job["steps"]:
            assert "${{" not in step.get("run", "")
            assert "secrets." not in str(step) or step["name"] in needs_keys


def test_an_edited_workflow_is_kept(repo):
    path = repo.root / WORKFLOW
    repo.compound("schedule", "install", "--github")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    repo.compound("schedule", "install", "--github", "--at", "04:00")
    path.write_text(edited := path.read_text().replace('"0 4 * * *"', "'5 6 * * *'"))
    for command in ("install", "remove"):
        assert "--force" in repo.compound("schedule", command, "--github", expect=2).stderr
    assert path.read_text() == edited
    assert "06:05, by github" in repo.compound("schedule", "show", TZ="UTC").stdout
    repo.compound("schedule", "remove", "--github", "--force")
    assert not path.exists()


@pytest.mark.parametrize(
    "url",
    ["https://git.example/tools/compound.git", "https://me:pw@git.example/tools/compound.git",
     "ssh://git@git.example:22/tools/compound.git"],
)  # fmt: skip
def test_the_source_of_a_copy_from_git(url):
    assert source_of({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}}) == SOURCE


@pytest.mark.parametrize(
    ("url", "usable"),
    [("https://files.example/compound-1-py3-none-any.whl", True), ("file:///tmp/c.whl", False),
     ("https://files.example/c.whl?token=abc", False), ("https://files.example/'}}.whl", False)],
)  # fmt: skip
def test_the_source_of_a_wheel(url, usable):
    assert source_of({"url": url, "archive_info": {}}) == (url if usable else None)


def test_the_source_of_a_clone_is_its_last_pushed_commit(repo):
    record = {"url": repo.root.as_uri(), "dir_info": {}}
    assert source_of(record) is None
    repo.add_remote()
    pushed = repo.git("rev-parse", "HEAD")
    repo.commit({"notes.md": "Not pushed."})
    assert source_of(record) is None
    repo.git("remote", "set-url", "origin", "git@git.example:tools/compound.git")
    assert source_of(record) == SOURCE.replace("abc", pushed)
