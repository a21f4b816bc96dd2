"""Whether a person has taken a branch's work, and the command with which to take it."""

import pytest

from orchestrator.cli.views.summary import merge_command
from orchestrator.night.delivery.merged import is_merged
from orchestrator.run.loop.branch import Branch
from orchestrator.system.project import open_project

pytestmark = pytest.mark.quick

LINES = "".join(f"{number}\n" for number in range(20))
WORK = "compound/work"
SQUASH = f"merge --squash {WORK}; commit -m Squashed"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("", False),
        ("near", False),
        (f"switch {WORK}", False),
        (f"switch --detach {WORK}", False),
        (f"switch -c try {WORK}", False),
        (f"branch -m trunk; switch {WORK}", False),
        (f"cherry-pick -x {WORK}~1", False),
        (f"merge {WORK}", True),
        (f"merge {WORK}; switch {WORK}", True),
        (f"switch -c feature; merge {WORK}; switch main", True),
        (f"{SQUASH}; switch {WORK}", True),
        (f"near; {SQUASH}; over", True),
        (f"near; cherry-pick main..{WORK}; over", True),
        (f"merge --squash {WORK}; edit; commit -a --no-edit", True),
    ],
)
def test_merged_by_any_means_and_not_by_a_checkout(repo, steps, expected):
    repo.commit({"lines": LINES})
    fork = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-c", WORK)
    repo.commit({"lines": LINES.replace("10\n", "ten\n")})
    repo.commit({"new file": "new\n"})
    repo.git("switch", "main")
    for step in filter(None, steps.split("; ")):
        if step == "near":
            repo.commit({"lines": LINES.replace("12\n", "twelve\n")})
        elif step == "over":
            repo.commit({"lines": "All anew\n"})
        elif step == "edit":
            repo.write({"new file": "Changed while merging\n"})
        else:
            repo.git(*step.split())
    branch = Branch(open_project(repo.root, print), WORK)
    assert is_merged(branch, branch.tip(), fork, ["lines", "new file"]) == expected


def test_the_merge_goes_into_a_base_branch_that_only_the_remote_has(repo):
    repo.git("remote", "add", "origin", str(repo.base / "remote.git"))
    repo.git("update-ref", "refs/remotes/origin/develop", "HEAD")
    repo.configure(baseBranch="develop")
    repo.git("switch", "-c", WORK)
    command = merge_command(Branch(open_project(repo.root, print), WORK))
    assert command == f"git switch develop && git merge {WORK}"
