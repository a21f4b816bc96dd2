"""Our own files are marked as generated, and the user's attributes win."""

import pytest

from orchestrator.system.generated_files import differ_only_in_marks, with_marks
from support.repo import adds, task


def test_the_users_lines_stay_and_come_last():
    theirs = "*.md eol=lf\r\nprd-a.md -linguist-generated"
    marked = with_marks(theirs, ["prd-*.md"])
    assert marked.endswith(f"\r\nprd-*.md linguist-generated=true\r\n{theirs}")
    assert with_marks(marked, ["prd-*.md"]) is None
    assert differ_only_in_marks(theirs, marked)
    assert not differ_only_in_marks(theirs, marked + "\n*.py eol=crlf")


def folded(repo):
    repo.git("checkout", "-qf", repo.branch)
    said = repo.git("check-attr", "linguist-generated", "--", *repo.files()).splitlines()
    return {line.partition(":")[0] for line in said if line.endswith(": true")}


def test_a_run_marks_all_its_files_but_one_that_the_user_unmarked(repo):
    rules = {".gitattributes": "progress.txt -linguist-generated\n"}
    repo.commit(rules | {"tasks/.gitattributes": "*.sh eol=lf\n"})
    repo.script_a_night()
    repo.compound("run", "--no-pr")
    assert repo.show(".gitattributes") == "progress.txt -linguist-generated"
    assert repo.show("tasks/.gitattributes").endswith("\n*.sh eol=lf")
    assert folded(repo) == {
        "scripts/compound/.gitattributes",
        "scripts/compound/runs/work/analysis.json",
        "scripts/compound/runs/work/prd.json",
        "tasks/prd-work.md",
    }


@pytest.mark.parametrize("check", ["! find . -name .gitattributes | grep .", "true"])
def test_marks_that_a_check_objects_to_are_left_out_at_no_cost(repo, check):
    repo.configure(qualityChecks=[check])
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.calls() == ["implement T-1"]
    assert "scripts/compound/prd.json" in repo.files()
    assert ("scripts/compound/.gitattributes" in repo.files()) == (check == "true")
