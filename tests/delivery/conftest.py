"""A branch and its history, put together without running an agent or the gate."""

import itertools
import json
from dataclasses import replace

import pytest
from msgspec import structs

from orchestrator.night.delivery.description import pull_request_body, pull_request_title
from orchestrator.night.delivery.hidden_block import record_of
from orchestrator.night.delivery.run_status import RunStatus
from orchestrator.run.loop.assignment import from_checkout
from orchestrator.state import events
from orchestrator.state.history import History
from orchestrator.system.project import open_project
from support.events import accepted
from support.repo import CALC, CHECK

PLAN = "scripts/compound/prd.json"
PROOF = events.ProvingTest(
    "tests/test_calc.py",
    "test_none",
    "Traceback (most recent call last):\n    self.assertEqual(add(None, 3), 3)\n"
    "TypeError: unsupported operand type(s) for +: 'NoneType' and 'int'",
)


class Delivered:
    def __init__(self, repo):
        self._numbers = itertools.count(1)
        self.repo = repo
        self.history = History()
        self.tasks = []

    def start(self, red=(), **baseline):
        base = self.repo.git("rev-parse", "HEAD")
        self.repo.git("checkout", "-qb", self.repo.branch)
        green = tuple(check for check in (CHECK, "ruff check") if check not in red)
        self.apply(
            events.Branched(self.repo.branch, base, base),
            events.BaselineTaken(base, green, dict.fromkeys(red, ""), **baseline),
        )

    def apply(self, *happened):
        for event in happened:
            self.history.apply(structs.replace(event, seq=next(self._numbers)))

    def land(self, files=None, said="", task=None, **evidence):
        if self.history.branch is None:
            self.start()
        name = f"T-{len(self.tasks) + 1}"
        self.tasks.append({"id": name, "title": "Read None as 0", "passes": True} | (task or {}))
        plan = {"branchName": self.repo.branch, "description": "Sums crash on None"}
        files = files or {"calc.py": CALC.replace("a + b", f"(a or 0) + b  # {name}")}
        own = {PLAN: json.dumps(plan | {"tasks": self.tasks}, indent=2) + "\n"}
        self.repo.commit(files | own, f"fix: read None as 0\n\nCompound-Task: {name}")
        commit = self.repo.git("rev-parse", "HEAD")
        usual = {"grade": events.Grade.PROVEN, "proof": (PROOF,), "probes": events.Probes(3)}
        usual |= {"files": tuple(files), "commit": commit, "tests_passed": 41}
        self.apply(
            events.HandedIn(name, events.Answer(said), True),
            accepted(name, **usual | evidence),
            events.Landed(name, commit, events.Grade.PROVEN),
            events.Rechecked(commit, {}),
        )

    def review(self, summary="", criteria=(), findings=(), remarks=()):
        self.apply(
            events.ReviewAnswered("c", "codex", summary, remarks=remarks),
            events.FindingsTried(findings),
            events.CriteriaTried("c", criteria),
        )

    @property
    def status(self):
        assignment = from_checkout(open_project(self.repo.root, print), None, quietly=True)
        return RunStatus(replace(assignment, documents={}), self.history)

    def title(self):
        return pull_request_title(self.status)

    def text(self):
        status = self.status
        return pull_request_body(status, record_of(status))

    def first_screen(self):
        return self.text().partition("<details>")[0]


@pytest.fixture
def delivered(repo):
    return Delivered(repo)
