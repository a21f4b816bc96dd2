import json
import shutil
import signal
import sqlite3
import threading

import pytest

from support.models import anthropic_error, anthropic_reply, text
from support.repo import finish, wait_until

NOTE = "## Lessons\n- Refunds need an idempotency key\n- Never deploy on Friday\n"


def test_a_folder_of_notes_outside_any_repository(repo):
    def memory(*args, expect=0):
        return repo.compound("memory", *args, cwd=repo.home, expect=expect)

    assert "compound memory sync ~/notes" in memory("sync", expect=2).stderr
    assert "no file or folder" in memory("sync", "nowhere", expect=2).stderr
    assert "not a clear date" in memory("sync", ".", "--since", "1/2/26", expect=2).stderr
    (repo.home / "notes").mkdir()
    (repo.home / "notes/2026-03-02.md").write_text(NOTE)
    assert "1 distilled" in memory("distill", "--memory-dir", "notes", "--limit", "5").stdout
    assert memory("sync", "--json").json["unchanged"] == 1
    (hit,) = memory("search", "refund", "--category", "Lessons", "--json").json
    assert (hit["date"], hit["source"]) == ("2026-03-02", str(repo.home / "notes/2026-03-02.md"))
    assert hit["id"] in memory("search", "-v", "-sh: refund: not found").stdout
    assert hit["id"] in memory("search", "--limit", "1", "--refund").stdout
    assert "--limit" in memory("search", "--limt", "1", "refund", expect=2).stderr
    assert "There are: general, system" in memory("search", "refund", "--domain", "sys").stderr

    briefs = repo.home / ".claude/compounded/memory/briefs"
    assert memory("brief", "Add refunds", "--raw", "--no-save").stdout == hit["text"] + "\n"
    assert not briefs.exists()
    assert memory("brief", "Add", "refunds").stdout == next(briefs.iterdir()).read_text()
    assert "needs a model" in memory("brief", "refunds", "--llm", expect=3).stderr
    assert "too little data" in memory("report").stdout
    assert memory("mistakes", "--json").json == []

    assert hit["id"] in memory("forget", "refunds", expect=2).stderr
    memory("forget", hit["id"])
    (briefs.parent / "index.db").write_bytes(b"rubbish" * 1000)
    assert "compound memory rebuild" in memory("stats", expect=3).stderr
    assert memory("rebuild", "--json").json == {"entries": 1}
    assert memory("stats", "--json").json["distilled_by"] == {"rules": 1}


def test_a_sync_can_be_taken_back_and_a_missing_path_is_named(repo):
    def memory(*args, expect=0):
        return repo.compound("memory", *args, cwd=repo.home, expect=expect)

    notes, plain = repo.home / "notes", repo.home / "plain.md"
    notes.mkdir()
    assert "found none to read" in memory("sync", "notes").stderr
    (notes / "a.md").write_text(NOTE)
    plain.write_text("Had lunch.")
    assert "1 file gave no entry" in memory("sync", "notes", "plain.md").stderr
    plain.write_text("Lesson: soup is hot")
    shutil.rmtree(notes)
    assert f"forget --from {notes}" in memory("sync").stderr
    assert memory("stats", "--json").json["entries"] == 3
    assert repo.compound("memory", "forget", "--from", str(notes), "--json").json == {"files": 1}
    assert memory("sync").stderr == "" and memory("rebuild", "--json").json == {"entries": 1}
    assert "Nothing here was synced" in memory("forget", "--from", "notes", expect=2).stderr
    memory("forget", expect=2)


def test_a_note_that_is_both_shared_and_the_projects_is_one_entry(repo):
    repo.write({"notes/a.md": NOTE, "scripts/compound/progress.txt": "Lesson: ovens are hot"})
    repo.compound("memory", "sync", str(repo.root / "notes"), cwd=repo.home)
    assert "logs have not been read" in repo.compound("memory", "search", "oven").stderr
    repo.compound("memory", "sync", "notes")
    (hit,) = repo.compound("memory", "search", "refund", "--json").json
    repo.compound("memory", "forget", hit["id"])
    assert repo.compound("memory", "search", "refund", "--json").json == []


def test_a_garbled_row_counts_as_damage(repo):
    repo.write({"notes/a.md": NOTE})
    repo.compound("memory", "sync", "notes")
    index = sqlite3.connect(repo.home / ".claude/compounded/memory/index.db")
    index.executescript("UPDATE entries SET day = '2x26-03-02'")
    index.close()
    for command in (["search", "refund"], ["report"]):
        assert "memory rebuild" in repo.compound("memory", *command, expect=3).stderr


def test_a_killed_sync_goes_on_where_it_was(repo, serve):
    killed = threading.Event()

    def respond(request):
        if len(server.requests) == 3:
            killed.wait(60)
        lesson = {"text": f"Answer {len(server.requests)}"}
        return anthropic_reply(request, text(json.dumps({"lessons": [lesson]})))

    server = serve(respond)
    repo.write({f"notes/{number}.md": f"Note {number}" for number in range(4)})
    repo.env |= {"ANTHROPIC_API_KEY": "dummy-key-for-loopback", "ANTHROPIC_BASE_URL": server.url}
    child = repo.start("memory", "sync", "notes")
    wait_until(lambda: len(server.requests) == 3)
    child.kill()
    assert "Distilling with Anthropic" in finish(child, -signal.SIGKILL).stderr
    killed.set()
    synced = repo.compound("memory", "sync", "--json").json
    assert (synced["unchanged"], synced["distilled"], len(server.requests)) == (2, 2, 5)


def test_a_scripted_api_distils_and_sums_up(repo, serve):
    def respond(request):
        if "summary" in request.body["output_config"]["format"]["schema"]["properties"]:
            return anthropic_reply(request, text('{"summary": "Send a key."}'))
        lesson = {"section": 1, "text": "Refunds want a key", "outcome": "mixed", "importance": 5}
        return anthropic_reply(request, text(json.dumps({"lessons": [lesson]})))

    server, refusing = serve(respond), serve(lambda _: anthropic_error(401, "auth", "Bad key"))
    repo.write({"notes/a.md": NOTE})
    repo.env |= {"ANTHROPIC_API_KEY": "dummy-key-for-loopback", "ANTHROPIC_BASE_URL": server.url}
    refused = repo.compound("memory", "sync", "notes", expect=3, ANTHROPIC_BASE_URL=refusing.url)
    assert "--no-llm" in refused.stderr
    synced = repo.compound("memory", "sync", "notes", "--json").json
    assert synced["entries"] == {"Anthropic (claude-haiku-5-5)": 1}
    brief = repo.compound("memory", "brief", "refund", "--llm", "--json").json
    assert (brief["synthesis"], brief["lessons"][0]["source"]) == ("Send a key.", "notes/a.md")
    synced = repo.compound("memory", "sync", "--force", "--no-llm", "--json").json
    assert synced["entries"] == {"rules": 2} and len(server.requests) == 2


def test_a_scripted_agent_distils_where_the_config_names_a_model(repo):
    repo.configure(models={"distill": "small"})
    repo.write({"notes/a.md": NOTE})
    repo.answer("distill", 'Here:\n```json\n{"facts": [{"fact": "Fridays are frozen"}]}\n```')
    repo.answer("brief", "All is well.")
    assert "1 entry by the agent (command)" in repo.compound("memory", "sync", "notes").stdout
    assert repo.compound("memory", "report", "--llm").stdout.endswith("In short: All is well.\n")
    assert repo.calls() == ["distill distill", "brief brief"]


@pytest.mark.parametrize(
    "answer", ['{"note": "Fine."}', '```json\n{\n  "summary": "Fine.\n}\n```', '{"summary": "Fi']
)
def test_json_that_holds_no_summary_is_not_shown_as_one(repo, answer):
    repo.write({"notes/a.md": NOTE})
    repo.compound("memory", "sync", "notes")
    repo.answer("brief", answer)
    refused = repo.compound("memory", "brief", "refunds", "--llm", expect=3)
    assert 'no JSON object with "summary"' in refused.stderr
    assert refused.stdout == ""


def test_braces_in_the_words_around_an_answer_do_not_hide_it(repo):
    repo.configure(models={"distill": "small"})
    repo.write({"notes/a.md": NOTE})
    repo.answer("distill", 'For {id}: {"facts": [{"fact": "Refunds take a day"}]} Done {ok}.')
    assert "1 entry by the agent" in repo.compound("memory", "sync", "notes").stdout
    for answer, summary in (
        ('On {id}: {"summary": "Send a key."}', "Send a key."),
        ('Send {"key": 1} with it.', 'Send {"key": 1} with it.'),
    ):
        repo.answer("brief", answer)
        brief = repo.compound("memory", "brief", "refunds", "--llm", "--json").json
        assert brief["synthesis"] == summary
