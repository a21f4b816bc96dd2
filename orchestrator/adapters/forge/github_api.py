"""Requests to one repository on GitHub: paging, rate limits, and errors that a user can act on."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from github import Auth, Github, GithubException, GithubRetry
from requests import RequestException, Session
from requests.adapters import HTTPAdapter
from requests.exceptions import RetryError
from requests.utils import parse_header_links

from orchestrator.adapters.forge.protocol import ForgeUnavailable, Person
from orchestrator.core.text import one_line, shorten
from orchestrator.system.authorization import authorization
from orchestrator.system.errors import BadEnvironment

Json = dict[str, Any]

_LONGEST_WAIT_SECONDS = 120
_MOST_PAGES = 100
_TIMEOUT_SECONDS = 30
_ACTIONS_MAY_NOT = "not permitted to create or approve pull requests"


class _Retry(GithubRetry):
    def parse_retry_after(self, retry_after: str) -> float:
        """urllib3 would sleep for hours, and to come back sooner would ignore the limit."""
        if (seconds := super().parse_retry_after(retry_after)) > _LONGEST_WAIT_SECONDS:
            raise GithubException(429, {"message": f"It asks for a wait of {seconds:.0f} s."})
        return seconds


class GitHubApi:
    def __init__(self, url: str, repository: str, token: str) -> None:
        self.url = url
        self.repository = repository
        self._auth = authorization(f"token {token}")
        # By default a failed POST is sent again, which can open the pull request twice.
        self._retry = _Retry(
            total=2,
            backoff_factor=0.5,
            allowed_methods={"GET"},
            max_rate_limit_wait=_LONGEST_WAIT_SECONDS,
        )
        self.requester = Github(
            base_url=url,
            auth=Auth.Token(token),
            retry=self._retry,
            timeout=_TIMEOUT_SECONDS,
            seconds_between_requests=None,
        ).requester

    @cached_property
    def details(self) -> Json:
        """The repository's description, or nothing if that is refused. Reading it brings
        `repository` up to date after a rename, since PyGithub follows few redirects."""
        with Session() as session:
            session.mount(self.url, HTTPAdapter(max_retries=self._retry))
            reply = session.get(
                f"{self.url}/repos/{self.repository}", auth=self._auth, timeout=_TIMEOUT_SECONDS
            )
        if not reply.ok:
            error = GithubException(reply.status_code, message=reply.text)
            if is_refusal(error):
                return {}
            raise error
        details = dict(json.loads(reply.content))
        self.repository = details.get("full_name") or self.repository
        return details

    @property
    def current_name(self) -> str:
        return str(self.details.get("full_name") or self.repository)

    def request(self, method: str, path: str, query: Json | None = None, **body: Any) -> Any:
        """Returns the reply's headers and its JSON."""
        url = f"/repos/{self.current_name}/{path}"
        return self.requester.requestJsonAndCheck(method, url, query, input=body or None)

    def pages(self, path: str, key: str = "", **query: Any) -> Iterator[Json]:
        """The items of a list, or of the list under `key`."""
        for page in range(1, _MOST_PAGES + 1):
            headers, data = self.request("GET", path, {**query, "per_page": 100, "page": page})
            yield from (data[key] if key else data) or ()
            if not has_next_page(headers):
                return

    def optional_pages(self, path: str, key: str = "") -> list[Json] | None:
        """None where the forge has no such list, or the token may not read it."""
        try:
            return list(self.pages(path, key))
        except GithubException as error:
            if is_refusal(error):
                return None
            raise

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except RetryError as error:
            problem = f"The forge at {self.url} keeps answering with an error."
            raise ForgeUnavailable(problem, "Try again later.") from error
        except RequestException as error:
            raise ForgeUnavailable(
                f"The forge at {self.url} did not answer ({type(error).__name__}).",
                "Check the network and the address.",
            ) from error
        except (AssertionError, ValueError, TypeError, KeyError, RuntimeError) as error:
            # What comes of a reply that is not the API's, such as a login page.
            raise BadEnvironment(
                f"{self.url} does not answer like GitHub's API.", "Check GITHUB_API_URL."
            ) from error
        except GithubException as error:
            said = shorten(one_line(str(error)), 300)
            problem = f"The forge at {self.url} refused a request for {self.repository}: {said}"
            if not is_refusal(error):
                raise ForgeUnavailable(problem, "Try again later.") from error
            raise BadEnvironment(problem, self._fix(error)) from error

    def _fix(self, refusal: GithubException) -> str:
        if _ACTIONS_MAY_NOT in str(refusal):
            return (
                "Add the secret COMPOUND_GITHUB_TOKEN, or switch on Settings > Actions > General > "
                '"Allow GitHub Actions to create and approve pull requests".'
            )
        return f"Check that the token is valid and may write pull requests in {self.repository}."


def has_next_page(headers: Json) -> bool:
    return any(link.get("rel") == "next" for link in parse_header_links(headers.get("link", "")))


def is_refusal(error: GithubException) -> bool:
    """As opposed to an outage or a rate limit, which pass."""
    return error.status < 500 and error.status != 429 and "rate limit" not in str(error).lower()


def seconds(stamp: str | None) -> float:
    return datetime.fromisoformat(stamp).timestamp() if stamp else 0


def author_of(item: Json) -> Person:
    user = item.get("user") or {}  # A deleted account is null.
    is_owner = item.get("author_association") == "OWNER"
    return Person(user.get("login", ""), user.get("type") == "Bot", is_owner)
