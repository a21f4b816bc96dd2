"""Brings a published branch up to what reviews and people have made of it, before work goes on."""

from orchestrator.night.delivery.night import Night
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.pending_work import save_accepted
from orchestrator.run.run import Run
from orchestrator.state.events import Branched, HandedIn, Withdrawn
from orchestrator.system.commits import commits_between
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.git import GitError


def follow_the_remote(night: Night, run: Run) -> None:
    history, git = run.history, run.project.git
    if not (night.remote and night.forge and history.published and history.branch):
        return
    branch = Branch(run.project, history.branch.name)
    ours, theirs = branch.tip(), night.remote.fetch(branch.name)
    if not (ours and theirs) or git.is_ancestor(theirs, ours):
        return
    if git.is_ancestor(ours, theirs):
        branch.advance(ours, theirs)
    else:
        _start_again_from(run, branch, ours, theirs)
    fork = git.ask("merge-base", night.base, theirs) or theirs
    if fork not in (history.branch.fork, theirs):
        was_rebased = not git.is_ancestor(history.published.commit, theirs)
        base = fork if was_rebased else history.branch.base
        run.journal.record(Branched(branch.name, base, fork))


def _start_again_from(run: Run, branch: Branch, ours: str, theirs: str) -> None:
    """After a rebase, or a push beside ours. Tasks that were not pushed are judged again there."""
    history, git = run.history, run.project.git
    assert history.published
    unpushed = [commit.id for commit in commits_between(git, history.published.commit, ours)]
    parted = f"{branch.name} here and on the remote have parted."
    if any(c not in history.our_commits and not git.is_ancestor(c, theirs) for c in unpushed):
        raise BadEnvironment(f"{parted} Yours has commits of your own.", "Pull it, then push it.")
    gone = [event for event in history.accepted if not git.is_ancestor(event.commit, theirs)]
    to_judge = [event for event in gone if event.commit in unpushed and event.files]
    saved = {e.task: save_accepted(run.journal, run.workspace.store, e) for e in to_judge}
    try:
        git("branch", "-f", "--no-track", branch.name, theirs)
    except GitError as error:
        raise BadEnvironment(f"{parted} It is checked out.", "Switch to another branch.") from error
    git("update-ref", "-d", branch.private_ref)
    for task_id in (event.task for event in gone):
        handed_in = history.tasks[task_id].handed_in
        run.journal.record(Withdrawn(task_id))
        if task_id in saved and handed_in:
            run.journal.record(HandedIn(task_id, handed_in.answer, complete=saved[task_id]))
