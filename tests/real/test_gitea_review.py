"""A review against a real Gitea, with a scripted agent."""

from support.gitea import running_gitea
from support.repo import REPORT, wait_until

PULL = "/repos/acme/shop/pulls/1"


def test_comments_and_ci_are_repaired_and_a_rejection_is_remembered(repo):
    repo.script_a_night()
    with running_gitea() as gitea:
        gitea.host(repo, "main")
        repo.compound("run")
        tip = repo.git("rev-parse", repo.branch)

        line = {"path": "calc.py", "body": "Say what it does.", "new_position": 5}
        review = gitea.api("POST", f"{PULL}/reviews", event="COMMENT", comments=[line])
        (comment,) = gitea.api("GET", f"{PULL}/reviews/{review['id']}/comments")
        status = {"state": "failure", "context": "docs", "description": "CHANGES is missing"}
        gitea.api("POST", f"/repos/acme/shop/statuses/{tip}", **status)
        repo.script(f"C-{comment['id']}", "echo '# It doubles.' >> calc.py")
        repo.script(f"CI-{tip[:7]}", "touch CHANGES")
        (tended,) = repo.compound("review", "--json").json["reviews"]
        assert [repair["state"] for repair in tended["repairs"]] == ["done", "done"]
        assert "CHANGES is missing" in repo.prompt(f"CI-{tip[:7]}")
        last = tended["repairs"][-1]["commit"]
        wait_until(lambda: gitea.api("GET", PULL)["head"]["sha"] == last)
        assert "Nothing to repair" in repo.compound("review").stdout
        (answer,) = gitea.api("GET", "/repos/acme/shop/issues/1/comments")
        assert f"Done in {last}" in answer["body"]
        assert "The proof holds" in repo.compound("review", "1", "--local").stdout

        gitea.api("PATCH", PULL, state="closed")
        repo.git("push", "-q", "origin", f":{repo.branch}")
        repo.write({"reports/daily.md": REPORT + "- More news\n"})
        fresh = repo.compound("run", XDG_STATE_HOME=str(repo.base / "other machine"))
        assert "it is rejected as #1" in fresh.stdout
