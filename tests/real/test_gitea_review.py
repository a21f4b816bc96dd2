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


def test_a_fork_proposes_to_an_upstream_that_was_renamed(repo):
    repo.script_a_night()
    with running_gitea() as gitea:
        gitea.host(repo, "main")
        outsider = gitea.outsider("ann")
        outsider.api("POST", "/repos/acme/shop/forks", name="shop")
        gitea.api("POST", "/repos/acme/shop/contents/NEWS", content="TmV3cwo=", new_branch="next")
        gitea.api("PATCH", "/repos/acme/shop", name="store")
        url = gitea.url.replace("://", f"://ann:{outsider.token}@")
        repo.git("remote", "set-url", "origin", f"{url}/ann/shop.git")
        repo.git("remote", "add", "upstream", f"{gitea.url}/acme/shop.git")
        repo.env["GITHUB_TOKEN"] = outsider.token
        repo.configure(baseBranch="next")

        repo.compound("run")
        (pull,) = gitea.api("GET", "/repos/acme/store/pulls?state=all")
        assert (pull["head"]["repo"]["full_name"], pull["base"]["ref"]) == ("ann/shop", "next")
        assert "NEWS" in repo.files()

        note = gitea.api("POST", "/repos/acme/store/issues/1/comments", body="Say what it does.")
        repo.script(f"N-{note['id']}", "echo '# It doubles.' >> calc.py")
        fresh = repo.compound("review", "--json", XDG_STATE_HOME=str(repo.base / "other machine"))
        (repair,) = fresh.json["reviews"][0]["repairs"]
        assert repair["commit"] in repo.git("ls-remote", "origin", repo.branch)
