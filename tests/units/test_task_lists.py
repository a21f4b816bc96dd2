"""Task lists that are no prd.json: what each is called, and what it converts to."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.state.dialects.checklists import checklist_entries
from orchestrator.state.dialects.json_lines import as_array
from orchestrator.state.dialects.reader import read_plan
from orchestrator.state.plan import structural_faults
from orchestrator.state.plan_files import converted, load_plan, read_task_list
from orchestrator.system.errors import BadInput
from orchestrator.system.schema import load_schema, violations

TAGS = {
    "master": {"tasks": [{"id": 1, "title": "Parse", "status": "pending"}]},
    "export": {"tasks": [{"id": 1, "title": "Export", "status": "done", "testStrategy": "By eye"}]},
}


@pytest.fixture
def convert(tmp_path):
    def convert(name, text, tag=""):
        (tmp_path / name).write_bytes(text.encode())
        if (reading := read_task_list(tmp_path / name, tag)) is None:
            return None
        plan = converted(reading, "shop", "compound/work", "  ")
        assert violations(json.loads(plan.text), load_schema("prd")) == []
        assert structural_faults(plan) == []
        return plan.in_order

    return convert


def lines(*issues):
    return "".join(json.dumps(issue) + "\n" for issue in issues)


def issue(name, status="open", **links):
    listed = [
        {"issue_id": name, "depends_on_id": other, "type": kind.replace("_", "-")}
        for kind, other in links.items()
    ]
    return {"id": name, "title": f"Do {name}", "status": status, "dependencies": listed}


@pytest.mark.parametrize(
    "name, content, words",
    [
        ("tasks.md", b"- [ ] Caf\xe9", "is a Markdown task list"),
        ("TODO", b"* [x] Parse", "is a Markdown task list"),
        ("prd.md", b"# Export\n\nPeople want CSV.", "is a document"),
        ("issues.jsonl", lines(issue("a"), issue("b")).encode(), "is JSON Lines"),
        ("tasks.json", json.dumps(TAGS).encode(), "tasks: master, export"),
    ],
)
def test_the_error_says_what_the_file_is_and_how_to_go_on(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=words) as refused:
        load_plan(tmp_path / name, name)
    assert f"compound plan {name}" in refused.value.fix


def test_json_under_another_name_is_still_json(tmp_path):
    (tmp_path / "plan.txt").write_text('[{"title": "a"}]')
    assert len(load_plan(tmp_path / "plan.txt", "plan.txt").tasks) == 1
    (tmp_path / "plan.txt").write_text('[{"title": "a"},]')
    with pytest.raises(BadInput, match="not valid JSON"):
        load_plan(tmp_path / "plan.txt", "plan.txt")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    "text, expected",
    [
        ("# Tasks\n\n- [x] T001 Create\n- [ ] T002 Parse", ["T001 Create done", "T002 Parse open"]),
        ("1. [X] **US-1:** Create\n2. [ ] [US-2] Parse", ["US-1 Create done", "US-2 Parse open"]),
        ("* [ ] S3 uploads fail\n* [] 2FA", ["T-1 S3 uploads fail open", "T-2 2FA open"]),
        ("- [ ] T001 Create", ["T001 Create open"]),
        ("- [x] T1 A\n- [ ] B\n- [ ] T2 C", ["T1 A done", "T-1 B open", "T2 C open"]),
        ("- [x] A\n\x1b[32m-\xa0[ ] B\0\x1b[0m", ["T-1 A done", "T-2 B open"]),
        ("- [ ] P0 Create\n- [ ] P0 Parse", ["T-1 P0 Create open", "T-2 P0 Parse open"]),
        (
            "- [x] 1. Create\n  - [x] 1.1 A\n- [x] 2. Parse\n  - [ ] 2.1 B",
            ["1 Create done", "2 Parse open"],
        ),
        (
            "- Search\n  - [x] By name\n  - [~] By\n    date",
            ["T-1 By name done", "T-2 By date open"],
        ),
        ("- [ ] ~~Fax~~\n- [ ]\n- [x](a)\n```\n- [ ] Example\n```", ["T-1 ~~Fax~~ skipped"]),
        ("- [ ] Parse\n\n## Definition of done\n- [ ] Linted", ["T-1 Parse open"]),
    ],
)
def test_a_checklist(convert, text, expected, saved):
    assert [
        f"{task.id} {task.title} {'skipped' if task.skipped else 'done' if task.passes else 'open'}"
        for task in convert("tasks.md", saved(text))
    ] == expected


def test_what_stands_around_a_task_goes_to_the_agent(convert):
    text = "# Shop\n## Export\n- [ ] Write CSV\n  - [x] Quote commas\n  - See `csv.py`\n"
    (task,) = convert("tasks.md", text)
    assert task.description == "- [x] Quote commas\n- See `csv.py`"
    assert "Export" in task.details


def test_a_long_item_is_whole_in_the_description(convert):
    (task,) = convert("tasks.md", f"- [ ] {'word ' * 40}\n  end")
    assert len(task.title) <= 100 and task.description == f"{'word ' * 40}end"


@pytest.mark.parametrize(
    "text",
    [
        "# Export\n\nPeople want CSV.",
        "# PRD\n### T-1: Export\n**Acceptance Criteria:**\n- [x] A header\n- [ ] UTF-8",
        "# PRD\n## Goals\n- People can export their orders as CSV\n## Questions\n- [x] Excel?",
    ],
)
def test_a_prd_with_boxes_is_no_checklist(convert, text):
    assert convert("export.md", text) is None


def test_beads_keeps_states_priorities_and_what_blocks(convert):
    tasks = convert(
        "issues.jsonl",
        lines(
            issue("setup", "closed") | {"priority": 2, "owner": "me@example.com"},
            issue("epic", blocks="setup") | {"issue_type": "epic", "priority": 1},
            issue("child", "hooked", parent_child="epic", related="gone") | {"priority": 0},
            issue("gone", "tombstone"),
        ).replace("\n", "\r\n\r\n"),
    )
    assert [(t.id, t.passes, t.skipped, t.depends_on, t.kind) for t in tasks] == [
        ("child", False, False, ("setup",), "fix"),
        ("epic", False, False, ("setup", "child"), "check"),
        ("setup", True, False, (), "fix"),
        ("gone", False, True, (), "fix"),
    ]
    assert "example.com" not in repr(tasks)


@pytest.mark.parametrize("text", ['[{"id": 1},\n{"id": 2}]', '{"id": 1}\r{"id": 2}\r'])
def test_json_lines_as_other_programs_save_them(convert, text):
    assert [task.id for task in convert("issues.jsonl", text)] == ["1", "2"]


def test_blocking_between_a_parent_and_its_child_makes_no_cycle(convert):
    text = lines(issue("epic", blocks="a"), issue("a", parent_child="epic", blocks="epic"))
    assert [task.depends_on for task in convert("issues.jsonl", text)] == [("a",), ()]


@pytest.mark.parametrize(
    "last, words",
    [("<<<<<<< HEAD", "line 3, is not one whole"), (lines(issue("b", "odd")), "line 3: .*odd")],
)
def test_a_bad_line_is_named(convert, last, words):
    with pytest.raises(BadInput, match=words):
        convert("issues.jsonl", lines(issue("a")) + "\n" + last)


def test_a_tag_chooses_its_list(convert):
    (task,) = convert("tasks.json", json.dumps(TAGS), "export")
    assert (task.title, task.passes) == ("Export", True) and "By eye" in task.description
    with pytest.raises(BadInput, match='no tag "exports"') as refused:
        convert("tasks.json", json.dumps(TAGS), "exports")
    assert '"master", "export"' in refused.value.fix


@given(
    st.lists(st.sampled_from(["- ", "[ ] ", "[x] ", "\n", "  ", "1. ", "# ", "T1 ", "a", "```"]))
)
def test_any_markdown_gives_tasks_with_ids_of_their_own(parts):
    entries = checklist_entries("".join(parts))
    assert len({entry["id"] for entry in entries}) == len(entries)
    assert all(entry["title"] for entry in entries)


@given(st.lists(st.tuples(*[st.sampled_from("abcz")] * 2), max_size=3))
def test_any_links_are_read_or_refused_clearly(links):
    issues = (issue(n, blocks=b, parent_child=p) for n, (b, p) in zip("abc", links, strict=False))
    with suppress(BadInput):
        assert len(read_plan(as_array(lines(*issues), "it"), "it").tasks) == len(links)
