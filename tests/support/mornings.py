"""A project with a past: one real night with a scripted agent, and weeks of altered copies."""

import json
import os
import random
import time

from orchestrator.state.draft_reasons import OtherReason
from orchestrator.state.pull_requests import (
    MetricEffect,
    MetricReading,
    PullRequestState,
    save_pull_requests,
)
from support.repo import adds, task

DAY = 86400
HOSTILE = (
    "</title></pre></code><script>document.title='ran'</script>"
    "<img src=x onerror=document.title='ran'><link rel=stylesheet href=outside.css>"
    '"><svg onload=document.title=1> {{ 7*7 }} ' + "W" * 120
)
_SLOWER = 250


def real_night(repo, text=""):
    """T-1 is proven at its second attempt, T-2 needs review, T-3 is blocked and T-4 waits for it.
    `text` goes into everything that a report or an agent says."""
    tasks = [
        task(
            "T-1", "double", title=f"Add double {text}", acceptanceCriteria=[f"It doubles {text}"]
        ),
        task("T-2", title=f"Let add take three numbers {text}", verify=["grep -q 'b + c' calc.py"]),
        task("T-3", "twice"),
        task("T-4", "again", dependsOn=["T-3"]),
    ]
    cited = [{"line": 5, "quote": "12 users asked for double()"}]
    words = {"priority_item": f"Add double() {text}", "rationale": f"Most asked for. {text}"}
    repo.script_a_night(*tasks, citations=cited, **words)
    report = repo.root / "reports/daily.md"
    report.write_text(report.read_text().replace("is missing", f"is missing {text}"))
    (repo.base / "text").write_text(text)
    said = '$(cat "$OUT/text")'
    repo.script(
        "T-1.1",
        f"""{adds("double")}
        sed -i 's/2 \\* x/3 * x/' calc.py; echo '<promise>COMPLETE</promise>'
        """,
    )
    repo.script("T-1.2", f"sed -i 's/3 \\* x/2 * x/' calc.py; echo \"{said}\" > 'a <b>.txt'")
    repo.script(
        "T-2",
        f"""
        sed -i 's/add(a, b)/add(a, b, c)/; s/a + b/a + b + c/' calc.py
        sed -i 's/add(2, 3), 5/add(2, 3, 1), 6/' tests/test_calc.py
        echo "<changes-tests>add() now takes three. {said}</changes-tests>"
        """,
    )
    repo.script(
        "T-3", f'echo half > done.txt; echo "<blocked>It needs an account. {said}</blocked>"'
    )
    repo.compound("run", expect=1)
    return repo.state_files("journal.jsonl")[0]


def events_of(journal):
    return [json.loads(line) for line in journal.read_text().splitlines()]


def write_events(journal, events):
    journal.parent.mkdir(parents=True, exist_ok=True)
    journal.write_text("".join(json.dumps(event) + "\n" for event in events))
    os.utime(journal, (events[-1]["at"],) * 2)


def add_events(journal, *more):
    events = events_of(journal)
    write_events(journal, events + [{"v": 1, "at": events[-1]["at"]} | event for event in more])


def add_past(journal, days, text=""):
    """A priced copy of the night for each earlier day, and a pull request for each."""
    chance, events, pulls = random.Random(1), events_of(journal), []
    for ago in range(days, 0, -1):
        began, number = events[0]["at"] - ago * DAY, days - ago + 1
        went_well = chance.random() < 1 - ago / days / 2
        url, branch = f"https://forge.example/shop/pull/{number}", f"compound/night-{number}"
        copied = [
            json.loads(json.dumps(event).replace("compound/work", branch))
            | {"at": began + (event["at"] - events[0]["at"]) * _SLOWER}
            | {"worked": event["worked"] * _SLOWER}
            | ({"cost_usd": chance.uniform(0.05, 0.6)} if event["event"] == "called" else {})
            for event in events
            if not (went_well and event["event"] in ("rejected", "blocked"))
        ]
        published = {"number": number, "url": url, "state": "open", "draft": False, "commit": "0"}
        copied.append({"v": 1, "at": copied[-1]["at"], "event": "published"} | published)
        name = time.strftime("%Y%m%d-%H%M%S-0000", time.gmtime(began))
        write_events(journal.parents[1] / name / journal.name, copied)
        state = "open" if ago <= 2 else "merged" if chance.random() < 0.75 else "closed"
        pulls.append(
            PullRequestState(
                number, url, branch, f"Priority number {number} {text}", state, False, began,
                decided_at=None if state == "open" else began + DAY,
                reasons=(f"We are dropping this page. {text}",) * (state == "closed"),
                needs=(OtherReason(f"Its CI fails. {text}"),) * (ago == 2),
                effect=effect(began, min(ago - 3, 9), text) if state == "merged" else None,
            )
        )  # fmt: skip
    save_pull_requests(journal.parents[2], pulls)
    return pulls


def effect(began, reports_since, text="", report="reports/daily.md"):
    def reading(days, value):
        day = time.strftime("%Y-%m-%d", time.gmtime(began + days * DAY))
        return MetricReading(value, report, day, 11, f"- {value} crashes in checkout {text}")

    since = tuple(reading(2 + at, 7317 // (2 + at * at)) for at in range(reports_since))
    verdict = "better" if since else None
    return MetricEffect(f"Crashes in checkout {text}", "down", reading(0, 7317), since, verdict)
