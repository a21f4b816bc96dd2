"""The morning's page, in real Chromium. Its night is a real run of a scripted agent."""

import json
import shutil
from dataclasses import replace

import pytest

from orchestrator.state.pull_requests import PullRequestState, save_pull_requests
from support.mornings import (
    HOSTILE,
    add_events,
    add_past,
    effect,
    events_of,
    real_night,
    write_events,
)
from support.repo import Repo, adds, task
from support.tools import system_program

pytestmark = pytest.mark.scenario

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OPEN_ALL = "document.querySelectorAll('details').forEach(details => details.open = true)"
TOO_WIDE = """[...document.querySelectorAll('html, body *')]
    .filter(e => e.getBoundingClientRect().right > innerWidth + 1
        || (!e.closest('svg') && e.clientWidth && e.scrollWidth > e.clientWidth + 1))
    .map(e => e.outerHTML.slice(0, 80))"""


def page_of(repo, *options):
    path = repo.base / "out/digest.html"
    assert repo.compound("digest", "--output", str(path), *options).stdout == f"{path}\n"
    return path


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("past"))
    repo.journal = real_night(repo, HOSTILE)
    pulls = add_past(repo.journal, 30, HOSTILE)
    pulls[-1] = replace(pulls[-1], url="javascript:document.title='ran'")
    save_pull_requests(repo.journal.parents[2], pulls)
    moved = {"name": f"migrate {HOSTILE}", "from": "verified", "to": "trusted", "why": HOSTILE}
    add_events(
        repo.journal,
        {"event": "learned", "lessons": [f"Codes are upper case. {HOSTILE}"]},
        {"event": "skill_moved"} | moved,
    )
    repo.page, repo.pulls = page_of(repo), pulls
    return repo


@pytest.fixture(scope="module")
def visit():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = system_program("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)

        def visit(path, width=1200, **options):
            # Offline, so that a request that should not be there also goes nowhere.
            size = {"width": width, "height": 800}
            page = browser.new_page(viewport=size, offline=True, **options)
            page.requested = []
            page.on("request", lambda request: page.requested.append(request.url))
            page.goto(path.as_uri())
            return page

        yield visit


def test_it_says_what_was_picked_and_what_needs_a_person(past, visit):
    page = visit(past.page)
    assert page.inner_text("h1").strip() == "1 change is ready. 2 things need you."
    needs = page.inner_text("#needs-you")
    for reason in ("T-3 is blocked", "It needs an account.", "T-2 changed what", "Its CI fails."):
        assert reason in needs
    assert "compound run --retry T-3" in needs
    assert "Priority number 30" in page.inner_text("#ready")
    cited = page.inner_text("#last-night .cited").split(None, 1)
    assert cited[0] == "5" and cited[1].startswith("- 12 users asked for double()")
    assert "It claimed to be complete." in page.inner_text("#caught")
    learned = page.inner_text("#learned")
    assert "Codes are upper case." in learned and "verified → trusted" in learned
    assert "We are dropping this page." in page.inner_text("#decided")


def test_a_task_opens_to_its_evidence_attempts_and_diff(past, visit):
    first, _, blocked, _ = visit(past.page).locator("#last-night .task").all()
    rejected, accepted = (bar.bounding_box() for bar in first.locator(".bar").all())
    assert rejected["x"] + rejected["width"] <= accepted["x"] + 1
    assert "return 2 * x" not in first.inner_text()
    first.locator("summary").first.click()
    told = first.inner_text()
    assert "failed before, passes now" in told and "2 attempts" in told
    assert "+    return 2 * x" in told and "prd.json" not in told
    blocked.locator("summary").first.click()
    assert "did not land" in blocked.inner_text() and "+half" in blocked.inner_text()


def test_the_plots_give_the_figures(past, visit):
    page = visit(past.page)
    merged, closed = (sum(f.state == state for f in past.pulls) for state in ("merged", "closed"))
    events = [e for journal in past.state_files("journal.jsonl") for e in events_of(journal)]
    cost = sum(event["cost_usd"] or 0 for event in events if event["event"] == "called")
    weeks = page.inner_text("#weeks")
    assert f"{merged} of {merged + closed} decided" in weeks and f"${cost:.2f}" in weeks
    assert page.locator("#weeks svg").count() == 3
    effects = page.inner_text("#effects")
    assert "- 7317 crashes in checkout" in effects and "7,317 →" in effects
    assert "does not show that the merge was the cause" in effects


def test_outside_text_stays_text_and_nothing_is_loaded(past, visit):
    page = visit(past.page, bypass_csp=True)  # The escaping must hold without the policy.
    page.evaluate(OPEN_ALL)
    assert page.requested == [past.page.as_uri()]
    assert page.title().startswith("my project: ")
    assert page.locator("script, img, [onload], [onerror], link[rel=stylesheet]").count() == 0
    assert page.inner_text("body").count("<script>document.title='ran'</script>") > 20
    links = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    assert {link[0] if link[0] == "#" else link[:8] for link in links} == {"#", "https://"}
    assert str(past.base) not in page.content()


def test_the_policy_stops_a_script_that_got_in(past, visit):
    planted = past.page.with_name("planted.html")
    planted.write_text(past.page.read_text().replace("<main>", "<script>window.ran=1</script>"))
    assert visit(planted).evaluate("window.ran") is None
    assert visit(planted, bypass_csp=True).evaluate("window.ran") == 1


@pytest.mark.parametrize("width", [320, 768])
def test_nothing_sticks_out_sideways(past, visit, width):
    page = visit(past.page, width)
    page.evaluate(OPEN_ALL)
    assert page.evaluate(TOO_WIDE) == []


def test_the_page_of_all_projects_fits_a_phone_and_keeps_text_as_text(past, visit):
    path = past.page.with_name("all.html")
    past.compound("digest", "--all", "--output", str(path))
    page = visit(path, 320, bypass_csp=True)
    page.evaluate(OPEN_ALL)
    assert page.evaluate(TOO_WIDE) == []
    assert page.locator("script, img, [onload], [onerror], link[rel=stylesheet]").count() == 0
    assert "<script>document.title='ran'</script>" in page.inner_text("#needs-you")


def test_it_follows_light_and_dark(past, visit):
    def brightness(scheme):
        colours = visit(past.page, color_scheme=scheme).evaluate(
            "['backgroundColor', 'color'].map(name => "
            "getComputedStyle(document.documentElement)[name].match(/\\d+/g).map(Number))"
        )
        return [sum(colour) / 3 > 128 for colour in colours]

    assert (brightness("light"), brightness("dark")) == ([True, False], [False, True])


def test_with_no_run_it_says_how_to_start_and_opens(repo, visit):
    repo.program("browser", 'echo "$1" > "$OUT/opened"')
    result = repo.compound("digest", "--open", "--json", BROWSER="browser").json
    assert (result["headline"], result["ready"], result["needs_you"]) == ("No run yet.", [], [])
    assert (repo.base / "opened").read_text() == f"file://{result['path']}\n"
    assert "compound run" in visit(page_of(repo)).inner_text("main")
    assert repo.git("status", "--porcelain") == ""
    assert "is not a file" in repo.compound("digest", "--output", "tests", expect=2).stderr


def test_a_private_report_is_not_quoted_unless_asked(repo):
    repo.commit({".gitignore": "__pycache__/\nreports/\n"})
    repo.script_a_night()
    repo.compound("run")
    (journal,) = repo.state_files("journal.jsonl")
    merged = PullRequestState(
        1, "https://forge.example/1", "b", "Fewer crashes", "merged", False, 0, 1
    )
    save_pull_requests(journal.parents[2], [replace(merged, effect=effect(0, 2))])
    repo.write({"reports/daily.md": "- Ann Other left, and all else is well\n"})
    repo.answer("analyze", {"priorities": [], "why_nothing": "Only Ann Other left."})
    repo.compound("run")
    private = ("12 users asked", "7,317", "7317 crashes", "Ann Other")
    shared, own = page_of(repo).read_text(), page_of(repo, "--quote-private").read_text()
    assert [words for words in private if words in shared] == []
    assert [words for words in private if words not in own] == []
    assert "Line 5." in shared and "100% → 33%" in shared


def test_an_unusable_analysis_of_a_private_report_is_not_quoted(repo):
    repo.commit({".gitignore": "__pycache__/\nreports/\n"})
    repo.script_a_night()
    repo.answer("analyze", "Ann Other left.")
    repo.compound("run", expect=1)
    shared, own = page_of(repo).read_text(), page_of(repo, "--quote-private").read_text()
    assert "no usable answer in the analyze phase" in shared
    assert "Ann Other" in own and "Ann Other" not in shared


def test_a_branch_is_ready_until_it_is_merged(repo):
    key = "sk-ant-" + "k" * 30
    repo.commit({"calc.py": f"def add(a, b):\n    return a + b  # {key}\n"})
    repo.script_a_night()
    repo.compound("run")
    (ready,) = repo.compound("digest", "--json").json["ready"]
    assert ready["command"] == "git merge compound/work"
    assert "a + b  # [redacted]" in page_of(repo).read_text()
    repo.git("merge", "-q", repo.branch)
    assert repo.compound("digest", "--json").json["headline"] == "Nothing needs you."


def test_a_failed_night_needs_a_person_and_a_damaged_journal_costs_only_itself(repo):
    repo.script_a_night()
    repo.script("prd", "exit 127")
    repo.compound("run", expect=3)
    (journal,) = repo.state_files("journal.jsonl")
    repo.write({journal.parents[1] / "older/journal.jsonl": "not JSON\n"})
    result = repo.compound("digest", "--json")
    assert "is damaged at line 1" in result.stderr
    assert "The agent cannot work" in result.json["needs_you"][0]["reasons"][0]


def test_its_size_is_bounded_for_years_of_runs_and_huge_diffs(repo):
    repo.plan(task("T-1", "double"))
    huge = """
        seq 300000 > lines.txt; head -c 3000000 /dev/zero | tr '\\0' '<' > line.txt
        head -c 9000 /dev/urandom > noise.bin
        for n in $(seq 40); do yes "$(printf '<%.0s' $(seq 300))" | head -500 > many-$n.txt; done
    """
    repo.script("T-1", adds("double") + huge)
    repo.compound("loop")
    (journal,) = repo.state_files("journal.jsonl")
    events = events_of(journal)
    ids = [f"T-{number}" for number in range(1, 301)]
    plan = {"tasks": [task(name, title="<" * 500, acceptanceCriteria=["<" * 900]) for name in ids]}
    crowded = [
        copy | ({"text": json.dumps(plan)} if event["event"] == "planned" else {})
        for event in events
        for copy in ([event | {"task": name} for name in ids] if "task" in event else [event])
    ]
    for ago in range(1100):
        shifted = [e | {"at": e["at"] - ago * 86400} for e in (crowded if ago < 3 else events)]
        write_events(journal.parents[1] / f"copy-{ago}/journal.jsonl", shifted)
    shutil.rmtree(journal.parent)
    page = page_of(repo).read_text()
    assert len(page.encode()) < 1_500_000
    assert "+300000" in page and "left out" in page and "more tasks" in page
