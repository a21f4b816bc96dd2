"""`compound run` on live sources, with a scripted agent."""

import json
import re
import time
from collections import Counter

from support.clock import At
from support.sentry import DAY, TOKEN
from support.server import Response

PRIVATE = "cannot charge the customer because her gift card ran out in March"


def closed_by(tracker, pull):
    """What the forge would close, by the text, the title and the commits."""
    commits = tracker.repo.git("log", "--format=%B", pull["head"]["ref"], cwd=tracker.remote)
    text = "\n".join([pull["title"], pull["body"], commits])
    return re.findall(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", text)


def keys(tracker):
    return [item.key for pull in tracker.pulls for item in tracker.record(pull).items]


def phases(calls):
    return [call["phase"] for call in calls if call["phase"] != "review"]


def test_only_whole_work_closes_its_own_issue(repo, tracker, calls, chat):
    repo.configure(maxOpenPullRequests=9)
    tracker.file("Crash that fixes #8 @everyone", "KeyError: no such cart\n" + "x " * 2000 + "END")
    tracker.file("Export", "HALF")
    tracker.file("Import PARTLY")
    tracker.file("Login", "GUESS. ValueError: not a password")
    tracker.create("main", "main", by="stranger", title="Somebody's dark mode", body="")

    repo.compound("run", "--top", "4", expect=1)

    _, whole, half, partly, guessed = tracker.pulls
    assert [closed_by(tracker, pull) for pull in tracker.pulls[1:]] == [["101"], [], [], ["104"]]
    assert "issue #102, which stays open" in half["body"]
    assert "issue #103, which stays open" in partly["body"]
    assert "3: ## issue-101: Crash that" in whole["body"]
    assert "not reproduced" not in whole["body"]
    assert "not reproduced" in guessed["body"][:300]
    analysis, planning = (call["prompt"] for call in calls()[:2])
    assert "Somebody's dark mode" in analysis
    assert ("x END" in analysis, "x END" in planning, "HALF" in planning) == (False, True, False)
    (message,) = chat
    assert message["title"] == "my project: unfinished"
    assert f"{whole['html_url']} {tracker.issues[101]['html_url']}" in message["message"]
    assert re.search("Needs you: .*Which browser was it", message["message"])
    assert "Next: compound run --retry Q --branch compound/" in message["message"]


def test_an_error_that_is_not_found_gives_way_and_a_fixed_one_is_counted_again(
    repo, tracker, sentry, calls, chat, elsewhere
):
    address = repo.env["TEAM_CHAT_URL"]
    repo.configure(passEnv=["SENTRY_AUTH_TOKEN", "TEAM_CHAT_URL"])
    forge_token = repo.env["GITHUB_TOKEN"]
    saved = f"PORT=3000\nexport SENTRY_AUTH_TOKEN='{TOKEN}'\nGITHUB_TOKEN={forge_token}\n"
    repo.write({".env.local": saved})
    check = '(env; cat .env.local) >> "$OUT/seen-by-checks"'
    repo.configure(qualityChecks=[check], copyFiles=[".env.local"])
    sentry.report("KeyError", "UNCLEAR", people=90)
    error = sentry.report("ValueError", f"no such cart '{PRIVATE}'", people=40)

    night = repo.compound("run", expect=1)

    (pull,) = tracker.pulls
    assert "Which browser was it?" in night.text
    assert "Which browser was it?" in chat[0]["message"]
    assert f"[this error]({error['permalink']})" in pull["body"]
    assert "not reproduced" not in pull["body"]
    published = pull["body"] + repo.git("log", "-p", "--all", cwd=tracker.remote) + json.dumps(chat)
    assert not re.search("gift card|40 people|SHOP-9002", published)
    seen = calls()
    assert PRIVATE in seen[0]["prompt"]
    kept = [path.read_text(errors="replace") for path in repo.state_files()]
    everything = [json.dumps(seen), (repo.base / "seen-by-checks").read_text(), published, *kept]
    assert "PORT=3000" in everything[1]
    private = ("ada@customer", "a-variable", "a-request", "a-breadcrumb")
    for secret in (TOKEN, forge_token, address, *private):
        assert secret not in "".join([night.text, *everything])

    tracker.merge(pull)
    merged_on = int(time.time() // DAY)
    sentry.days[error["id"]] = lambda day: 20 if day <= merged_on else 2
    sentry.now = lambda: time.time() + 3 * DAY
    assert "left alone: it is merged" in elsewhere("run", prepare=At(sentry.now())).stdout
    assert (calls(), len(chat)) == ([], 1)
    repo.compound("review", prepare=At(sentry.now()))
    effect = repo.compound("status", "--json").json["pull_requests"][0]["effect"]
    values = [reading["value"] for reading in (effect["before"], *effect["since"])]
    assert (effect["verdict"], values) == ("better", [20, 2, 2])
    repo.compound("digest", "--output", str(repo.base / "page.html"))
    page = (repo.base / "page.html").read_text()
    assert ("Events a day of sentry-9002" in page, "100% → 10%" in page) == (True, True)


def test_run_takes_a_named_issue_at_once(repo, tracker, calls):
    repo.configure(sources=None)
    tracker.file("Much wanted", reactions=50)
    tracker.assign(tracker.file("Taken"), "writer")
    tracker.file("From a stranger", label_by=None)
    tracker.file("From a maintainer", by="writer", label_by=None)

    assert "no such issue" in repo.compound("run", "--issue", "7", expect=2).stderr
    assert "assigned" in repo.compound("run", "--issue", "102").stdout
    assert "write access" in repo.compound("run", "--issue", "103", expect=2).stderr
    assert calls() == []
    repo.compound("run", "--issue", "104")
    assert "it is open as #1" in repo.compound("run", "--issue", "104").stdout

    assert phases(calls()) == ["prd", "implement"]
    assert [closed_by(tracker, pull) for pull in tracker.pulls] == [["104"]]


def test_one_machine_analyses_and_others_work(repo, tracker, sentry, calls, elsewhere):
    repo.configure(sources=[{"type": "issues"}, sentry.source])
    tracker.file("Export")
    taken = tracker.file("Import")
    sentry.report("ValueError", PRIVATE)
    handed_over = repo.base / "analysis.json"

    handed_over.write_text(elsewhere("run", "--dry-run", "--top", "3", "--json").stdout)
    tracker.assign(taken, "writer")
    for rank in "123":
        elsewhere("run", "--analysis", str(handed_over), "--rank", rank, "--top", "3")

    assert "gift card" not in handed_over.read_text()
    assert keys(tracker) == ["issue-101", "sentry-9001"]
    assert closed_by(tracker, tracker.pulls[0]) == ["101"]
    assert PRIVATE in [call["prompt"] for call in calls() if call["phase"] == "prd"][-1]


def test_a_report_file_and_a_commands_markdown_are_read_beside_the_items(repo, tracker, calls):
    notes = {"type": "command", "command": 'cat "$OUT/notes.md"'}
    repo.configure(sources=[{"type": "issues"}, notes])
    tracker.push("main", {"reports/daily.md": "# Daily\n\n- Search is slow\n"})
    tracker.file("Export")

    for errors in (5, 9, 14):
        (repo.base / "notes.md").write_text(f"# Notes\n\n- {errors} errors in billing\n")
        repo.compound("run")

    assert phases(calls()).count("analyze") == 1
    of_file, of_notes, of_issue = (pull["body"] for pull in tracker.pulls)
    assert "3: - Search is slow" in of_file
    assert ("billing" in of_notes, "`command`, which is private" in of_notes) == (False, True)
    assert "Closes #101" in of_issue


def test_a_commands_item_is_known_by_a_hash_and_counted_again(repo, tracker):
    repo.configure(sources=[{"type": "command", "command": 'cat "$OUT/items.json"'}])
    item = {"id": "ada@customer.example", "title": "Globex threatens to cancel"}
    item["url"] = "https://t.test/ada"

    (repo.base / "items.json").write_text(json.dumps([item | {"count": 40}]))
    repo.compound("run")
    published = json.dumps(tracker.pulls) + repo.git("log", "-p", "--all", cwd=tracker.remote)
    assert not re.search(r"customer\.example|t\.test|[Gg]lobex", published)
    tracker.merge(tracker.pulls[0])
    (repo.base / "items.json").write_text(json.dumps([item | {"count": 4, "title": "Slow"}]))
    said = repo.compound("run", prepare=At(time.time() + DAY)).stdout
    assert ("it is merged" in said, item["id"] in said) == (True, False)

    effect = repo.compound("status", "--json").json["pull_requests"][0]["effect"]
    assert (effect["before"]["value"], effect["since"][0]["value"]) == (40, 4)


def test_failures_are_told_and_idle_nights_only_if_asked(repo, tracker, chat):
    repo.compound("run")
    assert chat == []
    repo.configure(notifyWhenIdle=True, notify=["$NOT_SET", "${TEAM_CHAT_URL}", "nonsense-1b2c"])
    said = repo.compound("run").stderr
    assert "$NOT_SET in notify is not set" in said
    assert "Entry 3 of notify is no Apprise address" in said
    repo.configure(notifyWhenIdle=False)
    tracker.interfere = lambda request: Response({"message": "@everyone: bad token"}, 401)
    repo.compound("run", expect=3)

    assert [(message["title"], message["type"]) for message in chat] == [
        ("my project: idle", "info"),
        ("my project: failed", "failure"),
    ]
    assert ("bad token" in chat[1]["message"], "@everyone" in chat[1]["message"]) == (True, False)


def test_thirty_nights_with_live_sources_open_no_duplicate(repo, tracker, sentry, calls, elsewhere):
    repo.configure(sources=[{"type": "issues"}, {"type": "ci"}, sentry.source])
    start, night = time.time(), 0
    tracker.page_size = sentry.page_size = 100
    tracker.now = sentry.now = lambda: start + night * DAY - 3600
    issues = [tracker.file(title) for title in ("Export", "Import", "UNCLEAR")]
    errors = [sentry.report("KeyError", f"no such {thing}") for thing in ("cart", "user")]
    tracker.finish_job("test", "success")
    down, analysed = Response({}, 503), []

    def pull_for(key):
        return tracker.pulls[keys(tracker).index(key)]

    def break_the_build():
        tracker.push("main", {f"night-{night}": ""})
        tracker.finish_job("test", "failure", "KeyError: no such page")

    def mend_the_build():
        tracker.merge(tracker.pulls[-1])
        tracker.finish_job("test", "success")

    # Issues and errors stay listed after a merge or a rejection, so only their ids tell.
    by_day = {
        4: lambda: tracker.merge(pull_for("issue-101")),
        5: lambda: tracker.close(pull_for("issue-102")),
        6: lambda: tracker.rename(issues[1], "Reading CSV", by="writer"),
        7: lambda: tracker.merge(pull_for("sentry-9001")),
        8: lambda: tracker.close(pull_for("sentry-9002")),
        10: break_the_build,
        13: mend_the_build,
        16: lambda: tracker.file("Dark mode"),
        19: lambda: tracker.close(pull_for("issue-104")),
        22: break_the_build,
        26: lambda: tracker.label(issues[1]),
    }
    for night in range(30):
        by_day.get(night, lambda: None)()
        for number, (issue, error) in enumerate(zip(issues, errors, strict=False)):
            issue["reactions"]["total_count"] = error["userCount"] = (night + 1) * (2 - number)
        sentry.interfere = lambda request, is_down=night in (1, 17): is_down and down
        compound = elsewhere if night in (9, 11, 20, 24) else repo.compound
        result = compound("run", expect=None, prepare=At(start + night * DAY))
        assert result.status == (night == 2), f"night {night}: {result.text}"
        analysed += [night] * phases(calls()).count("analyze")

    # The build broke twice, and a maintainer asked for one rejected issue again.
    once = dict.fromkeys(("issue-101", "issue-104", "sentry-9001", "sentry-9002"), 1)
    assert Counter(keys(tracker)) == once | {"ci-test": 2, "issue-102": 2}
    assert analysed == [0, 10, 16, 22, 26]
