"""From a labelled issue on a real Gitea to a merge that closes it, with a scripted agent."""

import time

import requests

from support.gitea import running_gitea
from support.repo import wait_until

SHOP = "/repos/acme/shop"


def test_the_merge_closes_the_labelled_issue_and_no_other(repo):
    repo.script_a_night(citations=[{"line": 3, "quote": "double() is missing"}])
    (repo.root / "reports/daily.md").unlink()
    (repo.root / "reports").rmdir()
    repo.configure(sources=[{"type": "issues"}, {"type": "ci"}])
    repo.commit()
    with running_gitea() as gitea:
        gitea.host(repo, "main")
        stranger = gitea.outsider("stranger")
        stranger.api("POST", f"{SHOP}/issues", title="EVIL, and never labelled")
        assert repo.compound("report", "--json").json["items"] == []
        label = gitea.api("POST", f"{SHOP}/labels", name="compound", color="#00aabb")["id"]

        def labelled(author, title, body):
            number = author.api("POST", f"{SHOP}/issues", title=title, body=body)["number"]
            time.sleep(1 - time.time() % 1)  # Gitea's times are whole seconds.
            gitea.api("POST", f"{SHOP}/issues/{number}/labels", labels=[label])
            return f"{SHOP}/issues/{number}"

        wanted = labelled(stranger, "double() is missing, which fixes #1", "Twice the number.")
        gitea.api("POST", f"{wanted}/reactions", content="+1")
        edited = labelled(stranger, "Harmless", "Harmless")
        time.sleep(1)
        for _ in range(55):  # More than any page of Gitea's holds.
            stranger.api("POST", f"{edited}/comments", body="EVIL")
        stranger.api("PATCH", edited, title="EVIL", body="EVIL")
        gitea.api("POST", f"{edited}/comments", body="Keep it small.")
        tip = repo.git("rev-parse", "main")
        for state in ("success", "failure"):
            gitea.api("POST", f"{SHOP}/statuses/{tip}", context="e2e", state=state)

        report = repo.compound("report", "--json")
        first, second, job = report.json["items"]
        assert (first["text"], first["count"]) == ("Twice the number.", 1)
        assert (second["title"], second["text"][-14:]) == ("Harmless", "Keep it small.")
        assert (job["id"], "also passed" in job["text"]) == ("ci-e2e", True)
        assert "EVIL" not in report.text

        repo.compound("run")
        (pull,) = gitea.api("GET", f"{SHOP}/pulls")
        assert not (repo.root / "reports").exists()
        assert gitea.api("GET", wanted)["state"] == "open"

        def merge():
            """As a squash whose message is the whole text, which closes the most."""
            url = f"{gitea.url}/api/v1{SHOP}/pulls/{pull['number']}/merge"
            how = {"Do": "squash", "MergeMessageField": pull["body"]}
            headers = {"Authorization": f"token {gitea.token}"}
            return requests.post(url, json=how, headers=headers, timeout=60).ok

        wait_until(merge)
        wait_until(lambda: gitea.api("GET", wanted)["state"] == "closed")
        still_open = gitea.api("GET", f"{SHOP}/issues")
        assert sorted(issue["number"] for issue in still_open) == [1, 3]
