import json
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orchestrator.learning.memory import search as searching
from orchestrator.learning.memory.archive import credit_lessons, store_objection
from orchestrator.learning.memory.briefs import BRIEF_CHARACTERS, brief
from orchestrator.learning.memory.failures import (
    error_line,
    fix_sentences,
    likeness_to,
    read_failure,
    unfixed_lesson,
)
from orchestrator.learning.memory.likeness import shape_of
from orchestrator.learning.memory.search import search
from orchestrator.state.events import Rejected
from orchestrator.state.history import History
from orchestrator.system.identity import identify

DAY = "2026-03-02"
ANSWERS = {
    "C++": "C++ builds need a newer compiler",
    "c#": "C# projects restore with NuGet",
    "NOT": "A NOT NULL column wants a default",
    "src/auth/session.py": "Expiry is set in src/auth/session.py",
    "KeyError: 'user_id'": "KeyError: 'user_id' means a guest's cart",
    '"unclosed (quotation*': "An unclosed quotation breaks the shell",
    "数据库": "迁移之前先备份数据库",
    "锁": "两个事务会死锁",
    "キャッシュ": "ビルドの前にキャッシュを消す",
    "배포": "배포는 금요일에 하지 않는다",
    "trending tool": "getTrendingTools() has a fallback",
    "CREME": "Crème brûlée sorts last",
    "=>": "An arrow => keeps its receiver",
    "retrying": "Webhooks are retried",
}


def test_any_spelling_finds_its_entry(desk):
    desk.learn(DAY, "C is the language of the kernel", *ANSWERS.values())
    assert {query: desk.found(query)[0] for query in ANSWERS} == ANSWERS


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.text(alphabet="\"'*^:(){}+-#_ aNEARO\0\ud800"))
def test_any_text_is_a_query(desk, query):
    desk.learn(DAY, "A NEAR miss: (a) OR 'b'")
    assert all(0 < hit.score <= 1 for hit in search(desk.memory, query, 5))


def test_age_halves_its_part_each_30_days_and_importance_counts(desk):
    for day, name in (("2026-03-02", "red"), ("2026-01-31", "tan"), ("2026-01-01", "blue")):
        desk.learn(day, f"Queues drain {name}")
    new, month, two = (
        hit.score for hit in search(desk.memory, "queues", 3, today=date(2026, 3, 2))
    )
    assert new - month == pytest.approx(2 * (month - two)) and new > month
    desk.learn("2026-03-02", "Queues drain critical", heading="Tips")
    assert desk.found("queues")[0] == "Queues drain critical"


def test_the_newest_wins_among_many_equal_matches_whenever_it_was_synced(desk):
    desk.learn(DAY, "Queues drain 0")
    desk.learn("2025-01-01", *(f"Queues drain {n}" for n in range(1, 200)))
    assert search(desk.memory, "queues", 1, today=date(2026, 3, 3))[0].entry.day == DAY


def test_filters(desk):
    desk.learn(DAY, "Restart nginx quietly", "Tweet quietly")
    desk.learn(DAY, "Deploy quietly", heading="Decisions")
    assert desk.found("quietly", category="lesson", domain="system") == ["Restart nginx quietly"]
    assert desk.found("quietly", category="decision") == ["Deploy quietly"]


def test_among_many_matches_an_old_exact_one_is_still_found(desk, monkeypatch):
    monkeypatch.setattr(searching, "_MOST_SCORED", 20)
    desk.learn("2025-01-01", "red green blue", "red green rare")
    colours = ("red", "green", "blue")
    desk.learn(DAY, *(f"{colours[n % 3]} number {n}" for n in range(120)))
    assert desk.found("red green blue")[0] == "red green blue"
    assert desk.found("rare blue red")[0] == "red green rare"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (
            "Always run the migrations before the tests.",
            "run migrations before running tests",
            True,
        ),
        ("Tests need a seeded database", "The tests require the local database seeded", True),
        ("Don't mock the clock", "Never mock the clock!", True),
        ("Webhooks retry on timeout", "Webhook retries on timeout", True),
        ("Turn query caching on in staging", "Turn query caching off in staging", False),
        ("Compare ids with == in templates", "Compare ids with === in templates", False),
        ("Keep pool size < worker count", "Keep pool size > worker count", False),
        ("本番でキャッシュを使う", "本番でキャッシュを使うな", False),
        ("Tests parallel im Container starten", "Tests nicht parallel im Container starten", False),
        ("Run migrations before tests", "Run tests before migrations", False),
        ("Use tabs, not spaces", "Use spaces, not tabs", False),
        ("Mock the clock in report tests", "Do not mock the clock in report tests", False),
        ("The worker pool holds 5 and retries 3", "The worker pool holds 3 and retries 5", False),
        (
            "Install the web app's packages with npm",
            "Install the web app's packages with pnpm",
            False,
        ),
    ],
)
def test_near_duplicates_merge_and_count_up(desk, one, other, same):
    desk.learn("2026-03-01", one)
    desk.learn(DAY, other)
    assert [entry.count for entry in desk.memory.entries()] == ([2] if same else [1, 1])


@given(st.lists(st.text("bcdfg", min_size=4, max_size=6), max_size=20), st.integers(0, 4))
def test_a_like_wording_has_every_word_of_some_group(words, dropped):
    full, part = shape_of(" ".join(words)), shape_of(" ".join(words[dropped:]))
    assert not full.is_like(part) or any(set(group) <= part.words for group in full.word_groups())


def test_what_is_forgotten_stays_so(desk):
    desk.learn(DAY, "The staging cache is cleared nightly", "The port is 8080")
    for entry in desk.memory.entries():
        desk.memory.forget(entry)
    desk.learn("2026-03-03", "Staging cache is cleared nightly at last", "The port is 8081")
    desk.sync(anew=True)
    assert desk.texts() == desk.found("cache port") == ["The port is 8081"]
    desk.rebuild()
    assert desk.texts() == ["The port is 8081"]


def test_an_older_index_is_made_again_from_the_archive(desk):
    desk.learn(DAY, "The port is 8080", "Webhooks retry on timeout")
    desk.memory.forget(search(desk.memory, "port", 1)[0].entry)
    desk.memory.db.executescript("DELETE FROM shapes; PRAGMA user_version = 1")
    desk.open()
    desk.learn("2026-03-03", "Webhook retries on timeout")
    assert [entry.count for entry in desk.memory.entries()] == [2]


def test_a_project_sees_its_own_and_the_shared(desk):
    desk.learn(DAY, "Shared lesson")
    for project in ("one", "two"):
        desk.open(project)
        (desk.notes / f"{DAY}-Lessons.md").unlink()
        desk.learn(DAY, f"Lesson of {project}")
    assert sorted(desk.found("lesson")) == ["Lesson of two", "Shared lesson"]


def test_objections_and_credits_count_once_and_survive_a_rebuild(desk, monkeypatch):
    monkeypatch.setenv("COMPOUNDED_HOME", str(desk.folder.parent))
    desk.open(identify(desk.notes).project)
    desk.learn(DAY, "Queues drain red", "Queues drain blue")
    last = search(desk.memory, "queues", 2)[1].entry
    desk.memory.db.execute("BEGIN IMMEDIATE")
    for is_new in (True, False):
        assert credit_lessons(desk.notes, "pr/1", [last.id, "unknown"]) is is_new
        assert store_objection(desk.notes, "c1", "No raw SQL", "https://f/pr/2", 1.8e9) is is_new
    desk.memory.db.rollback()
    for take_in in (desk.memory.catch_up, desk.rebuild):
        take_in()
        assert desk.found("queues")[0] == last.text and desk.memory.by_id(last.id).merges == 1
        text = brief(desk.memory, "Write the SQL for refunds").text
        assert (
            "Past failures:\n- A reviewer objected: No raw SQL (https://f/pr/2, 2027-01-1" in text
        )
    monkeypatch.setenv("COMPOUNDED_HOME", str(desk.folder / "index.db"))
    assert credit_lessons(desk.notes, "pr/3", [last.id]) is False


def test_a_brief_is_bounded_and_leaves_out_the_unrelated(desk):
    desk.learn(DAY, "Tweet at noon", *(f"Refund rule {n} " + "is long " * 90 for n in range(50)))
    desk.learn(DAY, "Dana hates a refund", heading="People")
    briefing = brief(desk.memory, "Add a refund endpoint to the API")
    assert briefing.domains == ["coding"] and 1500 < len(briefing.text) <= BRIEF_CHARACTERS
    assert "Tweet" not in briefing.text and "Dana" not in briefing.text


def test_the_verbs_of_any_task_relate_nothing(desk):
    desk.learn(DAY, "Add explicit return types", "Lint passes after a fix", "add() overflows")
    assert brief(desk.memory, "Add a gift message. Typecheck passes.").text == ""
    assert brief(desk.memory, "Make a fix").text == ""
    assert "add() overflows" in brief(desk.memory, "Mend add()").text


def test_a_bad_decision_does_not_read_as_advice(desk):
    decision = {"action": "Cache the cart", "outcome": "stale prices", "quality": "bad"}
    desk.sync({"experiences/a.json": json.dumps({"decisions": [decision]})})
    assert "- Cache the cart [It went badly: stale prices]" in brief(desk.memory, "Prices").text


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("E\nERROR: test_a (t.T)\nTraceback:\nKeyError: 'id'\nFAILED (errors=1)", "KeyError: 'id'"),
        (">  assert f() == 2\nE  assert 1 == 2\n== 1 failed in 0.1s ==", "assert 1 == 2"),
        ("a.ts(3,5): error TS2304: No x.\nnpm error code 2", "a.ts(3,5): error TS2304: No x."),
        ("# shop\n./a.go:7:2: undefined: x\nmake: *** [all] Error 1", "./a.go:7:2: undefined: x"),
        ("✔ a failing file is named\n✘ [fail]: a list is sorted", "✘ [fail]: a list is sorted"),
        ("", "The check failed."),
    ],
)  # fmt: skip
def test_an_error_is_known_again_at_another_line(output, line):
    def rejection(output):
        return Rejected("T-1", "check", "The check failed.", output=output)

    assert error_line(rejection(output)) == line
    moved = output.replace("(3,5)", "(40,1)").replace(":7:2", ":19:4")
    assert likeness_to(line, rejection(moved)) == 1
    assert likeness_to("KeyError: 'name'", rejection(output)) == 0


def test_a_failures_sentence_reads_back_as_it_was_written():
    history = History()
    history.apply(Rejected("T-1", "check", "", output="KeyError: “id”"))
    ((error, sentence),) = fix_sentences(history.tasks["T-1"], ["cart.py"]).items()
    fix, unfixed = read_failure(sentence), unfixed_lesson(error, "Say “x”. It passed with ease")
    assert (fix.error, fix.outcome) == (error, "mixed")
    assert read_failure(unfixed.text) == unfixed and read_failure("The gate is strict") is None
