import os
from contextlib import ExitStack

import pytest

from orchestrator.gate.gate import Gate
from orchestrator.gate.trees.workspace import open_workspace
from orchestrator.gate.verdict import Submission
from orchestrator.state.task import Task
from orchestrator.system.project import open_project


@pytest.fixture
def judge_files(repo, monkeypatch):
    """Judges a change of files, in which None deletes one, on top of the repository's head."""
    repo.configure(sandbox=False)
    monkeypatch.setattr(os, "environ", repo.env)
    with ExitStack() as stack:

        def judge(files, checks, task=None, **more):
            project = open_project(repo.root, print)
            gate = Gate(stack.enter_context(open_workspace(project)), None, checks)
            head, task, store = project.head(), Task("T-1", "", **task or {}), gate.store
            green = frozenset(gate.baseline(head).green)
            with (repo.base / "runs").open("a") as runs:
                runs.write("judging\n")
            entries = {p: None if t is None else store.add_text(t) for p, t in files.items()}
            work, protected = store.overlay(head, entries), gate.protected(head, task.verify)
            return gate.judge(
                Submission(task, head, head, work, protected, head, green, green, **more)
            )

        yield judge
