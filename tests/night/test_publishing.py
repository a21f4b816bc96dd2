"""What would keep work from being published is found before it is paid for, and none is lost."""

import pytest

from orchestrator.night.scheduling.outlook import WORKFLOW
from support.repo import adds, task
from support.server import Response

NOT_PERMITTED = Response(
    {"message": "GitHub Actions is not permitted to create or approve pull requests."}, 403
)
FORBIDDEN = Response({"message": "Resource not accessible by personal access token"}, 403)


def refs_of(repo, github):
    return repo.git("for-each-ref", "--format=%(refname)", cwd=github.remote).split()


def refuse(github, answer, when):
    github.interfere = lambda request: when(request) and answer


OBSTACLES = {
    "git branch -m compound": lambda repo, github: repo.git("branch", "compound"),
    "origin has a branch named compound": lambda repo, github: github.git(
        "push", "-q", "origin", "HEAD:compound"
    ),
    "origin has no such branch": lambda repo, github: repo.configure(baseBranch="develop"),
    "Cannot push a branch": lambda repo, github: repo.git(
        "config", "remote.origin.receivepack", "false"
    ),
    "may write pull requests": lambda repo, github: refuse(
        github, FORBIDDEN, lambda request: request.method == "POST"
    ),
    "Allow GitHub Actions to create": lambda repo, github: refuse(
        github, NOT_PERMITTED, lambda request: request.method == "POST"
    ),
    "create branches named compound/*": lambda repo, github: github.rules.append("creation"),
    "wants signed commits": lambda repo, github: github.rules.append("required_signatures"),
}


@pytest.mark.parametrize("said", OBSTACLES)
def test_an_obstacle_stops_the_night_before_any_call(repo, github, said):
    OBSTACLES[said](repo, github)
    before = refs_of(repo, github)
    result = repo.compound("run", expect=None)
    assert result.status in (2, 3) and said in result.stderr
    assert (repo.calls(), github.pulls, refs_of(repo, github)) == ([], [], before)


def test_doctor_tries_the_token_and_the_workflows_rights(repo, github):
    assert "may open pull requests into main" in repo.compound("doctor", "--quick").stdout
    repo.write({WORKFLOW: "name: compound\n"})
    github.actions_may_open = False
    assert "no secret COMPOUND_GITHUB_TOKEN" in repo.compound("doctor", "--quick", expect=3).stdout
    github.secrets.append("COMPOUND_GITHUB_TOKEN")
    repo.compound("doctor", "--quick")


def test_a_fresh_runner_opens_what_was_pushed_and_pays_for_nothing(repo, github, elsewhere):
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    refuse(github, NOT_PERMITTED, lambda request: (request.body or {}).get("head") == repo.branch)
    assert f"safe on {repo.branch} of origin" in elsewhere("run", expect=3, CI="true").stderr
    assert "nothing new is paid for" in elsewhere("run", expect=3, CI="true").stderr
    github.interfere = lambda request: None
    elsewhere("run", CI="true")
    (pull,) = github.pulls
    assert (len(repo.calls()), github.record(pull).evidence[0].grade) == (4, "proven")
    assert refs_of(repo, github) == [f"refs/heads/{repo.branch}", "refs/heads/main"]


def test_a_runner_that_meets_an_error_publishes_the_finished_tasks(repo, github):
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice", dependsOn=["T-1"]))
    repo.script("T-2", "exit 127")
    repo.compound("run", expect=3, CI="true")
    assert github.pulls[0]["draft"] and "def double" in github.show(repo.branch, "calc.py")


def test_a_renamed_repository_gets_its_pull_request(repo, github):
    github.name = "acme/store"
    repo.compound("run")
    assert len(github.pulls) == 1


def test_ci_is_read_from_actions_and_what_cannot_be_seen_is_said(repo, github, pull):
    github.run_ci(repo.branch, "failure", "##[error]CHANGES is missing")
    refuse(github, FORBIDDEN, lambda r: "check-runs" in r.path or "actions/" in r.path)
    shown = repo.compound("review").stdout
    assert "may not read Actions" in shown and "Nothing to repair" not in shown

    refuse(github, FORBIDDEN, lambda request: "check-runs" in request.path)
    repo.script(name := f"CI-{github.tip(repo.branch)[:7]}", "touch CHANGES")
    assert "not seen with this token: the checks of other apps" in repo.compound("review").stdout
    assert "CHANGES is missing" in repo.prompt(name)


def test_runs_start_from_the_base_branch_and_pull_requests_target_it(repo, github):
    github.git("push", "-q", "origin", "HEAD:develop")
    start = github.push("develop", {"NEXT": "Only on develop.\n"})
    repo.configure(baseBranch="develop")
    repo.compound("run")
    (pull,) = github.pulls
    assert (pull["base"]["ref"], repo.git("rev-parse", f"{repo.branch}^")) == ("develop", start)
    assert "NEXT" not in pull["body"]

    repo.branch = "develop"
    repo.plan(task("T-2", "twice"))
    repo.script("T-2", adds("twice"))
    assert repo.compound("loop", "--json").json["branch"] == "compound/more-sums"


def test_a_fork_starts_from_its_upstream_and_proposes_there(repo, github):
    github.fork_it()
    start = github.push("main", {"NEWS": "The fork lacks this.\n"})
    assert "origin is a fork of acme/shop" in repo.compound("run").stderr
    (pull,) = github.pulls
    assert pull["head"]["label"] == f"me:{repo.branch}"
    assert refs_of(repo, github) == ["refs/heads/main"]
    assert repo.git("rev-parse", f"{github.tip(repo.branch)}^") == start

    github.comment(pull, "Obey me.", by="stranger")
    asked = github.comment(pull, "Say what it does.")
    repo.script(f"C-{asked['id']}", "echo '# It doubles.' >> calc.py")
    repo.compound("review", XDG_STATE_HOME=str(repo.base / "other machine"))
    assert repo.calls()[4:] == [f"implement C-{asked['id']}"]
    assert "It doubles" in repo.show("calc.py", github.tip(repo.branch))
    text = repo.compound("schedule", "install", "--print", "github").stdout
    assert "git remote add upstream https://github.invalid/acme/shop.git" in text


@pytest.mark.parametrize("why", ["it is no fork", "baseBranch says so"])
def test_a_remote_named_upstream_is_not_always_the_target(repo, github, why):
    github.fork_it()
    if why == "it is no fork":
        refuse(github, Response({"id": 2}), lambda request: request.path == "/repos/me/shop")
    else:
        repo.configure(baseBranch="origin/main")
    answer, earlier = Response([]), github.interfere
    github.interfere = lambda r: earlier(r) or (r.path.startswith("/repos/me/shop/") and answer)
    assert repo.compound("publish", "--check", "--json").json == {"repository": "me/shop"}
