"""Where a run starts, which branch its priority gets, and keeping that up with the remote."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.forge.protocol import Forge
from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import count
from orchestrator.gate.trees.store import GitStore
from orchestrator.night.forge_access import is_by_insider
from orchestrator.night.night import Night
from orchestrator.run.loop.assignment import prd_path
from orchestrator.run.loop.branch import Branch
from orchestrator.run.loop.marking import with_marking_files
from orchestrator.run.loop.pending_work import save_accepted
from orchestrator.state.events import Branched, HandedIn, Withdrawn
from orchestrator.state.history import History
from orchestrator.state.journal import Journal
from orchestrator.state.second_opinion import is_reviewers_task
from orchestrator.system.commits import commits_between
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.git import GitError
from orchestrator.system.project import Project
from orchestrator.system.text import numbered


@dataclass(frozen=True)
class RunFiles:
    """Where a run's files lie on its branch. Each run has its own, so they never conflict."""

    plan: Path
    prd: Path

    @property
    def analysis(self) -> Path:
        return self.plan.with_name("analysis.json")


def places_for(project: Project, branch: str) -> RunFiles:
    name = branch.removeprefix(project.config.branch_prefix)
    return RunFiles(project.output_dir / "runs" / name / "prd.json", prd_path(project, branch))


def usual_own_paths(project: Project, branch: str) -> list[str]:
    """Where a run or a loop keeps its files, for a machine that has no journal of it."""
    places = places_for(project, branch)
    plans = (places.plan, project.output_dir / "prd.json")
    paths = (*plans, *(p.with_name("progress.txt") for p in plans), places.prd, places.analysis)
    return with_marking_files(project, list(filter(None, map(project.relative, paths))))


def starting_point(project: Project, remote: Remote | None) -> str:
    """The remote's base branch, so that the pull request holds nothing but the run's work."""
    head, configured = project.head(), project.config.base_branch
    if remote is None:
        if configured and not (head := project.git.commit_of(f"refs/heads/{configured}") or ""):
            raise BadInput(
                f'baseBranch is "{configured}", and there is no such branch.',
                'Create it, or mend "baseBranch" in the config.',
            )
        return head
    if (base := remote.base_branch()) is None:
        return head
    upstream = remote.upstream
    if (commit := upstream.fetch(base)) is None:
        require_base(remote, base)
        if (commit := upstream.last_seen(base)) is None and configured:
            raise BadEnvironment(
                f"Cannot fetch the base branch {base} from {upstream.name}.",
                f"Make sure that `git fetch {upstream.name}` works without a prompt.",
            )
        project.notify(f"Cannot fetch {base} from {upstream.name}; starting from the last fetch.")
        commit = commit or head
    if ahead := int(project.git.ask("rev-list", "--count", f"{commit}..refs/heads/{base}") or 0):
        project.notify(
            f"The run starts from {upstream.name}/{base}, without the "
            f"{count(ahead, 'commit')} that you have not pushed."
        )
    return commit


def require_base(remote: Remote, base: str) -> None:
    name = remote.upstream.name
    if remote.project.config.base_branch and remote.upstream.branches_among([base]) == []:
        raise BadInput(
            f'baseBranch names "{base}", and {name} has no such branch.',
            f'Push it with `git push {name} {base}`, or mend "baseBranch" in the config.',
        )


def choose_branch(
    project: Project,
    wanted: str,
    base: str,
    remote: Remote | None,
    forge: Forge | None,
    ours: Mapping[str, History],
) -> str:
    """The name itself, if it is free or an earlier run's unmerged work goes on there. Otherwise
    the first such name with a number. `ours` are the branches that runs here have made."""
    for name in numbered(wanted):
        places, branch = places_for(project, name), Branch(project, name)
        plan, prd = project.relative(places.plan), project.relative(places.prd)
        if any(path and project.git.read(base, path) is not None for path in (plan, prd)):
            continue  # An earlier run of this name was merged.
        below = (f"refs/heads/{name}/*", f"refs/remotes/*/{name}/*")
        if project.git("for-each-ref", "--count=1", *below):
            continue  # Git cannot have both a/b and a/b/c.
        pushed = remote.fetch(name) if remote else None
        tip = branch.tip() or pushed
        if tip is None:
            return name
        has_plan = plan is not None and project.git.read(tip, plan) is not None
        is_ours = _is_ours(branch, tip, ours.get(name), forge)
        if is_ours and (name in ours or has_plan) and _is_open(project, name, tip, base, forge):
            if branch.tip() is None:
                branch.create(tip)
            return name
    raise AssertionError("numbered() has no end")


def follow_the_remote(night: Night, journal: Journal, store: GitStore) -> None:
    """Takes in what reviews and people have pushed to a published branch, before work goes on."""
    history, git = journal.history, night.project.git
    if not (night.remote and night.forge and history.published and history.branch):
        return
    branch = Branch(night.project, history.branch.name)
    ours, theirs = branch.tip(), night.remote.fetch(branch.name)
    if not (ours and theirs) or git.is_ancestor(theirs, ours):
        return
    if git.is_ancestor(ours, theirs):
        branch.advance(ours, theirs)
    else:
        _start_again_from(journal, store, branch, ours, theirs)
    fork = git.ask("merge-base", night.base, theirs) or theirs
    if fork not in (history.branch.fork, theirs):
        was_rebased = not git.is_ancestor(history.published.commit, theirs)
        base = fork if was_rebased else history.branch.base
        journal.record(Branched(branch.name, base, fork))


def _is_ours(branch: Branch, tip: str, history: History | None, forge: Forge | None) -> bool:
    """Anybody can push a branch of such a name, and its plan would be run here."""
    if history and (branch.tip() or tip in history.our_commits):
        return True
    if "compound: start" in (branch.project.git.ask("reflog", "--format=%gs", branch.ref) or ""):
        return True
    try:
        pull = forge.find(branch.name) if forge else None
        if not (forge and pull) or pull.from_elsewhere or pull.commit != tip:
            return False
        return bool(is_by_insider(branch.project, forge, pull))
    except BadEnvironment:
        return False


def _is_open(project: Project, name: str, tip: str, base: str, forge: Forge | None) -> bool:
    if project.git.is_ancestor(tip, base):
        return False
    try:
        existing = forge.find(name) if forge else None
    except BadEnvironment:
        return True
    return existing is None or existing.state == "open"


def _start_again_from(
    journal: Journal, store: GitStore, branch: Branch, ours: str, theirs: str
) -> None:
    """After a rebase, or a push beside ours. Tasks that were not pushed are judged again there."""
    history, git = journal.history, branch.project.git
    assert history.published
    unpushed = [commit.id for commit in commits_between(git, history.published.commit, ours)]
    parted = f"{branch.name} here and on the remote have parted."
    if any(c not in history.our_commits and not git.is_ancestor(c, theirs) for c in unpushed):
        raise BadEnvironment(f"{parted} Yours has commits of your own.", "Pull it, then push it.")
    gone = [event for event in history.accepted if not git.is_ancestor(event.commit, theirs)]
    # No prd.json would say of a review's task that it is still done after a rebase.
    gone = [e for e in gone if e.commit in unpushed or not is_reviewers_task(e.task)]
    to_judge = [event for event in gone if event.commit in unpushed and event.files]
    saved = {e.task: save_accepted(journal, store, e) for e in to_judge}
    try:
        git("branch", "-f", "--no-track", branch.name, theirs)
    except GitError as error:
        raise BadEnvironment(f"{parted} It is checked out.", "Switch to another branch.") from error
    git("update-ref", "-d", branch.private_ref)
    for task_id in (event.task for event in gone):
        handed_in = history.tasks[task_id].handed_in
        journal.record(Withdrawn(task_id))
        if task_id in saved and handed_in:
            journal.record(HandedIn(task_id, handed_in.answer, complete=saved[task_id]))
