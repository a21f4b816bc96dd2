"""A loopback GitHub over a real bare repository, with people who review, merge and push.

Each REST request and reply is held to GitHub's OpenAPI description. Pages are tiny, so that every
list is paged.
"""

import re
import time
import traceback
from datetime import UTC, datetime
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

from orchestrator.state.record import split_record
from support import openapi
from support.server import Response

REPOSITORY = "/repos/acme/shop"
TOKEN = "loopback-forge-token"
PERMISSIONS = {"owner": "admin", "writer": "write", "reader": "read"}


class GitHub:
    def __init__(self, repo, serve, page_size=3):
        openapi.description()
        self.repo, self.remote, self.page_size = repo, repo.add_remote(), page_size
        self.pulls, self.faults, self.resolved = [], [], set()
        self.said = {"comments": [], "reviews": [], "notes": []}
        self.runs, self.statuses, self.logs = {}, {}, {}
        self.now, self.interfere = time.time, lambda request: None
        self._ids = count(2**33)
        self.name, self.fork, self.rules, self.secrets = "acme/shop", None, [], []
        self.actions_may_open = True
        self.server, self.log_server = serve(self._handle), serve(self._serve_log)
        repo.env |= {"GITHUB_API_URL": self.server.url, "GITHUB_REPOSITORY": "acme/shop"}
        repo.env["GITHUB_TOKEN"] = TOKEN
        self.clone = repo.base / "a colleague's clone"
        repo.git("clone", "-q", str(self.remote), str(self.clone))
        self.git("config", "user.name", "Test Colleague")
        self.git("config", "user.email", "colleague@example.com")

    # What people do.

    def fork_it(self):
        """origin becomes the fork me/shop, whose owner is an outsider to acme/shop."""
        repo, self.fork = self.repo, self.repo.base / "fork.git"
        repo.git("clone", "-q", "--bare", str(self.remote), str(self.fork))
        repo.git("remote", "rename", "origin", "upstream")
        repo.git("remote", "add", "origin", str(self.fork))
        for remote, name, path in (("origin", "me", self.fork), ("upstream", "acme", self.remote)):
            url = f"https://github.invalid/{name}/shop.git"
            repo.git("remote", "set-url", remote, url)
            repo.git("config", f"url.{path}.insteadOf", url)
        del repo.env["GITHUB_REPOSITORY"]

    def git(self, *args):
        return self.repo.git(*args, cwd=self.clone)

    def tip(self, branch):
        place = self.fork if self.fork and branch.startswith("compound/") else self.remote
        listing = ("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")
        return self.repo.git(*listing, cwd=place)

    def show(self, branch, path):
        return self.repo.git("show", f"{branch}:{path}", cwd=self.remote)

    def _check_out(self, branch):
        self.git("fetch", "-q")
        self.git("checkout", "-qf", "--detach", f"origin/{branch}")

    def push(self, branch, files):
        self._check_out(branch)
        for name, text in files.items():
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            (self.clone / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-qm", "A colleague's work")
        self.git("push", "-q", "origin", f"HEAD:{branch}")
        return self.tip(branch)

    def merge(self, pull):
        self._check_out("main")
        self.git("merge", "-q", "--no-ff", "-m", "Merge", f"origin/{pull['head']['ref']}")
        self.git("push", "-q", "origin", "HEAD:main")
        self.close(pull)
        pull["merged_at"] = pull["closed_at"]
        self.git("push", "-q", "origin", f":{pull['head']['ref']}")

    def close(self, pull):
        self._current(pull).update(
            state="closed", closed_at=self._stamp(), updated_at=self._stamp()
        )
        head = (f"refs/pull/{pull['number']}/head", pull["head"]["sha"])
        self.repo.git("update-ref", *head, cwd=self.remote)

    def comment(self, pull, text, by="writer", path="calc.py", reply_to=None, review=None):
        fields = {
            "path": path,
            "line": 2,
            "diff_hunk": "@@ -1 +1 @@",
            "pull_request_review_id": review,
        }
        fields |= {"in_reply_to_id": reply_to} if reply_to else {}
        return self._say("comments", pull, by, body=text, **fields, **self._dates())

    def review(self, pull, state, text="", by="writer"):
        commit = self._current(pull)["head"]["sha"]
        return self._say(
            "reviews",
            pull,
            by,
            body=text,
            state=state,
            commit_id=commit,
            submitted_at=self._stamp(),
        )

    def note(self, pull, text, by="writer"):
        return self._say("notes", pull, by, body=text, **self._dates())

    def run_ci(self, branch, conclusion, log="", name="test"):
        number = next(self._ids)
        run = {
            "id": number,
            "name": name,
            "conclusion": conclusion,
            "app": {"slug": "github-actions"},
        }
        run["status"] = "completed" if conclusion else "in_progress"
        self.runs.setdefault(self.tip(branch), {})[name] = run
        self.logs[number] = log

    def answers(self, pull):
        said = [
            item for kind in self.said.values() for number, item in kind if number == pull["number"]
        ]
        return [
            item
            for item in said
            if item["body"].startswith("**compound") or "\n**compound" in item["body"]
        ]

    def record(self, pull):
        return split_record(pull["body"])[1]

    def _stamp(self):
        return datetime.fromtimestamp(self.now(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def _dates(self):
        return {"created_at": self._stamp(), "updated_at": self._stamp()}

    def _say(self, kind, pull, by, **fields):
        number = next(self._ids)
        item = {
            "id": number,
            "user": _user(by),
            "html_url": f"{pull['html_url']}#{number}",
            **fields,
        }
        self.said[kind].append((pull["number"], item))
        pull["updated_at"] = self._stamp()
        return item

    # The API.

    def _handle(self, request):
        try:
            if refusal := self.interfere(request):
                return refusal
            assert request.headers["authorization"] == f"token {TOKEN}"
            if self.fork and request.path.startswith(f"{REPOSITORY}/collaborators"):
                return Response({"message": "Must have push access"}, 403)
            if request.path == "/graphql":
                return Response({"data": self._graphql(**request.body)})
            if self.name != "acme/shop" and f"{request.path}/".startswith(f"{REPOSITORY}/"):
                moved = self.server.url + request.path.replace("acme/shop", self.name)
                status = 301 if request.method == "GET" else 307
                return Response({"message": "Moved Permanently"}, status, {"location": moved})
            operation, response = openapi.check_request(request), self._route(request)
            response.body = openapi.checked_reply(operation, response.status, response.body)
            return response
        except Exception:
            self.faults.append(traceback.format_exc())
            return Response({"message": self.faults[-1][-250:]}, 400)

    def _route(self, request):
        url, body = urlsplit(request.path), request.body
        query, path = dict(parse_qsl(url.query)), url.path.removeprefix(f"/repos/{self.name}")
        match request.method, *path.split("/")[1:]:
            case ("GET",):
                return Response({"private": True, "id": 1, "full_name": self.name})
            case "GET", "repos", "me", "shop":
                return Response({"private": True, "id": 2, "parent": {"id": 1}})
            case "GET", "repos", "me", "shop", "collaborators", login, "permission":
                return Response({"permission": "admin" if login == "me" else "none"})
            case "GET", *_, "rules", "branches", _:
                return Response([{"type": rule, "ruleset_id": 1} for rule in self.rules])
            case "GET", "rulesets", _:
                return Response({"current_user_can_bypass": "never"})
            case "GET", "assignees":
                return Response([_user("owner"), _user("writer")])
            case "GET", "actions", "permissions", "workflow":
                return Response({"can_approve_pull_request_reviews": self.actions_may_open})
            case "GET", "actions", "secrets" | "organization-secrets":
                return self._page([{"name": name} for name in self.secrets], query, "secrets")
            case "GET", "actions", "runs":
                numbers = [run["id"] for run in self.runs.get(query["head_sha"], {}).values()]
                runs = [{"id": number, "workflow_id": number} for number in numbers]
                return self._page(runs, query, "workflow_runs")
            case "GET", "actions", "runs", number, "jobs":
                runs = (run for named in self.runs.values() for run in named.values())
                (job,) = [run for run in runs if run["id"] == int(number)]
                return self._page([{k: v for k, v in job.items() if k != "app"}], query, "jobs")
            case "GET", "user":
                return Response({"message": "Resource not accessible by integration"}, 403)
            case "GET", "pulls":
                head = query.get("head")
                found = [
                    p
                    for p in self.pulls
                    if p["state"] == query["state"] and head in (None, p["head"]["label"])
                ]
                return self._page([self._current(pull) for pull in reversed(found)], query)
            case "POST", "pulls" if body["head"] == body["base"]:
                return Response({"message": "Validation Failed"}, 422)
            case "POST", "pulls":
                return Response(self.create(**body), 201)
            case "GET", "pulls", number if int(number) > len(self.pulls):
                return Response({"message": "Not Found"}, 404)
            case method, "pulls", number:
                pull = self._current(self.pulls[int(number) - 1])
                pull.update(body | {"updated_at": self._stamp()} if method == "PATCH" else {})
                return Response(pull)
            case "GET", "pulls" | "issues" as place, number, kind:
                listed = self.said["notes" if place == "issues" else kind]
                return self._page([item for at, item in listed if at == int(number)], query)
            case "POST", "issues", number, "comments":
                return Response(self.note(self.pulls[int(number) - 1], body["body"], "owner"), 201)
            case "POST", "pulls", number, "comments", first, "replies":
                (root,) = [item for _, item in self.said["comments"] if item["id"] == int(first)]
                assert "in_reply_to_id" not in root, "GitHub takes no reply to a reply"
                pull = self.pulls[int(number) - 1]
                return Response(
                    self.comment(pull, body["body"], "owner", root["path"], root["id"]), 201
                )
            case "GET", "collaborators", login, "permission":
                return Response({"permission": PERMISSIONS.get(unquote(login), "none")})
            case "GET", "commits", commit, "check-runs":
                return self._page(list(self.runs.get(commit, {}).values()), query, "check_runs")
            case "GET", "commits", commit, "status":
                return self._page(self.statuses.get(commit, []), query, "statuses")
            case "GET", "actions", "jobs", job, "logs":
                return Response("", 302, {"location": f"{self.log_server.url}/{job}"})
            case "GET", "check-runs", _, "annotations":
                return Response([])
        raise AssertionError(f"compound must not {request.method} {request.path}")

    def _page(self, items, query, key=None):
        page = int(query.get("page", 1))
        shown = items[(page - 1) * self.page_size : page * self.page_size]
        more = len(items) > page * self.page_size
        link = {"link": f'<{self.server.url}/next?page={page + 1}>; rel="next"'} if more else {}
        return Response({key: shown, "total_count": len(items)} if key else shown, headers=link)

    def _current(self, pull):
        if pull["state"] == "open":
            pull["head"]["sha"] = self.tip(pull["head"]["ref"])
        return pull

    def create(self, head, base, by="owner", **fields):
        """Unlike GitHub it accepts a duplicate, so that a test can see one being sent."""
        number, (forker, _, head) = len(self.pulls) + 1, head.rpartition(":")
        by = forker or by
        assert not fields.pop("maintainer_can_modify", bool(forker))
        pull = fields | self._dates() | {"number": number, "node_id": str(number), "state": "open"}
        pull |= {"html_url": f"{self.server.url}/acme/shop/pull/{number}", "user": _user(by)}
        for end, name in (("head", head), ("base", base)):
            pull[end] = {"repo": {"id": 1}, "ref": name, "label": f"acme:{name}"}
        if forker:
            pull["head"] |= {"repo": {"id": 2}, "label": f"{forker}:{head}"}
        self.pulls.append(pull)
        return self._current(pull)

    def _graphql(self, query, variables):
        if mutation := re.search(r"markPullRequestReadyForReview|convertPullRequestToDraft", query):
            pull = self.pulls[int(variables["input"]["pullRequestId"]) - 1]
            pull["draft"] = mutation[0].startswith("convert")
            return {mutation[0]: {"pullRequest": {"isDraft": pull["draft"]}}}
        comments = [item for at, item in self.said["comments"] if at == variables["number"]]
        firsts = [item["id"] for item in comments if "in_reply_to_id" not in item]
        end = (start := int(variables["after"] or 0)) + self.page_size
        nodes = [
            {
                "isResolved": first in self.resolved,
                "comments": {"nodes": [{"fullDatabaseId": str(first)}]},
            }
            for first in firsts[start:end]
        ]
        threads = {
            "nodes": nodes,
            "pageInfo": {"hasNextPage": end < len(firsts), "endCursor": str(end)},
        }
        return {"repository": {"pullRequest": {"reviewThreads": threads}}}

    def _serve_log(self, request):
        if "authorization" in request.headers:
            self.faults.append("The token was sent to the host of the logs.")
        return Response(self.logs[int(request.path[1:])], headers={"content-type": "text/plain"})


def _user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
