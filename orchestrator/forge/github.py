"""GitHub, GitHub Enterprise, and forges that speak their API, such as Gitea."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from github import Auth, Github, GithubException, GithubRetry
from github.PullRequest import PullRequest as Pull
from requests import RequestException

from orchestrator.errors import BadEnvironment
from orchestrator.forge.protocol import ForgeUnavailable, Proposal, PullRequest
from orchestrator.text import one_line, shorten

# Where drafts are refused or ignored, this prefix says the same. To Gitea it means a draft.
_DRAFT_PREFIX = "WIP: "
_MOST_CLOSED_SEARCHED = 200


class GitHub:
    def __init__(self, api_url: str, repository: str, token: str) -> None:
        self.name = repository
        self.api_url = api_url
        # By default a failed POST is sent again, which can open the pull request twice.
        retry = GithubRetry(
            total=2, backoff_factor=0.5, allowed_methods={"GET"}, max_rate_limit_wait=120
        )
        client = Github(
            base_url=api_url,
            auth=Auth.Token(token),
            retry=retry,
            timeout=30,
            per_page=100,
            lazy=True,
            seconds_between_requests=None,
        )
        self._repository = client.get_repo(repository)

    def check_access(self) -> None:
        with self._explained():
            self._repository.get_pulls(state="open").get_page(0)

    def find(self, branch: str) -> PullRequest | None:
        with self._explained():
            pull = self._find(branch, "open") or self._find(branch, "closed")
            return _described(pull) if pull else None

    def publish(self, proposal: Proposal) -> PullRequest:
        with self._explained():
            if pull := self._find(proposal.branch, "open"):
                marked = proposal.draft and pull.title.startswith(_DRAFT_PREFIX)
                pull = self._edit(pull, _DRAFT_PREFIX * marked + proposal.title, proposal)
            else:
                pull = self._create(proposal, proposal.draft)
            self._settle_draft(pull, proposal)
            return _described(pull)

    def _find(self, branch: str, state: str) -> Pull | None:
        owner = self.name.partition("/")[0]
        pulls = self._repository.get_pulls(state=state, head=f"{owner}:{branch}")
        # Gitea ignores the `head` filter, and a fork may have a branch of the same name.
        for pull in islice(pulls, None if state == "open" else _MOST_CLOSED_SEARCHED):
            source = pull.head.repo
            if branch in (pull.head.ref, pull.head.label) and (
                source and source.id == pull.base.repo.id
            ):
                return pull
        return None

    def _create(self, proposal: Proposal, draft: bool) -> Pull:
        title = _DRAFT_PREFIX * (proposal.draft and not draft) + proposal.title
        try:
            return self._repository.create_pull(
                proposal.base, proposal.branch, title=title, body=proposal.body, draft=draft
            )
        except (GithubException, RequestException) as error:
            # The request may have taken effect although its answer was lost.
            if pull := self._find(proposal.branch, "open"):
                return pull
            refused = isinstance(error, GithubException) and error.status == 422
            if draft and refused and "draft" in str(error).lower():
                return self._create(proposal, draft=False)
            raise

    def _edit(self, pull: Pull, title: str, proposal: Proposal) -> Pull:
        # By its number, since the `url` that Gitea gives is that of the web page.
        edited = self._repository.get_pull(pull.number)
        edited.edit(title=title, body=proposal.body)
        return edited

    def _settle_draft(self, pull: Pull, proposal: Proposal) -> None:
        if pull.draft and not proposal.draft:
            pull.mark_ready_for_review()
        elif proposal.draft and not pull.draft and not pull.title.startswith(_DRAFT_PREFIX):
            with suppress(GithubException):
                pull.convert_to_draft()
            if not pull.draft:
                self._edit(pull, _DRAFT_PREFIX + proposal.title, proposal)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except RequestException as error:
            raise ForgeUnavailable(
                f"The forge at {self.api_url} did not answer ({type(error).__name__}).",
                "Check the network and the address.",
            ) from error
        except (AssertionError, ValueError, TypeError, KeyError) as error:
            # How PyGithub takes a reply that is not the API's, such as a login page.
            raise BadEnvironment(
                f"{self.api_url} does not answer like GitHub's API.", "Check GITHUB_API_URL."
            ) from error
        except GithubException as error:
            said = shorten(one_line(str(error)), 300)
            problem = f"The forge at {self.api_url} refused a request for {self.name}: {said}"
            if error.status >= 500 or error.status == 429 or "rate limit" in said.lower():
                raise ForgeUnavailable(problem, "Try again later.") from error
            raise BadEnvironment(
                problem,
                f"Check that the token is valid and may write pull requests in {self.name}.",
            ) from error


def _described(pull: Pull) -> PullRequest:
    state = "merged" if pull.state != "open" and pull.merged_at else pull.state
    return PullRequest(pull.number, pull.html_url, state, pull.head.sha)
