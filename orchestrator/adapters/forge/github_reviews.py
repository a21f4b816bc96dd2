"""What people say on a pull request, who of them may write, and our answers."""

from functools import cached_property
from typing import Any
from urllib.parse import quote

from github import GithubException

from orchestrator.adapters.forge.github_api import GitHubApi, Json, author_of, is_refusal, seconds
from orchestrator.adapters.forge.protocol import Person, Remark

# REST does not tell whether a thread is resolved.
THREADS = """
query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      pageInfo { hasNextPage endCursor }
    }
  } }
}"""
_MOST_THREAD_PAGES = 50
_VERDICTS: dict[str, Any] = {
    "CHANGES_REQUESTED": "changes",
    "REQUEST_CHANGES": "changes",  # Gitea's word.
    "APPROVED": "approved",
    "DISMISSED": "dismissed",
}


class GitHubReviews:
    def __init__(self, api: GitHubApi, own: GitHubApi) -> None:
        """`api` is the repository with the pull requests, and `own` the one with our branches."""
        self._api, self._own = api, own
        self._writers: dict[str, bool | None] = {}
        self._has_threads = True

    def remarks(self, number: int) -> list[Remark]:
        with self._api.explained():
            listed = self._api.optional_pages(f"pulls/{number}/reviews") or []
            reviews = [item for item in listed if item["state"] != "PENDING"]
            verdicts = {item["id"]: _verdict(item) for item in reviews}
            found = [_remark("R", item, verdict=verdicts[item["id"]]) for item in reviews]
            found += [
                _remark("C", item, verdict=verdicts.get(item.get("pull_request_review_id"), ""))
                for item in self._line_comments(number, reviews)
            ]
            notes = self._api.optional_pages(f"issues/{number}/comments") or []
            found += [_remark("N", item) for item in notes]
        return sorted(found, key=lambda remark: (remark.at, int(remark.id[2:])))

    def _line_comments(self, number: int, reviews: list[Json]) -> list[Json]:
        comments = self._api.optional_pages(f"pulls/{number}/comments")
        if comments is None:  # Gitea lists them by review, and names who resolved one.
            self._has_threads = False
            return [
                item | {"resolved": bool(item.get("resolver")), "line": item.get("position")}
                for review in reviews
                if review.get("comments_count")
                for item in self._api.pages(f"pulls/{number}/reviews/{review['id']}/comments")
            ]
        resolved = self._resolved_threads(number) if comments else set()
        return [item | {"resolved": str(_first_in_thread(item)) in resolved} for item in comments]

    def _resolved_threads(self, number: int) -> set[str]:
        owner, _, name = self._api.repository.partition("/")
        variables = {"owner": owner, "name": name, "number": number, "after": None}
        resolved: set[str] = set()
        for _page in range(_MOST_THREAD_PAGES):
            try:
                reply = self._api.requester.graphql_query(THREADS, variables)[1]
            except GithubException as error:
                if error.status == 404:
                    break
                raise
            threads = reply["data"]["repository"]["pullRequest"]["reviewThreads"]
            for thread in (thread for thread in threads["nodes"] if thread["isResolved"]):
                resolved |= {str(first["fullDatabaseId"]) for first in thread["comments"]["nodes"]}
            if not threads["pageInfo"]["hasNextPage"]:
                break
            variables["after"] = threads["pageInfo"]["endCursor"]
        return resolved

    def may_write(self, person: Person) -> bool | None:
        """`author_association` cannot tell: a member or a collaborator may only have read it."""
        if person.login and person.login not in self._writers:
            with self._api.explained():
                self._writers[person.login] = self._ask_permission(person)
        return self._writers.get(person.login)

    def _ask_permission(self, person: Person) -> bool | None:
        if (may_write := _permission(self._api, person)) is None:
            may_write = person.is_owner or None
        if may_write or self._own is self._api:
            return may_write
        # An upstream tells no outsider who may write, but it does tell who can be assigned.
        if may_write is None and person.login in self._assignees:
            return True
        return _permission(self._own, person)

    @cached_property
    def _assignees(self) -> set[str]:
        return {user["login"] for user in self._api.optional_pages("assignees") or []}

    def is_self(self, person: Person) -> bool:
        return bool(person.login) and person.login == self._own_login

    @cached_property
    def _own_login(self) -> str | None:
        with self._api.explained():
            try:
                return str(self._api.requester.requestJsonAndCheck("GET", "/user")[1]["login"])
            except GithubException as error:
                if is_refusal(error):  # The token of an Actions job is nobody's.
                    return None
                raise

    def answer(self, number: int, remark: Remark, text: str) -> None:
        with self._api.explained():
            if remark.thread and self._has_threads:
                path = f"pulls/{number}/comments/{remark.thread[2:]}/replies"
                self._api.request("POST", path, body=text)
            else:
                self._api.request(
                    "POST", f"issues/{number}/comments", body=f"{remark.url}\n\n{text}"
                )


def _permission(api: GitHubApi, person: Person) -> bool | None:
    try:
        reply = api.request("GET", f"collaborators/{quote(person.login)}/permission")[1]
    except GithubException as error:
        if is_refusal(error):
            return None
        raise
    return reply["permission"] in ("write", "admin", "owner")


def _verdict(review: Json) -> Any:
    return "dismissed" if review.get("dismissed") else _VERDICTS.get(review["state"], "")


def _first_in_thread(comment: Json) -> int:
    return int(comment.get("in_reply_to_id") or comment["id"])


def _remark(kind: str, item: Json, verdict: Any = "") -> Remark:
    return Remark(
        id=f"{kind}-{int(item['id'])}",
        author=author_of(item),
        text=(item.get("body") or "").replace("\r\n", "\n").strip(),
        at=seconds(item.get("submitted_at") or item.get("created_at")),
        url=item.get("html_url") or "",
        verdict=verdict,
        commit=item.get("commit_id") or "",
        thread=f"C-{_first_in_thread(item)}" if kind == "C" else "",
        resolved=item.get("resolved", False),
        path=item.get("path") or "",
        line=item.get("line") or item.get("original_line"),
        hunk=item.get("diff_hunk") or "",
    )
