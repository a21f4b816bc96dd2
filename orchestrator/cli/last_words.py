"""What a run that was cut short by an error or a signal says last."""

import re
import shlex
import sys
from contextlib import suppress
from itertools import pairwise

from orchestrator.cli.views.runs import command_of, own_journal
from orchestrator.cli.views.status import run_status_of
from orchestrator.cli.views.summary import plan_lines
from orchestrator.state.journal import Journals
from orchestrator.system.errors import CompoundError
from orchestrator.system.project import Project

_ADVISED = re.compile(r"\brun `(compound [^`]+)`")
_ONCE = ("--retry", "--hint")


def what_was_done(project: Project) -> list[str]:
    with suppress(CompoundError, OSError):  # What stopped the run may stop this too.
        journal = own_journal(Journals(project.state_dir))
        if journal and (run_status := run_status_of(project, journal)):
            return plan_lines(run_status)
        if journal and command_of(journal.history) == "run":
            return ["No task was started."]
    return []


def going_on(why: str, project: Project) -> str:
    if advised := _ADVISED.search(why.rpartition("\n")[2]):
        return advised[1]
    if sys.argv[1:2] == ["demo"]:  # It would lay out a new example.
        return f"cd {shlex.quote(str(project.root))} && compound run"
    if sys.argv[1:2] == ["loop"] and _was_a_run(project):  # It retried a task of one.
        return "compound run --no-pr"
    # A retry is in the journal by now, unless it was the very thing that was wrong.
    words = [
        word
        for before, word in pairwise(sys.argv)
        if before not in _ONCE and word.partition("=")[0] not in _ONCE
    ]
    return shlex.join(["compound", *words])


def _was_a_run(project: Project) -> bool:
    with suppress(CompoundError, OSError):
        journal = own_journal(Journals(project.state_dir))
        return bool(journal and command_of(journal.history) == "run")
    return False
