"""Pull requests on GitHub, GitHub Enterprise, and forges that speak their API, such as Gitea."""

from contextlib import suppress
from itertools import islice
from typing import Literal

from github import GithubException, UnknownObjectException
from requests import RequestException

from orchestrator.adapters.forge.github_api import Api, Json, author_of, seconds
from orchestrator.adapters.forge.github_checks import GitHubChecks
from orchestrator.adapters.forge.github_reviews import GitHubReviews
from orchestrator.adapters.forge.protocol import Proposal, PullRequest
from orchestrator.system.errors import BadEnvironment

# Where drafts are refused or ignored, this prefix says the same. To Gitea it means a draft.
_DRAFT_PREFIX = "WIP: "
_MOST_CLOSED_SEARCHED = 500


class GitHub:
    def __init__(self, api_url: str, repository: str, token: str) -> None:
        self.name = repository
        self.api_url = api_url
        self._api = Api(api_url, repository, token)
        self._is_public: bool | None = None
        self.reviews = GitHubReviews(self._api)
        self.checks = GitHubChecks(self._api)

    def check_access(self) -> None:
        with self._api.explained():
            list(map(_described, islice(self._api.pages("pulls", state="open"), 1)))

    def is_public(self) -> bool | None:
        if self._is_public is None:
            with suppress(BadEnvironment), self._api.explained():
                self._is_public = self._api.request("GET", "")[1]["private"] is not True
        return self._is_public

    def pulls(self, state: Literal["open", "closed"]) -> list[PullRequest]:
        with self._api.explained():
            # By creation, an open one keeps its page while somebody comments.
            order = "created" if state == "open" else "updated"
            listed = self._api.pages("pulls", state=state, sort=order, direction="desc")
            return list(map(_described, islice(listed, _most(state))))

    def get(self, number: int) -> PullRequest | None:
        with self._api.explained(), suppress(UnknownObjectException):
            return _described(self._api.request("GET", f"pulls/{number}")[1])
        return None

    def find(self, branch: str) -> PullRequest | None:
        with self._api.explained():
            pull = self._find(branch, "open") or self._find(branch, "closed")
            return _described(pull) if pull else None

    def publish(self, proposal: Proposal) -> PullRequest:
        with self._api.explained():
            if (pull := self._find(proposal.branch, "open")) is None:
                pull = self._create(proposal, proposal.draft)
                if _is_draft(pull) == proposal.draft:
                    return _described(pull)
            return self._update(pull, proposal.title, proposal.body, proposal.draft)

    def revise(self, pull: PullRequest, body: str, draft: bool) -> None:
        with self._api.explained():
            current = self._api.request("GET", f"pulls/{pull.number}")[1]
            self._update(current, current["title"].removeprefix(_DRAFT_PREFIX), body, draft)

    def _find(self, branch: str, state: str) -> Json | None:
        owner = self.name.partition("/")[0]
        pulls = self._api.pages("pulls", state=state, head=f"{owner}:{branch}")
        # Gitea ignores the `head` filter, and a fork may have a branch of the same name.
        for pull in islice(pulls, _most(state)):
            if _branch(pull) == branch and not _is_from_fork(pull):
                return pull
        return None

    def _create(self, proposal: Proposal, draft: bool) -> Json:
        title = _DRAFT_PREFIX * (proposal.draft and not draft) + proposal.title
        try:
            created: Json = self._api.request(
                "POST", "pulls", base=proposal.base, head=proposal.branch, title=title,
                body=proposal.body, draft=draft,
            )[1]  # fmt: skip
        except (GithubException, RequestException) as error:
            # The request may have taken effect although its answer was lost.
            if pull := self._find(proposal.branch, "open"):
                return pull
            refused = isinstance(error, GithubException) and error.status == 422
            if draft and refused and "draft" in str(error).lower():
                return self._create(proposal, draft=False)
            raise
        return created

    def _update(self, pull: Json, title: str, body: str, draft: bool) -> PullRequest:
        """The text comes last, so that it never tells of a switch that failed."""
        is_marked = pull["title"].startswith(_DRAFT_PREFIX)
        if pull.get("draft") and not draft and not is_marked:
            self._mutate("markPullRequestReadyForReview", pull)
        elif draft and not _is_draft(pull):
            with suppress(GithubException, KeyError):
                self._mutate("convertPullRequestToDraft", pull)
        title = _DRAFT_PREFIX * (draft and (is_marked or not pull.get("draft"))) + title
        path = f"pulls/{pull['number']}"
        return _described(self._api.request("PATCH", path, title=title, body=body)[1])

    def _mutate(self, name: str, pull: Json) -> None:
        given = {"pullRequestId": pull["node_id"]}
        reply = self._api.requester.graphql_named_mutation(name, given, "pullRequest { isDraft }")
        pull["draft"] = reply[1]["pullRequest"]["isDraft"]


def _most(state: str) -> int | None:
    return None if state == "open" else _MOST_CLOSED_SEARCHED


def _branch(pull: Json) -> str:
    # Once the branch is deleted, Gitea keeps its name in the label alone.
    head = pull["head"]
    return str(head["label"] if head["ref"].startswith("refs/pull/") else head["ref"])


def _is_from_fork(pull: Json) -> bool:
    source = pull["head"]["repo"]
    return not source or source["id"] != pull["base"]["repo"]["id"]


def _is_draft(pull: Json) -> bool:
    return bool(pull.get("draft") or pull["title"].startswith(_DRAFT_PREFIX))


def _described(pull: Json) -> PullRequest:
    return PullRequest(
        number=pull["number"],
        url=pull["html_url"],
        state="merged" if pull["state"] != "open" and pull["merged_at"] else pull["state"],
        commit=pull["head"]["sha"],
        branch=_branch(pull),
        base=pull["base"]["ref"],
        title=pull["title"].removeprefix(_DRAFT_PREFIX),
        body=(pull.get("body") or "").replace("\r\n", "\n"),
        draft=_is_draft(pull),
        author=author_of(pull),
        from_fork=_is_from_fork(pull),
        opened_at=seconds(pull.get("created_at")),
        updated_at=seconds(pull.get("updated_at")),
        decided_at=seconds(pull["merged_at"] or pull.get("closed_at")) or None,
    )
