"""Pull requests, on GitHub or a forge with its API, like Gitea."""

from contextlib import suppress
from itertools import islice
from typing import Literal

import requests
from github import GithubException, UnknownObjectException

from orchestrator.adapters.forge.github_api import GitHubApi, Json, author_of, seconds
from orchestrator.adapters.forge.github_checks import GitHubChecks
from orchestrator.adapters.forge.github_reviews import GitHubReviews
from orchestrator.adapters.forge.github_rights import GitHubRights
from orchestrator.adapters.forge.protocol import Proposal, PullRequest
from orchestrator.system.errors import BadEnvironment, BadInput

# Where drafts are refused or ignored, this prefix says the same. To Gitea it means a draft.
_DRAFT_PREFIX = "WIP: "
_MOST_CLOSED_SEARCHED = 500


class GitHub:
    def __init__(self, api_url: str, repository: str, token: str, fork: str | None = None) -> None:
        """Our branches are in `fork`, or else in the repository itself."""
        self._api = GitHubApi(api_url, repository, token)
        self._own = GitHubApi(api_url, fork, token) if fork else self._api
        self.reviews = GitHubReviews(self._api, self._own)
        self.checks = GitHubChecks(self._api)
        self.rights = GitHubRights(self._api, self._own)

    @property
    def name(self) -> str:
        return self._api.repository

    @property
    def api(self) -> GitHubApi:
        """For the sources, which read the repository's issues and CI."""
        return self._api

    @property
    def _is_forked(self) -> bool:
        return self._own is not self._api

    def check_access(self) -> None:
        with self._api.explained():
            list(map(self._described, islice(self._api.pages("pulls", state="open"), 1)))
        if self._is_forked and not self.is_upstream_of_ours():
            raise BadInput(
                f"{self._own.repository} is no fork of {self.name} that this token can read, so no "
                "pull request can go from one to the other.",
                'Check the token, and the remote that "baseBranch" names.',
            )

    def is_upstream_of_ours(self) -> bool:
        with self._api.explained():
            ours, theirs = self._own.details, self._api.details
            ancestors = {ours[key]["id"] for key in ("parent", "source") if ours.get(key)}
            root = theirs.get("source") or theirs
            return not ancestors.isdisjoint((theirs.get("id"), root.get("id")))

    def is_public(self) -> bool | None:
        with suppress(BadEnvironment), self._api.explained():
            return any(api.details["private"] is not True for api in (self._api, self._own))
        return None

    def pulls(self, state: Literal["open", "closed"]) -> list[PullRequest]:
        with self._api.explained():
            # By creation, an open one keeps its page while somebody comments.
            order = "created" if state == "open" else "updated"
            listed = self._api.pages("pulls", state=state, sort=order, direction="desc")
            return list(map(self._described, islice(listed, _most(state))))

    def get(self, number: int) -> PullRequest | None:
        with self._api.explained(), suppress(UnknownObjectException):
            return self._described(self._api.request("GET", f"pulls/{number}")[1])
        return None

    def find(self, branch: str) -> PullRequest | None:
        with self._api.explained():
            pull = self._find(branch, "open") or self._find(branch, "closed")
            return self._described(pull) if pull else None

    def publish(self, proposal: Proposal) -> PullRequest:
        with self._api.explained():
            if (pull := self._find(proposal.branch, "open")) is None:
                pull = self._create(proposal, proposal.draft)
                if _is_draft(pull) == proposal.draft:
                    return self._described(pull)
            return self._update(pull, proposal.title, proposal.body, proposal.draft)

    def revise(self, pull: PullRequest, body: str, draft: bool) -> None:
        with self._api.explained():
            current = self._api.request("GET", f"pulls/{pull.number}")[1]
            self._update(current, current["title"].removeprefix(_DRAFT_PREFIX), body, draft)

    def _find(self, branch: str, state: str) -> Json | None:
        pulls = self._api.pages("pulls", state=state, head=f"{_owner(self._own)}:{branch}")
        # Gitea ignores the `head` filter, and a fork may have a branch of the same name.
        for pull in islice(pulls, _most(state)):
            if _branch(pull) == branch and self._is_from_ours(pull):
                return pull
        return None

    def _create(self, proposal: Proposal, draft: bool) -> Json:
        title = _DRAFT_PREFIX + proposal.title if proposal.draft and not draft else proposal.title
        try:
            created: Json = self._api.request(
                "POST",
                "pulls",
                base=proposal.base,
                title=title,
                body=proposal.body,
                draft=draft,
                **self._head(proposal.branch),
            )[1]
        except (GithubException, requests.RequestException) as error:
            # The request may have taken effect although its answer was lost.
            if pull := self._find(proposal.branch, "open"):
                return pull
            refused = isinstance(error, GithubException) and error.status == 422
            if draft and refused and "draft" in str(error).lower():
                return self._create(proposal, draft=False)
            raise
        return created

    def _head(self, branch: str) -> Json:
        if not self._is_forked:
            return {"head": branch}
        # Whoever may edit the branch could read the secrets of the fork's workflows.
        head = {"head": f"{_owner(self._own)}:{branch}", "maintainer_can_modify": False}
        has_one_owner = _owner(self._own) == _owner(self._api)
        return head | {"head_repo": self._own.current_name} if has_one_owner else head

    def _is_from_ours(self, pull: Json) -> bool:
        ours = self._own.details if self._is_forked else pull["base"]["repo"]
        return bool((source := pull["head"]["repo"]) and source["id"] == ours.get("id"))

    def _described(self, pull: Json) -> PullRequest:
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
            from_elsewhere=not self._is_from_ours(pull),
            opened_at=seconds(pull.get("created_at")),
            updated_at=seconds(pull.get("updated_at")),
            decided_at=seconds(pull["merged_at"] or pull.get("closed_at")) or None,
        )

    def _update(self, pull: Json, title: str, body: str, draft: bool) -> PullRequest:
        """The text comes last, so that it never tells of a switch that failed."""
        is_marked = pull["title"].startswith(_DRAFT_PREFIX)
        if pull.get("draft") and not draft and not is_marked:
            self._mutate("markPullRequestReadyForReview", pull)
        elif draft and not _is_draft(pull):
            with suppress(GithubException, KeyError):
                self._mutate("convertPullRequestToDraft", pull)
        if draft and (is_marked or not pull.get("draft")):
            title = _DRAFT_PREFIX + title
        path = f"pulls/{pull['number']}"
        return self._described(self._api.request("PATCH", path, title=title, body=body)[1])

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


def _owner(api: GitHubApi) -> str:
    return api.current_name.partition("/")[0]


def _is_draft(pull: Json) -> bool:
    return bool(pull.get("draft") or pull["title"].startswith(_DRAFT_PREFIX))
