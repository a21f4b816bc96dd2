"""The limit that benchmarks/speed.py divides by is what the gate really runs, and no more."""

import importlib
from collections import Counter
from dataclasses import replace

import pytest

from support.tools import ROOT

pytestmark = pytest.mark.scenario


@pytest.fixture
def workloads(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("workloads")


def test_the_limit_runs_the_commands_that_a_run_does(workloads, tmp_path):
    log = tmp_path / "log"

    def noted(kind, line):
        return f"{{ echo {kind} >> {log}; {line}; }}"

    plain = workloads.workload(3, agent=0, check=0)
    work = replace(
        plain,
        tasks=[replace(task, verify=[noted("verify", task.verify[0])]) for task in plain.tasks],
        checks=[noted("check", plain.checks[0])],
        agent=noted("agent", plain.agent),
    )
    workloads.timed(workloads.Compound(), work)
    in_a_run = Counter(log.read_text().split())
    log.unlink()
    workloads.limit(work, gated=True)
    assert Counter(log.read_text().split()) == in_a_run
    assert in_a_run == {"agent": 3, "check": 4, "verify": 14}


def test_unfinished_work_gets_no_time(workloads):
    work = replace(workloads.workload(1, agent=0, check=0), agent="true")
    with pytest.raises(SystemExit, match="did not finish"):
        workloads.timed(workloads.Compound(), work)
