"""The loopback GitHub with issues, and with every result that a commit's jobs have had."""

from collections import defaultdict
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

from support import openapi
from support.github import REPOSITORY, GitHub, _user
from support.server import Response

_FIRST_ISSUE = 101
_EVENT_SCHEMAS = {
    "labeled": "labeled-issue-event",
    "renamed": "renamed-issue-event",
    "commented": "timeline-comment-event",
}


class Tracker(GitHub):
    def __init__(self, repo, serve, page_size=3):
        super().__init__(repo, serve, page_size)
        self.issues, self.timelines, self.edits = {}, defaultdict(list), defaultdict(list)
        self.results, self.workflows = defaultdict(list), defaultdict(list)

    # What people do.

    def file(self, title, body="", by="stranger", label_by="writer", reactions=0, labels=()):
        number = _FIRST_ISSUE + len(self.issues)
        self.issues[number] = issue = {
            "number": number,
            "node_id": f"I_{number}",
            "state": "open",
            "title": title,
            "body": body,
            "user": _user(by),
            "labels": list(labels),
            "assignees": [],
            "reactions": {"total_count": reactions},
            "html_url": f"{self.server.url}/acme/shop/issues/{number}",
            **self._dates(),
        }
        if label_by:
            self.label(issue, label_by)
        return issue

    def label(self, issue, by="writer"):
        issue["labels"] = sorted({*issue["labels"], "compound"})
        self._happens(issue, "labeled", by, label={"name": "compound"})

    def rename(self, issue, title, by="stranger"):
        self._happens(issue, "renamed", by, rename={"from": issue["title"], "to": title})
        issue["title"] = title

    def edit(self, issue, body, by="stranger"):
        issue.update(body=body, updated_at=self._stamp())
        self.edits[issue["number"]].append({"editedAt": self._stamp(), "editor": {"login": by}})

    def reply(self, issue, text, by):
        self._happens(issue, "commented", by, body=text, user=_user(by), updated_at=self._stamp())

    def assign(self, issue, login):
        issue["assignees"] = [_user(login)]

    def finish_job(
        self, name, conclusion, log="", workflow=".github/workflows/ci.yml", event="push"
    ):
        """On the tip of main, a minute from now."""
        number, commit = next(self._ids), self.tip("main")
        ended = datetime.fromtimestamp(self.now() + 60, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        run = {"id": number, "name": name, "conclusion": conclusion, "check_suite": {"id": number}}
        run |= {"app": {"slug": "github-actions"}, "completed_at": conclusion and ended}
        run |= {"status": "completed" if conclusion else "in_progress"}
        self.results[commit].append(run | {"html_url": f"{self.server.url}/job/{number}"})
        self.workflows[commit].append(
            {"id": number, "path": workflow, "event": event, "check_suite_id": number}
        )
        self.logs[number] = log

    def _happens(self, issue, kind, by, **fields):
        event = {"event": kind, "actor": _user(by), "created_at": self._stamp(), **fields}
        self.timelines[issue["number"]].append(event)
        issue["updated_at"] = self._stamp()

    # The API.

    def _handle(self, request):
        """A timeline's events are of twenty kinds, so each is held to the schema of its own."""
        url = urlsplit(request.path)
        if not url.path.endswith("/timeline"):
            return super()._handle(request)
        if refusal := self.interfere(request):
            return refusal
        openapi.check_request(request)
        events = self.timelines[int(url.path.split("/")[-2])]
        response = self._page(events, dict(parse_qsl(url.query)))
        response.body = [openapi.checked_as(_EVENT_SCHEMAS[e["event"]], e) for e in response.body]
        return response

    def _route(self, request):
        url = urlsplit(request.path)
        query, path = dict(parse_qsl(url.query)), url.path.removeprefix(REPOSITORY)
        match request.method, *path.split("/")[1:]:
            case "GET", "issues":
                listed = self.issues.values()
                found = [
                    i for i in listed if i["state"] == "open" and query["labels"] in i["labels"]
                ]
                return self._page(found, query)
            case "GET", "issues", number if int(number) in self.issues:
                return Response(self.issues[int(number)])
            case "GET", "issues", _:
                return Response({"message": "Not Found"}, 404)
            case "GET", "commits", commit, "check-runs" if query.get("filter") == "all":
                return self._page(self.results[commit], query, "check_runs")
            case "GET", "commits", commit, "statuses":
                return self._page(self.statuses.get(commit, []), query)
            case "GET", "actions", "runs":
                return self._page(self.workflows[query["head_sha"]], query, "workflow_runs")
            case "GET", "actions", "runs", number, "jobs" if query.get("filter") == "all":
                runs = (run for listed in self.results.values() for run in listed)
                (run,) = [run for run in runs if run["id"] == int(number)]
                job = {key: run[key] for key in run.keys() - {"app", "check_suite"}}
                return self._page([job], query, "jobs")
        return super()._route(request)

    def _graphql(self, query, variables):
        if "userContentEdits" not in query:
            return super()._graphql(query, variables)
        edits = self.edits[variables["number"]][::-1]
        listed = {"totalCount": len(edits), "nodes": edits[:100]}
        return {"repository": {"issue": {"userContentEdits": listed}}}
