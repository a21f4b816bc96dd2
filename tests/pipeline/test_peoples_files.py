"""Files as people bring them, through whole commands."""

import json

import pytest

from support.repo import adds, task

LOG = "scripts/compound/progress.txt"


def test_a_log_from_windows_is_read_and_keeps_its_bytes(repo):
    log = b"## Codebase Patterns\r\n- Keep calc modules small \x97 one function each.\r\n---\r\n"
    repo.commit({LOG: log})
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice"))
    assert repo.compound("loop").stderr.count("progress.txt is not UTF-8 in line 2") == 1
    assert "Keep calc modules small" in repo.prompt("T-1")
    repo.git("checkout", "-f", repo.branch)
    now = (repo.root / LOG).read_bytes()
    assert now.startswith(log) and b"- Add twice\r\n" in now


@pytest.mark.parametrize(
    "name, text, options, words",
    [
        ("tasks.md", "- [x] T001 Add add\n- [ ] T002 Add double\n", [], "a Markdown task list"),
        (
            "tasks.json",
            json.dumps(
                {
                    "master": {"tasks": [task("T001")]},
                    "sums": {"tasks": [task("T001", passes=True), task("T002", "double")]},
                }
            ),
            ["--tag", "sums"],
            "tasks: master, sums",
        ),
    ],
    ids=["Markdown", "tags"],
)
def test_a_task_list_is_converted_and_only_its_open_task_is_run(repo, name, text, options, words):
    repo.commit({name: text})
    refusal = repo.compound("loop", "--prd", name, expect=2).stderr
    assert words in refusal and f"compound plan {name}" in refusal
    assert "1 of 2 tasks done" in repo.compound("plan", name, *options).stderr
    repo.script("T002", adds("double"))
    repo.compound("loop")
    assert [call.split()[1] for call in repo.calls()] == ["T002"]
    assert repo.states()["T002"] == "proven"
    assert (repo.root / name).read_text() == text


def test_the_agent_plans_from_a_checklist_if_asked(repo):
    repo.write({"todo.md": "- [ ] Double it\n"})
    repo.answer("tasks", {"tasks": [task("T-7", "double")]})
    assert repo.compound("plan", "todo.md", "--as-prd").stdout == "T-7 Add double\n"
