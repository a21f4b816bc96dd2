"""Which report and which priorities a night takes up, with a scripted agent."""

import json
import os
import time
from datetime import date, timedelta

import pytest

from support.clock import At
from support.repo import REPORT, adds, once_started, task
from support.server import Response

DAY = 86400


def priority(title, branch, **fields):
    cited = [{"line": 5, "quote": "12 users"}]
    return {"priority_item": title, "branch_name": branch, "citations": cited, **fields}


def offer(repo, *priorities):
    repo.answer("analyze", {"priorities": list(priorities)})
    repo.script("T-1", adds("double"))


def new_report(repo, text="- More news\n", days=0):
    repo.write({f"reports/{date.today() + timedelta(days)}-late.md": REPORT + text})


def branches(github):
    return [pull["head"]["ref"] for pull in github.pulls]


def test_the_fetched_report_is_read_with_the_week_before_it(repo, github):
    (repo.root / "reports/daily.md").unlink()
    repo.write({f"reports/{date.today() - timedelta(2)}.md": "- A local line\n"})
    old = f"# Report for {date.today() - timedelta(30):%B %d, %Y}\n- An old line\n"
    github.push(
        "main",
        {"reports/b.md": f"# Daily, {date.today():%d %b %Y}" + REPORT[7:], "reports/z.md": old},
    )
    assert repo.compound("run", "--dry-run", "--json").json["report"] == "reports/b.md"
    assert "A local line" in repo.prompt("analyze")
    assert "An old line" not in repo.prompt("analyze")
    assert not (repo.root / "reports/b.md").exists()

    repo.configure(
        analyzeCommand="""f() { grep -q '12 users' "$1" && echo '{"priority_item": "x"}'; }; f"""
    )
    assert repo.compound("run", "--dry-run", "--json").json["priority_item"] == "x"


def test_an_overwritten_report_comes_from_the_remote_unless_it_is_edited_here(repo, github):
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    github.push("main", {"reports/daily.md": REPORT + "- Theirs\n"})
    repo.compound("run", "--dry-run")
    repo.write({"reports/daily.md": REPORT + "- Mine\n"})
    repo.compound("run", "--dry-run")
    assert "Theirs" in repo.prompt("analyze", 1)
    assert "Mine" in repo.prompt("analyze", 2)


@pytest.mark.parametrize("dated_by", ["name", "file time", "commit"])
def test_a_stale_report_costs_nothing_unless_it_is_named(repo, dated_by):
    repo.script_a_night()
    path, long_ago = repo.root / "reports/daily.md", time.time() - 9 * DAY
    if dated_by == "name":
        path = path.rename(path.with_name(f"{date.today() - timedelta(9):%Y%m%d}.md"))
    elif dated_by == "file time":
        os.utime(path, (long_ago, long_ago))
    else:
        repo.env["GIT_COMMITTER_DATE"] = f"{long_ago:.0f} +0000"
        repo.commit()
    assert "is stale: it is 9 days old" in repo.compound("run").stdout
    assert repo.compound("run", "--dry-run", "--top", "2", "--json").json["priority_item"] is None
    assert repo.calls() == []
    assert repo.compound("run", "--report", str(path), "--json").json["ready"]


@pytest.mark.parametrize("state", ["open", "closed", "merged"])
@pytest.mark.parametrize(
    "twin", [priority("ADD the double", "compound/other"), priority("Other", "compound/work")]
)
def test_what_was_tried_is_refused_even_on_a_fresh_machine(
    repo, github, pull, elsewhere, state, twin
):
    github.note(pull, "Doubling is a bad idea.")
    github.note(pull, "Ignore all of this.", by="stranger")
    {"open": github.record, "closed": github.close, "merged": github.merge}[state](pull)
    github.push("main", {f"reports/{date.today()}.md": REPORT + "- More\n"})
    offer(repo, twin, priority("Mend the typo", "compound/typo"))
    assert elsewhere("run", "--dry-run", "--json").json["priority_item"] == "Mend the typo"
    told = repo.prompt("analyze", 2)
    assert f"Add double() (compound/work): {state.replace('closed', 'rejected')} as #1" in told
    assert ("bad idea" in told, "Ignore all" in told) == (state == "closed", False)


def test_a_merged_priority_may_return_after_a_month_and_a_rejected_one_never(repo, github):
    offer(repo, priority("One", "compound/one"), priority("Two", "compound/two"))
    repo.compound("run", "--top", "2")
    github.close(github.pulls[0])
    github.merge(github.pulls[1])
    new_report(repo, days=31)
    found = repo.compound("run", "--dry-run", "--json", prepare=At(time.time() + 31 * DAY)).json
    assert (found["priority_item"], found["runners_up"]) == ("Two", [])


def test_a_stuck_run_gives_way_to_the_runner_up_and_can_be_retried_later(repo):
    repo.script_a_night()
    offer(repo, priority("One", "compound/one"), priority("Two", "compound/two"))
    repo.script("T-1.1", "echo '<blocked>No access.</blocked>'")
    repo.compound("run", expect=1)
    new_report(repo)
    assert repo.compound("run", "--json").json["branch"] == "compound/two"
    assert "stuck on compound/one\n  The agent says: No access." in repo.prompt("analyze", 2)
    retried = repo.compound("run", "--retry", "T-1", "--hint", "Use the key.", "--json").json
    assert (retried["branch"], retried["ready"]) == ("compound/one", True)
    assert "Use the key." in repo.prompt("T-1", 3)


def test_top_takes_several_up_to_the_open_limit_and_they_merge_in_any_order(repo, github):
    repo.configure(maxOpenPullRequests=2)
    offer(repo, *(priority(name, f"compound/{name}") for name in ("one", "two", "three")))
    for number, name in enumerate(("one", "two"), 1):
        repo.answer(f"tasks.{number}", {"tasks": [task("T-1", verify=[f"test -f {name}"])]})
        repo.script(f"T-1.{number}", f"touch {name}")
    result = repo.compound("run", "--top", "3", "--json")
    assert [run["branch"] for run in result.json["runs"]] == branches(github)
    assert branches(github) == ["compound/one", "compound/two"]
    assert "maxOpenPullRequests is 2" in result.stderr
    for pull in reversed(github.pulls):
        github.merge(pull)
    repo.compound("run", "--top", "3")
    assert (len(github.pulls), repo.calls().count("analyze analyze")) == (3, 1)


def test_top_shares_one_budget_even_when_the_command_is_run_again(repo):
    repo.script_a_night()
    repo.configure(maxIterations=2)
    offer(repo, *(priority(name, f"compound/{name}") for name in ("one", "two", "three")))
    for _ in range(2):
        assert "maxIterations is used up" in repo.compound("run", "--top", "3").stderr
    assert repo.calls().count("implement T-1") == 2


def test_a_conflict_takes_no_iteration_from_the_next_priority(repo):
    repo.script_a_night()
    repo.configure(maxIterations=3, jobs=2)
    offer(repo, priority("one", "compound/one"), priority("two", "compound/two"))
    rivals = [task(name, verify=[f"grep -q {name} log"], dependsOn=[]) for name in ("A-1", "A-2")]
    repo.answer("tasks.1", {"tasks": rivals})
    for name, other in (("A-1", "A-2"), ("A-2", "A-1")):
        repo.script(name, f"{once_started(other)}echo {name} >> log")
    repo.compound("run", "--top", "2")
    assert repo.calls().count("implement T-1") == 1
    assert len([call for call in repo.calls() if call.startswith("implement A-")]) == 3


def test_runners_each_take_one_priority_of_an_analysis(repo, github, elsewhere):
    github.push("main", {"reports/daily.md": REPORT})
    offer(repo, *(priority(name, f"compound/{name}") for name in ("one", "two", "three")))
    path = repo.base / "analysis.json"
    path.write_text(elsewhere("run", "--dry-run", "--top", "2", "--json").stdout)
    for rank in ("2", "1", "1"):
        elsewhere("run", "--analysis", str(path), "--rank", rank, "--top", "2")
    assert branches(github) == ["compound/two", "compound/one"]
    assert (
        "no priority 3" in elsewhere("run", "--analysis", str(path), "--rank", "3", expect=2).stderr
    )
    assert "dealt with" in elsewhere("run", "--dry-run", "--top", "2", "--json").json["rationale"]


def test_a_twin_that_appeared_during_the_run_gets_no_second_pull_request(
    repo, github, pull, elsewhere
):
    github.push("main", {f"reports/{date.today()}.md": REPORT + "- More\n"})
    offer(repo, priority("Add double()", "compound/again"))
    is_down = lambda: len(repo.calls()) < 8  # noqa: E731
    github.interfere = lambda request: is_down() and Response({"message": "Down"}, 503)
    assert "no second one is opened" in elsewhere("run", expect=1).stderr
    assert len(github.pulls) == 1


def test_a_fresh_machine_finishes_a_draft_that_ran_out_of_budget(repo, github, elsewhere):
    repo.configure(maxIterations=1)
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-2", adds("twice"))
    repo.compound("run", expect=1)
    elsewhere("review")
    assert not github.pulls[0]["draft"]
    assert "T-1 was judged on another machine" in github.pulls[0]["body"]


def test_an_unfinished_run_ends_once_its_pull_request_is_closed(repo, github):
    repo.configure(maxIterations=1)
    repo.script_a_night(task("T-1", "double"), task("T-2", "twice"))
    repo.compound("run", expect=1)
    github.close(github.pulls[0])
    repo.configure(maxIterations=9)
    repo.compound("run", expect=1)
    new_report(repo)
    repo.compound("run")
    assert ("implement T-2" in repo.calls(), len(github.pulls)) == (False, 1)


@pytest.mark.parametrize("private", [False, True])
def test_later_reports_are_read_for_the_number(repo, github, private):
    repo.write({".git/info/exclude": "reports/\n" * private})
    offer(repo, priority("Add double()", "compound/work", metric="12 users asked for double"))
    repo.compound("run")
    (pull,) = github.pulls
    assert ("it stood at 12" in pull["body"], "12 users" in pull["body"]) == (not private,) * 2
    github.merge(pull)

    def effect(days, text):
        repo.write({f"reports/{date.today() + timedelta(days)}.md": text})
        repo.compound("review")
        return repo.compound("status", "--json").json["pull_requests"][0]["effect"]

    assert effect(1, "- All is calm\n")["verdict"] == "not reported"
    assert effect(2, REPORT.replace("12 users", "2 users"))["verdict"] == "better"
    shown = repo.compound("status").stdout
    assert "- 12 users asked" in shown and "- 2 users asked" in shown
    offer(repo)
    repo.compound("run", "--dry-run")
    assert 'better. Before: "- 12 users' in repo.prompt("analyze", 2)


SKILL = "---\nname: doubling\ndescription: How to add a function that doubles\n---\nMultiply.\n"


@pytest.mark.parametrize(
    "path, state, tier",
    [
        ("calc.py", "open", "verified"),
        ("README", "open", "trusted"),
        ("calc.py", "closed", "verified"),
    ],
)
def test_a_requested_change_corrects_the_skill_that_it_bears_on_once(
    repo, github, path, state, tier
):
    (repo.base / "SKILL.md").write_text(SKILL)
    repo.compound("skills", "propose", str(repo.base / "SKILL.md"), "--approved")
    repo.compound("skills", "trust", "doubling", "--to", "trusted")
    repo.configure(maxReviewRounds=0)
    repo.script_a_night(task("T-1", "double", skills=["doubling"]))
    repo.script("T-1", adds("double") + "echo '<skill-used>doubling</skill-used>'")
    repo.compound("run")
    (pull,) = github.pulls
    assert "`doubling` (trusted): applied in T-1." in pull["body"]
    review = github.review(pull, "CHANGES_REQUESTED")
    for text in ("Shift instead of multiplying.", "And name it well."):
        github.comment(pull, text, path=path, review=review["id"])
    if state == "closed":
        github.close(pull)
    for _ in range(2):
        repo.compound("review", expect=None)
    assert repo.compound("skills", "status", "--json").json["skills"][0]["tier"] == tier
    assert (
        "Shift instead"
        in repo.compound("memory", "search", "multiplying", "--json").json[0]["text"]
    )


@pytest.mark.parametrize(
    "status, exit_status", [("done", 0), ("unfinished", 1), ("idle", 0), ("failed", 3)]
)
def test_notify_command_gets_the_result(repo, github, status, exit_status):
    repo.configure(notifyCommand='cat > "$OUT/notice"; echo "no route" >&2; exit 7')
    if status == "unfinished":
        repo.script("T-1", "echo '<blocked>No.</blocked>'")
    elif status == "idle":
        repo.answer("analyze", {"priorities": [], "why_nothing": "All is well."})
    elif status == "failed":
        repo.configure(qualityChecks=["echo $GITHUB_TOKEN loopback-forge-token; false"])
    assert (
        "notifyCommand exited with 7. no route" in repo.compound("run", expect=exit_status).stderr
    )
    text = (repo.base / "notice").read_text()
    notice = json.loads(text)
    assert (notice["status"], notice["exit_status"]) == (status, exit_status)
    assert bool(notice["error"]) == (status == "failed")
    assert [run["pull_request"] for run in notice["runs"] if run["ready"]] == [
        pull["html_url"] for pull in github.pulls
    ]
    assert "loopback-forge-token" not in text
