"""A loopback stand-in for the parts of GitHub that Gitea lacks: drafts and GraphQL."""

import subprocess
from urllib.parse import parse_qs, urlsplit

from support.server import Response

REPOSITORY = "/repos/acme/shop"
PULLS = f"{REPOSITORY}/pulls"


class Forge:
    def __init__(self, repo, serve, default="main"):
        self.pulls = []
        self.is_private = True
        self.interfere = lambda request: None
        self.server = serve(lambda request: self.interfere(request) or self.respond(request))
        self.remote = repo.add_remote(default)
        repo.env |= {"GITHUB_API_URL": self.server.url, "GITHUB_REPOSITORY": "acme/shop"}
        repo.env["GITHUB_TOKEN"] = "loopback-forge-token"

    def respond(self, request):
        url, body = urlsplit(request.path), request.body
        if request.headers.get("authorization") != "token loopback-forge-token":
            return Response({"message": "Bad credentials"}, 401)
        if (request.method, url.path) == ("GET", REPOSITORY):
            return Response({"private": self.is_private})
        if (request.method, url.path) == ("GET", PULLS):
            state = parse_qs(url.query)["state"][0]
            return Response([pull for pull in reversed(self.pulls) if pull["state"] == state])
        if (request.method, url.path) == ("POST", PULLS):
            if body["head"] == body["base"]:
                return Response({"message": "Validation Failed"}, 422)
            return Response(self._create(body), 201)
        if request.method == "PATCH":
            pull = self.pulls[int(url.path.rpartition("/")[2]) - 1]
            pull.update(body)
            return Response(pull)
        if url.path == "/graphql":
            pull = self.pulls[int(body["variables"]["input"]["pullRequestId"]) - 1]
            pull["draft"] = "convertPullRequestToDraft" in body["query"]
            name = "convertPullRequestToDraft" if pull["draft"] else "markPullRequestReadyForReview"
            return Response({"data": {name: {"pullRequest": {"isDraft": pull["draft"]}}}})
        return Response({"message": "Not Found"}, 404)

    def _create(self, fields):
        """Unlike GitHub it accepts a duplicate, so that a test can see one being sent."""
        number, source = len(self.pulls) + 1, {"repo": {"id": 1}}
        pull = fields | {"number": number, "node_id": str(number), "state": "open"}
        pull |= {"url": f"{self.server.url}{PULLS}/{number}", "merged_at": None}
        pull |= {"html_url": f"{self.server.url}/acme/shop/pull/{number}"}
        for end in ("head", "base"):
            pull[end] = source | {"ref": fields[end], "label": f"acme:{fields[end]}"}
        tip = subprocess.check_output(["git", "rev-parse", fields["head"]], cwd=self.remote)
        pull["head"]["sha"] = tip.decode().strip()
        self.pulls.append(pull)
        return pull
