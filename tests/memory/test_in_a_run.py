"""Real runs, with a scripted agent."""

import json
import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.learning.memory.briefs import BRIEF_CHARACTERS
from orchestrator.learning.memory.in_run import RunMemory
from orchestrator.learning.memory.journals import journal_pieces
from orchestrator.state.events import (
    AttemptStarted,
    BaselineTaken,
    Blocked,
    Branched,
    Planned,
    Rejected,
)
from orchestrator.state.journal import Journal
from orchestrator.state.task import Task
from orchestrator.system.identity import identify
from orchestrator.system.project import open_project
from support.events import accepted, landed
from support.models import chat_reply
from support.mornings import events_of
from support.repo import adds, task

LOG = "scripts/compound/progress.txt"
ROUNDING = "Doubling must round half up"
BREAKS = "echo 'import nosuchmodule' >> calc.py\n"
MENDS = "sed -i '/nosuchmodule/d' calc.py; echo 'I dropped the stray import.'\n"


def learns(text):
    return f"echo '<learning>{text}</learning>'\n"


def does(repo, task_id, more=""):
    repo.script(task_id, f"touch {task_id}.txt\n{more}")


def new_plan(repo, branch, *tasks):
    repo.branch = f"compound/{branch}"
    repo.plan(*tasks)


def events(repo, name):
    journals = sorted(repo.state_files("journal.jsonl"), key=lambda path: path.stat().st_mtime)
    return [event for path in journals for event in events_of(path) if event["event"] == name]


def log_of(entries):
    entry = (
        "## 2026-02-03 00:10 - T-{0}\n- Work\n- **Learnings:**\n  - Doubling has trap {0}\n---\n"
    )
    return "## Codebase Patterns\n- Sums are integers\n\n" + "".join(
        map(entry.format, range(entries))
    )


def test_a_learning_reaches_related_tasks_now_later_and_on_a_fresh_machine(repo):
    repo.plan(task("A"), task("B"), task("C", title="Paint it"), task("D", title="Round halves"))
    does(repo, "A", learns(ROUNDING))
    for name in "BCDEF":
        does(repo, name)
    repo.compound("loop")
    assert [ROUNDING in repo.prompt(name) for name in "ABCD"] == [False, True, False, True]
    assert [event["lessons"] for event in events(repo, "learned")] == [[ROUNDING]]
    assert len(events(repo, "attempt_started")[-1]["lessons"]) == 1

    new_plan(repo, "later", task("E", title="Round the total"))
    repo.compound("loop")
    assert ROUNDING in repo.prompt("E") and len(events(repo, "learned")) == 1

    clone = repo.base / "clone"
    repo.git("update-ref", "refs/heads/main", "compound/work")
    repo.git("clone", "-q", str(repo.root), str(clone))
    (hit,) = repo.compound("memory", "search", "rounding", "--json", cwd=clone).json
    repo.compound("memory", "sync", cwd=clone)
    assert repo.compound("memory", "search", "round", "--json", cwd=clone).json[0]["count"] == 1
    shutil.rmtree(repo.home)
    repo.compound("memory", "rebuild", cwd=clone)
    assert (
        repo.compound("memory", "search", "round", "--json", cwd=clone).json[0]["id"] == hit["id"]
    )


@pytest.mark.quick
def test_a_fix_comes_back_with_its_error_and_a_rejected_claim_never_does(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1.1", adds("double") + BREAKS + learns("The stray import is harmless"))
    repo.script("T-1.2", MENDS)
    repo.compound("loop")
    new_plan(repo, "later", task("T-2", title="Paint it"))
    repo.script("T-2.1", "touch paint\n" + BREAKS)
    repo.script("T-2.2", MENDS)
    repo.compound("loop")
    assert "stray import" not in repo.prompt("T-2", 1)
    retry = repo.prompt("T-2", 2)
    assert "I dropped the stray import." in retry and "calc.py:\n-import nosuchmodule" in retry
    assert repo.compound("memory", "search", "harmless", "--json").json == []
    (week,) = repo.compound("memory", "stats", "--json").json["weeks"]
    assert (week["tasks"], week["attempts"], week["done_at_once"]) == (2, 4, 0)

    shutil.rmtree(repo.home)
    repo.git("checkout", "-qf", "compound/work")
    new_plan(repo, "elsewhere", task("T-2", title="Paint it"))
    repo.script("T-2.3", "touch paint\n" + BREAKS)
    repo.script("T-2.4", MENDS)
    repo.compound("loop")
    assert "I dropped the stray import." in repo.prompt("T-2", 4), "the log alone carries it"


def test_what_a_task_claimed_goes_when_it_is_taken_back(repo):
    repo.configure(maxAttempts=1)
    repo.plan(task("A", verify=["test -f A.txt"]), task("B"))
    does(repo, "A", learns(ROUNDING))
    does(repo, "B", "rm A.txt\n" + learns("Nobody misses that file"))
    repo.compound("loop", expect=1)
    assert ROUNDING in repo.show(LOG) and "Nobody misses" not in repo.show(LOG)
    assert repo.compound("memory", "search", "nobody", "--json").json == []


def test_a_task_that_is_taken_back_or_blocked_teaches_only_its_failure(tmp_path):
    journal = Journal(tmp_path)
    journal.record(AttemptStarted("A", "Add it", 1, log=""))
    journal.record(accepted("A", learnings=("It works",)))
    journal.record(landed("A"))
    assert [e.text for piece in journal_pieces(journal) for e in piece.entries] == ["It works"]
    journal.record(Rejected("A", "undo", "", output="KeyError: 'id'"))
    journal.record(Blocked("A", "", ""))
    (entry,) = (entry for piece in journal_pieces(journal) for entry in piece.entries)
    assert (entry.outcome, entry.error) == ("negative", "KeyError: 'id'")


def test_a_lesson_that_keeps_coming_back_is_proposed_as_a_skill(repo):
    repo.plan(*map(task, "ABC"))
    for name, wording in zip(
        "ABC", (ROUNDING, ROUNDING + ".", "Doubling always rounds half up"), strict=True
    ):
        does(repo, name, learns(wording))
    repo.compound("loop")
    (skill,) = repo.compound("skills", "status", "--json").json["skills"]
    assert skill["tier"] == "proposed"


def test_tasks_in_several_threads_share_one_memory(repo, monkeypatch):
    monkeypatch.setattr(os, "environ", repo.env)
    warnings = []
    project = open_project(repo.root, warnings.append)
    journal, head = Journal(project.state_dir / "runs/one"), project.head()
    memory = RunMemory(project, journal, identify(repo.root), lambda *_: None)
    journal.record(Planned("checkout", "work", "prd.json", '{"tasks": []}', 0, {}))
    journal.record(Branched("work", head, head))
    journal.record(BaselineTaken(head, (), {}))
    landing = threading.Lock()

    def work(number):
        job, commit = Task(f"T-{number}", "Mend doubling"), f"{number:040}"
        text = memory.for_task(job, log_of(1)).text
        with landing:
            journal.record(accepted(job.id, commit=commit, learnings=(f"Rule {number}",)))
            journal.record(landed(job.id))
        memory.learn_from_task(job, diff=None)
        return text

    with ThreadPoolExecutor(6) as pool:
        assert all("Sums are integers" in text for text in pool.map(work, range(24)))
    for _ in range(2):  # A resumed run does it again.
        memory.learn_from_run()
    assert [len(event["lessons"]) for event in events(repo, "learned")] == [24] and not warnings


def test_the_prompt_does_not_grow_with_the_log(repo):
    does(repo, "A")
    for entries in (10, 2000):
        repo.write({LOG: log_of(entries)})
        new_plan(repo, f"n{entries}", task("A", title="Mend doubling"))
        repo.compound("loop")
    short, long = repo.prompt("A", 1), repo.prompt("A", 2)
    assert "Sums are integers" in long and "Doubling has trap" in long
    assert abs(len(long) - len(short)) < BRIEF_CHARACTERS / 20


@pytest.mark.parametrize("trouble", ["damaged", "locked", "no folder"])
def test_a_broken_memory_stops_no_run(repo, trouble):
    repo.write({"notes/a.md": "Lesson: paint dries slowly"})
    repo.compound("memory", "sync", "notes")
    index = repo.home / ".claude/compounded/memory/index.db"
    other = sqlite3.connect(index)
    if trouble == "locked":
        other.execute("BEGIN EXCLUSIVE")
    elif trouble == "damaged":
        index.write_bytes(index.read_bytes()[:4096] + b"rubbish" * 20_000)
    else:
        shutil.rmtree(index.parent)
        index.parent.touch()
    repo.plan(task("A"), task("B", title="Paint it"))
    does(repo, "A", learns(ROUNDING))
    does(repo, "B")
    said = repo.compound("loop").stderr
    other.close()
    if trouble == "damaged":
        assert said.count("It is being rebuilt") == 1
        assert ROUNDING in repo.prompt("B") and "paint dries slowly" in repo.prompt("B")
    else:
        assert said.count("goes on without a memory") == 1
    if trouble == "no folder":
        index.parent.unlink()
    repo.compound("memory", "sync")
    hits = repo.compound("memory", "search", "round", "--json").json
    assert [(hit["text"], hit["source_kind"]) for hit in hits] == [(ROUNDING, "journal")]


def test_planning_reads_the_logs_of_its_commit_and_pays_through_the_journal(repo, serve):
    def respond(request):
        answer = {"lessons": [{"text": "double() overflows"}], "summary": "Mind the overflow."}
        reply = chat_reply(json.dumps(answer))
        reply.body["usage"] = {"cost": 0.25}
        return reply

    server = serve(respond)
    repo.configure(models={"distill": "small", "brief": "small"})
    earlier = log_of(1).replace("Doubling has trap 0", "double() wants a float")
    repo.commit({"scripts/compound/runs/old/progress.txt": earlier, LOG: log_of(1)})
    (repo.root / "scripts/compound/runs/old/progress.txt").unlink()
    repo.script_a_night()
    variables = {"OPENAI_API_KEY": "dummy-key-for-loopback", "OPENAI_BASE_URL": server.url}
    repo.compound("plan", "Add double()", **variables)
    for words in ("double() wants a float", "double() overflows", "In short: Mind the overflow."):
        assert words in repo.prompt("prd")
    paid = [(event["phase"], event["cost_usd"]) for event in events(repo, "called")]
    assert paid.count(("distill", 0.25)) == 1 and ("brief", 0.25) in paid
