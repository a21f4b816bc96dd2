"""One bad record costs only itself."""

import copy
import json
import shutil
from dataclasses import asdict

import pytest

from orchestrator.state.events import Stage
from orchestrator.state.journal import Journal
from orchestrator.state.pull_requests import PullRequestState
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.records import DamagedRecord
from support.github import GitHub
from support.mornings import effect, events_of, real_night
from support.repo import REPORT, adds, finish, task, until, wait_until
from support.schedulers import script_schedulers

GONE = object()
READERS = (
    "status", "status --json", "logs --runs", "logs --list", "digest",
    "memory report",
    "memory sync", "doctor --quick", "run --dry-run", "publish", "run", "loop",
)  # fmt: skip


def write_lines(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))


def changed(document, place, value):
    document = inner = copy.deepcopy(document)
    for key in place[:-1]:
        inner = inner[key]
    if value is GONE:
        del inner[place[-1]]
    else:
        inner[place[-1]] = value
    return document


def places_in(value, place=()):
    """The innermost first."""
    for key in value if isinstance(value, dict) else range(len(value)):
        if isinstance(value[key], dict | list):
            yield from places_in(value[key], (*place, key))
        yield (*place, key)


@pytest.fixture
def journal(repo):
    """Of last night, which went well."""
    repo.script_a_night()
    repo.compound("run")
    return repo.state_files("journal.jsonl")[0]


def test_every_command_sets_a_damaged_journal_aside_whole_and_goes_on(repo, journal):
    repo.branch = "compound/other"
    repo.plan(task("T-1", "double"))
    repo.compound("loop")
    events = [event | {"at": 9e9} for event in events_of(journal)]  # So that all come upon it.
    accepted = [event["event"] for event in events].index("accepted")
    write_lines(journal, changed(events, (accepted, "commit"), GONE))
    original = journal.parent.rename(repo.base / "damaged")
    files = {p.relative_to(original): p.read_bytes() for p in original.rglob("*") if p.is_file()}

    for number, command in enumerate(READERS):
        folder = shutil.copytree(original, journal.parent.with_name(f"damaged-{number}"))

        said = repo.compound(*command.split()).stderr

        kept = journal.parents[2] / "set-aside" / folder.name
        assert said.count(f"is damaged at line {accepted + 1} (accepted") == 1, command
        assert f"set aside, whole, as {kept}" in said and not folder.exists()
        assert {name: (kept / name).read_bytes() for name in files} == files


@pytest.mark.parametrize(
    "line",
    [b"not JSON", b"\0\0\0\0", b"\xff\xfe", b"[]", b"{}", b"[" * 100_000,
     b'{"v": "1", "at": 1, "event": "x"}', b'{"v": 1, "at": NaN, "event": "x"}',
     b'{"v": 1, "at": 1e300, "event": "x"}', b'{"v": 1, "at": 1, "event": ["x"]}',
     b'{"v": 1, "at": 1, "event": "called", "cost_usd": "3"}',
     b'{"v": 1, "at": 1, "event": "planned", "origin": "run", "branch": "b", "path": "p", '
     b'"text": "{", "tasks": 1, "documents": {}}'],
    ids=lambda line: repr(line[:45]),
)  # fmt: skip
def test_a_bad_line_is_named_though_the_lines_before_it_were_read_already(tmp_path, line):
    Journal(tmp_path).record(Stage("Fine"))
    path = Journal(tmp_path).path
    path.write_bytes(path.read_bytes() + line + b"\n")
    with pytest.raises(DamagedRecord, match="line 2"):
        Journal(tmp_path)


def test_a_journal_that_lost_a_step_which_later_ones_build_on_is_damaged(journal):
    events = events_of(journal)
    for lost in ("analysed", "planned", "branched", "baseline"):
        write_lines(journal, [event for event in events if event["event"] != lost])
        with pytest.raises(DamagedRecord, match=f"before any {lost}"):
            Journal(journal.parent)


def test_a_journal_that_a_person_mended_in_an_editor_reads_like_ours(repo, journal):
    before = repo.compound("status", "--json").json
    journal.write_bytes(b"\xef\xbb\xbf" + journal.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert repo.compound("status", "--json").json == before


@pytest.mark.parametrize(
    "value", [GONE, None, 7, [7], {"x": 7}], ids=["gone", "null", "number", "list", "object"]
)
def test_whatever_is_not_called_damage_trips_no_command(repo, tmp_path, value):
    journal = real_night(repo)
    events, trial = events_of(journal), tmp_path / "trial"
    trial.mkdir()
    for place in list(places_in(events)):
        if value is GONE and isinstance(place[-1], int):
            continue
        write_lines(trial / journal.name, worse := changed(events, place, value))
        try:
            Journal(trial)
            events = worse
        except BadEnvironment:
            continue
    assert events != events_of(journal)
    write_lines(journal, events)
    repo.script("T-3", adds("twice"))
    for command in (*READERS[:-1], "logs T-1", "run --retry T-3"):
        assert "set aside" not in repo.compound(*command.split(), expect=None).stderr


def test_doctor_and_run_agree_and_a_mended_journal_can_be_put_back(repo, journal):
    sound, tip = journal.read_text(), repo.git("rev-parse", repo.branch)
    journal.write_text("not JSON\n" + sound)

    report = repo.compound("doctor", "--quick", "--json").json
    (finding,) = (finding for finding in report["findings"] if finding["name"] == "records")
    assert (report["ready"], finding["status"]) == (True, "note")
    repo.compound("run")
    repo.git("merge-base", "--is-ancestor", tip, repo.branch)
    repo.compound("digest")
    assert "1 damaged record" in (journal.parents[2] / "digest.html").read_text()

    kept = journal.parents[2] / "set-aside" / journal.parent.name
    assert "line 1" in kept.with_name(f"{kept.name}.why").read_text()
    kept.rename(journal.parent)
    journal.write_text(sound)
    assert journal.parent.name in repo.compound("logs", "--runs").stdout


def test_a_journal_of_a_newer_release_stays_and_doctor_and_run_both_ask_to_upgrade(repo, journal):
    first, *rest = events_of(journal)
    write_lines(journal, [{"v": 1, "renamed": first}, *(event | {"v": 2} for event in rest)])
    for command in ("doctor --quick", "run"):
        assert "Upgrade compound" in repo.compound(*command.split(), expect=3).text
    assert journal.exists()


def test_the_folder_of_a_run_at_work_is_not_moved_from_under_it(repo):
    repo.plan(task("T-1", "double"))
    repo.script("T-1", until('test -e "$OUT/go"') + adds("double"))
    child = repo.start("loop")
    wait_until(repo.calls)
    (journal,) = repo.state_files("journal.jsonl")
    with journal.open("r+b") as file:
        file.write(b"?")
    assert "It is left out" in repo.compound("status").stderr
    (repo.base / "go").touch()
    finish(child)
    assert journal.exists() and len(repo.subjects()) == 1


def merged_pull():
    known = PullRequestState(1, "https://forge.example/1", "b", "Faster", "merged", False, 9, 9)
    return json.loads(json.dumps(asdict(known) | {"effect": asdict(effect(9, 2))}))


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("pull-requests.json", ("pull_requests", 0, "opened_at"), "yesterday"),
        ("pull-requests.json", ("pull_requests", 0, "effect", "before", "value"), None),
        ("pull-requests.json", ("pull_requests",), GONE),
        ("schedule/job.json", ("job", "at"), "25:61"),
        ("schedule/job.json", ("job", "scheduler"), "cron"),
        ("schedule/job.json", ("job", "environment", "PATH"), GONE),
        ("schedule/last-run.json", ("run", "started_at"), "now"),
    ],
)
def test_another_damaged_record_is_set_aside_too(repo, journal, name, place, value):
    state = journal.parents[2]
    script_schedulers(repo)
    repo.compound("schedule", "install")
    repo.compound("schedule", "run")
    (state / "pull-requests.json").write_text(
        json.dumps({"version": 1, "pull_requests": [merged_pull()]})
    )
    sound = json.loads((path := state / name).read_text())
    damaged = json.dumps(changed(sound, place, value))

    for command in ("status", "digest", "doctor --quick"):
        path.write_text(damaged)
        assert f"{path} is damaged" in repo.compound(*command.split()).stderr
        assert not path.exists()
    assert (state / "set-aside" / path.name).read_text() == damaged

    path.write_text(json.dumps(changed(sound, place, value) | {"version": 2}))
    assert "newer compound" in repo.compound("doctor", "--quick", expect=3).stdout
    assert path.exists()


def test_what_lies_beside_a_journal_cannot_stop_a_command(repo, journal):
    state = journal.parents[2]
    for text in ("[1]", '{"pid": "x", "at": "x", "text": 3, "last_event": 3}', "\0", "inf"):
        for path in (
            state / "holder.json",
            state / "run-order.json",
            journal.with_name("heartbeat"),
            *journal.parent.glob("logs/activity/*"),
        ):
            path.write_text(text)
        for command in ("status", "logs T-1", "stop", "run"):
            repo.compound(*command.split())


def test_a_damaged_hidden_block_is_named_and_the_night_goes_on(repo, serve):
    repo.script_a_night()
    forge = GitHub(repo, serve)
    repo.compound("run")
    (pull,) = forge.pulls
    pull["body"] = damaged = pull["body"].replace('"rounds": 0', '"rounds": "none"')
    repo.write({"reports/daily.md": REPORT + "- More\n"})

    said = repo.compound("run").stderr

    assert f"{pull['html_url']} is left alone: its hidden block" in said
    assert [pull["body"] for pull in forge.pulls] == [damaged]


def test_a_damaged_mark_of_the_memorys_is_named_and_passed_over(repo, journal):
    marks = repo.home / ".claude/compounded/memory/marks"
    sound = {"version": 1, "project": "p", "key": "k"}
    damaged = [
        {"kind": "forget", "texts": 7},
        {"kind": "review", "url": "u", "entry": {"text": 7}},
        {"kind": "folder", "key": None},
    ]
    repo.write({marks / f"{mark['kind']}-1.json": json.dumps(sound | mark) for mark in damaged})
    assert repo.compound("memory", "sync").stderr.count("is damaged, and is passed over") == 3
