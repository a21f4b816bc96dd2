"""What a private report says reaches the planner, and nothing that is published."""

import json

import pytest

from support.forge import Forge
from support.repo import REPORT, adds, task
from support.server import Response

ADDRESS = "jane.doe@customer.example"
SAID = "I was charged twice after my late husband's card expired"
TICKET = f"- {ADDRESS} wrote: {SAID}"
ECHO = (
    f"{ADDRESS.upper()} says:\n> I was charged TWICE after my\n> late husband\u2019s card expired."
)
RUN = "scripts/compound/runs/work"


@pytest.fixture
def forge(repo, serve):
    repo.script_a_night()
    return Forge(repo, serve)


def script_agents_that_repeat_it(repo, **analysis):
    """Returns the report, which lies outside the repository."""
    told = task("T-1", "double", title=f"Help {ADDRESS}", acceptanceCriteria=[ECHO])
    analysis = {"priority_item": f"Refund {ADDRESS}", "description": ECHO} | analysis
    repo.script_a_night(told, rationale=ECHO, citations=[{"line": 2}], **analysis)
    repo.answer("prd", f"# PRD: Refunds\n\n{ECHO}\n")
    repo.script("T-1", adds("double") + f'echo "<learning>Remember: {SAID}</learning>"')
    (repo.root / "reports/daily.md").unlink()
    (repo.home / "tickets.md").write_text(f"# Tickets\n{TICKET}\n")
    return repo.home / "tickets.md"


def leaked(repo, forge):
    sent = json.dumps([request.body for request in forge.server.requests], ensure_ascii=False)
    pushed = repo.git("log", "-p", "--all", "--decorate=full", cwd=forge.remote)
    assert "Compound-Task" in pushed
    return [word for word in ("jane", "husband", "charged") if word in (sent + pushed).lower()]


def test_a_report_from_outside_reaches_the_planner_alone(repo, forge):
    report = script_agents_that_repeat_it(repo)
    repo.compound("run", "--report", str(report))
    assert leaked(repo, forge) == []
    assert TICKET in repo.prompt("prd")
    assert ADDRESS.upper() in repo.prompt("tasks")
    (pull,) = forge.pulls
    assert pull["title"].startswith("Compound: Refund [private]")
    assert "line 2 of `tickets.md`, which is private" in pull["body"]
    assert "Remember: [private]" in repo.show(f"{RUN}/progress.txt")
    assert json.loads(repo.show(f"{RUN}/prd.json"))["tasks"][0]["passes"]
    repo.compound("digest", "--output", str(repo.base / "page.html"))
    assert "husband" not in (repo.base / "page.html").read_text()


@pytest.mark.parametrize("name", ["", "compound/refund-jane-doe-customer-example"])
def test_the_branch_is_not_named_after_the_customer(repo, forge, name):
    report = script_agents_that_repeat_it(repo, branch_name=name)
    repo.compound("run", "--report", str(report))
    assert leaked(repo, forge) == []


def test_the_config_lifts_it(repo, forge):
    repo.configure(quoteIgnoredReports=True)
    repo.compound("run", "--report", str(script_agents_that_repeat_it(repo)))
    assert f"2: {TICKET}" in forge.pulls[0]["body"]


@pytest.mark.parametrize(
    "kept, repository, is_quoted",
    [
        ("untracked", "private", True),
        ("untracked", "public", False),
        ("untracked", "unknown", False),
        ("ignored", "private", False),
        ("linked", "private", False),
        ("pushed", "public", True),
        ("edited", "public", False),
        ("committed", "public", False),
        ("committed", "private", True),
    ],
)
def test_which_reports_are_private(repo, forge, kept, repository, is_quoted):
    forge.is_private = repository == "private"
    if repository == "unknown":
        # It is down until the PRD is written. A refusal would stop the run before that.
        forge.interfere = lambda request: len(repo.calls()) < 2 and Response({}, 503)
    report = repo.root / "reports/daily.md"
    if kept in ("edited", "committed"):
        repo.commit({"reports/daily.md": "# Daily\n"})
        repo.git("push", "-q", "origin", "main")
    repo.script_a_night(rationale=SAID)
    report.write_text(f"{REPORT}{TICKET}\n")
    if kept in ("pushed", "committed"):
        repo.commit()
    if kept == "pushed":
        repo.git("push", "-q", "origin", "main")
    if kept == "linked":
        report.symlink_to(report.rename(repo.home / "daily.md"))
    repo.write({".git/info/exclude": "reports/\n" * (kept == "ignored")})
    repo.compound("run")
    published = forge.pulls[0]["body"] + repo.git("log", "-p", f"origin/main..{repo.branch}")
    assert ("12 users" in published, "husband" in published) == (is_quoted, is_quoted)


def test_a_branch_that_quotes_is_not_pushed_once_the_repository_is_public(repo, serve):
    repo.script_a_night(citations=[{"line": 7}])
    repo.write({"reports/daily.md": f"{REPORT}{TICKET}\n"})
    repo.compound("run")
    forge = Forge(repo, serve)
    forge.is_private = False
    stderr = repo.compound("publish", expect=2).stderr
    assert f"{RUN}/analysis.json" in stderr and "quoteIgnoredReports" in stderr
    assert repo.git("branch", "--format=%(refname:short)", cwd=forge.remote) == "main"


@pytest.mark.parametrize(
    "line, place",
    [
        (f"echo 'CUSTOMER = \"{ADDRESS}\"' > fixture.py", "fixture.py, line 1, holds an address"),
        (
            f"cat > notes.md <<'END'\n\n{ECHO.partition(':')[2]}\nEND",
            "notes.md, line 3, holds eight",
        ),
        (f"touch 'from {ADDRESS}.eml'", "The name from [private].eml holds an address"),
    ],
)
def test_a_candidate_that_holds_it_is_sent_back(repo, forge, line, place):
    report = script_agents_that_repeat_it(repo)
    repo.script("T-1.1", adds("double") + f"\n{line}")
    repo.script("T-1.2", "rm -f fixture.py notes.md *.eml")
    repo.compound("run", "--report", str(report))
    assert place in repo.prompt("T-1", 2)
    assert leaked(repo, forge) == []


def test_what_a_check_writes_into_the_candidate_is_held_to_it_too(repo, forge):
    repo.commit({"expected.txt": ""})
    repo.git("push", "-q", "origin", "main")
    update = f"[ ! -f tests/test_double.py ] || cp {repo.home}/tickets.md expected.txt"
    repo.configure(qualityChecks=[update], maxAttempts=1)
    result = repo.compound("run", "--report", str(script_agents_that_repeat_it(repo)), expect=1)
    assert "expected.txt, line 1, holds" in result.stderr
    assert repo.subjects() == []


def test_an_error_message_of_the_code_may_be_repeated(repo, forge):
    message = "We could not add these two numbers, please try again later"
    repo.commit({"errors.py": f'FAILED = "{message}"\n'})
    repo.git("push", "-q", "origin", "main")
    report = script_agents_that_repeat_it(repo, description=f"It says: {message}")
    report.write_text(f"# Tickets\n{TICKET}. It says: {message}\n")
    repo.script("T-1", adds("double") + f"echo '# {message}' >> tests/test_double.py")
    repo.compound("run", "--report", str(report))
    assert f"It says: {message}" in forge.pulls[0]["body"]
    assert repo.calls().count("implement T-1") == len(repo.calls()) - 3 == 1


@pytest.mark.parametrize("is_mended", [True, False])
def test_a_verify_is_never_masked(repo, forge, is_mended):
    report = script_agents_that_repeat_it(repo)
    honest = task("T-1", "double")
    telling = f"python3 -c 'import calc; assert calc.double(\"{ADDRESS}\")'"
    repo.answer("tasks", {"tasks": [honest | {"verify": [telling, *honest["verify"]]}]})
    if is_mended:
        repo.answer("tasks.2", {"tasks": [honest]})
    result = repo.compound("run", "--report", str(report))
    assert "T-1: its verify holds an address" in repo.prompt("tasks", 2)
    assert ("is left out" in result.stderr) != is_mended
    assert json.loads(repo.show(f"{RUN}/prd.json"))["tasks"][0]["verify"] == honest["verify"]
    assert leaked(repo, forge) == []


def test_it_holds_for_a_retry_after_the_report_has_gone(repo, forge):
    report = script_agents_that_repeat_it(repo)
    repo.script("T-1.1", "echo '<blocked>No access.</blocked>'")
    repo.compound("run", "--report", str(report), expect=1)
    report.unlink()
    repo.compound("run", "--retry", "T-1")
    assert leaked(repo, forge) == []


def test_it_holds_stage_by_stage(repo, forge):
    report = script_agents_that_repeat_it(repo)
    repo.compound("analyze", str(report))
    report.unlink()
    repo.compound("plan")
    assert TICKET in repo.prompt("prd")
    written = [*repo.root.glob("scripts/compound/*"), *repo.root.glob("tasks/*")]
    assert len(written) == 3
    assert not any("husband" in path.read_text() for path in written)
    repo.compound("loop")
    repo.compound("publish")
    assert leaked(repo, forge) == []


@pytest.mark.parametrize("field", ["description", "title", "verify"])
def test_a_persons_plan_works_as_it_is_written(repo, forge, field):
    repo.compound("analyze", str(script_agents_that_repeat_it(repo)))
    telling = f"python3 -c 'import calc; assert len(calc.double(\"{ADDRESS}\")) == 50'"
    first, second = task("T-1", "double"), task("T-2", "twice")
    repo.plan(*(item | {field: f"{telling} # {item['id']}"} for item in (first, second)))
    repo.script("T-2", adds("twice"))
    result = repo.compound("loop")
    assert repo.calls()[1:] == ["implement T-1", "implement T-2"]
    is_committed = "scripts/compound/prd.json" in repo.files()
    assert is_committed == (field == "description") == ("not committed" not in result.stderr)
    repo.compound("publish")
    assert ("cannot be run again" in forge.pulls[0]["body"]) == (field == "verify")
    assert leaked(repo, forge) == []


def test_a_plan_may_not_name_its_branch_after_it(repo, forge):
    repo.compound("analyze", str(script_agents_that_repeat_it(repo)))
    repo.branch = "compound/jane-doe-customer-example"
    repo.plan(task("T-1", "double"))
    assert "branchName" in repo.compound("loop", expect=2).stderr


def test_it_holds_in_a_later_run_of_another_clone(repo, forge):
    repo.compound("analyze", str(script_agents_that_repeat_it(repo)))
    repo.root = repo.base / "second clone"
    repo.git("clone", "-q", str(forge.remote), str(repo.root), cwd=repo.base)
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    repo.compound("publish")
    assert "Remember: [private]" in repo.show("scripts/compound/progress.txt")
    assert leaked(repo, forge) == []


def test_an_analysis_from_another_machine_is_not_trusted_to_be_public(repo, forge):
    report = script_agents_that_repeat_it(repo)
    elsewhere = {"XDG_STATE_HOME": str(repo.base / "other machine")}
    printed = repo.compound("run", "--dry-run", "--json", "--report", str(report), **elsewhere)
    (repo.base / "analysis.json").write_text(printed.stdout)
    repo.compound("run", "--analysis", str(repo.base / "analysis.json"))
    assert leaked(repo, forge) == []


def test_a_dead_end_says_nothing_of_it(repo, forge):
    report = script_agents_that_repeat_it(repo)
    repo.script("T-1", f'echo "<blocked>{SAID}</blocked>"')
    repo.compound("run", "--report", str(report), expect=1, CI="true")
    note = repo.git("log", "--glob=refs/compound-tried", cwd=forge.remote)
    assert "[private]" in note and "husband" not in note


def test_a_damaged_index_stops_the_run_before_it_spends(repo, forge):
    report = script_agents_that_repeat_it(repo)
    repo.compound("analyze", str(report))
    (index,) = repo.home.rglob("private-text-*.db")
    assert b"husband" not in index.read_bytes()
    index.write_text("This is no database. " * 100)
    repo.configure(notifyCommand=f"cat > {repo.base}/notice.json")
    assert str(index) in repo.compound("run", "--report", str(report), expect=3).stderr
    assert str(index) in (repo.base / "notice.json").read_text()
    assert repo.calls() == ["analyze analyze"]


def test_the_notice_says_nothing_of_it(repo, forge):
    report = script_agents_that_repeat_it(repo)
    repo.configure(notifyCommand=f"cat > {repo.base}/notice.json")
    repo.script("T-1", f'echo "<blocked>{ADDRESS}: {SAID}</blocked>"')
    repo.compound("run", "--report", str(report), expect=1)
    (told,) = json.loads((repo.base / "notice.json").read_text())["runs"][0]["tasks"]
    assert told["why"] == "The agent says: [private]: [private]"


def test_a_loop_on_a_prompt_commits_none_of_it(repo, forge):
    repo.compound("analyze", str(script_agents_that_repeat_it(repo)))
    promise = "\necho '<promise>COMPLETE</promise>'"
    repo.script("implement", f"echo {ADDRESS} > fixture.txt{promise}")
    repo.script("repair", f"echo somebody > fixture.txt{promise}")
    result = repo.compound("loop", "--prompt", f"Refund {ADDRESS}", "--json").json
    assert "fixture.txt, line 1, holds an address" in repo.prompt("repair")
    assert "jane" not in repo.git("log", "-p", "--decorate", result["branch"])


def test_it_holds_in_a_shallow_clone(repo, forge):
    repo.commit({"later.txt": ""})
    repo.git("push", "-q", "origin", "main")
    repo.compound("analyze", str(script_agents_that_repeat_it(repo)))
    repo.root = repo.base / "shallow clone"
    repo.git("clone", "-q", "--depth=1", forge.remote.as_uri(), str(repo.root), cwd=repo.base)
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    assert "Remember: [private]" in repo.show("scripts/compound/progress.txt")


@pytest.mark.parametrize("is_hosted", [False, True])
def test_without_a_forge_only_a_remote_on_a_host_may_be_public(repo, is_hosted):
    remote = repo.add_remote()
    if is_hosted:
        repo.git("remote", "set-url", "origin", url := "https://forge.invalid/acme/shop")
        repo.git("config", f"url.{remote}.insteadOf", url)
    repo.script_a_night()
    repo.compound("run")
    assert ("12 users" in repo.pull_request_text()) != is_hosted


@pytest.mark.parametrize("then", ["private", "pushed", "lifted"])
def test_a_short_cited_line_stays_out_of_a_repository_that_turns_out_public(repo, serve, then):
    repo.script_a_night(citations=[{"line": 7}])
    repo.write({"reports/daily.md": f"{REPORT}- Jane Doe: refund\n"})
    repo.compound("run")
    forge = Forge(repo, serve)
    forge.is_private = False
    assert "quotes reports/daily.md" in repo.compound("publish", expect=2).stderr
    assert repo.git("branch", "--format=%(refname:short)", cwd=forge.remote) == "main"
    forge.is_private = then == "private"
    repo.configure(quoteIgnoredReports=then == "lifted")
    if then == "pushed":
        repo.commit()
        repo.git("push", "-q", "origin", "main")
    repo.compound("publish")
    assert "Jane Doe" in forge.pulls[0]["body"]


def test_the_hidden_block_is_masked_by_a_report_that_publishing_finds_to_be_private(repo, serve):
    repo.commit({".gitignore": "__pycache__/\nscripts/\n"})
    repo.script_a_night()
    repo.write({"reports/daily.md": f"{REPORT}{TICKET}\n"})
    repo.compound("analyze")
    repo.branch = "compound/other"
    repo.plan(task("T-1", verify=[f"test -f tests/test_double.py # {ADDRESS}"]))
    repo.compound("loop")
    forge = Forge(repo, serve)
    forge.is_private = False
    repo.compound("publish")
    assert forge.pulls and leaked(repo, forge) == []
