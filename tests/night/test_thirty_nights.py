"""A month of `compound run`, with a scripted agent and a clock that the test sets."""

import time
from collections import Counter
from datetime import date
from pathlib import Path

from orchestrator.state.journal import RUNS_WITH_LOGS
from support.clock import At
from support.crash import Crash
from support.github import GitHub
from support.repo import CHECK
from support.server import Response

DAY = 86400
PAGES = "cart login search export billing profile orders upload invite help".split()  # noqa: SIM905
MOST_BYTES_FOR_A_RUN = 100_000  # Without its logs. docs/formats.md states it.


class Month:
    def __init__(self, repo, serve):
        agent = Path(__file__).with_name("shop_agent.py")
        checks = ["! grep -rq broken handlers", CHECK]
        repo.configure(agentCommand=f"python3 {agent}", qualityChecks=checks)
        repo.configure(notifyCommand='cat >> "$OUT/notices"')
        repo.commit({"handlers/README": "One file for each page.\n"})
        self.repo, self.github = repo, GitHub(repo, serve, page_size=6)
        self.start, self.night, self.hours = time.time(), 0, 0
        self.github.now = self.now
        self.errors = {}
        self.most_open = 0

    def now(self):
        return self.start + self.night * DAY + self.hours * 3600

    def pull(self, page):
        (pull,) = [p for p in self.github.pulls if p["head"]["ref"] == f"compound/{page}"]
        return pull

    def calls(self):
        path = self.repo.base / "calls"
        return path.read_text().splitlines() if path.exists() else []

    def report(self, repeat=False, **errors):
        """It reaches the remote alone: the checkout is never pulled."""
        self.errors |= errors
        day = date.fromtimestamp(self.now())
        lines = [f"- {number} errors in {page}" for page, number in self.errors.items()]
        self.text = self.text if repeat else "\n".join([f"# Report {day}", "", *lines, ""])
        self.github.push("main", {f"reports/{day}.md": self.text})

    def sleep(self, expect=0, crash=None):
        """Runs the night, and returns its output and the agent's calls."""
        before = len(self.calls())
        result = self.repo.compound("run", expect=expect, prepare=At(self.now(), crash))
        self.most_open = max(self.most_open, sum(p["state"] == "open" for p in self.github.pulls))
        self.night += 1
        return result.text, self.calls()[before:]


def test_thirty_nights(repo, serve):
    month = Month(repo, serve)
    github, report, sleep, pull = month.github, month.report, month.sleep, month.pull
    checkout = repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")

    # 1 to 6: three pull requests, then a holiday. Repeated and missing reports cost nothing.
    report(cart=90, login=80, search=70, export=60)
    sleep()
    report(repeat=True)
    assert sleep()[1] == []
    assert sleep()[1] == []
    for _ in range(2):
        report()
        sleep()
    report()
    shown, calls = sleep()
    assert ("maxOpenPullRequests is 3" in shown, calls) == (True, [])

    # 7 to 10: one is merged, one rejected, one commented on. CI fails. The base moves under one.
    github.merge(pull("cart"))
    github.note(pull("login"), "Not needed: the login page is being replaced.")
    github.close(pull("login"))
    comment = github.comment(pull("search"), "Leave a note on this.", path="README")
    report(cart=3)
    assert f"implement C-{comment['id']}" in sleep()[1]
    github.run_ci("compound/export", "failure", "error: no note\n")
    report()
    sleep()
    github.push("main", {"handlers/search": "a colleague's line\n"})
    report(billing=50)
    sleep()
    assert github.show("compound/search", "handlers/search") == "guard\na colleague's line"
    report()
    assert sleep()[1] == []

    # 11 to 13: they merge in any order. The forge has a bad hour, and the work goes out next night.
    for page in ("billing", "export", "search"):
        github.merge(pull(page))
    report(profile=40, search=95)
    down = Response({"message": "Unicorn!"}, 503)
    github.interfere = lambda request: "implement T-profile" in month.calls() and down
    assert "implement T-profile" in sleep(expect=3)[1]
    github.interfere = lambda request: None
    report()
    assert sleep()[1] == ["analyze "]
    assert not pull("profile")["draft"]
    github.interfere = lambda request: down
    assert sleep()[1] == []
    github.interfere = lambda request: None

    # 14 to 16: a run is killed, and the next night's, on another report, finishes it.
    report(orders=30)
    kill = Crash("kill after", event="handed_in")
    assert "implement T-orders" in sleep(expect=kill.status, crash=kill)[1]
    report(upload=20)
    assert "implement T-orders" not in sleep()[1]
    assert [pull(page)["state"] for page in ("orders", "upload")] == ["open", "open"]
    for page in ("upload", "profile", "orders"):
        github.merge(pull(page))
    report(orders=30, upload=0)
    sleep()

    # 17 to 26: the reports stop.
    for _ in range(10):
        assert sleep()[1] == []

    # 27 to 30: they come back, and so does the rejected priority, at the top.
    for errors in ({"login": 500, "invite": 10}, {"help": 5}, {}, {}):
        report(**errors)
        sleep()

    assert (month.night, month.most_open, github.faults) == (30, 3, [])
    assert Counter(p["head"]["ref"] for p in github.pulls) == {f"compound/{p}": 1 for p in PAGES}
    worked_on = Counter(call for call in month.calls() if call.startswith("implement T-"))
    assert worked_on == {f"implement T-{page}": 1 for page in PAGES}
    assert len(github.answers(pull("search"))) == 1
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == checkout
    assert len((repo.base / "notices").read_text().splitlines()) == 29

    def ask(*arguments):
        return repo.compound(*arguments, "--json", prepare=At(month.now())).json

    effects = {p["branch"]: p["effect"] for p in ask("status")["pull_requests"] if p["effect"]}
    verdicts = [effects[f"compound/{page}"]["verdict"] for page in ("cart", "search", "orders")]
    assert verdicts == ["better", "worse", "same"]
    (skill,) = ask("skills", "status")["skills"]
    assert skill["tier"] in ("trusted", "autonomous")
    assert f"`{skill['name']}` (trusted): applied in T-invite" in pull("invite")["body"]
    assert "being replaced" in ask("memory", "search", "login page")[0]["text"]

    runs = [path.parent for path in repo.state_files("journal.jsonl")]
    assert sum((run / "logs").exists() for run in runs) <= RUNS_WITH_LOGS < len(runs)
    for run in runs:
        kept = [p for p in run.rglob("*") if p.is_file() and "logs" not in p.relative_to(run).parts]
        assert sum(path.stat().st_size for path in kept) < MOST_BYTES_FOR_A_RUN
    assert len(list(repo.home.glob("compound-trees/*/*/"))) <= 1
    assert repo.git("for-each-ref", "refs/compound-review", "refs/compound") == ""
