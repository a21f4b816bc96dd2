"""Tells the memory and the skill store what people made of a pull request, each thing once."""

import re
from collections.abc import Collection, Sequence

from orchestrator.adapters.forge.protocol import PullRequest, Remark
from orchestrator.adapters.forge.remote import Remote
from orchestrator.core.text import one_line, shorten
from orchestrator.learning.memory.archive import credit_lessons, store_objection
from orchestrator.learning.skills.changes import record_correction, record_merge
from orchestrator.night.review.remarks import quoted
from orchestrator.state.events import Grade
from orchestrator.state.record import PullRequestRecord, RecordedTask
from orchestrator.system.commits import commits_between
from orchestrator.system.errors import CompoundError
from orchestrator.system.git import Git
from orchestrator.system.project import Project
from orchestrator.system.redaction import redact_output

# Reasons that speak of the choice of work, and not of how it was done.
_NOT_THE_WORK = re.compile(
    r"(?i)duplicate|supersed|in favou?r of|no longer|obsolete|already (?:fixed|done)|stale"
    r"|priorit|out of scope|roadmap|not (?:needed|wanted|now)|(?:n.t|not) (?:need|want) (?:this|it)"
)


def learn(
    project: Project,
    remote: Remote | None,
    pull: PullRequest,
    record: PullRequestRecord | None,
    said: Sequence[Remark],
) -> None:
    root = project.root
    about = record.priority if record else pull.title
    verdict = "rejected" if pull.state == "closed" else "asked to change"
    for remark in said:
        place = f" ({remark.path})" if remark.path else ""
        text = f'A reviewer {verdict} "{about}"{place}: {shorten(one_line(remark.text), 400)}'
        store_objection(
            root, f"{pull.url} {remark.id}", text, remark.url or pull.url, remark.at, about
        )
    if pull.state == "closed" and not said:
        text = f'"{about}" was closed unmerged, with no reason given.'
        store_objection(root, pull.url, text, pull.url, pull.decided_at or pull.updated_at, about)
    if record is None:
        return
    if pull.state == "merged" and record.lessons:
        credit_lessons(root, pull.url, record.lessons)
    try:
        _tell_skills(project, remote, pull, record, said)
    except (CompoundError, OSError) as error:
        project.notify(f"The skill store could not be told of {pull.url}: {error}")


def _tell_skills(
    project: Project,
    remote: Remote | None,
    pull: PullRequest,
    record: PullRequestRecord,
    said: Sequence[Remark],
) -> None:
    done = [recorded for recorded in record.evidence if recorded.state == "done"]
    if not any(recorded.skills for recorded in done):
        return
    files = (
        _files_by_task(remote, project.git, pull, {recorded.id for recorded in done})
        if said
        else {}
    )
    corrected: dict[str, tuple[RecordedTask, Remark]] = {}
    for remark in said:
        for recorded in done:
            for name in _skills_at_fault(remark, recorded, files.get(recorded.id, ()), done):
                corrected.setdefault(name, (recorded, remark))
    for name, (recorded, remark) in corrected.items():
        evidence = {"pr": pull.url, "task": recorded.id, "reason": redact_output(quoted(remark))}
        change = record_correction(name, pull.url, evidence)
        if change and change.why:
            project.notify(f"The skill {name} is now {change.skill.tier}, after {pull.url}.")
    if pull.state == "merged":
        used = {name for recorded in done for name in recorded.skills} - corrected.keys()
        record_merge(sorted(used), pull.url, {"pr": pull.url, "commit": pull.commit})


def _skills_at_fault(
    remark: Remark, recorded: RecordedTask, files: Collection[str], done: Sequence[RecordedTask]
) -> list[str]:
    """The task's skills that the remark criticises: it names them, the task or its files."""
    words = set(re.findall(r"[\w/.-]*\w", remark.text))
    if named := [name for other in done for name in other.skills if name in words]:
        return [name for name in recorded.skills if name in named]
    if remark.path:
        return list(recorded.skills) if remark.path in files else []
    names = {recorded.id, *files, *(path.rpartition("/")[2] for path in files)}
    is_the_work = [other for other in done if other.grade != Grade.UNVERIFIED] == [recorded]
    bears = not names.isdisjoint(words) or (is_the_work and not _NOT_THE_WORK.search(remark.text))
    return list(recorded.skills) if bears else []


def _files_by_task(
    remote: Remote | None, git: Git, pull: PullRequest, tasks: set[str]
) -> dict[str, list[str]]:
    if remote and not git.commit_of(pull.commit):
        remote.fetch_pull(pull.number, pull.branch)
    if not git.commit_of(pull.commit):
        return {}
    listed = ("diff-tree", "-r", "-z", "--name-only", "--no-commit-id")
    # The search has no lower end, since after a merge these commits are part of the base.
    latest = {commit.task: commit.id for commit in commits_between(git, None, pull.commit)}
    return {task: git.fields(*listed, latest[task]) for task in tasks & latest.keys()}
