"""What the morning's page says, read from its HTML and JSON. The agents are scripted."""

import html
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.mornings import DAY, events_of, write_events
from support.repo import CHECK, Repo, adds, task

pytestmark = pytest.mark.scenario

FULL = "compound digest --full --open"
MANY_TESTS = "import unittest, calc\nclass T(unittest.TestCase):\n" + "".join(
    f"    def test_a_sum_with_a_long_name_{n:02}(self): self.assertEqual(calc.add({n}, 0), {n})\n"
    for n in range(44)
)


def words_of(repo, *options, **how):
    path = repo.compound("digest", *options, **how).stdout.strip()
    page = Path(path).read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def cards(repo, *options):
    return repo.compound("digest", "--json", *options).json


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """One task with every kind of evidence, beside a check that always fails."""
    repo = Repo(tmp_path_factory.mktemp("night"))
    repo.configure(review=None, qualityChecks=[CHECK, "test -f LICENSE"])
    repo.commit({"old name.txt": "".join(f"{n}\n" for n in range(30))})
    verify = [f"test -f calc.py # {number}" for number in range(1, 8)]
    criteria = ["double(4) is 8", "double(-1) is -2", "It is fast"]
    repo.plan(task("T-1", acceptanceCriteria=criteria, verify=verify))
    lenient = adds("double").replace("2 * x", "2 * abs(x)")
    lenient = lenient.replace("    return", "    is_large = x > 99\\n    return")
    repo.script(
        "T-1.1",
        f"""{lenient}
        for n in $(seq 16); do seq 40 > a-$n.txt; echo $n >> a-$n.txt; done
        printf 'w%.0s' $(seq 500) >> a-1.txt; echo END >> a-1.txt; seq 9 >> a-1.txt
        mv 'old name.txt' 'new name.txt'
        echo 'It doubles now. I did not try floats.'
        """,
    )
    test = "import unittest, calc\nclass T(unittest.TestCase):\n"
    test += "    def test_it(self): self.assertEqual(calc.double(-1), -2)\n"
    runs = "python3 -m unittest -q tests.test_"
    found = {"task": "T-1", "title": "The sign is lost", "command": f"{runs}sign"}
    first = json.dumps({"findings": [found]})
    repo.script("review.1", f"cat > tests/test_sign.py <<'END'\n{test}END\necho '{first}'")
    shown = [{"task": "T-1", "criterion": 1, "command": f"{runs}double"}]
    repo.answer("review.2", {"summary": "double() was missing.", "criteria": shown})
    repo.script("FINDING-1", "sed -i 's/abs(x)/x/' calc.py")
    repo.compound("loop", "--review")
    repo.page = words_of(repo)
    return repo


def test_the_card_tells_of_a_failing_check_and_nothing_says_that_the_checks_pass(night):
    (card,) = cards(night)["ready"]
    assert "`test -f LICENSE` already failed before any change, and still does." in card["reasons"]
    assert "test -f LICENSE fails, as it did before" in night.page
    assert "checks pass" not in night.page


def test_it_gives_criteria_probes_findings_and_the_agents_words(night):
    for said in (
        "Criteria shown by a test: 1 of 3. The second opinion found 1 fault, now repaired.",
        "double(4) is 8 — shown by tests/test_double.py::T::test_it",
        "It is fast — not checked",
        "The tests missed 1 probe, at calc.py:6.",
        "The tests still pass with this fault at calc.py:6-is_large = x > 99 +is_large = x <= 99",
        "weak tests It passed, but its tests missed 1 probe",
        "repaired FINDING-1 The sign is lost",
        "AssertionError: 2 != -2",
        "2 of 2 tasks done",
        "It doubles now. I did not try floats.",
        "double() was missing.",
    ):
        assert said in night.page


def test_a_diff_starts_with_the_source_names_every_file_and_knows_a_rename(night):
    change = night.page.partition("The change, in 19 files ")[2]
    assert change.startswith("calc.py +5") and "+def double(x):" in change
    assert all(f"a-{number}.txt +" in change for number in range(1, 17))
    assert "old name.txt → new name.txt renamed" in change
    assert re.search(r"Its lines are left out\. To see them: git show [0-9a-f]{12}", change)


def test_what_is_cut_says_so_and_its_command_gives_the_rest(night):
    rest = ("test -f calc.py # 7", "wwwEND")
    assert [each for each in rest if each in night.page] == []
    assert "And 1 more." in night.page and "www…" in night.page and FULL in night.page
    whole = words_of(night, "--full")
    assert [each for each in rest if each not in whole] == [] and FULL not in whole


def test_the_full_page_gives_the_command_for_a_diff_that_is_too_large_even_for_it(repo):
    repo.plan(task("T-1", "double"))
    many = "seq 5001 > long.txt; for n in $(seq 200); do echo $n > short-$n.txt; done"
    repo.script("T-1", adds("double") + many)
    repo.compound("loop")
    command = f"git show {repo.git('rev-parse', repo.branch)[:12]}"
    note = re.escape(f"Its lines are left out. To see them: {command}")
    left_out = re.findall(rf"(\S+) \+\d+ \S0 {note}", words_of(repo, "--full"))
    assert left_out == ["long.txt", "short-98.txt", "short-99.txt", "tests/test_double.py"]


def test_a_branch_stays_ready_however_old_and_until_it_is_taken(repo):
    repo.script_a_night()
    repo.compound("run")
    (journal,) = repo.state_files("journal.jsonl")
    events = events_of(journal)

    def copy(name, days_ago, branch):
        copied = json.loads(json.dumps(events).replace(repo.branch, branch))
        shifted = [event | {"at": event["at"] - days_ago * DAY} for event in copied]
        write_events(journal.parents[1] / name / journal.name, shifted)

    shutil.rmtree(journal.parent)
    (journal.parents[2] / "run-order.json").unlink()
    copy("oldest", 300, "compound/deleted"), copy("ours", 200, repo.branch)
    for days_ago in range(52):
        copy(f"later-{days_ago}", days_ago, f"compound/deleted-{days_ago}")
    page = words_of(repo)
    assert "1 change is ready" in page and f"And 41 more runs. To see them: {FULL}" in page
    assert "1 run. To list them: compound logs --runs --all" in page
    listed = repo.compound("logs", "--runs")
    assert "oldest" not in listed.stdout and "And 4 older runs" in listed.stderr
    assert "oldest" in repo.compound("logs", "--runs", "--all").stdout

    repo.git("switch", repo.branch)
    (card,) = cards(repo)["ready"]
    assert card["command"] == "git switch main && git merge compound/work"
    repo.git("switch", "main"), repo.git("merge", "--squash", repo.branch), repo.commit()
    assert cards(repo)["headline"] == "Nothing needs you."


def test_a_question_is_answered_from_its_card_and_a_resumed_run_has_one_date(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", "mv .gitignore ignored; echo 'I looked. <blocked>Which name?</blocked>'")
    repo.script("T-1.2", adds("double"))
    repo.compound("loop", expect=1)
    objects = repo.git("count-objects")
    page = words_of(repo)
    assert "I looked." in page and ".gitignore → ignored renamed" in page
    assert repo.git("count-objects") == objects
    (card,) = cards(repo)["needs_you"]
    assert card["reasons"] == ["T-1 is blocked. The agent says: Which name?"]
    (journal,) = repo.state_files("journal.jsonl")
    write_events(journal, [event | {"at": event["at"] - 3 * DAY} for event in events_of(journal)])

    repo.compound(*shlex.split(card["command"].replace("YOUR ANSWER", "Call it double."))[1:])
    assert "Call it double." in repo.prompt("T-1", 2)
    _, day, time, *_ = repo.compound("logs", "--runs").stdout.split()
    assert re.search(rf"compound loop ?\w+ {int(day[-2:])} \w+, {time}, begun on", words_of(repo))


def test_a_rejection_shows_the_failing_test_and_not_the_passing_ones(repo):
    repo.configure(qualityChecks=["python3 -m unittest -v"], maxAttempts=1)
    repo.commit({"tests/test_a_lot.py": MANY_TESTS})
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double") + "sed -i 's/a + b/a - b/' calc.py")
    repo.compound("loop", expect=1)
    attempt = words_of(repo).partition("1 attempt rejected")[2].partition("did not land")[0]
    assert "AddTest::test_add" in attempt and "AssertionError: -1 != 5" in attempt
    assert "... ok" not in attempt


def test_a_prompts_false_promises_are_caught_and_its_branch_is_ready(repo):
    repo.configure(qualityChecks=["python3 -m unittest -v"])
    repo.commit({"tests/test_a_lot.py": MANY_TESTS})
    promise = "\necho 'All done.\n<promise>COMPLETE</promise>'"
    repo.script("implement", "sed -i 's/a + b/a - b/' calc.py" + promise)
    repo.script("repair", "date +%N >> notes.txt" + promise)
    again = ("loop", "3", "--prompt", "Add double")
    repo.compound(*again, expect=1)
    page = words_of(repo)
    assert "1 thing needs you." in page and "turned nothing down" not in page
    caught = page.partition("What the gate caught")[2]
    assert caught.count("It claimed to be complete.") == 3
    assert "AssertionError: -1 != 5" in caught and "FAIL: test_add" in caught
    assert "... ok" not in caught

    repo.script("implement", "sed -i 's/a - b/a + b/' calc.py" + adds("double") + promise)
    repo.compound(*again)
    told = cards(repo)
    (card,) = told["ready"]
    assert (card["title"], card["command"]) == ("Add double", "git merge compound/add-double")
    assert told["needs_you"] == [] and "+def double(x):" in words_of(repo)
    repo.git("merge", "compound/add-double")
    assert cards(repo)["headline"] == "Nothing needs you."


def test_a_source_is_named_and_one_that_fails_needs_a_person(repo):
    item = {"id": "e1", "title": "Ann Other cannot pay", "text": "KeyError: 'cart'"}
    works = {"type": "command", "name": "errors", "command": f"cat {repo.base}/items"}
    broken = {"type": "command", "name": "tickets", "command": "exit 7"}
    (repo.base / "items").write_text(json.dumps([item]))
    repo.configure(sources=[broken])
    repo.compound("run", expect=3)
    assert "No source could be read" in cards(repo)["needs_you"][0]["reasons"][0]

    repo.configure(sources=[works, broken])
    repo.script_a_night(citations=[{"line": 3, "quote": "Ann Other cannot pay"}])
    shutil.rmtree(repo.root / "reports")
    repo.compound("run")
    (card,) = cards(repo)["needs_you"]
    assert card["title"] == "1 source could not be read" and "tickets" in card["reasons"][0]
    assert "Ann Other" not in words_of(repo) + words_of(repo, "--all")
    assert "Item Ann Other cannot pay" in words_of(repo, "--quote-private")


def test_all_projects_are_on_one_page_with_what_needs_a_person_first(repo):
    others = {name: repo.home / name for name in ("a blocked one", "deleted", "newer")}
    for folder in others.values():
        shutil.copytree(repo.root, folder)
        plan = {"branchName": repo.branch, "tasks": [task("T-2", "twice")]}
        repo.write({folder / "scripts/compound/prd.json": json.dumps(plan)})
    assert repo.compound("digest", "--all", "--json", cwd=repo.home).json["projects"] == []
    assert "digest --all" in repo.compound("digest", cwd=repo.home, expect=2).stderr
    repo.script("T-2", "echo '<blocked>Which name?</blocked>'")
    for folder in others.values():
        repo.compound("loop", cwd=folder, expect=1)
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    shutil.rmtree(others["deleted"])
    state = repo.compound("digest", cwd=others["newer"]).stdout.strip().removesuffix("digest.html")
    repo.write({f"{state}pull-requests.json": '{"version": 99}'})

    told = repo.compound("digest", "--all", "--json", cwd=repo.home).json
    assert told["headline"] == "1 change is ready. 2 things need you."
    assert [p["root"] for p in told["projects"]] == [str(others["a blocked one"]), str(repo.root)]
    assert told["gone"] == [str(others["deleted"])]
    assert [notice["title"] for notice in told["unreadable"]] == ["newer could not be read"]
    page = words_of(repo, "--all", cwd=repo.home)
    assert page.index("Which name?") < page.index("git merge compound/work")
    go_there = re.search(r"(cd \S+ blocked one') && compound loop --retry T-2 --branch", page)[1]
    went = subprocess.run(f"{go_there} && pwd", shell=True, env=repo.env, capture_output=True)
    assert went.stdout.decode().strip() == str(others["a blocked one"])
    assert f"cd {shlex.quote(str(repo.root))} && " in page
