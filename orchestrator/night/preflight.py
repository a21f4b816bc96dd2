"""Finds out, before anything is paid for, whether the night's work could be published.

Nothing here leaves a trace on the remote or the forge.
"""

from pathlib import PurePosixPath

from orchestrator.adapters.forge.protocol import BranchRule, CiKind, Forge, ForgeUnavailable
from orchestrator.adapters.forge.remote import Remote
from orchestrator.night.delivery.local_commits import require_a_pushed_start
from orchestrator.night.scheduling.outlook import WORKFLOW
from orchestrator.state.draft_reasons import CiNotSeen
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.project import Project

TOKEN_SECRET = "COMPOUND_GITHUB_TOKEN"
_OTHER_PREFIX = 'or set another "branchPrefix", such as "compound-".'


def require_room_for_branches(project: Project) -> None:
    for name in _folders_of_the_prefix(project):
        if project.git.commit_of(f"refs/heads/{name}"):
            raise BadInput(
                f"You have a branch named {name}, so git can make none under {name}/.",
                f"Rename it with `git branch -m {name} {name}-old`, {_OTHER_PREFIX}",
            )


def require_publishable(remote: Remote, forge: Forge, start: str) -> None:
    """Raises ForgeUnavailable if the forge is down, and then nothing is known."""
    forge.check_access()
    require_a_pushed_start(remote, start)
    _require_room_on(remote)
    remote.rehearse_push(start)
    _require_no_rule_against_us(remote, forge)
    if (base := remote.known_base_branch() or remote.base_branch()) is None:
        raise BadEnvironment(
            f"{remote.upstream.name} has no default branch for a pull request to target.",
            'Push one, or name it in "baseBranch".',
        )
    forge.rights.rehearse_opening(base)


def require_publishable_unless_down(remote: Remote, forge: Forge, start: str) -> None:
    """A forge that is down does not stop the night: it may be back by morning."""
    try:
        require_publishable(remote, forge, start)
    except ForgeUnavailable as outage:
        _require_room_on(remote)
        remote.project.notify(f"{outage.problem} The run goes on, and will try again at its end.")


def require_a_workflow_that_can_publish(project: Project, forge: Forge) -> None:
    if (project.root / WORKFLOW).exists() and forge.rights.workflow_may_open(TOKEN_SECRET) is False:
        raise BadEnvironment(
            f"{WORKFLOW} could open no pull request in {forge.name}: the job's own token may not, "
            f"and there is no secret {TOKEN_SECRET}.",
            f"Add a token with `gh secret set {TOKEN_SECRET}`. compound's docs/nightly.md lists "
            "the rights that it needs.",
        )


def describe_rights(remote: Remote, forge: Forge, start: str) -> str:
    """What `doctor` says. It raises what would stop a night."""
    require_room_for_branches(remote.project)
    require_publishable(remote, forge, start)
    require_a_workflow_that_can_publish(remote.project, forge)
    said = (
        f"a push to {remote.name} would be let in, and the token may open pull requests into "
        f"{remote.base_branch()} of {forge.name}"
    )
    unseen = forge.checks.on(start).unseen
    return f"{said}\n{ci_not_seen(unseen)}" if unseen else said


def ci_not_seen(kinds: tuple[CiKind, ...]) -> CiNotSeen:
    return CiNotSeen(", ".join(kinds))


def _folders_of_the_prefix(project: Project) -> list[str]:
    """Git stores a branch as a file, so none may be named like a folder that ours need."""
    return list(map(str, PurePosixPath(f"{project.config.branch_prefix}x").parents[:-1]))


def _require_room_on(remote: Remote) -> None:
    folders = _folders_of_the_prefix(remote.project)
    if (taken := remote.branches_among(folders)) is None:
        return
    if taken:
        raise BadInput(
            f"{remote.name} has a branch named {taken[0]}, so it can take none under {taken[0]}/.",
            f"Rename it there and run `git fetch --prune {remote.name}`, {_OTHER_PREFIX}",
        )
    if stale := next(filter(remote.last_seen, folders), None):
        raise BadInput(
            f"Your clone still has {remote.name}/{stale}, so git can fetch none under {stale}/.",
            f"That branch is gone from {remote.name}. Run `git fetch --prune {remote.name}`.",
        )


def _require_no_rule_against_us(remote: Remote, forge: Forge) -> None:
    """A rehearsed push stops short of the forge's rules, so those are read."""
    project = remote.project
    rules = forge.rights.rules_on(remote.rehearsal_branch)
    ours, exempt = f"{project.config.branch_prefix}*", "Exempt those branches from the ruleset"
    if BranchRule.NO_CREATION in rules:
        raise BadEnvironment(
            f"A ruleset on {remote.name} does not let this token create branches named {ours}.",
            f'{exempt}, or set a "branchPrefix" that it allows.',
        )
    if BranchRule.SIGNED_COMMITS in rules and (
        project.git.ask("config", "--type=bool", "commit.gpgsign") != "true"
    ):
        raise BadEnvironment(
            f"A ruleset on {remote.name} wants signed commits on {ours}, and git signs none here.",
            f"{exempt}, or set up signing and `git config commit.gpgsign true`.",
        )
