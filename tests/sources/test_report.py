"""`compound report`, against loopback servers."""

import json
import os
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from orchestrator.adapters.sources.issues import EDITS
from orchestrator.adapters.sources.protocol import TimeLimit
from orchestrator.adapters.sources.sentry import SentrySource
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.source_settings import read_sources
from support.openapi import with_null
from support.sentry import TOKEN, Sentry, description_in_the_package
from support.server import Response
from support.tools import ROOT, npm_file


def gathered(repo, expect=0):
    report = repo.compound("report", "--json", expect=expect).json
    left_alone = {entry["id"]: entry["why"] for entry in report["left_alone"]}
    return {item["id"]: item for item in report["items"]}, report["problems"], left_alone


def source_of(sentry, seconds=60):
    (settings,) = read_sources([sentry.source])
    return SentrySource(settings, {"SENTRY_AUTH_TOKEN": TOKEN}, TimeLimit(seconds))


def test_only_what_a_maintainer_vouched_for_is_read(repo, tracker):
    clock = iter(range(1_700_000_000, 1_800_000_000, 10))
    tracker.now = lambda: next(clock)
    plain = tracker.file("Plain", "Steps.<!-- EVIL -->\U000e0045", reactions=4)
    for by in ("stranger", "reader", "helper[bot]", "stranger"):
        tracker.reply(plain, "EVIL", by)
    tracker.reply(plain, "Keep the old name.", "writer")
    tracker.rename(plain, "EVIL")
    edited = tracker.file("Edited", "Harmless")
    tracker.edit(edited, "EVIL")
    tracker.edit(edited, "EVIL, with a typo mended", by="writer")
    relabelled = tracker.file("Relabelled", "First")
    tracker.edit(relabelled, "Second")
    tracker.label(relabelled)
    tracker.edit(relabelled, "Third", by="writer")
    for by in ("stranger", "reader", "helper[bot]"):
        tracker.file("EVIL", "EVIL", label_by=by)
    tracker.file("EVIL", label_by=None)

    items, problems, left_alone = gathered(repo)

    assert "EVIL" not in json.dumps([items, problems, left_alone])
    assert [item["title"] for item in items.values()] == ["Plain", "Edited", "Relabelled"]
    first = items["issue-101"]
    assert first["text"] == "Steps.\n\nA maintainer's comment:\nKeep the old name."
    assert (first["source"], first["url"], first["count"]) == ("issues", plain["html_url"], 4)
    assert "days ago" in first["numbers"]
    assert items["issue-103"]["text"] == "Third"
    assert ["Part of issue-102 is left out" in problem for problem in problems] == [True]
    assert list(left_alone) == ["issue-104", "issue-105", "issue-106"]


def test_what_somebody_else_is_on_is_left_alone(repo, tracker, sentry):
    repo.configure(sources=[{"type": "issues"}, sentry.source])
    tracker.assign(tracker.file("Assigned"), "writer")
    for title in ("Being fixed", "Only mentioned", "Fixed elsewhere"):
        tracker.file(title)
    sentry.report("KeyError", "a", assignedTo={"type": "user", "id": "1", "name": "Ada"})
    sentry.report("KeyError", "b")
    sentry.report("KeyError", "c", assignedTo={"type": "team", "id": "1", "name": "web"})
    body = "Fixes #102, see #103. Closes other/repo#104. It mends SHOP-9002."
    tracker.create("main", "main", by="stranger", title="Their work", body=body)

    items, _, left_alone = gathered(repo)

    assert list(items) == ["issue-103", "issue-104", "sentry-9003"]
    assigned, begun = "a person is assigned to it", "the open pull request #1 addresses it"
    assert left_alone == {
        "issue-101": assigned,
        "issue-102": begun,
        "sentry-9001": assigned,
        "sentry-9002": begun,
    }


def refusing(*lists):
    refusal = Response({"message": "Resource not accessible by personal access token"}, 403)
    return lambda request: any(name in request.path for name in lists) and refusal


@pytest.mark.parametrize("refused", [(), ("check-runs",)], ids=["classic", "fine-grained"])
def test_jobs_that_fail_on_the_base_branch(repo, tracker, refused):
    repo.configure(sources=[{"type": "ci"}])
    tracker.interfere = refusing(*refused)
    for name, conclusion in (("test", "success"), ("mended", "failure"), ("removed", "failure")):
        tracker.finish_job(name, conclusion)
    tracker.push("main", {"a": ""})
    log = "##[group]Run pip\nnoise\n##[group]Run pytest\nKeyError: no cart\n##[error]exit 1\nPost"
    tracker.finish_job("test", "failure", log)
    tip = tracker.push("main", {"b": ""})
    tracker.finish_job("test", None)
    tracker.finish_job("mended", "success")
    tracker.finish_job("e2e", "failure", "timed out")
    tracker.finish_job("e2e", "success")
    tracker.finish_job("Priority 1", "failure", workflow=".github/workflows/compound.yml")
    tracker.finish_job("triage", "failure", "BODY: what a stranger wrote", event="issues")
    tracker.statuses[tip] = [{"context": "lint", "state": "error", "description": "2 warnings"}]

    items, problems, _ = gathered(repo)

    assert (sorted(items), problems) == (["ci-e2e", "ci-lint", "ci-test"], [])
    assert "KeyError: no cart" in items["ci-test"]["text"]
    assert "noise" not in items["ci-test"]["text"]
    assert ["also passed" in items[name]["text"] for name in sorted(items)] == [True, False, False]


def test_a_token_that_sees_no_jobs_is_not_told_that_none_fails(repo, tracker):
    repo.configure(sources=[{"type": "ci"}])
    tracker.interfere = refusing("check-runs", "actions/runs")
    (problem,) = gathered(repo, expect=3)[1]
    assert "will not show the jobs of acme/shop" in problem


def errors_are_read_by_people_and_trend_without_private_data(sentry):
    sentry.report("KeyError", "steady", people=10)
    sentry.report("KeyError", "rare", people=1)
    sentry.report("TypeError", "rising", people=5, daily=(0,) * 12 + (30, 50), function="pay")
    del sentry.events["9002"]
    sentry.days["9003"] = lambda day: 3
    source = source_of(sentry)

    items = [entry.read() for entry in source.entries()]

    assert [item.id for item in items] == ["sentry-9003", "sentry-9001", "sentry-9002"]
    trace = "SHOP-9003 pay\ncalc.py:2 in pay\n    return a + b\nTypeError: rising"
    assert (items[0].text, items[0].count) == (trace, 80)
    assert items[0].numbers.startswith("5 people and 80 events in 14 days, rising")
    assert list(source.events_by_day(9003).values()) == [3] * 31
    assert (source.events_by_day(1), sentry.faults) == (None, [])


def test_sentry(serve):
    errors_are_read_by_people_and_trend_without_private_data(Sentry(serve))


@pytest.mark.scenario
def test_sentry_as_its_published_types_have_it(serve, tmp_path):
    sentry = Sentry(serve, 2, description_in_the_package(tmp_path))
    sentry.source["project"] = 7  # These are from before a slug would do.
    errors_are_read_by_people_and_trend_without_private_data(sentry)

    sentry.errors[0]["userCount"] = "many"
    with pytest.raises(BadEnvironment):
        source_of(sentry).entries()
    assert "'many' is not of type 'number'" in sentry.faults.pop()


@pytest.mark.skipif(not os.environ.get("SENTRY_OPENAPI"), reason="see docs/architecture.md")
def test_sentry_as_its_openapi_description_has_it(serve):
    description = json.loads(Path(os.environ["SENTRY_OPENAPI"]).read_text(), object_hook=with_null)
    errors_are_read_by_people_and_trend_without_private_data(Sentry(serve, 2, description))


def test_sentrys_rate_limit_is_waited_for_if_there_is_time(serve, monkeypatch):
    sentry, waits = Sentry(serve), []
    sentry.report("KeyError", "a")
    monkeypatch.setattr(time, "sleep", waits.append)
    sentry.interfere = lambda request: not waits and Response({}, 429, {"retry-after": "7"})
    assert (len(source_of(sentry).entries()), waits) == (1, [7])

    reset = {"x-sentry-rate-limit-reset": str(int(time.time()) + 9000)}
    sentry.interfere = lambda request: Response({}, 429, reset)
    with pytest.raises(BadEnvironment, match="rate limit asks for a wait"):
        source_of(sentry).entries()
    assert waits == [7]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Response({}, 403), "event:read"),
        (Response({}, 502), "status 502"),
        (Response("<html>Log in</html>"), "does not answer like Sentry"),
        (Response([{"id": "../x"}]), "does not answer like Sentry"),
    ],
)
def test_a_bad_answer_from_sentry_is_explained(serve, reply, said):
    sentry = Sentry(serve)
    sentry.interfere = lambda request: reply
    with pytest.raises(BadEnvironment) as raised:
        source_of(sentry).entries()
    assert said in f"{raised.value.problem} {raised.value.fix}"


def test_a_source_in_trouble_is_named_and_the_others_go_on(repo, sentry):
    def command(name, line, **keys):
        return {"type": "command", "name": name, "command": line, **keys}

    with closing(sqlite3.connect(repo.base / "app.db")) as database, database:
        database.execute("CREATE TABLE errors (at, route, kind, message)")
        database.execute("INSERT INTO errors VALUES (datetime(), '/pay', 'KeyError', 'no cart')")
    many = json.dumps([{"id": number, "title": "One of many"} for number in range(60)])
    repo.env |= {"SENTRY_AUTH_TOKEN": "expired", "JIRA": "jira-0f3a9c1d77e2"}
    troubled = [
        sentry.source,
        {"type": "issues"},
        command("down", "echo Refused $JIRA >&2; exit 4", secrets=["JIRA"]),
        command("slow", "sleep 60", timeoutSeconds=0.2),
        command("torn", """echo '[{"id": 1}]'"""),
    ]
    repo.configure(
        sources=[
            *troubled,
            command("empty", "true"),
            command("sql", f"python3 {ROOT}/examples/sources/sql_errors.py $OUT/app.db"),
            command("notes", r"printf '\xef\xbb\xbf# Feedback\r\n\r\n- Export is slow\r\n'"),
            command("many", f"echo '{many}'"),
        ]
    )

    items, problems, _ = gathered(repo)

    assert (items["KeyError /pay"]["count"], len(items)) == (1, 52)
    assert items["notes"]["text"] == "# Feedback\n\n- Export is slow"
    expected = ["sentry: .* 401", "issues: No GitHub", r"down: .* 4. Refused \[redacted"]
    expected += ["slow: .* 0.2 s", "torn: .*`title`", "empty: It printed no", "many: .* 10 more"]
    assert [bool(re.match(*pair)) for pair in zip(expected, problems, strict=True)] == [True] * 7
    findings = repo.compound("doctor", "--quick", "--json", expect=3).json["findings"]
    bad = [finding["name"] for finding in findings if finding["status"] == "problem"]
    assert bad == ["sentry", "issues", "down", "slow", "torn"]

    repo.configure(sources=troubled[:3])
    assert len(gathered(repo, expect=3)[1]) == 3
    assert "No source could be read" in repo.compound("run", expect=3).stderr


def test_the_query_for_edits_fits_githubs_schema():
    script = "import {validate} from '@octokit/graphql-schema';"
    script += f"console.log(JSON.stringify(validate({json.dumps(EDITS)})))"
    folder = npm_file("@octokit/graphql-schema").parents[2]
    printed = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=folder)
    assert json.loads(printed) == []


def test_a_commands_markdown_loses_the_characters_that_only_a_model_reads(repo):
    (repo.base / "notes.md").write_text("# Notes\n\n- Billing\U000e0045 fails\n")
    repo.configure(sources=[{"type": "command", "command": 'cat "$OUT/notes.md"'}])
    assert "- Billing fails" in repo.compound("report").stdout
