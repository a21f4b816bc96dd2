"""Every dialect of prd.json reads as one plan, and is written back in its own words."""

import csv
import json
from contextlib import suppress
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.state.plan import counterparts, parse_plan, structural_faults
from orchestrator.state.task import Task
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_text
from support.tools import SAMPLES

A, B = {"id": "A", "title": "a", "passes": True}, {"id": "B", "title": "b", "passes": False}


def read(document):
    return parse_plan(document if isinstance(document, str) else json.dumps(document), "p.json")


def one(**fields):
    return read([{"title": "a", **fields}]).tasks[0]


@pytest.mark.parametrize(
    "document",
    [
        [A, B],
        {"userStories": [A, B]},
        {"User Stories": [A, None, {}, {"_comment": "later"}, B]},
        {"prd": {"plan": {"stories": [A, B]}}},
        {"units": [A, B], "risks": [{"name": "r"}]},
        {"tasks": [], "features": [A, B]},
        {"features": ["fast", "small"], "tasks": [A, B]},
        {"features": [{"name": "Search"}], "tasks": [A, B]},
        {"gates": [{"name": "g", "status": "pending", "stories": ["A"]}], "stories": [A, B]},
        {"completedStories": [{"id": "Z", "passes": True}], "stories": [A, B]},
        {"tasks": {"A": {"title": "a", "passes": True}, "B": {"title": "b"}}},
        {"tasks": {"backend": [A], "frontend": [B]}},
        {"phases": [{"status": "done", "tasks": [A]}, {"tasks": []}, {"stories": [B]}, {"n": 4}]},
        {"phases": {"setup": {"tasks": [A]}, "build": {"tasks": [B]}}},
        {"phase1": {"tasks": [A]}, "phase2": [B]},
        {"phases": [{"name": "p", "subtasks": [A, B]}]},
        {"phases": [A | {"subtasks": [{"title": "step", "done": False}]}, B]},
        {"epics": [{"features": [{"name": "f", "userStories": [A]}, B]}]},
        {"features": [{"name": "f", "status": "open", "stories": [A, B]}]},
        [{"phase": 1, "tasks": [A]}, {"phase": 2, "tasks": [B]}],
        {"stories": [A | {"tasks": [{"title": "step", "done": False}]}, B]},
    ],
)
def test_the_list_is_found_and_written_to(document):
    plan = read(document)
    assert [(task.id, task.passes) for task in plan.tasks] == [("A", True), ("B", False)]
    assert [task.passes for task in read(plan.with_state("B", True).text).tasks] == [True, True]


@pytest.mark.parametrize(
    "document, words",
    [
        ({"tasks": [A], "userStories": [B]}, "could be the tasks: tasks, userStories"),
        ({"stories": [A], "bugs": [B]}, "stories, bugs"),
        ({"now": {"tasks": [A]}, "next": {"tasks": [B]}}, "the tasks: now, next"),
        ({"phases": [{"tasks": [A], "stories": [B]}]}, "phases[0].tasks, phases[0].stories"),
        ('{"tasks": [{"id": "A"}],\n"tasks": []}', "line 2: tasks is there twice"),
        ('[{"id": "A", "title": "a", "id": "B"}]', '[0] has two different "id" keys'),
        (
            {"tasks": {"todo": [{"id": 1}], "done": [{"id": 2}]}},
            "tasks.todo gives its tasks' state",
        ),
        ('{"stories": [\n{"id": 1,\n"Status": "meh"}]}', 'line 3: stories[0].Status is "meh"'),
        ([{"id": 1, "status": 1}], "[0].status is 1, which is no known state"),
        ([{"id": 1, "status": "done, but untested"}], "no known state"),
        ([{"id": 1, "status": "not sure"}], "no known state"),
        ({"tasks": [A, "b"]}, 'tasks[1] is "b", not a task'),
        ({"tasks": ["a"], "stories": []}, 'tasks[0] is "a", not a task'),
        ({"phases": [{"tasks": ["a"]}]}, 'phases[0].tasks[0] is "a"'),
        ({"tasks": None}, "tasks is null, not a list"),
        ({"tasks": 3}, "tasks is 3"),
        ({"name": "x", "goals": ["a"]}, 'no list of tasks among its keys ("name", "goals")'),
        ({"a": {"b": {"packages": [{"name": "x", "status": "done"}]}}}, "no list of tasks"),
        ({"scope": {"features": {"search": {"enabled": True}}}}, "no list of tasks"),
        ({"risks": [{"name": "x", "status": "unlikely"}]}, "no list of tasks"),
        ({}, "no list of tasks"),
        ("7", "no list of tasks"),
        ([{"passes": False}], "[0] does not say what to do"),
        ([{"id": 1, "mayChange": True}], "[0].mayChange holds true"),
        ([{"id": n} for n in range(1001)], "more than 1000 tasks"),
        ("[" * 60 + "]" * 60, "more than 40 levels"),
        ('{"tasks": [\n{"id": 1},\n]}', "not valid JSON"),
    ],
)
def test_what_would_be_a_guess_is_refused_with_its_place(document, words):
    with pytest.raises(BadInput) as refusal:
        read(document)
    assert refusal.value.problem.startswith("p.json")
    assert words in refusal.value.problem


@pytest.mark.parametrize("document", [[], {"features": []}, {"phases": [{"tasks": []}]}])
def test_an_empty_list_is_a_plan_that_cannot_be_worked_through(document):
    assert structural_faults(read(document)) == ["it has no tasks"]


@pytest.mark.parametrize(
    "before, after",
    [
        ({"passed": False}, {"passed": True}),
        ({"Complete": "No"}, {"Complete": "Yes"}),
        ({"passes": "false"}, {"passes": "true"}),
        ({"is_done": 0}, {"is_done": 1}),
        ({"status": "\uff4f\uff50\uff45\uff4e"}, {"status": "done"}),
        ({"passes": None}, {"passes": True}),
        ({"status": "IN_PROGRESS"}, {"status": "DONE"}),
        ({"state": "🚧 In progress"}, {"state": "done"}),
        ({"status": "未完成"}, {"status": "已完成"}),
        ({"status": "todo", "passes": False}, {"status": "done", "passes": True}),
        ({"status": "active", "passes": False}, {"status": "active", "passes": True}),
        ({"status": "v2", "passes": False}, {"status": "v2", "passes": True}),
        ({}, {"passes": True}),
        ({"checked": False}, {"checked": True}),
        ({"taskStatus": "not yet started"}, {"taskStatus": "done"}),
        ({"implementation_status": "ready_for_dev"}, {"implementation_status": "done"}),
        ({"status": "blocked: no key"}, {"status": "done"}),
        ({"status": "⬜"}, {"status": "done"}),
        ({"completedAt": None}, {"completedAt": None, "passes": True}),
    ],
)
def test_done_is_written_in_the_tasks_own_words(before, after):
    plan = read([{"id": 1, **before}])
    assert plan.with_state("1", True).text == json.dumps([{"id": 1, **after}], ensure_ascii=False)
    assert (one(**before).passes, one(**after).passes) == (False, True)


def test_the_words_of_the_other_tasks_are_used():
    plan = read([{"id": 1, "status": "Closed"}, {"id": 2, "status": "Open"}, {"id": 3}])
    changed = plan.with_state("1", False).with_state("2", True).with_state("3", True)
    assert [task["status"] for task in json.loads(changed.text)] == ["Open", "Closed", "Closed"]


@pytest.mark.parametrize(
    "fields",
    [
        {"passes": "cancelled"},
        {"status": "Won't fix"},
        {"passes": True, "skip": True},
        {"passes": True, "status": "SKIPPED"},
        {"skip": "needs a paid key"},
        {"skip": "blocked"},
        {"status": "Cancelled (see US-4)"},
    ],
)
def test_a_skipped_task_is_never_done(fields):
    plan = read([{"id": 1, **fields}])
    assert (plan.tasks[0].skipped, plan.tasks[0].passes) == (True, False)
    assert plan.with_state("1", True) == plan
    assert not one(skip=False).skipped


def test_keys_that_disagree_or_are_unknown_get_a_notice():
    plan = read([{"id": 1, "passes": False, "status": "done", "priority": "soonish"}])
    assert not plan.tasks[0].passes
    assert '1 counts as open despite its "status"' in plan.notices[0]
    assert 'goes last: "soonish"' in plan.notices[1]
    assert 'If "built" says so' in read([{"id": 1, "built": True}]).notices[0]


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "done (PR #12)"},
        {"status": "Done - 2026-01-02"},
        {"status": "fixed: commit 3fa2c1e"},
        {"completed_at": "2026-01-02T10:00:00Z"},
    ],
)
def test_done_may_come_with_a_date_or_a_reference(fields):
    plan = read([{"id": 1, **fields}])
    assert plan.tasks[0].passes
    assert not read(plan.with_state("1", False).text).tasks[0].passes


@pytest.mark.parametrize(
    "document, sign",
    [
        ([{"id": 1, "title": "[x] a"}], "the tick in its title"),
        ([{"id": 1, "progress": 100}], 'its "progress"'),
        ([{"id": 1, "result": "pass"}], 'its "result"'),
        ([{"id": 1, "meta": {"status": "done"}}], 'its "meta"'),
        ([{"id": 1, "criteria": [{"text": "x", "passes": True}]}], 'its "criteria"'),
        ({"tasks": [{"id": 1}], "progress": {"completed": [1]}}, 'being in "completed"'),
        (
            {"phases": [{"status": "done", "tasks": [{"id": 1, "name": "a"}]}]},
            "its phase being done",
        ),
        ({"phase1": {"status": "deferred", "tasks": [B | {"id": 1}]}}, "its phase being called"),
    ],
)
def test_an_open_task_that_looks_finished_gets_a_notice(document, sign):
    plan = read(document)
    assert not plan.tasks[0].passes
    assert f"1 counts as open despite {sign}" in plan.notices[0]
    assert read(plan.with_state("1", True).text).notices == ()


@pytest.mark.parametrize(
    "verify, commands, note",
    [
        ({"checks": ["No job is lost"], "status": "ok"}, (), "checks: No job is lost; status: ok"),
        (["make", {"command": "rm -r out"}], ("make",), "command: rm -r out"),
        (True, (), "true"),
    ],
)
def test_a_verify_that_is_no_text_is_a_note(verify, commands, note):
    plan = read([{"id": 1, "status": "completed", "verify": verify}, {"id": 2}])
    assert [task.passes for task in plan.tasks] == [True, False]
    assert (plan.tasks[0].verify, plan.tasks[0].details) == (commands, f"verify: {note}")
    assert "as a note" in plan.notices[0]


def test_a_sentence_in_verify_is_a_criterion_and_is_never_run():
    commands = ["CI=1 npm test", "Rscript tests/run.R", "make test"]
    plan = read([{"id": 1, "verify": ["Open the page and log in", *commands]}])
    assert plan.tasks[0].verify == tuple(commands)
    assert plan.tasks[0].criteria == ("Open the page and log in",)
    assert "The verify of 1 is a sentence" in plan.notices[0]


@pytest.mark.parametrize("written", [[1, "#2"], "US-001 and US-002", ["US-001 (schema)", "02"]])
def test_a_dependency_may_be_written_loosely(written):
    plan = read([{"id": "US-001"}, {"id": "US-002"}, {"id": "US-003", "prerequisites": written}])
    assert (plan.tasks[2].depends_on, plan.notices) == (("US-001", "US-002"), ())


def dependencies_in(plan):
    return {task.id: task.depends_on for task in plan.tasks}


def test_dependencies_may_be_grouped_in_an_object():
    plan = read(
        [
            {"id": "A", "dependencies": {"depends_on": [], "blocks": ["C"]}},
            {"id": "B", "dependencies": {"blocks": []}},
            {"id": "C", "dependencies": {"dependsOn": ["B"], "blocks": []}},
            {"id": "D", "dependencies": {"id": "C", "blocks": True}},
        ]
    )
    assert dependencies_in(plan) == {"A": (), "B": None, "C": ("B", "A"), "D": ("C",)}
    assert plan.notices == ()


def test_blocks_that_name_no_task_are_only_text():
    plan = read([{"id": "A", "blocks": ["hero", {"type": "footer"}]}, {"id": "B"}])
    assert (dependencies_in(plan), plan.notices) == ({"A": None, "B": None}, ())
    assert plan.tasks[0].details == "blocks: hero; type: footer"


def test_a_repeated_id_is_blocked_by_the_task_above_it():
    plan = read([{"id": 1}, {"id": 2, "blocks": [1]}, {"id": 1}])
    assert dependencies_in(plan) == {"1": None, "2": None, "1-2": ("2",)}


def test_blocks_that_contradict_the_dependencies_leave_the_plan_workable():
    plan = read([{"id": "A"}, {"id": "B", "dependsOn": ["A"], "blocks": ["A"]}])
    assert (dependencies_in(plan), structural_faults(plan)) == ({"A": None, "B": ("A",)}, [])
    assert 'With "blocks", the tasks form a cycle: A -> B -> A.' in plan.notices[0]


@given(st.data())
def test_a_graph_reads_the_same_from_either_end(data):
    ids = data.draw(st.permutations("ABCDE"))
    tasks = {name: {"id": name, "blockedBy": [], "blocks": []} for name in sorted(ids)}
    wanted = {name: set() for name in ids}
    for first, later in combinations(ids, 2):
        at_first, at_later = data.draw(st.tuples(st.booleans(), st.booleans()))
        tasks[first]["blocks"] += [later] * at_first
        tasks[later]["blockedBy"] += [first] * at_later
        wanted[later] |= {first} if at_first or at_later else set()
    plan = read(list(tasks.values()))
    assert {task.id: sorted(task.depends_on) for task in plan.tasks} == {
        name: sorted(needed) for name, needed in wanted.items()
    }


@pytest.mark.parametrize(
    "fields, wanted",
    [
        ([{"order": 3}, {"order": "1"}, {"execution_order": 2}], "BCA"),
        ([{"order": 1}, {"order": 2}, {"order": 1}], "ABC"),
        ([{"order": 3}, {}, {"order": 1}], "ABC"),
        ([{"order": 3}, {"order": 1}, {"order": 2, "priority": 1}], "CAB"),
    ],
)
def test_an_order_counts_where_it_is_all_that_ranks_the_tasks(fields, wanted):
    plan = read([{"id": name, **own} for name, own in zip("ABC", fields, strict=True)])
    assert "".join(task.id for task in plan.in_order) == wanted


def test_a_story_without_a_title_is_named_after_its_wish():
    assert read([{"id": 1, "asA": "user", "iWant": "to log in"}]).tasks[0].title == "to log in"


@pytest.mark.parametrize(
    "text, advice",
    [
        ('[{"id": 1},\n]', "Delete the comma"),
        ('{"tasks": [], }', "Delete the comma"),
        ('{\n// later\n"tasks": []}', "Delete the comment"),
        ('[{"passes": False}]', "lower case"),
        ('[{"title": “a”}]', "straight double quotes"),
        ('[\n<<<<<<< HEAD\n{"id": 1}]', "merge conflict"),
        ('{"id": 1}\n{"id": 2}', "comma is missing"),
        ("# PRD\n- [ ] a", "should hold JSON"),
        ('[{"id": 1}', "ends too early"),
    ],
)
def test_broken_json_is_told_by_its_cause(text, advice):
    with pytest.raises(BadInput) as refusal:
        read(text)
    assert advice in refusal.value.fix


def test_priorities_order_the_tasks_within_their_phase():
    ranks = [None, "Low", "P2-Medium", "1.5", "must have", "CRITICAL"]
    first = [{"id": at, "priority": rank} for at, rank in enumerate(ranks)]
    plan = read({"phases": [{"tasks": first}, {"tasks": [{"id": "late", "priority": -1}]}]})
    assert [task.id for task in plan.in_order] == ["5", "4", "3", "2", "1", "0", "late"]


def test_fields_go_by_many_names():
    fields = {"details": "Do it\nwell", "tests": "It works", "files": ["a.py", "b.py"]}
    (task,) = read([fields]).tasks
    assert (task.title, task.description, task.criteria) == ("Do it", "Do it\nwell", ("It works",))
    assert task.details == "files: a.py; b.py"
    assert one(acceptance_criteria=[{"text": "x", "passes": True}]).criteria == ("text: x",)


def test_phases_with_criteria_and_no_tasks_are_the_tasks():
    plan = read({"phases": [{"task_name": "Scaffold", "definition_of_done": "It builds"}]})
    assert [(task.title, task.criteria) for task in plan.tasks] == [("Scaffold", ("It builds",))]


def test_a_finding_does_not_overwrite_a_list_of_notes():
    plan = read([{"id": 1, "notes": ["a", "b"]}]).with_state("1", True, "c")
    assert json.loads(plan.text) == [{"id": 1, "notes": ["a", "b"], "passes": True, "finding": "c"}]
    assert read(plan.text).tasks[0].notes == "c"


def test_a_task_without_an_id_keeps_the_one_it_gets():
    assert read([{"title": "new"}, {"title": "a", "notes": "x"}]).tasks[1].id == one().id


def test_repeated_ids_and_dependencies_on_nothing_are_worked_around():
    plan = read(
        [
            {"id": 1, "title": "Schema", "dependencies": []},
            {"id": 1, "blocked_by": [1]},
            {"id": "1-2", "deps": "schema, #1"},
            {"id": "x", "dependsOn": ["gone"]},
            {"id": "y", "depends_on": ["X", "gone"], "requires": "none"},
        ]
    )
    found = dependencies_in(plan)
    assert found == {"1": (), "1-3": ("1",), "1-2": ("1", "1-3"), "x": None, "y": ("x",)}
    assert structural_faults(plan) == []
    assert "2 tasks have the id 1. The later ones go by 1-3." in plan.notices[0]
    assert "x depends on gone, which is no task" in plan.notices[1]
    assert json.loads(plan.with_state("1-3", True).text)[1]["passes"] is True


def test_a_flaws_problem_may_hold_a_full_stop():
    (flaw,) = read([{"id": "x", "dependsOn": ["Dr. No"]}]).flaws
    assert flaw.problem == "x depends on Dr. No, which is no task"


def test_tasks_are_recognised_after_an_edit():
    earlier = [("1", "a"), ("2", "b"), ("3", "c")]

    def now(*titles):
        plan = read([{"id": at, "title": title} for at, title in enumerate(titles, 1)])
        return counterparts(earlier, plan)

    assert now("new", "a", "b", "c") == ["2", "3", "4"]
    assert now("a", "b, reworded", "c") == ["1", "2", "3"]
    assert now("b", "c") == [None, "1", "2"]
    assert now("x", "y", "z") == [None, None, None]


def test_the_fingerprints_in_earlier_journals_still_match():
    task = Task(
        "A", "a", "d", ("c",), 2, True, "n", ("v",), ("B",), "investigation", ("m",), ("s",)
    )
    assert task.fingerprint == "6672d6134232c2bd"


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (" Refactor", "refactor"),
        ("DOCS", "docs"),
        ("check", "check"),
        ("feature", "fix"),
        (None, "fix"),
        (3, "fix"),
    ],
)
def test_a_kind_is_read_in_any_case_and_leaves_the_fingerprint_as_it_was(written, kind):
    (task,) = parse_plan(json.dumps([{"id": "A", "title": "a", "Kind": written}]), "p").tasks
    assert task.kind == kind
    assert task.fingerprint == Task("A", "a").fingerprint


STATES = [
    ("passes", False, True),
    ("Done", 0, 1),
    ("status", "todo", "completed"),
    ("complete", "no", "yes"),
]
SHAPES = [
    lambda tasks: tasks,
    lambda tasks: {"é": "}", "userStories": tasks, "z": [1.5]},
    lambda tasks: {"prd": {"features": tasks}},
    lambda tasks: {"phases": [{"stories": tasks[:1]}, {"stories": []}, {"stories": tasks[1:]}]},
]
junk = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text('a1é한"\\}], ', max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["tasks", "phases", "id", "title", "status", "deps", "notes", "x"]),
            inner,
            max_size=4,
        )
    ),
    max_leaves=12,
)


@given(
    st.lists(
        st.fixed_dictionaries(
            {"title": st.text(min_size=1, max_size=6).filter(str.strip)},
            optional={"id": st.integers(1, 3), "other": junk, "dependsOn": junk},
        ),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(STATES),
    st.sampled_from(SHAPES),
    st.sampled_from([None, 2, "\t"]),
    st.tuples(st.booleans(), st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"])),
    st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=5),
)
def test_reading_and_writing_back_keeps_any_plan_whole(tasks, state, shape, indent, saved, steps):
    (key, *words), (ascii_only, mark, line_end) = state, saved
    tasks = [task | {key: words[0]} for task in tasks] + [{"title": "last", key: words[1]}]

    def dump():
        text = json.dumps(shape(tasks), indent=indent, ensure_ascii=ascii_only)
        return mark + f"{text}\n".replace("\n", line_end)

    plan = read(dump())
    assert len(plan.by_id) == len(tasks)
    for number, done in steps:
        at = number % len(tasks)
        plan = plan.with_state(plan.tasks[at].id, done)
        tasks[at][key] = words[done]
        assert plan.file_text == dump()
        assert read(plan.file_text) == plan


@given(junk)
def test_any_json_is_refused_or_reads_the_same_once_it_is_done(document):
    plan = None
    with suppress(BadInput):
        plan = read(json.dumps(document))
    if plan:
        done = plan.with_states({task.id: (True, "found") for task in plan.tasks})
        assert read(done.text) == done


@pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are not here")
def test_real_plans_have_the_expected_counts():
    with (SAMPLES / "prd/EXPECTED.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            tasks = read(read_text(SAMPLES / "prd" / row["file"])).tasks
            counts = (len(tasks), sum(task.passes for task in tasks))
            assert counts == (int(row["tasks"]), int(row["done"])), row["file"]


def test_a_byte_order_mark_is_no_part_of_the_json_and_is_written_back():
    plan = read("\ufeff" + json.dumps([B]))
    assert json.loads(plan.text) == [B]
    amended = read(plan.text_with({"B": {"verify": ["make"]}}))
    assert amended.file_text == "\ufeff" + json.dumps([B | {"verify": ["make"]}])
