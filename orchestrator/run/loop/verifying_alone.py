"""`compound skills verify`: the verifier outside a run."""

from collections.abc import Iterator
from itertools import islice

from orchestrator.core.text import one_line, shorten
from orchestrator.gate.trees.workspace import open_workspace
from orchestrator.learning.skills.home import find_home
from orchestrator.learning.skills.opening import open_store
from orchestrator.learning.skills.selection import in_scope
from orchestrator.learning.skills.verifier import (
    FinishedTask,
    SkillJudgement,
    matches,
    require_verifiable,
)
from orchestrator.run.loop.run import Run
from orchestrator.run.loop.verifying import finished_tasks, verify
from orchestrator.state.journal import Journal, Journals, new_folder_name
from orchestrator.system.errors import BadInput
from orchestrator.system.identity import identify
from orchestrator.system.project import Project

_RUNS_SEARCHED, _COMMITS_SEARCHED = 50, 300


def verify_alone(project: Project, name: str, described: str | None) -> SkillJudgement:
    home, here = find_home(), identify(project.root)
    tasks = [] if described else list(_finished_work(project))
    with open_store(home) as store:
        require_verifiable(skill := store.get(name))
        found = matches(store, [skill], tasks)
        is_here = in_scope(store, [skill], lambda: here)
    if not is_here:
        raise BadInput(f"{name} belongs to another project.", "Verify it from there.")
    if not (described or found):
        raise BadInput(
            f"No finished task or recent commit of this project matches {name}.",
            f"Describe one with --task, or judge it yourself: `compound skills approve {name}`.",
        )
    task = FinishedTask(described, {}) if described else found[0][1]
    project.notify(f"Verifying {name} against: {shorten(one_line(task.text), 100)}")
    # Apart from the runs' journals, so that `status` and the digest do not take it for a run.
    journal = Journal(project.state_dir / "verifications" / new_folder_name())
    with open_workspace(project) as workspace:
        run = Run(workspace, journal, "skills verify")
        run.start()
        return verify(run, home, skill, task, here, {})


def _finished_work(project: Project) -> Iterator[FinishedTask]:
    """The runs' tasks, and then the user's own commits."""
    for journal in islice(Journals(project.state_dir).newest_first(), _RUNS_SEARCHED):
        yield from finished_tasks(journal)
    log = project.git.fields(
        "log", "-z", "--no-merges", f"-{_COMMITS_SEARCHED}", "--format=%H %B",
        "--invert-grep", "--grep=^Compound-Task:", project.head(), "--",
    )  # fmt: skip
    for commit, _, message in (entry.partition(" ") for entry in log):
        yield FinishedTask(message.strip(), {"commit": commit})
