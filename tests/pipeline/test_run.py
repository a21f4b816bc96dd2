"""`compound run`, from the report to the pull request."""

import json
import re

import pytest
from jsonschema import Draft4Validator, validate

from orchestrator.system.schema import load_schema
from support.forge import Forge
from support.repo import REPORT, adds, task
from support.server import Response
from support.tools import npm_file

RUN = "scripts/compound/runs/work"


@pytest.fixture
def forge(repo, serve):
    repo.script_a_night()
    return Forge(repo, serve, default="trunk")


@pytest.mark.quick
def test_the_whole_job(repo, forge):
    untouched = repo.git("status", "--porcelain")
    result = repo.compound("run")
    (pull,) = forge.pulls
    assert pull["html_url"] in result.stdout
    assert (pull["title"], pull["draft"]) == ("Compound: Add double()", False)
    assert (pull["head"]["ref"], pull["base"]["ref"]) == (repo.branch, "trunk")
    for expected in (
        "5: - 12 users asked for double(), which is missing",
        "Most asked for.",
        "1 of 1 task done, 1 proven",
        "The change is 2 files (+7 -0)",
        "| T-1 Add double | proven |",
        "has no attribute 'double'",
        "1 attempt, cost not reported",
    ):
        assert expected in pull["body"]
    assert str(repo.home) not in pull["body"]
    tip = repo.git("rev-parse", repo.branch, cwd=forge.remote)
    record = json.loads(re.search("<!-- compound (.*) -->", pull["body"])[1])
    assert (record["version"], record["commit"]) == (1, tip)

    assert repo.calls() == ["analyze analyze", "prd prd", "tasks tasks", "implement T-1"]
    validate(json.loads(repo.show(f"{RUN}/analysis.json")), load_schema("analysis"))
    plan = json.loads(repo.show(f"{RUN}/prd.json"))
    assert (plan["branchName"], plan["tasks"][0]["passes"]) == (repo.branch, True)
    assert repo.show("tasks/prd-work.md").startswith("# PRD: Add double()")
    assert " - T-1\n" in repo.show(f"{RUN}/progress.txt")
    assert repo.git("status", "--porcelain") == untouched
    repo.assert_every_commit_passes()


def test_running_again_updates_the_draft_and_makes_it_ready(repo, forge):
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-2.1", "echo '<blocked>No access.</blocked>'")
    repo.script("T-2.2", adds("twice"))
    assert "compound run --retry T-2" in repo.compound("run", expect=1).stdout
    (pull,) = forge.pulls
    assert pull["draft"]
    assert pull["body"].startswith("**Draft.**\n- Not done: T-2")
    assert "No access." in pull["body"]

    repo.compound("run", "--retry", "T-2")
    assert forge.pulls == [pull]
    assert not pull["draft"]
    assert pull["body"].startswith("**Ready for review.**")
    assert repo.calls().count("analyze analyze") == 1


def test_requests_fit_githubs_api_description(repo, forge):
    description = json.loads(
        npm_file("@octokit/openapi/generated/api.github.com.json").read_bytes()
    )
    repo.compound("run")
    repo.compound("publish")
    pulls = "/repos/{owner}/{repo}/pulls"
    paths = {"POST": pulls, "PATCH": pulls + "/{pull_number}"}
    writes = [request for request in forge.server.requests if request.method != "GET"]
    assert [request.method for request in writes] == ["POST", "POST", "PATCH"]
    for request in writes:
        operation = description["paths"][paths[request.method]][request.method.lower()]
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        Draft4Validator(schema | {"additionalProperties": False}).validate(request.body)


def test_the_same_priority_from_a_new_report_joins_the_open_pull_request(repo, forge):
    repo.compound("run")
    repo.write({"reports/2099-01-01.md": REPORT + "- More news\n"})
    for _ in range(2):
        repo.compound("run")
    assert len(forge.pulls) == 1
    assert "has no attribute 'double'" in forge.pulls[0]["body"]
    assert repo.calls()[4:] == ["analyze analyze"]


def test_a_fresh_machine_finds_the_branch_and_its_pull_request(repo, forge):
    repo.compound("run")
    repo.git("branch", "-D", repo.branch)
    shown = repo.compound("run", XDG_STATE_HOME=str(repo.base / "other machine")).stdout
    assert f"already dealt with, in {forge.pulls[0]['html_url']}" in shown
    assert (len(forge.pulls), len(repo.calls())) == (1, 4)


@pytest.mark.parametrize("branch_deleted", [False, True])
def test_a_closed_pull_request_is_not_opened_again(repo, forge, branch_deleted):
    repo.compound("run")
    forge.pulls[0]["state"] = "closed"
    if branch_deleted:
        repo.git("branch", "-D", repo.branch)
    assert "(closed)" in repo.compound("run").stdout
    assert (len(forge.pulls), len(repo.calls())) == (1, 4)


def test_a_persons_branch_of_the_same_name_is_left_alone(repo, forge):
    repo.git("branch", repo.branch)
    assert repo.compound("run", "--json").json["branch"] == f"{repo.branch}-2"
    assert repo.subjects() == []


def test_it_starts_from_the_remotes_default_branch(repo, forge):
    repo.git("checkout", "-qb", "half-done")
    repo.commit({"unfinished.py": "x ="})
    repo.compound("run")
    assert "unfinished.py" not in repo.files()


@pytest.mark.parametrize("failing", ["push", "api"])
def test_a_failure_to_publish_loses_nothing(repo, forge, failing):
    hook = forge.remote / "hooks/pre-receive"
    if failing == "push":
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\necho 'closed for repairs' >&2; exit 1\n")
        hook.chmod(0o755)
    else:
        forge.interfere = lambda request: Response({"message": "closed for repairs"}, 503)
    stderr = repo.compound("run", expect=3).stderr
    assert "compound publish" in stderr
    assert repo.subjects() == ["Add double (T-1)"]

    hook.unlink(missing_ok=True)
    forge.interfere = lambda request: None
    repo.compound("publish")
    assert (len(forge.pulls), len(repo.calls())) == (1, 4)


def test_a_lost_answer_to_the_creation_opens_no_second_pull_request(repo, forge):
    def lose_the_answer(request):
        if request.method == "POST":
            forge.respond(request)
            return Response({"message": "Bad gateway"}, 502)
        return None

    forge.interfere = lose_the_answer
    repo.compound("run")
    assert len(forge.pulls) == 1


def test_where_drafts_are_refused_the_title_says_it(repo, forge):
    refusal = Response(
        {"message": "Draft pull requests are not supported in this repository."}, 422
    )
    forge.interfere = lambda request: refusal if (request.body or {}).get("draft") else None
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.compound("run", expect=1)
    assert [pull["title"] for pull in forge.pulls] == ["WIP: Compound: Add double()"]


def test_a_reviewers_commit_on_the_remote_is_not_overwritten(repo, forge):
    repo.compound("run")
    theirs = repo.git("commit-tree", "-p", repo.branch, "-m", "Review", f"{repo.branch}^{{tree}}")
    repo.git("push", "-q", "origin", f"{theirs}:refs/heads/{repo.branch}")
    repo.compound("run")
    assert repo.git("rev-parse", repo.branch, cwd=forge.remote) == theirs


@pytest.mark.parametrize(
    "token, message", [("", "There is no token"), ("wrong", "Bad credentials")]
)
def test_a_bad_token_stops_the_run_before_it_spends(repo, forge, token, message):
    assert message in repo.compound("run", expect=3, GITHUB_TOKEN=token).stderr
    assert repo.calls() == []


def test_the_token_may_come_from_gh(repo, forge):
    repo.program("gh", f"[ \"$1 $2\" = 'auth token' ] && echo {repo.env.pop('GITHUB_TOKEN')}")
    repo.compound("run")
    assert len(forge.pulls) == 1


def test_no_pr_leaves_the_branch_and_the_text_locally(repo, forge):
    assert "Next: compound publish" in repo.compound("run", "--no-pr").stdout
    assert forge.server.requests == []
    assert repo.git("branch", "--format=%(refname:short)", cwd=forge.remote) == "trunk"
    assert repo.pull_request_text().startswith("# Compound: Add double()")


def test_with_no_forge_nothing_is_pushed(repo):
    repo.script_a_night()
    remote = repo.add_remote()
    shown = repo.compound("run").stdout
    assert "pull-request.md" in shown
    assert f"git push origin {repo.branch}" in shown
    assert repo.git("branch", "--format=%(refname:short)", cwd=remote) == "main"


def test_a_run_that_changed_only_its_notes_opens_none(repo, forge):
    repo.script_a_night(task("T-1", kind="investigation"))
    repo.script("T-1", "echo 'It works as meant.'")
    assert "no pull request to open" in repo.compound("run").stdout
    assert forge.pulls == []


@pytest.mark.parametrize("allowed", [False, True])
def test_an_ignored_report_is_quoted_only_if_the_config_says_so(repo, forge, allowed):
    repo.write({".git/info/exclude": "reports/\n"})
    repo.configure(quoteIgnoredReports=allowed)
    repo.compound("run")
    published = forge.pulls[0]["body"] + repo.git("log", "-p", repo.branch)
    assert ("12 users" in published) == allowed
    assert "12 users" in repo.prompt("prd")


def test_outside_text_stays_text(repo, forge):
    nasty = '$(touch "$OUT/owned") `touch "$OUT/owned"` {{ 7*7 }} \x1b[31m'
    nasty += " <img src=x> --> @all fixes #1"
    repo.script_a_night(
        task("T-1", "double", title=f"{nasty}\n| x |"),
        priority_item=nasty,
        rationale=nasty,
        branch_name='--force/../$(touch "$OUT/owned") 日本',
    )
    result = repo.compound("run")
    (pull,) = forge.pulls
    assert not (repo.base / "owned").exists()
    assert re.fullmatch(r"compound/[a-z0-9-]+", pull["head"]["ref"])
    assert "\x1b" not in result.text + pull["body"]
    visible, _, hidden = pull["body"].partition("<!--")
    for markup in ("<img", "@all", "fixes #1", "\n| x |"):
        assert markup not in visible
    assert "{{ 7" in visible
    assert hidden.count("-->") == 1


def test_the_scripted_demo_shows_a_false_claim_a_missed_probe_and_a_repaired_finding(repo):
    folder = repo.base / "demo"
    result = repo.compound(
        "demo", "--dir", str(folder), "--json", cwd=repo.base, OPENAI_API_KEY="x"
    )
    assert "SCRIPTED" in result.stderr
    assert "T-003 claimed to be complete, and was rejected" in result.stderr
    assert "T-003 passed, but its tests missed 1 probe (shop/checkout.py:17)" in result.stderr
    assert "Second opinion: FINDING-1 A code with a space after it is refused" in result.stderr
    grades = {item["id"]: item["evidence"] for item in result.json["tasks"]}
    assert grades == {"T-001": "unverified"} | dict.fromkeys(
        ["T-002", "T-003", "FINDING-1"], "proven"
    )
    assert "Criteria shown by a test: 3 of 4" in result.stderr
    assert "its tests caught 3 of 3 faults" in repo.pull_request_text()
    assert "**scripted**" in repo.pull_request_text()
    assert "strip().upper()" in repo.git(
        "show", "compound/coupon-crash:shop/coupons.py", cwd=folder
    )


def test_the_next_nights_report_gives_an_unfinished_run_a_new_budget(repo):
    repo.configure(maxIterations=1)
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-2", adds("twice"))
    repo.compound("run", expect=1)
    repo.write({"reports/2099-01-01.md": REPORT + "- More news\n"})
    repo.compound("run")
    assert len(repo.subjects()) == 2


def test_deleting_a_merged_branch_does_not_bring_its_work_back(repo):
    repo.script_a_night()
    repo.compound("run")
    repo.git("merge", "-q", repo.branch)
    repo.git("branch", "-d", repo.branch)
    assert "It is merged." in repo.compound("run").stdout
    assert (repo.states(), len(repo.calls())) == ({"T-1": "proven"}, 4)
