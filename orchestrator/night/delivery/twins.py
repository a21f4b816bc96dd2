"""One priority gets one pull request."""

from orchestrator.adapters.forge.protocol import Forge, PullRequest
from orchestrator.night.forge_access import is_by_insider
from orchestrator.run.analysis.tried import TriedPriority
from orchestrator.state.record import PullRequestRecord, split_record
from orchestrator.system.project import Project


def find_twin(
    project: Project, record: PullRequestRecord, forge: Forge, asked: bool
) -> PullRequest | None:
    """Another machine may have been quicker, or the forge was down when the priority was chosen."""
    for pull in [*forge.pulls("open"), *([] if asked else forge.pulls("closed"))]:
        other = split_record(pull.body)[1]
        if other is None or pull.from_elsewhere or pull.state == "merged":
            continue
        tried = TriedPriority(
            other.priority, other.branch, pull.state, items=other.items, ended_at=pull.decided_at
        )
        is_twin = tried.is_same_work(record.priority, record.branch, record.items)
        if is_twin and is_by_insider(project, forge, pull) is not False:
            return pull
    return None
