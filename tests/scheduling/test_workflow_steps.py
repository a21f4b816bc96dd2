"""The workflow's own `run:` lines, each job in a fresh clone with an empty home.

The agent is scripted and the forge is a loopback server. `uses:` steps are stood in for: a clone
for the checkout, and one shared folder for the artifacts.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from orchestrator.night.scheduling.workflow import Workflow
from support.forge import Forge
from support.repo import REPORT, adds, task

WORKFLOW = yaml.safe_load(Workflow("00:30", "UTC", 3, None, ("AMP_API_KEY",), ()).text)
ASK_GIT = "printf 'url=https://forge.example/acme/shop\\n' | git credential fill"


class Actions:
    def __init__(self, repo, serve):
        self.repo, self.forge, self.runners = repo, Forge(repo, serve), 0
        self.artifacts = repo.base / "artifacts"
        self.artifacts.mkdir()
        self.context = {
            "github.token": repo.env.pop("GITHUB_TOKEN"),
            "runner.temp": str(self.artifacts),
            "github.server_url": "https://forge.example",
        }
        repo.program("compound", f'exec {shlex.quote(sys.executable)} -P -m orchestrator "$@"')
        repo.program("python", 'exec python3 "$@"')

    def job(self, name, context=()):
        """Returns its outputs. Installing is left out."""
        self.runners += 1
        runner = self.repo.root.with_name(f"runner-{self.runners}")
        self.repo.git("clone", "-q", str(self.forge.remote), str(runner / "work"))
        (output := runner / "output").touch()
        env = {"HOME": str(runner), "GITHUB_OUTPUT": str(output)}
        for step in WORKFLOW["jobs"][name]["steps"]:
            if "run" in step and not step["name"].startswith("Install"):
                self.last = self.step(step, runner / "work", context, **env)
                if self.last.returncode:
                    return None
        return dict(line.split("=") for line in output.read_text().splitlines())

    def step(self, step, cwd, context=(), **env):
        known = self.context | dict(context)

        def value(match):
            values = (known.get(n, n[1:-1] * n.startswith("'")) for n in match[1].split(" || "))
            return next(filter(None, values), "")

        written = WORKFLOW["env"] | step.get("env", {})
        filled = {name: re.sub(r"\$\{\{ (.*?) \}\}", value, text) for name, text in written.items()}
        env = self.repo.env | {"RUNNER_TEMP": str(self.artifacts)} | filled | env
        shell = ["bash", "-e", "-c", step["run"]]
        return subprocess.run(shell, cwd=cwd, env=env, capture_output=True, text=True)

    def passed(self, name, context=()):
        outputs = self.job(name, context)
        assert outputs is not None, self.last.stderr
        return outputs


def step_named(name):
    steps = (step for job in WORKFLOW["jobs"].values() for step in job["steps"])
    return next(step for step in steps if step.get("name") == name)


def priority(title, branch):
    cited = [{"line": 5, "quote": "12 users asked for double()"}]
    return {
        "priority_item": title,
        "rationale": "Asked.",
        "branch_name": branch,
        "citations": cited,
    }


def matrix(rank, count):
    return {"matrix.rank": str(rank), "strategy.job-total": str(count)}


@pytest.fixture
def actions(repo, serve):
    repo.script_a_night()
    repo.commit({"reports/daily.md": REPORT})
    return Actions(repo, serve)


def test_each_runner_opens_its_own_pull_request_and_the_next_night_none(repo, actions):
    titles = [f"Add double() $(touch {repo.base}/ran) ${{{{ github.token }}}}", "Mend a typo"]
    repo.answer("analyze", {"priorities": list(map(priority, titles, ("double", "typo")))})
    repo.script("T-1", f'{ASK_GIT} > "$OUT/asked" || env > "$OUT/env"\n{adds("double")}')

    actions.passed("tend")
    assert actions.passed("analyse") == {"ranks": "[1, 2]"}
    for rank in (2, 1):
        actions.passed("work", matrix(rank, 2))
        assert "<html" in (actions.artifacts / "digest.html").read_text()
    branches = [pull["head"]["ref"] for pull in actions.forge.pulls]
    assert branches == ["compound/typo", "compound/double"]
    assert repo.calls().count("analyze analyze") == 1
    assert not (repo.base / "ran").exists()
    seen = (repo.base / "asked").read_text() + (repo.base / "env").read_text()
    assert actions.context["github.token"] not in seen

    assert json.loads(actions.passed("analyse")["ranks"]) == []


def test_a_runner_whose_time_is_up_publishes_what_is_done(repo, actions):
    repo.answer("tasks", {"tasks": [task("T-1", "double"), task("T-2", "twice")]})
    # SIGALRM is how `timeout` learns that the time is up.
    repo.script("T-2", 'kill -ALRM "$(cat "$OUT/timeout")"; sleep 600')
    repo.program("timeout", 'echo $$ > "$OUT/timeout"; exec /usr/bin/timeout "$@"')
    actions.passed("analyse")
    assert actions.job("work", matrix(1, 1)) is None
    assert actions.last.returncode != 0
    [pull] = actions.forge.pulls
    assert pull["draft"]
    assert "def double" in repo.git("show", f"{repo.branch}:calc.py", cwd=actions.forge.remote)


def test_work_that_a_runner_cannot_push_is_kept_and_not_paid_for_again(repo, actions):
    refusal = "refusing to allow a GitHub App to create or update workflow"
    hook = actions.forge.remote / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ngrep -q refs/heads || exit 0\necho {refusal} >&2; exit 1\n")
    hook.chmod(0o755)
    actions.passed("analyse")
    assert actions.job("work", matrix(1, 1)) is None
    said = actions.last.stderr
    assert "the Workflows permission" in said and "is safe" not in said

    restore = shlex.split(re.search(r"`(git fetch .*?)`", said)[1])
    shutil.copy(actions.artifacts / "unpushed" / restore[2], repo.root)
    repo.git(*restore[1:])
    assert "def double" in repo.show("calc.py")
    assert repo.git("log", "-1", "--format=%an", repo.branch) == "github-actions[bot]"
    assert (actions.passed("analyse"), len(repo.calls())) == ({"ranks": "[]"}, 4)


def test_git_gets_the_token_for_the_forge_alone(repo, actions):
    step = step_named("Work") | {"run": ASK_GIT}
    chosen = {"secrets.COMPOUND_GITHUB_TOKEN": "the-users-own"}
    assert "password=the-users-own\n" in actions.step(step, repo.root, chosen).stdout
    step["run"] = ASK_GIT.replace("forge.", "other.")
    assert actions.step(step, repo.root, GIT_TERMINAL_PROMPT="0").stdout == ""


@pytest.mark.parametrize("source", ["", "compound"])
def test_without_a_source_nothing_is_installed(repo, actions, source):
    done = actions.step(step_named("Install compound"), repo.root, {"vars.COMPOUND_SOURCE": source})
    assert (done.returncode, list(actions.artifacts.iterdir())) == (1, [])
    assert done.stdout.startswith("::error::Set the repository variable COMPOUND_SOURCE")
