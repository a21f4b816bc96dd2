"""What keeps an open pull request from being merged: conflicts, failing CI and requests."""

import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.adapters.forge.protocol import CiCheck, CiResults, PullRequest, Remark
from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import shorten
from orchestrator.night.delivery.branches import places_for
from orchestrator.night.night import Night
from orchestrator.night.review.remarks import ReviewRequest, open_requests
from orchestrator.night.review.sync import PullRequestSync
from orchestrator.state.draft_reasons import ConflictsWithBase, DraftReason, FailingCi
from orchestrator.state.plan import parse_plan
from orchestrator.state.record import PullRequestRecord, RecordedTask
from orchestrator.system.commits import OWN_IDENTITY, commits_between, hand_over
from orchestrator.system.errors import BadEnvironment, BadInput
from orchestrator.system.git import Git
from orchestrator.system.project import Project
from orchestrator.system.text import digest

_MOST_OTHERS = 20
REPAIR_ID = re.compile(r"[CRN]-\d+|(?:CI|M)-[0-9a-f]{7}")


@dataclass(frozen=True)
class MergeConflict:
    id: str
    """It stays the same while the same file versions clash, however far the base moves."""
    base: str
    paths: tuple[str, ...]
    start: str
    """A commit of the merge with the base's side of those files. It builds, so it can be judged."""
    marked: str
    """The tree with conflict markers, for the agent to start from."""


@dataclass(frozen=True)
class Concerns:
    tip: str
    conflict: MergeConflict | None
    failing: list[CiCheck]
    remarks: list[Remark]
    requests: list[ReviewRequest]
    can_tell_conflicts: bool
    has_ci_ended: bool
    ci: CiResults

    def untried(self, record: PullRequestRecord) -> "Concerns":
        """The same conflict, failure or comment gets one repair, whatever comes of it."""
        tried = {repair.id for repair in record.repairs}
        blocked = {repair.id for repair in record.repairs if repair.state != "done"}
        return replace(
            self,
            conflict=self.conflict if self.conflict and self.conflict.id not in blocked else None,
            failing=[] if ci_id(self.tip) in tried else self.failing,
            requests=[request for request in self.requests if request.id not in tried],
        )

    def __bool__(self) -> bool:
        return bool(self.conflict or self.failing or self.requests)


def ci_id(commit: str) -> str:
    return f"CI-{commit[:7]}"


def fetch_ends(night: Night, pull: PullRequest) -> tuple[str, str]:
    assert night.remote
    return _fetched(night.remote, pull.branch), _fetched(night.remote.upstream, pull.base)


def _fetched(remote: Remote, branch: str) -> str:
    if (commit := remote.fetch(branch)) is None:
        raise BadEnvironment(
            f"Cannot fetch {branch} from {remote.name}.",
            f"Make sure that `git fetch {remote.name}` works without a prompt.",
        )
    return commit


def find_concerns(sync: PullRequestSync, pull: PullRequest, tip: str, base: str) -> Concerns:
    checks = sync.forge.checks
    ci = checks.on(tip)
    results = ci.checks
    failing = [check for check in results if check.state == "failed"]
    if failing:  # What fails on the base too is not this pull request's to mend.
        inherited = {check.name for check in checks.on(base).checks if check.state == "failed"}
        failing = [check for check in failing if check.name not in inherited]
    remarks = sync.remarks(pull)
    project = sync.night.project
    if (fork := project.git.ask("merge-base", tip, base)) is None:
        project.notify(f"Conflicts of {pull.url} cannot be seen. Run `git fetch --unshallow`.")
    conflict = _find_conflict(project, fork, tip, base) if fork else None
    has_ended = (
        bool(results) and not ci.is_blind and all(check.state != "pending" for check in results)
    )
    return Concerns(
        tip, conflict, failing, remarks, open_requests(remarks), bool(fork), has_ended, ci
    )


def caught_up(project: Project, record: PullRequestRecord, tip: str) -> PullRequestRecord:
    """Adds the commits that the record lacks: people's, and repairs pushed just before a crash."""
    git = project.git
    if record.commit == tip:
        return record
    if not (record.commit and git.commit_of(record.commit) and git.is_ancestor(record.commit, tip)):
        return replace(record, commit=tip, others=(f"the rewritten history up to {tip[:8]}",))
    commits = commits_between(git, record.commit, tip)
    ours = [commit for commit in commits if REPAIR_ID.fullmatch(commit.task)]
    repairs = [RecordedTask(c.task, "done", c.grade, c.subject, c.id) for c in ours]
    others = [commit.id[:8] for commit in commits if not commit.task]
    return replace(
        record,
        commit=tip,
        rounds=record.rounds + bool(repairs),
        repairs=(*record.repairs, *repairs),
        others=(*record.others, *others)[-_MOST_OTHERS:],
    )


def done_tasks(project: Project, record: PullRequestRecord, tip: str) -> list[RecordedTask]:
    """The done tasks and repairs. A record that lacks their commands takes them from the plan."""
    name = project.relative(places_for(project, record.branch).plan)
    try:
        tasks = parse_plan(project.git.read(tip, name or "") or "", name).by_id
    except BadInput:
        tasks = {}
    return [
        replace(
            recorded, verify=tasks[recorded.id].verify, may_change=tasks[recorded.id].may_change
        )
        if not recorded.verify and recorded.id in tasks
        else recorded
        for recorded in (*record.evidence, *record.repairs)
        if recorded.state == "done"
    ]


def problems_left(
    concerns: Concerns, record: PullRequestRecord, base: str, mended: set[str]
) -> list[DraftReason]:
    """An earlier problem stays while it cannot be told whether it is gone."""
    problems: list[DraftReason] = []
    if not concerns.can_tell_conflicts:
        problems += [old for old in record.problems if isinstance(old, ConflictsWithBase)]
    if (conflict := concerns.conflict) and conflict.id not in mended:
        problems.append(ConflictsWithBase(base, shorten(", ".join(conflict.paths), 200)))
    if not (concerns.failing or concerns.has_ci_ended):
        problems += [old for old in record.problems if isinstance(old, FailingCi)]
    if concerns.failing and ci_id(concerns.tip) not in mended:
        problems.append(FailingCi(shorten(", ".join(job.name for job in concerns.failing), 200)))
    return problems


def _find_conflict(project: Project, fork: str, tip: str, base: str) -> MergeConflict | None:
    """Tries the merge in a scratch repository, away from the user's files."""
    ours, theirs = (
        project.git.fields("diff-tree", "-r", "-z", "--name-only", fork, end) for end in (tip, base)
    )
    if set(ours).isdisjoint(theirs):
        return None
    with TemporaryDirectory(prefix="compound-merge-") as folder:
        git = _scratch_repository(project, Path(folder))
        git("checkout", "-q", "--detach", tip)
        git.ask("-c", "merge.conflictStyle=diff3", "merge", "--no-commit", "--no-ff", base)
        if not (unmerged := git.fields("ls-files", "-u", "-z")):
            return None
        paths = tuple(sorted({entry.partition("\t")[2] for entry in unmerged}))
        git("add", "-A", "-f")
        marked = git("write-tree")
        git("reset", "-q", base, "--", *paths)
        start = git("commit-tree", "-p", tip, "-p", base, "-m", "merge", git("write-tree"))
        both = git("commit-tree", "-p", start, "-m", "conflict markers", marked)
        hand_over(project, git, both, (tip, base))
    return MergeConflict(f"M-{digest(str(unmerged))[:7]}", base, paths, start, marked)


def _scratch_repository(project: Project, folder: Path) -> Git:
    """It borrows the project's objects, and none of its settings, filters or merge drivers."""
    bare = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = Git(folder, {**bare, **OWN_IDENTITY, "GIT_LITERAL_PATHSPECS": "1"})
    kind = project.git("rev-parse", "--show-object-format")
    git("init", "-q", "--template=", f"--object-format={kind}")
    if (project.git_dir / "shallow").exists():
        shutil.copyfile(project.git_dir / "shallow", folder / ".git/shallow")
    alternates = folder / ".git/objects/info/alternates"
    alternates.write_bytes(os.fsencode(project.git_dir / "objects") + b"\n")
    return git
